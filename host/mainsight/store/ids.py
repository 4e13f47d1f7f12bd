"""Lists of event ids, for a page that holds a long list and reads only the rows in view.

SQLite joins each list into one JSON array, which is several times faster than a row for each id.
"""

from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from mainsight.store.filters import ORDERS, Filter, Order
from mainsight.store.store import Store

Ids = NDArray[np.int64]


class LabelBucket(NamedTuple):
    """Events that the board and the user each call the same."""

    type: str
    label: str
    user_label: str | None
    ids: Ids

    @property
    def doubtful(self) -> bool:
        """Unlabelled, and either unknown or of a class that the RMS thresholds overruled."""
        return self.user_label is None and (self.label == "unknown" or self.label != self.type)


def event_ids(store: Store, chosen: Filter, order: Order) -> Ids:
    condition, values = chosen.sql()
    ordered = f"SELECT id FROM events WHERE {condition} ORDER BY {ORDERS[order]}"
    return _ids(store.database.value(f"SELECT json_group_array(id) FROM ({ordered})", values))


def groups(store: Store, chosen: Filter) -> list[LabelBucket]:
    condition, values = chosen.sql()
    rows = store.database.rows(
        "SELECT type, label, user_label, json_group_array(id) FROM events "
        f"WHERE {condition} GROUP BY 1, 2, 3",
        values,
    )
    return [
        LabelBucket(type_, label, user_label, _ids(ids)) for type_, label, user_label, ids in rows
    ]


def labels_in_use(store: Store, column: Literal["user_label", "run_label"]) -> list[str]:
    """In the order of the first event that has each."""
    query = f"SELECT {column} FROM events WHERE {column} IS NOT NULL GROUP BY 1 ORDER BY min(id)"
    return [label for (label,) in store.database.rows(query)]


def ids_with_waveforms(store: Store) -> Ids:
    """In rising order."""
    distinct = "SELECT DISTINCT event_id FROM waveforms ORDER BY 1"
    return _ids(store.database.value(f"SELECT json_group_array(event_id) FROM ({distinct})"))


def last_id(store: Store) -> int:
    """Ids only grow, so whatever is stored later has a higher one."""
    return int(store.database.value("SELECT max(id) FROM events") or 0)


def count_after(store: Store, event_id: int) -> int:
    """How many events, snapshots aside, were stored after this one."""
    query = "SELECT count(*) FROM events WHERE id > ? AND NOT snapshot"
    return int(store.database.value(query, [event_id]))


def _ids(array: Any) -> Ids:
    return np.array(msgspec.json.decode(array), np.int64)
