"""What a user's classes have cost: false alarms, and ground taken from the built-in classes."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from mainsight.arrays import Codes
from mainsight.model.model import Model
from mainsight.model.network import Group
from mainsight.model.sizes import sizes_of
from mainsight.sensor.host import Sensor
from mainsight.sensor.results import EVENT_FIELDS
from mainsight.signals.adc import draw_codes
from mainsight.signals.disturbances import unsettled
from mainsight.signals.supply import draw_supply
from mainsight.training.fit import answers, points_of
from mainsight.training.kept import Arrays, kept_arrays
from mainsight.training.measure import Examples

_SUPPLIES = 300
_SECONDS = 1.0
_FEWEST_CHANGED = 0.01


@dataclass(frozen=True)
class FalseAlarms:
    """On synthetic healthy supplies, which no training used."""

    supplies: int
    by_type: dict[str, int]
    """How many of them raised an event of each type."""


@dataclass(frozen=True)
class Change:
    """This share of the built-in examples that the old model called `old` are now called `new`."""

    old: str
    new: str
    share: float


def false_alarms(model: Model, seed: int) -> FalseAlarms:
    def draw() -> Arrays:
        return {"codes": np.array([_healthy_codes(model, seed, n) for n in range(_SUPPLIES)])}

    supplies = kept_arrays("healthy", (model.design, seed), draw)["codes"]
    found = Counter(name for codes in supplies for name in event_types(model, codes))
    return FalseAlarms(_SUPPLIES, dict(sorted(found.items())))


def _healthy_codes(model: Model, seed: int, number: int) -> Codes:
    rng = np.random.default_rng([seed, number, 1])
    supply = draw_supply(
        rng, model.rate_hz, model.line_hz, _SECONDS, thd=rng.uniform(0, 0.05), farthest=0.03
    )
    return draw_codes(rng, unsettled(rng, supply, 0.2, 0.07).samples, model.adc_bits)


def event_types(model: Model, codes: Codes) -> set[str]:
    """Those that the codes raise on a calibrated sensor."""
    sensor = Sensor(model, sizes_of(model.design).nominal_level)
    events = sensor.process(codes, finish=True).events
    return {model.classes[index] for index in events[:, EVENT_FIELDS.index("type")]}


def changes(old: Model, new: Model, examples: dict[Group, Examples]) -> list[Change]:
    found = []
    for network in new.networks:
        shown, was = examples[network.group], old.network(network.group)
        before = (answers(was, points_of(was, shown)) if was else shown.labels).tolist()
        after, totals = answers(network, points_of(network, shown)).tolist(), Counter(before)
        found += [
            Change(then, now, count / totals[then])
            for (then, now), count in sorted(Counter(zip(before, after, strict=True)).items())
            if then not in (now, "unknown") and (was or now not in old.classes)
        ]
    return [change for change in found if change.share >= _FEWEST_CHANGED]
