"""What a verification found, and the same as tables for a terminal or a page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mainsight.codegen.link import LINK_FOLDER
from mainsight.errors import MainsightError
from mainsight.model.formats import TYPE_NAMES, Bound
from mainsight.model.model import Model
from mainsight.verification import meter, supply
from mainsight.verification.accuracy import Accuracy, Curves, Tolerance
from mainsight.verification.meter import MeterAccuracy
from mainsight.verification.supply import SupplyAccuracy
from mainsight.verification.target import TRAPS, Exactness


@dataclass(frozen=True)
class Headroom:
    """One of the C's values. `bound` and `seen` are sizes, in the integer's own units."""

    value: str
    type: str
    format: str
    bound: int
    seen: int
    spare_bits: float
    """Between the bound and the end of the type."""
    passed: bool

    @classmethod
    def of(cls, bound: Bound, seen: int) -> "Headroom":
        spare_bits = round(math.log2(bound.limit / max(bound.worst, 1)), 2)
        described = bound.name, TYPE_NAMES[bound.limit], bound.format
        return cls(*described, bound.worst, int(seen), spare_bits, bool(seen <= bound.worst))


class Table(NamedTuple):
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]


@dataclass(frozen=True)
class Verification:
    model: Model
    tolerance: Tolerance
    accuracy: list[Accuracy]
    curves: list[Curves]
    """One for each of `accuracy`."""
    headroom: list[Headroom]
    targets: list[Exactness]
    meter: list[MeterAccuracy]
    supply: list[SupplyAccuracy]
    """Both are empty after a short run."""
    untruths: list[str]
    """How the event logic missed the known truth of the built-in signals."""
    known_events: int
    library: str | None = None
    """The folder that was checked, if any."""
    edited: Sequence[str] = ()
    """Its files that are not as they were generated."""
    link_unchecked: bool = False
    """It has the link, which was neither run nor compared with what was generated."""

    def require(self) -> None:
        """Raises, with every failure, unless all checks passed."""
        if not self.passed:
            raise MainsightError("\n  ".join(["verification failed:", *self.failures]))

    @property
    def failures(self) -> list[str]:
        """One line for each check that failed."""
        checked: list[Accuracy | MeterAccuracy | SupplyAccuracy]
        checked = [*self.accuracy, *self.meter, *self.supply]
        return [
            *(f"{t.target}: {t.difference or t.problem}" for t in self.targets if not t.passed),
            *self.untruths,
            *(
                f'the integer reference is further from float64 than is allowed, on "{a.vector}"'
                for a in checked
                if not a.passed
            ),
            *(
                f"{h.value} reached {h.seen:,}, past its bound of {h.bound:,}"
                for h in self.headroom
                if not h.passed
            ),
        ]

    @property
    def passed(self) -> bool:
        return not self.failures

    def accuracy_table(self) -> Table:
        def errors(of: Accuracy | Tolerance) -> tuple[str, ...]:
            return f"{of.filter_rms_codes:.3f}", f"{of.filter_peak_codes:.3f}", f"{of.kurtosis:.3f}"

        headings = "vector", "samples", "filter RMS", "filter peak", "kurtosis", "Urms pu"
        rows = [
            (
                *(a.vector, f"{a.samples:,}", *errors(a), f"{a.urms_pu:.4f}"),
                *(f"{a.class_differs} of {a.windows}", "ok" if a.passed else "FAILED"),
            )
            for a in self.accuracy
        ]
        allowed = ("allowed", "", *errors(self.tolerance), "", "", "")
        return Table((*headings, "class differs", "result"), [*rows, allowed])

    def meter_table(self) -> Table:
        return _errors_table(
            self.meter, meter.ALLOWED, "RMS pu", "frequency Hz", "harmonics", "Pst"
        )

    def supply_table(self) -> Table:
        return _errors_table(self.supply, supply.ALLOWED, "line RMS pu", "phasor pu", "unbalance")

    def headroom_table(self) -> Table:
        return Table(
            ("value", "type", "format", "proven bound", "largest seen", "spare bits", "result"),
            [
                (
                    *(h.value, h.type, h.format, f"{h.bound:,}", f"{h.seen:,}"),
                    *(f"{h.spare_bits:.2f}", "ok" if h.passed else "FAILED"),
                )
                for h in self.headroom
            ],
        )

    def target_table(self) -> Table:
        return Table(
            ("target", "compiler or board", "values compared", "result"),
            [(t.target, t.detail, f"{t.values:,}", t.verdict) for t in self.targets],
        )

    def build_table(self) -> Table:
        built = (target for target in self.targets if target.flags)
        return Table(
            ("target", "compiler", "flags", "emulator"),
            [(t.target, t.detail, t.flags, t.emulator or "none") for t in built],
        )

    def edits_text(self) -> str:
        edits = (
            f"Edited or added: {', '.join(self.edited)}. An edit that no vector shows can pass."
            if self.edited
            else "Its sensor, meter and supply are as they were generated."
        )
        edits += " Its self-tests were not run, as these vectors take their place."
        if self.link_unchecked:
            edits += (
                f" {LINK_FOLDER} was not checked, as it needs a port: verify your firmware with "
                "--on PORT."
            )
        return edits

    def events_text(self) -> str:
        """The truth is checked on this release's C, and holds for each target that equals it."""
        verdict = "each is reported rightly"
        if self.untruths:
            verdict = "the check FAILED"
        elif not all(target.passed for target in self.targets):
            verdict = "a target that failed may not report them"
        return f"the built-in signals hold {self.known_events} that are known, and {verdict}"

    def headroom_text(self) -> str:
        traps = next((target for target in self.targets if target.target == TRAPS), None)
        tested = "The C itself was not run with traps."
        if traps:
            tested = "The C itself ran with traps: " + (
                "none fired." if traps.passed else "FAILED."
            )
        return (
            f"{len(self.headroom)} values of the reference are proven to fit their types. {tested}"
        )


def _errors_table(
    checked: Sequence[MeterAccuracy | SupplyAccuracy], allowed: dict[str, float], *headings: str
) -> Table:
    rows = [
        (a.vector, *(f"{getattr(a, name):.5f}" for name in allowed), "ok" if a.passed else "FAILED")
        for a in checked
    ]
    limits = ("allowed", *(f"{limit:.5f}" for limit in allowed.values()), "")
    return Table(("vector", *headings, "result"), [*rows, limits])
