"""Second-, third- and fourth-order cumulants, in float64.

As in the paper, the signal is taken to have zero mean, so no mean is removed, and the estimates
are biased: each sum is divided by the number of samples.
"""

from functools import reduce
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from mainsight.arrays import Floats
from mainsight.errors import InputError

_BLOCK = 1 << 15  # samples; a block and its partial sums stay in the processor's cache
_SILENT = 1e-140  # a sum of squares under this has fourth powers too small for float64


def cumulant(x: ArrayLike, *lags: int) -> float:
    """The cumulant of `x` at the given lags, in samples (the paper's eq. 3).

    The order is one more than the number of lags: `cumulant(x, 0)` is the variance, and
    `cumulant(x, 5, 0, 0)` is C4(5, 0, 0). Lags may be negative.
    """
    samples = _as_samples(x)
    if not 1 <= len(lags) <= 3 or not all(isinstance(lag, Integral) for lag in lags):
        raise InputError(f"Give 1, 2 or 3 lags, each a whole number of samples, not {lags}.")
    if max(0, *lags) - min(0, *lags) >= len(samples):
        raise InputError(f"Lags {lags} reach past all {len(samples)} samples.")
    value = _moment(samples, *lags)
    if len(lags) == 3:
        a, b, c = lags
        for lag, difference in (a, b - c), (b, c - a), (c, a - b):
            value -= _moment(samples, lag) * _moment(samples, difference)
    return value


def sliding_cumulant(x: ArrayLike, order: int, window: int, normalised: bool = True) -> Floats:
    """The zero-lag cumulant of each full window of `x`, hopping by one sample (eq. 4).

    Value i is that of `x[i : i + window]`, and depends on no other sample. Normalising divides by
    the variance to the power order / 2, which gives skewness for order 3 and kurtosis for order 4.
    A window of zeros gives 0.
    """
    samples = _as_samples(x)
    if order not in (2, 3, 4):
        raise InputError(f"The order is 2, 3 or 4, not {order}.")
    if not isinstance(window, Integral) or window < 1:
        raise InputError(f"The window is a whole number of samples from 1 up, not {window}.")
    values = np.zeros(max(0, len(samples) - window + 1))
    step = max(_BLOCK, 4 * window)
    for first in range(0, len(values), step):
        block = samples[first : first + step + window - 1]
        _fill(values[first : first + step], block, order, window, normalised)
    return values


def _fill(out: Floats, block: Floats, order: int, window: int, normalised: bool) -> None:
    squares = block * block
    power = _window_sums(squares, window)
    if order == 4:
        unit = power * power
        scaled = _window_sums(squares * squares, window) * window - 3 * unit
    elif order == 3:
        unit = power * np.sqrt(power)
        scaled = _window_sums(squares * block, window) * window**0.5
    else:
        unit = scaled = power
    if normalised:
        np.divide(scaled, unit, out=out, where=power > _SILENT)
    else:
        np.divide(scaled, window ** (order / 2), out=out)


def _window_sums(values: Floats, window: int) -> Floats:
    """Builds each sum by doubling. A running sum would subtract, and keep a spike's rounding."""
    sums, width = values, 1
    for bit in f"{window:b}"[1:]:
        sums = sums[:-width] + sums[width:]
        width *= 2
        if bit == "1":
            sums = sums[:-1]
            sums += values[width:]
            width += 1
    return sums


def _moment(samples: Floats, *lags: int) -> float:
    """The mean of x(t) · x(t + lag) · ..., taking x as zero outside the record."""
    starts = [lag - min(0, *lags) for lag in (0, *lags)]
    count = len(samples) - max(starts)
    return _sum_of_products([samples[start : start + count] for start in starts]) / len(samples)


def _sum_of_products(factors: list[Floats]) -> float:
    """Adds by halves, as NumPy does, so that each product is small enough to stay in the cache."""
    count = len(factors[0])
    if count <= _BLOCK:
        return float(reduce(np.multiply, factors).sum())
    half = count // 16 * 8
    first, second = [own[:half] for own in factors], [own[half:] for own in factors]
    return _sum_of_products(first) + _sum_of_products(second)


def _as_samples(x: ArrayLike) -> Floats:
    if np.iscomplexobj(x) or np.ndim(x) != 1:
        raise InputError("Give one channel of real samples, as a one-dimensional array.")
    samples = np.asarray(x, dtype=np.float64)
    if not np.isfinite(samples).all():
        first = np.flatnonzero(~np.isfinite(samples))[0]
        raise InputError(f"Sample {first} is {samples[first]}. Split the signal at its gaps.")
    return samples
