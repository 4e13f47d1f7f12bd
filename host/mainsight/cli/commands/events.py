import sys
from collections import Counter, deque
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from mainsight.cli import event_filter as by
from mainsight.cli.options import Each, Json
from mainsight.cli.output import print_json, print_note, print_table
from mainsight.wording import bounds_text, duration_text

if TYPE_CHECKING:
    from mainsight.store.filter_options import Filters
    from mainsight.store.filters import Filter
    from mainsight.store.records import Interval
    from mainsight.store.store import Store

PANEL = "Events"

_TABLE_ROWS = 100
_TALLIED = 1000


@by.with_filters
def events(
    store: by.StoreFile,
    *,
    filters: "Filters",
    last: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=10**12, help="Only the latest N. Default: 100, or all as JSON."
        ),
    ] = None,
    gaps: Annotated[
        bool,
        typer.Option(
            "--gaps", help="List the gaps instead, by --device, --since, --until and --last."
        ),
    ] = False,
    each: Each = False,
    json: Json = False,
) -> None:
    """List the disturbances in a store, oldest first.

    One is shown whole if any of its events meets the filters. JSON has a line for each event.

    \b
    Example:
      mainsight events site.db --type sag --max-magnitude 0.7 --since 7d
    """
    from mainsight.store.filter_options import filter_of
    from mainsight.store.store import Store

    chosen = filter_of(filters)
    with Store(store) as opened:
        if gaps:
            _print_gaps(opened, chosen, last, json)
        elif json:
            _print_lines(opened, chosen, last)
        else:
            _print_table(opened, chosen, last or _TABLE_ROWS, each=each or bool(chosen.snapshots))


def _print_lines(store: "Store", chosen: "Filter", last: int | None) -> None:
    from msgspec.json import Encoder

    found = store.events(chosen, order="newest" if last else "oldest", limit=last)
    found = reversed(list(found)) if last else found
    encoder = Encoder()
    while lines := encoder.encode_lines(list(islice(found, 1000))):
        sys.stdout.buffer.write(lines)


def _print_table(store: "Store", chosen: "Filter", last: int, *, each: bool) -> None:
    from mainsight.cli.disturbance_table import STORED_HEADINGS, stored_rows
    from mainsight.store.timeline import count_disturbances

    if each:
        events = reversed(list(store.events(chosen, order="newest", limit=last)))
        found = list(map(by.event_cells, events))
    else:
        found = stored_rows(store, chosen, last)
    if found:
        print_table(by.EVENT_HEADINGS if each else STORED_HEADINGS, found)
    count = store.count if each else partial(count_disturbances, store)
    if len(found) == last and (total := count(chosen)) > last:
        print_note(f"These are the latest {last:,} of {total:,}. For more, use --last or --json.")
    if not found:
        # Only the latest are tallied, since a second pass over a large store doubles the wait.
        latest = Counter(event.type for event in store.events(order="newest", limit=_TALLIED))
        held = ", ".join(f"{count:,} {name}" for name, count in latest.most_common())
        scope = "It holds" if latest.total() < _TALLIED else f"Its latest {_TALLIED:,} are"
        print_note(f"{store.path} has no such events. {scope} {held or 'none at all'}.")
    if lost := store.lost_events():
        print_note(f"{lost:,} more events were counted but not stored. See --gaps.")


def _gap_times(gap: "Interval", undated: bool) -> tuple[str, str]:
    """Its start and its length."""
    if undated and not gap.count_known and gap.cause != "undated":  # it ends its boot
        return bounds_text(None, gap.start), "not known"
    length = "" if gap.end is None else duration_text((gap.end - gap.start).total_seconds())
    return by.local_time(gap.start), length


def _print_gaps(store: "Store", chosen: "Filter", last: int | None, json: bool) -> None:
    from mainsight.store.records import CAUSES
    from mainsight.store.timeline import chosen_gaps

    gaps = deque(chosen_gaps(store, chosen), last)
    if json:
        for gap in gaps:
            print_json(gap)
        return
    undated = {(boot.device, boot.boot) for boot in store.boots().values() if boot.undated}
    rows = (
        (
            gap.device,
            *_gap_times(gap, (gap.device, gap.boot) in undated),
            gap.lost_events if gap.count_known else f"{gap.lost_events} or more",
            CAUSES.get(gap.cause or "", gap.cause),
        )
        for gap in gaps
    )
    print_table(("device", "from", "for", "events missing", "because"), rows)
