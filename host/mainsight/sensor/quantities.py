"""How a measured value is declared: once, on its field of `Event` or `Window`.

The C's rows, the scaling of a board's lines, the store's queries and the exports follow from that.
"""

from dataclasses import dataclass
from typing import Literal, get_type_hints

Aggregate = Literal["mean", "min", "max"]


@dataclass(frozen=True)
class Quantity:
    key: str
    """Its name in the C record and on the link."""
    unit: Literal["pu", "Hz", "deg", ""] = ""
    """The field's name ends in this."""
    one: int = 1
    """The integer that stands for one unit."""
    decimals: int = 7
    missing: int | None = None
    """The integer that stands for no value."""
    trend: tuple[Aggregate, ...] = ()
    """What the store keeps of it for each minute."""
    needs_mains: bool = False
    """Whether windows of a dead line are left out of the trend."""

    def value(self, integer: int | None) -> float | None:
        """`integer` is None on a line from firmware that does not measure this."""
        if integer is None or integer == self.missing:
            return None
        return integer if self.one == 1 else round(integer / self.one, self.decimals)


def quantities_of(record: type) -> dict[str, Quantity]:
    """By the name of their field, in the record's order."""
    hints = get_type_hints(record, include_extras=True).items()
    return {name: hint.__metadata__[0] for name, hint in hints if hasattr(hint, "__metadata__")}
