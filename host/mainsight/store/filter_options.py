"""The filter options of `events`, `label` and `export`, as Python takes them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, TypedDict

from mainsight.arguments import Names, as_names
from mainsight.errors import InputError
from mainsight.store.filters import EVENTS, Filter
from mainsight.store.labels import clean_label
from mainsight.wording import TIME_FORMS

_UNITS = {"s": "seconds", "m": "minutes", "min": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class Filters(TypedDict, total=False):
    """A stored event must meet all that are given. Durations are seconds, and magnitudes pu."""

    type: Names | None
    device: str | None
    channel: str | None
    label: str | None
    unlabelled: bool
    flag: str | None
    since: datetime | str | None
    until: datetime | str | None
    min_duration: float | None
    max_duration: float | None
    min_magnitude: float | None
    max_magnitude: float | None
    snapshots: bool


def filter_of(options: Filters, ids: Sequence[int] | None = None, base: Filter = EVENTS) -> Filter:
    """`base`, with what is given in place of what it had. An id may be a snapshot's."""
    if unknown := options.keys() - Filters.__optional_keys__:
        raise TypeError(f"There is no option {min(unknown)!r}.")
    label = options.get("label")
    fields: dict[str, Any] = {
        "ids": ids,
        "types": as_names(options.get("type") or ()) or None,
        "device": options.get("device"),
        "channel": options.get("channel"),
        "label": None if label is None else clean_label(label),
        "labelled": False if options.get("unlabelled") else None,
        "flag": options.get("flag"),
        "since": parse_time(options.get("since")),
        "until": parse_time(options.get("until")),
        "min_duration_s": options.get("min_duration"),
        "max_duration_s": options.get("max_duration"),
        "min_magnitude_pu": options.get("min_magnitude"),
        "max_magnitude_pu": options.get("max_magnitude"),
        "snapshots": options.get("snapshots") or None,
    }
    base = replace(base, snapshots=None) if ids else base
    return replace(base, **{name: value for name, value in fields.items() if value is not None})


def parse_time(text: datetime | str | None) -> datetime | None:
    """In UTC. A time without a zone is local."""
    if not isinstance(text, str):
        return text and text.astimezone(UTC)
    try:
        if ago := re.fullmatch(r"(\d+\.?\d*) ?(min|[smhdw])(?: ago)?", text.strip()):
            return datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: float(ago[1])})
        return datetime.fromisoformat(text.strip()).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(f"{text!r} is not a time. Write {TIME_FORMS}") from None
