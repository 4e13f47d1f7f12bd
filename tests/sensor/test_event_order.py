"""The listener's promises hold whatever the network and the thresholds say, in whatever order."""

import subprocess
from pathlib import Path

import pytest

from mainsight.codegen.library import library_sources
from mainsight.model.file import choose_model
from mainsight.toolchain.compiler import build


@pytest.mark.parametrize("line_hz", [50, 60])
def test_every_announced_event_ends_once_and_no_more_than_the_stated_number_are_open(line_hz):
    driver = Path(__file__).with_name("event_order.c")
    sources = library_sources(choose_model(None, line_hz))
    sources[driver.name] = driver.read_text(encoding="utf-8")
    done = subprocess.run([build(sources, "event_order.exe")], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert int(done.stdout) > 20_000
