"""Tells from their samples which channels are in use, and which belong together as phases."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from mainsight.recordings.cycles import MAINS_HZ, PURE, median
from mainsight.recordings.frequency import is_other_line, strongest_tone_hz
from mainsight.recordings.nominal import DEAD
from mainsight.recordings.recording import BLOCK_SAMPLES, Channel, Samples
from mainsight.recordings.scan import Scan
from mainsight.recordings.selection import is_phase, says_voltage
from mainsight.recordings.units import volts_in

Group = Sequence[Scan]
"""The phases of a set, or one channel."""

HUM = "holds only hum, as an unused input does. Give --nominal and --line-hz to judge it."
_WEAK = "is far weaker than the others. Name it with --channel to use it."
_CURRENT = "behaves as a current does. Name it with --channel to use it."
_HINT = "If the line was dead, give --nominal and --line-hz."

_WEAKEST = 0.05  # of the strongest channel in the same unit
_LEAST_SUPPLY_VOLTS = 40
_NOISY = 0.28  # a signal-to-noise ratio of 11 dB; healthy mains has 20 dB or more
_TONE_BINS = 12  # four tones, each spread over three bins by the window
_FAINT_AND_NOISY = 0.02
_FAINT_AND_COARSE = 100  # steps of the converter; a small signal that is wanted is given more
_TURN = np.exp(2j * np.pi / 3)
_SEQUENCES = np.array([[1, _TURN, _TURN**2], [1, _TURN**2, _TURN]]) / 3


def why_no_mains(found: Scan, nominal: float | None) -> str | None:
    """None if the channel carries the mains. Where its level is known, a weak signal is no hum."""
    if found.frequency_hz and not _is_logic(found):
        return HUM if not nominal and _is_hum(found) else None
    if not found.stretches:
        return "has no samples: all are missing."
    if np.count_nonzero(found.cycles.rms >= 0) < 2:
        return "is too short to judge: it has no two whole cycles between its gaps."
    if found.lowest.value == found.highest.value:
        return f"has no mains in it: every sample is {found.lowest.value:g}. {_HINT}"
    longest = max(found.stretches, key=len)[:BLOCK_SAMPLES]
    rate_hz = found.meter.period * found.meter.hz
    hz = strongest_tone_hz(found.channel.fetch(longest.start, longest.stop), rate_hz)
    if hz and not MAINS_HZ[0] < hz < MAINS_HZ[1]:
        return (
            f"has no mains in it: its strongest tone is at {hz:.4g} Hz, "
            "not near 50 or 60 Hz. Check the sample rate."
        )
    if hz and np.nanmedian(found.cycles.rms) < found.channel.idle_rms:
        return HUM
    if nominal and not is_dead(found, nominal):
        return "has no mains in it: its noise or distortion is larger than its fundamental."
    return f"has no mains in it: nothing steady near 50 or 60 Hz. {_HINT}"


def _is_logic(found: Scan) -> bool:
    """A logic signal has two levels. So has a square-wave inverter, but on both sides of zero."""
    if found.impurity <= 0.1:
        return False
    levels = np.unique(found.excerpt)
    return len(levels) < 3 and abs(found.offset) > 0.25 * found.top


def _is_hum(found: Scan) -> bool:
    """Hum is mains that is sunk in noise, or that is faint and also noisy or coarse."""
    cycles, idle_rms = found.cycles, found.channel.idle_rms
    faint = found.top < idle_rms
    impurities = np.sort(cycles.impurity[found.strong])
    best = min(impurities[len(impurities) // 10], cycles.impurity[found.strong.argmax()])
    unit = found.channel.unit
    volts = found.top * (volts_in(unit) if unit else 1)
    if not faint and (best < 0.02 or volts > _LEAST_SUPPLY_VOLTS):
        return False
    if (cycles.rms[cycles.impurity < 1.5] > 10 * max(found.top / 2, idle_rms)).any():
        return False  # a part of a cycle shows the supply that the line has lost
    if not faint:
        return found.noise > _NOISY and not _has_only_tones(found)
    steps = np.diff(np.unique(found.excerpt))
    return bool(found.noise > _FAINT_AND_NOISY or np.nanmin(steps) * _FAINT_AND_COARSE > found.top)


def _has_only_tones(found: Scan) -> bool:
    """Whether what does not repeat is a few tones, such as interharmonics, and so is no noise."""
    change = np.nan_to_num(found.change)
    # What is slower than half the line frequency is drift, as of a floating input.
    power = np.abs(np.fft.rfft(change.ravel() * np.hanning(change.size))[len(change) // 2 :]) ** 2
    count = min(_TONE_BINS, len(power) // 10)
    return bool(np.sort(power)[::-1][:count].sum() > 0.8 * power.sum())


def is_dead(found: Scan, level: float) -> bool:
    """Whether the channel stays at the level of an outage."""
    rms = np.sort(found.cycles.rms[found.cycles.rms >= 0])
    return len(rms) > 1 and bool(rms[int(0.9 * len(rms))] < DEAD * level)


def sequences(phasors: ArrayLike) -> tuple[Samples, Samples]:
    """The positive and negative sequence of three phases in each cycle, in either order of them."""
    one, other = np.abs(_SEQUENCES @ np.asarray(phasors))
    return np.maximum(one, other), np.minimum(one, other)


def groups(
    scans: dict[Channel, Scan], named_sets: dict[Channel, list[Channel]]
) -> list[list[Channel]]:
    """Each channel in one group. Those that no name marks as phases must turn as three phases."""
    sets = list({id(p): p for c, p in named_sets.items() if c in scans}.values())
    others = [channel for channel in scans if channel not in named_sets]
    strongest = max((scans[channel].top for channel in others), default=0)
    # A third that is idle is a dead phase, but idle inputs may also stand among three live ones.
    queue = [c for c in others if len(others) == 3 or scans[c].top > _WEAKEST * strongest]
    while len(queue) >= 3:
        together = _turn_together([scans[channel] for channel in queue[:3]])
        sets += [queue[:3]] if together else []
        del queue[: 3 if together else 1]
    grouped = {channel for phases in sets for channel in phases}
    return sets + [[channel] for channel in others if channel not in grouped]


def _turn_together(phases: Group) -> bool:
    """With one phase dead the positive sequence is still twice the negative; with two, equal."""
    if len({phase.channel.unit for phase in phases}) > 1:
        return False
    positive, negative = sequences([phase.cycles.phasor for phase in phases])
    strong = positive > 0.3 * max(phase.top for phase in phases)
    return int(np.count_nonzero(strong & (positive > 1.7 * negative))) > 1


def why_unused(group: Group, others: Sequence[Group], line_hz: int) -> str | None:
    """None if the group is a supply. It and the `others` hold only channels with mains in them."""
    channel, top = group[0].channel, max(found.top for found in group)
    peers = [found for other in others for found in other]
    strongest = max((p.top for p in peers if p.channel.shown_unit == channel.shown_unit), default=0)
    if top < _WEAKEST * strongest and not _is_lower_voltage(group):
        return _WEAK
    if peers and all(is_other_line(found.frequency_hz or 0, line_hz) for found in group):
        return f"holds {110 - line_hz} Hz mains. Classify it on its own, with --channel."
    if not says_voltage(channel) and any(_is_current(own, peer) for own in group for peer in peers):
        return _CURRENT
    return None


def _is_lower_voltage(group: Group) -> bool:
    """One record may hold both 400 V and 220 kV. What a dead line picks up is never balanced."""
    channel, levels = group[0].channel, [median(s.cycles.rms[s.strong]) for s in group]
    if channel.rated:
        return max(levels) > 0.3 * channel.rated
    volts = max(levels) * (volts_in(channel.unit) or 1)
    sound = min(levels) > 0.8 * max(levels) and all(found.impurity < PURE for found in group)
    return is_phase(channel) and sound and volts > _LEAST_SUPPLY_VOLTS


def _is_current(own: Scan, voltage: Scan) -> bool:
    """A rectifier's current is nothing like a sine, and a fault's leaps as the voltage falls."""
    if own.impurity > 0.3 and voltage.impurity < PURE:
        return True
    rms, other = own.cycles.rms, voltage.cycles.rms
    leaps = (rms > 2.5 * rms[0]) & (own.cycles.impurity < 1)
    if not (own.cycles.hz[1] > 0 and leaps.any()):
        return False
    first = int(leaps.argmax())
    falls = other[first : first + 2].min() < 0.9 * other[max(0, first - 2)]
    return bool(falls and voltage.top < 2.2 * other[0])
