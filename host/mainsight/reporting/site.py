"""What a report is made from, whether a store or recordings supplied it.

Places on the timeline are Unix times for a store. Recordings are laid end to end from 0.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from mainsight.arrays import Floats
from mainsight.model.network import FIXED_CLASSES

TREND_POINTS = 600


@dataclass(frozen=True, eq=False)
class Supply:
    """Phases that were measured together, on one clock."""

    name: str
    phases: int
    line_hz: int


class PhaseEvent(NamedTuple):
    """An event on one phase."""

    supply: Supply
    channel: str
    type: str
    label: str  # the user's or the network's; may be empty
    start_s: float  # on the supply's clock
    at: float  # on the timeline
    duration_s: float
    magnitude_pu: float
    nominal_volts: float | None
    flags: tuple[str, ...]
    key: Hashable  # by which the site finds its waveform
    secondary: bool = False  # whether the volts are those behind a transformer


class Gap(NamedTuple):
    start: float
    end: float
    cause: str
    lost_events: int = 0


class Wave(NamedTuple):
    times_s: Floats  # from the event's start
    voltage_pu: Floats  # of the nominal peak


@dataclass
class Site:
    waves: Callable[[PhaseEvent, float, float], list[Wave]]
    """The event's waveform between two times from its start, with perhaps more on each side."""
    when: Callable[[float], str]
    """Words a place on the timeline."""
    dated: bool
    start: float = 0.0
    end: float = 0.0
    phase_events: list[PhaseEvent] = field(default_factory=list)
    gaps: dict[str, list[Gap]] = field(default_factory=dict)
    """Every lane of the timeline, with its gaps in order of their start. They may overlap."""
    trends: dict[str, list[tuple[float | None, ...]]] = field(default_factory=dict)
    """Rows of start, end, then the mean, lowest and highest of RMS, frequency and distortion."""
    sources: list[dict[str, str]] = field(default_factory=list)
    """A row for each sensor or file, by heading."""
    warnings: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """Why each file that was left out could not be used."""

    def watched_s(self, lane: str) -> float:
        total, reached = 0.0, self.start
        for gap in self.gaps[lane]:
            total += max(gap.start - reached, 0)
            reached = max(reached, gap.end)
        return total + max(self.end - reached, 0)


def extra_label(label: str, type_: str) -> str:
    """The network's class, if it says more than the type does."""
    return "" if label in (type_, *FIXED_CLASSES) else label


def time_text(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S}.{time.microsecond // 1000:03} {time:%Z}".rstrip()
