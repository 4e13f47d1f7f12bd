"""Scales the features, and measures the distance to every neuron."""

from collections.abc import Sequence

import numpy as np

from mainsight.model.model import Model
from mainsight.model.network import COORDINATE_LIMIT, GAIN_BITS, Network
from mainsight.reference.arithmetic import Arithmetic, Array


def coordinates(network: Network, names: Sequence[str], features: Array, math: Arithmetic) -> Array:
    """`features` has a row for each point, and a column for each of `names`."""
    inputs = network.inputs
    picked: Array = features[:, [names.index(item.feature) for item in inputs]].astype(math.dtype)
    product = (picked - [item.offset for item in inputs]) * [item.gain for item in inputs]
    scaled = math.shift(math.see("classifier.product", product), GAIN_BITS)
    points: Array = np.clip(scaled, -COORDINATE_LIMIT, COORDINATE_LIMIT)
    return points


def distances(network: Network, points: Array) -> Array:
    """Squared, with a row for each point and a column for each neuron. Exact for integers."""
    weights = np.array([neuron.weights for neuron in network.neurons], np.float64)
    real = points.astype(np.float64)
    every = (real**2).sum(axis=1)[:, None] - 2 * real @ weights.T + (weights**2).sum(axis=1)
    squared: Array = every.astype(points.dtype)
    return squared


def nearest(network: Network, points: Array, math: Arithmetic) -> tuple[Array, Array, Array]:
    """Each point's squared distance, neuron and label. A tie goes to the lowest neuron."""
    every = math.see("classifier.distance", distances(network, points))
    winner, distance = every.argmin(axis=1), every.min(axis=1)
    reach = np.array([neuron.reach for neuron in network.neurons])[winner]
    labels = np.array([neuron.label for neuron in network.neurons])[winner]
    return distance, winner, np.where(distance > reach, "unknown", labels)


def classify(model: Model, network: Network, features: Array, math: Arithmetic) -> dict[str, Array]:
    """The network's stages, for each row of the model's features."""
    points = coordinates(network, model.features, features, math)
    distance, winner, labels = nearest(network, points, math)
    return {
        f"{network.group}.distance": distance,
        f"{network.group}.neuron": winner,
        f"{network.group}.label": np.array(list(map(model.classes.index, labels)), np.int64),
    }
