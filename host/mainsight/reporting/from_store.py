"""Gathers what a store holds of one period."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial

import numpy as np

from mainsight.errors import InputError
from mainsight.replay import signals
from mainsight.reporting.site import (
    TREND_POINTS,
    Gap,
    PhaseEvent,
    Site,
    Supply,
    Wave,
    extra_label,
    time_text,
)
from mainsight.store.filters import Filter
from mainsight.store.records import CAUSES, Boot, Interval, StoredEvent
from mainsight.store.store import Store
from mainsight.store.timeline import intervals, trend

_LOST_POWER = (
    "A sensor lost power in this period. If it is powered from the supply that it measures, that "
    "was itself an interruption, and it is not among the counts."
)


def site_of_store(
    store: Store,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    device: str | None = None,
) -> Site:
    """An event that began before `since` counts, whole, if it lasted into the period."""
    if since and until and since >= until:
        raise InputError("--since must be earlier than --until.")
    first = since.timestamp() if since else -math.inf
    events = [
        event
        for event in store.events(Filter(device=device, until=until))
        if event.time.timestamp() + event.duration_s >= first
    ]
    # Read after the events, so that it has the boot of each even while collect runs.
    boots = _boots(store, device)
    site = Site(partial(_waves, store), _when, dated=True)
    if not boots:
        return site
    devices = sorted({boot.device for boot in boots})
    history = [interval for interval in intervals(store) if interval.device in devices]
    site.phase_events = _phase_events(events, boots)

    known = [interval.start.timestamp() for interval in history]
    known += [part.at + part.duration_s for part in site.phase_events]
    now = datetime.now(UTC).timestamp()
    site.start = since.timestamp() if since else min(known)
    site.end = until.timestamp() if until else max(known) if max(known) > first else now
    site.end = max(site.start, min(site.end, max(now, *known)))
    for name in devices:
        site.gaps[name] = _gaps(site, [one for one in history if one.device == name])
        site.sources.append(_describe([boot for boot in boots if boot.device == name]))
    if any(gap.cause == CAUSES["power"] for gaps in site.gaps.values() for gap in gaps):
        site.warnings.append(_LOST_POWER)
    _add_trends(site, store, (max(known) - min(known)) / max(site.end - site.start, 1))
    return site


def _boots(store: Store, device: str | None) -> list[Boot]:
    boots = list(store.boots().values())
    chosen = [boot for boot in boots if boot.device.lower() == (device or boot.device).lower()]
    if device and not chosen:
        known = ", ".join(sorted({boot.device for boot in boots})) or "none"
        raise InputError(f"{store.path} has no sensor {device}. It has {known}.")
    return chosen


def _phase_events(events: Iterable[StoredEvent], boots: list[Boot]) -> list[PhaseEvent]:
    supplies = {(b.device, b.boot): Supply(b.device, b.phases, b.line_hz) for b in boots}
    return [
        PhaseEvent(
            supplies[event.device, event.boot],
            event.channel,
            event.type,
            event.user_label or event.run_label or extra_label(event.label, event.type),
            event.start_s,
            event.time.timestamp(),
            event.duration_s,
            event.magnitude_pu,
            None if "uncalibrated" in event.flags else event.nominal_volts,
            event.flags,
            event,
        )
        for event in events
    ]


def _gaps(site: Site, history: list[Interval]) -> list[Gap]:
    began = min(interval.start for interval in history).timestamp()
    gaps = [Gap(-math.inf, began, "the sensor had not been started")] + [
        Gap(
            interval.start.timestamp(),
            interval.end.timestamp() if interval.end else math.inf,
            CAUSES.get(interval.cause, interval.cause),
            interval.lost_events,
        )
        for interval in history
        if interval.cause
    ]
    within = (g._replace(start=max(g.start, site.start), end=min(g.end, site.end)) for g in gaps)
    return sorted(g for g in within if g.start < g.end or (g.start == g.end and g.lost_events))


def _describe(boots: list[Boot]) -> dict[str, str]:
    def each(values: Iterable[str]) -> str:
        return ", ".join(dict.fromkeys(values))

    return {
        "Sensor": boots[0].device,
        "Board": each(f"{boot.board} {boot.firmware}" for boot in boots),
        "Phases": each(str(boot.phases) for boot in boots),
        "Nominal": each(
            f"{boot.nominal_volts:g} V" if boot.nominal_volts else "volts not declared"
            for boot in boots
        ),
        "Line": each(f"{boot.line_hz} Hz" for boot in boots),
        "Samples/s": each(f"{boot.rate_hz:,}" for boot in boots),
        "Model": each(boot.model_hash for boot in boots),
    }


def _add_trends(site: Site, store: Store, zoom: float) -> None:
    """`zoom` is how many times longer the store's history is than the period."""
    uncalibrated = set()
    for point in trend(store, points=round(TREND_POINTS * max(zoom, 1))):
        start, end = point.start.timestamp(), point.end.timestamp()
        if point.device not in site.gaps or not site.start <= (start + end) / 2 <= site.end:
            continue
        name = f"{point.device} {point.channel}" if len(site.gaps) > 1 else point.channel
        # An uncalibrated level follows the supply, so its trend would be flat whatever happened.
        rms = (point.rms_pu, point.rms_min_pu, point.rms_max_pu) if point.calibrated else [None] * 3
        hz = point.frequency_hz, point.frequency_min_hz, point.frequency_max_hz
        distortion = point.distortion, point.distortion, point.distortion_max  # no lowest is kept
        site.trends.setdefault(name, []).append((start, end, *rms, *hz, *distortion))
        if not point.calibrated:
            uncalibrated.add(point.device)
    site.warnings += [
        f"Sensor {name} ran uncalibrated. For that time it has no voltage trend, and a lasting "
        "high or low voltage would have gone unseen."
        for name in sorted(uncalibrated)
    ]


def _waves(store: Store, phase_event: PhaseEvent, first_s: float, last_s: float) -> list[Wave]:
    event = phase_event.key
    assert isinstance(event, StoredEvent)
    waves = []
    for piece in store.waveforms(event.id):
        start_s = piece.start_s - event.start_s
        if start_s < last_s and start_s + piece.codes.size / piece.rate_hz > first_s:
            voltage_pu = signals(event, piece).voltage_pu
            waves.append(Wave(start_s + np.arange(voltage_pu.size) / piece.rate_hz, voltage_pu))
    return waves


def _when(at: float) -> str:
    return time_text(datetime.fromtimestamp(round(at, 3)).astimezone())
