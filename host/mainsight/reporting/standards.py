"""The ITIC and SEMI F47 curves, and the dip table of EN 50160. A point on a curve is inside it."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal

Verdict = Literal["inside", "borderline", "outside", "undecided"]
Steps = tuple[tuple[float, float], ...]
"""Each duration in seconds, with the limit in pu that holds up to it."""

DIP_ROWS_PU = (0.9, 0.8, 0.7, 0.4, 0.05, 0.0)
DIP_COLUMNS_S = (0.2, 0.5, 1.0, 5.0, 60.0, math.inf)  # the last is past the standard's table

_MARGIN_PU = 0.01


@dataclass(frozen=True)
class Curve:
    name: str
    lower: Steps
    upper: Steps = ()

    def holds(self, duration_s: float, magnitude_pu: float) -> bool:
        if magnitude_pu > 1:
            return magnitude_pu <= _limit(self.upper, duration_s)
        return magnitude_pu >= _limit(self.lower, duration_s)

    def verdict(
        self, duration_s: float, magnitude_pu: float, line_hz: int, *, at_least: bool = False
    ) -> Verdict | None:
        """None for a swell, if the curve has no upper side.

        `at_least` says that the event may have been longer or larger than was measured.
        `borderline` is outside as measured, but by no more than the method may add: Urms(1/2)
        lengthens an event by up to a cycle.
        """
        if magnitude_pu > 1 and not self.upper:
            return None
        if self.holds(duration_s, magnitude_pu):
            return "undecided" if at_least else "inside"
        milder_pu = round(magnitude_pu + math.copysign(_MARGIN_PU, 1 - magnitude_pu), 6)
        near = self.holds(round(duration_s - 1 / line_hz, 6), milder_pu)
        return "borderline" if near and not at_least else "outside"


# ITIC's upper curve goes higher under 3 ms, which is shorter than any swell.
ITIC = Curve(
    "ITIC",
    lower=((0.02, 0.0), (0.5, 0.7), (10.0, 0.8), (math.inf, 0.9)),
    upper=((0.003, 1.4), (0.5, 1.2), (math.inf, 1.1)),
)
# SEMI F47 asks nothing after a second, so there only a voltage that is no dip is inside.
SEMI_F47 = Curve("SEMI F47", lower=((0.2, 0.5), (0.5, 0.7), (1.0, 0.8), (math.inf, 0.9)))
CURVES = ITIC, SEMI_F47


def dip_cell(duration_s: float, residual_pu: float) -> tuple[int, int] | None:
    """The row and column in the dip table; None for 90 % or more.

    A row holds its lower limit, and a column its upper one.
    """
    row = sum(residual_pu < limit for limit in DIP_ROWS_PU) - 1
    return None if row < 0 else (row, bisect_left(DIP_COLUMNS_S, duration_s))


def _limit(steps: Steps, duration_s: float) -> float:
    return next(limit for until_s, limit in steps if duration_s <= until_s)
