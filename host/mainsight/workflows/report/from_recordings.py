"""Classifies and measures recordings, and lays them end to end."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from operator import attrgetter
from pathlib import Path

import numpy as np

from mainsight.arrays import Floats, envelope
from mainsight.errors import InputError
from mainsight.progress import Progress
from mainsight.recordings.exported import group_of
from mainsight.recordings.reader import read
from mainsight.recordings.recording import Recording, between
from mainsight.reporting.judging import Trace, judge
from mainsight.reporting.located import AnyEvent, Located, Supply
from mainsight.reporting.phrases import thresholds_text, time_text
from mainsight.reporting.site import Gap, Lane, Site, Wave
from mainsight.reporting.trends import TREND_POINTS, Gatherer, trend_of
from mainsight.sensor.measurements import Measurement
from mainsight.workflows.batch import classify_files
from mainsight.workflows.classify import Analysis, Settings
from mainsight.workflows.measure import Metering, measure_analysed
from mainsight.workflows.report.traces import traces_of

_LANE = "Recordings"
_WAVE_POINTS = 256  # in a cycle
_WINDOW_S, _FREQUENCY_S, _INTERVAL_S = 0.2, 10, 600
_TREND_STEPS_S = (120, _WINDOW_S), (1e6, _FREQUENCY_S), (math.inf, _INTERVAL_S)
"""Up to each length of recording, the step of its trend."""
_STEADY_TYPES = ("harmonics", "notch", "flicker", "frequency", "unbalance")
_ESTIMATED = (
    "The nominal voltage was estimated from the recordings, so percentages are of the level that "
    "prevailed, and a voltage that was high or low throughout would have gone unseen."
)


@dataclass(frozen=True)
class _File:
    """Enough to fetch a waveform again, since a thousand files cannot all stay open."""

    path: Path
    at: float
    length_s: float
    start: datetime | None
    levels: dict[int, tuple[float, float]]
    """The offset and the nominal RMS of each channel, by its number."""


class Recordings:
    """A file that cannot be used is listed in the site's `unread`, unless none can."""

    def __init__(
        self, paths: Sequence[Path], settings: Settings, rate: float | None, progress: Progress
    ) -> None:
        self._files: dict[str, _File] = {}
        self._traces: dict[Supply, dict[str, Trace]] = {}
        self._reopen: Callable[[Path], Recording] = cache(partial(read, rate=rate))
        self._intervals, self._trend = Gatherer(), Gatherer()
        self._frequencies: list[tuple[float, float]] = []
        self._lane, self._starts = Lane(), list[_File]()
        self.site = Site(self._waves, self._trace, self._when, False, lanes={_LANE: self._lane})
        self.errors: list[str] = []
        """Why each file was left out, with its whole path."""

        names = _short_names(paths)
        for done in classify_files(paths, settings, rate=rate, progress=progress):
            try:
                if done.analysis is None:
                    raise InputError(done.error)
                self._add(names[done.path], done.path, done.analysis, done.disturbances)
            except InputError as error:
                self.errors.append(str(error))
                self.site.unread[names[done.path]] = str(error).removeprefix(f"{done.path}: ")
        if not self._files:
            raise InputError(self.errors[0])
        self._lane.intervals = self._intervals.intervals()
        self._lane.frequencies = np.reshape(self._frequencies, (-1, 2))
        fine, step_s = self._trend.intervals(), self.site.end / TREND_POINTS
        for quantity in ("voltage", "frequency", "thd", "pst", "unbalance"):
            rows = self._lane.intervals if quantity == "pst" else fine
            self._lane.trends |= trend_of(rows, quantity, step_s)

    def by_the_clock(self) -> Site:
        """Their disturbances and gaps at Unix times. A start without a zone is local."""
        shifts = {n: f.start.timestamp() - f.at for n, f in self._files.items() if f.start}
        if not shifts:
            raise InputError("Trips need a store, or recordings that say when they were made.")
        spans = sorted(
            (first + shifts[name], last + shifts[name])
            for name, file in self._files.items()
            if name in shifts
            for first, last in self._lane.watched(file.at, file.at + file.length_s)
        )
        gaps, reached = [], -math.inf
        for first, last in [*spans, (math.inf, math.inf)]:
            gaps += [Gap(reached, first, "no recording covers it")] * (reached < first)
            reached = max(reached, last)
        dated = [one for one in self.site.disturbances if one.supply.name in shifts]
        moved = [replace(one, origin=one.origin + shifts[one.supply.name]) for one in dated]
        lanes = {_LANE: Lane(gaps)}
        return replace(self.site, start=-math.inf, end=math.inf, disturbances=moved, lanes=lanes)

    def _add(self, name: str, path: Path, analysis: Analysis, found: Sequence[Located]) -> None:
        site, recording, channels = self.site, analysis.recording, analysis.survey.channels
        at, rate_hz, thresholds = site.end, recording.rate_hz, analysis.settings.thresholds
        length_s = max(one.channel.length for one in channels) / rate_hz
        known = bool(analysis.settings.nominal or recording.nominal)
        self._measure(analysis, found, at, length_s, known=known)
        levels = {one.number: (one.offset, one.nominal) for one in channels}
        start = recording.start
        if start and group_of(path) != str(path):  # an export, whose times are UTC
            start = start.replace(tzinfo=start.tzinfo or UTC)
        self._files[name] = _File(path, at, length_s, start, levels)
        self._starts.append(self._files[name])
        site.end += length_s

        by_supply = defaultdict(list)
        for one in found:
            by_supply[one.supply].append(one)
        judged = []
        for supply, own in by_supply.items():
            named = replace(supply, name=name)
            self._traces[named] = traces_of(analysis, supply, own)
            placed = (replace(one, supply=named, origin=at) for one in own)
            judged += [judge(one, partial(self._trace, named)) for one in placed]
        site.disturbances += sorted(judged, key=attrgetter("at"))
        gaps = {
            gap for f in analysis.feeds for gap in between(f.stretches, f.survey.channel.length)
        }
        self._lane.gaps += sorted(
            Gap(at + gap.start / rate_hz, at + gap.stop / rate_hz, f"{name} lacks samples")
            for gap in gaps
        )
        self._lane.line_hz = analysis.model.line_hz
        site.sources.append(
            {
                "File": name,
                "Start": time_text(start) if start else "not given",
                "Length": f"{length_s:,.2f} s",
                "Nominal": analysis.survey.nominal_text() + ("" if known else " (estimated)"),
                "Line": f"{analysis.model.line_hz} Hz",
                "Thresholds": thresholds_text(
                    thresholds.sag, thresholds.interruption, thresholds.swell
                ),
                "Samples/s": f"{rate_hz:,.0f}",
                "Model": analysis.model.hash,
            }
        )
        if not known and _ESTIMATED not in site.warnings:
            site.warnings.insert(0, _ESTIMATED)
        site.warnings += [f"{name}: {warning}" for warning in analysis.warnings()]

    def _measure(
        self,
        analysis: Analysis,
        found: Sequence[Located],
        at: float,
        length_s: float,
        *,
        known: bool,
    ) -> None:
        step_s = next(step_s for longest_s, step_s in _TREND_STEPS_S if length_s <= longest_s)
        measured = {every: list(_rows(analysis, every)) for every in {step_s, _INTERVAL_S}}
        # The meter flags sags and swells. A phase jump or a transient bends a short row too.
        events = (e for one in found for e in one.events if e.type not in _STEADY_TYPES)
        steps_s = sorted(at_s for e in events for at_s in (e.start_s, e.start_s + e.duration_s))
        for gatherer, every in (self._intervals, _INTERVAL_S), (self._trend, step_s):
            for row in measured[every]:
                first_s, last_s = row.start_s - _WINDOW_S / 2, row.start_s + row.duration_s
                near = bisect_right(steps_s, first_s) < bisect_right(steps_s, last_s)
                bent = row.duration_s < 0.9 * _WINDOW_S or (near and row.duration_s < _FREQUENCY_S)
                gatherer.add(at + row.start_s, row, level_known=known, bent=bent)
        first_channel = analysis.survey.channels[0].channel.name
        if step_s == _WINDOW_S and length_s >= _FREQUENCY_S:
            measured[_FREQUENCY_S] = list(_rows(analysis, _FREQUENCY_S))
        self._frequencies += [
            (at + row.start_s, row.frequency_hz / analysis.model.line_hz)
            for row in measured.get(_FREQUENCY_S, ())
            if row.channel == first_channel and row.duration_s == _FREQUENCY_S
            if row.frequency_hz and not row.flagged
        ]

    def _trace(self, supply: Supply, event: AnyEvent) -> Trace | None:
        return self._traces[supply].get(event.channel)

    def _waves(self, one: Located, first_s: float, last_s: float) -> list[Wave]:
        file = self._files[one.supply.name]
        recording, waves = self._reopen(file.path), []
        rate_hz = recording.rate_hz
        step = max(int(rate_hz / one.supply.line_hz / _WAVE_POINTS), 1)
        for number in one.supply.inputs:
            channel, (offset, nominal) = recording.channels[number], file.levels[number]
            start, times_s, voltages = max(round(first_s * rate_hz), 0), list[Floats](), []
            for block in channel.blocks(start, round(last_s * rate_hz) + 1):
                edges, extremes = envelope(block, step)
                times_s.append((start + edges.repeat(2)) / rate_hz)
                voltages.append((extremes.ravel("F") - offset) / (nominal * math.sqrt(2)))
                start += block.size
            if times_s:
                waves.append(Wave(channel.name, np.concatenate(times_s), np.concatenate(voltages)))
        return waves

    def _when(self, at: float) -> str:
        file = self._starts[max(bisect_right(self._starts, at, key=attrgetter("at")) - 1, 0)]
        if file.start:
            return time_text(file.start + timedelta(seconds=round(at - file.at, 3)))
        return f"{at - file.at:.3f} s"


def _rows(analysis: Analysis, every: float) -> Iterator[Measurement]:
    """Two buses may give their channels the same names, and then the second's are numbered."""
    seen = Counter[tuple[float, str]]()
    for row in measure_analysed(analysis, Metering(every)).rows:
        seen[row.start_s, row.channel] += 1
        count = seen[row.start_s, row.channel]
        yield row if count == 1 else replace(row, channel=f"{row.channel} ({count})")


def _short_names(paths: Sequence[Path]) -> dict[Path, str]:
    """With as many of its folders as tell each file from the others of its name."""
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[path.name].append(path)
    names: dict[Path, str] = {}
    for own in namesakes.values():
        wholes = [path.absolute().parts for path in own]
        depths = range(1, max(map(len, wholes)) + 1)
        depth = next((n for n in depths if len({p[-n:] for p in wholes}) == len(own)), depths[-1])
        names |= {path: "/".join(parts[-depth:]) for path, parts in zip(own, wholes, strict=True)}
    return names
