"""The meter's resampler, tables and sizes. They follow from the design, and need no training."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from mainsight.arrays import Floats
from mainsight.model.design import Design
from mainsight.model.flicker_design import flicker_design

WORK_BITS = 14
WORK_MID = 1 << (WORK_BITS - 1)
BIAS_LIMIT = WORK_MID // 2
"""Q8 work codes."""
POINTS, SLICES = 128, 16
"""In a cycle of the mains."""
HIGHEST_ORDER = 40
TURN = 1 << 20
TAP_BITS, WEIGHT_BITS, CORRECTION_BITS = 14, 12, 12

SINES = tuple(round(math.sin(2 * math.pi * step / 256) * 2**14) for step in range(321))
ARCTANGENTS = tuple(round(math.atan(2.0**-step) / (2 * math.pi) * TURN) for step in range(18))

_SLOWEST, _FASTEST = 0.82, 1.22  # of the line frequency

# Flat to the 40th order, and 60 dB down from the 88th, which is the first to fold onto it.
_KERNEL_POINTS, _CUTOFF, _KAISER_BETA = 8, 0.46, 5.8
_TIMES_A_CYCLE = 1 << 14  # the jitter that this leaves is 0.01 % of the fundamental in all

# docs/front-end.md and firmware_templates/decimator.h
_DIVIDER_OHMS = 1 / (1 / 22e3 + 1 / 2.0e3 + 1 / 2.2e3)
_R4_OHMS, _C1_FARADS, _C2_FARADS = 10e3, 33e-9, 2.2e-9
_DECIMATOR_TAPS, _DECIMATOR_RATIO = (-2, 0, 0, 2, 4, 5, 3, 4), 4


@dataclass(frozen=True)
class MeterDesign:
    """mainsight_meter_config.h and mainsight_meter_tables.c say what each is."""

    nominal_level: int
    highest_order: int
    nominal_period: int
    shortest: int
    longest: int
    taps: int
    phase_bits: int
    capacity: int
    crossing: int
    square_shift: int
    cycle_weights: list[list[int]]
    point_turns: list[list[int]]
    resampler: list[list[int]]
    corrections: list[list[int]]


@cache
def meter_design(design: Design) -> MeterDesign:
    cycle = design.rate_hz / design.line_hz
    spacing = max(1, cycle / POINTS)  # of the points or of the samples, whichever are fewer
    taps = 2 * math.ceil(_KERNEL_POINTS * spacing / 2)
    phase_bits = math.ceil(math.log2(_TIMES_A_CYCLE / cycle))
    fractions = (np.arange(1 << phase_bits) + 0.5) / (1 << phase_bits)
    offsets = np.arange(taps) - (taps // 2 - 1) - fractions[:, None]
    resampler = _rows(offsets / spacing, taps / spacing)

    highest_order = min(HIGHEST_ORDER, int(HIGHEST_ORDER * cycle / POINTS))
    orders = np.arange(math.ceil(highest_order * _FASTEST) + 2, dtype=np.float64)
    waves = np.cos(2 * np.pi * orders[:, None, None] / cycle * offsets)
    gain = (waves * resampler).sum(axis=2).mean(axis=1) / 2**TAP_BITS
    gains = gain, gain * front_end_gain(design, orders * design.line_hz)

    longest = cycle / _SLOWEST
    summed = max(flicker_design(design).tick ** 2, longest + 2)
    turns = np.exp(-2j * np.pi * np.arange(design.window_frames) / design.window_frames)
    within = np.exp(2j * np.pi * np.arange(POINTS) / (POINTS * design.window_frames))
    # A slice's correlation is centred 3.5 points in, and its energy ends half the taps late.
    crossing = 1 / 4 + 3.5 / POINTS - 1 / SLICES - (taps - 1) / 2 / cycle + 1 / (2 * SLICES)
    return MeterDesign(
        nominal_level=round(design.nominal_peak_codes / math.sqrt(2) * 256),
        highest_order=highest_order,
        nominal_period=round(cycle * 2**16),
        shortest=round(cycle / _FASTEST * 2**16),
        longest=round(longest * 2**16),
        taps=taps,
        phase_bits=phase_bits,
        capacity=math.ceil(2 * longest / SLICES) + 1 + taps,
        crossing=round(crossing * TURN),
        square_shift=max(0, math.ceil(math.log2(summed * (WORK_MID + BIAS_LIMIT) ** 2)) - 32),
        cycle_weights=_whole(np.column_stack([turns.real, turns.imag]), WEIGHT_BITS),
        point_turns=_whole(np.column_stack([within.real, within.imag]), 14),
        resampler=resampler.astype(int).tolist(),
        corrections=_whole(np.array(gains) ** -2, CORRECTION_BITS),
    )


def front_end_gain(design: Design, frequency_hz: Floats) -> Floats:
    """Of the documented circuit and the boards' decimator, over that at the line frequency."""
    hz = np.append(design.line_hz, frequency_hz)
    # The capacitors are halved for each doubling of the usual rate.
    doublings = max(0, int(math.log2(design.rate_hz / Design.for_line(design.line_hz).rate_hz)))
    s = 2j * np.pi * hz / 2**doublings
    second = 1 / (1 + s * _R4_OHMS * _C2_FARADS)
    circuit = second / (1 / _DIVIDER_OHMS + s * _C1_FARADS + s * _C2_FARADS * second)
    z = np.exp(2j * np.pi * hz / (_DECIMATOR_RATIO * design.rate_hz))
    gain = np.abs(circuit * np.polyval(_DECIMATOR_TAPS, z))
    return np.asarray(gain[1:] / gain[0])


def _rows(offsets: Floats, width: float) -> Floats:
    """The kernel at `offsets`, rounded so that each row adds up to exactly one."""
    window = np.i0(_KAISER_BETA * np.sqrt(1 - (2 * offsets / width) ** 2))
    sums = np.cumsum(np.sinc(2 * _CUTOFF * offsets) * window, axis=1)
    rows: Floats = np.diff(np.rint(sums / sums[:, -1:] * 2**TAP_BITS), axis=1, prepend=0)
    return rows


def _whole(values: Floats, bits: int) -> list[list[int]]:
    return [[round(value * 2**bits) for value in row] for row in values.tolist()]
