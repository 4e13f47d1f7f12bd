"""One group's nearest-neuron classifier in integers, and the rules by which it raises events."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from mainsight.errors import InputError
from mainsight.model.features import BURST_FEATURES, FEATURES, WHOLE_WINDOW_FEATURES

Group = Literal["level", "transient", "shape", "modulation"]
GROUPS: tuple[Group, ...] = get_args(Group)
"""Those that can have a network, in the order of mainsight_group_t."""

Gauge = Literal["peak", "spike", "ring", "depth", "distortion", "modulation", "jump"]

RMS_TYPES = ("sag", "interruption", "swell")
"""The classes that the RMS thresholds decide."""

FIXED_CLASSES = ("healthy", *RMS_TYPES, "unknown")
"""Every model has these, in the order of the enum in mainsight_results.h."""

MAX_NEURONS = 1024
MAX_CLASSES = 64
MAX_LABEL_BYTES = 64

GAIN_BITS = 10
COORDINATE_LIMIT = 4095
"""Scaled features and weights stay within this, so 64 squared differences sum to under 2**32."""


class Input(Struct, frozen=True, forbid_unknown_fields=True):
    """A coordinate is `(feature - offset) * gain >> GAIN_BITS`, limited to COORDINATE_LIMIT."""

    feature: str
    offset: Annotated[int, Meta(ge=-32768, le=32767)]
    gain: Annotated[int, Meta(ge=0, le=32767)]


class Neuron(Struct, frozen=True, forbid_unknown_fields=True):
    label: str
    reach: Annotated[int, Meta(ge=0, lt=1 << 32)]
    """A point whose nearest neuron is farther than this, squared, is `unknown`."""
    weights: tuple[int, ...]


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    """A class begins an event once `votes` verdicts have found it at `least_pu` or more."""

    label: str
    gauge: Gauge
    """What its size measures."""
    least_pu: Annotated[float, Meta(ge=0, le=15)]
    votes: Annotated[int, Meta(ge=1, le=255)]


class Network(Struct, frozen=True, forbid_unknown_fields=True):
    group: Group
    inputs: tuple[Input, ...]
    neurons: tuple[Neuron, ...]
    rules: tuple[Rule, ...] = ()
    """One for each of `raised`. The level's network only names events, and has none."""
    hold_cycles: Annotated[int, Meta(ge=1, le=255)] = 10
    """An event ends when its class has been absent for this long."""

    def __post_init__(self) -> None:
        names = self.features
        allowed = [f for f in FEATURES if (f in BURST_FEATURES) == (self.group == "transient")]
        if not names or len(set(names)) < len(names) or set(names) - set(allowed):
            raise InputError(f"The {self.group} network's inputs must be distinct, from {allowed}.")
        if not 1 <= len(self.neurons) <= MAX_NEURONS:
            raise InputError(f"A network has 1 to {MAX_NEURONS} neurons, not {len(self.neurons)}.")
        for index, neuron in enumerate(self.neurons):
            check_label(neuron.label)
            if len(neuron.weights) != len(names):
                raise InputError(f"Neuron {index} needs one weight for each of the inputs.")
            if max(map(abs, neuron.weights)) > COORDINATE_LIMIT:
                raise InputError(
                    f"Neuron {index} has a weight beyond ±{COORDINATE_LIMIT}, "
                    "so its distances would not fit 32 bits."
                )
        needed = raised(self.group, [neuron.label for neuron in self.neurons])
        if sorted(rule.label for rule in self.rules) != needed:
            raise InputError(f"The {self.group} network needs one rule for each of {needed}.")

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(item.feature for item in self.inputs)

    @property
    def sees_edges(self) -> bool:
        return not WHOLE_WINDOW_FEATURES.keys().isdisjoint(self.features)

    def collapsed(self) -> list[int]:
        """Neurons that can never win, because an earlier one has the same integer weights."""
        weights = [neuron.weights for neuron in self.neurons]
        return [index for index, own in enumerate(weights) if weights.index(own) < index]


def raised(group: Group, labels: list[str]) -> list[str]:
    """The classes for which a network with neurons of these labels raises events."""
    return [] if group == "level" else sorted({*labels} - {*FIXED_CLASSES} | {"unknown"})


def check_label(label: str) -> None:
    if not label.isprintable() or not 0 < len(label.encode()) <= MAX_LABEL_BYTES:
        raise InputError(
            f"The label {label!r} must be printable text of 1 to {MAX_LABEL_BYTES} bytes."
        )
