import shutil
from fractions import Fraction

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mainsight.errors import InputError, MainsightError
from mainsight.folders import data_folder
from mainsight.toolchain import boards
from mainsight.toolchain.boards import all_boards, load_board
from mainsight.toolchain.families import emulator_module, family_sources
from mainsight.toolchain.limits import CYCLES_PER_SAMPLE, check_limits, trigger_period

PICO = load_board("pico")


@pytest.mark.parametrize("board", all_boards(), ids=lambda board: board.name)
def test_each_board_names_things_that_exist_and_runs_both_shipped_rates(board):
    assert family_sources(board)
    assert emulator_module(board).start
    assert board.verified
    assert board.not_verified or board.output == "executable"
    for phases in board.phases:
        for rate_hz in 12_800, 15_360:
            check_limits(board, rate_hz, 12, phases)


def test_an_unknown_board_is_refused_with_the_choices():
    assert load_board("Pico") == PICO
    with pytest.raises(InputError, match=r"no board '\.\./pico'.*nucleo-f401re.*pico"):
        load_board("../pico")


def test_a_misspelt_field_is_named(tmp_path, monkeypatch):
    shutil.copytree(data_folder("boards") / "pico", tmp_path / "mine")
    file = tmp_path / "mine" / "board.toml"
    file.write_text(file.read_text("utf-8").replace("touch_baud", "touch_rate"), "utf-8")
    monkeypatch.setattr(boards, "data_folder", lambda name: tmp_path)
    with pytest.raises(MainsightError, match=r"board\.toml.*touch_rate"):
        load_board("mine")


@pytest.mark.parametrize(
    ("changes", "rate_hz", "bits", "phases", "complaint"),
    [
        ({}, 12_800, 12, 2, "--phases 1 or 3"),
        ({}, 12_800, 16, 1, "16-bit ADC"),
        ({"clock_hz": 300_000_000}, 32_000, 12, 3, "ADC of .* at most 30,927 or use fewer phases"),
        ({"clock_hz": 30_000 * CYCLES_PER_SAMPLE}, 12_800, 12, 3, "processor of .* at most 10,000"),
        ({}, 14_000, 12, 1, "does not divide.*12800"),
        ({"link": boards.Link(bytes_per_s=960)}, 12_800, 12, 1, "link of .* 960 bytes/s"),
    ],
)
def test_what_a_board_cannot_sustain_is_refused(changes, rate_hz, bits, phases, complaint):
    with pytest.raises(InputError, match=complaint):
        check_limits(msgspec.structs.replace(PICO, **changes), rate_hz, bits, phases)


@given(st.integers(20, 1300).map(lambda number: 100 * number), st.sampled_from([1, 3]))
def test_a_rate_is_either_exact_on_the_pico_or_refused(rate_hz, phases):
    cycles = Fraction(48_000_000, rate_hz * 4 * {1: 1, 3: 4}[phases])
    in_time = rate_hz * phases * CYCLES_PER_SAMPLE <= PICO.clock_hz
    if in_time and cycles >= 97 and (256 * cycles).denominator == 1:
        check_limits(PICO, rate_hz, 12, phases)
        assert trigger_period(PICO, rate_hz, phases) == 256 * cycles
    else:
        with pytest.raises(InputError):
            check_limits(PICO, rate_hz, 12, phases)
