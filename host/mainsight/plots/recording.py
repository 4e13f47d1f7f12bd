"""The lines of one channel. A long one is reduced to its envelope, so no spike is lost."""

import math
from collections.abc import Iterable

import numpy as np

from mainsight.arrays import envelope
from mainsight.model.model import Model
from mainsight.model.thresholds import PU
from mainsight.plots.events import ChannelLines, Line
from mainsight.sensor.feed import Feed
from mainsight.sensor.host import Reports
from mainsight.sensor.results import Source

_POINTS = 20_000


def channel_lines(
    feed: Feed, model: Model, played: Iterable[tuple[Source, Reports]]
) -> ChannelLines:
    found = feed.survey
    length = sum(map(len, feed.stretches))
    gap = np.full(1, np.nan), np.full(1, np.nan)

    def wave() -> Iterable[Line]:
        for stretch in feed.stretches:
            start = stretch.start
            for block in found.channel.blocks(stretch.start, stretch.stop):
                time_s = (start + np.arange(block.size)) / feed.rate_hz
                yield time_s, (block - found.offset) / (found.nominal * math.sqrt(2))
                start += block.size
            yield gap

    def rms() -> Iterable[Line]:
        offset_s = 0.0
        for source, reports in played:
            if source.offset_s != offset_s:
                offset_s = source.offset_s
                yield gap
            middles = reports.rms[:, 0] - model.warmup_samples - model.design.frame_samples / 2
            yield offset_s + np.maximum(middles, 0) / model.rate_hz, reports.rms[:, 1] / PU

    halves = int(length / feed.rate_hz * 2 * model.line_hz)
    return ChannelLines(found.channel.name, _reduced(wave(), length), _reduced(rms(), halves))


def _reduced(pieces: Iterable[Line], count: int) -> Line:
    step = count // _POINTS
    times, values = [np.empty(0)], [np.empty(0)]
    for time_s, value in pieces:
        if step > 2 and value.size:
            starts, extremes = envelope(value, step)
            time_s, value = time_s[starts].repeat(2), np.ravel(extremes, "F")
        times.append(time_s)
        values.append(value)
    return np.concatenate(times), np.concatenate(values)
