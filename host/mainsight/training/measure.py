"""Gets training features from the generated C, so that they are the ones a board computes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from mainsight.arrays import Codes, Floats
from mainsight.model.design import Design
from mainsight.model.features import (
    BURST_FEATURES,
    CYCLE_FEATURES,
    FEATURES,
    LEVEL_FEATURES,
    PAPER_FEATURES,
)
from mainsight.model.model import Model
from mainsight.model.network import GROUPS, Group, Input, Network, Neuron
from mainsight.model.rules import network_of
from mainsight.model.stages import stages_of
from mainsight.model.thresholds import PU
from mainsight.sensor.host import VERDICT_FIELDS, Sensor

Features = NDArray[np.int16]
"""One row for each example, with the columns of FEATURES. What was not measured is 0."""

Labels = NDArray[np.str_]


@cache
def _columns(names: tuple[str, ...]) -> NDArray[np.intp]:
    return np.array([list(FEATURES).index(name) for name in names], np.intp)


@dataclass(frozen=True)
class Examples:
    """What one group's network learns from."""

    features: Features
    labels: Labels

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def __len__(self) -> int:
        return len(self.labels)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def columns(self, names: Sequence[str]) -> Floats:
        return self.features[:, _columns(tuple(names))].astype(float)


@dataclass(frozen=True)
class Verdicts(Examples):
    """What a group's network saw and said, each time that it counted toward an event."""

    time_s: Floats
    """From the first code: when a transient began, or else when the verdict was given."""
    size_pu: Floats
    """By the gauge that a class of the user's would have."""
    strength: Floats
    """Of a transient, to tell it from the lesser ones around it."""


def usable_features(group: Group) -> list[str]:
    """Those that training may choose from."""
    return list(BURST_FEATURES if group == "transient" else CYCLE_FEATURES | LEVEL_FEATURES)


def untrained_model(design: Design) -> Model:
    """The signal chain with the paper's features, and a network that calls everything healthy."""
    from mainsight.model.filter_design import design_cumulant, design_filter  # loads SciPy

    filter_ = design_filter(design)
    network = _with_inputs(None, "shape", PAPER_FEATURES)
    return Model(design, filter_, design_cumulant(design, filter_), (network,))


def _with_inputs(network: Network | None, group: Group, features: Sequence[str]) -> Network:
    """Makes the C compute these features. They have no gain, so no verdict changes."""
    added = tuple(Input(f, 0, 0) for f in features if not network or f not in network.features)
    zeros = (0,) * len(added)
    if network is None:
        return network_of(group, added, [Neuron("healthy", 0, zeros)])
    neurons = tuple(replace(neuron, weights=neuron.weights + zeros) for neuron in network.neurons)
    return replace(network, inputs=network.inputs + added, neurons=neurons)


def with_every_feature(model: Model) -> Model:
    """It finds the same events. Such models share most of a build, so a new one runs at once."""
    return model.with_networks(
        *(_with_inputs(own, own.group, usable_features(own.group)) for own in model.networks)
    )


def _spread(model: Model, rows: NDArray[np.integer]) -> Features:
    features = np.zeros((len(rows), len(FEATURES)), np.int16)
    features[:, _columns(model.features)] = rows
    return features


class Meter:
    """Runs a model with every group, every usable feature and the paper's two.

    A group that the model lacks calls everything healthy.
    """

    def __init__(self, model: Model, *, blank: bool = False) -> None:
        """With `blank`, only the model's signal chain is used."""
        networks = [None if blank else model.network(group) for group in GROUPS]
        extra = {"level": PAPER_FEATURES}
        self.model = model.with_networks(
            *(
                _with_inputs(network, group, [*usable_features(group), *extra.get(group, ())])
                for network, group in zip(networks, GROUPS, strict=True)
            )
        )

    def verdicts(self, blocks: Iterable[Codes], level: int) -> dict[Group, Verdicts]:
        model, sensor = self.model, Sensor(self.model, level)
        rows = np.concatenate([found.verdicts for found in sensor.play(blocks, verdicts=True)])
        groups, times, labels, sizes, strengths = rows[:, : len(VERDICT_FIELDS)].T
        every = Verdicts(
            _spread(model, rows[:, len(VERDICT_FIELDS) :]),
            np.array(model.classes)[labels],
            *(times / model.rate_hz, sizes / PU, strengths / 1),
        )
        return {group: every[groups == index] for index, group in enumerate(GROUPS)}


@lru_cache(maxsize=16)
def _probed(model: Model) -> list[int]:
    """The columns of a probe's rows that hold the model's features."""
    names = [stage.name for stage in stages_of(model)]
    return [names.index(f"feature.{name}") for name in model.features]


def features_by_frame(model: Model, blocks: Iterable[Codes], level: int) -> tuple[Features, Floats]:
    """The model's features after each frame, and when it ends, in seconds from the first code."""
    columns, frame, sensor = _probed(model), model.design.frame_samples, Sensor(model, level)
    parts, codes = [], np.empty(0, np.uint16)
    for block in blocks:
        codes = np.concatenate([codes, block])
        whole = codes.size // frame * frame
        parts.append(sensor.probe(codes[:whole], frame)[:, columns])
        codes = codes[whole:]
    first = model.warmup_samples // frame
    rows = np.concatenate(parts)[first:]
    return _spread(model, rows), (first + 1 + np.arange(len(rows))) * frame / model.rate_hz
