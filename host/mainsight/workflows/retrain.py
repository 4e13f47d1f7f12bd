"""Trains on the user's recordings and stored events, and tests on some that it held back."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import cycle
from zlib import crc32

import numpy as np

from mainsight.errors import InputError
from mainsight.model.design import Design
from mainsight.model.file import choose_model
from mainsight.model.method import Method
from mainsight.model.model import Model
from mainsight.model.network import FIXED_CLASSES, MAX_CLASSES, Group
from mainsight.model.rules import BUILT_IN_CLASSES
from mainsight.progress import Progress, part, silent
from mainsight.training.builtin import train_sensor
from mainsight.training.checks import Change, FalseAlarms, changes, false_alarms
from mainsight.training.elsewhere import Original, moved, original, troubles
from mainsight.training.fit import Fit, Recipe
from mainsight.training.kept import built_in_examples, shipped_meter
from mainsight.training.labelled import (
    Observation,
    Plan,
    Take,
    lessons,
    observe,
    of_whole_windows,
    plan,
)
from mainsight.training.measure import Examples, Meter, untrained_model, with_every_feature
from mainsight.training.own import Lessons, added_to, afresh
from mainsight.workflows.cases import Case, parts_of, play_cases
from mainsight.workflows.evaluate import Evaluation, evaluate

LVQ = Recipe()
HELD_OUT_SHARE = 0.25
MOST_CASES = 2000
"""Of one label. Past this, an even sample is used."""

_LEARNED, _UNSEEN = 0, 1  # seeds of the built-in signals
_REHEARSED_SIGNALS = 6000
_CHECKED_SIGNALS = 1000
_BACKGROUND_SIGNALS = 3000
_MOVED = 120  # copies of a label's examples on other supplies, to learn from,
_MOVED_TESTS = 40  # and to score on
_USUALLY_FOUND = 0.8

Troubles = Sequence[Group | None]


@dataclass(frozen=True)
class Retrained:
    fit: Fit
    """On all the data."""
    held_out: Evaluation | None
    """Of a trial model that did not see these cases. None if no label had two."""
    elsewhere: Evaluation | None
    """Of the same model, on those cases moved onto other supplies."""
    previous: Evaluation | None
    """Of the model to be replaced, on the cases as they are."""
    false_alarms: FalseAlarms
    changes: list[Change]
    warnings: list[str]


@dataclass(frozen=True)
class _Material:
    """What the cases teach. Their copies on other supplies keep their `group`."""

    taught: list[tuple[Case, Lessons]]
    cases: list[Case]
    plans: dict[str, Plan]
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
    _check_count(base.classes, cases)
    meter, whole = Meter(base), any(network.sees_edges for network in base.networks)
    material = _measure(cases, meter, whole, recipe, part(progress, 0.1, 0.3))
    rehearsal = built_in_examples(base, _LEARNED, _REHEARSED_SIGNALS, part(progress, 0.3, 0.6))
    train = partial(added_to, base, rehearsal=rehearsal, recipe=recipe)
    result = _train_twice(material, train, replaces or base, recipe.seed, part(progress, 0.6, 0.95))
    unseen = built_in_examples(base, _UNSEEN, _CHECKED_SIGNALS, part(progress, 0.95, 1))
    return replace(result, changes=changes(base, result.fit.model, unseen))


def train_afresh(
    cases: Sequence[Case],
    design: Design,
    recipe: Recipe = LVQ,
    *,
    replaces: Model | None = None,
    progress: Progress = silent,
) -> Retrained:
    """Networks of the user's classes alone, and of `healthy`, without which all is an event."""
    _check_count(FIXED_CLASSES, cases)
    shipped, blank = choose_model(None, design.line_hz), untrained_model(design)
    material = _measure(cases, shipped_meter(blank), recipe.paper, recipe, part(progress, 0, 0.3))
    background: dict[Group, Examples] = {}
    if recipe.method is Method.LVQ and not recipe.paper:
        background = built_in_examples(blank, _LEARNED, _BACKGROUND_SIGNALS)
    train = partial(afresh, blank, background=background, recipe=recipe)
    return _train_twice(material, train, replaces or shipped, recipe.seed, part(progress, 0.4, 1))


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


def _check_count(known: Sequence[str], cases: Sequence[Case]) -> None:
    classes = {*known, *(case.label for case in cases)} - {"frequency"}
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"These labels make {len(classes)} classes with the built-in ones, and a model holds "
            f"{MAX_CLASSES}. Each sub-folder is a label: merge some."
        )


def _sampled(cases: Sequence[Case]) -> tuple[list[Case], list[str]]:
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
    return chosen, warnings


def _measure(
    cases: Sequence[Case], meter: Meter, whole_windows: bool, recipe: Recipe, progress: Progress
) -> _Material:
    chosen, warnings = _sampled(cases)
    watch, model = partial(_observe, meter), meter.model
    seen, notes = play_cases(chosen, model, watch, part(progress, 0, 0.5))
    known = {*model.classes, *(case.label for case in chosen if "+" not in case.label)}
    parts = {case.label: parts_of(case.label, known) for case in chosen}
    plans = {
        label: plan(label, [one for case, one in seen if label in parts[case.label]])
        for label in {label for labels in parts.values() for label in labels}
    }

    def teach(case: Case, one: Observation) -> Lessons:
        labels = parts[case.label]
        # A spike or a ring comes once in some recordings, and in every cycle in others.
        own = plans | {label: plan(label, [one]) for label in labels if label in BUILT_IN_CLASSES}
        found = lessons(labels, one, own)
        window_s = model.window_samples / model.rate_hz
        return of_whole_windows(one, found, window_s) if whole_windows else found

    taught = [(case, teach(case, one)) for case, one in seen]
    by_rule = {"sag", "swell", "interruption", "frequency"}
    empty = [case for case, found in taught if not found and not by_rule >= {*parts[case.label]}]
    warnings += [
        f"{c.name}: nothing in it shows {c.label}, so nothing is learned from it." for c in empty
    ]
    if not any(found for _, found in taught):
        why = warnings[-1] if empty else "the thresholds alone decide all of its labels."
        raise InputError(f"None of the data can be used: {why}")
    warnings += [
        f"{label} looks like healthy mains, and will raise an event whenever the mains looks so. "
        "If it is the normal state, label it healthy."
        for label, how in sorted(plans.items())
        if how.throughout
        and label not in (*BUILT_IN_CLASSES, "healthy")
        and not any(one[how.group].named.any() for case, one in seen if case.label == label)
    ]

    usable = [case for case, _ in seen]
    new = [case for case in usable if case.label in plans and _is_own(case.label)]
    if new and recipe.method is Method.LVQ:
        copies = _copies(new, plans, _MOVED, recipe.seed, _healthy if whole_windows else _varied)
        again, _ = play_cases(copies, model, watch, part(progress, 0.5, 1))
        taught += [(case, teach(case, one)) for case, one in again]
    return _Material(taught, usable, plans, warnings + notes)


def _observe(meter: Meter, case: Case, takes: list[Take]) -> Observation:
    if not takes:
        raise InputError(f"{case.name}: it is too short to judge.")
    return observe(takes, meter)


def _healthy(how: Plan) -> Troubles:
    return [None]


def _varied(how: Plan) -> Troubles:
    return [None, None, *troubles(how)]


def _copies(
    cases: Sequence[Case],
    plans: dict[str, Plan],
    count: int,
    seed: int,
    supplies: Callable[[Plan], Troubles] = _healthy,
) -> list[Case]:
    """`count` of each label, on other supplies, which have these troubles in turn."""
    copies = []
    for label in dict.fromkeys(case.label for case in cases):
        members = [case for case in cases if case.label == label]
        how = plans.get(label, Plan("shape", throughout=True))
        for number, trouble in zip(range(count), cycle(supplies(how))):
            case = members[number * len(members) // count]
            seeds = seed, count, number, crc32(label.encode())
            copies.append(replace(case, open=partial(_open_elsewhere, case, how, seeds, trouble)))
    return copies


def _open_elsewhere(
    case: Case, how: Plan, seeds: Sequence[int], trouble: Group | None, model: Model
) -> tuple[list[Take], list[str]]:
    rng = np.random.default_rng(seeds)
    return [moved(rng, take, model, how, trouble) for take in _originals(case, model)], []


@lru_cache(maxsize=4)  # a case's copies follow each other
def _originals(case: Case, model: Model) -> list[Original | Take]:
    return [original(take, model) for take in case.open(model)[0]]


def _hidden(cases: Sequence[Case], plans: dict[str, Plan], model: Model, seed: int) -> list[str]:
    """Warns of each shape of the user's that strong harmonics hide."""
    own = {label for label, how in plans.items() if how.group == "shape" and _is_own(label)}
    shapes = [case for case in cases if case.label in own]
    if not shapes:
        return []
    scores = _score(_copies(shapes, plans, _MOVED_TESTS, seed, lambda _: ["shape"]), model)
    return [
        f"strong harmonics hide {label}: on supplies with 10 to 15 % THD, it is found in "
        f"{scores.classes[label].recall:.0%} of the examples."
        for label in sorted(own & scores.classes.keys())
        if scores.classes[label].recall < _USUALLY_FOUND
    ]


def _score(cases: Sequence[Case], model: Model, progress: Progress = silent) -> Evaluation:
    return replace(evaluate(cases, with_every_feature(model), progress), model=model.hash)


def _is_own(label: str) -> bool:
    return label not in (*BUILT_IN_CLASSES, *FIXED_CLASSES)


def _train_twice(
    material: _Material, train: Callable[..., Fit], old: Model, seed: int, progress: Progress
) -> Retrained:
    """A trial without the held-out cases gives the scores. The result learns from all of them."""
    held = hold_out(material.cases, seed)
    tested = [case for case in material.cases if case.group in held]
    taught = [found for case, found in material.taught if case.group not in held and found]
    held_out = elsewhere = previous = None
    hidden = []
    if tested and taught:
        trial = train(taught, progress=part(progress, 0, 0.4)).model
        held_out = _score(tested, trial, part(progress, 0.4, 0.45))
        copies = _copies(tested, material.plans, _MOVED_TESTS, seed)
        elsewhere = _score(copies, trial, part(progress, 0.45, 0.55))
        hidden = _hidden(tested, material.plans, trial, seed)
        previous = _score(tested, old, part(progress, 0.55, 0.6))
    fit = train([found for _, found in material.taught], progress=part(progress, 0.6, 1))
    alarms = false_alarms(with_every_feature(fit.model), seed)
    return Retrained(fit, held_out, elsewhere, previous, alarms, [], material.warnings + hidden)
