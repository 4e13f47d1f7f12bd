"""How little must change for a model's sensor to skip work. mainsight_rest.c says what it skips."""

from dataclasses import dataclass

from mainsight.model.features import SWING_FEATURES
from mainsight.model.model import Model

_PU_Q12 = 4096
_LEAST_TRANSIENT_PU = 0.04
"""mainsight_burst.c looks for nothing that differs from the steady wave by less."""
_SPAN_PER_MODULATION = 0.75
"""The modulation gauge reads at most 1.16 times the span of Urms(1/2), over its level."""
_WIDEST_SPAN = 0.02


@dataclass(frozen=True)
class Rest:
    """A limit of 0 means that the group never rests."""

    change: int = 0
    """Of any sample from one cycle to the next, Q12 pu."""
    span: int = 0
    """Of Urms(1/2) in the window, Q12 of its lowest."""
    settling_frames: int = 0
    """That the shape stays awake after its class has changed."""


def rest_of(model: Model) -> Rest:
    if any(network.sees_edges for network in model.networks):
        return Rest()
    shape = model.network("shape")
    rules = shape.rules if shape else ()
    change = min([_LEAST_TRANSIENT_PU, *(rule.least_pu / 2 for rule in rules)])
    settling = max([shape.hold_cycles if shape else 0, *(rule.votes for rule in rules)])
    return Rest(int(change * _PU_Q12), int(_span(model) * _PU_Q12), settling)


def _span(model: Model) -> float:
    """It is 0 if a smaller swing could change any event."""
    spans = [_WIDEST_SPAN]
    for network in model.networks:
        if network.group == "modulation":
            spans += [
                rule.least_pu * _SPAN_PER_MODULATION if rule.gauge == "modulation" else 0
                for rule in network.rules
            ]
        elif not SWING_FEATURES.isdisjoint(network.features):
            return 0
    return min(spans)
