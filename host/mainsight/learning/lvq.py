"""Supervised training: generalised learning vector quantisation with learned feature relevances.

A point's margin is (own - rival) / (own + rival), from its squared distances to the nearest neuron
of its own class and of any other (Sato and Yamada, 1995). It runs from -1 to 1, and is negative
when the point is classified rightly. Training lowers a sigmoid of it that grows steeper, and adds
neurons where the most is still lost.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mainsight.arrays import Floats
from mainsight.errors import InputError
from mainsight.learning.competitive import Layer, move_to_means
from mainsight.learning.neurons import (
    Integers,
    as_points,
    one_thread,
    sample,
    score_blocks,
    spread_neurons,
    squared_lengths,
    sum_by,
    winners,
)
from mainsight.progress import Progress, silent

_ROUNDS = 40
_GROWING_ROUNDS = 20
_STEPS = 150  # in a round, at most
_BATCH = 512
_FIRST_SHARE = 0.5  # of the new neurons are placed by k-means; the rest go where errors are
_STEEPNESS = (8.0, 100.0)
_RATE = (0.03, 0.002)  # in units of the points' spread
_TETHER = 0.005  # weight of the pull that keeps a neuron among its own points
_COVER = 0.001  # where classes are already apart, new neurons go to points far from any
_SCALE_RANGE = (0.25, 4.0)
_TINY = 1e-12
_FAR = np.float32(1e30)


@dataclass(frozen=True)
class Classifier(Layer):
    """Named neurons in the points' own units. Distance is the length of (point - neuron) * scale.

    `initial` has only the neurons that training began with, which are the first rows of `final`.
    """

    labels: Integers
    scale: Floats

    def predict(self, points: Floats) -> Integers:
        return self.labels[winners(points * self.scale, self.final * self.scale)]


@one_thread()
def train_lvq(
    points: ArrayLike,
    labels: ArrayLike,
    neurons: int,
    seed: int,
    *,
    weights: ArrayLike | None = None,
    start: tuple[Floats, Integers] | None = None,
    frozen: int = 0,
    pinned: NDArray[np.bool_] | None = None,
    blur: float = 0,
    progress: Progress = silent,
) -> Classifier:
    """Trains about `neurons` neurons: at least one for a class, and no more than it has points.

    `weights` says how much each point matters; by default every class matters equally. `start`
    gives neurons and their labels to go on from. `blur` is the deviation of noise that is added to
    points as they are drawn, which keeps borders from bending around single examples. The first
    `frozen` neurons of `start` stay put; if any do, so does the scale, and nothing is blurred.
    `pinned` then has a row for each label: where its new neurons keep the first neuron's weights.
    """
    data, rng = as_points(points), np.random.default_rng(seed)
    classes = np.asarray(labels)
    if classes.shape != (len(data),) or classes.dtype.kind not in "iu" or classes.min() < 0:
        raise InputError(f"Expected {len(data)} labels, each a whole number from 0 up.")
    mass = 1 / np.bincount(classes)[classes] if weights is None else np.asarray(weights, float)
    if mass.shape != classes.shape or not (np.isfinite(mass).all() and mass.min() > 0):
        raise InputError(f"Expected {len(data)} weights, each above 0.")

    initial, names = _first_neurons(data, classes, neurons, start, rng)
    if len(set(names)) == 1:
        return Classifier(initial, initial, names, np.ones(data.shape[1]))
    centre, spread = data.mean(axis=0), np.sqrt(data.var(axis=0).mean()) or 1.0
    trainer = (_Extender if frozen else _Trainer)(
        (data - centre) / spread, classes, mass, (initial - centre) / spread, names, frozen, pinned
    )
    schedule = zip(np.geomspace(*_STEEPNESS, _ROUNDS), np.geomspace(*_RATE, _ROUNDS), strict=True)
    for done, (steepness, rate) in enumerate(schedule):
        if 0 < done <= _GROWING_ROUNDS:
            spare = neurons - len(trainer.names)
            trainer.grow(-(-spare // (_GROWING_ROUNDS + 1 - done)), steepness)
        trainer.descend(_Pace(float(steepness), float(rate), blur / float(spread)), rng)
        progress((done + 1) / _ROUNDS)
    final = trainer.neurons.astype(np.float64) * spread + centre
    return Classifier(initial, final, trainer.names, trainer.scale.astype(np.float64))


def _first_neurons(
    points: Floats,
    labels: Integers,
    total: int,
    start: tuple[Floats, Integers] | None,
    rng: np.random.Generator,
) -> tuple[Floats, Integers]:
    """The given neurons, then k-means neurons for each class that has none."""
    neurons, names = start or (points[:0], labels[:0])
    missing = np.setdiff1d(labels, names)
    for label in missing:
        members = points[labels == label]
        share = int(_FIRST_SHARE * (total - (len(start[1]) if start else 0)) / len(missing))
        placed = np.unique(spread_neurons(members, max(1, share), rng), axis=0)
        for _ in range(10):
            move_to_means(sample(members, len(placed), rng), placed)
        neurons, names = np.vstack([neurons, placed]), np.append(names, [label] * len(placed))
    return neurons, names


class _Pace(NamedTuple):
    """Of one round."""

    steepness: float
    rate: float
    blur: float


class _Adam:
    """Turns gradients into steps of about unit size (Kingma and Ba, 2015)."""

    def __init__(self) -> None:
        self.mean: Floats = np.zeros(())
        self.power: Floats = np.zeros(())
        self.count = 0

    def step(self, gradient: Floats) -> Floats:
        self.count += 1
        self.mean = 0.9 * self.mean + 0.1 * gradient
        # One size for a whole row, so that a step keeps the gradient's direction.
        power = np.square(gradient).sum(axis=-1, keepdims=True) / gradient.shape[-1]
        self.power = 0.99 * self.power + 0.01 * power
        size = np.sqrt(self.power / (1 - 0.99**self.count)) + _TINY
        step: Floats = self.mean / size
        return step


class _Trainer:
    """Holds centred points of unit spread in float32, which halves the cost of matching them."""

    def __init__(
        self,
        points: Floats,
        labels: Integers,
        mass: Floats,
        neurons: Floats,
        names: Integers,
        frozen: int,
        pinned: NDArray[np.bool_] | None,
    ) -> None:
        self.points: NDArray[Any] = points.astype(np.float32)
        self.neurons: NDArray[Any] = neurons.astype(np.float32)
        self.labels, self.mass, self.names = labels, mass / mass.sum(), names
        self.scale = np.ones(points.shape[1], dtype=np.float32)
        self.frozen, self.pinned = frozen, pinned
        self._survey()

    def _match(self, points: NDArray[Any], labels: Integers) -> tuple[Integers, Floats]:
        """Each point's own and rival neurons, as (2, n), and its scaled offsets from them."""
        points = points * self.scale
        neurons: NDArray[Any] = self.neurons * self.scale
        is_own = np.arange(labels.max() + 1)[:, None] == self.names
        barred = np.where([~is_own, is_own], np.float32(np.inf), np.float32(0))
        pair = np.empty((2, len(points)), dtype=np.intp)
        for rows, scores in score_blocks(points, neurons):
            for side in range(2):
                pair[side, rows] = (barred[side].take(labels[rows], 0) + scores).argmin(axis=1)
        return pair, points - neurons.take(pair, axis=0)

    def _match_all(self) -> tuple[Integers, Floats]:
        """Each point's own and rival neurons, and its squared distances from them."""
        pair, offsets = self._match(self.points, self.labels)
        return pair, squared_lengths(offsets)

    def _survey(self) -> None:
        self.pair, (own, rival) = self._match_all()
        self.margins = (own - rival) / (own + rival + _TINY)
        # A border between two frozen neurons that is already right needs no more work.
        self.margins[(self.pair.max(axis=0) < self.frozen) & (self.margins < 0)] = -1
        self.typical = float(self.mass @ own) + _TINY
        self.remoteness = own / self.typical * (self.pair[0] >= self.frozen)

    def grow(self, count: int, steepness: float) -> None:
        """Adds a neuron on each of the `count` borders between two neurons that lose the most."""
        loss = self.mass * (_sigmoid(steepness * self.margins) + _COVER * self.remoteness)
        borders = self.pair[0] * len(self.names) + self.pair[1]
        totals = np.bincount(borders, loss)
        for border in np.argsort(-totals, kind="stable")[: max(0, count)]:
            members = np.flatnonzero((borders == border) & (loss > 0))
            if len(members) == 0:
                break
            label = self.labels[members[0]]
            if np.sum(self.names == label) < np.sum(self.labels == label):
                middle = np.average(self.points[members], axis=0, weights=loss[members])
                self.neurons = np.vstack([self.neurons, middle.astype(np.float32)])
                self.names = np.append(self.names, label)

    def descend(self, pace: _Pace, rng: np.random.Generator) -> None:
        """One round of mini-batches, which draws points near a border more often than the rest."""
        interest = _sigmoid(pace.steepness / 2 * self.margins)
        interest += self.mass @ interest / 2 + _TINY
        chance = self.mass * interest
        steps = int(np.clip(len(self.points) // 500, 40, _STEPS))
        size = min(_BATCH, 4 * len(self.points))
        batches = rng.choice(len(chance), (steps, size), p=chance / chance.sum())
        self._follow(batches, 1 / interest[batches], pace, rng)
        self._survey()

    def _follow(
        self, batches: Integers, masses: Floats, pace: _Pace, rng: np.random.Generator
    ) -> None:
        """Takes one step for each row of `batches`."""
        (steepness, rate, blur), neuron_steps, scale_steps = pace, _Adam(), _Adam()
        for batch, mass in zip(batches, masses, strict=True):
            points = self.points.take(batch, axis=0)
            points += blur * rng.standard_normal(points.shape, np.float32)
            by_neuron, by_scale = self._gradients(points, self.labels[batch], mass, steepness)
            self.neurons -= rate * neuron_steps.step(by_neuron) / self.scale
            logs = np.log(self.scale) - rate / 4 * scale_steps.step(by_scale)
            self.scale[:] = np.clip(np.exp(logs - logs.mean()), *_SCALE_RANGE)

    def _gradients(
        self, points: Floats, labels: Integers, mass: Floats, steepness: float
    ) -> tuple[Floats, Floats]:
        """Of the loss, by the scaled neurons and by the logarithms of the scale."""
        pair, offsets = self._match(points, labels)
        by_distance = _slopes(squared_lengths(offsets), mass, steepness)
        by_scale = np.einsum("sn,snd->d", by_distance, offsets**2)
        by_distance[0] += mass * _TETHER / self.typical
        pulls = (by_distance[..., None] * offsets).reshape(-1, offsets.shape[-1])
        return -sum_by(pair.ravel(), pulls, len(self.neurons)), by_scale


class _Extender(_Trainer):
    """Moves a few new neurons among many frozen ones, which each point is matched to only once.

    A score is a squared distance less the point's own squared length, which is the same for all.
    """

    @cached_property
    def _nearest_frozen(self) -> tuple[Integers, Floats]:
        old = slice(self.frozen)
        return _nearest(self._scores(self.points, self.labels, old, self._barred(old)))

    @cached_property
    def _lengths(self) -> Floats:
        return squared_lengths(self.points)

    def _barred(self, which: slice) -> Floats:
        is_own = self.names[which, None] == np.arange(self.labels.max() + 1)
        barred: Floats = np.array([~is_own, is_own]) * _FAR
        return barred

    def _scores(self, points: Floats, labels: Integers, which: slice, barred: Floats) -> Floats:
        """As (2, neurons, points): of each point's own neurons, and of its rivals."""
        neurons = self.neurons[which]
        scores: Floats = (barred + squared_lengths(neurons)[:, None]).take(labels, axis=2)
        scores += -2 * neurons @ points.T
        return scores

    def _match_all(self) -> tuple[Integers, Floats]:
        (pair, least), new = self._nearest_frozen, slice(self.frozen, None)
        if len(self.names) > self.frozen:
            which, best = _nearest(self._scores(self.points, self.labels, new, self._barred(new)))
            pair, least = np.where(best < least, which + self.frozen, pair), np.minimum(best, least)
        return pair, np.abs(least + self._lengths)

    def _follow(
        self, batches: Integers, masses: Floats, pace: _Pace, rng: np.random.Generator
    ) -> None:
        new, steps, masses = slice(self.frozen, None), _Adam(), masses.astype(np.float32)
        barred, neurons = self._barred(new), self.neurons[new]
        pinned = False if self.pinned is None else self.pinned[self.names[new]]
        for batch, mass in zip(batches, masses, strict=True):
            points, old = self.points.take(batch, axis=0), self._nearest_frozen[1].take(batch, 1)
            scores = self._scores(points, self.labels.take(batch), new, barred)
            least = np.minimum(scores.min(axis=1, initial=_FAR), old)
            by_distance = _slopes(np.abs(least + self._lengths.take(batch)), mass, pace.steepness)
            by_distance[0] += mass * (_TETHER / self.typical)
            own, rival = (scores == least[:, None]) * by_distance[:, None]
            pulls = own + rival
            neurons -= pace.rate * steps.step(pulls.sum(axis=1)[:, None] * neurons - pulls @ points)
            np.copyto(neurons, self.neurons[0], where=pinned)


def _nearest(distances: Floats) -> tuple[Integers, Floats]:
    """The index and value of the least along the middle axis, where `argmin` is slow."""
    least = distances.min(axis=1)
    numbers = np.arange(distances.shape[1], dtype=np.int16)[:, None]
    return ((distances == least[:, None]) * numbers).max(axis=1).astype(np.intp), least


def _slopes(distances: Floats, mass: Floats, steepness: float) -> Floats:
    """Of the loss, by each point's squared distances from its own neuron and its rival."""
    own, rival = distances
    total = own + rival + _TINY
    loss = _sigmoid(steepness * (own - rival) / total)
    slope = mass * steepness * loss * (1 - loss) * 2 / total
    slopes: Floats = np.array([rival, -own]) / total * slope
    return slopes


def _sigmoid(values: Floats) -> Floats:
    result: Floats = (1 + np.tanh(values / 2)) / 2
    return result
