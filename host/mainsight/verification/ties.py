"""Searches for a signal that lands exactly midway between two neurons.

A board can only be given samples, and ordinary ones meet a tie too seldom to test how it is broken.
The host's build scouts for the signal because it is quick. It has no say in the right answer.
"""

import heapq

import numpy as np

from mainsight.arrays import Floats
from mainsight.model.model import Model
from mainsight.model.sizes import sizes_of
from mainsight.model.stages import stages_of
from mainsight.reference.arithmetic import Integer
from mainsight.reference.classifier import coordinates
from mainsight.sensor.host import Sensor
from mainsight.signals.adc import ideal_codes
from mainsight.signals.supply import draw_supply, log_uniform
from mainsight.verification.vectors import Vector

_SECONDS = 0.4
_SUPPLIES = 500
_FINALISTS = 8  # those that start farther from a tie seldom reach one
_NUDGES = 6000


def tie_vectors(model: Model) -> list[Vector]:
    """One vector, or none if the search fails, as it must for neurons that cannot tie."""
    scout, rng = _Scout(model), np.random.default_rng(0)
    supplies = (draw_supply(rng, model.rate_hz, model.line_hz, _SECONDS) for _ in range(_SUPPLIES))
    for wave in heapq.nsmallest(_FINALISTS, (supply.samples for supply in supplies), scout.gap):
        gap, noise = scout.gap(wave), rng.normal(size=wave.size)
        for _ in range(_NUDGES if gap < np.inf else 0):
            if gap == 0:
                return [scout.vector(wave)]
            nudged = wave + np.roll(noise, rng.integers(wave.size)) * log_uniform(rng, 1e-4, 1e-3)
            if (trial := scout.gap(nudged)) < gap:
                wave, gap = nudged, trial
    return []


class _Scout:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._level = sizes_of(model.design).nominal_level
        # Every network has the same search, so one tie tests them all.
        self._network = model.network("shape") or model.networks[-1]
        self._weights = np.array([neuron.weights for neuron in self._network.neurons], float)
        names = [stage.name for stage in stages_of(model)]
        self._features = [names.index(f"feature.{name}") for name in model.features]

    def vector(self, wave: Floats) -> Vector:
        return Vector("tie", ideal_codes(wave, self._model.adc_bits), self._level)

    def gap(self, wave: Floats) -> float:
        """How near the last window's winner comes to a tie with a lower neuron.

        The C starts from the last winner, so such a tie is one that every wrong rule gets wrong.
        """
        frame = self._model.design.frame_samples
        rows = Sensor(self._model, self._level).probe(self.vector(wave).codes, frame)
        features = rows[self._model.warmup_samples // frame : wave.size // frame, self._features]
        points = coordinates(self._network, self._model.features, features, Integer())
        # Exact in float64, and short of the squared distance by the same for every neuron.
        scores = (self._weights**2).sum(axis=1) - 2 * points @ self._weights.T
        last, scores = scores.argmin(axis=1)[:-1], scores[1:]
        lower = np.arange(len(self._weights)) < last[:, None]
        rivals, rest = np.where(lower, scores, np.inf), np.where(lower, np.inf, scores)
        gaps = np.abs(rivals.min(axis=1) - rest.min(axis=1))[(rest.argmin(1) == last) & (last > 0)]
        # A move changes the gap between two neurons by an even number.
        return float(gaps[gaps % 2 == 0].min(initial=np.inf))
