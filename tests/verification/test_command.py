import dataclasses

import numpy as np
import pytest
import soundfile
from msgspec.structs import replace

from mainsight.device.emulators.emulator import Emulator
from mainsight.errors import InputError
from mainsight.model.file import choose_model, save_model
from mainsight.recordings.recording import from_array
from mainsight.toolchain.boards import load_board
from mainsight.toolchain.image import build_image
from mainsight.verification.report import report_html
from mainsight.workflows.verify import verify
from tests.labelled import in_process
from tests.tools import run, run_json
from tests.verification.models import SMALL

SINE_60 = 0.4 * np.sin(2 * np.pi * 60 * np.arange(4000) / 8000)


def test_json_has_each_check_and_the_model_follows_the_recording(tmp_path):
    soundfile.write(tmp_path / "bench.wav", SINE_60, 8000)
    *checks, summary = run_json("verify", "--short", "--input", tmp_path / "bench.wav")
    assert (summary["passed"], summary["model"]) == (True, choose_model(None, 60).hash)
    assert {check["check"] for check in checks} == {"accuracy", "headroom", "target"}
    assert any(check.get("vector", "").startswith("bench.wav") for check in checks)


def test_a_failure_exits_1_and_is_still_written_to_the_report(tmp_path):
    board, page = load_board("native"), tmp_path / "proof.html"
    held = choose_model(None, 60)
    with Emulator(board, build_image(board, held).path) as emulator:
        arguments = "--line-hz", 50, "--short", "--headroom", "--report", page
        done = run("verify", "--on", emulator.port, *arguments, exit_code=1)
    for text in done.stdout, done.stderr, page.read_text(encoding="utf-8"):
        assert f"holds model {held.hash}" in text
    assert "biquad.band2" in done.stdout


def test_a_model_that_would_wrap_is_refused_with_the_reason(tmp_path):
    wide = replace(SMALL, cumulant=replace(SMALL.cumulant, square_shift=5))
    save_model(wide, tmp_path / "wide.json")
    with pytest.raises(InputError, match="power can reach 6,704,334,400, and would wrap in uint32"):
        in_process("verify", "--model", tmp_path / "wide.json")


def test_a_mistyped_target_is_answered_with_the_choices():
    with pytest.raises(InputError, match="Choose host, cortex-m0plus"):
        in_process("verify", "--on", "cortex-m0")


def test_a_report_never_replaces_a_file_unasked(tmp_path):
    (tmp_path / "notes.html").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        in_process("verify", "--report", tmp_path / "notes.html")
    assert (tmp_path / "notes.html").read_text() == "mine"


def test_pitfall_11_a_name_stays_text_in_the_report():
    result = verify(input=[from_array(SINE_60, 8000)], short=True)
    named = [dataclasses.replace(a, vector='<b>"µ$x$') for a in result.accuracy]
    page = report_html(dataclasses.replace(result, accuracy=named))
    assert "&lt;b&gt;&#34;µ$x$" in page
    assert "<b>" not in page
    assert page.count("data:image/png") == 3


def test_a_filter_that_is_not_the_design_fails_though_the_c_agrees_with_it():
    quiet = replace(SMALL, filter=replace(SMALL.filter, gain=SMALL.filter.gain * 99 // 100))
    result = verify(quiet, short=True)
    assert result.targets[0].passed
    assert 'further from float64 than is allowed, on "worst case"' in result.failures[-1]
