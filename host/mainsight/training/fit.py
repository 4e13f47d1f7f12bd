"""Scales features, trains neurons on them, and rounds the result to the integers of a network."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from mainsight.arrays import Floats
from mainsight.errors import InputError
from mainsight.learning.competitive import Layer, train_competitive
from mainsight.learning.lvq import train_lvq
from mainsight.learning.neurons import name_neurons, quantisation_error, winners
from mainsight.learning.som import Map, Topology, train_som
from mainsight.model.features import FEATURES, KURTOSIS_ONE, PAPER_FEATURES
from mainsight.model.method import Method
from mainsight.model.model import Model
from mainsight.model.network import (
    COORDINATE_LIMIT,
    GAIN_BITS,
    GROUPS,
    MAX_NEURONS,
    Group,
    Input,
    Network,
    Neuron,
)
from mainsight.model.rules import network_of, whole_window_networks
from mainsight.progress import Progress, silent
from mainsight.reference.arithmetic import Integer, Real
from mainsight.reference.classifier import coordinates, nearest
from mainsight.training.measure import Examples, Labels

_SPAN = COORDINATE_LIMIT / 3
"""The training set's widest coordinate. The rest of the range is for what lies far outside it."""

_BLUR = 0.1
"""In deviations of each feature, or units of kurtosis. One signal's examples are much alike."""

_REACH = (1.25, 2.0)
"""A neuron answers out to this many times the radius of its examples, if it has many and few."""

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
class NetworkFit:
    """A network, with the labelled points and the neurons as training saw them."""

    network: Network
    points: Floats
    labels: Labels
    layer: Layer

    @property
    def quantisation_error(self) -> float:
        return quantisation_error(self.points, self.layer.final)

    @property
    def topographic_error(self) -> float | None:
        return self.layer.topographic_error(self.points) if isinstance(self.layer, Map) else None


@dataclass(frozen=True)
class Fit:
    """A model, and how each network that was trained for it came about."""

    model: Model
    parts: tuple[NetworkFit, ...]

    @classmethod
    def of(cls, chain: Model, parts: Sequence[NetworkFit]) -> "Fit":
        """The signal chain of `chain`, with these networks alone."""
        ordered = sorted(parts, key=lambda part: GROUPS.index(part.network.group))
        return cls(replace(chain, networks=tuple(part.network for part in ordered)), tuple(ordered))

    @property
    def main(self) -> NetworkFit:
        """The one to draw: that which learned the most classes."""
        if not self.parts:
            raise InputError("The model already gave every example its label, so none was trained.")
        return max(self.parts, key=lambda part: len(set(part.labels)))


def fit_network(
    group: Group,
    examples: Examples,
    recipe: Recipe,
    default_neurons: int,
    features: Sequence[str],
    *,
    weights: Floats | None = None,
    progress: Progress = silent,
) -> NetworkFit:
    values = examples.columns(features)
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
    network = quantise(group, features, values, neurons, names[named], scale / spread)
    return NetworkFit(network, points, examples.labels, layer)


def fit_whole_windows(
    chain: Model,
    examples: Examples,
    recipe: Recipe,
    default_neurons: int,
    weights: Floats | None = None,
    progress: Progress = silent,
) -> Fit:
    """As the paper does it: its two features give each window one label."""
    part = fit_network(
        "shape",
        examples,
        recipe,
        default_neurons,
        PAPER_FEATURES,
        weights=weights,
        progress=progress,
    )
    networks = whole_window_networks(part.network.inputs, part.network.neurons)
    return Fit(replace(chain, networks=networks), (part,))


def points_of(network: Network, examples: Examples) -> Floats:
    """Where the sensor places each example among the neurons."""
    return coordinates(network, list(FEATURES), examples.features, Integer()).astype(np.float64)


def answers(network: Network, points: Floats) -> Labels:
    """What the sensor would call each point."""
    return nearest(network, points, Real())[2]


def weights_of(network: Network) -> Floats:
    return np.array([neuron.weights for neuron in network.neurons], dtype=np.float64)


def quantise(
    group: Group,
    features: Sequence[str],
    values: Floats,
    neurons: Floats,
    labels: Labels,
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
    return network_of(
        group,
        tuple(Input(features[i], int(offsets[i]), int(gains[i])) for i in order),
        tuple(
            Neuron(str(label), reach, tuple(row[order].astype(int).tolist()))
            for label, reach, row in zip(labels, reaches(points, weights), weights, strict=True)
        ),
    )


def reaches(points: Floats, weights: Floats) -> list[int]:
    """For each neuron, the squared distance past which a point is unknown."""
    won = winners(points, weights)
    distances = np.linalg.norm(points - weights[won], axis=1)
    radii = np.zeros(len(weights))
    np.maximum.at(radii, won, distances)
    # A neuron with few examples borrows the usual radius, or a share of the gap to the others.
    radii = np.maximum(radii, max(np.median(radii), _SPAN / 50))
    counts = np.maximum(np.bincount(won, minlength=len(weights)), _WELL_KNOWN)
    radii *= _REACH[0] + (_REACH[1] - _REACH[0]) * np.sqrt(_WELL_KNOWN / counts)
    return [min(round(radius**2), 2**32 - 1) for radius in radii]
