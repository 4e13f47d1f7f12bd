"""Chooses the nominal level of a set of phases, as an engineer would read their RMS traces.

The level at which a record opens is the healthy one, unless there is evidence for its rival: the
level at which a record ends, or that prevails in a log.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mainsight.recordings.cycles import median
from mainsight.recordings.recording import Samples
from mainsight.recordings.scan import Scan

DEAD = 0.1  # of the live level
_CAPTURE_CYCLES = 32  # up to here, a record is a triggered capture, so it starts before its event
_RECORD_CYCLES = 640  # up to here it may be a fault record; a longer one is a log
_LONG_SAG_CYCLES = 30  # few sags last longer
_STEP = 0.03  # a change of level within two cycles that is an event, and not drift
_HIGHEST_SWELL = 2.2
_LIKELY_SWELL = 1.4  # a lasting rise above this is more often the end of a sag


class Trace(NamedTuple):
    """The levels that could be a channel's nominal one."""

    levels: Samples
    start: float
    end: float
    clean_start: bool
    """Whether `start` is of one level, and not a mixture with an event."""
    clean_end: bool
    steady_start: bool
    """Whether the start lasts two cycles or more."""
    steady_end: bool
    top: float

    @property
    def is_log(self) -> bool:
        return len(self.levels) > _RECORD_CYCLES

    def share(self, level: float) -> float:
        return np.count_nonzero(np.abs(self.levels - level) <= 0.1 * level) / len(self.levels)

    def prevailing(self) -> float:
        """The mean of the commonest band of levels, outages aside."""
        levels = self.levels
        # The nominal level is within a swell of the top, unless a log reaches that only by a freak.
        live = levels[levels >= min(self.top / _HIGHEST_SWELL, levels.max())]
        if self.is_log and len(live) < 0.02 * len(levels):
            live = levels[levels >= 1.5 * DEAD * self.top]
        live = np.sort(live)
        tried = live[:: -max(1, len(live) // 256)]  # from the top, which wins a tie
        counts = np.searchsorted(live, tried * 1.04, "right") - np.searchsorted(live, tried * 0.96)
        level = tried[counts.argmax()]
        for _ in range(3):
            level = live[np.abs(live - level) <= 0.095 * level].mean()
        return float(level)


@dataclass(frozen=True)
class Reading:
    """The healthy RMS of each phase."""

    levels: Sequence[float]
    doubt: str | None = None
    """Why it may be wrong."""


def trace(found: Scan) -> Trace:
    """`found` has mains in it."""
    rms, impurity = found.cycles.rms, found.cycles.impurity
    kept = (rms <= 1.3 * found.top) | (impurity < 1.5)  # not cycles that a spike has made huge
    levels, impurity = rms[kept], impurity[kept]
    if (found.cycles.hz[1:4] > 0).all():
        levels = _without_flicker(levels)
    opening, closing = _plateau(levels), _plateau(levels[::-1])
    start, end = median(opening), median(closing)
    steady = len(opening) > 1, len(closing) > 2
    if all(steady) and _near(start, end):
        return Trace(levels, start, end, True, True, *steady, found.top)

    # An event may leave less than a cycle of the healthy supply at either end.
    meter, first, last = found.meter, found.stretches[0][found.silence :], found.stretches[-1]
    head, tail = first[: 2 * meter.length], last[-meter.length :]
    before = found.channel.fetch(head.start, head.stop) - found.offset
    after = found.channel.fetch(tail.start, tail.stop)[::-1] - found.offset
    usual = 1.5 * found.impurity + 1e-4
    half = None if steady[0] else meter.half_cycle_rms(before)
    start, clean_start = half or start, bool(steady[0] or half or impurity[0] < usual)
    half = meter.half_cycle_rms(after)
    half = half if half and (len(closing) < 2 or not _near(half, end)) else None
    end, clean_end = half or end, bool(len(closing) > 1 or half or impurity[-1] < usual)
    steady = steady[0], steady[1] and not half
    if clean_end and not _near(start, end) and _begins_at(before, meter.period, end, levels):
        return Trace(levels, end, end, True, True, False, steady[1], max(found.top, end))
    return Trace(levels, start, end, clean_start, clean_end, *steady, max(found.top, half or 0))


def _begins_at(samples: Samples, period: float, level: float, levels: Samples) -> bool:
    """Whether the very first samples are at `level`, judged by those that come a cycle later."""
    if period < 32 or len(samples) < 1.5 * period or len(levels) < 2 or _near(level, levels[1]):
        return False
    later = np.interp(np.arange(period / 8) + period, np.arange(len(samples)), samples)
    # Take no more of them than it needs to get clear of a zero crossing and of the noise.
    enough = np.cumsum(later**2) > max(1, period / 200) * np.mean(samples[int(period) :] ** 2)
    if not enough.any():
        return False
    first, later = (part[: enough.argmax() + 1] for part in (samples, later))
    seen = levels[1] * (first @ later) / (later @ later)
    return bool(abs(seen - level) < 0.3 * abs(levels[1] - level))


def _without_flicker(levels: Samples) -> Samples:
    """Smooths the levels, if they swing gently about their mean from the very start."""
    head = levels[:25]
    mean = head.sum() / len(head)
    swing = head - mean
    if len(head) < 4 or not 0.005 * mean < np.abs(swing).max() < 0.25 * mean:
        return levels
    spread = np.sqrt(swing @ swing / len(head))
    signs = np.sign(swing[np.abs(swing) > spread / 2])
    if (
        np.count_nonzero(signs[1:] - signs[:-1]) < 3
        or np.ptp(head[:3]) < spread / 5
        or np.ptp(head[:4]) < spread / 2
        or not head[3:].min() - spread / 2 < head[0] < head[3:].max() + spread / 2
    ):
        return levels
    width = min(19, len(levels))
    weights = np.bartlett(width + 2)[1:-1]
    means = np.convolve(levels, weights / weights.sum(), "valid")
    return np.pad(means, ((width - 1) // 2, width // 2), "edge")


def _plateau(levels: Samples) -> Samples:
    """The opening cycles, up to the first step or until they have crept far away."""
    levels = levels[:_RECORD_CYCLES]
    earlier = np.concatenate([levels[:1], levels[:1], levels])[: len(levels)]
    left = np.abs(levels - earlier) > _STEP * earlier
    left |= np.abs(levels - levels[0]) > 0.2 * levels[0]
    if not left.any():
        return levels
    count = int(left.argmax())
    return levels[: count - 1 if count > 2 else count]  # the event may begin in the last one


def healthy_levels(phases: Sequence[Trace], standards: Sequence[float] = ()) -> Reading:
    """`phases` are the live ones of a set, or one channel. `standards` are likely levels."""
    is_log = phases[0].is_log
    opening = [phase.start for phase in phases]
    rival = [phase.prevailing() if is_log else phase.end for phase in phases]
    if len(phases) == 3 and (reading := _by_balance(phases, opening, rival)):
        return reading
    if not is_log and all(_returns(own) or _holds(own) for own in phases):
        return Reading([own.end if _returns(own) else own.start for own in phases])
    if not is_log and any(map(_starts_too_low, phases)):
        return _after_a_low_start(phases)
    if not all(map(_near, opening, rival)):
        return _of_two_levels(phases, opening, rival, standards)
    if is_log:
        return _of_log(phases, rival)
    if _unsteady(phases) and all(phase.steady_end for phase in phases):
        return Reading(rival)
    return Reading(opening, _unsteady(phases))


def _holds(own: Trace) -> bool:
    return own.steady_start and _near(own.start, own.end) and own.top < _HIGHEST_SWELL * own.start


def _returns(own: Trace) -> bool:
    """Whether an event begins within the first cycle, and is over before the last.

    The first cycle's level is then a mixture, part of the way from the event's to the end's.
    """
    if own.steady_start or not own.clean_end or len(own.levels) < 4:
        return False
    if own.clean_start and _near(own.start, own.end) and not own.steady_end:
        return False
    first, event = own.levels[:2]
    away = not _near(own.end, event) and own.top < _HIGHEST_SWELL * own.end
    return bool(away and 0 < (first - event) / (own.end - event) < 1.2)


def _by_balance(
    phases: Sequence[Trace], opening: list[float], rival: list[float]
) -> Reading | None:
    """A healthy supply is balanced, and most faults are not."""

    def live(levels: list[float], least: float) -> bool:
        return all(level > least * own.top for level, own in zip(levels, phases, strict=True))

    if _balance(opening) > max(0.9, _balance(rival) + 0.07) and live(opening, 0.3):
        return Reading(opening)
    lasts = all(own.is_log or own.steady_end for own in phases) and live(rival, 1 / _HIGHEST_SWELL)
    if lasts and _balance(rival) > max(0.95, _balance(opening) + 0.1):
        return Reading(rival, "it starts in a disturbance, as the other phases show")
    return None


def _of_two_levels(
    phases: Sequence[Trace], opening: list[float], rival: list[float], standards: Sequence[float]
) -> Reading:
    """The phase that changed most tells what happened."""
    own, later = min(zip(phases, rival, strict=True), key=lambda p: _balance([p[0].start, p[1]]))
    unsteady, lasts = _unsteady(phases), own.is_log or own.steady_end
    doubt = unsteady or f"it is later at another level, {later:.4g}"
    trips = own.start > later and own.end < DEAD * own.start
    if trips or own.start > _HIGHEST_SWELL * later or not (own.is_log or own.clean_end):
        return Reading(opening, doubt if own.share(own.start) < 0.002 else unsteady)
    if lasts and is_standard(own.start, standards) != is_standard(later, standards):
        if is_standard(own.start, standards):
            return Reading(opening, unsteady)
    elif _is_earth_fault(opening, rival) or _opening_is_likelier(own, later, len(phases)):
        is_fault = own.start > (_LIKELY_SWELL if lasts else 1) * later and not own.is_log
        return Reading(opening, unsteady if is_fault else doubt)
    if own.is_log and (own.start < DEAD * later or own.share(own.start) < 0.02):
        return _of_log(phases, rival)
    levels = [a if _near(a, b) else b for a, b in zip(opening, rival, strict=True)]
    return Reading(levels, f"it seems to start in a disturbance, at {own.start:.4g}")


def _unsteady(phases: Sequence[Trace]) -> str | None:
    steady = all(phase.steady_start for phase in phases)
    return None if steady else "it has under two steady cycles at its start"


def _is_earth_fault(before: list[float], after: list[float]) -> bool:
    """It lowers one phase and lifts the others."""
    pairs = list(zip(before, after, strict=True))
    return any(new < 0.9 * old for old, new in pairs) and any(new > 1.1 * old for old, new in pairs)


def _opening_is_likelier(own: Trace, rival: float, phases: int) -> bool:
    """Sags far outnumber swells, and a recorder that is triggered starts before its event."""
    cycles, share, is_log = len(own.levels), own.share(own.start), own.is_log
    if not own.clean_start:
        return not is_log and own.start > 1.25 * rival
    if is_log and (own.top > _HIGHEST_SWELL * own.start or not own.steady_start):
        return False
    if is_log and _near(own.start, own.end) and share > 0.02:
        return True  # an event may fill most of a log that starts and ends at nominal
    if own.start > rival:
        if own.start < 1.35 * rival:
            return cycles <= 8 * _CAPTURE_CYCLES or share > 0.04
        return not is_log or share > max(0.002, 40 / cycles)
    if is_log or not own.steady_end or share * cycles > _LONG_SAG_CYCLES:
        return not is_log
    prevails = own.share(rival) > share and (cycles > _CAPTURE_CYCLES or phases > 1)
    return not prevails and rival < _LIKELY_SWELL * own.start


def _starts_too_low(own: Trace) -> bool:
    """Whether no swell could explain the top, if the start were nominal."""
    returns = _near(own.start, own.end) and own.share(own.start) > 0.6
    return own.top > (1.5 if returns else 1) * _HIGHEST_SWELL * own.start


def _after_a_low_start(phases: Sequence[Trace]) -> Reading:
    levels = [own.prevailing() if _starts_too_low(own) else own.start for own in phases]
    energised = all(
        own.start < DEAD * own.top and own.share(level) * len(own.levels) >= 5
        for own, level in zip(phases, levels, strict=True)
    )
    return Reading(levels, None if energised else "it starts in a sag or an outage")


def _of_log(phases: Sequence[Trace], levels: Sequence[float]) -> Reading:
    settled = all(
        own.share(level) > 0.6 * np.mean(own.levels > DEAD * level)
        for own, level in zip(phases, levels, strict=True)
    )
    return Reading(levels, None if settled else "its level varies widely")


def _near(first: float, second: float) -> bool:
    return min(first, second) >= 0.91 * max(first, second)


def _balance(levels: Sequence[float]) -> float:
    return min(levels) / max(levels) if max(levels) else 0.0


def is_standard(level: float, standards: Sequence[float]) -> bool:
    return any(abs(level / standard - 1) < 0.035 for standard in standards)
