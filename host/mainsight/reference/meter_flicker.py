"""The flickermeter, from ticks to Pinst, and from Pinst to Pst and Plt."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from mainsight.model.design import Design
from mainsight.model.flicker_design import BITS, BLOCK_TICKS, SLOW_BITS, Tuning, flicker_design
from mainsight.model.meter_design import meter_design
from mainsight.model.meter_rows import UNMEASURED
from mainsight.reference.arithmetic import Arithmetic, Integer

PLT_INTERVALS = 12

_LOW_PASS_SETTLED, _SETTLED = 15, 100  # blocks
_HIGHEST_PINST = 2**30 - 1

# IEC 61000-4-15: the weight of each smoothed percentile, and the thousandths that it averages.
_PERCENTILES = (
    (0.0314, (1,)),
    (0.0525, (7, 10, 15)),
    (0.0657, (22, 30, 40)),
    (0.28, (60, 80, 100, 130, 170)),
    (0.08, (300, 500, 800)),
)
_WEIGHT_ONE = 300_000


class Flicker:
    """`counted` gathers each Pinst that counts toward Pst."""

    def __init__(self, ar: Arithmetic, design: Design, lamp: int, level: int) -> None:
        self._ar, self._design = ar, flicker_design(design)
        self._lamp = self._design.lamps[lamp]
        dead = level // 10 * self._design.tick >> 8
        self._dead = dead * dead >> (meter_design(design).square_shift + 4)
        self._inputs: list[Any] = [0, 0]
        self._resonators: list[list[Any]] = [[0, 0] for _ in range(4)]
        self._block: list[tuple[Any, Any]] = []
        self._settled = 0
        self._drift: Any = 0
        self._lag: Any = 0
        self._weighted: Any = 0
        self._level: Any = 0
        self._pinst: Any = 0
        self.counted: list[Any] = []

    @property
    def pinst(self) -> Any:
        return self._pinst if self._settled == _SETTLED else UNMEASURED

    def tick(self, average: Any, ready: bool) -> None:
        """`average` is the squares under a triangle two ticks wide. `ready` is having mains."""
        ar, lamp = self._ar, self._lamp
        newest = ar.shift(ar.see("meter: tick", average), 6)
        power = newest + 2 * self._inputs[0] + self._inputs[1]
        self._inputs = [newest, self._inputs[0]]
        for state, tuning in zip(self._resonators, self._design.low_pass, strict=False):
            power = self._resonate(state, tuning, power)[0]

        if self._settled < _LOW_PASS_SETTLED:
            self._drift = power
        swing = power - self._drift
        self._drift += ar.shift(swing * self._design.drift, SLOW_BITS)
        ahead = self._resonate(self._resonators[-1], lamp.eye, swing)[1] - self._lag
        step = self._lag + ar.shift(ahead * lamp.lead, BITS) - self._weighted
        ar.see("meter: flicker filters", max(abs(swing), abs(ahead), abs(step)))
        self._lag += ar.shift(ahead * lamp.lag, SLOW_BITS)
        self._weighted += ar.shift(step * lamp.smoothing, BITS)
        self._block.append((ar.shift(power, 4), self._weighted**2))
        if len(self._block) == BLOCK_TICKS:
            mean, energy = map(sum, zip(*self._block, strict=True))
            self._block = []
            self._end_block(mean, ar.see("meter: flicker energy", energy), ready)

    def _resonate(self, state: list[Any], tuning: Tuning, value: Any) -> list[Any]:
        ar = self._ar
        state[0] += ar.shift(state[1] * tuning.frequency, BITS)
        high = value - state[0] - ar.shift(state[1] * tuning.damping, BITS)
        state[1] += ar.shift(high * tuning.frequency, BITS)
        ar.see("meter: flicker filters", max(abs(high), abs(state[0]), abs(state[1])))
        return state

    def _end_block(self, mean: Any, energy: Any, ready: bool) -> None:
        ar, settled = self._ar, self._settled
        share = 2**SLOW_BITS >> 4 * (settled >= _LOW_PASS_SETTLED)
        share = share if settled < _SETTLED else self._design.level
        self._level += ar.shift((mean - self._level) * share, SLOW_BITS)
        squared = ar.shift(max(self._level, 0) ** 2, 16)
        threshold = ar.shift(ar.see("meter: just seen", squared * self._lamp.threshold), 24)
        sensation = min(ar.divide(energy * 256, threshold + 1), _HIGHEST_PINST)
        sensation = sensation if energy < 2**56 else _HIGHEST_PINST
        self._pinst += ar.shift((sensation - self._pinst) * self._design.memory, BITS)
        if settled == _SETTLED:
            self.counted.append(self._pinst)
            self._settled = 0 if self._level < self._dead else _SETTLED
        elif ready:
            self._settled += 1
        else:
            self._settled = self._pinst = 0


def pst_of(ar: Arithmetic, pinsts: Sequence[Any]) -> Any:
    """The float64 level sorts the values, where the C counts them in classes."""
    if not pinsts:
        return UNMEASURED
    shares = [share for _, shares in _PERCENTILES for share in shares]
    weights = [round(w * _WEIGHT_ONE / len(own)) for w, own in _PERCENTILES for _ in own]
    if isinstance(ar, Integer):
        counts = _classes(pinsts)
        levels = [_exceeded(counts, share, max(pinsts)) for share in shares]
    else:
        levels = np.quantile(pinsts, 1 - np.array(shares) / 1000).tolist()
    total = sum(level * weight for level, weight in zip(levels, weights, strict=True))
    return ar.sqrt(ar.divide(total, _WEIGHT_ONE) * 2**16)


def plt_of(ar: Arithmetic, psts: Sequence[Any]) -> Any:
    """Of the latest intervals."""
    latest = psts[-PLT_INTERVALS:]
    if len(latest) < PLT_INTERVALS or UNMEASURED in latest:
        return UNMEASURED
    cube = ar.divide(sum(ar.nearest(pst, 3) ** 3 for pst in latest), PLT_INTERVALS)
    root = cube ** (1 / 3)
    if isinstance(ar, Integer):
        root = round(root) - (round(root) ** 3 > cube)
    return root * 8


def _width(pinst: int) -> int:
    """Of its class."""
    return 1 << max(7, pinst.bit_length() - 6)


def _classes(pinsts: Sequence[int]) -> Counter[int]:
    """The count of each class, by its lowest value. A full one halves them all, and the pace."""
    counts, stride = Counter[int](), 1
    for index, pinst in enumerate(pinsts):
        if index % stride == 0:
            bottom = pinst - pinst % _width(pinst)
            counts[bottom] += 1
            if counts[bottom] == 2**16 - 1:
                stride *= 2
                counts = Counter({at: (n + at // _width(at) % 2) // 2 for at, n in counts.items()})
    return counts


def _exceeded(counts: Counter[int], thousandths: int, highest: int) -> int:
    left = counts.total() * thousandths
    for bottom in sorted(counts, reverse=True):
        inside = 1000 * counts[bottom]
        if inside >= left:
            break
        left -= inside
    top = min(bottom + _width(bottom), highest)
    return top - (top - bottom) * left // inside
