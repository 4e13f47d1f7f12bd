"""The self-organising map: the winner's neighbours learn with it (the paper's eq. 6)."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mainsight.arrays import Floats
from mainsight.errors import InputError
from mainsight.learning.competitive import EPOCHS, Layer, learning_rates
from mainsight.learning.neurons import (
    ONLINE_POINTS,
    as_points,
    one_thread,
    sample,
    score_blocks,
    squared_lengths,
    sum_by,
    winners,
)

Topology = Literal["grid", "hex", "random"]

# Distances on the map are in units of the lattice's spacing.
_ADJACENT = 1.5  # takes in a grid's diagonals (1.41), but not a hexagon's second ring (1.73)
_JITTER = 0.17  # on each axis; two neighbours then stay within 1 + 2·√2·0.17 < _ADJACENT
_LAST_RADIUS = 0.3


@dataclass(frozen=True)
class Map(Layer):
    """A layer whose neurons each have an (x, y) place on a sheet, listed row by row."""

    positions: Floats

    @property
    def adjacent(self) -> NDArray[np.bool_]:
        """Whether neurons i and j are neighbours on the sheet."""
        gaps = _gaps(self.positions)
        return (gaps > 0) & (gaps < _ADJACENT)

    def u_matrix(self) -> Floats:
        """Each neuron's mean distance to its neighbours in feature space: high between clusters."""
        heights: Floats = np.mean(_gaps(self.final), axis=1, where=self.adjacent)
        return heights

    def topographic_error(self, points: Floats) -> float:
        """The share of points whose two nearest neurons are not neighbours."""
        adjacent, torn = self.adjacent, 0
        for _, scores in score_blocks(points, self.final):
            first = scores.argmin(axis=1)
            scores[np.arange(len(scores)), first] = np.inf
            torn += int(np.sum(~adjacent[first, scores.argmin(axis=1)]))
        return torn / len(points)


@one_thread()
def train_som(
    points: ArrayLike,
    shape: tuple[int, int],
    seed: int,
    *,
    topology: Topology = "hex",
    epochs: int = EPOCHS,
    batch: bool | None = None,
) -> Map:
    """Trains a map of (rows, columns) neurons with a Gaussian neighbourhood that shrinks.

    `batch` chooses Kohonen's batch map over the online rule; by default large sets use it.
    """
    data, rng = as_points(points), np.random.default_rng(seed)
    positions = _lay_out(shape, topology, rng)
    initial = _lay_flat(sample(data, len(positions), rng), positions)
    weights, gaps = initial.copy(), _gaps(positions)
    in_batches = len(data) > ONLINE_POINTS if batch is None else batch
    rates = learning_rates(epochs)
    radii = np.geomspace(max(shape) / 2, _LAST_RADIUS, epochs)
    for epoch, (rate, radius) in enumerate(zip(rates, radii, strict=True), start=1):
        pull = np.exp(-0.5 * (gaps / radius) ** 2)
        if in_batches:
            _average(data if epoch == epochs else sample(data, len(weights), rng), weights, pull)
        else:
            _present(rng.permutation(data), weights, rate * pull)
    return Map(initial, weights, positions)


def _lay_out(shape: tuple[int, int], topology: Topology, rng: np.random.Generator) -> Floats:
    if topology not in get_args(Topology):
        raise InputError(f"The topology is grid, hex or random, not {topology!r}.")
    if min(shape) < 1 or max(shape) < 2:
        raise InputError(f"A map needs at least 1×2 neurons, not {shape[0]}×{shape[1]}.")
    row, column = np.indices(shape, dtype=np.float64).reshape(2, -1)
    if topology == "grid":
        return np.column_stack([column, row])
    positions = np.column_stack([column + row % 2 / 2, row * np.sqrt(3) / 2])
    if topology == "random":
        positions += rng.uniform(-_JITTER, _JITTER, positions.shape)
    return positions


def _lay_flat(points: Floats, positions: Floats) -> Floats:
    """Starts the sheet on the points' two main axes. From a random start it can stay twisted."""
    centre = points.mean(axis=0)
    _, sizes, axes = np.linalg.svd(points - centre, full_matrices=False)
    plane = sizes[:2, None] * axes[:2] / np.sqrt(len(points))
    spreads = positions.std(axis=0)
    sheet = (positions - positions.mean(axis=0))[:, np.argsort(-spreads)] / spreads.max()
    flat: Floats = centre + sheet[:, : len(plane)] @ plane
    return flat


def _gaps(rows: Floats) -> Floats:
    return np.sqrt(squared_lengths(rows[:, None] - rows))


def _present(points: Floats, weights: Floats, pull: Floats) -> None:
    for point in points:
        offsets = point - weights
        weights += pull[squared_lengths(offsets).argmin(), :, None] * offsets


def _average(points: Floats, weights: Floats, pull: Floats) -> None:
    """Moves each neuron to the mean of all points, weighted by their winners' pull on it."""
    won = winners(points, weights)
    mass = (pull @ np.bincount(won, minlength=len(weights)))[:, None]
    np.divide(pull @ sum_by(won, points, len(weights)), mass, out=weights, where=mass > 0)
