"""The paper's training set: one point for each signal, labelled by the interval that it lies in."""

import numpy as np

from mainsight.arrays import Floats
from mainsight.model.features import FEATURES, KURTOSIS_ONE
from mainsight.model.model import Model
from mainsight.model.sizes import sizes_of
from mainsight.signals.adc import ideal_codes
from mainsight.signals.paper import BORDERS, class_names, interval_of
from mainsight.training.measure import Examples, Features, features_by_frame


def measure_signals(model: Model, signals: Floats) -> Features:
    """The features of the last window of each per-unit signal."""
    level = sizes_of(model.design).nominal_level
    codes = (ideal_codes(signal, model.adc_bits) for signal in signals)
    return np.array([features_by_frame(model, [each], level)[0][-1] for each in codes])


def by_interval(features: Features, borders: tuple[int, ...] = BORDERS) -> Examples:
    maxima = features[:, list(FEATURES).index("kurtosis_max")] / KURTOSIS_ONE
    return Examples(features, np.array(class_names(borders))[interval_of(maxima, borders)])
