"""Plays a recording's channel through the meter.

The sensor's feed invents a lead-in and trims the resampler's overshoot, and both would show as
harmonics. This one gives the meter only the recording, in the finest codes that it takes.
"""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from mainsight.arrays import Codes, Floats
from mainsight.model.design import Design
from mainsight.model.meter_design import HIGHEST_ORDER, WORK_BITS
from mainsight.model.meter_rows import COLUMNS, INTERVAL_FLAGS, UNMEASURED, MeterSetup
from mainsight.progress import Progress
from mainsight.recordings.resampling import resampled
from mainsight.sensor.feed import Feed
from mainsight.sensor.meter import Meter, Words

_HIGHEST_PU = 8  # a higher peak is clipped, as making room for it would coarsen all the rest
_OVERSHOOT = 1.3  # of the resampler, at a step
_PASSBAND = 0.45  # of the recording's rate; the resampler is flat to here
_OPENING_S = 0.25


class Played(NamedTuple):
    intervals: list[dict[str, int]]
    windows: Words
    """Their columns up to `live`."""


def recording_design(line_hz: int) -> Design:
    return Design(line_hz, Design.for_line(line_hz).rate_hz, adc_bits=WORK_BITS)


class MeterFeed:
    def __init__(self, feed: Feed, design: Design) -> None:
        self.survey = survey = feed.survey
        self._design, self._ratio = design, design.rate_hz / feed.rate_hz
        # A sound card's first, silent samples are no part of the supply.
        silent = survey.stretches[0].start + survey.silence if survey.stretches else 0
        self._stretches = [range(max(run.start, silent), run.stop) for run in feed.stretches]
        peak = survey.nominal * math.sqrt(2)
        largest = max(survey.highest - survey.offset, survey.offset - survey.lowest, peak)
        room = _OVERSHOOT * min(largest, _HIGHEST_PU * peak)
        self._gain = min(design.nominal_peak_codes / peak, design.mid_code / room)
        self._frequency_hz = survey.frequency_hz or design.line_hz
        orders = _PASSBAND * feed.rate_hz / self._frequency_hz - 0.1  # the bin above counts too
        self.highest_order = min(HIGHEST_ORDER, int(orders))

    def play(self, setup: MeterSetup, progress: Progress) -> Played:
        level = round(self._gain * self.survey.nominal * 256)
        setup = setup._replace(level=level, highest_order=self.highest_order)
        meter = Meter(self._design).start(setup._replace(expected_uhz=self._opening_uhz(setup)))
        total = round(self.survey.channel.length * self._ratio)
        intervals, windows, clipped, position = [], [], set[int](), 0
        for stretch in self._stretches:
            start = max(round(stretch.start * self._ratio), position)
            # Phases with different gaps must still share a time base.
            late = round((stretch.start * self._ratio - start) * 2**16)
            skip, position = start - position, start
            for samples in self._blocks(stretch, clipped, setup.interval):
                rows = meter.process(self._codes(samples), skip=skip, readings=False)
                intervals += rows.intervals.tolist()
                windows.append(rows.windows[:, :5] + [0, late, 0, 0, 0])
                skip, position = 0, position + len(samples)
                progress(min(position / total, 1))
        # Rounding may leave a sample over, which is not a gap.
        skip = total - position if total > position + 1 else 0
        rows = meter.process(np.empty(0, np.uint16), skip=skip, finish=True)
        intervals += rows.intervals.tolist()
        named = [dict(zip(COLUMNS["intervals"], row, strict=True)) for row in intervals]
        for index in clipped.intersection(range(len(named))):
            named[index]["flags"] |= 1 << INTERVAL_FLAGS.index("clipped")
        return Played(named, np.concatenate([*windows, rows.windows[:, :5]]))

    def mean(self, bias: int) -> float:
        """An interval's `bias`, in pu of the nominal RMS."""
        codes = bias / 256 - self._design.mid_code
        return (self.survey.offset + codes / self._gain) / self.survey.nominal

    def _opening_uhz(self, setup: MeterSetup) -> int:
        """The frequency at the start, so that even the first window is locked."""
        overall = round(self._frequency_hz * 1e6)
        meter = Meter(self._design).start(
            setup._replace(expected_uhz=overall, interval=self._design.rate_hz)
        )
        for stretch in islice(self._stretches, 1):
            opening = stretch[: round(_OPENING_S * self._design.rate_hz / self._ratio)]
            codes = self._codes(np.concatenate(list(self._blocks(opening, set(), 1))))
            found = meter.process(codes, finish=True).column("intervals", "frequency_uhz")[0]
            overall = overall if found == UNMEASURED else int(found)
        return overall

    def _blocks(self, stretch: range, clipped: set[int], interval: int) -> Iterator[Floats]:
        """At the meter's rate. The intervals that reach the recorder's rail go into `clipped`."""
        survey = self.survey
        low = survey.lowest if survey.clipped_low else -math.inf
        high = survey.highest if survey.clipped_high else math.inf

        def watched() -> Iterator[Floats]:
            start = stretch.start
            for block in survey.channel.blocks(stretch.start, stretch.stop):
                if survey.clipped:
                    places = start + np.flatnonzero((block <= low) | (block >= high))
                    clipped.update(map(int, np.unique(places * self._ratio // interval)))
                start += len(block)
                yield block

        if self._ratio == 1:
            return watched()
        return resampled(watched(), len(stretch), self._ratio, peak=None)

    def _codes(self, samples: Floats) -> Codes:
        mid = self._design.mid_code
        codes = samples * self._gain
        codes += mid + 0.5 - self.survey.offset * self._gain
        return codes.clip(0, 2 * mid - 1, out=codes).astype(np.uint16)
