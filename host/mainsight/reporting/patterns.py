"""Counts disturbances by weekday and hour of local time, and finds those that keep to an hour."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from numpy.typing import NDArray

from mainsight.arrays import Floats

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")

_QUARTER_S = 900  # every zone's hours begin at a multiple of this
_LEAST_DAYS = 3
_CHANCE = 0.01  # that times at random give some hour as many days


@dataclass(frozen=True)
class Habit:
    """A kind of disturbance that comes at one hour more often than chance explains."""

    kind: str
    hour: int
    days: int
    count: int
    """In that hour, of `total` at any hour."""
    total: int


def by_weekday_and_hour(times: Iterable[float]) -> NDArray[np.int64]:
    """How many of these Unix times fall in each of 7 × 24 hours, Monday first."""
    counts = np.zeros((len(WEEKDAYS), 24), np.int64)
    for at in times:
        local = datetime.fromtimestamp(at)
        counts[local.weekday(), local.hour] += 1
    return counts


def watched_hours(spans: Iterable[tuple[float, float]]) -> Floats:
    """For how long each of the same 7 × 24 hours was watched, in hours."""
    hours = np.zeros((len(WEEKDAYS), 24))
    for start, end in spans:
        while start < end:
            local, reached = datetime.fromtimestamp(start), (start // _QUARTER_S + 1) * _QUARTER_S
            hours[local.weekday(), local.hour] += (min(reached, end) - start) / 3600
            start = reached
    return hours


def habits(disturbances: Iterable[tuple[str, float]], watched: Floats) -> list[Habit]:
    """From each disturbance's kind and Unix time, and `watched_hours`. The most regular first."""
    kinds: dict[str, dict[int, list[date]]] = defaultdict(lambda: defaultdict(list))
    for kind, at in disturbances:
        local = datetime.fromtimestamp(at)
        kinds[kind][local.hour].append(local.date())
    shares = watched.sum(axis=0) / max(watched.sum(), 1e-9)
    found = []
    for kind, hours in kinds.items():
        # A burst within one hour is one occasion, however many it holds.
        days = {hour: len(set(dates)) for hour, dates in hours.items()}
        total = sum(map(len, hours.values()))
        for hour, count in days.items():
            if count < _LEAST_DAYS:
                continue
            from scipy import special  # is slow to load, and few reports come this far

            share = max(shares[hour], 1 / 24)
            if 24 * special.bdtrc(count - 1, sum(days.values()), share) < _CHANCE:
                found.append(Habit(kind, hour, count, len(hours[hour]), total))
    return sorted(found, key=lambda habit: (-habit.days, habit.hour))
