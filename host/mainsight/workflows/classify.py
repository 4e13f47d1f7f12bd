"""Finds the events in recordings, by playing them through the generated C."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, groupby, starmap
from operator import attrgetter
from typing import Self

import numpy as np

from mainsight.arguments import Names, StrPath, as_names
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
from mainsight.sensor.results import Event, Source, Window, distinct_labels, to_event, to_window

_MAX_GAP_NOTES = 5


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
        self.feeds = [Feed(found, recording.rate_hz, self.model) for found in self.survey.channels]
        self.rms_only = bool(recording.rate_hz < WAVEFORM_RATE_HZ)

    def play(self, feed: Feed, progress: Progress = silent) -> Iterator[tuple[Source, Reports]]:
        """The sensor's own reports on one channel, a block at a time."""
        flags = ("doubtful_level",) * bool(feed.survey.doubt) + ("low_rate",) * self.rms_only
        file = None if self.recording.path is None else str(self.recording.path)
        length = sum(map(len, feed.stretches)) * self.model.rate_hz / feed.rate_hz
        done = 0
        for stretch in feed.stretches:
            source = Source(file, feed.survey.channel.name, stretch.start / feed.rate_hz, flags)
            sensor = Sensor(self.model, feed.level, self.settings.thresholds)
            for codes in feed.blocks(stretch):
                yield source, sensor.process(codes)
                done += codes.size
                progress(min(done / length, 1))
            yield source, sensor.process(np.empty(0, np.uint16), finish=True)

    def events(self, progress: Progress = silent) -> list[Event]:
        """In order of time."""

        def of_channel(feed: Feed, progress: Progress) -> list[Event]:
            return [
                to_event(row, self.model, source)
                for source, reports in self.play(feed, progress)
                for row in reports.events.tolist()
            ]

        if len(self.feeds) > 1 and self.survey.channels[0].channel.length > BLOCK_SAMPLES:
            found = on_every_core(self.feeds, of_channel, None, progress)
        else:
            found = starmap(of_channel, self._shares(progress))
        events = list(chain.from_iterable(found))
        if self.rms_only:
            events = [replace(e, label=e.type) for e in events if e.type in RMS_TYPES]
        return sorted(events, key=lambda event: event.start_s)

    def windows(self, progress: Progress = silent) -> Iterator[Window]:
        """Every whole window, one channel after another."""
        played = starmap(self.play, self._shares(progress))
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
        """What limits trust in the results."""
        notes = [*self.recording.warnings, *self.survey.warnings]
        rate_hz = self.recording.rate_hz
        if self.rms_only:
            notes.append(
                f"{rate_hz:.6g} samples/s is too slow for waveform classes, so only sags, swells "
                f"and interruptions are reported. The others need {WAVEFORM_RATE_HZ} samples/s."
            )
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

    def _shares(self, progress: Progress) -> Iterator[tuple[Feed, Progress]]:
        for index, feed in enumerate(self.feeds):
            yield feed, part(progress, index / len(self.feeds), (index + 1) / len(self.feeds))


def _by_rms_alone(window: Window) -> Window:
    label, *labels = (
        name if name in ("healthy", *RMS_TYPES) else "unknown"
        for name in (window.label, *window.labels)
    )
    return replace(window, label=label, labels=distinct_labels(labels))
