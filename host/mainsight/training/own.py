"""Turns what the user's labelled cases teach into networks: added to a model's, or new ones."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from mainsight.model.method import Method
from mainsight.model.model import Model
from mainsight.model.network import GROUPS, Group, Network
from mainsight.model.rules import BUILT_IN_CLASSES
from mainsight.progress import Progress, part
from mainsight.training.builtin import INPUTS
from mainsight.training.extend import NEURONS_PER_CLASS, extend_network
from mainsight.training.fit import (
    Fit,
    NetworkFit,
    Recipe,
    answers,
    fit_network,
    fit_whole_windows,
    points_of,
)
from mainsight.training.measure import Examples, Verdicts

Lessons = dict[Group, Verdicts]
"""What one case teaches each group."""

FRESH_INPUTS: dict[Group, tuple[str, ...]] = {
    "level": (
        "lowest",
        "highest",
        "swing_peak",
        "swing_kurtosis",
        "slow_step",
        "thd",
        "trend",
        "drift_skewness",
    ),
    "transient": (*INPUTS["transient"], "novelty_size"),
    "shape": (
        *INPUTS["shape"],
        "even_size",
        *(f"unsteady_{n}" for n in ("size", "contrast", "pitch")),
    ),
    "modulation": (*INPUTS["modulation"], "swing_size"),
}
"""For a network of the user's classes, which may differ in more ways than the built-in ones."""

_OWN_SHARE = 0.25  # of a new network's weight, for each of the user's classes


def added_to(
    base: Model,
    cases: Sequence[Lessons],
    rehearsal: dict[Group, Examples],
    recipe: Recipe,
    progress: Progress,
) -> Fit:
    """A group that has nothing to learn keeps its network as it is."""
    taught = {group: found for group in GROUPS if (found := _teaching(base, group, cases))}
    parts = []
    for index, (group, examples) in enumerate(taught.items()):
        step = part(progress, index / len(taught), (index + 1) / len(taught))
        plain = [Examples(one.features, one.labels) for one in examples]
        if old := base.network(group):
            fit = extend_network(old, plain, rehearsal[group], recipe, step)
        else:
            fit = _new_network(group, Examples.joined(plain), rehearsal[group], recipe, step)
        parts.append(_with_least_sizes(fit, Verdicts.joined(examples)))
    return Fit(base.with_networks(*(fit.network for fit in parts)), tuple(parts))


def _teaching(base: Model, group: Group, cases: Sequence[Lessons]) -> list[Verdicts]:
    found, old = [case[group] for case in cases if case.get(group)], base.network(group)
    if not found:
        return []
    every = Verdicts.joined(found)
    said = answers(old, points_of(old, every)) if old else np.full(len(every), "healthy")
    return found if (said != every.labels).any() else []


def afresh(
    chain: Model,
    cases: Sequence[Lessons],
    background: dict[Group, Examples],
    recipe: Recipe,
    progress: Progress,
) -> Fit:
    """A network for each group that has a class of the user's. `background` may be empty."""
    found = {g: [case[g] for case in cases if case.get(g)] for g in GROUPS}
    taught = {group: Verdicts.joined(parts) for group, parts in found.items() if parts}
    if recipe.paper:
        together = Verdicts.joined(list(taught.values()))
        return fit_whole_windows(chain, together, recipe, _neurons_for(together), None, progress)
    named = {g: own for g, own in taught.items() if (own.labels != "healthy").any()}
    parts = []
    for index, (group, own) in enumerate((named or {"shape": taught["shape"]}).items()):
        step = part(progress, index / max(len(named), 1), (index + 1) / max(len(named), 1))
        usual = background.get(group, Examples(own.features, own.labels)[:0])
        usual = usual if group == "level" else usual[usual.labels == "healthy"]
        fit = _new_network(group, Examples(own.features, own.labels), usual, recipe, step)
        parts.append(_with_least_sizes(fit, own))
    return Fit.of(chain, parts)


def _new_network(
    group: Group, own: Examples, usual: Examples, recipe: Recipe, progress: Progress
) -> NetworkFit:
    """The level's network names kinds of sag and swell, so `usual` then has the plain ones."""
    if group == "level":
        own = own[own.labels != "healthy"]
    examples = Examples.joined([own, usual])
    _, index, counts = np.unique(examples.labels, return_inverse=True, return_counts=True)
    weights = np.where(np.isin(examples.labels, usual.labels), 1, _OWN_SHARE) / counts[index]
    fit = fit_network(
        *(group, examples, recipe, _neurons_for(examples), FRESH_INPUTS[group]),
        weights=weights if recipe.method is Method.LVQ else None,
        progress=progress,
    )
    if group != "level":
        return fit
    # A sag that is like no other is still a sag.
    neurons = tuple(replace(neuron, reach=2**32 - 1) for neuron in fit.network.neurons)
    return NetworkFit(replace(fit.network, neurons=neurons), fit.points, fit.labels, fit.layer)


def _neurons_for(examples: Examples) -> int:
    different = len(np.unique(examples.features, axis=0))
    return min(NEURONS_PER_CLASS * len(set(examples.labels)), max(different // 4, 2))


def _with_least_sizes(fit: NetworkFit, own: Verdicts) -> NetworkFit:
    """A class of the user's begins an event from two thirds the size of its small examples."""
    network: Network = fit.network
    rules = tuple(
        replace(rule, least_pu=round(np.percentile(sizes, 10).item() * 2 / 3, 3))
        if (sizes := own.size_pu[own.labels == rule.label]).size
        and rule.label not in BUILT_IN_CLASSES
        and not network.sees_edges
        else rule
        for rule in network.rules
    )
    return NetworkFit(replace(network, rules=rules), fit.points, fit.labels, fit.layer)
