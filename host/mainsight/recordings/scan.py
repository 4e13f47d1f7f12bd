"""One pass over a channel, in bounded memory, that gathers every fact the survey needs."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mainsight.errors import InputError
from mainsight.progress import Progress, silent
from mainsight.recordings.cycles import PURE, CycleMeter, Cycles, join, median
from mainsight.recordings.recording import BLOCK_SAMPLES, MAX_GAPS, Channel, Samples, between, runs

_KEPT_CYCLES = 100_000  # half an hour; a longer channel is measured at evenly spread places
_LARGEST = 1e100  # its square, summed, is far from overflow


class Extreme(NamedTuple):
    value: float
    place: range
    """The block that holds it."""


@dataclass(frozen=True, eq=False)
class Scan:
    channel: Channel
    meter: CycleMeter
    stretches: list[range]
    """The unbroken runs of samples."""
    silence: int
    """How many zeros a recorder wrote before its first real sample."""
    lowest: Extreme
    highest: Extreme
    cycles: Cycles
    """The channels of one recording are measured at the same places, so their phasors compare."""

    @cached_property
    def top(self) -> float:
        """The highest RMS of mains: a level that lasts two cycles, or one cycle of a pure sine."""
        _, _, rms, _, impurity, hz = self.cycles
        lower, higher = np.minimum(rms[1:], rms[:-1]), np.maximum(rms[1:], rms[:-1])
        # The two edges of a burst of wild samples can look like two cycles of a poor sine.
        lasts = (hz[1:] > 0) & (lower > 0.5 * higher) & (impurity[1:] + impurity[:-1] < 0.7)
        return float(max(lower[lasts].max(initial=0), rms[impurity < PURE].max(initial=0)))

    @cached_property
    def strong(self) -> NDArray[np.bool_]:
        """Marks the cycles that show the supply itself, and no outage, hum or wild sample."""
        rms = self.cycles.rms
        return (self.cycles.impurity < 1) & (rms >= 0.4 * self.top) & (rms <= 1.3 * self.top)

    @cached_property
    def frequency_hz(self) -> float | None:
        """The meter's, if the channel ever has it. None unless much of its energy is in mains."""
        rms, hz = self.cycles.rms, self.cycles.hz[self.strong]
        energy = np.minimum(rms[rms > 0], self.top) ** 2
        if not energy[self.cycles.impurity[rms > 0] < 1].sum() > 0.25 * energy.sum():
            return None
        timed, pure = hz[hz > 0], self.cycles.impurity[self.strong] < PURE
        if (np.abs(timed / self.meter.hz - 1) < 0.01).any() or pure[:1].any():
            return self.meter.hz
        return median(timed) if len(timed) else self.meter.hz if pure.any() else None

    @cached_property
    def offset(self) -> float:
        """From the purest cycles, so that trapped charge and a ring-down do not count."""
        offsets, impurity = self.cycles.offset, self.cycles.impurity
        if self.frequency_hz:
            offsets = offsets[self.strong & (impurity <= 2 * impurity[self.strong].min() + 1e-3)]
        offsets = offsets[np.isfinite(offsets)]
        return median(offsets) if len(offsets) else 0.0

    @cached_property
    def impurity(self) -> float:
        """What is usual for the strong cycles of a channel that has mains."""
        return median(self.cycles.impurity[self.strong])

    @cached_property
    def excerpt(self) -> Samples:
        """Some cycles from where the mains is first strong."""
        start = int(self.cycles.start[self.strong.argmax()])
        return self.channel.fetch(start, min(start + 12 * self.meter.length, self.channel.length))

    @cached_property
    def change(self) -> Samples:
        """What does not repeat from one cycle of the excerpt to the next, a row for each."""
        samples, length = self.excerpt, self.meter.length
        period = self.meter.period * self.meter.hz / (self.frequency_hz or self.meter.hz)
        index = np.arange(max(0, int(len(samples) - 1 - period) // length * length))
        change = np.interp(index + period, np.arange(len(samples)), samples) - samples[index]
        return np.reshape(change, (-1, length))

    @cached_property
    def noise(self) -> float:
        """The RMS of what does not repeat, over the excerpt's."""
        change = self.change
        with np.errstate(all="ignore"):
            ratios = change.var(1) / self.excerpt[: change.size].reshape(change.shape).var(1)
        ratios = np.sort(ratios[np.isfinite(ratios)])
        return float(np.sqrt(ratios[len(ratios) // 4] / 2)) if len(ratios) else 0.0


def scan(channel: Channel, meter: CycleMeter, progress: Progress = silent) -> Scan:
    total = channel.length - sum(map(len, channel.pauses))
    step = max(16, BLOCK_SAMPLES // meter.length) * meter.length
    kept = max(8 * meter.length, step * _KEPT_CYCLES * meter.length // max(total, 1))
    lowest, highest = Extreme(np.inf, range(0)), Extreme(-np.inf, range(0))
    gaps, parts, done, silence = list(channel.pauses), list[Cycles](), 0, 0
    for place in channel.places(step):
        block = channel.fetch(place.start, place.stop)
        low, high = block.min(), block.max()
        if np.isnan(low):
            gaps += runs(np.isnan(block), place.start)
            if len(gaps) > MAX_GAPS:
                raise InputError(f"channel {channel.name} has over {MAX_GAPS:,} gaps.")
        if not done and (silence := _silence(block[: meter.length])):
            block, low = np.concatenate([np.full(silence, np.nan), block[silence:]]), np.nan
        if np.isnan(low):
            low, high = np.fmin.reduce(block), np.fmax.reduce(block)
        if max(-low, high) > _LARGEST:
            raise _too_large(channel, block, place.start, meter.period * meter.hz)
        if low < lowest.value:
            lowest = Extreme(float(low), place)
        if high > highest.value:
            highest = Extreme(float(high), place)
        parts.append(meter.measure(block[:kept] if done else block, place.start))
        done += len(place)
        progress(done / total)
    stretches = between(sorted(gaps, key=lambda gap: (gap.start, gap.stop)), channel.length)
    return Scan(channel, meter, stretches, silence, lowest, highest, join(parts))


def _silence(cycle: Samples) -> int:
    """The length of an opening run of zeros that is no zero crossing, and too short an outage."""
    count = int((cycle != 0).argmax()) if cycle[0] == 0 else 0
    if not 0 < count < len(cycle) / 2 or len(cycle) < 16:
        return 0
    jumps = abs(cycle[count]) > 3 * np.abs(np.diff(cycle[count : count + len(cycle) // 4])).max()
    return count if jumps or count > max(2, len(cycle) / 32) else 0


def _too_large(channel: Channel, block: Samples, start: int, rate_hz: float) -> InputError:
    index = int(np.argmax(np.abs(block) > _LARGEST))
    return InputError(
        f"channel {channel.name} has the value {block[index]:g} at sample {start + index} "
        f"({(start + index) / rate_hz:.4f} s). Correct it, or make it NaN to mark it as missing."
    )
