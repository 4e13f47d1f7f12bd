"""Scores a model on labelled data. Each case counts once, by what the sensor reports in it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from mainsight.arguments import Names, StrPath
from mainsight.errors import InputError
from mainsight.model.file import choose_model
from mainsight.model.model import Model
from mainsight.model.network import RMS_TYPES
from mainsight.progress import Progress, silent
from mainsight.sensor.host import Sensor
from mainsight.sensor.results import Event, Source, to_event
from mainsight.training.labelled import Take
from mainsight.workflows.cases import Case, find_cases, line_hz_of, play_cases

_SLACK_S = 0.1  # two models may place the edges of one disturbance this far apart


@dataclass(frozen=True)
class Verdict:
    case: str
    label: str
    reported: str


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
    classes: dict[str, ClassScore]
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
    def judge(case: Case, takes: list[Take]) -> Verdict:
        events = [event for take in takes for event in _events(take, model)]
        return Verdict(case.name, case.label, _reported(events, case.label))

    judged, warnings = play_cases(cases, model, judge, progress)
    verdicts = [verdict for _, verdict in judged]
    counts = Counter((verdict.label, verdict.reported) for verdict in verdicts)
    given = Counter(verdict.label for verdict in verdicts)
    reported = Counter(verdict.reported for verdict in verdicts)
    labels = sorted(given)
    columns = labels + sorted(set(reported) - set(given))
    classes = {
        label: ClassScore(
            given[label],
            counts[label, label] / given[label],
            counts[label, label] / reported[label] if reported[label] else None,
        )
        for label in labels
    }
    mistakes = [verdict for verdict in verdicts if verdict.reported != verdict.label]
    strangers = [
        f"the model has no class {label}, so it cannot report it."
        for label in labels
        if label not in model.classes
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


def _events(take: Take, model: Model) -> Iterable[Event]:
    sensor = Sensor(model, take.level)
    rows = [row for codes in take.blocks for row in sensor.process(codes).events.tolist()]
    rows += sensor.process(np.empty(0, np.uint16), finish=True).events.tolist()
    from_first_code = Source(offset_s=model.warmup_samples / model.rate_hz)
    first_s, last_s = take.span_s[0] - _SLACK_S, take.span_s[1] + _SLACK_S
    for event in (to_event(row, model, from_first_code) for row in rows):
        in_span = event.start_s < last_s and event.start_s + event.duration_s > first_s
        if in_span and (event.type in RMS_TYPES or not take.rms_only):
            yield event


def _reported(events: list[Event], expected: str) -> str:
    """The chief event's type, or the model's own name for that kind of sag or swell."""
    if not events:
        return "healthy"
    chief = max(events, key=_weight)
    is_own_name = chief.label not in ("healthy", "unknown", *RMS_TYPES)
    return chief.label if is_own_name and expected not in RMS_TYPES else chief.type


def _weight(event: Event) -> tuple[int, float]:
    """The farthest RMS event; else the longest, of those that began and ended if any did."""
    if event.type in RMS_TYPES:
        return 2, abs(event.magnitude_pu - 1)
    return "open" not in event.flags, event.duration_s
