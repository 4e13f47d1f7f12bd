"""Scales features, trains neurons on them, and rounds the result to the integers of a network."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from mainsight.arrays import Floats
from mainsight.errors import InputError
from mainsight.learning.competitive import Layer, train_competitive
from mainsight.learning.lvq import train_lvq
from mainsight.learning.neurons import name_neurons, quantisation_error, squared_lengths, winners
from mainsight.learning.som import Map, Topology, train_som
from mainsight.model.features import FEATURES, KURTOSIS_ONE, PAPER_FEATURES
from mainsight.model.method import Method
from mainsight.model.model import Model
from mainsight.model.network import (
    COORDINATE_LIMIT,
    GAIN_BITS,
    MAX_NEURONS,
    Input,
    Network,
    Neuron,
)
from mainsight.progress import Progress, silent
from mainsight.reference.arithmetic import Integer
from mainsight.reference.classifier import coordinates
from mainsight.training.measure import Examples

_SPAN = COORDINATE_LIMIT / 3
"""The training set's widest coordinate. The rest of the range is for what lies far outside it."""

_BLUR = 0.1
"""In deviations of each feature, or units of kurtosis. One signal's windows are much alike."""

_REACH = 2.0
"""A neuron answers out to this many times the radius of its own examples, if it has few."""

_WELL_KNOWN = 25
"""With more examples than this the radius is better known, and the margin on it shrinks."""


@dataclass(frozen=True)
class Recipe:
    """How to train. Without `neurons`, a count or (rows, columns), the data decides."""

    method: Method = Method.LVQ
    neurons: int | tuple[int, int] | None = None
    topology: Topology = "hex"
    seed: int = 0
    paper: bool = False
    """Whether to use only the paper's two features, unscaled as it has them."""

    def __post_init__(self) -> None:
        rows, across = self.shape(1)
        if min(rows, across) < 1 or rows * across > MAX_NEURONS:
            raise InputError(f"A network has 1 to {MAX_NEURONS} neurons, not {rows * across}.")

    def shape(self, default: int) -> tuple[int, int]:
        """A count becomes the squarest map that has exactly that many neurons."""
        count = default if self.neurons is None else self.neurons
        if isinstance(count, tuple):
            return count
        sides = range(1, math.isqrt(np.clip(count, 1, MAX_NEURONS)) + 1)
        rows = max(side for side in sides if count % side == 0)
        return rows, count // rows

    def count(self, default: int) -> int:
        return math.prod(self.shape(default))


@dataclass(frozen=True)
class Fit:
    """A model, with the labelled points and the neurons as training saw them."""

    model: Model
    points: Floats
    labels: NDArray[np.str_]
    layer: Layer

    @property
    def quantisation_error(self) -> float:
        return quantisation_error(self.points, self.layer.final)

    @property
    def topographic_error(self) -> float | None:
        return self.layer.topographic_error(self.points) if isinstance(self.layer, Map) else None


def fit_model(
    blank: Model,
    examples: Examples,
    recipe: Recipe,
    default_neurons: int,
    *,
    features: Sequence[str] = tuple(FEATURES),
    weights: Floats | None = None,
    progress: Progress = silent,
) -> Fit:
    """Gives the signal chain of `blank` a new network."""
    features = PAPER_FEATURES if recipe.paper else features
    values = columns(examples, features)
    centre, spread = values.mean(axis=0), np.maximum(values.std(axis=0), 1)
    if recipe.paper:
        centre, spread = np.zeros(2), np.full(2, KURTOSIS_ONE)
    points = (values - centre) / spread
    names, labels = np.unique(examples.labels, return_inverse=True)
    count, seed = recipe.count(default_neurons), recipe.seed

    layer: Layer
    if recipe.method is Method.LVQ:
        layer = train_lvq(
            points, labels, count, seed, weights=weights, blur=_BLUR, progress=progress
        )
        named, scale = layer.labels, layer.scale
    else:
        if recipe.method is Method.SOM:
            layer = train_som(points, recipe.shape(default_neurons), seed, topology=recipe.topology)
        else:
            layer = train_competitive(points, count, seed)
        named, scale = name_neurons(points, labels, layer.final), np.ones(len(features))
    neurons = layer.final * spread + centre
    network = quantise(features, values, neurons, names[named], scale / spread)
    return Fit(replace(blank, network=network), points, examples.labels, layer)


def columns(examples: Examples, features: Sequence[str]) -> Floats:
    return examples.features[:, [list(FEATURES).index(name) for name in features]].astype(float)


def points_of(model: Model, examples: Examples) -> Floats:
    """Where the sensor places each window among the model's neurons."""
    return coordinates(model, examples.features.astype(np.int64), Integer()).astype(np.float64)


def answers(network: Network, points: Floats) -> NDArray[np.str_]:
    """What the sensor would call each point."""
    weights = weights_of(network)
    won = winners(points, weights)
    reach = np.array([neuron.reach for neuron in network.neurons])[won]
    labels = np.array([neuron.label for neuron in network.neurons])[won]
    return np.where(squared_lengths(points - weights[won]) > reach, "unknown", labels)


def weights_of(network: Network) -> Floats:
    return np.array([neuron.weights for neuron in network.neurons], dtype=np.float64)


def quantise(
    features: Sequence[str],
    values: Floats,
    neurons: Floats,
    labels: Sequence[str] | NDArray[np.str_],
    scale: Floats,
) -> Network:
    """A network whose distance is the length of `(value - neuron) * scale`, up to a factor.

    `values` (the training set) and `neurons` are in the features' own units.
    """
    both = np.vstack([values, neurons])
    offsets = np.rint((both.min(axis=0) + both.max(axis=0)) / 2)
    factor = _SPAN / max((np.abs(both - offsets) * scale).max(), 1e-9)
    factor = min(factor, 32767 / 2**GAIN_BITS / scale.max())
    gains = np.rint(scale * factor * 2**GAIN_BITS)
    points, weights = ((rows - offsets) * gains / 2**GAIN_BITS for rows in (values, neurons))
    weights = np.rint(weights)

    # The C gives up on a neuron as soon as it is too far, so the widest features go first.
    order = np.argsort(-np.abs(weights - np.median(points, axis=0)).mean(axis=0), kind="stable")
    return Network(
        tuple(Input(features[i], int(offsets[i]), int(gains[i])) for i in order),
        tuple(
            Neuron(str(label), reach, tuple(row[order].astype(int).tolist()))
            for label, reach, row in zip(labels, reaches(points, weights), weights, strict=True)
        ),
    )


def reaches(points: Floats, weights: Floats) -> list[int]:
    """For each neuron, the squared distance past which a window is unknown."""
    won = winners(points, weights)
    distances = np.linalg.norm(points - weights[won], axis=1)
    radii = np.zeros(len(weights))
    np.maximum.at(radii, won, distances)
    # A neuron with few examples borrows the usual radius, or a share of the gap to the others.
    radii = np.maximum(radii, max(np.median(radii), _SPAN / 50))
    counts = np.maximum(np.bincount(won, minlength=len(weights)), _WELL_KNOWN)
    radii *= 1 + (_REACH - 1) * np.sqrt(_WELL_KNOWN / counts)
    return [min(round(radius**2), 2**32 - 1) for radius in radii]
