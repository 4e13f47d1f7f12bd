"""The columns of the trend, as the window's quantities declare them."""

from dataclasses import dataclass

from mainsight.sensor.quantities import Aggregate, Quantity
from mainsight.sensor.results import WINDOW_QUANTITIES


@dataclass(frozen=True)
class Series:
    """One aggregate of one field of a window."""

    source: str
    quantity: Quantity
    aggregate: Aggregate

    @property
    def column(self) -> str:
        """A mean is kept as a sum, so that minutes can be merged."""
        return f"{self._stem}_{'sum' if self.aggregate == 'mean' else self.aggregate}"

    @property
    def field(self) -> str:
        """Of a TrendPoint."""
        return (self._stem if self.aggregate == "mean" else self.column) + self._suffix

    def with_window_sql(self) -> str:
        """A minute's value once the row `excluded` has joined it."""
        old, new = self.column, f"excluded.{self.column}"
        if self.aggregate == "mean":
            return f"{old} + {new}"
        # SQL's min and max are NULL if either side is.
        return f"coalesce({self.aggregate}({old}, {new}), {old}, {new})"

    def over_minutes_sql(self) -> str:
        if self.aggregate != "mean":
            return f"{self.aggregate}({self.column})"
        windows = "live_windows" if self.quantity.needs_mains else "windows"
        return f"sum({self.column}) / sum({windows})"

    def of_window(self, value: float | None, *, live: bool) -> float | None:
        if live or not self.quantity.needs_mains:
            return value
        return 0 if self.aggregate == "mean" else None

    @property
    def _suffix(self) -> str:
        return self.quantity.unit and f"_{self.quantity.unit.lower()}"

    @property
    def _stem(self) -> str:
        return self.source.removesuffix(self._suffix).removesuffix(f"_{self.aggregate}")


SERIES = tuple(
    Series(name, quantity, aggregate)
    for name, quantity in WINDOW_QUANTITIES.items()
    for aggregate in quantity.trend
)
