"""Finds the events in recordings, by playing them through the generated C."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, groupby, starmap
from operator import attrgetter
from typing import Self, TypeVar

import numpy as np

from mainsight.arguments import Names, StrPath, as_names
from mainsight.arrays import Floats
from mainsight.disturbances import grouped
from mainsight.model.file import choose_model
from mainsight.model.model import Model
from mainsight.model.network import RMS_TYPES
from mainsight.model.thresholds import STANDARD, Thresholds
from mainsight.parallel import on_every_core
from mainsight.progress import Progress, part, silent
from mainsight.recordings.recording import BLOCK_SAMPLES, Recording
from mainsight.recordings.survey import survey
from mainsight.sensor.feed import WAVEFORM_RATE_HZ, Feed
from mainsight.sensor.host import Reports, Sensor
from mainsight.sensor.orders import largest_orders, steadiness, steady_distortion
from mainsight.sensor.results import (
    Event,
    Source,
    Window,
    distinct_labels,
    to_event,
    to_window,
)
from mainsight.sensor.supply import SupplyFeed

_MAX_GAP_NOTES = 5

T = TypeVar("T")
_Job = tuple[int | None, Callable[[Progress], list[Event]]]  # with its supply's first channel


@dataclass(frozen=True)
class Settings:
    """What a user may say about recordings. Whatever is left out is worked out from them."""

    model: Model | None = None
    channels: Sequence[str] = ()
    nominal: float | None = None
    line_hz: int | None = None
    thresholds: Thresholds = STANDARD

    @classmethod
    def of(
        cls,
        model: Model | StrPath | None,
        channel: Names,
        nominal: float | None,
        line_hz: int | None,
        thresholds: Thresholds = STANDARD,
    ) -> Self:
        """From the options as a user gives them."""
        loaded = choose_model(model, line_hz) if model else None
        return cls(loaded, as_names(channel), nominal, line_hz, thresholds)


@dataclass(frozen=True)
class Supply:
    """Channels that were watched together, and their events in order of time."""

    feeds: list[Feed]
    events: list[Event]


@cache
def shipped_model(line_hz: int) -> Model:
    return choose_model(None, line_hz)


class Analysis:
    """A surveyed recording, ready to be played through the sensor."""

    def __init__(self, recording: Recording, settings: Settings, progress: Progress = silent):
        if settings.model and settings.line_hz not in (None, settings.model.line_hz):
            raise recording.refusal(
                f"the model is for {settings.model.line_hz} Hz mains, not {settings.line_hz} Hz."
            )
        self.recording = recording
        self.settings = settings
        self.survey = survey(
            recording,
            settings.channels,
            nominal=settings.nominal,
            line_hz=settings.model.line_hz if settings.model else settings.line_hz,
            progress=progress,
        )
        self.model = settings.model or shipped_model(self.survey.line_hz)
        # A feed makes room for the recording's peaks, and a zoom would take that away again.
        narrowed = self.model.narrowed
        self.feeds = [Feed(found, recording.rate_hz, narrowed) for found in self.survey.channels]
        self.rms_only = bool(recording.rate_hz < WAVEFORM_RATE_HZ)
        # Each set of phases goes by its first channel's number, and the other channels by None.
        first_of = {one.number: phases[0].number for phases in self.survey.sets for one in phases}
        self._members: dict[int | None, list[Feed]] = {}
        for feed in self.feeds:
            self._members.setdefault(first_of.get(feed.survey.number), []).append(feed)
        self.three_phase = {
            key: SupplyFeed(feeds, settings.thresholds)
            for key, feeds in self._members.items()
            if key is not None and len(feeds) == 3
        }

    def at_the_adc(self, feed: Feed) -> Feed:
        """The same channel in all of the model's bits, as a board would get it."""
        return Feed(feed.survey, feed.rate_hz, self.model)

    def play(self, feed: Feed, progress: Progress = silent) -> Iterator[tuple[Source, Reports]]:
        """The sensor's own reports on one channel, a block at a time."""
        length = sum(map(len, feed.stretches)) * self.model.rate_hz / feed.rate_hz
        done = 0
        for stretch in feed.stretches:
            name, offset_s = feed.survey.channel.name, stretch.start / feed.rate_hz
            source = replace(self._source([feed]), channel=name, offset_s=offset_s)
            sensor = Sensor(feed.model, feed.level, self.settings.thresholds)
            for reports in sensor.play(feed.blocks(stretch)):
                yield source, reports
                progress(min((done + sensor.samples) / length, 1))
            done += sensor.samples

    def events(self, progress: Progress = silent) -> list[Event]:
        """In order of time."""
        events = chain.from_iterable(supply.events for supply in self.supplies(progress))
        return sorted(events, key=attrgetter("start_s"))

    def supplies(self, progress: Progress = silent) -> list[Supply]:
        """Each set of phases with its events. Channels that are in no set go together."""
        members = self._members
        jobs = [
            (key, partial(self._channel_events, f)) for key, own in members.items() for f in own
        ]

        jobs += [
            (key, partial(three.events, self.model, self._source(three.feeds)))
            for key, three in self.three_phase.items()
        ]

        def work(job: _Job, progress: Progress) -> list[Event]:
            return job[1](progress)

        if len(jobs) > 1 and self.survey.channels[0].channel.length > BLOCK_SAMPLES:
            results = on_every_core(jobs, work, None, progress)
        else:
            results = starmap(work, _shares(jobs, progress))
        found: dict[int | None, list[Event]] = {key: [] for key in members}
        for (key, _), events in zip(jobs, results, strict=True):
            found[key] += events
        numbered = _numbered(list(found.values()), self.model.line_hz)
        return list(map(Supply, members.values(), numbered))

    def _source(self, feeds: Sequence[Feed]) -> Source:
        doubtful = any(feed.survey.doubt for feed in feeds)
        file = None if self.recording.path is None else str(self.recording.path)
        return Source(file, flags=("doubtful_level",) * doubtful + ("low_rate",) * self.rms_only)

    def _channel_events(self, feed: Feed, progress: Progress) -> list[Event]:
        events, seen = [], []
        for source, reports in self.play(feed, progress):
            events += [to_event(row, self.model, source) for row in reports.events.tolist()]
            seen.append((steadiness(reports.windows), source))
        if self.rms_only:
            return [replace(e, label=e.type) for e in events if e.type in RMS_TYPES]
        if all(e.type != "harmonics" for e in events):
            return events
        windows = np.concatenate([steady_distortion(own, self.model, at) for own, at in seen])
        return [self._with_orders(e, feed, windows) if e.type == "harmonics" else e for e in events]

    def _with_orders(self, event: Event, feed: Feed, windows: Floats) -> Event:
        """In the most distorted of the `windows` that it holds, or else from its start."""
        window_s = self.model.window_samples / self.model.rate_hz
        edges_s = event.start_s, event.start_s + event.duration_s - window_s
        inside = windows[slice(*np.searchsorted(windows[:, 0], edges_s))]
        start_s = inside[inside[:, 1].argmax(), 0] if len(inside) else event.start_s
        start = math.ceil(start_s * feed.rate_hz)
        count = int(min(event.duration_s, window_s) * feed.rate_hz) - 2  # short of a gap
        samples = feed.survey.channel.fetch(start, start + max(count, 0))
        return replace(event, orders=largest_orders([samples], feed.rate_hz, self.model.line_hz))

    def windows(self, progress: Progress = silent) -> Iterator[Window]:
        """Every whole window, one channel after another."""
        played = starmap(self.play, _shares(self.feeds, progress))
        for source, reports in chain.from_iterable(played):
            for row in reports.windows.tolist():
                window = to_window(row, self.model, source)
                yield _by_rms_alone(window) if self.rms_only else window

    def levels(self) -> str:
        """Says which channels were taken, and what 1 pu is."""
        declared = "declared" if self.recording.nominal else "estimated"
        how = "given" if self.settings.nominal else declared
        taken, total = self.survey.channels, len(self.recording.channels)
        names = ", ".join(found.channel.name for found in taken)
        share = f" ({len(taken)} of {total} channels)" * (len(taken) < total)
        levels = self.survey.nominal_text()
        return f"took {names}{share}; {self.model.line_hz} Hz; nominal RMS ({how}): {levels}"

    def warnings(self) -> list[str]:
        """What limits trust in the events."""
        slow = (
            f"{self.recording.rate_hz:.6g} samples/s is too slow for waveform classes, so only "
            f"sags, swells, interruptions and unbalance are reported. The others need "
            f"{WAVEFORM_RATE_HZ} samples/s."
        )
        wiring = (note for three in self.three_phase.values() for note in three.warnings())
        return [*self.recording_warnings(), *[slow] * self.rms_only, *wiring]

    def recording_warnings(self) -> list[str]:
        """What limits trust in any result."""
        notes = [*self.recording.warnings, *self.survey.warnings]
        rate_hz = self.recording.rate_hz
        for doubt, alike in groupby(self.survey.channels, attrgetter("doubt")):
            if doubt:
                names = ", ".join(found.channel.name for found in alike)
                notes.append(f"the level of {names} is in doubt: {doubt}. Give --nominal.")
        for feed in self.feeds:
            found, name = feed.survey, feed.survey.channel.name
            if found.clipped:
                notes.append(f"{name} is clipped, so its peaks and its shape cannot be trusted.")
            skipped = sum(map(len, found.stretches)) - sum(map(len, feed.stretches))
            if skipped:
                notes.append(
                    f"{skipped / rate_hz:.6g} s of {name} was not judged: it lies between gaps, "
                    "in pieces of two cycles or less."
                )
        return notes + self._gap_notes()

    def _gap_notes(self) -> list[str]:
        names: dict[range, list[str]] = {}
        for found in self.survey.channels:
            for gap in found.gaps:
                names.setdefault(gap, []).append(found.channel.name)
        rate_hz = self.recording.rate_hz
        notes = [
            f"a gap of {len(gap) / rate_hz:.6g} s at {gap.start / rate_hz:.6g} s in "
            f"{', '.join(names[gap])} was not judged."
            for gap in sorted(names, key=lambda gap: gap.start)[:_MAX_GAP_NOTES]
        ]
        if len(names) > _MAX_GAP_NOTES:
            notes.append(f"there are {len(names) - _MAX_GAP_NOTES} more gaps.")
        return notes


def _shares(items: Sequence[T], progress: Progress) -> Iterator[tuple[T, Progress]]:
    for index, item in enumerate(items):
        yield item, part(progress, index / len(items), (index + 1) / len(items))


def _numbered(supplies: Sequence[Sequence[Event]], line_hz: int) -> list[list[Event]]:
    """Each supply's events. Disturbances count from 1 across all supplies, in order of time."""
    groups = [(at, group) for at, own in enumerate(supplies) for group in grouped(own, line_hz)]
    numbered: list[list[Event]] = [[] for _ in supplies]
    for number, (at, group) in enumerate(sorted(groups, key=lambda one: one[1][0].start_s), 1):
        numbered[at] += (replace(event, disturbance=number) for event in group)
    return [sorted(own, key=attrgetter("start_s")) for own in numbered]


def _by_rms_alone(window: Window) -> Window:
    label, *labels = (
        name if name in ("healthy", *RMS_TYPES) else "unknown"
        for name in (window.label, *window.labels)
    )
    return replace(window, label=label, labels=distinct_labels(labels))
