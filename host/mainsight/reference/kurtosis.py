"""The sliding kurtosis of the residual, and its extremes in each frame.

The C keeps running sums, and divides only at a new extreme. Here every window is summed and every
ratio is divided, so agreement shows that those shortcuts change nothing.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mainsight.model.features import KURTOSIS_ONE
from mainsight.model.formats import (
    RATIO_BITS,
    RATIO_NONE,
    SCALED_END,
    SCALED_FRESH,
    SCALED_MIN,
)
from mainsight.model.model import Model
from mainsight.reference.arithmetic import Array, Integer
from mainsight.reference.cumulants import sliding_cumulant


@dataclass(frozen=True)
class Kurtosis:
    """Of the window that ends at each sample. The residual is zero before the first."""

    values: Array
    """Times KURTOSIS_ONE."""
    defined: NDArray[np.bool_]
    """Where the residual is above the floor."""
    limited: NDArray[np.bool_]
    """Where the window holds a residual that is past the cumulant's limit."""
    power: Array
    """The sum of squares, in the format of the C."""

    def powers(self, start: int, stop: int, window: int) -> tuple[float, float]:
        """The highest and the lowest, just before `start` and at the end of each whole window."""
        seen = self.power[start + (-start - 1) % window : stop : window].tolist()
        seen.append(self.power[start - 1].item() if start else 0)
        return max(seen), min(seen)

    def extremes(self, start: int, stop: int) -> tuple[float, float]:
        """The highest and the lowest, or zeros if all is under the floor."""
        values = self.values[start:stop][self.defined[start:stop]]
        return (values.max().item(), values.min().item()) if values.size else (0, 0)


def real_kurtosis(model: Model, residual: Array) -> Kurtosis:
    """`residual` is in codes."""
    window, unit = model.design.cumulant_window, 2.0**-model.filter.residual_bits
    padded = np.append(np.zeros(window - 1), residual)
    power = window * sliding_cumulant(padded, 2, window, normalised=False)
    power /= 2**model.cumulant.square_shift * unit**2
    return Kurtosis(
        sliding_cumulant(padded, 4, window) * KURTOSIS_ONE,
        power >= model.cumulant.floor,
        _window_sums(np.abs(residual) > model.cumulant.limit * unit, window) > 0,
        power,
    )


def integer_kurtosis(
    model: Model, residual: Array, math: Integer
) -> tuple[Kurtosis, dict[str, Array]]:
    """Also gives each state after each sample."""
    window, formats = model.design.cumulant_window, model.cumulant
    size = np.minimum(np.abs(residual), formats.limit)
    squares = math.nearest(math.see("cumulant.square", size * size), formats.square_shift)
    power = math.see("cumulant.power", _window_sums(squares, window))
    exponent = _exponents(power)
    fourth = np.zeros_like(power)
    for bits in np.unique(exponent):
        here = exponent == bits
        # A square past SCALED_END is never in a window that has this exponent.
        fourth[here] = _window_sums(np.minimum(squares >> bits, SCALED_END) ** 2, window)[here]

    scaled = power >> exponent
    top = math.see("cumulant.top", fourth + scaled)
    bottom = math.see("cumulant.scaled_square", scaled * scaled) >> RATIO_BITS
    math.see("cumulant.cross_product", bottom * RATIO_NONE)
    defined = power >= formats.floor
    ratio = math.see("cumulant.ratio", np.where(defined, top // np.maximum(bottom, 1), 0))
    middle = ratio * window + window // 2
    values = (middle * KURTOSIS_ONE >> RATIO_BITS) - 3 * KURTOSIS_ONE

    limited = np.abs(residual) > formats.limit
    frame = model.design.frame_samples
    above = _in_frame(np.maximum, np.where(defined, ratio + 1, 0), 0, frame)
    lowest = _in_frame(np.minimum, np.where(defined, ratio, RATIO_NONE), RATIO_NONE, frame)
    stages = {
        "power": power,
        "exponent": exponent,
        "fourth": fourth,
        "ratio_lowest": lowest,
        "ratio_span": np.maximum(above - lowest, 0),
        "saturated": _in_frame(np.add, limited.astype(np.int64), 0, frame),
        "power_max": _sampled_extreme(np.maximum, power, window, frame),
        "power_min": _sampled_extreme(np.minimum, power, window, frame),
    }
    math.see("cumulant.kurtosis", values)
    kurtosis = Kurtosis(values, defined, _window_sums(limited, window) > 0, power)
    return kurtosis, {f"cumulant.{name}": values for name, values in stages.items()}


def _window_sums(values: Array, window: int) -> Array:
    """Exact for integers."""
    totals = np.cumsum(np.append(np.zeros(window, np.int64), values))
    sums: Array = totals[window:] - totals[:-window]
    return sums


def _exponents(powers: Array) -> Array:
    """The exponent changes only when the scaled power leaves its range."""
    exponent = 0
    exponents = []
    for power in powers.tolist():
        scaled = power >> exponent
        if scaled >= SCALED_END or (scaled < SCALED_MIN and exponent):
            exponent = (power // SCALED_FRESH).bit_length()
        exponents.append(exponent)
    return np.array(exponents, np.int64)


def _sampled_extreme(combine: np.ufunc, power: Array, window: int, frame: int) -> Array:
    """As `Kurtosis.powers`, so far in the frame. Its last sample starts the next one."""
    before = np.append(0, power)
    index = np.arange(before.size)
    began = before[index - index % frame]
    rows = np.pad(np.where(index % window == 0, before, began), (0, -before.size % frame))
    extremes: Array = combine.accumulate(rows.reshape(-1, frame), axis=1).ravel()
    return extremes[1 : before.size]


def _in_frame(combine: np.ufunc, values: Array, fresh: int, frame: int) -> Array:
    """What has built up in the frame so far. The last sample of a frame starts it afresh."""
    frames = np.pad(values, (0, -values.size % frame)).reshape(-1, frame)
    running: Array = combine.accumulate(frames, axis=1)
    running[:, -1] = fresh
    return running.ravel()[: values.size]
