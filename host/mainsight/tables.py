"""A list of results that still knows its columns when it is empty."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, get_type_hints

if TYPE_CHECKING:
    from pandas import DataFrame

T = TypeVar("T")

_DTYPES: dict[object, str] = {
    bool: "bool",
    int: "int64",
    float: "float64",
    float | None: "float64",
}


class Table(list[T]):
    """A list of records of one kind. `features` names those that each window has."""

    def __init__(self, kind: type[T], rows: Iterable[T], features: Sequence[str] = ()) -> None:
        super().__init__(rows)
        self._kind, self._features = kind, features

    def columns(self) -> dict[str, list[Any]]:
        """The values of each field. A feature is a column of its own, named `features.NAME`."""
        columns = {
            name: [getattr(row, name) for row in self] for name in get_type_hints(self._kind)
        }
        features = columns.pop("features", [])
        for name in self._features:
            columns[f"features.{name}"] = [values[name] for values in features]
        return columns

    def to_frame(self) -> "DataFrame":
        """This needs pandas. A number that was not measured is NaN."""
        from pandas import DataFrame, Series

        types = get_type_hints(self._kind)
        return DataFrame(
            {
                name: Series(
                    values, dtype=_DTYPES.get(types.get(name, int), None if values else object)
                )
                for name, values in self.columns().items()
            }
        )
