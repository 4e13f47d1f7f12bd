"""Gives each phase of a set its nominal level: one for all, where their scales are known alike."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mainsight.recordings.inputs import sequences
from mainsight.recordings.nominal import Reading, healthy_levels, is_standard, trace
from mainsight.recordings.recording import Channel
from mainsight.recordings.scan import Scan
from mainsight.recordings.selection import is_voltage
from mainsight.recordings.units import is_volts, volts_in

# The secondaries of voltage transformers, and low-voltage supplies (IEC 60038, ANSI C84.1).
_STANDARD_VOLTS = {
    50: (57.7, 63.5, 100, 110, 220, 230, 240, 380, 400, 415, 690),
    60: (66.4, 69.3, 100, 110, 115, 120, 127, 208, 220, 230, 240, 277, 347, 480, 600),
}


class Level(NamedTuple):
    rms: float
    doubt: str | None = None


def nominal_levels(phases: Sequence[Scan], live: Sequence[Scan], line_hz: int) -> list[Level]:
    """`phases` is a set or one channel, and `live` is those of them that carry the mains."""
    channel, traces = live[0].channel, list(map(trace, live))
    # A sound card's inputs each have a gain of their own, and its numbers are not volts.
    scaled = is_voltage(channel)
    standards = _standards(channel, line_hz)
    reading = healthy_levels(traces, standards if scaled else ())
    shared = _shared(reading, phases, live, standards)
    unequal = any(not 0.9 < level / shared < 1.1 for level in reading.levels)
    listed = ", ".join(f"{level:.4g}" for level in reading.levels)
    differ = f"its phases are at different levels, {listed}"
    if scaled or (unequal and is_standard(shared, standards)):
        sure = not unequal or (scaled and is_standard(shared, standards))
        return [Level(shared, reading.doubt or (None if sure else differ))] * len(phases)
    # Unequal gains, or a fault that lasts throughout? Only an event would mark the start as sound.
    uneventful = unequal and all(t.share(t.start) == 1 for t in traces)
    doubt = reading.doubt or (differ if uneventful else None)
    own = {found: Level(rms, doubt) for found, rms in zip(live, reading.levels, strict=True)}
    dead = Level(shared, "it is dead throughout, so its level is the other phases'")
    return [own.get(found, dead) for found in phases]


def _standards(channel: Channel, line_hz: int) -> list[float]:
    """The levels that the file's transformer rating suggests, and the usual voltages."""
    volts = volts_in(channel.unit) if is_volts(channel.unit) else 1
    rated = [channel.rated, channel.rated / math.sqrt(3)] if channel.rated else []
    return rated + [standard / volts for standard in _STANDARD_VOLTS[line_hz] if volts]


def _shared(
    reading: Reading, phases: Sequence[Scan], live: Sequence[Scan], standards: Sequence[float]
) -> float:
    levels = sorted(reading.levels)
    middle = levels[len(levels) // 2]
    if levels[0] > 0.9 * levels[-1] and len(live) == len(phases):
        return middle
    if len(phases) == 3:
        # A lost neutral or an earth fault moves every phase, but not the voltages between them.
        at_reading = np.logical_and.reduce(
            [
                np.abs(found.cycles.rms - level) <= 0.1 * level
                for found, level in zip(live, reading.levels, strict=True)
            ]
        )
        positive, negative = (part[at_reading][:25].sum() for part in sequences(phases))
        if negative < 0.04 * positive:
            return float(positive / min(25, at_reading.sum()) / math.sqrt(2))
    return next((level for level in (middle, *levels) if is_standard(level, standards)), middle)
