"""The wave without its fundamental, and the cumulants of its views."""

from dataclasses import dataclass, replace

import numpy as np

from mainsight.model.design import WORK_BITS
from mainsight.model.sizes import REMAINDER_LIMIT, Sizes
from mainsight.reference.arithmetic import Arithmetic, Array, per_mille
from mainsight.reference.cycles import TIME_ONE, Tracker
from mainsight.reference.zoom import Zoom

LARGEST_SIZE = 65535
_PI_Q12 = round(np.pi * 4096)
_SCALED_BITS = 10


class Level:
    """The calibration: `level` is the nominal RMS in ADC codes times 256."""

    def __init__(self, zoom: Zoom, level: int, math: Arithmetic) -> None:
        self.math = math
        finer = 8 + WORK_BITS - zoom.bits
        self.rms = level << finer >> zoom.shift  # Q16 work codes
        self.as_told = self.rms << zoom.shift >> finer
        self.rms_gain = math.divide(2**32 - 1, math.shift(self.rms, 10))
        self.peak_gain = math.shift(self.rms_gain * 181, 14)  # 181 / 256 is the root of a half

    def pu_q12(self, codes: float, bits: int = 0) -> float:
        """Q`bits` work codes, in Q12 per-unit of the nominal peak."""
        product = self.math.see("remainder.size_product", codes * self.peak_gain)
        size: float = self.math.shift(product, 8 + bits)
        return min(size, LARGEST_SIZE)


@dataclass(frozen=True)
class Moments:
    up: float = 0
    down: float = 0
    rms: float = 0
    quiet: float = 0
    skewness: float = 0
    kurtosis: float = 0

    @property
    def peak(self) -> float:
        return max(self.up, self.down)


def relative(m: Arithmetic, size: float, rms: float) -> float:
    """`size` over an Urms(1/2), in Q12. A dead line counts as 0.1 pu."""
    return min(m.divide(size * 4096, max(rms, per_mille(100))), 32767)


def peaks(values: Array) -> tuple[float, float]:
    """How far they go above zero, and below it."""
    return max(values.max().item(), 0), max(-values.min().item(), 0)


def moments(values: Array, m: Arithmetic) -> Moments:
    """In the values' own unit, with the RMS in Q2 and the normalised cumulants in Q7."""
    up, down = peaks(m.see("view.value", values))
    peak = max(up, down)
    if peak < 1:
        return Moments()
    bits = max(_SCALED_BITS + 3 - int(peak).bit_length(), 0)
    scaled = m.shift(values * 2**bits, 3)
    squares = m.shift(scaled * scaled, _SCALED_BITS)
    second, third = m.see("view.second", (scaled @ scaled).item()), (squares @ scaled).item()
    fourth = m.see("view.fourth", 8 * (squares @ squares).item())
    power, rms_q4 = m.shift(second, _SCALED_BITS), m.sqrt(m.divide(second, values.size) * 256)
    rms = m.shift(rms_q4 * 2, bits)
    skewness = m.divide(m.divide(third * 8, power) * 256, rms_q4)
    kurtosis = m.divide(m.divide(fourth, power) * 16 * values.size, power)
    return Moments(up, down, rms, rms, skewness, m.see("view.kurtosis", kurtosis))


class Remainder:
    """`add` each half cycle once it is fitted. Views are of work codes, and sizes are Q12 pu."""

    def __init__(self, sizes: Sizes, samples: int, level: Level, math: Arithmetic) -> None:
        self.sizes, self.level, self.math = sizes, level, math
        self._values: Array = np.zeros(sizes.past_samples + samples, math.dtype)
        self._first = self._stop = 0
        self.count = self.one = self.two = 0
        self.positive = True

    def add(self, tracker: Tracker) -> None:
        m, past = self.math, self.sizes.past_samples
        self._first, self._stop = self._stop, tracker.last + 1
        self.count = self._stop - self._first
        self.one, self.two = (int(n * tracker.length / TIME_ONE + 0.5) for n in (2, 4))
        self.positive = tracker.fit.raw_sine >= tracker.even_sine
        wave = tracker.samples[self._first : self._stop] - m.nearest(tracker.bias, 12)
        rest = np.clip(wave - self._fundamental(tracker), -REMAINDER_LIMIT, REMAINDER_LIMIT)
        self._values[past + self._first : past + self._stop] = rest

    def latest(self, early: int = 0, ago: int = 0) -> Array:
        """The latest half cycle with `early` samples before it, as it was `ago` samples before."""
        origin = self.sizes.past_samples - ago
        return self._values[origin + self._first - early : origin + self._stop]

    def steady(self, early: int = 0) -> Array:
        """The median of the last three cycles."""
        one, two = self.latest(early, self.one), self.latest(early, self.two)
        return np.minimum(
            np.maximum(self.latest(early), np.minimum(one, two)), np.maximum(one, two)
        )

    def energies(self, view: Array) -> Array:
        energies: Array = self.math.shift(view * view, self.sizes.energy_shift)
        return energies

    def rms(self, energy: float, count: int) -> float:
        m = self.math
        power = m.divide(m.see("view.energy", energy), count) * 2**self.sizes.energy_shift
        return self.level.pu_q12(m.sqrt(m.see("view.mean_square", power * 16)), 2)

    def at_peak(self, view: Array) -> Moments:
        """The cumulants where the sliding variance is highest."""
        window, level = self.sizes.view_window, self.level
        totals = np.append(0, np.cumsum(self.energies(view)))
        variances = self.math.see("view.energy", totals[window:] - totals[:-window])
        found = moments(view[variances.argmax() :][:window], self.math)
        return replace(
            found,
            up=level.pu_q12(found.up),
            down=level.pu_q12(found.down),
            rms=level.pu_q12(found.rms, 2),
            quiet=self.rms(max(variances.min().item(), 0), window),
        )

    def of_slope(self, view: Array) -> Moments:
        return self.at_peak(self.math.shift(np.diff(view, prepend=view[0]), 1))

    def _fundamental(self, tracker: Tracker) -> Array:
        """The fit at the middle of each new sample, from a resonator that works in Q16."""
        m, turn_bits = self.math, self.sizes.turn_bits
        shift = m.shift
        step = shift(tracker.per_sample * _PI_Q12, 16)  # radians a sample, Q20
        turn = shift(step * step, 40 - turn_bits)

        def pull(wave: float) -> float:
            pulled: float = shift(shift(wave, 14) * turn, turn_bits - 14)
            return pulled

        ahead = TIME_ONE // 2 - tracker.start % TIME_ONE
        slope = shift((tracker.fit.raw_sine - tracker.even_sine) * step, 8)
        wave = (tracker.fit.cosine - tracker.even_cosine) * 4096 + shift(slope, 12) * ahead
        slope -= shift(pull(wave), 12) * (ahead + TIME_ONE // 2)
        for _ in range(tracker.first - self._first):  # back over samples that the tracker skipped
            slope += pull(wave)
            wave -= slope
        waves = [wave]
        for _ in range(self._stop - min(tracker.first, self._first)):
            wave += slope
            slope -= pull(wave)
            waves.append(wave)
        every = m.see("remainder.wave", np.array(waves, m.dtype))
        m.see("remainder.turn_product", shift(every, 14) * turn)
        fundamental: Array = shift(every[-self.count - 1 : -1], 16)
        return fundamental
