"""The options that choose events from a store, and how an event is shown in a terminal."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mainsight.cli.options import option_group
from mainsight.errors import InputError
from mainsight.wording import TIME_FORMS, bounds_text, details, duration_text, peak_text

if TYPE_CHECKING:
    from mainsight.store.records import StoredEvent

_MAX_IDS = 2_000_000


def _text(value: str | None) -> str | None:
    if value is not None and any("\ud800" <= character <= "\udfff" for character in value):
        raise typer.BadParameter("has bytes that are not text")
    return value


def _size(value: float | None) -> float | None:
    if value is not None and not value >= 0:
        raise typer.BadParameter("must be a number, 0 or more")
    return value


StoreFile = Annotated[Path, typer.Argument(metavar="STORE", help="A file that collect wrote.")]
Types = Annotated[
    list[str] | None, typer.Option("--type", metavar="TYPE", help="Only this type. Repeatable.")
]
Device = Annotated[
    str | None, typer.Option("--device", metavar="SERIAL", callback=_text, help="Only this board.")
]
Channel = Annotated[
    str | None,
    typer.Option("--channel", metavar="L1|L2|L3", callback=_text, help="Only this phase."),
]
HasLabel = Annotated[
    str | None,
    typer.Option(
        "--label",
        metavar="TEXT",
        callback=_text,
        help="Only with this label: yours, the run's or the board's.",
    ),
]
Unlabelled = Annotated[bool, typer.Option("--unlabelled", help="Only those you have not labelled.")]
Flag = Annotated[
    str | None, typer.Option("--flag", metavar="FLAG", callback=_text, help="Only with this flag.")
]
Since = Annotated[str | None, typer.Option("--since", metavar="TIME", help=f"From {TIME_FORMS}")]
Until = Annotated[str | None, typer.Option("--until", metavar="TIME", help="Before this time.")]
Longer = Annotated[
    float | None,
    typer.Option("--min-duration", metavar="S", callback=_size, help="At least this long."),
]
Shorter = Annotated[
    float | None,
    typer.Option("--max-duration", metavar="S", callback=_size, help="At most this long."),
]
Above = Annotated[
    float | None,
    typer.Option("--min-magnitude", metavar="PU", callback=_size, help="At least this magnitude."),
]
Below = Annotated[
    float | None,
    typer.Option("--max-magnitude", metavar="PU", callback=_size, help="At most this magnitude."),
]
Snapshots = Annotated[bool, typer.Option("--snapshots", help="Snapshots instead of events.")]


def _filters(
    type: Types = None,
    device: Device = None,
    channel: Channel = None,
    label: HasLabel = None,
    unlabelled: Unlabelled = False,
    flag: Flag = None,
    since: Since = None,
    until: Until = None,
    min_duration: Longer = None,
    max_duration: Shorter = None,
    min_magnitude: Above = None,
    max_magnitude: Below = None,
    snapshots: Snapshots = False,
) -> None:
    """Only its signature is used."""


with_filters = option_group("filters", _filters, dict)


def parse_ids(words: Sequence[str]) -> list[int]:
    ids: list[int] = []
    for word in " ".join(words).replace(",", " ").split():
        span = re.fullmatch(r"([0-9]{1,15})(?:-([0-9]{1,15}))?", word)
        numbers = range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0)
        if not numbers:
            raise InputError(
                f"{word!r} is not an event's id or a range such as 15-20. Put the label first, "
                "and in quotes if it has spaces."
            )
        if len(ids) + len(numbers) > _MAX_IDS:
            raise InputError(f"That is over {_MAX_IDS:,} ids. Use a filter or --all.")
        ids += numbers
    return ids


def local_time(time: datetime) -> str:
    return time.astimezone().isoformat(" ", "milliseconds")


def time_cell(event: "StoredEvent") -> str:
    if event.not_after:
        return bounds_text(event.not_before, event.not_after)
    return local_time(event.time)


EVENT_HEADINGS = (
    "id",
    "time",
    "device",
    "channel",
    "type",
    "duration",
    "magnitude",
    "peak_pu",
    "notes",
)


def event_cells(event: "StoredEvent") -> list[str]:
    notes = [
        event.user_label and f'"{event.user_label}"',
        event.run_label and f'run "{event.run_label}"',
        event.label != event.type and f"class {event.label}",
        *details(event),
        *event.flags,
    ]
    return [
        *(str(event.id), time_cell(event), event.device, event.channel, event.type),
        *(
            duration_text(event.duration_s),
            f"{event.magnitude_pu:.3f} pu",
            peak_text(event.peak_pu),
        ),
        ", ".join(note for note in notes if note),
    ]
