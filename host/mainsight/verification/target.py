"""A place where the C runs, compared with the integer reference bit for bit."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from mainsight.errors import MainsightError
from mainsight.model.model import Model
from mainsight.model.stages import stages_of
from mainsight.reference.arithmetic import Array
from mainsight.sensor.replay import STATE, Subject, Tables
from mainsight.verification.cases import Case

TRAPS = "traps"
"""The name of the target that traps overflows."""

# For the names of rows and columns that the manual does not use.
_IN_WORDS = {
    r"class_names\.thresholds\.(\w+)": r"the \1 threshold",
    r"class_names\.checksum": "the checksum of the class names",
    r"class_names\.told": "the sensor's last position",
    r"rms\.stages_checksum": "the checksum of a half cycle's stages",
    r"state\.checksum": "the checksum of the private state",
    r"begun\.told": "the sample at which an event is announced",
    r"(\w+)\.told": r"the sample at which the \1 is reported",
    r"begun\.(\w+)": r"the announced event.\1",
    r"the count of begun rows": "the count of announced events",
    r"the count of (event|window) rows": r"the count of \1s",
    r"the count of rms rows": "the count of RMS values",
}


@dataclass(frozen=True)
class Difference:
    """The first value that differs. `sample` counts from 0, in calls of `block` samples."""

    vector: str
    sample: int
    block: int
    stage: str
    reference: int
    actual: int

    def __str__(self) -> str:
        blocks = f", in blocks of {self.block}" if self.block > 1 else ""
        name = self.stage
        for pattern, words in _IN_WORDS.items():
            name = re.sub(f"^{pattern}", words, name)
        return (
            f"{name} is {self.actual} and should be {self.reference}, at sample "
            f'{self.sample} of "{self.vector}"{blocks}'
        )


@dataclass(frozen=True)
class Exactness:
    target: str
    detail: str
    """The compiler, or who the board is."""
    values: int
    """How many were compared."""
    difference: Difference | None
    problem: str | None
    """Why the target could not be compared to the end."""
    passed: bool
    flags: str = ""
    """The compiler's."""
    emulator: str = ""

    @property
    def verdict(self) -> str:
        return "bit-exact" if self.passed else f"FAILED: {self.difference or self.problem}"


class Target(ABC):
    """After its first difference or problem, a target is played no more."""

    def __init__(
        self, name: str, detail: str, model: Model, flags: str = "", emulator: str = ""
    ) -> None:
        self.name, self.detail, self.model = name, detail, model
        self.flags, self.emulator = flags, emulator
        self.is_slow = bool(emulator)
        self.stages = stages_of(model)
        self.subjects = set(Subject)
        self.values = 0
        self.difference: Difference | None = None
        self.problem: str | None = None
        self._in_state: Difference | None = None  # a checksum says little, so any other goes first

    @abstractmethod
    def find_difference(self, case: Case, logic: Tables) -> Difference | None: ...

    @property
    def passed(self) -> bool:
        return not (self.difference or self.problem)

    def play(self, case: Case, logic: Tables) -> None:
        """`logic` is what this release's own C gives on this computer. It stands for the columns
        that the case's reference lacks."""
        if case.job.subject in self.subjects and not (case.long and self.is_slow):
            self.attempt(lambda: self.find_difference(case, logic))

    def finish(self) -> Exactness:
        self.attempt(lambda: self._in_state)
        outcome = self.values, self.difference, self.problem, self.passed
        return Exactness(self.name, self.detail, *outcome, self.flags, self.emulator)

    def attempt(self, check: Callable[[], Difference | None]) -> None:
        if self.passed:
            try:
                self.difference = check()
            except MainsightError as error:
                self.problem = str(error)

    def compare(
        self, vector: str, block: int, samples: Array, reference: dict[str, Array], rows: Array
    ) -> Difference | None:
        """`rows` are the probe's, after `samples`. Stages that `reference` lacks are skipped."""
        found = []
        for stage, column in zip(self.stages, rows.T, strict=True):
            if stage.name in reference:
                actual = column.astype(np.uint32) if stage.unsigned else column
                self.values += actual.size
                for row in np.flatnonzero(reference[stage.name] != actual)[:1]:
                    both = int(reference[stage.name][row]), int(actual[row])
                    found.append(Difference(vector, int(samples[row]), block, stage.name, *both))
        return min(found, key=lambda difference: difference.sample, default=None)

    def compare_results(
        self, case: Case, logic: Tables, block: int, actual: Tables
    ) -> Difference | None:
        if self.model.design.frame_samples % block:  # then most cycles of a supply have no row
            actual = {kind: table for kind, table in actual.items() if kind != "supply"}
        self.values += sum(column.size for table in actual.values() for column in table.values())

        def first_in(wanted: Tables, kinds: Iterable[str]) -> Difference | None:
            found = (
                Difference(case.name, sample, block, name, should, was)
                for kind in kinds
                if kind in wanted and kind in actual
                for sample, name, should, was in _differences(
                    kind, wanted[kind], actual[kind], case.samples
                )
            )
            return min(found, key=lambda difference: difference.sample, default=None)

        self._in_state = self._in_state or first_in(logic, [STATE])
        reported = [kind for kind in logic if kind != STATE]
        return first_in(case.reference, case.reference) or first_in(logic, reported)


def _differences(
    kind: str, wanted: dict[str, Array], actual: dict[str, Array], samples: int
) -> Iterator[tuple[int, str, int, int]]:
    """The first in each column, and in the count of rows: its sample, its name and both values."""
    counts = len(next(iter(wanted.values()))), len(actual["channel"])
    ends = actual.get("told", actual.get("end"))
    ends = actual["start"] + actual["length"] if ends is None else ends
    for name, column in wanted.items():
        for row in np.flatnonzero(column[: min(counts)] != actual[name][: min(counts)])[:1]:
            channel = actual["channel"][row]
            where = f" of channel {channel}" if channel and kind != "supply" else ""
            both = int(column[row]), int(actual[name][row])
            yield int(ends[row]) - 1, f"{kind}.{name}{where}", *both
    if counts[0] != counts[1]:
        yield samples - 1, f"the count of {kind} rows", *counts


def parts(count: int, block: int, most: int) -> Iterator[tuple[slice, Array]]:
    """Cuts `count` samples into runs of whole blocks, and gives the last sample of each block."""
    step = max(most // block, 1) * block
    for start in range(0, count, step):
        stop = min(start + step, count)
        yield slice(start, stop), np.minimum(np.arange(start, stop, block) + block, stop) - 1
