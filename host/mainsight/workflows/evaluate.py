"""Scores a model on labelled data. A case is right if the sensor reports each of its parts."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from mainsight.arguments import Names, StrPath
from mainsight.errors import InputError
from mainsight.model.file import choose_model
from mainsight.model.model import Model
from mainsight.model.network import FIXED_CLASSES, RMS_TYPES
from mainsight.progress import Progress, silent
from mainsight.sensor.host import Sensor
from mainsight.sensor.results import Event, Source, to_event
from mainsight.training.labelled import Take
from mainsight.workflows.cases import Case, find_cases, line_hz_of, parts_of, play_cases

_SLACK_S = 0.1  # two models may place the edges of one disturbance this far apart


@dataclass(frozen=True)
class Verdict:
    case: str
    label: str
    reported: str
    """The label again if the case is right. Otherwise the classes that were reported, with `+`."""
    parts: tuple[str, ...]
    found: tuple[str, ...]


@dataclass(frozen=True)
class ClassScore:
    count: int
    recall: float
    precision: float | None
    """None if nothing was reported as this class."""


@dataclass(frozen=True)
class Evaluation:
    model: str
    accuracy: float
    balanced_accuracy: float
    """The mean of the classes' recalls, which a large class cannot dominate."""
    count: int
    left_out: int
    """Cases that could not be judged. They are in no score."""
    classes: dict[str, ClassScore]
    """Each part of a mixture counts for its own class."""
    confusion: dict[str, dict[str, int]]
    """Counts by true label, then by what was reported."""
    mistakes: list[Verdict]
    warnings: list[str]


def evaluate(
    data: StrPath | Iterable[StrPath | Case],
    model: Model | StrPath | None = None,
    progress: Progress = silent,
    *,
    channel: Names = (),
    nominal: float | None = None,
    rate: float | None = None,
    line_hz: int | None = None,
) -> Evaluation:
    """Scores a model, or the shipped one, on stores and on folders with a sub-folder a label."""
    given = [data] if isinstance(data, str | PathLike) else list(data)
    paths = [Path(one) for one in given if not isinstance(one, Case)]
    cases = [one for one in given if isinstance(one, Case)]
    cases += find_cases(paths, nominal=nominal, rate=rate, channel=channel)
    if not cases:
        raise InputError(
            "There is nothing to score. Give a store, or a folder of labelled folders."
        )
    return _score(
        cases, choose_model(model, line_hz or (None if model else line_hz_of(cases))), progress
    )


def _score(cases: Sequence[Case], model: Model, progress: Progress) -> Evaluation:
    judged, warnings = play_cases(cases, model, partial(_judge, model), progress)
    verdicts = [verdict for _, verdict in judged]
    given = Counter(part for verdict in verdicts for part in verdict.parts)
    found = Counter(name for verdict in verdicts for name in verdict.found)
    right = Counter(part for one in verdicts for part in one.parts if part in one.found)
    classes = {
        name: ClassScore(
            count, right[name] / count, right[name] / found[name] if found[name] else None
        )
        for name, count in sorted(given.items())
    }
    counts = Counter((verdict.label, verdict.reported) for verdict in verdicts)
    labels = sorted({verdict.label for verdict in verdicts})
    columns = labels + sorted({verdict.reported for verdict in verdicts} - set(labels))
    mistakes = [verdict for verdict in verdicts if verdict.reported != verdict.label]
    strangers = [
        f"the model has no class {name}, so it cannot report it."
        for name in classes
        if name not in model.classes
    ]
    return Evaluation(
        model=model.hash,
        accuracy=(len(verdicts) - len(mistakes)) / len(verdicts),
        balanced_accuracy=float(np.mean([score.recall for score in classes.values()])),
        count=len(verdicts),
        left_out=len(cases) - len(verdicts),
        classes=classes,
        confusion={label: {name: counts[label, name] for name in columns} for label in labels},
        mistakes=mistakes,
        warnings=strangers + warnings,
    )


def _judge(model: Model, case: Case, takes: list[Take]) -> Verdict:
    """A disturbance need show on only one channel. Healthy mains must be healthy on all."""
    if not takes:
        raise InputError(f"{case.name}: it is too short to judge.")
    parts = set(parts_of(case.label, model.classes))
    wanted = parts - {"healthy"}
    each = [_classes_in(take, model, wanted) for take in takes]
    found = set().union(*each)
    if wanted:
        found = min(each, key=lambda names: (len(wanted - names), not names, len(names)))
    found = found or {"healthy"}
    reported = case.label if found == parts else "+".join(sorted(found))
    return Verdict(case.name, case.label, reported, tuple(sorted(parts)), tuple(sorted(found)))


def _classes_in(take: Take, model: Model, wanted: set[str]) -> set[str]:
    """Once every part is found, what was only going on around them is not held against it."""
    events, length_s = _events(take, model)
    names = [_name(event, wanted) for event in events]
    if not wanted or not wanted <= set(names):
        return set(names)
    if take.span_s[1] < math.inf:  # the other events in a store have labels of their own
        return wanted
    around = {"sag"} if any(event.type == "interruption" for event in events) else set()
    extra = {
        name
        for name, event in zip(names, events, strict=True)
        if event.duration_s < length_s - 2 * _SLACK_S
        or "open" not in event.flags
        or length_s < 4 * _SLACK_S
    }
    return wanted | (extra - around)


def _events(take: Take, model: Model) -> tuple[list[Event], float]:
    """Those in the take's span, and how long the sensor watched."""
    sensor = Sensor(model, take.level)
    rows = [row for reports in sensor.play(take.blocks) for row in reports.events.tolist()]
    from_first_code = Source(offset_s=model.warmup_samples / model.rate_hz)
    first_s, last_s = take.span_s[0] - _SLACK_S, take.span_s[1] + _SLACK_S
    events = [
        event
        for event in (to_event(row, model, from_first_code) for row in rows)
        if event.start_s < last_s and event.start_s + event.duration_s > first_s
        if event.type in RMS_TYPES or not take.rms_only
    ]
    return events, (sensor.samples - model.warmup_samples) / model.rate_hz


def _name(event: Event, wanted: set[str]) -> str:
    """Its type, or the model's own name for that kind of sag or swell."""
    is_own_name = event.label not in FIXED_CLASSES
    return event.label if is_own_name and event.type not in wanted else event.type
