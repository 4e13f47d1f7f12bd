"""What is new in a half cycle: in its wave, and in its phase."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mainsight.model.sizes import HINDSIGHT, REMAINDER_LIMIT
from mainsight.reference.arithmetic import Arithmetic, Array, median, per_mille, wrap
from mainsight.reference.remainder import LARGEST_SIZE, Moments, Remainder
from mainsight.reference.ring import Ring, ring_of
from mainsight.reference.shape import Shape
from mainsight.reference.tone import Overlay, match_tone

_NOISE_HALVES = 9
_JITTER_HALVES = 255


@dataclass(frozen=True)
class Burst:
    """All 0 in a half cycle with nothing new. Sizes are Q12 pu."""

    strength: float = 0
    peak: float = 0
    cover: float = 0
    unexplained: float = 0
    ring: Ring = field(default_factory=Ring)
    novelty: Moments = field(default_factory=Moments)
    slope: Moments = field(default_factory=Moments)
    filtered: Moments = field(default_factory=Moments)


@dataclass(frozen=True)
class Half:
    rms: float = 0
    crest: float = 0
    negative: bool = False
    shape: Shape = field(default_factory=Shape)
    burst: Burst = field(default_factory=Burst)
    passed: float = 0


def gained(m: Arithmetic, halves: Sequence[Half], first: int, last: int, period: float) -> float:
    """How far the wave got ahead between two half cycles, whole cycles apart, in Q4 samples."""
    one, other = halves[first], halves[last]
    due = one.crest + m.shift((last - first + (one.negative != other.negative)) * period, 1)
    return wrap(due - other.crest, period)


def _step_within(
    m: Arithmetic, halves: Sequence[Half], at: int, period: float
) -> tuple[float, float]:
    """A step in the phase in one half cycle, and how much of it is sure, in Q4 samples."""
    sides = (
        [gained(m, halves, at + end - 2, at + end, period) for end in ends]
        for ends in ((-1, -2, -3, -4), (3, 4, 5, 6))
    )

    def unrest(side: list[float]) -> float:
        return max(side[:3]) - min(side[:3])

    calm, rough = sorted(sides, key=unrest)
    own = m.divide(calm[0] + calm[1], 2)
    other = median(min(rough), max(rough), own)
    pace = m.divide(own + other, 2)
    near = wrap(gained(m, halves, at - 1, at + 1, period) - pace, period)
    excess = wrap(gained(m, halves, at - 2, at + 2, period) - 2 * pace - near, period)
    size = wrap(near + m.divide(excess, 2), period)
    doubt = m.divide(abs(excess) + abs(own - other), 2) + unrest(calm)
    return size, max(abs(size) - doubt, 0)


def sudden_jump(m: Arithmetic, halves: Sequence[Half], period: float) -> float:
    """At the half cycle that is judged now, as far as it is sure, in 0.01 degree."""
    at = len(halves) - 1 - HINDSIGHT
    level_steps = abs(halves[at - 6].rms - halves[at + 3].rms) * 8 > halves[at + 3].rms
    offsets = (0, -1) if level_steps else (0, -2, -1)
    steps = (_step_within(m, halves, at + offset, period) for offset in offsets)
    _, sure = max(steps, key=lambda step: 2 * step[1] - abs(step[0]))
    return m.divide(abs(wrap(sure, period)) * 36000, period)


def is_due(halves: Sequence[Half]) -> bool:
    """Whether the half cycle that is judged now has something for the transient network."""
    before, burst, after = (half.burst for half in halves[-HINDSIGHT - 2 : -HINDSIGHT + 1])
    return before.strength < burst.strength >= after.strength


class BurstFinder:
    """`high_pass` filters work codes from rest."""

    def __init__(self, remainder: Remainder, high_pass: Callable[[Array], Array] | None):
        self._remainder, self._high_pass = remainder, high_pass
        self.math = remainder.math
        self.noise: float = 0
        self.hiss: float = 0
        self.slow_noise: float = 0  # times 16
        self.unsteady: float = 0
        self._jitter_left = 0

    def passed(self, halves: Sequence[Half]) -> float:
        """The RMS of what the cycle before the latest half cycle had, and neither neighbour."""
        remainder = self._remainder
        if halves[-3].burst.strength == 0:
            return 0
        window, reach = remainder.sizes.view_window, remainder.sizes.phase_reach
        wave = remainder.latest(window, remainder.one)[:-reach]
        return remainder.at_peak(self._outside(wave, 0, remainder.two, reach)).rms

    def follow_noise(self, halves: Sequence[Half]) -> None:
        m = self.math
        shapes = [half.shape for half in halves[-_NOISE_HALVES:]]
        sizes = np.minimum([(shape.noise, shape.hiss, shape.unsteady) for shape in shapes], 4095)
        noise, hiss, self.unsteady = np.sort(sizes, axis=0)[_NOISE_HALVES // 2].tolist()
        self.slow_noise += noise - m.shift(self.slow_noise, 4)
        self.noise = max(noise, m.shift(self.slow_noise, 4))
        self.hiss = max(hiss, m.divide(self.noise, 3)) + 1

    def find(self, halves: Sequence[Half], period: float, frames: float) -> Burst:
        """In the last of `halves`, which ends so many `frames` after the warm-up."""
        remainder = self._remainder
        slip = self._slip(halves, period)
        self._jitter_left = max(self._jitter_left - 1, 0)
        usual = min(4 * self.noise, self.math.divide(self.unsteady * 3, 2))
        stands_out = halves[-1].shape.unsteady_bound > max(usual, per_mille(40))
        if not (slip or stands_out or halves[-2].burst.strength):
            return Burst()
        wave = remainder.latest(remainder.sizes.view_window)
        overlay = Overlay(wave, remainder.one, remainder.two, self.noise)
        if frames > 3 and max(half.burst.peak for half in halves[-6:-2]) < per_mille(140):
            overlay = match_tone(remainder, overlay, self.unsteady)
        view = self._outside(overlay.wave, overlay.one, overlay.two)
        novelty = remainder.at_peak(view)
        if not self._is_loud(view, novelty, overlay.noise):
            return Burst(slip)
        unexplained = remainder.level.pu_q12(self._unexplained_peak(overlay, view))
        if self._is_jitter(halves, novelty.peak, unexplained):
            return Burst(slip)
        strength = max(self._root_energy(novelty), slip)
        return self._described(overlay, view, novelty, strength, unexplained)

    def _root_energy(self, novelty: Moments) -> float:
        energy: float = self.math.shift(novelty.rms * self._remainder.sizes.root_of_view_window, 4)
        return min(energy, LARGEST_SIZE)

    def _is_loud(self, view: Array, novelty: Moments, noise: float) -> bool:
        m, energy, reach = self.math, self._root_energy(novelty), self._remainder.sizes.phase_reach
        slow = max(noise, m.divide(noise * noise, self.hiss))
        pulse = np.abs(view[: -2 * reach] + view[reach:-reach] + view[2 * reach :]).max().item()
        return energy > per_mille(50) and (
            novelty.peak > min(m.divide(noise * 25, 4), m.divide(self.unsteady * 5, 2))
            or energy > 8 * noise + min(7 * noise, 10 * (slow - noise))
            or min(3 * novelty.peak, self._remainder.level.pu_q12(pulse)) > 10 * slow
        )

    def _unexplained_peak(self, overlay: Overlay, view: Array) -> float:
        """What is left of the peak if a steep edge may have come a few samples early or late."""
        remainder, at = self._remainder, int(np.abs(view).argmax())
        window, step = remainder.sizes.view_window, remainder.sizes.phase_reach
        peak: float = abs(view[at].item())
        earlier = remainder.latest(window + 13 * step, overlay.one - 7 * step)[at:]
        if 8 * np.abs(earlier[step:] - earlier[:-step])[: 12 * step].max() < 3 * peak:
            return peak
        near = slice(max(at - 4 * step, 0), at + 4 * step + 1)
        rests = (
            self._outside(overlay.wave, overlay.one - shift, overlay.two - shift)[near]
            for shift in range(-5 * step, 6 * step, 2 * step)
        )
        return min(peak, *(np.abs(rest).max().item() for rest in rests))

    def _is_jitter(self, halves: Sequence[Half], peak: float, unexplained: float) -> bool:
        """Whether a moved edge explains the peak but for a glitch, or mostly and not first."""
        if 3 * unexplained >= peak:
            return False
        rms, again = halves[-1].rms, 0 < self._jitter_left <= _JITTER_HALVES - 3
        if again:
            self._jitter_left = _JITTER_HALVES - 3
        elif not self._jitter_left and abs(rms - halves[-5].rms) < self.math.divide(rms, 20):
            self._jitter_left = _JITTER_HALVES
        return again or unexplained < per_mille(40)

    def _slip(self, halves: Sequence[Half], period: float) -> float:
        m = self.math
        one, two = gained(m, halves, -3, -1, period), gained(m, halves, -5, -1, period)
        time = abs(median(one, one + wrap(two - one, period), 0))
        if time * 100 < period or min(half.rms for half in halves[-5::2]) < per_mille(150):
            return 0
        turns = m.divide(time * 4096, period)
        slip = m.divide(m.shift(turns * halves[-1].rms, 12) * 201, 32)
        return min(slip, LARGEST_SIZE) if slip > self.noise else 0

    def _around(self, agos: Sequence[int], reach: int, short: int = 0) -> tuple[Array, Array]:
        """The range of the samples within `reach` of each one of a view, so many samples ago."""
        early = self._remainder.sizes.view_window + 2 * reach - short
        spans = [self._remainder.latest(early, ago - reach + short) for ago in agos]
        lowest, highest = (
            pick.reduce(sliding_window_view(pick(*spans), 2 * reach + 1), axis=1)
            for pick in (np.minimum, np.maximum)
        )
        return lowest, highest

    def _outside(self, wave: Array, one: int, two: int, short: int = 0) -> Array:
        """How far a view that lacks its last `short` samples lies outside two other cycles."""
        reach = self._remainder.sizes.phase_reach
        novelty: Array = wave - np.clip(wave, *self._around((one, two), reach, short))
        return novelty

    def _described(
        self, overlay: Overlay, view: Array, novelty: Moments, strength: float, unexplained: float
    ) -> Burst:
        m, remainder, agos = self.math, self._remainder, (overlay.one, overlay.two)
        window, level = remainder.sizes.view_window, remainder.level
        at = int(np.abs(view).argmax())
        lowest, highest = self._around(agos, 3 * remainder.sizes.phase_reach)

        tallest = abs(view[at].item())
        visible = min(
            max(m.divide(tallest, 4), m.divide(overlay.noise * 512, level.peak_gain)), tallest - 1
        )
        one, two = (remainder.latest(window, ago) for ago in agos)
        steady = np.clip(overlay.wave, np.minimum(one, two), np.maximum(one, two))
        seen = (overlay.wave - steady)[np.abs(view) > visible]
        area = max(seen.sum().item() * (-1 if view[at] < 0 else 1), 0)
        peak = np.abs(seen).max().item() + m.divide(2 * area, remainder.count)

        change = overlay.wave - m.shift(one + two, 1)
        limit = 2 * REMAINDER_LIMIT
        filtered = self._high_pass and np.clip(self._high_pass(view), -limit, limit)
        return Burst(
            strength - (m.divide(strength, 8) if at >= view.size - window // 2 else 0),
            level.pu_q12(m.see("burst.peak", peak)),
            level.pu_q12((highest - lowest)[at].item()),
            unexplained,
            ring_of(change[at:], remainder),
            novelty,
            remainder.of_slope(view),
            Moments() if filtered is None else remainder.at_peak(filtered),
        )
