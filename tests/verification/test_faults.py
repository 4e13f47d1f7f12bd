"""Faults are planted in the C, and verify must find each and say where it first shows."""

import numpy as np
import pytest

from mainsight.codegen.meter import replay_sources
from mainsight.device.emulators.emulator import Emulator
from mainsight.device.link import Link
from mainsight.model.file import choose_model
from mainsight.reference.arithmetic import Integer
from mainsight.reference.biquad import integer_filter
from mainsight.toolchain import image
from mainsight.toolchain.boards import load_board
from mainsight.verification import vectors
from mainsight.workflows.verify import verify
from tests.verification.models import FAULTS, one_more, planted, replaying

MODEL = choose_model(None, 50)


def on_host(fault):
    result = verify(MODEL, short=True, sources=planted(MODEL, *fault))
    assert not result.passed
    return result.targets[0].difference


def on_board(fault, monkeypatch, short=True, name="pico", phases=1):
    sources, board = planted(MODEL, *fault), load_board(name)
    monkeypatch.setattr(
        image, "replay_sources", lambda: sources | replay_sources()
    )  # the last of the library's
    built = image.build_image(board, MODEL, phases)
    with Emulator(board, built.path) as emulator, Link(emulator.port) as link:
        result = verify(MODEL, [link], short=short, traps=False)
        assert not replaying(link)
    assert not result.passed
    return result.targets[0].difference


@pytest.fixture(params=["host", "pico"])
def locate(request, monkeypatch):
    if request.param == "host":
        return lambda fault, short=True: on_host(fault)
    return lambda fault, short=True: on_board(fault, monkeypatch, short)


def first_states():
    codes = vectors.short(MODEL)[0].codes.astype(np.int64)
    return integer_filter(MODEL.filter, codes - 2048, Integer())


def test_a_coefficient_off_by_one_is_found_in_the_state_that_it_feeds(locate):
    found = locate(FAULTS["coefficient"])
    k2 = MODEL.filter.sections[1].k2
    assert found.stage == "biquad.band2"
    assert found.sample == np.flatnonzero(first_states()["biquad.band2"])[0]
    assert found.actual * k2 == found.reference * (k2 + 1)


def test_a_wrong_shift_is_found_in_the_sum_that_it_halves(locate):
    found = locate(FAULTS["shift"])
    assert found.stage == "cumulant.power"
    assert found.sample == np.flatnonzero(first_states()["biquad.residual"])[0]
    assert found.actual == pytest.approx(found.reference / 2, abs=1)


def test_a_changed_tie_break_is_found_in_the_winning_neuron(locate):
    found = locate(FAULTS["tie-break"], short=False)
    assert found.stage.endswith(".neuron")
    assert found.actual > found.reference


def test_a_wrong_weight_is_found_even_in_a_neuron_that_no_vector_visits():
    last_but_two = r"(, )(\d+)(?=(, \d+){4},\n([ \d,]+\n){2}\};\n\nconst)"
    found = on_host(("mainsight_classifier.c", last_but_two, one_more))
    assert (found.vector, found.stage) == ("every neuron", "modulation.distance")


def test_a_fault_in_the_hand_written_c_is_found_at_the_first_half_cycle():
    found = on_host(("mainsight_fixed.c", r"return \(int32_t\)root;", "return (int32_t)root + 1;"))
    assert (found.stage, found.sample, found.actual - found.reference) == ("cycles.rms", 128, 1)


def test_a_fault_that_depends_on_the_block_size_names_the_size():
    fault = "mainsight_biquad.c", r"filter->output = y;", "filter->output = y + (count > 1);"
    found = on_host(fault)
    assert (found.stage, found.sample, found.block) == ("biquad.residual", 6, 7)
    assert "in blocks of 7" in str(found)


def test_a_chip_that_faults_is_reported_with_the_address():
    fault = "mainsight_biquad.c", r"filter->output = y;", "*(volatile int32_t *)64 = y;"
    result = verify(MODEL, ["cortex-m0plus"], short=True, sources=planted(MODEL, *fault))
    [failure] = result.failures
    assert failure.startswith("cortex-m0plus: replay_bridge_feed stopped at 0x")


@pytest.mark.parametrize(
    ("fault", "stage"),
    [
        (("mainsight_supply_unbalance.c", "11585", "11586"), "supply.rms"),
        (("mainsight_supply_unbalance.c", r"CYCLES, CYCLES / 2", "CYCLES, 3"), "supply.median"),
        (("mainsight_meter_intervals.c", r"\.start = ", ".start = 1 + "), "meter.intervals.start"),
    ],
)
def test_a_fault_in_the_supply_or_the_meter_is_found_on_a_board(fault, stage, monkeypatch):
    assert on_board(fault, monkeypatch, name="native", phases=3).stage.startswith(stage)
