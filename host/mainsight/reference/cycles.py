"""Cuts the signal into half cycles, and fits the fundamental to each.

Samples are work codes. Times are Q12 samples from the first one, and a sample
lasts from its own time to the next one's.
"""

from collections import deque
from dataclasses import dataclass
from math import pi, sin

import numpy as np

from mainsight.model.sizes import BIAS_LIMIT, TIME_BITS, Sizes
from mainsight.reference.arithmetic import Arithmetic, Array, clamp, median, wrap

TIME_ONE = 1 << TIME_BITS
BINS = 16
ACQUISITION = 8
"""Half cycles in which every error is taken at once."""

# Twice the sine and cosine at the middle of each bin, in Q10. The mean of a sine over a bin is less
# than its middle value, and the gain makes up for that.
_GAIN = 2048 * (pi / 2 / BINS) / sin(pi / 2 / BINS)
_ANGLES = pi * (np.arange(BINS) + 0.5) / BINS
_SINE, _COSINE = (np.rint(_GAIN * f(_ANGLES)).astype(np.int64) for f in (np.sin, np.cos))
_MEAN_OF_SINE = round(_SINE.mean().item())


@dataclass
class Fit:
    mean: float = 0  # Q8
    power: float = 0  # Q8
    raw_sine: float = 0  # Q4
    sine: float = 0  # Q4, without the bias
    cosine: float = 0  # Q4
    crest: float = 0  # a time


@dataclass
class Follower:
    """Moves a little for one disturbed measurement, but believes an error that keeps its sign."""

    math: Arithmetic
    damping_bits: int
    patience: int
    streak: int = 0

    def step(self, error: float, limit: float) -> float:
        if abs(error) <= limit:
            self.streak = 0
        elif error > 0:
            self.streak = min(max(self.streak, 0) + 1, self.patience)
        else:
            self.streak = max(min(self.streak, 0) - 1, -self.patience)
        damped: float = self.math.shift(clamp(error, limit), self.damping_bits)
        return error if abs(self.streak) == self.patience else damped


class Agreement:
    """Moves an estimate only as far as the range of the last four measurements."""

    def __init__(self) -> None:
        self._measured = deque[float]([0] * 4, maxlen=4)

    def __call__(self, estimate: float, measured: float) -> float:
        self._measured.append(measured)
        return median(min(self._measured), max(self._measured), estimate)


def sample_at(time: float) -> int:
    return int(time // TIME_ONE)


class Tracker:
    """While `last` is within `samples`, call `fit_half` and then `advance`."""

    def __init__(self, sizes: Sizes, samples: Array, math: Arithmetic) -> None:
        self.sizes, self.samples, self.math = sizes, samples, math
        self._sums = np.append(0, np.cumsum(self.samples))
        self.start: float = 0
        self.length: float = sizes.nominal_half
        self.dropped = 0  # samples that the C no longer holds; its times count from here
        self.bias: float = 0  # Q12
        self.slow_bias: float = 0
        self.rms: float = 0  # Q4, as are the next three
        self._slow_rms: float = 0
        self.even_sine: float = 0
        self.even_cosine: float = 0
        self.per_sample: float = 0  # 2**24 over the fitted half cycle's length in samples
        self.fit, self.before, self._older = Fit(), Fit(), Fit()
        self._found = self.live = 0
        self._means, self._even_sines, self._even_cosines = Agreement(), Agreement(), Agreement()
        self._half_periods = Agreement()
        self._period = Follower(math, damping_bits=3, patience=6)
        self._phase = Follower(math, damping_bits=1, patience=3)

    @property
    def first(self) -> int:
        return sample_at(self.start)

    @property
    def last(self) -> int:
        """The sample that completes the half cycle."""
        return sample_at(self.start + self.length)

    @property
    def period(self) -> float:
        """Of a cycle, in Q4 samples."""
        period: float = self.math.shift(self.length, 7)
        return period

    @property
    def crest(self) -> float:
        """When the fundamental peaked, on either side of zero, in Q4 samples."""
        crest: float = self.math.shift(self.fit.crest, 8)
        return crest

    @property
    def _sine_of_bias(self) -> float:
        sine: float = self.math.shift(self.math.shift(self.bias, 4) * _MEAN_OF_SINE, 14)
        return sine

    @property
    def even_size(self) -> float:
        """Roughly the peak of the even harmonics, in work codes."""
        size = 2 * abs(self.even_sine - self._sine_of_bias) + abs(self.even_cosine)
        limited: float = min(self.math.shift(size, 4), 4095)
        return limited

    def fit_half(self) -> None:
        """Updates `fit`, the bias and the RMS."""
        m = self.math
        total, by_sine, by_cosine, energy = self._integrals()
        self._older, self.before = self.before, self.fit
        self.per_sample = per_sample = m.divide(2**32 - 1, m.shift(self.length, 4))
        fit = self.fit = Fit(m.shift(total * per_sample, 16), m.shift(energy * per_sample, 16))

        mean = m.shift(fit.mean + self.before.mean, 1)
        self._follow_bias(mean)
        self.rms = self._cycle_rms(mean)
        fit.raw_sine = m.shift(by_sine * per_sample, 29)
        fit.sine = fit.raw_sine - self._sine_of_bias
        fit.cosine = m.shift(by_cosine * per_sample, 29)
        if self.live or self._found < ACQUISITION:
            sines = m.shift(fit.raw_sine + self.before.raw_sine, 1)
            cosines = m.shift(fit.cosine + self.before.cosine, 1)
            if self._found < ACQUISITION:
                self.even_sine, self.even_cosine = sines, cosines
            self.even_sine = self._even_sines(self.even_sine, sines)
            self.even_cosine = self._even_cosines(self.even_cosine, cosines)
        for name in ("mean", "power", "sine", "cosine"):
            m.see(f"fit.{name}", getattr(fit, name))

    def advance(self, level: float) -> None:
        """Follows phase and frequency. `level` is the nominal RMS in Q16."""
        m, fit, before = self.math, self.fit, self.before
        end = following = self.start + self.length
        m.see("cycles.bin_edge", self.length * BINS)
        half = abs(fit.sine) + abs(fit.cosine)
        whole = m.divide(abs(fit.sine - before.sine) + abs(fit.cosine - before.cosine), 2)
        self._slow_rms += m.shift(self.rms - self._slow_rms, 1 if self.rms > self._slow_rms else 4)
        if min(half, whole) > m.shift(level, 15):
            self.live = min(self.live + 1, 3)
            following += self._track(self.rms < self._slow_rms - m.divide(self._slow_rms, 16))
        else:
            self.live = 0
            fit.crest = end - m.divide(self.length, 2)
        self.start = following
        self.dropped = sample_at(min(following, end))

    def _follow_bias(self, mean: float) -> None:
        counts = self._found < ACQUISITION or self.live
        target = clamp(mean * 16, BIAS_LIMIT) if counts else self.bias
        step = self.math.shift(clamp(target - self.slow_bias, 16 << 12), 6)
        bias = self._means(self.bias + step, target)
        if self._found < ACQUISITION:
            self.bias = self.slow_bias = target
        elif self.live:
            self.bias, self.slow_bias = bias, self.slow_bias + step

    def _cycle_rms(self, mean: float) -> float:
        """About whichever bias is nearer to the mean; without its DC, if that is nearly all."""
        m = self.math
        offset = mean - m.shift(median(self.bias, self.slow_bias, mean * 16), 4)
        power = m.shift(self.fit.power, 1) + m.shift(self.before.power, 1)
        ac, dc = max(power - m.shift(mean * mean, 8), 0), m.shift(offset * offset, 8)
        return m.sqrt(m.see("cycles.mean_square", ac if m.divide(dc, 8) > ac else ac + dc))

    def _integrals(self) -> tuple[float, float, float, float]:
        """Of the wave, the wave times the sine and the cosine, and its square."""
        m = self.math
        edges = self.start + m.shift(self.length * np.arange(BINS + 1), 4)
        whole = (edges // TIME_ONE).astype(np.intp)
        cut = self.samples[whole]
        parts = m.shift(cut * (edges % TIME_ONE), TIME_BITS)
        bins = np.diff(self._sums[whole] + parts)
        inside = self.samples[whole[0] : whole[-1]]
        energy = m.see("fit.energy", (inside @ inside + cut[-1] * parts[-1]).item())
        by_sine, by_cosine = (
            m.see("fit.correlation", np.cumsum(m.shift(bins * table, 1)))[-1].item()
            for table in (_SINE, _COSINE)
        )
        return bins.sum().item(), by_sine, by_cosine, energy - (cut[0] * parts[0]).item()

    def _track(self, falling: bool) -> float:
        """How far the next half cycle should start from the end of this one."""
        m, fit, length = self.math, self.fit, self.length
        shortest, longest = self.sizes.shortest_half, self.sizes.longest_half
        centre = self.start + m.divide(length, 2)
        acquiring = self._found < ACQUISITION
        self._found += 1
        turned = self._angle(fit.sine, fit.cosine) * m.shift(length, 6)
        fit.crest = centre - m.shift(m.see("cycles.crest_product", turned), 8)

        half_period = m.divide(fit.crest - self._older.crest, 2)
        plausible = self.live == 3 and shortest // 8 * 7 < half_period < longest // 8 * 9
        if plausible and (acquiring or not falling):
            error, limit = half_period - length, m.divide(length, 256)
            lasting = self._half_periods(length, half_period) - length
            step = clamp(self._period.step(error, limit), max(abs(lasting), limit))
            self.length = max(shortest, min(length + (error if acquiring else step), longest))

        late = fit.crest - centre
        late_before = self.before.crest + self.length - centre
        if self.live > 1:
            late += m.divide(wrap(late_before - late, length), 2)
        step = self._phase.step(late, m.divide(length, 64))
        correction = (late if acquiring else step) + m.divide(self.length - length, 2)
        return clamp(correction, m.divide(length, 4))

    def _angle(self, x: float, y: float) -> float:
        """Of the point (x, y), modulo pi, in Q14 half turns: a cubic in the tangent."""
        m = self.math
        steep = abs(y) > abs(x)
        small, large = (x, y) if steep else (y, x)
        tangent = m.divide(m.see("cycles.tangent_product", small * 16384), large)
        slope = 5215 - m.shift(m.shift(tangent * tangent, 14) * 1119, 14)
        turns: float = m.shift(tangent * slope, 14)
        if steep:
            return (8192 if (x < 0) == (y < 0) else -8192) - turns
        return turns
