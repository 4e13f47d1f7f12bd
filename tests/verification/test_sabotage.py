"""Six faults that a check of the numeric stages alone would pass. Each is planted by itself."""

import re
import subprocess
from contextlib import ExitStack

import pytest

from mainsight.errors import MainsightError
from mainsight.model.file import choose_model
from mainsight.sensor.program import ProgramReplayer
from mainsight.toolchain.compiler import HOST
from mainsight.verification import programme, self_tests
from mainsight.verification.library import Library
from mainsight.verification.toolchains import link_program
from mainsight.workflows.generate import generate
from mainsight.workflows.verify import verify
from tests.verification.models import planted

MODEL = choose_model(None, 50)
SABOTAGE = {
    "event calls removed": (
        ("mainsight_runs.c", r"(?s)settings->listener->on_event_start\(.*?;(.*)"
         r"settings->listener->on_event_end\(.*?;", r"\1"),
        "begun",
    ),
    "window RMS zeroed": (
        ("mainsight_windows.c", r"settings->listener->on_window\(", r"window->rms = 0; \g<0>"),
        "window",
    ),
    "frequency doubled": (
        ("mainsight_cycles.c", r"return frequency_mhz;", "return 2 * frequency_mhz;"),
        "window",
    ),
    "clipped dropped": (("mainsight.c", r"\|= MAINSIGHT_CLIPPED", "|= 0"), "window"),
    "class names swapped": (
        ("mainsight_classifier.c", r'(?s)"sag"(.*?)"swell"', r'"swell"\1"sag"'),
        "class_names",
    ),
}  # fmt: skip
OVERFLOW = "mainsight_gauges.c", r"mainsight_min\(size_q12, UINT16_MAX\)", "(size_q12 << 20 >> 20)"
SELF_TEST = """
#include "mainsight_self_test.h"
int main(void) { static mainsight_t s; return mainsight_self_test(&s); }
"""


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    paths = generate(MODEL, tmp_path_factory.mktemp("library"))
    return {path.name: path.read_text() for path in paths if path.suffix in (".c", ".h")}


@pytest.fixture(params=SABOTAGE)
def sabotage(request):
    fault, kind = SABOTAGE[request.param]
    return planted(MODEL, *fault), kind


def test_the_short_check_finds_it_in_a_build(sabotage):
    sources, kind = sabotage
    [failure] = verify(MODEL, short=True, sources=sources).failures
    words = {"begun": "announced events", "class_names": "class names"}.get(kind, kind)
    assert re.match(rf"host: (the [\w ]*)?({words}s?|event.flags)\b", failure)


def test_the_self_test_names_it(sabotage, generated):
    sources, kind = sabotage
    number = subprocess.run(link_program(generated | sources | {"main.c": SELF_TEST})).returncode
    assert f"/* {number}: {kind} */" in generated["mainsight_self_test.c"]


def test_it_is_found_in_the_releases_own_c_too(sabotage, monkeypatch, tmp_path):
    """Then every build agrees with it, and only the reference and the known truth can tell."""
    sources, _ = sabotage
    program = link_program(sources | Library(sources).harness(HOST))
    with ExitStack() as stack:
        for module in programme, self_tests:
            monkeypatch.setattr(
                module, "own_replayer", lambda m: ProgramReplayer(m, program, stack)
            )
        assert not verify(MODEL, short=True, sources=sources).passed
        with pytest.raises(MainsightError, match="fails its self-test"):
            generate(MODEL, tmp_path)


def test_an_overflow_in_the_gauges_is_trapped_at_its_line():
    sources = planted(MODEL, *OVERFLOW)
    line = sources[OVERFLOW[0]].partition(OVERFLOW[2])[0].count("\n") + 1
    result = verify(MODEL, sources=sources)
    assert f"a signed value overflows at mainsight_gauges.c:{line}" in result.failures[-1]
    assert "ran with traps: FAILED" in result.headroom_text()


def test_the_short_check_names_an_edited_default_threshold():
    sources = planted(MODEL, "mainsight.c", "usual = {58982,", "usual = {58983,")
    [failure] = verify(MODEL, short=True, sources=sources).failures
    assert "host: the sag threshold is 58983 and should be 58982" in failure


def test_a_last_digit_that_reaches_no_result_shows_in_the_state():
    sources = planted(MODEL, "mainsight_meter.c", "cycle_sum = 0;", "cycle_sum = 1;")
    [failure] = verify(MODEL, short=True, sources=sources).failures
    assert failure.startswith("host: the checksum of the private state is ")
