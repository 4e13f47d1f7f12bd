"""The filters of IEC 61000-4-15's flickermeter, at the rate of the meter's ticks.

Poles and zeros are matched: each s becomes exp(s / rate).
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from mainsight.model.design import Design

BITS, SLOW_BITS = 14, 20
"""The formats of the coefficients."""
BLOCK_TICKS = 16

_DRIFT_HZ, _LEVEL_S, _MEMORY_S, _KEENEST_HZ = 0.05, 27.3, 0.3, 8.8


class _Response(NamedTuple):
    """Of a lamp and an eye, in hertz, and the change at 8.8 Hz that is just seen."""

    damping: float
    resonance: float
    lead: float
    lag: float
    smoothing: float
    just_seen: float


_RESPONSES = {
    230: _Response(4.05981, 9.15494, 2.27979, 1.22535, 21.9, 0.00250),
    120: _Response(4.167375, 9.077169, 2.939902, 1.394468, 17.31512, 0.00321),
}
LAMPS = tuple(_RESPONSES)
"""Their voltages, in the C's order."""


class Tuning(NamedTuple):
    """low += frequency * band;  band += frequency * (input - low - damping * band)"""

    frequency: int
    damping: int


class Lamp(NamedTuple):
    """As `mainsight_lamp_t`."""

    volts: int
    eye: Tuning
    lag: int
    lead: int
    smoothing: int
    threshold: int


@dataclass(frozen=True)
class FlickerDesign:
    tick: int
    """Samples."""
    corner_hz: int
    low_pass: tuple[Tuning, ...]
    drift: int
    level: int
    memory: int
    lamps: tuple[Lamp, ...]


@cache
def flicker_design(design: Design) -> FlickerDesign:
    tick = round(design.rate_hz / design.line_hz / 16)
    tick_s = tick / design.rate_hz
    corner_hz = 35 if design.line_hz == 50 else 42
    angles = np.radians([15, 45, 75])
    low_pass = tuple(_tuning(corner_hz * np.cos(a), corner_hz, tick_s) for a in angles)
    return FlickerDesign(
        tick,
        corner_hz,
        low_pass,
        drift=round(_share(_DRIFT_HZ, tick_s) * 2**SLOW_BITS),
        level=round(-math.expm1(-BLOCK_TICKS * tick_s / _LEVEL_S) * 2**SLOW_BITS),
        memory=round(-math.expm1(-BLOCK_TICKS * tick_s / _MEMORY_S) * 2**BITS),
        lamps=tuple(_lamp(volts, low_pass, tick_s) for volts in LAMPS),
    )


def resonator_gains(tuning: Tuning, z: Any) -> tuple[Any, Any]:
    """Of `low` and of `band`."""
    f, q = (value / 2**BITS for value in tuning)
    low = f * f * z / (z * z + (f * f + f * q - 2) * z + 1 - f * q)
    return low, low * (z - 1) / f


def lamp_gains(lamp: Lamp, z: Any) -> tuple[Any, Any]:
    """Of `lag` and of `weighted`, from the eye's `band`."""
    lag, lead, smoothing = lamp.lag / 2**SLOW_BITS, lamp.lead / 2**BITS, lamp.smoothing / 2**BITS
    lagging = lag / (z - 1 + lag)
    return lagging, (lead + (1 - lead) * lagging) * smoothing * z / (z - 1 + smoothing)


def _share(corner_hz: float, step_s: float) -> float:
    """Of its error, that a first-order low-pass takes up in each step."""
    return -math.expm1(-2 * math.pi * corner_hz * step_s)


def _tuning(damping_hz: float, resonance_hz: float, step_s: float) -> Tuning:
    ringing_hz = math.sqrt(resonance_hz**2 - damping_hz**2)
    pole = np.exp(2 * math.pi * step_s * complex(-damping_hz, ringing_hz))
    frequency = abs(1 - pole)
    return Tuning(round(frequency * 2**BITS), round((1 - abs(pole) ** 2) / frequency * 2**BITS))


def _lamp(volts: int, low_pass: tuple[Tuning, ...], tick_s: float) -> Lamp:
    """Scaled so that the change that is just seen takes Pinst to 1 at the top of its ripple."""
    response = _RESPONSES[volts]
    lag = _share(response.lag, tick_s)
    lamp = Lamp(
        volts,
        _tuning(response.damping, response.resonance, tick_s),
        round(lag * 2**SLOW_BITS),
        round(lag / _share(response.lead, tick_s) * 2**BITS),
        round(_share(response.smoothing, tick_s) * 2**BITS),
        threshold=0,
    )
    turns = _KEENEST_HZ * tick_s
    z = np.exp(2j * math.pi * turns)
    gain = (np.sinc(turns) * math.cos(math.pi * turns)) ** 2
    gain *= math.prod(resonator_gains(tuning, z)[0] for tuning in low_pass)
    gain *= resonator_gains(lamp.eye, z)[1] * lamp_gains(lamp, z)[1]
    ripple = 1 / math.hypot(1, 4 * math.pi * _KEENEST_HZ * _MEMORY_S)
    energy = BLOCK_TICKS * abs(response.just_seen * gain) ** 2 / 2 * (1 + ripple)
    return lamp._replace(threshold=round(energy * 2**32))
