"""Adds the user's examples to one trained network without making it forget.

The old neurons stay where they are. New ones are trained on the user's examples together with
built-in ones that keep their old answers, so that a new class takes only the ground that it needs.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from mainsight.arrays import Floats
from mainsight.errors import InputError
from mainsight.learning.lvq import train_lvq
from mainsight.learning.neurons import Integers, spread_neurons, squared_lengths, winners
from mainsight.model.network import (
    COORDINATE_LIMIT,
    GAIN_BITS,
    MAX_NEURONS,
    Input,
    Network,
    Neuron,
)
from mainsight.model.rules import network_of
from mainsight.progress import Progress, silent
from mainsight.training.fit import NetworkFit, Recipe, answers, points_of, reaches, weights_of
from mainsight.training.measure import Examples, Labels, usable_features

NEURONS_PER_CLASS = 12
_CLASS_WEIGHT = 0.12  # of each class of the user's, against all the built-in examples together
_MARGIN = 1.5  # an old neuron's reach grows to this many times the distance of a user's example
_HEALTHY_WEIGHT = 3  # a false alarm costs more than a wrong name
_RADIUS = 1.25  # of a new class around its examples, in their usual distance from each other
_LIKELY = 3000  # points that stand for a new class
_COMPARED_CASES = 50
_MOST_NEW_INPUTS = 3  # for each new class
_TELLING = 0.4  # a new input must put this share of a class's neighbours outside its range
_STRESS = 1.7  # of a new input, against an old one


def extend_network(
    old: Network,
    cases: Sequence[Examples],
    rehearsal: Examples,
    recipe: Recipe,
    progress: Progress = silent,
) -> NetworkFit:
    """`cases` has each recording's or event's examples. The recipe's neurons are the new ones."""
    rng, own = np.random.default_rng(recipe.seed), Examples.joined(cases)
    had = {"healthy", *(neuron.label for neuron in old.neurons)}
    old_inputs = len(old.inputs)
    for label in sorted(set(own.labels) - had):
        old = _with_telling_inputs(old, own[own.labels == label], rehearsal, rng)
    points = points_of(old, own)
    case_of = np.repeat(np.arange(len(cases)), list(map(len, cases)))
    wrong = answers(old, points) != own.labels
    taught = np.unique(own.labels[wrong]).tolist()
    count = recipe.count(NEURONS_PER_CLASS * len(taught) or 1)
    if len(old.neurons) + count > MAX_NEURONS:
        raise InputError(f"That would make over {MAX_NEURONS} neurons. Give fewer with --neurons.")

    # The old neurons stand in for the examples of any class that is not built in.
    known = np.vstack([points_of(old, rehearsal), np.repeat(weights_of(old), 10, axis=0)])
    known_labels = answers(old, known)
    known, known_labels = (column[known_labels != "unknown"] for column in (known, known_labels))
    kept = np.ones(len(known), bool)
    start, start_names = weights_of(old), [neuron.label for neuron in old.neurons]
    won = winners(known, start)
    lessons = []
    for label in np.unique(own.labels).tolist():
        members = points[own.labels == label]
        if label not in had:
            members, claimed = _widened(old, members, case_of[own.labels == label], known, rng)
            kept &= ~claimed
            # An old neuron that has lost most of its examples goes over to the new class.
            for index in np.flatnonzero(np.bincount(won, claimed - 0.5) > 0):
                start_names[index] = label
        mass = _CLASS_WEIGHT * len(known) / len(members) if label in taught else 1
        lessons.append((members, np.full(len(members), label), np.full(len(members), mass)))
    known, known_labels = known[kept], known_labels[kept]
    lessons.append((known, known_labels, np.where(known_labels == "healthy", _HEALTHY_WEIGHT, 1)))
    everything, labels, weights = (np.concatenate(column) for column in zip(*lessons, strict=True))

    for label in taught:
        share = max(1, count // 2 // len(taught))
        seeds = np.unique(spread_neurons(points[wrong & (own.labels == label)], share, rng), axis=0)
        start, start_names = np.vstack([start, seeds]), start_names + [label] * len(seeds)
    names = np.unique([*start_names, *labels])
    # An old class's neuron that moved along a new input would win all that lies far out on it.
    pinned = np.outer(np.isin(names, list(had)), np.arange(len(old.inputs)) >= old_inputs)
    layer = train_lvq(
        everything,
        np.searchsorted(names, labels),
        len(old.neurons) + count,
        recipe.seed,
        weights=weights,
        start=(start, np.searchsorted(names, start_names)),
        frozen=len(old.neurons),
        pinned=pinned,
        progress=progress,
    )
    network = _with_neurons(old, layer.final, names[layer.labels], everything, labels)
    return NetworkFit(network, points, own.labels, layer)


def _with_telling_inputs(
    old: Network, members: Examples, rehearsal: Examples, rng: np.random.Generator
) -> Network:
    """Adds the features that set a new class apart from the built-in examples that are like it.

    Every old neuron gets the same weight for them, so none of its borders moves. Only a kind of sag
    or swell may depend on the level.
    """
    taken = {*old.features, *(() if old.group == "level" else ("lowest", "highest"))}
    unused = [name for name in usable_features(old.group) if name not in taken]
    if old.sees_edges or not unused:
        return old
    known, drawn = points_of(old, rehearsal), members[rng.integers(len(members), size=500)]
    ours, theirs = (
        drawn.columns(unused),
        rehearsal[winners(points_of(old, drawn), known)].columns(unused),
    )
    spread = np.sqrt(ours.var(axis=0) + theirs.var(axis=0) / 8) + 1
    low, high = np.percentile(ours, [5, 95], axis=0)
    apart = ((theirs < low) | (theirs > high)).mean(axis=0)
    chosen = [
        i for i in np.argsort(-apart, kind="stable")[:_MOST_NEW_INPUTS] if apart[i] > _TELLING
    ]

    # One deviation of each counts for more than one of an old input does among a neuron's examples.
    won = winners(known, weights_of(old))
    scatter = (known - weights_of(old)[won]).std()
    gains = np.minimum(_STRESS * scatter / spread * 2**GAIN_BITS, 32767)
    inputs = tuple(
        Input(unused[i], round(np.median(theirs[:, i])), round(gains[i])) for i in chosen
    )
    neurons = tuple(replace(n, weights=n.weights + (0,) * len(inputs)) for n in old.neurons)
    wider = replace(old, inputs=old.inputs + inputs, neurons=neurons)
    farthest = squared_lengths(points_of(wider, rehearsal)[:, len(old.inputs) :]).max()
    neurons = tuple(replace(n, reach=min(n.reach + round(farthest), 2**32 - 1)) for n in neurons)
    return replace(wider, neurons=neurons)


def _widened(
    old: Network, points: Floats, case_of: Integers, known: Floats, rng: np.random.Generator
) -> tuple[Floats, NDArray[np.bool_]]:
    """A new class's points with likely others, and the built-in examples that lie among them.

    The step from one example to the nearest of another recording shows how the class varies. So a
    narrow class, such as one machine's ring, takes a corner of the class that it was mistaken for,
    and a broad one takes most of it. Neither takes what was healthy, unless an example does.
    """
    cases = rng.permutation(np.unique(case_of))[:_COMPARED_CASES]
    if len(cases) < 2:
        return points, np.zeros(len(known), bool)
    steps = []
    for case in cases:
        inside, outside = points[case_of == case], points[case_of != case]
        steps.extend(outside[winners(inside, outside)] - inside)
    drawn = rng.choice(points, _LIKELY)
    likely = drawn + rng.normal(size=(_LIKELY, 1)) * rng.choice(steps, _LIKELY)
    likely = likely[answers(old, likely) != "healthy"]

    radius = _RADIUS * np.median(np.linalg.norm(steps, axis=1))
    distinct = np.unique(drawn, axis=0)
    were, called = answers(old, known), answers(old, distinct)
    claimed = np.isin(were, np.setdiff1d(called, "healthy"))
    if claimed.any():
        nearest = winners(known[claimed], distinct)
        is_near = squared_lengths(known[claimed] - distinct[nearest]) < radius**2
        claimed[claimed] = is_near & (were[claimed] == called[nearest])
    return np.vstack([drawn, likely, known[claimed]]), claimed


def _with_neurons(
    old: Network, final: Floats, names: Labels, points: Floats, labels: Labels
) -> Network:
    weights = np.clip(np.rint(final), -COORDINATE_LIMIT, COORDINATE_LIMIT)
    won = winners(points, weights)
    right = names[won] == labels
    reach = reaches(points[right], weights)
    needed = np.zeros(len(weights))
    np.maximum.at(needed, won[right], squared_lengths(points - weights[won])[right])
    for index, neuron in enumerate(old.neurons):
        widened = min(round(_MARGIN**2 * needed[index]), 2**32 - 1)
        reach[index] = neuron.reach if needed[index] <= neuron.reach else widened
    rows = zip(names.tolist(), reach, weights.astype(int).tolist(), strict=True)
    neurons = [Neuron(name, far, tuple(row)) for name, far, row in rows]
    return replace(
        network_of(old.group, old.inputs, neurons, old.rules), hold_cycles=old.hold_cycles
    )
