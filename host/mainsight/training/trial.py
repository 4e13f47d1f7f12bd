"""Scores a model of the built-in classes on synthetic signals that training did not draw."""

from dataclasses import dataclass

import numpy as np

from mainsight.model.model import Model
from mainsight.signals import disturbances
from mainsight.signals.adc import draw_codes
from mainsight.signals.paper import paper_signals
from mainsight.signals.supply import draw_supply, log_uniform
from mainsight.training.checks import event_types
from mainsight.training.fit import answers, points_of
from mainsight.training.paper import by_interval, measure_signals

_EACH = 100
_SECONDS = 1.0
_LEAST_PU = {
    disturbances.flicker: 0.02,
    disturbances.harmonics: 0.1,
    disturbances.impulsive: 0.2,
    disturbances.notch: 0.15,
    disturbances.oscillatory: 0.15,
}
"""That must be reported. Sizes are drawn up to three times as large."""
_BY_THRESHOLD = {"sag", "swell", "interruption", "frequency"}  # which a signal may also hold
_OWN_STREAM = 2  # training's generators are seeded with two numbers, and false alarms' end in 1


@dataclass(frozen=True)
class Score:
    label: str
    right: int
    signals: int


def try_sensor(model: Model, seed: int) -> list[Score]:
    """Of the types that neurons decide. A signal must raise its own, and no other of those."""
    scores = []
    for index, (add, least) in enumerate(_LEAST_PU.items()):
        rng, right = np.random.default_rng([seed, index, _OWN_STREAM]), 0
        for _ in range(_EACH):
            supply = draw_supply(rng, model.rate_hz, model.line_hz, _SECONDS)
            span = rng.uniform(0.25, 0.35), rng.uniform(0.7, 0.8)
            signal = add(rng, supply, span, log_uniform(rng, least, 3 * least))
            codes = draw_codes(rng, signal.samples, model.adc_bits)
            right += event_types(model, codes) - _BY_THRESHOLD == {signal.kind}
        scores.append(Score(signal.kind, right, _EACH))
    return scores


def try_paper(model: Model, seed: int) -> list[Score]:
    """Of the paper's classes, which label a whole window."""
    rng = np.random.default_rng([seed, 0, _OWN_STREAM])
    signals, _ = paper_signals(rng, model.rate_hz, model.line_hz, 4 * _EACH)
    examples, network = by_interval(measure_signals(model, signals)), model.networks[-1]
    right = answers(network, points_of(network, examples)) == examples.labels
    return [
        Score(str(label), int(right[own].sum()), int(own.sum()))
        for label in np.unique(examples.labels)
        for own in [examples.labels == label]
    ]
