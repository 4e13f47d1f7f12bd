"""The rules that training gives each class. The model file holds them from then on."""

from collections.abc import Iterable, Sequence

from mainsight.model.features import WHOLE_WINDOW_FEATURES
from mainsight.model.network import Gauge, Group, Input, Network, Neuron, Rule, raised

# Each least size lies between what must be reported and what a network still calls healthy. So a
# condition that is near its least size is well inside its class, and its event does not chatter.
BUILT_IN: dict[Group, tuple[Rule, ...]] = {
    "level": (),
    "transient": (
        Rule("impulsive", "peak", 0.14, 1),
        Rule("oscillatory", "ring", 0.09, 1),
        Rule("phase_jump", "jump", 0.025, 1),
        Rule("unknown", "peak", 0.15, 1),
    ),
    "shape": (
        Rule("harmonics", "distortion", 0.087, 4),
        Rule("impulsive", "spike", 0.14, 5),
        Rule("notch", "depth", 0.09, 5),
        Rule("oscillatory", "ring", 0.1, 5),
        Rule("unknown", "peak", 0.15, 8),
    ),
    "modulation": (
        Rule("flicker", "modulation", 0.014, 7),
        Rule("unknown", "modulation", 0.014, 25),
    ),
}

BUILT_IN_CLASSES = {rule.label for rules in BUILT_IN.values() for rule in rules} | {"frequency"}

_OWN: dict[Group, tuple[Gauge, int]] = {
    "transient": ("peak", 1),
    "shape": ("peak", 5),
    "modulation": ("modulation", 7),
}


def network_of(
    group: Group, inputs: Sequence[Input], neurons: Sequence[Neuron], kept: Iterable[Rule] = ()
) -> Network:
    """With the rules in `kept`, and the usual one for each other class."""
    given = {rule.label: rule for rule in kept}
    sees_edges = any(item.feature in WHOLE_WINDOW_FEATURES for item in inputs)
    rules = [
        given.get(label) or (_whole_window_rule(label) if sees_edges else _rule(group, label))
        for label in raised(group, [neuron.label for neuron in neurons])
    ]
    return Network(group, tuple(inputs), tuple(neurons), tuple(rules), 4 if sees_edges else 10)


def whole_window_networks(
    inputs: Sequence[Input], neurons: Sequence[Neuron]
) -> tuple[Network, ...]:
    """Neurons that give a window one label name its level events, or else its shape."""
    return network_of("level", inputs, neurons), network_of("shape", inputs, neurons)


def _rule(group: Group, label: str) -> Rule:
    gauge, votes = _OWN[group]
    usual = {rule.label: rule for rule in BUILT_IN[group]}
    return usual.get(label, Rule(label, gauge, 0.0, votes))


def _whole_window_rule(label: str) -> Rule:
    """A transient stays in such a network's view for a whole window, so it gets several votes."""
    if label == "flicker":
        return Rule(label, "modulation", 0.0, 10)
    rule = _rule("shape", label)
    return Rule(
        label, rule.gauge, 0.09 if rule.label in ("impulsive", "notch", "oscillatory") else 0.0, 4
    )
