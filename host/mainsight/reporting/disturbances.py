"""Combines the phases' events as IEC 61000-4-30 does, and judges the result.

A dip lasts from when the first phase falls until the last has recovered, and its residual is the
lowest on any phase. It is an interruption only if every phase is interrupted at once. Swells
combine likewise, and apart from dips. So does each other type of event.

An event inside another of its kind on the same phase, such as a dropout in a brownout, is a
disturbance of its own.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter

from mainsight.reporting.site import PhaseEvent, Supply
from mainsight.reporting.standards import CURVES, ITIC, Verdict

RMS_KINDS = ("dip", "interruption", "swell")
OUTSIDE: tuple[Verdict, ...] = ("outside", "borderline")

_FAMILIES = {"sag": "dip", "interruption": "dip"}
_ROUNDING_S = 2e-6  # starts and durations are each rounded to a microsecond


@dataclass(frozen=True, slots=True)
class Disturbance:
    kind: str
    parts: list[PhaseEvent]
    """In order of their start."""
    worst: PhaseEvent
    duration_s: float
    flags: tuple[str, ...]
    verdicts: tuple[Verdict | None, ...]
    """By each of CURVES."""

    @property
    def at(self) -> float:
        return self.parts[0].at

    @property
    def is_rms(self) -> bool:
        return self.kind in RMS_KINDS

    @property
    def channels(self) -> str:
        return " ".join(sorted({part.channel for part in self.parts}))

    @property
    def labels(self) -> list[str]:
        return sorted({part.label for part in self.parts} - {""})

    def severity(self) -> tuple[int, float]:
        """Whether it is outside the ITIC curve, then the energy that it took away or added."""
        if not self.is_rms:
            return 0, _size(self.worst)
        outside = self.verdicts[CURVES.index(ITIC)] in OUTSIDE
        return outside, abs(1 - self.worst.magnitude_pu**2) * self.duration_s


def combine(phase_events: Iterable[PhaseEvent]) -> list[Disturbance]:
    """In order of time."""
    families: dict[tuple[Supply, str], list[PhaseEvent]] = defaultdict(list)
    for phase_event in phase_events:
        families[phase_event.supply, _FAMILIES.get(phase_event.type, phase_event.type)].append(
            phase_event
        )
    combined = [
        _judged(family, parts)
        for (supply, family), members in families.items()
        # One transient reaches the phases a moment apart, and is too brief to overlap itself.
        for parts in (
            _layers(members) if family in RMS_KINDS else _overlapping(members, 0.5 / supply.line_hz)
        )
    ]
    return sorted(combined, key=attrgetter("at"))


def _layers(phase_events: list[PhaseEvent]) -> Iterator[list[PhaseEvent]]:
    """Groups of events that overlap, with the nested ones taken out into groups of their own."""
    for parts in _overlapping(phase_events):
        outer, inner = _split_nested(parts)
        if inner:
            yield from _overlapping(outer)
            yield from _layers(inner)
        else:
            yield parts


def _split_nested(parts: list[PhaseEvent]) -> tuple[list[PhaseEvent], list[PhaseEvent]]:
    """The outer events, and the inner ones. A phase that had only the inner event joins those."""
    latest: dict[str, PhaseEvent] = {}
    tops, pairs = [], []
    for part in sorted(parts, key=lambda part: (part.start_s, -part.duration_s)):
        around = latest.get(part.channel)
        if around and part.start_s < _end_s(around) - _ROUNDING_S:
            pairs.append((part, around))
        else:
            latest[part.channel] = part
            tops.append(part)
    enclosing = {id(around) for _, around in pairs}
    outer: list[PhaseEvent] = []
    inner = [part for part, _ in pairs]
    for part in tops:
        joins = id(part) not in enclosing and any(_is_like_inner(part, *pair) for pair in pairs)
        (inner if joins else outer).append(part)
    return outer, inner


def _is_like_inner(part: PhaseEvent, inner: PhaseEvent, outer: PhaseEvent) -> bool:
    overlaps = part.start_s < _end_s(inner) and inner.start_s < _end_s(part)
    return overlaps and part.duration_s < (inner.duration_s + outer.duration_s) / 2


def _overlapping(phase_events: list[PhaseEvent], slack_s: float = 0) -> Iterator[list[PhaseEvent]]:
    first, *rest = sorted(phase_events, key=attrgetter("start_s"))
    parts, end_s = [first], _end_s(first)
    for phase_event in rest:
        if phase_event.start_s > end_s + slack_s + _ROUNDING_S:
            yield parts
            parts = []
        parts.append(phase_event)
        end_s = max(end_s, _end_s(phase_event))
    yield parts


def _judged(family: str, parts: list[PhaseEvent]) -> Disturbance:
    worst = max(parts, key=_size)
    duration_s = round(max(map(_end_s, parts)) - parts[0].start_s, 6)
    flags = tuple(dict.fromkeys(flag for part in parts for flag in part.flags))
    at_least = "open" in flags or (family == "swell" and "clipped" in flags)
    verdicts = tuple(
        curve.verdict(duration_s, worst.magnitude_pu, worst.supply.line_hz, at_least=at_least)
        if family in RMS_KINDS
        else None
        for curve in CURVES
    )
    kind = "interruption" if _all_interrupted(parts) else family
    return Disturbance(kind, parts, worst, duration_s, flags, verdicts)


def _all_interrupted(parts: list[PhaseEvent]) -> bool:
    ends_s = {}
    for part in parts:
        if part.type == "interruption":
            ends_s[part.channel] = _end_s(part)
            if sum(end_s > part.start_s for end_s in ends_s.values()) >= part.supply.phases:
                return True
    return False


def _size(phase_event: PhaseEvent) -> float:
    """How far it is from healthy. For a level or a frequency, healthy is 1 pu."""
    if phase_event.type in ("sag", "interruption", "swell", "frequency"):
        return abs(1 - phase_event.magnitude_pu)
    return phase_event.magnitude_pu


def _end_s(phase_event: PhaseEvent) -> float:
    return phase_event.start_s + phase_event.duration_s
