"""Decides what can be classified in a recording, and at what level and line frequency.

Each channel is scanned once. The choices are then made from those facts alone.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from mainsight.errors import InputError
from mainsight.progress import Progress, part, silent
from mainsight.recordings import inputs
from mainsight.recordings.clipping import clipped_sides
from mainsight.recordings.cycles import CycleMeter
from mainsight.recordings.frequency import choose_line, find_frequency
from mainsight.recordings.levels import Level, nominal_levels
from mainsight.recordings.nominal import DEAD
from mainsight.recordings.recording import MIN_RATE_HZ, Channel, Recording, between
from mainsight.recordings.scan import Scan, scan
from mainsight.recordings.selection import choose_channels, phase_sets, phase_voltages
from mainsight.recordings.wild import mended, wild_value

MAX_RATE_HZ = 1e8
MIN_DURATION_S = 0.048  # three cycles at 62.5 Hz
_MOST_UNNAMED = 8  # with more inputs than this, a named one's siblings are not looked for
_MOST_MARKS = 3  # kinds of wild value in one channel


class OnlyHumError(InputError):
    """The recording is sound, but nothing was connected to its voltage inputs."""


@dataclass(frozen=True)
class ChannelSurvey:
    """Levels are in the file's own unit."""

    channel: Channel
    """The recording's, or a copy in which wild values are replaced."""
    number: int
    """Its index among the recording's channels."""
    frequency_hz: float | None
    """Of the healthy mains; None if the channel is dead throughout."""
    offset: float
    nominal: float
    """RMS."""
    doubt: str | None
    """Why the estimate of `nominal` may be wrong."""
    between: float | None
    """Stands in for `nominal` in the voltages between three phases."""
    top: float
    """The highest RMS of the mains, spikes aside."""
    lowest: float
    highest: float
    clipped_low: bool
    """Whether `lowest` is the recorder's rail."""
    clipped_high: bool
    stretches: list[range]
    """The unbroken runs of samples."""
    silence: int
    """How many zeros the recorder wrote before its first real sample."""

    @property
    def clipped(self) -> bool:
        return self.clipped_low or self.clipped_high

    @property
    def gaps(self) -> list[range]:
        return between(self.stretches, self.channel.length)


@dataclass(frozen=True)
class Survey:
    line_hz: int
    channels: list[ChannelSurvey]
    sets: list[list[ChannelSurvey]]
    """The channels that are phases of one supply."""
    warnings: tuple[str, ...]
    """Channels that were left out, values that were replaced, and a frequency that is odd."""

    def nominal_text(self) -> str:
        """What 1 pu is, such as `Va 63.5 V secondary, Vb 63.5 V secondary`."""
        return ", ".join(
            f"{found.channel.name} {found.nominal:.5g} {found.channel.shown_unit}".rstrip()
            for found in self.channels
        )


def survey(
    recording: Recording,
    names: Sequence[str] = (),
    *,
    nominal: float | None = None,
    line_hz: int | None = None,
    progress: Progress = silent,
) -> Survey:
    """Surveys the named channels, or the phase voltages. Refuses a recording with none to judge."""
    if nominal is not None and not 0 < nominal < math.inf:
        raise InputError(f"The nominal level must be a number above 0, not {nominal}.")
    if line_hz not in (None, 50, 60):
        raise InputError(f"The line frequency must be 50 or 60, not {line_hz}.")
    chosen = choose_channels(recording, names)
    _check_size(recording, max(channel.length for channel in chosen))
    try:
        nominal = nominal or recording.nominal
        return _survey(recording, chosen, bool(names), nominal, line_hz, progress)
    except InputError as error:
        raise type(error)(str(recording.refusal(str(error)))) from None


def _survey(
    recording: Recording,
    chosen: list[Channel],
    named: bool,
    nominal: float | None,
    given_hz: int | None,
    progress: Progress,
) -> Survey:
    named_sets = phase_sets(recording)
    wanted = _with_siblings(recording, chosen, named_sets) if named else chosen
    expected_hz = given_hz or (int(recording.line_hz) if recording.line_hz in (50, 60) else None)
    mains = find_frequency(chosen, recording.rate_hz, expected_hz)
    if len(wanted) > len(chosen) and not (mains and mains.steady):
        mains = find_frequency(wanted, recording.rate_hz, expected_hz)
    meter = CycleMeter(mains.hz if mains else expected_hz or 55.0, recording.rate_hz)
    scans, warnings = {}, []
    for at, channel in enumerate(wanted):
        found = scan(channel, meter, part(progress, at / len(wanted), (at + 1) / len(wanted)))
        scans[channel], notes = _without_wild_values(found)
        warnings += notes if channel in chosen else []

    faults = {c: inputs.why_no_mains(s, nominal) for c, s in scans.items()}
    line_hz, notes = expected_hz or 50, list[str]()
    if mains and not all(faults.values()):
        line_hz, notes = choose_line(mains.hz, recording.line_hz, given_hz)
    groups = inputs.groups(scans, named_sets)
    live = [[scans[c] for c in group if not faults[c]] for group in groups]
    levels: dict[Channel, Level] = {}
    for group, own in zip(groups, live, strict=True):
        others = [other for other in live if other is not own]
        if own and not named and (why := inputs.why_unused(own, others, line_hz)):
            faults |= dict.fromkeys(group, why)
        elif own:
            levels |= _levels({c: scans[c] for c in group}, own, nominal, line_hz)
    if nominal and expected_hz and (named or not levels):
        # With the level and the frequency known, a dead line is an interruption.
        levels |= {c: Level(nominal) for c in chosen if inputs.is_dead(scans[c], nominal)}

    left_out = {c: str(faults[c]) for c in chosen if c not in levels}
    if len(left_out) == len(chosen) or (named and left_out):
        hum = {channel: why for channel, why in left_out.items() if why == inputs.HUM}
        if hum and len(left_out) == len(chosen):
            raise OnlyHumError(_reasons(hum)[0])
        raise InputError(_reasons(left_out)[0])
    results = {
        c: _result(scans[c], recording.channels.index(c), levels[c], not faults[c])
        for c in chosen
        if c in levels
    }
    sets = [[results[c] for c in group if c in results] for group in groups]
    channels = list(results.values())
    warnings += [f"left out: {reason}" for reason in _reasons(left_out)] + notes
    warnings += _nominal_warning(channels) if nominal else []
    return Survey(line_hz, channels, [s for s in sets if len(s) > 1], tuple(warnings))


def _with_siblings(
    recording: Recording, chosen: list[Channel], named_sets: dict[Channel, list[Channel]]
) -> list[Channel]:
    """The other phases show what is healthy, even if only one is to be classified."""
    voltages = phase_voltages(recording)
    unnamed = voltages if len(voltages) <= _MOST_UNNAMED else []
    found = {
        sibling
        for channel in chosen
        for sibling in named_sets.get(channel, unnamed if channel in unnamed else [])
    }
    return [channel for channel in recording.channels if channel in found or channel in chosen]


def _without_wild_values(found: Scan) -> tuple[Scan, list[str]]:
    warnings: list[str] = []
    while len(warnings) < _MOST_MARKS and (wild := wild_value(found)):
        value, limit = wild
        warnings.append(
            f"{found.channel.name} has values that are no voltage, such as {value:g}. They were "
            "replaced from the cycles on either side; a run of over a cycle is a gap."
        )
        found = scan(mended(found, limit), found.meter)
    return found, warnings


def _levels(
    phases: dict[Channel, Scan], live: list[Scan], nominal: float | None, line_hz: int
) -> dict[Channel, Level]:
    """A phase without mains is kept, as an interruption, if it is quiet beside its live ones."""
    strongest = max(found.top for found in live)
    scans = list(phases.values())
    live = [found for found in scans if found.frequency_hz and found.top > DEAD * strongest]
    levels = [Level(nominal)] * len(scans) if nominal else nominal_levels(scans, live, line_hz)
    return {
        channel: level
        for (channel, found), level in zip(phases.items(), levels, strict=True)
        if found in live or inputs.is_dead(found, max(level.rms, strongest))
    }


def _result(found: Scan, number: int, level: Level, has_mains: bool) -> ChannelSurvey:
    return ChannelSurvey(
        found.channel,
        number,
        found.frequency_hz if has_mains else None,
        found.offset,
        *level,
        found.top,
        found.lowest.value,
        found.highest.value,
        *(clipped_sides(found, level.rms) if has_mains else (False, False)),
        found.stretches,
        found.silence,
    )


def _reasons(left_out: dict[Channel, str]) -> list[str]:
    names: dict[str, list[str]] = {}
    for channel, why in left_out.items():
        names.setdefault(why, []).append(channel.name)
    return [
        f"{'each of channels' if len(alike) > 1 else 'channel'} {', '.join(alike)} {why}"
        for why, alike in names.items()
    ]


def _nominal_warning(channels: list[ChannelSurvey]) -> list[str]:
    """A level in the wrong unit makes one long interruption or swell of the whole recording."""
    live = [channel for channel in channels if channel.frequency_hz]
    rms = max(((c.highest - c.lowest) / math.sqrt(8) for c in live), default=None)
    if rms is None or DEAD < rms / channels[0].nominal < 1 / DEAD:
        return []
    return [
        f"its widest swing is that of {rms:.4g} RMS, far from the nominal "
        f"{channels[0].nominal:g}. Check that --nominal is in the file's own units."
    ]


def _check_size(recording: Recording, length: int) -> None:
    rate_hz = recording.rate_hz
    if rate_hz < MIN_RATE_HZ:
        raise recording.refusal(
            f"{rate_hz:.6g} samples/s is too slow to show the mains waveform. "
            "Record at 400 samples/s or more; if it was, check the unit of time or give --rate."
        )
    if length / rate_hz < MIN_DURATION_S:
        raise recording.refusal(
            f"it is too short to judge: {length} samples, {1000 * length / rate_hz:.3g} ms. "
            "Record three cycles of the mains or more."
        )
    if rate_hz > MAX_RATE_HZ:
        raise recording.refusal(f"{rate_hz:.6g} samples/s is over the limit of {MAX_RATE_HZ:g}.")
