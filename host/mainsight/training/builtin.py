"""Fits the networks to the built-in signals."""

import numpy as np

from mainsight.model.design import Design
from mainsight.model.method import Method
from mainsight.model.model import Model
from mainsight.model.network import Group
from mainsight.progress import Progress, part, silent
from mainsight.signals.paper import paper_signals
from mainsight.training.fit import Fit, Recipe, fit_network, fit_whole_windows
from mainsight.training.measure import Examples, Meter, untrained_model
from mainsight.training.paper import by_interval, measure_signals
from mainsight.training.synthetic import SIGNALS, synthetic_examples

NEURONS: dict[Group, int] = {"transient": 64, "shape": 64, "modulation": 24}
INPUTS: dict[Group, tuple[str, ...]] = {
    "transient": (
        *("novelty_skewness", "novelty_kurtosis", "novelty_balance"),
        *("novelty_pitch", "novelty_snr", "ring_period", "ring_rebound"),
        *("novelty_slope_kurtosis", "novelty_slope_peak", "background", "elsewhere"),
        *("filtered_size", "filtered_ratio", "filtered_skewness", "filtered_kurtosis"),
        *("cover", "unexplained", "rescaled", "fading"),
        *("passed", "remains", "earlier", "next", "later", "level_step", "jump"),
    ),
    "shape": (
        *("thd", "noise", "steady_size", "steady_skewness", "steady_kurtosis", "steady_focus"),
        *("slope_ratio", "slope_skewness", "slope_kurtosis", "slope_contrast", "slope_peak"),
        *("edge_ratio", "edge_skewness", "edge_kurtosis", "edge_contrast", "edge_balance"),
        *("detail_skewness", "detail_kurtosis", "detail_contrast", "detail_pairing"),
        *("steady_period", "steady_rebound"),
        *("residual_ratio", "residual_kurtosis", "change_ratio", "edge_size"),
    ),
    "modulation": (
        *("noise", "noise_slowness", "swing_median", "swing_peak", "swing_kurtosis"),
        *("drift_skewness", "slow_step", "fast_step", "reversal", "swing_count"),
    ),
}
WEIGHTS: dict[Group, dict[str, float]] = {
    "transient": {"impulsive": 1.25, "oscillatory": 1.7, "phase_jump": 1.5},
    "shape": {"harmonics": 1.6, "oscillatory": 1.6, "unknown": 2, "healthy": 4.5},
    "modulation": {"flicker": 1.3},
}
"""Of a class's examples, where it is not 1. A short ring lies between several other classes, and
loses ground to each of them. Jumps have few examples, and a healthy shape is there all day."""
PAPER_SIGNALS = 720
PAPER_NEURONS = {Method.COMPETITIVE: 4, Method.SOM: 4, Method.LVQ: 8}


def train_sensor(design: Design, progress: Progress = silent) -> Model:
    """This is how the shipped models are made."""
    return fit_sensor(design, Recipe(), progress).model


def fit_sensor(design: Design, recipe: Recipe, progress: Progress, count: int = SIGNALS) -> Fit:
    """The built-in classes, from `count` signals."""
    meter = Meter(untrained_model(design), blank=True)
    examples = synthetic_examples(meter, recipe.seed, count, part(progress, 0, 0.6))
    return fit_groups(meter.model, examples, recipe, part(progress, 0.6, 1))


def fit_groups(
    chain: Model,
    examples: dict[Group, Examples],
    recipe: Recipe,
    progress: Progress = silent,
    inputs: dict[Group, tuple[str, ...]] = INPUTS,
) -> Fit:
    fits = [
        fit_network(
            *(group, examples[group], recipe, NEURONS[group], features),
            weights=np.array([WEIGHTS[group].get(label, 1.0) for label in examples[group].labels]),
            progress=part(progress, index / len(inputs), (index + 1) / len(inputs)),
        )
        for index, (group, features) in enumerate(inputs.items())
    ]
    return Fit.of(chain, fits)


def fit_paper(design: Design, recipe: Recipe, progress: Progress) -> Fit:
    """The paper's four classes."""
    blank, rng = untrained_model(design), np.random.default_rng(recipe.seed)
    signals, _ = paper_signals(rng, design.rate_hz, design.line_hz, PAPER_SIGNALS)
    examples = by_interval(measure_signals(blank, signals))
    neurons, weights = PAPER_NEURONS[recipe.method], np.ones(len(examples))
    return fit_whole_windows(blank, examples, recipe, neurons, weights, progress)
