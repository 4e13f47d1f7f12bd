"""Fits a network to the built-in signals."""

import numpy as np

from mainsight.model.design import Design
from mainsight.model.method import Method
from mainsight.model.model import Model
from mainsight.progress import Progress, part, silent
from mainsight.signals.paper import paper_signals
from mainsight.training.fit import Fit, Recipe, fit_model
from mainsight.training.measure import untrained_model
from mainsight.training.paper import by_interval, measure_signals
from mainsight.training.synthetic import SIGNALS, synthetic_examples

NEURONS = 80
PAPER_SIGNALS = 720
PAPER_NEURONS = {Method.COMPETITIVE: 4, Method.SOM: 4, Method.LVQ: 8}


def train_sensor(design: Design, progress: Progress = silent) -> Model:
    """This is how the shipped models are made."""
    return fit_sensor(design, Recipe(), progress).model


def fit_sensor(design: Design, recipe: Recipe, progress: Progress, count: int = SIGNALS) -> Fit:
    """The built-in classes, from `count` signals."""
    blank = untrained_model(design)
    examples = synthetic_examples(blank, recipe.seed, count, part(progress, 0, 0.6))
    weights = np.ones(len(examples.labels))
    return fit_model(
        blank, examples, recipe, NEURONS, weights=weights, progress=part(progress, 0.6, 1)
    )


def fit_paper(design: Design, recipe: Recipe, progress: Progress) -> Fit:
    """The paper's four classes."""
    blank, rng = untrained_model(design), np.random.default_rng(recipe.seed)
    signals, _ = paper_signals(rng, design.rate_hz, design.line_hz, PAPER_SIGNALS)
    examples = by_interval(measure_signals(blank, signals))
    neurons, weights = PAPER_NEURONS[recipe.method], np.ones(len(examples.labels))
    return fit_model(blank, examples, recipe, neurons, weights=weights, progress=progress)
