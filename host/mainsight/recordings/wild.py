"""Replaces values that are no voltage: a logger's mark for a lost sample, or a corrupted number."""

import math
import re
from dataclasses import replace

import numpy as np

from mainsight.recordings.recording import Channel, Samples
from mainsight.recordings.scan import Scan

_IMPOSSIBLE = 50  # times the peak of the mains; a lightning surge is under 20


def wild_value(found: Scan) -> tuple[float, float] | None:
    """A wild value in the channel, and the distance from the offset at which they begin."""
    if not found.frequency_hz:
        return None
    peak = math.sqrt(2) * found.top
    for value, place in (found.lowest, found.highest):
        distance = abs(value - found.offset)
        if distance > _IMPOSSIBLE * peak and _leaps(found, place, distance):
            return value, _IMPOSSIBLE * peak
        if distance > 2 * peak and _is_mark(value):
            return value, distance * (1 - 1e-6)
    return None


def _leaps(found: Scan, place: range, distance: float) -> bool:
    """A fraction of a cycle of mains, beside the hum of a dead line, is high but smooth."""
    samples = found.channel.fetch(
        max(0, place.start - 1), min(found.channel.length, place.stop + 1)
    )
    steps = np.abs(np.diff(samples))
    return bool(
        np.count_nonzero(steps > distance / 2) > np.count_nonzero(steps > distance / 50) / 2
    )


def _is_mark(value: float) -> bool:
    return bool(re.fullmatch(r"-?9{3,}(\.9+)?", f"{value:.7g}"))


def mended(found: Scan, limit: float) -> Channel:
    """Each sample beyond `limit` becomes the mean of those a cycle before and after it.

    A gap would cut every event that runs through it in two. A run of over a cycle has no such
    neighbours, and does become one.
    """
    channel, period = found.channel, found.meter.period
    reach = math.ceil(period) + 1

    def fetch(start: int, stop: int) -> Samples:
        samples = channel.fetch(start, stop)
        wild = np.flatnonzero(np.abs(samples - found.offset) > limit)
        if not len(wild):
            return samples
        first = max(0, start - reach)
        around = channel.fetch(first, min(channel.length, stop + reach))
        around = np.where(np.abs(around - found.offset) > limit, np.nan, around)
        index = np.arange(len(around)) + first - start
        # At either end of the recording, the one neighbour that exists stands for both.
        before = np.where(wild - period < index[0], wild + period, wild - period)
        after = np.where(wild + period > index[-1], wild - period, wild + period)
        samples = samples.copy()
        samples[wild] = (np.interp(before, index, around) + np.interp(after, index, around)) / 2
        return samples

    return replace(channel, fetch=fetch)
