"""Decides which group a label belongs to, and which verdicts on its recordings show it.

A recording of a spike is mostly healthy mains, and that must not be taught as a spike.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mainsight.arrays import Codes
from mainsight.model.features import OCTAVE
from mainsight.model.network import GROUPS, RMS_TYPES, Group
from mainsight.model.rules import BUILT_IN
from mainsight.training.measure import Meter, Verdicts
from mainsight.training.synthetic import level_types

Marks = NDArray[np.bool_]

_SIZES = {
    "shape": ("thd", "unsteady_size", "steady_size", "edge_size", "even_size"),
    "modulation": ("swing_median", "slow_step", "fast_step"),
}
"""The features in which the onset of a condition shows, whatever it is."""

_NOTICEABLE = 0.3 * OCTAVE
_FEWEST = {"shape": 4, "modulation": 8}  # verdicts; the sensor raises no event for fewer
_LONGEST_RING = 7  # verdicts on the shape that one transient can sway
_OPENING = 3  # verdicts that show how a recording began
_STEADY = 0.8  # the share of verdicts from which a condition counts as always there
_SMALLEST_TRANSIENT_PU = 0.07  # above a healthy glitch
_KEPT = 200  # verdicts of each kind from one channel; more would only repeat each other
_LAG_S = 0.2  # a verdict on a condition looks back this far


@dataclass(frozen=True)
class Take:
    """An unbroken run of one channel's ADC codes, beginning with a warm-up."""

    blocks: Iterable[Codes]
    """They can be gone through more than once."""
    level: int
    span_s: tuple[float, float] = (0, math.inf)
    """Where the labelled disturbance is known to lie, from the first code."""
    rms_only: bool = False
    """Whether it was sampled too slowly to show a waveform."""


@dataclass(frozen=True)
class Signs(Verdicts):
    """One group's verdicts, with the signs of a disturbance in each."""

    named: Marks
    """The model that is being added to does not call it healthy."""
    changed: Marks
    """It differs clearly from the rest of its recording."""
    inside: Marks
    """It lies where the disturbance is known to be."""


Observation = dict[Group, Signs]
"""Of one labelled recording or event, with all its channels."""


@dataclass(frozen=True)
class Plan:
    """Where a label's examples show it."""

    group: Group
    throughout: bool = False
    """Whether they are the same from start to end."""
    unsteady: bool = False
    """Whether it is a shape that differs from one cycle to the next, such as a tone or a hiss."""


def observe(takes: Iterable[Take], guide: Meter) -> Observation:
    parts: dict[Group, list[Signs]] = {group: [] for group in GROUPS}
    for take in takes:
        for group, verdicts in guide.verdicts(take.blocks, take.level).items():
            signs = _signs(group, verdicts, take.span_s)
            parts[group].append(
                signs[:0] if take.rms_only and group != "level" else _thinned(signs)
            )
    return {group: Signs.joined(found) for group, found in parts.items()}


def _signs(group: Group, verdicts: Verdicts, span_s: tuple[float, float]) -> Signs:
    time_s, named = verdicts.time_s, verdicts.labels != "healthy"
    inside = (time_s > span_s[0] - _LAG_S / 10) & (time_s < span_s[1] + _LAG_S)
    if group == "level":
        changed = np.ones(len(verdicts), bool)
    elif group == "transient":
        passed = verdicts.columns(["passed"])[:, 0] > -0.4 * OCTAVE
        changed = inside & passed & (verdicts.size_pu > _SMALLEST_TRANSIENT_PU)
        changed &= verdicts.strength > verdicts.strength[changed].max(initial=0) / 2
    else:
        changed = _changed(group, verdicts, named)
    return Signs(**vars(verdicts), named=named, changed=changed, inside=inside)


def _changed(group: Group, verdicts: Verdicts, named: Marks) -> Marks:
    """Where the sizes have grown, from the start of the recording or else from its end."""
    sizes = verdicts.columns(_SIZES[group])
    for background in sizes[:_OPENING], sizes[-_OPENING:]:
        if len(sizes) <= _OPENING:
            break
        growth = (sizes - np.median(background, axis=0)).max(axis=1)
        marks: Marks = growth > max(np.median(np.sort(growth)[-5:]) * 0.6, _NOTICEABLE)
        # Urms(1/2) wanders by chance, and a step in it is no modulation.
        marks &= named | (group == "shape")
        if marks.sum() >= _FEWEST[group]:
            return marks
    return np.zeros(len(sizes), bool)


def _thinned(signs: Signs) -> Signs:
    kinds = signs.named + 2 * signs.changed + 4 * signs.inside
    groups = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
    kept = [rows[:: 1 + len(rows) // _KEPT] for rows in groups]
    return signs[np.sort(np.concatenate([np.empty(0, np.intp), *kept]))]


def plan(label: str, members: Sequence[Observation]) -> Plan:
    """What most examples have in common decides. What comes and goes counts before what stays."""
    allowed = [g for g in GROUPS if any(rule.label == label for rule in BUILT_IN[g])] or GROUPS
    if label in RMS_TYPES:
        return Plan("level")

    def usually(found: Iterable[bool | np.bool_]) -> bool:
        return 2 * sum(map(bool, found)) > len(members)

    def is_always_named(signs: Signs) -> bool:
        return bool(signs.named.sum() > _STEADY * len(signs) > 0)

    def changes(one: Observation, group: Group) -> bool:
        counts = {name: (signs.changed & signs.inside).sum() for name, signs in one.items()}
        rings_on = group == "shape" and "transient" in allowed and counts["transient"]
        return bool(counts[group] > (_LONGEST_RING if rings_on else 0))

    for group in ("level", "modulation", "shape", "transient"):
        if group in allowed and usually(changes(one, group) for one in members):
            unsteady = group == "shape" and usually(_is_unsteady(one[group]) for one in members)
            return Plan(group, unsteady=unsteady)
    flutters = usually(is_always_named(one["modulation"]) for one in members)
    if "shape" in allowed and not (flutters and "modulation" in allowed):
        return Plan("shape", throughout=True)
    return Plan(allowed[-1], throughout=allowed[-1] != "transient")


def _is_unsteady(signs: Signs) -> bool:
    sizes = signs.columns(["unsteady_size"])[:, 0]
    during, otherwise = sizes[signs.changed], sizes[~signs.changed]
    return bool(
        during.size and otherwise.size and np.median(during) > np.median(otherwise) + _NOTICEABLE
    )


def showing(signs: Signs, how: Plan) -> Marks:
    """The verdicts of the plan's group that show its label."""
    changed = signs.changed & signs.inside
    if how.group in ("level", "transient") or (changed.any() and not how.throughout):
        return changed
    named = signs.named & signs.inside
    return named if named.sum() >= _FEWEST[how.group] or not how.throughout else signs.inside


def lessons(
    labels: Sequence[str], one: Observation, plans: dict[str, Plan]
) -> dict[Group, Verdicts]:
    """What one case, whose parts have these labels, teaches each group."""
    if list(labels) == ["healthy"]:
        return {group: _as(one[group], one[group].inside, "healthy") for group in GROUPS[1:]}
    taught: dict[Group, Verdicts] = {}
    for label in labels:
        how = plans[label]
        signs, marks = one[how.group], showing(one[how.group], how)
        if not marks.any() or label in (*RMS_TYPES, "frequency"):
            continue
        # The rest of the recording shows the same supply without it.
        shown_s = signs.time_s[marks]
        apart = np.abs(signs.time_s[:, None] - shown_s).min(axis=1) > _LAG_S / 2
        rest = _as(signs, apart & ~signs.named & ~signs.changed, "healthy")
        taught[how.group] = Verdicts.joined([_as(signs, marks, label), rest])
        if how.group == "shape" and not any(plans[other].group == "transient" for other in labels):
            # Its onset, and how it varies from one cycle to the next, are no transients.
            bursts = one["transient"]
            during = (bursts.time_s > shown_s.min() - _LAG_S / 2) & (bursts.time_s < shown_s.max())
            taught["transient"] = _as(bursts, during, "healthy")
    return taught


def of_whole_windows(
    one: Observation, taught: dict[Group, Verdicts], window_s: float
) -> dict[Group, Verdicts]:
    """The same lessons, for a network that gives a whole window one label."""
    windows = one["shape"]
    labels = np.where(windows.named | windows.changed, "", "healthy").astype(object)
    for group, verdicts in taught.items():
        for label in set(verdicts.labels) - {"healthy"} if group != "level" else ():
            since_s = windows.time_s[:, None] - verdicts.time_s[verdicts.labels == label]
            labels[((since_s > -window_s / 2) & (since_s < 1.5 * window_s)).any(axis=1)] = ""
            first_s, last_s = (0.1 * window_s, window_s) if group == "transient" else (0, 1e-9)
            labels[((since_s >= first_s) & (since_s < last_s)).any(axis=1)] = label
    if (
        all(set(verdicts.labels) == {"healthy"} for verdicts in taught.values())
        and "shape" in taught
    ):
        return {"shape": taught["shape"]}
    kept = labels != ""
    shape = replace(_as(windows, kept, ""), labels=labels[kept].astype(str))
    levels = taught.get("level") or replace(
        _as(one["level"], one["level"].inside, ""),
        labels=level_types(one["level"][one["level"].inside]),
    )
    return {"shape": shape, "level": levels} if taught else {}


def _as(signs: Signs, marks: Marks, label: str) -> Verdicts:
    kept = signs[marks]
    return Verdicts(
        kept.features, np.full(len(kept), label), kept.time_s, kept.size_pu, kept.strength
    )
