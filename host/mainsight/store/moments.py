"""Finds the stored events that began together."""

import math
from collections.abc import Iterator

from mainsight.store.records import StoredEvent

_SAME_MOMENT_S = 0.2  # events closer than a window share their waveforms


def grouped(events: Iterator[StoredEvent]) -> Iterator[tuple[StoredEvent, int]]:
    """Pairs each event with the first that began with it, on any phase or board."""
    first, until = 0, -math.inf
    for event in events:
        if event.time.timestamp() > until:
            first = event.id
        until = event.time.timestamp() + _SAME_MOMENT_S
        yield event, first
