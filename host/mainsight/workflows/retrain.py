"""Trains on the user's recordings and stored events, and tests on some that it held back."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from mainsight.errors import InputError
from mainsight.model.design import Design
from mainsight.model.file import choose_model
from mainsight.model.method import Method
from mainsight.model.model import Model
from mainsight.model.network import FIXED_CLASSES, MAX_CLASSES
from mainsight.progress import Progress, part, silent
from mainsight.training.builtin import train_sensor
from mainsight.training.extend import NEURONS_PER_CLASS, extend_model
from mainsight.training.fit import Fit, Recipe, answers, fit_model, points_of
from mainsight.training.labelled import label_windows, sight
from mainsight.training.measure import Examples, Meter, gather, untrained_model
from mainsight.training.synthetic import synthetic_examples
from mainsight.workflows.cases import Case, play_cases
from mainsight.workflows.evaluate import Evaluation, evaluate

LVQ = Recipe()
HELD_OUT_SHARE = 0.25
MOST_CASES = 2000
"""Of one label. Past this, an even sample is used."""

_REHEARSED_SIGNALS = 6000
_CHECKED_SIGNALS = 1000
_HEALTHY_SIGNALS = 1000
_FEWEST_CHANGED = 0.01


@dataclass(frozen=True)
class Change:
    """This share of the built-in windows that the old model called `old` are now called `new`."""

    old: str
    new: str
    share: float


@dataclass(frozen=True)
class Retrained:
    fit: Fit
    """On all the data."""
    held_out: Evaluation | None
    """Of a trial model that did not see these cases. None if no label had two."""
    previous: Evaluation | None
    """Of the model to be replaced, on the same cases."""
    changes: list[Change]
    warnings: list[str]


def add_classes(
    cases: Sequence[Case],
    base: Model | Design,
    recipe: Recipe = LVQ,
    *,
    replaces: Model | None = None,
    progress: Progress = silent,
) -> Retrained:
    """Adds to a model, or to the built-in classes on a signal chain, and keeps what it knew."""
    if recipe.method is not Method.LVQ:
        raise InputError("Only --method lvq can add to a model. Leave out --model, or the method.")
    if isinstance(base, Design):
        shipped = choose_model(None, base.line_hz)
        base = shipped if base == shipped.design else train_sensor(base, part(progress, 0, 0.1))
    old = base
    _check_count({*old.classes, *(case.label for case in cases)})
    labelled, _, warnings = _measure(cases, old.design, part(progress, 0.1, 0.3))
    rehearsal = synthetic_examples(old, recipe.seed, _REHEARSED_SIGNALS, part(progress, 0.3, 0.6))

    def train(examples: list[Examples], progress: Progress) -> Fit:
        return extend_model(old, examples, rehearsal, recipe, progress)

    fit, held_out, previous = _train_twice(
        labelled, train, replaces or old, recipe.seed, part(progress, 0.6, 0.95)
    )
    unseen = synthetic_examples(old, recipe.seed + 1, _CHECKED_SIGNALS, part(progress, 0.95, 1))
    return Retrained(fit, held_out, previous, _changes(old, fit.model, unseen), warnings)


def train_afresh(
    cases: Sequence[Case],
    design: Design,
    recipe: Recipe = LVQ,
    *,
    replaces: Model | None = None,
    progress: Progress = silent,
) -> Retrained:
    """A network of the user's classes alone, and of `healthy`, without which all is an event."""
    blank = untrained_model(design)
    _check_count({*FIXED_CLASSES, *(case.label for case in cases)})
    labelled, calm, warnings = _measure(cases, design, part(progress, 0, 0.4))
    extra = []
    if recipe.method is Method.LVQ and not recipe.paper and not calm:
        built_in = synthetic_examples(blank, recipe.seed, _HEALTHY_SIGNALS)
        healthy = built_in.labels == "healthy"
        extra.append(Examples(built_in.features[healthy], built_in.labels[healthy]))

    def train(examples: list[Examples], progress: Progress) -> Fit:
        together = gather(examples + extra)
        different = len(np.unique(together.features, axis=0))
        count = min(NEURONS_PER_CLASS * len(set(together.labels)), max(different // 4, 2))
        return fit_model(blank, together, recipe, count, progress=progress)

    old = replaces or choose_model(None, design.line_hz)
    fit, held_out, previous = _train_twice(
        labelled, train, old, recipe.seed, part(progress, 0.4, 1)
    )
    return Retrained(fit, held_out, previous, [], warnings)


def hold_out(cases: Sequence[Case], seed: int) -> set[str]:
    """The groups to test on: a share of each label's, but never its last."""
    labels_of: dict[str, set[str]] = {}
    for case in cases:
        labels_of.setdefault(case.group, set()).add(case.label)
    left = Counter(label for labels in labels_of.values() for label in labels)
    floors = {label: max(1, int(count * (1 - HELD_OUT_SHARE))) for label, count in left.items()}
    held = set()
    for group in np.random.default_rng(seed).permutation(list(labels_of)).tolist():
        if all(left[label] > floors[label] for label in labels_of[group]):
            held.add(group)
            left.subtract(labels_of[group])
    return held


def _check_count(classes: set[str]) -> None:
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"These labels make {len(classes)} classes with the built-in ones, and a model holds "
            f"{MAX_CLASSES}. Each sub-folder is a label: merge some."
        )


def _guide(design: Design) -> Model:
    """The shipped network on any signal chain, which is good enough to find the disturbances."""
    return replace(untrained_model(design), network=choose_model(None, design.line_hz).network)


def _measure(
    cases: Sequence[Case], design: Design, progress: Progress
) -> tuple[list[tuple[Case, Examples]], set[str], list[str]]:
    by_label: dict[str, list[Case]] = {}
    for case in cases:
        by_label.setdefault(case.label, []).append(case)
    warnings = []
    if by_label.pop("unknown", None):
        warnings.append("left out all that is labelled unknown, which is not a class to learn.")
    if not by_label:
        raise InputError("Everything is labelled unknown. Give the events names of their own.")
    chosen = []
    for label, members in by_label.items():
        step = -(-len(members) // MOST_CASES)
        chosen += members[::step]
        if step > 1:
            warnings.append(f"{label} has {len(members)} examples, so one in {step} is used.")

    meter = Meter(_guide(design))
    seen, notes = play_cases(
        chosen, meter.model, lambda case, takes: sight(case.label, takes, meter), progress
    )
    examples, calm = label_windows([sighting for _, sighting in seen])
    labelled = [(case, found) for (case, _), found in zip(seen, examples, strict=True)]
    warnings += [
        f"{case.name}: no window in it shows {case.label}, so nothing is learned from it."
        for case, found in labelled
        if len(found.labels) == 0
    ]
    if not any(len(found.labels) for found in examples):
        raise InputError(f"None of the data can be used: {warnings[-1]}")
    warnings += [
        f"{label} looks like healthy mains, and will raise an event whenever the mains looks so. "
        "If it is the normal state, label it healthy."
        for label in sorted(calm)
    ]
    return labelled, calm, warnings + notes


def _train_twice(
    labelled: list[tuple[Case, Examples]],
    train: Callable[[list[Examples], Progress], Fit],
    old: Model,
    seed: int,
    progress: Progress,
) -> tuple[Fit, Evaluation | None, Evaluation | None]:
    """A trial without the held-out cases gives the score. The result learns from all of them."""
    held = hold_out([case for case, _ in labelled], seed)
    tested = [case for case, _ in labelled if case.group in held]
    taught = [found for case, found in labelled if case.group not in held and len(found.labels)]
    held_out = previous = None
    if tested and taught:
        trial = train(taught, part(progress, 0, 0.4)).model
        held_out = evaluate(tested, trial, part(progress, 0.4, 0.5))
        previous = evaluate(tested, old, part(progress, 0.5, 0.6))
    return train([found for _, found in labelled], part(progress, 0.6, 1)), held_out, previous


def _changes(old: Model, new: Model, examples: Examples) -> list[Change]:
    points = points_of(old, examples)
    before, after = (answers(model.network, points).tolist() for model in (old, new))
    totals = Counter(before)
    changes = [
        Change(was, now, count / totals[was])
        for (was, now), count in sorted(Counter(zip(before, after, strict=True)).items())
        if was not in (now, "unknown")
    ]
    return [change for change in changes if change.share >= _FEWEST_CHANGED]
