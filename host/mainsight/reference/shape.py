"""What the last three cycles agree on, in the views that a model's features need."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mainsight.model.sizes import Sizes
from mainsight.reference.arithmetic import Array
from mainsight.reference.remainder import Moments, Remainder, peaks, relative
from mainsight.reference.rest import Watch
from mainsight.reference.ring import Ring, ring_of

_NOISE_PER_CHANGE_Q7 = 140  # 1 / 0.914, for what a median of three leaves out of a Gaussian
_OF_EITHER_HALF = "steady", "slope", "detail", "paired", "change"


@dataclass(frozen=True)
class Shape:
    """Of one half cycle, in Q12 pu."""

    distortion: float = 0
    peak: float = 0
    measured_distortion: float = 0
    """Over Urms(1/2), when the fields below were last measured."""
    noise: float = 0
    hiss: float = 0
    unsteady: float = 0
    unsteady_bound: float = 0
    """What `unsteady` would be at most, if it were measured now."""
    steady_rms: float = 0
    height: float = 0
    depth: float = 0
    views: dict[str, Moments] = field(default_factory=dict)
    ring: Ring = field(default_factory=Ring)
    passed_over: bool = False
    """Whether its ring, and all views but the edge and unsteady, are of the half cycle before."""

    def __getitem__(self, view: str) -> Moments:
        return self.views.get(view, Moments())


def follow_shape(
    remainder: Remainder, parts: dict[str, bool], earlier: Sequence[Shape], rms: float, watch: Watch
) -> Shape:
    """Of the latest half cycle, whose Urms(1/2) is `rms`. `earlier` has the two before it."""
    (cycle_ago, before), level, wave = earlier, remainder.level, remainder.latest()
    distortion = remainder.rms(remainder.energies(wave).sum().item(), remainder.count)
    share = relative(remainder.math, distortion, rms)
    watch.see_drift(cycle_ago.measured_distortion, share)
    change = level.pu_q12(max(peaks(wave - remainder.latest(0, remainder.one))))
    if watch.shape_rests:
        watch.see_change(change)
    if watch.shape_rests:
        of_either_half = {name: before[name] for name in _OF_EITHER_HALF}
        views = cycle_ago.views | of_either_half
        shape = replace(
            cycle_ago,
            unsteady_bound=change,
            views=views,
            ring=before.ring,
            passed_over=not before.passed_over,
        )
    else:
        shape = replace(_measure(remainder, parts, before), measured_distortion=share)
        watch.see_change(shape.unsteady)
        watch.see_drift(cycle_ago["edge"].rms, shape["edge"].rms)
    return replace(shape, distortion=distortion, peak=level.pu_q12(max(peaks(wave))))


def _measure(remainder: Remainder, parts: dict[str, bool], before: Shape) -> Shape:
    m, sizes, level, count = remainder.math, remainder.sizes, remainder.level, remainder.count
    window = sizes.view_window

    def outward(view: Array, lag: int) -> Array:
        """With up away from zero. The view lags the wave by `lag` samples."""
        in_latest = np.arange(view.size) >= window + lag
        return np.where(in_latest == remainder.positive, view, -view)

    def edges(lag: int) -> Array:
        steady = remainder.steady(window + 2 * lag)
        return outward(steady[lag:-lag] - m.shift(steady[: -2 * lag] + steady[2 * lag :], 1), lag)

    edge = edges(sizes.edge_lag)
    views = before.views | {"edge": remainder.at_peak(edge)}
    earlier = before["edge"].rms
    passed_over = not before.passed_over and views["edge"].rms < earlier + m.shift(earlier, 4)
    if parts["detail"] and not passed_over:
        detail = edges(sizes.slope_lag)
        views["detail"] = remainder.at_peak(detail)
        if parts["pairing"]:
            views["paired"] = Moments(up=level.pu_q12(_paired_peak(detail, sizes)))
    if parts["slope"] and not passed_over:
        longer = remainder.steady(window + sizes.slope_lag)
        views["slope"] = remainder.at_peak(longer[sizes.slope_lag :] - longer[: -sizes.slope_lag])
    wave, steady = remainder.latest(window), remainder.steady(window)
    if parts["unsteady"]:
        change = wave - remainder.latest(window, remainder.one)
        views["unsteady"] = remainder.at_peak(change)
        views["unsteady_slope"] = remainder.of_slope(change)
    if parts["steady"] and not passed_over:
        views["steady"] = remainder.at_peak(outward(steady, 0))
    ring = before.ring
    if parts["ring"] and not passed_over:
        ring = ring_of(steady[np.abs(steady[: -(window // 2)]).argmax() :], remainder)

    unsteady = wave - steady

    def deviation(changes: Array) -> float:
        product = m.see("view.noise_product", np.abs(changes).sum().item() * _NOISE_PER_CHANGE_Q7)
        return level.pu_q12(m.divide(product, changes.size * 64), 1)

    def noise(lag: int) -> float:
        return deviation(unsteady[window:] - unsteady[window - lag : -lag])

    if parts["change"] and not passed_over:
        change = remainder.latest() - remainder.latest(0, remainder.one)
        views["change"] = Moments(rms=deviation(change[: count // 2]))

    height, depth = peaks(edge[window:])
    peak = level.pu_q12(max(peaks(unsteady[window:])))
    return Shape(
        noise=min(noise(sizes.noise_lag), m.divide(peak * 5, 8)),
        hiss=noise(1),
        unsteady=peak,
        unsteady_bound=peak,
        steady_rms=remainder.rms(remainder.energies(steady[window:]).sum().item(), count),
        height=level.pu_q12(height),
        depth=level.pu_q12(depth),
        views=views,
        ring=ring,
        passed_over=passed_over,
    )


def _paired_peak(view: Array, sizes: Sizes) -> float:
    """The highest peak of a block that has another as high a sixth of a cycle before it."""
    block, apart = sizes.edge_lag, sizes.frame_samples // 6 // sizes.edge_lag
    tops = np.abs(view[: view.size // block * block]).reshape(-1, block).max(axis=1)
    partners = np.maximum(tops[1:-apart], tops[: -apart - 1])
    peak: float = np.minimum(tops[apart + 1 :], partners).max(initial=0).item()
    return peak
