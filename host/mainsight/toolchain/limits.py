"""Refuses a configuration that a board's ADC, clock dividers, processor or link cannot sustain."""

import json
from fractions import Fraction
from pathlib import Path

from mainsight.errors import InputError
from mainsight.toolchain.boards import Board

MEASURED = Path(__file__).with_name("chip_costs.json")
"""The benchmark's figures, for each compiler. Its tests keep them true to 5 %."""

_FIGURES = json.loads(MEASURED.read_bytes())


def _cycles_for(figure: str) -> int:
    """The most that was measured, and a tenth to spare."""
    return int(1.1 * max(found[figure] for found in _FIGURES.values()))


CYCLES_PER_SAMPLE = _cycles_for("Pico cycles, hostile, without meters")
CYCLES_PER_MEASURED_SAMPLE = _cycles_for("Pico cycles, hostile")
# Five window lines a second and a share of the status, with as much again for events.
LINK_BYTES_PER_PHASE_S = 3500


def trigger_period(board: Board, rate_hz: int, phases: int) -> Fraction:
    """The time between ADC triggers, in the smallest steps of the board's divider."""
    adc = board.adc
    return Fraction(adc.timer_hz << adc.timer_fraction_bits, _triggers_hz(board, rate_hz, phases))


def has_time_to_measure(board: Board, rate_hz: int, phases: int) -> bool:
    cycles = CYCLES_PER_MEASURED_SAMPLE * phases * rate_hz
    return cycles <= (board.clock_hz or cycles)


def check_phases(board: Board, phases: int) -> None:
    if phases not in board.phases:
        choices = " or ".join(map(str, board.phases))
        raise InputError(f"The {board.title} cannot take {phases} phases. Use --phases {choices}.")


def check_limits(board: Board, rate_hz: int, adc_bits: int, phases: int) -> None:
    check_phases(board, phases)
    if board.adc.bits not in (None, adc_bits):
        raise InputError(
            f"The model is for a {adc_bits}-bit ADC, and the {board.title} has a "
            f"{board.adc.bits}-bit one. Train a model for {board.adc.bits} bits."
        )
    job = f"{phases} × {rate_hz:,} samples/s"
    fewer = " or use fewer phases" if phases > 1 else ""
    highest_hz = board.adc.max_triggers_per_s // _triggers_hz(board, 1, phases)
    part = "ADC"
    if board.clock_hz and board.clock_hz // (CYCLES_PER_SAMPLE * phases) < highest_hz:
        highest_hz, part = board.clock_hz // (CYCLES_PER_SAMPLE * phases), "processor"
    if rate_hz > highest_hz:
        raise InputError(
            f"The {part} of the {board.title} cannot keep up with {job}. "
            f"Train a model with a --rate of at most {highest_hz:,}{fewer}."
        )
    if board.clock_hz and trigger_period(board, rate_hz, phases).denominator != 1:
        exact = (
            rate
            for rate in range(10, highest_hz + 1, 10)
            if trigger_period(board, rate, phases).denominator == 1
        )
        nearest = sorted(sorted(exact, key=lambda rate: abs(rate - rate_hz))[:3])
        raise InputError(
            f"The clock of the {board.title} does not divide to exactly {job}. "
            f"Train a model with a --rate that it can make: {', '.join(map(str, nearest))}."
        )
    if phases * LINK_BYTES_PER_PHASE_S > board.link.bytes_per_s:
        raise InputError(
            f"The link of the {board.title} carries {board.link.bytes_per_s:,} bytes/s, and the "
            f"results need {phases * LINK_BYTES_PER_PHASE_S:,}. Use fewer phases or another board."
        )


def _triggers_hz(board: Board, rate_hz: int, phases: int) -> int:
    return rate_hz * board.adc.oversampling * board.adc.triggers[phases]
