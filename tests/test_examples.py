"""The examples run: today's, and unchanged, those of release 0.1.0.

The training page's are in test_docs.py, which has their data.
"""

import pkgutil
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import mainsight
from mainsight.device import discovery
from mainsight.signals.adc import ideal_codes
from mainsight.workflows import monitor
from tests.labelled import labelled_store
from tests.manual import ROOT, blocks_of, text_of
from tests.tools import need

RELEASED = "tests/released"


@pytest.fixture(params=["docs", RELEASED])
def run(request, tmp_path, monkeypatch, capsys):
    """Runs a page's Python in an empty folder, and gives each example with what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(page, which=slice(None), **names):
        done = []
        for code in blocks_of(f"{request.param}/{page}.md", "python")[which]:
            exec(code, names)
            done.append((code, capsys.readouterr().out))
        assert done
        return done

    return run


@pytest.fixture
def site(run):
    return shutil.copy(ROOT / "tests/store/version1.db", "site.db")


def printed(done):
    return "".join(text for _, text in done)


def test_the_python_page_prints_what_its_comments_say(run):
    for code, text in run("python"):
        assert text.splitlines() == re.findall(r"^# (.*)", code, re.MULTILINE)


def test_the_paper_page(run):
    assert len([float(word) for word in printed(run("paper")).split()]) == 4


def test_the_recordings_page(run, site):
    mainsight.export(site, "out", ids=[1])
    for path in Path("out").rglob("*_L1.*"):
        path.rename(f"fault{path.suffix}")
    assert printed(run("recordings", mainsight=mainsight)).startswith("L1 V [")


def test_the_store_page(run, site):
    assert "{'sag': 2, 'harmonics': 1}" in printed(run("store"))


def test_the_reports_page(run, site):
    assert printed(run("reports", slice(1, 2))).startswith("2 dips and 1 other disturbance")
    assert len(list(Path("dips").rglob("*.csv"))) == 2


def test_the_reports_page_s_data_set(run):
    mainsight.export(
        labelled_store(Path("two.db"), ["arcing", "ripple control"] * 3, 0), "labelled.npz"
    )
    assert len(printed(run("reports", slice(1))).strip("[]\n").split()) == 5


def test_the_emulation_page(run):
    assert re.search(r"Event\(.*type='swell'", printed(run("emulation")))


def test_the_monitor_page(run, monkeypatch):
    follow = monitor.follow
    monkeypatch.setattr(monitor, "follow", lambda link, _: follow(link, 2))  # not for a minute
    with mainsight.emulate("native") as emulator:
        found = discovery.FoundPort(emulator.port, None, ("native",), certain=True)
        monkeypatch.setattr(discovery, "find_ports", lambda: [found])
        assert "BoardWindow(" in printed(run("monitor"))


def test_the_released_c_example(tmp_path):
    """Today's is in codegen/test_package.py."""
    (example,) = blocks_of(f"{RELEASED}/c-library.md", "c")
    files = mainsight.generate(output=tmp_path)
    (tmp_path / "main.c").write_text(example)
    sources = [path for path in files if path.match("src/*.c")]
    strict = "-std=c99", "-Wall", "-Wextra", "-Werror"
    subprocess.run([need("gcc"), *strict, "-Isrc", "main.c", *sources], cwd=tmp_path, check=True)
    wave = np.sin(2 * np.pi * (np.arange(12_800) + 0.5) / 256)
    wave[20 * 256 : 30 * 256] *= 0.4
    output = subprocess.check_output([tmp_path / "a.out"], input=ideal_codes(wave).tobytes())
    assert re.fullmatch(rb"L1: sag, 40 % for 2[012]\d ms\n", output)


def test_each_path_of_the_released_manual_is_still_its_name_s_real_home():
    code = "".join(map(text_of, (ROOT / RELEASED).glob("*.md")))
    paths = re.findall(r"`(mainsight\.[\w.]+)`", code)
    for module, names in re.findall(r"^from (mainsight\S*) import (.*)", code, re.MULTILINE):
        paths += [f"{module}.{name}" for name in names.split(", ")]
    assert len(paths) > 40
    for path in paths:
        assert pkgutil.resolve_name(path).__module__ == path.rpartition(".")[0], path
