"""A supply that is being disturbed, one part after another."""

from collections.abc import Callable
from dataclasses import dataclass, field

from numpy.random import Generator

from mainsight.arrays import Floats
from mainsight.signals.disturbances import Signal, Span
from mainsight.signals.supply import (
    Supply,
    log_uniform,
)

SECONDS = 0.6
ALWAYS = (0.0, 1.0)


@dataclass(frozen=True)
class Truth:
    """What one group should say of a span of time. Of any other time, it should say `healthy`.

    Where two overlap, the later one holds.
    """

    group: str
    label: str
    """Empty where either answer is fine."""
    start_s: float
    end_s: float
    view_s: float = 0
    """How much of a steady condition it takes to tell what it is."""
    repeats: bool = False
    """Whether it is a train of transients, each of which has the label."""


@dataclass
class Scene:
    supply: Supply
    truths: list[Truth] = field(default_factory=list)

    def take(self, group: str, signal: Signal) -> None:
        self.supply = signal.supply
        self.truths.append(
            Truth(group, signal.kind, signal.start_s, signal.end_s, signal.view_s or 0)
        )

    def doubt(self, group: str, start_s: float, end_s: float) -> None:
        self.truths.append(Truth(group, "", start_s, end_s))


Part = Callable[[Generator, Scene], None]


def nothing(rng: Generator, scene: Scene) -> None:
    pass


def cycles_of(supply: Supply, wave: Floats) -> Floats:
    """One nominal cycle to a row."""
    frame = round(supply.rate_hz / supply.line_hz)
    return wave[: wave.size // frame * frame].reshape(-1, frame)


def draw_span(rng: Generator, shortest_s: float, longest_s: float = 0.5) -> Span:
    start_s = rng.uniform(0.13, 0.4)
    return start_s, start_s + log_uniform(rng, shortest_s, longest_s)


def draw_steady_span(rng: Generator) -> Span:
    kind = rng.choice(3, p=[0.6, 0.3, 0.1])
    return (ALWAYS, draw_span(rng, 0.1), (0, rng.uniform(0.3, 0.5)))[kind]
