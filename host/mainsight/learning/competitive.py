"""The competitive layer: only the winning neuron learns (the paper's eq. 5)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mainsight.arrays import Floats
from mainsight.errors import InputError
from mainsight.learning.neurons import (
    ONLINE_POINTS,
    as_points,
    one_thread,
    sample,
    spread_neurons,
    squared_lengths,
    sum_by,
    winners,
)

EPOCHS = 50
_FIRST_RATE = 0.9
_LAST_RATE = 0.01


@dataclass(frozen=True)
class Layer:
    """Neurons before and after training, one to a row."""

    initial: Floats
    final: Floats


def learning_rates(epochs: int) -> Floats:
    """Starts at the paper's 0.9 and falls: held there, a neuron just follows its last point."""
    if epochs < 1:
        raise InputError(f"Training needs at least 1 epoch, not {epochs}.")
    return np.geomspace(_FIRST_RATE, _LAST_RATE, epochs)


@one_thread()
def train_competitive(
    points: ArrayLike, neurons: int, seed: int, *, epochs: int = EPOCHS, batch: bool | None = None
) -> Layer:
    """Every neuron of the result wins at least one point.

    `batch` chooses k-means steps over the online Kohonen rule; by default large sets use them.
    """
    data, rng = as_points(points), np.random.default_rng(seed)
    if neurons < 1:
        raise InputError(f"A layer needs at least 1 neuron, not {neurons}.")
    initial = spread_neurons(data, neurons, rng)
    weights = initial.copy()
    in_batches = len(data) > ONLINE_POINTS if batch is None else batch
    for epoch, rate in enumerate(learning_rates(epochs), start=1):
        if in_batches:
            move_to_means(data if epoch == epochs else sample(data, neurons, rng), weights)
        else:
            _present(rng.permutation(data), weights, rate)
        if not in_batches or epoch in (epochs // 2, epochs):
            _revive(data, weights)
    return Layer(initial, weights)


def move_to_means(points: Floats, weights: Floats) -> None:
    """The Kohonen rule's resting place: each neuron goes to the mean of the points that it wins."""
    won = winners(points, weights)
    counts = np.bincount(won, minlength=len(weights))[:, None]
    np.divide(sum_by(won, points, len(weights)), counts, out=weights, where=counts > 0)


def _present(points: Floats, weights: Floats, rate: float) -> None:
    for point in points:
        offsets = point - weights
        winner = squared_lengths(offsets).argmin()
        weights[winner] += rate * offsets[winner]


def _revive(points: Floats, weights: Floats) -> None:
    """Moves each neuron that wins nothing onto the point that is served worst."""
    for _ in range(len(weights) + 1):  # a revived neuron keeps its point, so once each is enough
        won = winners(points, weights)
        wins = np.bincount(won, minlength=len(weights))
        if wins.all():
            return
        weights[wins.argmin()] = points[squared_lengths(points - weights[won]).argmax()]
    raise InputError(
        f"{len(weights)} neurons need as many clearly different points. "
        "Give more data, or use fewer neurons."
    )
