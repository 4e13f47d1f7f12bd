"""Makes a recording of columns, one of which may be the time or a sample number."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from mainsight.errors import InputError
from mainsight.recordings.formats.timeline import Timeline, fit_timeline
from mainsight.recordings.frequency import find_frequency
from mainsight.recordings.recording import MIN_RATE_HZ, Channel, Recording, Samples
from mainsight.recordings.units import seconds_in

_TIME = re.compile(
    r"(t|x|x[-_ ]?(axis|value)|tout|ts)\s*([(\[].*)?$|(.*[\W_])?(date)?(time|zeit|temps|tiempo"
    r"|tempo|elapsed|epoch|время|时间|時間)",
    re.I,
)
_INDEX = re.compile(r"(#|n|no|nr|id|idx|index|row|seq\w*|samples?[ _]?(#|no|n\w+|index)?)\.?", re.I)
_HEAD = 1 << 15  # rows; enough for a sine to turn, at up to 2 million samples/s
_UNITS = {1.0: "s", 1e-3: "ms", 1e-6: "µs", 1e-9: "ns", 86400.0: "days"}


def find_time(columns: list[Channel]) -> int | None:
    """The column of times or, failing that, of sample numbers."""
    if len(columns) < 2:
        return None
    head = cache(lambda at: _head(columns[at]))
    for test in (
        lambda at: seconds_in(columns[at].unit) and _moves_one_way(head(at)),
        lambda at: _TIME.match(columns[at].name) and _moves_one_way(head(at)),
        lambda at: _is_called_time(columns[at]),
        lambda at: at < 2 and _is_ramp(head(at)) and not _counts(head(at)),
        lambda at: at == 0 and _is_ramp(head(at)),
    ):
        if (found := next(filter(test, range(len(columns))), None)) is not None:
            return found
    return None


def from_columns(
    path: Path, columns: list[Channel], time: int | None, declared: float | None, rate: float | None
) -> Recording:
    """`declared` is the rate that the file's header gives, and `rate` is the user's."""
    signals = [column for at, column in enumerate(columns) if not _is_axis(at, columns, time)]
    if not signals or not signals[0].length:
        raise InputError("it has no samples.")
    signals = [replace(c, name=c.name or f"ch{number}") for number, c in enumerate(signals, 1)]
    if time is None:
        return Recording(path, declared, signals)
    clock, head = columns[time], _head(columns[time])
    if np.sum(np.diff(head) < 0) > np.sum(np.diff(head) > 0):
        clock, *signals = map(_reversed, [clock, *signals])
    warnings = []
    if _ends_in_a_total(clock):
        clock, *signals = (replace(c, length=c.length - 1) for c in (clock, *signals))
        warnings.append("its last row is far from the others in time, and was skipped.")
    try:
        unit_s = seconds_in(clock.unit)
        timeline = fit_timeline(clock, unit_s or 1.0)
        if not unit_s:
            unit_s = _unit_of(timeline, clock, signals, declared or rate)
            if unit_s not in (None, 1.0) and not (declared or rate or _counts(head)):
                warnings.append(f"its times have no unit; they fit the mains in {_UNITS[unit_s]}.")
            if unit_s != 1.0:
                timeline = fit_timeline(clock, unit_s or timeline.rate / MIN_RATE_HZ / 16)
    except InputError as error:
        if not (declared or rate):
            raise InputError(f"{error} Correct the times, or give --rate to ignore them.") from None
        return Recording(path, declared, signals, warnings=(f"{error} The times are ignored.",))
    found = timeline.settled_rate(declared) if unit_s else declared
    channels = [timeline.place(signal) for signal in signals]
    return Recording(path, found, channels, warnings=(*warnings, *timeline.warnings))


def _unit_of(
    timeline: Timeline, clock: Channel, signals: list[Channel], rate: float | None
) -> float | None:
    """The seconds in a unit of a column that states none; None if it only counts the samples."""
    for unit_s in _UNITS:
        if rate and abs(timeline.rate / unit_s / rate - 1) < 0.02:
            return unit_s
    if MIN_RATE_HZ / 4 < timeline.rate < 1e8:
        return 1.0
    counts = _counts(_head(clock))
    if counts and (rate or not _is_called_time(clock)):
        return None
    for unit_s in _UNITS:
        rate_hz = timeline.rate / unit_s
        if MIN_RATE_HZ <= rate_hz < 1e7 and any(_has_mains(s, rate_hz) for s in signals[:8]):
            return unit_s
    return None if counts or rate else 1.0


def _has_mains(signal: Channel, rate_hz: float) -> bool:
    head = replace(signal, length=min(signal.length, int(10 * rate_hz)))
    found = find_frequency([head], rate_hz)
    return bool(found and (found.steady or head.length < rate_hz / 5))


def _is_axis(at: int, columns: list[Channel], time: int | None) -> bool:
    """Files may have both times and sample numbers, or a column of times for each channel."""
    column = columns[at]
    if at == time or time is None:
        return at == time
    head = _head(column)
    named = _TIME.match(column.name) or _INDEX.fullmatch(column.name) or seconds_in(column.unit)
    same = np.array_equal(head, _head(columns[time]))
    return same or (_is_ramp(head) and bool(named or (at < time and _counts(head))))


def _ends_in_a_total(clock: Channel) -> bool:
    """A row of sums may have its label in a column that is not read."""
    if clock.length < 16:
        return False
    first, (before, last) = clock.fetch(0, 1)[0], clock.fetch(clock.length - 2, clock.length)
    return bool(abs(last - before) > 2 * abs(before - first) > 0)


def _is_called_time(column: Channel) -> bool:
    return bool(seconds_in(column.unit) or re.match(r"t$|time|zeit", column.name, re.I))


def _head(column: Channel) -> Samples:
    head = column.fetch(0, min(column.length, _HEAD))
    return head[np.isfinite(head)]


def _moves_one_way(head: Samples) -> bool:
    up, down = np.sum(np.diff(head) > 0), np.sum(np.diff(head) < 0)
    return bool(min(up, down) < 0.05 * max(up, down))


def _is_ramp(head: Samples) -> bool:
    """Whether the values move one way at a steady pace, as no stretch of a sine does for long."""
    if len(head) < 3 or not _moves_one_way(head):
        return False
    span = max(1, len(head) // 32)
    paces = np.abs(np.diff(head[::span]))
    return bool(np.mean(np.abs(paces - np.median(paces)) < 0.2 * np.median(paces)) > 0.8)


def _counts(head: Samples) -> bool:
    return len(head) > 1 and np.median(np.abs(np.diff(head))) == 1 and not np.any(head % 1)


def _reversed(column: Channel) -> Channel:
    end = column.length
    return replace(column, fetch=lambda start, stop: column.fetch(end - stop, end - start)[::-1])
