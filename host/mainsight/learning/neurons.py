"""What every network shares: finding the nearest neuron, placing neurons and naming them.

Points are an (n, d) array of features that are already scaled; neurons are a (k, d) array.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from mainsight.arrays import Floats
from mainsight.errors import InputError

Integers = NDArray[np.integer[Any]]

ONLINE_POINTS = 2000
"""The online rule takes one Python step for each point, so larger sets are trained in batches."""

_BLOCK_SCORES = 1 << 16  # a block of scores stays in the processor's cache
_SAMPLE_PER_NEURON = 100
_TRIALS = 4


@contextmanager
def one_thread() -> Iterator[None]:
    """BLAS rounds differently on several threads, which would change the trained network."""
    with threadpool_limits(1, user_api="blas"):
        yield


def as_points(values: ArrayLike) -> Floats:
    points = np.asarray(values, dtype=np.float64)
    if points.ndim != 2 or points.size == 0:
        raise InputError(f"Expected one row of features for each point, not shape {points.shape}.")
    if not np.isfinite(points).all():
        row, column = np.argwhere(~np.isfinite(points))[0]
        raise InputError(f"Feature {column} of point {row} is {points[row, column]}. Remove it.")
    return points


def squared_lengths(vectors: Floats) -> Floats:
    lengths: Floats = np.einsum("...i,...i->...", vectors, vectors)
    return lengths


def score_blocks(points: Floats, neurons: Floats) -> Iterator[tuple[slice, Floats]]:
    """Blocks of rows, each with scores that rank the neurons as distance does, lowest first."""
    origin = neurons[0]  # features far from zero would otherwise lose their digits
    shifted = neurons - origin
    slopes, offsets = np.ascontiguousarray(-2 * shifted.T), squared_lengths(shifted)
    step = max(1, _BLOCK_SCORES // len(neurons))
    for first in range(0, len(points), step):
        rows = slice(first, first + step)
        scores = (points[rows] - origin) @ slopes
        scores += offsets
        yield rows, scores


def winners(points: Floats, neurons: Floats) -> Integers:
    """The index of each point's nearest neuron. Ties go to the lowest."""
    return np.concatenate([scores.argmin(axis=1) for _, scores in score_blocks(points, neurons)])


def distances(points: Floats, neurons: Floats) -> Floats:
    """From each point to its nearest neuron."""
    return np.sqrt(squared_lengths(points - neurons[winners(points, neurons)]))


def quantisation_error(points: Floats, neurons: Floats) -> float:
    """The mean distance from a point to its nearest neuron."""
    return float(distances(points, neurons).mean())


def sum_by(index: Integers, rows: Floats, count: int) -> Floats:
    """Adds up the rows that share each index from 0 to `count` - 1."""
    width = rows.shape[1]
    cells = np.arange(count * width).reshape(count, width).take(index, axis=0)
    sums = np.bincount(cells.ravel(), rows.ravel(), count * width)
    return np.asarray(sums, np.float64).reshape(count, width)


def sample(points: Floats, neuron_count: int, rng: np.random.Generator) -> Floats:
    """Enough of the points to place the neurons roughly."""
    size = _SAMPLE_PER_NEURON * neuron_count
    return points if len(points) <= size else points[rng.integers(len(points), size=size)]


def spread_neurons(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Starting neurons on points that lie far apart (greedy k-means++)."""
    pool = sample(points, count, rng)
    chosen = [rng.integers(len(pool))]
    gaps = squared_lengths(pool - pool[chosen])
    for _ in range(count - 1):
        tried = rng.choice(len(pool), _TRIALS, p=gaps / gaps.sum() if gaps.any() else None)
        outcomes = np.minimum(gaps, [squared_lengths(pool - point) for point in pool[tried]])
        best = outcomes.sum(axis=1).argmin()
        chosen.append(tried[best])
        gaps = outcomes[best]
    return pool[chosen]


def name_neurons(points: Floats, labels: Integers, neurons: Floats) -> Integers:
    """The commonest label among the points that each neuron wins.

    A neuron that wins none takes the label of the point nearest to it.
    """
    votes = np.zeros((len(neurons), labels.max() + 1), dtype=np.int64)
    np.add.at(votes, (winners(points, neurons), labels), 1)
    return np.where(votes.any(axis=1), votes.argmax(axis=1), labels[winners(neurons, points)])
