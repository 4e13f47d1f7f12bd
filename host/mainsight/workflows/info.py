"""Describes a recording, and what `classify` would make of it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from mainsight.errors import InputError
from mainsight.progress import Progress, silent
from mainsight.recordings.reader import read
from mainsight.recordings.recording import Channel
from mainsight.recordings.survey import ChannelSurvey, survey


@dataclass(frozen=True)
class ChannelInfo:
    """Only a channel that would be classified is measured. Levels are in its own unit."""

    name: str
    unit: str
    secondary: bool
    """Whether the values are those behind an instrument transformer."""
    classified: bool = False
    frequency_hz: float | None = None
    nominal: float | None = None
    offset: float | None = None
    doubt: str | None = None
    clipped: bool = False
    gaps: int = 0
    gaps_s: float = 0.0


@dataclass(frozen=True)
class Info:
    file: str
    rate: float | None
    samples: int
    duration_s: float | None
    start: datetime | None
    line_hz: float | None
    """As measured or, if the file is refused, as it declares."""
    channels: list[ChannelInfo]
    warnings: tuple[str, ...]
    refusal: str | None
    """Why `classify` would refuse the file."""


def info(
    path: str | os.PathLike[str],
    *,
    channels: Sequence[str] = (),
    rate: float | None = None,
    nominal: float | None = None,
    line_hz: int | None = None,
    progress: Progress = silent,
) -> Info:
    """Raises InputError only if the file cannot be read; one with nothing to judge is described."""
    recording = read(path, rate, progress=progress)
    refusal = None
    try:
        found = survey(recording, channels, nominal=nominal, line_hz=line_hz, progress=progress)
    except InputError as error:
        found, refusal = None, str(error).removeprefix(f"{recording.path}: ")
    surveyed = {result.number: result for result in found.channels} if found else {}
    samples = recording.channels[0].length
    return Info(
        file=str(path),
        rate=recording.rate,
        samples=samples,
        duration_s=samples / recording.rate if recording.rate else None,
        start=recording.start,
        line_hz=found.line_hz if found else recording.line_hz,
        channels=[
            _describe(channel, surveyed.get(number), recording.rate)
            for number, channel in enumerate(recording.channels)
        ],
        warnings=recording.warnings + (found.warnings if found else ()),
        refusal=refusal,
    )


def _describe(channel: Channel, found: ChannelSurvey | None, rate: float | None) -> ChannelInfo:
    if found is None or rate is None:
        return ChannelInfo(channel.name, channel.unit, channel.secondary)
    return ChannelInfo(
        channel.name,
        channel.unit,
        channel.secondary,
        classified=True,
        frequency_hz=found.frequency_hz,
        nominal=found.nominal,
        offset=found.offset,
        doubt=found.doubt,
        clipped=found.clipped,
        gaps=len(found.gaps),
        gaps_s=sum(map(len, found.gaps)) / rate,
    )
