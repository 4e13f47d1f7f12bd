"""Proves that no input makes the meter's C wrap. A value that is not listed is smaller than one
that is, or is meant to wrap and is used only in differences."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from mainsight.errors import InputError
from mainsight.model.design import Design
from mainsight.model.flicker_design import (
    BITS,
    BLOCK_TICKS,
    Lamp,
    Tuning,
    flicker_design,
    lamp_gains,
    resonator_gains,
)
from mainsight.model.formats import INT32, TYPE_NAMES, UINT32, UINT64, Bound
from mainsight.model.meter_design import (
    BIAS_LIMIT,
    CORRECTION_BITS,
    POINTS,
    SINES,
    SLICES,
    TAP_BITS,
    WORK_MID,
    meter_design,
)
from mainsight.model.meter_rows import LONGEST_INTERVAL_S

_CORDIC_GAIN = 1.647
_ROUNDING = 1.001  # covers truncation, and tables that are rounded up
_RESPONSE_TICKS = 1 << 16  # in which the slowest filter, of 3 s, dies away


def prove_meter(design: Design) -> list[Bound]:
    """The bound of every value. Raises InputError unless each fits its type."""
    bounds = [
        Bound(f"meter: {name}", limit, unit, math.ceil(worst * _ROUNDING))
        for name, limit, unit, worst in (*_of_windows(design), *_of_squares(design))
    ]
    for bound in bounds:
        if bound.worst > bound.limit:
            raise InputError(f"{bound.name} could overflow its {TYPE_NAMES[bound.limit]}.")
    return bounds


def _of_windows(design: Design) -> Iterator[tuple[str, int, str, float]]:
    meter, cycles = meter_design(design), design.window_frames
    spread = np.abs(meter.resampler).sum(axis=1).max() / 2**TAP_BITS
    point, per_slice = WORK_MID * spread + 1, POINTS // SLICES
    yield "resampled", INT32, "Q14 work codes", (point + WORK_MID) * 2**TAP_BITS
    yield "slice's energy", UINT32, "work codes²", per_slice * point**2
    yield "slice times sine", INT32, "Q14 work codes", per_slice * point * 2**14
    correlation = per_slice * point * np.abs(SINES[: 256 : 256 // SLICES]).sum() / 16
    yield "correlation", INT32, "Q10 work codes", correlation
    weights = np.abs(meter.cycle_weights).sum(axis=0).max()
    yield "weighted cycles", INT32, "Q12 work codes", point * weights
    largest_bin = 16 * point * cycles * POINTS
    yield "bin", INT32, "Q4 work codes", largest_bin
    yield "turned point", INT32, "Q10 work codes", _CORDIC_GAIN * max(correlation, largest_bin)
    # By Parseval's theorem, all the bins together hold no more than the points do.
    gain = np.max(meter.corrections) / 2**CORRECTION_BITS
    windows = LONGEST_INTERVAL_S * design.rate_hz * 2**16 / (meter.shortest * cycles)
    harmonics = point**2 * POINTS * cycles**2 * gain
    yield "interval's harmonics", UINT64, "a spectrum's", harmonics * windows


def _of_squares(design: Design) -> Iterator[tuple[str, int, str, float]]:
    meter, flicker = meter_design(design), flicker_design(design)
    swing = WORK_MID + BIAS_LIMIT
    square, unit = swing**2 / 2**meter.square_shift, f"work codes² / {1 << meter.square_shift}"
    yield "cycle's energy", UINT32, unit, square * (meter.longest / 2**16 + 1)
    yield "mean square", UINT32, "Q4 work codes²", 16 * swing**2 * (1 + 2**16 / meter.shortest)
    yield "tick", UINT32, unit, square * flicker.tick**2
    power = square * flicker.tick**2 / 16
    sizes = [_flicker_sizes(design, lamp) for lamp in flicker.lamps]
    level, widest, weighted = power * np.max(sizes, axis=0)
    yield "flicker filters", INT32, "a tick's / 16", widest
    yield "flicker energy", UINT64, "that, squared", BLOCK_TICKS * weighted**2
    threshold = max(lamp.threshold for lamp in flicker.lamps)
    yield "just seen", UINT64, "Q16 of that", level**2 / 2**16 * threshold


def _flicker_sizes(design: Design, lamp: Lamp) -> tuple[float, float, float]:
    """For inputs from 0 to 1: the most of the low-pass's output, of any value, and of the last.

    While it settles, the high-pass starts from any output that the low-pass has had. So what
    follows it is bounded for any signal within the low-pass's whole range.
    """
    flicker = flicker_design(design)
    z = np.exp(2j * np.pi * np.fft.rfftfreq(_RESPONSE_TICKS))

    def resonator(tuning: Tuning, gain: Any) -> list[Any]:
        low, band = (gain * own for own in resonator_gains(tuning, z))
        return [band * (1 - 1 / z) / (tuning.frequency / 2**BITS), band, low]

    def spans(gains: list[Any]) -> Any:
        """The sum of the positive part of each impulse response, and of the negative part."""
        responses = np.fft.irfft(gains)
        return np.array([responses.clip(min=0).sum(1), -responses.clip(max=0).sum(1)])

    gains: list[Any] = [np.ones_like(z)]
    for tuning in flicker.low_pass:
        gains += resonator(tuning, gains[-1])
    before = spans(gains)
    high, band, low = resonator(lamp.eye, gains[0])
    lag, weighted = (band * own for own in lamp_gains(lamp, z))
    step = weighted * (1 - 1 / z) / (lamp.smoothing / 2**BITS)
    after = spans([high, band, low, band - lag, step, weighted]).sum(0) * before[:, -1].sum()
    return before[0, -1], max(before.max(), after.max()), after[-1]
