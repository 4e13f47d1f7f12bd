"""The two levels of the reference differ only in these operations.

Neither level wraps or narrows a value, so a wrap in the C shows as a difference.
"""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mainsight.model.features import OCTAVE

Array = NDArray[Any]
"""Of int64 at the integer level, and of float64 at the other."""


class Arithmetic(ABC):
    """`peaks` holds the largest size of each value that was shown to `see`."""

    dtype: type

    def __init__(self) -> None:
        self.peaks: dict[str, float] = {}

    @abstractmethod
    def shift(self, value: Any, bits: int) -> Any:
        """`value / 2**bits`, for a number or an array."""

    @abstractmethod
    def nearest(self, value: Any, bits: int) -> Any:
        """The same, where the C rounds to the nearest integer and not down."""

    @abstractmethod
    def divide(self, top: float, bottom: float) -> float: ...

    @abstractmethod
    def sqrt(self, value: float) -> float: ...

    def log2(self, value: float) -> float:
        """In OCTAVEs: exact at powers of two, and a straight line between them."""
        octaves = math.frexp(value)[1] - 1
        return (octaves - 1) * OCTAVE + self.divide(value * OCTAVE, 1 << octaves)

    def see(self, name: str, value: Any) -> Any:
        size = np.abs(value).max(initial=0).item() if isinstance(value, np.ndarray) else abs(value)
        if size > self.peaks.get(name, -1):
            self.peaks[name] = size
        return value


class Integer(Arithmetic):
    """Rounds as the C does: a shift or a root goes down, and a quotient goes toward zero."""

    dtype = np.int64

    def shift(self, value: Any, bits: int) -> Any:
        return value >> bits

    def nearest(self, value: Any, bits: int) -> Any:
        return (value + (1 << bits >> 1)) >> bits

    def divide(self, top: float, bottom: float) -> float:
        return top // bottom if (top < 0) == (bottom < 0) else -(-top // bottom)

    def sqrt(self, value: float) -> float:
        return math.isqrt(int(value))


class Real(Arithmetic):
    """Keeps the same scales, and rounds nothing."""

    dtype = np.float64

    def shift(self, value: Any, bits: int) -> Any:
        return value / (1 << bits)

    nearest = shift

    def divide(self, top: float, bottom: float) -> float:
        return top / bottom

    def sqrt(self, value: float) -> float:
        return math.sqrt(value)


def per_mille(count: int) -> int:
    """As Q12 per-unit."""
    return count * 4096 // 1000


def median(a: float, b: float, c: float) -> float:
    return sorted((a, b, c))[1]


def wrap(value: float, period: float) -> float:
    """Adds or takes off periods, until `value` is within half a period of 0."""
    while abs(2 * value) > period:
        value -= period if value > 0 else -period
    return value


def clamp(value: float, limit: float) -> float:
    return max(-limit, min(value, limit))
