"""The whole numeric path of a calibrated sensor, from ADC code to each group's winning neuron."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from mainsight.model.design import WORK_BITS
from mainsight.model.features import BURST_FEATURES, CYCLE_FEATURES
from mainsight.model.model import Model
from mainsight.model.network import GROUPS, Group
from mainsight.model.sizes import SHAPE_CYCLES, residual_gain, sizes_of
from mainsight.model.stages import HANDMADE_VALUES, optional_parts, stages_of
from mainsight.reference import handmade
from mainsight.reference.arithmetic import Arithmetic, Array, Integer, Real
from mainsight.reference.biquad import integer_filter, real_residual
from mainsight.reference.burst import BurstFinder, Half, is_due
from mainsight.reference.classifier import classify
from mainsight.reference.cycles import TIME_ONE, Tracker
from mainsight.reference.features import Features
from mainsight.reference.kurtosis import Kurtosis, integer_kurtosis, real_kurtosis
from mainsight.reference.remainder import LARGEST_SIZE, Level, Remainder
from mainsight.reference.rest import Watch
from mainsight.reference.shape import follow_shape
from mainsight.reference.zoom import Zoom

Row = dict[str, float]
Value = TypeVar("Value")


@dataclass(frozen=True)
class Table:
    """Stages that change together. Row i holds from sample `at[i]` on; before any, they are 0."""

    at: Array
    columns: dict[str, Array]

    def after(self, samples: Array) -> dict[str, Array]:
        rows = np.searchsorted(self.at, samples, side="right")
        return {name: np.append(0, column)[rows] for name, column in self.columns.items()}


@dataclass(frozen=True)
class Trace:
    """What one level of the reference computed. Stages have the names of model/stages.py."""

    residual: Array
    """In the filter's codes."""
    kurtosis: Kurtosis
    by_sample: dict[str, Array]
    """The states of the integer filter and cumulant, which the float64 level does not have."""
    by_half: Table
    by_cycle: Table
    by_window: Table
    """One window ends with each frame after the warm-up."""
    by_burst: Table
    peaks: dict[str, float]
    """The largest size of each value that model/bounds.py names."""

    def after(self, samples: Array) -> dict[str, Array]:
        """Each stage's value once the samples with these numbers have been processed."""
        stages = {name: column[samples] for name, column in self.by_sample.items()}
        for table in self.by_half, self.by_cycle, self.by_window, self.by_burst:
            stages |= table.after(samples)
        return stages


def run_integer(model: Model, codes: ArrayLike, level: int) -> Trace:
    """What the C must compute. `level` is the nominal RMS in codes times 256."""
    math = Integer()
    zoom = Zoom(model.design, WORK_BITS, codes, level)
    states = integer_filter(model.filter, zoom.centred, math)
    kurtosis, sums = integer_kurtosis(model, states["biquad.residual"], math)
    residual = states["biquad.residual"] / 2**model.filter.residual_bits
    tables = _LaterStages(model, zoom, level, kurtosis, math).run()
    return Trace(residual, kurtosis, states | sums, *tables, math.peaks)


def run_real(model: Model, codes: ArrayLike, level: int) -> Trace:
    """The ideal filter and the true kurtosis, then the same stages without rounding."""
    math = Real()
    zoom = Zoom(model.design, WORK_BITS, codes, level)
    residual = real_residual(model.design, zoom.centred)
    kurtosis = real_kurtosis(model, residual)
    tables = _LaterStages(model, zoom, level, kurtosis, math).run()
    return Trace(residual, kurtosis, {}, *tables, math.peaks)


class _LaterStages:
    """Those that run at the end of each half cycle and frame, in the order that these come."""

    def __init__(
        self, model: Model, zoom: Zoom, level: int, kurtosis: Kurtosis, math: Arithmetic
    ) -> None:
        design, sizes = model.design, sizes_of(model.design)
        self.model, self.kurtosis, self.math = model, kurtosis, math
        self.parts, self.features = optional_parts(model), Features(math)
        self.level = Level(zoom, level, math)
        work: Array = (zoom.centred << WORK_BITS - zoom.bits).astype(math.dtype)
        self.tracker = Tracker(sizes, work, math)
        self.remainder = Remainder(sizes, work.size, self.level, math)
        high_pass = self._high_pass if self.parts["filtered"] else None
        self.bursts = BurstFinder(self.remainder, high_pass)
        self.halves = [Half()] * 2 * design.window_frames
        self.handmade = [handmade.Half()] * len(self.halves)
        self.cycles: list[Row] = [{}] * SHAPE_CYCLES
        self.half_count = 0
        self.watch = Watch(model, math)
        self.latest: Row = {}
        """The features of the frames, as they stand."""
        self.verdicts: Row = {}
        self.by_half: dict[int, Row] = {-1: self._half_stages()}
        self.by_cycle: dict[int, Row] = {}
        self.by_window: dict[int, Row] = {}
        self.by_burst: dict[int, Row] = {}

    def run(self) -> tuple[Table, Table, Table, Table]:
        model, tracker, frame = self.model, self.tracker, self.model.design.frame_samples
        for stop in range(frame, tracker.samples.size + frame, frame):
            while tracker.last < min(stop, tracker.samples.size):
                self._end_half(sensing=stop > model.warmup_samples)
            if stop <= tracker.samples.size:
                self._end_frame(stop)
        stages = [stage.name for stage in stages_of(model)]
        of_cycles = [name for name in stages if name in _as_stages(CYCLE_FEATURES)]
        of_bursts = [
            name
            for name in stages
            if name in _as_stages(BURST_FEATURES) or name.startswith("transient.")
        ]
        named = {*of_cycles, *of_bursts}
        judged = [n for n in stages if n.split(".")[0] in ("feature", *GROUPS) and n not in named]
        return (
            self._table(self.by_half, list(self.by_half[-1])),
            self._table(self.by_cycle, of_cycles),
            self._table(self.by_window, judged),
            self._table(self.by_burst, of_bursts),
        )

    def _end_half(self, sensing: bool) -> None:
        m, tracker, end = self.math, self.tracker, self.tracker.last
        tracker.fit_half()
        self.remainder.add(tracker)
        tracker.advance(self.level.rms)
        rms = min(m.nearest(m.shift(tracker.rms * self.level.rms_gain, 14), 4), LARGEST_SIZE)
        earlier = [half.shape for half in self.halves[-2:]]
        shape = follow_shape(self.remainder, self.parts, earlier, rms, self.watch)
        half = Half(rms, tracker.crest, tracker.fit.sine < 0, shape)
        halves = self.halves = [*self.halves[1:], half]
        if self.parts["handmade"]:
            coarse = self.half_count % 4 >= 2
            measured = handmade.measure_half(self.remainder, tracker.fit.sine >= 0, coarse)
            self.handmade = [*self.handmade[1:], measured]
        self.half_count += 1
        if sensing:
            passed = self.bursts.passed(halves)
            if not self.watch.shape_rests:
                self.bursts.follow_noise(halves)
            frames = (end + 1 - self.model.warmup_samples) / self.model.design.frame_samples
            burst = self.bursts.find(halves, tracker.period, frames)
            halves[-1] = replace(half, burst=burst, passed=passed)
            if self.model.network("transient") and is_due(halves):
                row = self.features.of_burst(
                    halves, self.bursts.noise, self.bursts.unsteady, tracker.period
                )
                self.by_burst[end] = _as_stages(row) | self._verdict("transient", row)
        self.by_half[end] = self._half_stages()

    def _end_frame(self, stop: int) -> None:
        if not self.watch.shape_rests:
            self._measure_cycle(stop)
        if stop == self.model.warmup_samples:
            self._end_warmup(stop)
        elif stop > self.model.warmup_samples:
            self._judge(stop)
        self.watch.end_frame()

    def _measure_cycle(self, stop: int) -> None:
        m, design, kurtosis = self.math, self.model.design, self.kurtosis
        start = stop - design.frame_samples
        powers = kurtosis.powers(start, stop, design.cumulant_window)
        roots = [m.shift(m.sqrt(power) * residual_gain(self.model), 12) for power in powers]
        residual_rms = [self.level.pu_q12(m.see("remainder.residual_rms", x), 4) for x in roots]
        highest, noises = kurtosis.extremes(start, stop)[0], (self.bursts.noise, self.bursts.hiss)
        even_size = self.level.pu_q12(self.tracker.even_size)
        cycle = self.features.of_cycle(self.halves, residual_rms, highest, noises, even_size)
        self.cycles = [*self.cycles[1:], cycle]
        self.latest |= {
            name: sorted(each.get(name, 0) for each in self.cycles)[SHAPE_CYCLES // 2]
            for name in cycle
        }
        self.by_cycle[stop - 1] = _as_stages(self.latest)

    def _judge(self, stop: int) -> None:
        """A group that rests keeps its features and its verdict."""
        watch, verdicts, shape = self.watch, self.verdicts, self.verdicts.get("shape.label", 0)
        healthy = not verdicts.get("modulation.label")
        still = healthy and watch.modulation_rests([half.rms for half in self.halves])
        if not watch.shape_rests:
            self.latest |= self._of_window(stop)
        if not still:
            self.latest |= self.features.of_swings(self.halves)
            verdicts |= self._verdict("modulation", self.latest)
        if not (watch.shape_rests and still):
            verdicts |= self._verdict("shape", self.latest)
        if verdicts.get("shape.label", 0) != shape:
            watch.see_new_shape()
        verdicts |= self._verdict("level", self.latest)
        self.by_window[stop - 1] = _as_stages(self.latest) | verdicts

    def _of_window(self, stop: int) -> Row:
        design = self.model.design
        first = max(stop - design.window_samples, design.warmup_samples - design.frame_samples)
        highest, lowest = self.kurtosis.extremes(first, stop)
        row = {
            "thd": self.features.thd(self.latest),
            "kurtosis_max": highest,
            "kurtosis_min": lowest,
        }
        if self.parts["handmade"]:
            halves = [
                replace(own, rms=half.rms, distortion=half.shape.distortion)
                for own, half in zip(self.handmade, self.halves, strict=True)
            ]
            row |= handmade.window_features(halves, self.math)
        return row

    def _verdict(self, group: Group, row: Row) -> Row:
        if not (network := self.model.network(group)):
            return {}
        values = [row.get(name, 0) for name in self.model.features]
        features: Array = np.array([values], self.math.dtype)
        stages = classify(self.model, network, features, self.math)
        return {name: column.item() for name, column in stages.items()}

    def _end_warmup(self, stop: int) -> None:
        """Fills the history as if the warm-up's last cycle had always been there."""
        frames, length = self.model.design.window_frames, self.tracker.length
        self.halves = [
            replace(half, crest=half.crest + self.math.shift(cycles * length, 7))
            for cycles in range(1 - frames, 1)
            for half in self.halves[-2:]
        ]
        self.handmade = [half.without_novelty() for half in self.handmade[-4:]] * (frames // 2)
        self.cycles = self.cycles[-1:] * SHAPE_CYCLES
        self.bursts.slow_noise = 18 * min(max(half.shape.noise for half in self.halves[:2]), 3600)
        self.by_half[stop - 1] = self._half_stages()

    def _high_pass(self, view: Array) -> Array:
        """The sensor's own filter, from rest, on work codes."""
        model, m, bits = self.model, self.math, self.model.design.filter_bits
        codes = m.shift(np.clip(view, -2047, 2047) * 2**bits, WORK_BITS)
        if isinstance(m, Integer):
            residual = integer_filter(model.filter, codes, m)["biquad.residual"]
            return residual >> (model.filter.residual_bits + bits - WORK_BITS)
        return real_residual(model.design, codes) * 2.0 ** (WORK_BITS - bits)

    def _half_stages(self) -> Row:
        tracker, half = self.tracker, self.halves[-1]
        shape, burst = half.shape, half.burst
        groups = {
            "fit": vars(tracker.fit),
            "cycles": {
                name: getattr(tracker, name)
                for name in ("bias", "slow_bias", "rms", "even_sine", "even_cosine", "length")
            }
            | {"start": tracker.start - tracker.dropped * TIME_ONE},
            "half": {
                "rms": half.rms,
                "crest": half.crest % 65536,
                "passed": half.passed,
                **{
                    name: getattr(shape, name)
                    for name in ("distortion", "peak", "noise", "hiss", "unsteady", "depth")
                },
                "strength": burst.strength,
                "novelty": burst.peak,
                "novelty_rms": burst.novelty.rms,
            },
            "edge": vars(shape["edge"]),
            "handmade": {name: getattr(self.handmade[-1], name) for name in HANDMADE_VALUES},
            "novelty": vars(burst.novelty),
            "burst": {
                "cover": burst.cover,
                "unexplained": burst.unexplained,
                "period": burst.ring.period,
            },
        }
        return {f"{group}.{name}": v for group, row in groups.items() for name, v in row.items()}

    def _table(self, rows: dict[int, Row], names: Sequence[str]) -> Table:
        columns = {name: [row.get(name, 0) for row in rows.values()] for name in names}
        return Table(
            np.array(list(rows), np.int64),
            {name: np.array(column, self.math.dtype) for name, column in columns.items()},
        )


def _as_stages(features: Mapping[str, Value]) -> dict[str, Value]:
    return {f"feature.{name}": value for name, value in features.items()}
