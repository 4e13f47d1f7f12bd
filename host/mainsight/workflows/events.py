"""Lists the events in a store."""

from typing import Unpack

from mainsight.arguments import StrPath
from mainsight.store.filter_options import Filters, filter_of
from mainsight.store.records import StoredEvent
from mainsight.store.store import Store, opened
from mainsight.tables import Table


def events(
    store: Store | StrPath, *, last: int | None = None, **filters: Unpack[Filters]
) -> Table[StoredEvent]:
    """The stored events that meet every filter, or only the `last` of them, oldest first."""
    with opened(store) as source:
        newest_first = list(source.events(filter_of(filters), order="newest", limit=last))
    return Table(StoredEvent, reversed(newest_first))
