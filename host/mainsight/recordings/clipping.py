"""Tells a recorder's flat rail from the flat top that healthy mains often has."""

import math

import numpy as np

from mainsight.recordings.recording import runs
from mainsight.recordings.scan import Scan

_FLAT_TOP = 0.88  # a sine cut at this part of its peak has 5 % THD
_SPIKE = 2  # times the peak of the mains


def clipped_sides(scan: Scan, nominal: float) -> tuple[bool, bool]:
    """Whether the lowest sample is a rail, and whether the highest is."""
    low, high = _cut(scan, *scan.lowest), _cut(scan, *scan.highest)
    if low == high == 1 or _is_stepped(scan):
        return False, False
    lowest, highest = scan.lowest.value, scan.highest.value
    # Loads flatten both tops alike and only slightly, and have no liking for a converter's ends.
    up, down = highest - scan.offset, scan.offset - lowest
    flat_top = min(low, high) > _FLAT_TOP and abs(up - down) < 0.03 * up
    if flat_top and up < 1.05 * math.sqrt(2) * nominal:
        return low < 1 and _is_last_code(lowest), high < 1 and _is_last_code(highest)
    return _is_rail(low, lowest), _is_rail(high, highest)


def _is_stepped(scan: Scan) -> bool:
    """An inverter steps between its levels, but a cut sine has slopes."""
    cycle = scan.excerpt[: scan.meter.length]
    return len(np.unique(cycle)) <= max(3, len(cycle) // 12)


def _is_rail(cut: float, extreme: float) -> bool:
    return cut < (1 if _is_last_code(extreme) else 0.996)


def _cut(scan: Scan, extreme: float, place: range) -> float:
    """The part of a sine's peak at which a cut would be as long as the longest run at `extreme`.

    It is 1 where rounding alone explains the run.
    """
    block = scan.channel.fetch(place.start, place.stop)
    at_extreme = block == extreme
    if np.count_nonzero(at_extreme) < 3:
        return 1.0
    three = at_extreme[2:] & at_extreme[1:-1] & at_extreme[:-2]
    run = max(runs(at_extreme), key=len) if three.any() else range(0)
    period = scan.meter.length
    if not 0 < len(run) < period:
        return 1.0
    near = block[max(0, run.start - 2 * period) : run.stop + 2 * period]
    steps = np.diff(np.sort(near))
    step = steps.min(initial=np.inf, where=steps > 0)
    if abs(extreme - scan.offset) > _SPIKE * math.sqrt(2) * scan.top:
        # The mains under a spike moves on, as it did a cycle before, so its top is never flat.
        shift = -period if run.start >= period else period
        under = block[run.start + shift : run.stop + shift]
        if len(under) and np.ptp(under) > 3 * step:
            return 0.0
    cut = math.cos(math.pi * (len(run) - 1) / period)
    # A wave of few distinct values, such as a square one, says nothing of the converter's step.
    height = abs(extreme - scan.offset)
    return cut if (1 - cut) * height > 3 * min(step, height / 40) else 1.0


def _is_last_code(value: float) -> bool:
    """Whether `value` is full scale, or the end of the range of a converter of 8 bits or more."""
    size = abs(value)
    ends = [2**bits - last for bits in range(7, 32) for last in (0, 1)]
    return size == 0 or 0.992 <= size <= 1 or size in ends
