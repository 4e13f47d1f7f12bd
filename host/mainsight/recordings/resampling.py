"""Changes the sample rate of a stream, without making its sharp edges taller."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mainsight.recordings.recording import Samples

_MARGIN = 128  # samples at the slower rate; the filter is silent beyond this
_SHARP = 0.03  # of the nominal peak: a smaller second difference overshoots too little to matter
_REACH = 4  # samples at the slower rate; farther from an edge, the ripple is under 5 % of it
_STRAY = 0.5  # enough for a ring at a quarter of the rate that dies away within a few periods
_SLOPE_SAMPLES = 20  # of the output, on each side: too far apart for a spike to tilt the slope
_CHUNK = 1 << 17


def resampled(
    blocks: Iterator[Samples], length: int, ratio: float, peak: float | None
) -> Iterator[Samples]:
    """`blocks` hold `length` samples, and the result `ratio` times as many.

    A band-limited filter overshoots at a spike, by up to 27 %. That is taken out again, unless
    `peak`, the nominal peak, is None.
    """
    import soxr

    stream = soxr.ResampleStream(1, ratio, 1, dtype="float32")  # it works in that anyway
    margin = _margin(ratio)
    skip, count = round(margin * ratio), round(length * ratio)
    step = max(4 * margin, int(_CHUNK / max(1, ratio)))
    held, held_from, fed, done = np.empty(0), 0, 0, 0
    for chunk in (block[at : at + step] for block in blocks for at in range(0, len(block), step)):
        # The filter looks past both ends, where zeros would read as a transient.
        kept, last = len(held), fed + len(chunk) == length
        parts = [held if fed else _mirrored(chunk, margin)[::-1], chunk]
        if last:
            ending = np.concatenate([part[-margin - 1 :] for part in parts])
            parts.append(_mirrored(ending[::-1], margin))
        held = np.concatenate(parts, dtype=np.float32)
        output = stream.resample_chunk(held[kept:], last=last)
        if peak and len(output):
            _limit(output, done / ratio - held_from, ratio, held, _SHARP * peak)
        yield output[max(0, skip - done) : max(0, skip + count - done)].astype(np.float64)
        fed, done = fed + len(chunk), done + len(output)
        spent = max(0, int(done / ratio) - margin - held_from)
        held, held_from = held[spent:], held_from + spent


@lru_cache
def _margin(ratio: float) -> int:
    """Of the paddings that are long enough, the nearest to a whole number of output samples."""
    tried = math.ceil(_MARGIN / min(1, ratio)) + np.arange(64)
    return int(tried[np.abs((tried * ratio + 0.5) % 1 - 0.5).argmin()])


def _mirrored(samples: Samples, count: int) -> Samples:
    """The wave carried on from its first sample, backward, with the slope that it has there."""
    mirrored: Samples = 2 * samples[0] - samples[: count + 1].take(
        np.arange(1, count + 1), mode="clip"
    )
    return mirrored


def _limit(output: Samples, start: float, ratio: float, source: Samples, sharp: float) -> None:
    """Holds `output`, which begins at index `start` of `source`, near `source` at its edges."""
    stride = max(1, int(1 / ratio))
    coarse = source[::stride]
    bends = coarse[2:] + coarse[:-2]
    bends -= coarse[1:-1]
    bends -= coarse[1:-1]
    if not np.abs(bends, out=bends).max() > sharp:
        return
    edges = np.flatnonzero(bends > max(sharp, 5 * bends.sum() / len(bends)))
    if not len(edges):
        return
    # Each output sample within reach of an edge, once.
    reach = math.ceil(_REACH * max(1, ratio))
    centres = (((edges + 1) * stride - start) * ratio).astype(np.intp)
    stops = np.minimum(np.maximum(centres + reach + 1, 0), len(output))
    starts = np.maximum(centres - reach, np.concatenate([[0], stops[:-1]]))
    counts = np.maximum(stops - starts, 0)
    index = np.repeat(stops - counts.cumsum(), counts) + np.arange(counts.sum())
    low, high = _bounds(start + index / ratio, source, bends, ratio)
    output[index] = np.minimum(np.maximum(output[index], low), high)


def _bounds(
    places: Samples, source: Samples, bends: Samples, ratio: float
) -> tuple[Samples, Samples]:
    """The range of the samples around each place, allowing for the slope of the mains itself."""
    before: NDArray[np.intp] = places.astype(np.intp)
    stride, far = max(1, int(1 / ratio)), max(8, round(_SLOPE_SAMPLES / ratio))
    slope = source.take(before + far, mode="clip") - source.take(before - far, mode="clip")
    index = before + (np.arange(stride + 1) - (stride - 1) // 2)[:, None]
    around = source.take(index, mode="clip") + (places - index) * (slope / (2 * far))
    # Between two samples, a wave strays from them by as much as it keeps bending. A ring bends in
    # each of three pairs of samples that follow, and a spike has only two edges.
    pairs = np.maximum(bends[:-1], bends[1:])
    first, second, third = (pairs[at:].take(before // stride, mode="clip") for at in (0, 3, 6))
    stray = _STRAY * np.minimum(np.minimum(first, second), third)
    return around.min(axis=0) - stray, around.max(axis=0) + stray
