"""Names the largest orders in a `harmonics` event, from its waveform."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mainsight.arrays import Floats
from mainsight.model.meter_design import HIGHEST_ORDER
from mainsight.model.thresholds import PU
from mainsight.sensor.results import WINDOW_FIELDS, ModelInfo, Source

_FEWEST_CYCLES = 3
_LEAST = 0.015  # of the fundamental; noise at 20 dB puts 0.01 into each order
_LEAST_SHARE = 0.1  # of the largest
_LEAST_OF_WAVE = 0.25  # in the fundamental; with less, the line is dead
_NONE = np.zeros(1)
_hanning = lru_cache(4)(np.hanning)  # most parts are one window long
_STEADY_FIELDS = [
    WINDOW_FIELDS.index(name) for name in ("start", "distortion", "rms_min", "rms_max", "labels[1]")
]


def largest_orders(parts: Iterable[ArrayLike], rate_hz: float, line_hz: int) -> tuple[int, ...]:
    """Up to three, the largest first, in the most distorted of these parts of the event."""
    spectra = (_ratios(np.asarray(part, float), rate_hz / line_hz) for part in parts)
    ratios = max(spectra, key=lambda own: own @ own, default=_NONE)
    least = max(_LEAST, _LEAST_SHARE * ratios.max())
    return tuple(int(index) + 2 for index in np.argsort(-ratios)[:3] if ratios[index] >= least)


def steadiness(windows: NDArray[np.int64]) -> NDArray[np.int64]:
    """The few columns of the sensor's windows that `steady_distortion` takes."""
    return windows.take(_STEADY_FIELDS, axis=1)


def steady_distortion(windows: NDArray[np.int64], model: ModelInfo, source: Source) -> Floats:
    """The start in seconds and the distortion of each window that has one live level and no
    transient."""
    start, distortion, lowest, highest, transient = windows.T
    start_s = source.offset_s + (start - model.warmup_samples) / model.rate_hz
    steady = (highest < 1.2 * lowest) & (lowest > PU / 5) & (transient == 0)
    return np.compress(steady, np.array([start_s, distortion]).T, axis=0)


def _ratios(wave: Floats, cycle: float) -> Floats:
    """From order 2 on. An order takes all that is nearer to it than to another."""
    if wave.size < _FEWEST_CYCLES * cycle:
        return _NONE
    power = np.abs(np.fft.rfft((wave - wave.mean()) * _hanning(wave.size))) ** 2
    orders = np.fft.rfftfreq(wave.size, 1 / cycle)
    fundamental = np.rint(orders) == 1
    if power[fundamental].sum() <= _LEAST_OF_WAVE * power.sum():
        return _NONE
    orders /= np.average(orders[fundamental], weights=power[fundamental])
    groups = np.bincount(np.rint(orders).astype(int), power)[: HIGHEST_ORDER + 1]
    return np.asarray(np.sqrt(groups[2:] / groups[1]))
