"""Measures supplies: RMS, frequency, harmonics, flicker and unbalance, interval by interval."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, fields, replace
from itertools import chain
from os import PathLike
from pathlib import Path

from mainsight.arguments import Names
from mainsight.errors import InputError, explained
from mainsight.model.flicker_design import LAMPS
from mainsight.model.meter_design import HIGHEST_ORDER
from mainsight.model.meter_rows import (
    LONGEST_INTERVAL_S,
    MeterSetup,
)
from mainsight.model.thresholds import PU, STANDARD, Thresholds
from mainsight.parallel import on_every_core
from mainsight.progress import Progress, part, silent
from mainsight.recordings.reader import read
from mainsight.recordings.recording import BLOCK_SAMPLES, Recording
from mainsight.recordings.survey import ChannelSurvey
from mainsight.sensor.measurements import Measurement, to_measurement
from mainsight.sensor.meter_feed import MeterFeed, Played, recording_design
from mainsight.spreadsheet import write_table
from mainsight.store.database import is_sqlite
from mainsight.store.measurements import StoredMeasurement
from mainsight.store.store import Store, opened
from mainsight.tables import Table
from mainsight.workflows.classify import Analysis, Settings
from mainsight.workflows.measure_store import measure_store
from mainsight.workflows.measure_supply import with_supply
from mainsight.workflows.one_recording import Samples, as_recording

_WINDOW_S = 0.2
_MOST_INTERVALS = 500_000  # a recording's pauses may last for years, and each gives its rows
_LAMP_SUPPLIES = {120: (90, 135), 230: (200, 260)}  # volts


@dataclass(frozen=True)
class Metering:
    """What a user may say about measuring."""

    every: float = 600
    lamp: int | None = None

    def __post_init__(self) -> None:
        if not _WINDOW_S <= self.every <= LONGEST_INTERVAL_S:
            raise InputError(
                f"An interval must be from {_WINDOW_S} to {LONGEST_INTERVAL_S} seconds, "
                f"not {self.every:g}."
            )
        if self.lamp not in (None, *LAMPS):
            raise InputError(f"The lamp is that of 230 V or of 120 V, not {self.lamp}.")


@dataclass(frozen=True)
class Measured:
    """What was measured in one recording, or else the error that stopped it."""

    rows: Sequence[Measurement] = ()
    levels: str = ""
    warnings: Sequence[str] = ()
    error: str | None = None


def measure(
    samples: Samples | Store,
    rate: float | None = None,
    *,
    every: float = 600,
    channel: Names = (),
    nominal: float | None = None,
    line_hz: int | None = None,
    lamp: int | None = None,
    thresholds: Thresholds = STANDARD,
    progress: Progress = silent,
) -> Table[Measurement]:
    """One row for each channel and each `every` seconds of a file, an array or a store.

    `samples` are as `classify` takes them, or a store. Rows are in order of time.
    """
    metering = Metering(every, lamp)
    settings = Settings.of(None, channel, nominal, line_hz, thresholds)
    kind: type[Measurement] = StoredMeasurement
    if isinstance(samples, Store):
        done = _of_store(samples, settings, metering, rate)
    elif isinstance(samples, str | PathLike) and is_sqlite(Path(samples)):
        done = _of_store(Path(samples), settings, metering, rate)
    else:
        kind = Measurement
        done = measure_recording(as_recording(samples, rate), settings, metering, progress)
    for note in done.warnings:
        warnings.warn(note, stacklevel=2)
    return Table(kind, done.rows)


def measure_files(
    paths: Sequence[Path],
    settings: Settings,
    metering: Metering,
    rate: float | None = None,
    progress: Progress = silent,
) -> Iterator[Measured]:
    """One result for each file, in order. One bad file does not stop the rest."""

    def work(path: Path, progress: Progress) -> Measured:
        try:
            if is_sqlite(path):
                return _of_store(path, settings, metering, rate)
            recording = read(path, rate, progress=part(progress, 0, 0.2))
            return measure_recording(recording, settings, metering, part(progress, 0.2, 1))
        except InputError as error:
            return Measured(error=f"{path}: {str(error).removeprefix(f'{path}: ')}")
        except OSError as error:
            return Measured(error=explained(error, path))

    return on_every_core(paths, work, lambda path: work(path, silent), progress)


def _of_store(
    store: Store | Path, settings: Settings, metering: Metering, rate: float | None
) -> Measured:
    own_thresholds = astuple(settings.thresholds)[:3] != astuple(STANDARD)[:3]
    if rate or settings.nominal or settings.line_hz or metering.lamp or own_thresholds:
        raise InputError(
            "--rate, --nominal, --line-hz, --lamp and the thresholds are for recordings. A store "
            "holds what its boards measured."
        )
    with opened(store) as source:
        rows, notes = measure_store(source, metering.every, settings.channels)
    sensors = ", ".join(sorted({row.device for row in rows}))
    return Measured(rows, f"measured by {sensors}" if rows else "it holds no measurements", notes)


def measure_recording(
    recording: Recording, settings: Settings, metering: Metering, progress: Progress = silent
) -> Measured:
    analysis = Analysis(recording, settings, part(progress, 0, 0.4))
    return measure_analysed(analysis, metering, part(progress, 0.4, 1))


def measure_analysed(
    analysis: Analysis, metering: Metering, progress: Progress = silent
) -> Measured:
    recording = analysis.recording
    seconds = analysis.survey.channels[0].channel.length / recording.rate_hz
    if seconds > _MOST_INTERVALS * metering.every:
        raise recording.refusal(
            f"its {seconds:,.0f} s make over {_MOST_INTERVALS:,} intervals. Give a longer --every."
        )
    design = recording_design(analysis.survey.line_hz)
    feeds = [MeterFeed(feed, design) for feed in analysis.feeds]
    lamp = metering.lamp or _lamp_for(feeds[0].survey, design.line_hz)
    setup = MeterSetup.usual(design, analysis.settings.thresholds)._replace(
        lamp=LAMPS.index(lamp), interval=round(metering.every * design.rate_hz)
    )

    def play(feed: MeterFeed, progress: Progress) -> Played:
        return feed.play(setup, progress)

    if feeds[0].survey.channel.length > BLOCK_SAMPLES:
        played = list(on_every_core(feeds, play, None, progress))
    else:
        played = [play(feed, silent) for feed in feeds]
    file = None if recording.path is None else str(recording.path)
    rows = [
        [
            _row(one, feed, file, design.rate_hz)
            for one in intervals
            if one["length"] >= design.frame_samples
        ]
        for feed, (intervals, _) in zip(feeds, played, strict=True)
    ]
    notes = analysis.recording_warnings()
    notes += _order_warnings(recording.rate_hz, min(feed.highest_order for feed in feeds))
    for three in analysis.three_phase.values():
        places = [analysis.feeds.index(feed) for feed in three.feeds]
        own = [(rows[place], played[place].windows) for place in places]
        for place, together in zip(
            places, with_supply(three, own, design, setup.interval), strict=True
        ):
            rows[place] = together
        notes += three.warnings()
    progress(1)
    return Measured(
        sorted(chain(*rows), key=lambda row: row.start_s),
        f"{analysis.levels()}; {lamp} V lamp",
        notes,
    )


def write_measurements(path: Path, rows: Sequence[Measurement]) -> None:
    """As CSV, with a column `hN` for each harmonic order."""
    stored = any(isinstance(row, StoredMeasurement) for row in rows)
    kind = StoredMeasurement if stored else Measurement
    plain = [field.name for field in fields(kind) if field.name != "harmonics"]
    orders = [f"h{order}" for order in range(HIGHEST_ORDER + 1)]
    cells = (
        {name: getattr(row, name, None) for name in plain}
        | dict(zip(orders, row.harmonics, strict=True))
        | {"flags": ",".join(row.flags)}
        for row in rows
    )
    write_table(path, [*plain, *orders], cells)


def _lamp_for(survey: ChannelSurvey, line_hz: int) -> int:
    """By the supply's voltage, or else the one that is usual at this frequency."""
    if survey.channel.shown_unit in ("", "V"):
        for lamp, (lowest, highest) in _LAMP_SUPPLIES.items():
            if lowest <= survey.nominal <= highest:
                return lamp
    return 230 if line_hz == 50 else 120


def _row(interval: dict[str, int], feed: MeterFeed, file: str | None, rate_hz: int) -> Measurement:
    """Unlike an ADC, a recording knows its zero, so DC can be told."""
    row = to_measurement(interval, file, feed.survey.channel.name, rate_hz)
    if interval["windows"] and interval["fundamental"]:
        row.harmonics[0] = round(abs(feed.mean(interval["bias"])) * PU / interval["fundamental"], 5)
    return replace(row, flags=(*row.flags, "doubtful_level")) if feed.survey.doubt else row


def _order_warnings(rate_hz: float, highest_order: int) -> list[str]:
    slow = f"{rate_hz:.6g} samples/s shows harmonics only to order {highest_order}."
    return [slow] * (highest_order < HIGHEST_ORDER)
