"""The meter's angles, roots and transform: exact at the float64 level, and as the C has them at
the integer level."""

import math
from typing import Any

import numpy as np

from mainsight.model.meter_design import ARCTANGENTS, POINTS, SINES, TURN
from mainsight.model.meter_rows import UNMEASURED
from mainsight.model.thresholds import PU
from mainsight.reference.arithmetic import Arithmetic, Array, Integer

Pair = tuple[Any, Any]
"""The real and imaginary parts of a number or an array."""

_SINES = np.array(SINES)
_REVERSED = np.array([int(f"{index:07b}"[::-1], 2) for index in range(POINTS)])


def signed_angle(angle: Any) -> Any:
    return (angle + TURN // 2) % TURN - TURN // 2


def unit(ar: Arithmetic, angle: Any) -> Pair:
    """The cosine and sine, in Q14."""
    if not isinstance(ar, Integer):
        radians = 2 * np.pi / TURN * angle
        return 2**14 * np.cos(radians), 2**14 * np.sin(radians)
    step, fraction = divmod(angle % TURN, 4096)
    cosine, sine = (
        _SINES[at] + ar.nearest((_SINES[at + 1] - _SINES[at]) * fraction, 12)
        for at in (step + 64, step)
    )
    return cosine, sine


def rotate(ar: Arithmetic, value: Pair, by: Pair) -> Pair:
    (a, b), (c, d) = value, by
    shared = ar.shift((a + b) * c, 14)
    return shared - ar.shift(b * (d + c), 14), shared + ar.shift(a * (d - c), 14)


def norm(value: Pair) -> Any:
    return value[0] * value[0] + value[1] * value[1]


def angle_of(ar: Arithmetic, x: Any, y: Any) -> Any:
    if not isinstance(ar, Integer):
        return math.atan2(y, x) / (2 * math.pi) * TURN
    x, y, angle = (-x, -y, TURN // 2) if x < 0 else (x, y, 0)
    for step, arctangent in enumerate(ARCTANGENTS):
        sign = -1 if y < 0 else 1
        x, y, angle = x + sign * (y >> step), y - sign * (x >> step), angle + sign * arctangent
    ar.see("meter: turned point", x)
    return signed_angle(angle)


def transform(ar: Arithmetic, value: Pair) -> Pair:
    """The discrete Fourier transform of POINTS values, or of half as many."""
    if not isinstance(ar, Integer):
        bins = np.fft.fft(value[0] + 1j * value[1])
        return bins.real, bins.imag
    parts: Array = np.array(value)
    count = parts.shape[1]
    for span in count >> np.arange(1, count.bit_length()):
        first, second = np.moveaxis(parts.reshape(2, -1, 2, span), 2, 0)
        twiddles = unit(ar, -np.arange(span) * (TURN // (2 * span)))
        turned = np.array(rotate(ar, tuple(ar.see("meter: bin", first - second)), twiddles))
        parts = ar.see("meter: bin", np.stack([first + second, turned], axis=2))
    real, imaginary = parts.reshape(2, count)[:, _REVERSED[:: POINTS // count]]
    return real, imaginary


def real_transform(ar: Arithmetic, values: Array) -> Pair:
    """Twice the first half of the transform of POINTS real values."""
    if not isinstance(ar, Integer):
        bins = 2 * np.fft.rfft(values)
        return bins.real, bins.imag
    a, b = transform(ar, (values[::2], values[1::2]))
    orders = np.arange(POINTS // 2)
    c, d = a[-orders], b[-orders]
    odd = rotate(ar, (b + d, c - a), unit(ar, -orders * (TURN // POINTS)))
    return ar.see("meter: bin", a + c + odd[0]), ar.see("meter: bin", b - d + odd[1])


def root_ratio(ar: Arithmetic, power: Any, base: Any) -> Any:
    """The root of power / base, in Q16."""
    if base == 0:
        return UNMEASURED
    if ar.shift(power, 16) >= base:
        return 256 * PU
    room = min(34, 64 - int(power).bit_length())
    return ar.nearest(ar.sqrt(ar.divide(power * 2**room, ar.shift(base, 34 - room))), 1)
