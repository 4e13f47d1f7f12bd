"""The features: logarithms of the cumulants of each view, and of their ratios."""

from collections.abc import Sequence
from math import copysign

import numpy as np

from mainsight.model.features import KURTOSIS_ONE, OCTAVE
from mainsight.model.sizes import HINDSIGHT
from mainsight.reference.arithmetic import Arithmetic, Array, per_mille
from mainsight.reference.burst import Half, sudden_jump
from mainsight.reference.remainder import Moments, moments, relative

_PU = 4096


class Features:
    """Each method gives features by name. `halves` are the window's, oldest first."""

    def __init__(self, math: Arithmetic) -> None:
        self.math = math

    def of_cycle(
        self,
        halves: Sequence[Half],
        residual_rms: Sequence[float],
        residual_kurtosis: float,
        noises: Sequence[float],
        even_size: float,
    ) -> dict[str, float]:
        """Also gives `cycle_distortion` and `cycle_noise`, from which the THD comes.

        `residual_rms` has the highest and the lowest, and `noises` the noise and the hiss.
        """
        m, ratio, rms = self.math, self._ratio, halves[-1].rms
        shapes = a, b = halves[-2].shape, halves[-1].shape
        other, shape = shapes if b["edge"].rms >= a["edge"].rms else shapes[::-1]
        distortion = m.sqrt(sum(m.shift(each.steady_rms**2, 1) for each in shapes))
        noise = relative(m, m.shift(a.noise + b.noise, 1), rms)
        height, depth = max(a.height, b.height), max(a.depth, b.depth)
        steady, slope, unsteady = b["steady"], b["slope"], shape["unsteady"]
        features = {
            "cycle_distortion": relative(m, distortion, rms),
            "cycle_noise": noise,
            "noise": ratio(noise, 0, 8),
            "noise_slowness": ratio(noises[0], noises[1], 15),
            "steady_size": ratio(relative(m, steady.rms, rms), 0, 8),
            "steady_focus": ratio(steady.rms, distortion, 5),
            "steady_period": self._log2_ratio(b.ring.period, 0, 16),
            "steady_rebound": self._log2_ratio(b.ring.mirrored, 0, b.ring.energy),
            "change_ratio": ratio(b["change"].rms, distortion, 5),
            "slope_peak": ratio(slope.peak, max(height, depth), 10),
            "edge_balance": ratio(height, depth, 20),
            "edge_halves": ratio(shape["edge"].rms, other["edge"].rms, 5),
            "edge_size": ratio(max(height, depth), 0, 30),
            "detail_pairing": self._beside(b["paired"].peak, b["detail"].peak, 5),
            "residual_ratio": ratio(residual_rms[0], distortion, 5),
            "residual_kurtosis": self._kurtosis(residual_kurtosis + 3 * KURTOSIS_ONE),
            "residual_contrast": ratio(residual_rms[0], residual_rms[1], 5),
            "even_size": ratio(even_size, 0, 15),
            "unsteady_size": ratio(relative(m, unsteady.rms, rms), 0, 8),
            "unsteady_kurtosis": self._kurtosis(unsteady.kurtosis),
            "unsteady_contrast": ratio(unsteady.rms, unsteady.quiet, 3),
            "unsteady_pitch": ratio(2 * shape["unsteady_slope"].rms, unsteady.rms, 3),
        }
        for name in "steady", "slope", "edge", "detail":
            view = (shape if name == "edge" else b)[name]
            features[f"{name}_skewness"] = self._skewness(view) * int(copysign(1, view.skewness))
            features[f"{name}_kurtosis"] = self._kurtosis(view.kurtosis)
            features[f"{name}_ratio"] = ratio(view.rms, steady.rms, 5)
            features[f"{name}_contrast"] = ratio(view.rms, view.quiet, 5)
        return features | {"slope_skewness": self._skewness(slope)}

    def thd(self, typical: dict[str, float]) -> float:
        """`typical` holds the medians of the last cycles."""
        m = self.math
        rest = min(typical["cycle_distortion"], per_mille(700))
        noise = min(m.shift(typical["cycle_noise"] * 171, 8), rest)
        thd = relative(m, m.sqrt(2 * (rest**2 - noise**2)), m.sqrt(_PU**2 - 2 * rest**2))
        return self._ratio(thd, 0, 20)

    def of_swings(self, halves: Sequence[Half]) -> dict[str, float]:
        m, ratio = self.math, self._ratio
        rms: Array = np.array([half.rms for half in halves], m.dtype)
        ranked = np.sort(np.minimum(rms, 32767)).tolist()
        middle = ranked[len(ranked) // 2]
        product = m.see("feature.swing_product", (rms - middle) * relative(m, _PU // 2, middle))
        swings = np.clip(m.shift(product, 11), -4095, 4095)
        fast, over_cycle, slow = (swings[lag:] - swings[:-lag] for lag in (1, 2, 4))
        capped = np.clip(over_cycle, -per_mille(25), per_mille(25))
        swing, trend = moments(swings, m), over_cycle[-1].item()
        return {
            "lowest": ratio(ranked[0], _PU, 250),
            "highest": ratio(ranked[-1], _PU, 250),
            "swing_median": ratio(_ranked_size(swings, 2), 0, 3),
            "swing_peak": ratio(swing.peak, 0, 5),
            "swing_size": ratio(swing.rms, 0, 12),
            "swing_kurtosis": self._kurtosis(swing.kurtosis),
            "drift_skewness": self._skewness(moments(slow, m)),
            "slow_step": ratio(_ranked_size(slow, 4), 0, 3),
            "fast_step": ratio(_ranked_size(fast, 4), 0, 3),
            "reversal": ratio(min(capped[capped > 0].sum(), -capped[capped < 0].sum()), 0, 125),
            "trend": ratio(max(trend, 0), max(-trend, 0), 4),
            "swing_count": self._log2_ratio(_count_swings(rms.tolist()), 0, 3),
        }

    def of_burst(
        self, halves: Sequence[Half], noise: float, unsteady: float, period: float
    ) -> dict[str, float]:
        m, ratio, beside = self.math, self._ratio, self._beside
        at = len(halves) - 1 - HINDSIGHT
        burst = halves[at].burst
        novelty, filtered = burst.novelty, burst.filtered

        def novelty_at(*offsets: int) -> float:
            return beside(max(halves[at + i].burst.novelty.rms for i in offsets), novelty.rms, 3)

        def added(*offsets: int) -> float:
            powers = {i: halves[at + i].shape.distortion ** 2 for i in (-4, -2, *offsets)}
            return m.sqrt(min(abs(powers[i] - powers[j]) for i in offsets for j in (-2, -4)))

        change = max(abs(halves[i].rms - halves[i - 2].rms) for i in (at, at + 1))
        before = halves[at - 2]
        product = before.shape.peak * relative(m, change, before.rms)
        rescaled = m.shift(m.see("burst.rescaled_product", product), 12)
        strays = [half.shape.unsteady for half in halves]
        return {
            "novelty_size": ratio(novelty.rms, 0, 8),
            "novelty_skewness": self._skewness(novelty),
            "novelty_kurtosis": self._kurtosis(novelty.kurtosis),
            "novelty_balance": ratio(novelty.peak, min(novelty.up, novelty.down), 30),
            "novelty_pitch": ratio(2 * burst.slope.rms, novelty.rms, 3),
            "novelty_slope_kurtosis": self._kurtosis(burst.slope.kurtosis),
            "novelty_slope_peak": ratio(2 * burst.slope.peak, novelty.peak, 10),
            "novelty_snr": ratio(max(14 * burst.slope.rms, noise), noise, 10),
            "ring_period": self._log2_ratio(burst.ring.period, 0, 16),
            "ring_rebound": self._log2_ratio(burst.ring.mirrored, 0, burst.ring.energy),
            "filtered_size": ratio(filtered.rms, 0, 5),
            "filtered_ratio": ratio(filtered.rms, novelty.rms, 3),
            "filtered_skewness": self._skewness(filtered),
            "filtered_kurtosis": self._kurtosis(filtered.kurtosis),
            "cover": beside(burst.cover, novelty.peak, 40),
            "unexplained": ratio(burst.unexplained, novelty.peak, 20),
            "background": beside(unsteady, novelty.peak, 20),
            "elsewhere": beside(
                max(*strays[: at - 2], *strays[at + 4 :]), max(strays[at - 1 : at + 1]), 20
            ),
            "passed": beside(min(halves[at + 2].passed, novelty.rms), novelty.rms, 3),
            "remains": beside(min(added(4, 6), novelty.rms), novelty.rms, 8),
            "fading": ratio(added(6), added(2), 25),
            "rescaled": beside(min(rescaled, novelty.peak), novelty.peak, 40),
            "earlier": novelty_at(-2, -4),
            "next": novelty_at(2, 3),
            "later": novelty_at(4, 6),
            "level_step": beside(abs(halves[at + 3].rms - halves[at - 2].rms), novelty.peak, 60),
            "jump": self._log2_ratio(sudden_jump(m, halves, period), 0, 300),
        }

    def _log2(self, value: float) -> float:
        """The straight line in each octave, bent toward the true curve by a parabola."""
        straight = self.math.log2(self.math.see("feature.logarithm_input", value))
        fraction = straight % OCTAVE
        bend: float = self.math.shift(fraction * (OCTAVE - fraction) * 11, 12)
        return straight + bend

    def _log2_ratio(self, top: float, bottom: float, floor: float) -> float:
        return self._log2(top + floor) - self._log2(bottom + floor)

    def _ratio(self, top: float, bottom: float, floor_per_mille: int) -> float:
        return self._log2_ratio(top, bottom, per_mille(floor_per_mille))

    def _beside(self, other: float, own: float, floor_per_mille: int) -> float:
        """A ratio that levels off under a quarter."""
        return self._ratio(other + self.math.shift(own, 2), own, floor_per_mille)

    def _kurtosis(self, kurtosis: float) -> float:
        return self._log2_ratio(kurtosis, 0, KURTOSIS_ONE // 2)

    def _skewness(self, view: Moments) -> float:
        return self._log2_ratio(abs(view.skewness), 0, KURTOSIS_ONE)


def _count_swings(levels: list[float]) -> int:
    """Each is measured from the farthest point of the swing before it."""
    first, count, direction, least = 0, 0, 0, per_mille(20)
    for at, level in enumerate(levels):
        since = levels[first : at + 1]
        if direction <= 0 and level - min(since) > least:
            first, count, direction = at, count + 1, 1
        elif direction >= 0 and max(since) - level > least:
            first, count, direction = at, count + 1, -1
    return count


def _ranked_size(values: Array, share: int) -> float:
    """The size that one in `share` of the values are under."""
    size: float = np.sort(np.abs(values))[values.size // share].item()
    return size
