"""Reads the trend, and when each sensor was and was not watching."""

from datetime import UTC, datetime
from typing import Literal

from mainsight.store.filters import Filter
from mainsight.store.records import Interval, TrendPoint
from mainsight.store.series import SERIES
from mainsight.store.store import Store

_CLOSING_CAUSES = {None: "unheard", "power": "power", "watchdog": "watchdog"}


def time_sql(boot_id: str, sample: str) -> str:
    """An SQL expression for the Unix time of a sample, from the segment of clock that holds it."""
    return (
        f"(SELECT clock.time + ({sample} - clock.sample) * period_s FROM clock "
        f"WHERE clock.boot_id = {boot_id} AND clock.sample <= {sample} "
        "ORDER BY clock.sample DESC LIMIT 1)"
    )


def trend(store: Store, *, points: int = 2000) -> list[TrendPoint]:
    """Each channel's trend in time order, with minutes merged to give about `points` or fewer.

    Merging keeps the extremes. Nothing is recorded while no collector is connected.
    """
    minutes = store.database.value(
        "SELECT count(*) FROM trend JOIN boots ON id = boot_id "
        "GROUP BY device, channel ORDER BY 1 DESC LIMIT 1"
    )
    merged = ", ".join(f"{series.over_minutes_sql()} AS {series.field}" for series in SERIES)
    fields = [series.field for series in SERIES]
    rows = store.database.rows(
        f"""SELECT device, channel, {time_sql("merged.boot_id", "first")} AS start,
                   {time_sql("merged.boot_id", "last")}, calibrated, {", ".join(fields)}
            FROM (SELECT boot_id, channel, min(first_sample) AS first, max(end_sample) AS last,
                         NOT max(uncalibrated) AS calibrated, {merged}
                  FROM trend GROUP BY boot_id, channel, minute / ?) AS merged
            JOIN boots ON id = boot_id ORDER BY device, channel, start""",
        [-(-(minutes or 1) // points)],
    )
    return [
        TrendPoint(
            *(device, channel, _utc(start), _utc(end), bool(calibrated)),
            **dict(zip(fields, values, strict=True)),
        )
        for device, channel, start, end, calibrated, *values in rows
    ]


def intervals(store: Store) -> list[Interval]:
    """Each sensor's history from its first boot, in order. Gaps may overlap each other.

    A board watches without a host, so a time with no collector is no gap if its events arrived.
    """
    boots = store.database.rows(f"SELECT id, {time_sql('id', '0')} FROM boots ORDER BY device, id")
    found: list[Interval] = []
    for boot_id, started in list(boots):
        last = closing_gap(store, boot_id)
        first = _utc(started)
        for gap in [*gaps(store, "boot_id", boot_id), last]:
            if first < (end := min(gap.start, last.start)):
                found.append(Interval(gap.device, gap.boot, first, end, watching=True))
            found.append(gap)
            first = max(first, gap.end or first)
    return found


def chosen_gaps(store: Store, chosen: Filter) -> list[Interval]:
    """The gaps of the filter's device that overlap its times."""
    return [
        gap
        for gap in intervals(store)
        if not gap.watching
        and (chosen.device or gap.device).lower() == gap.device.lower()
        and (chosen.since is None or gap.end is None or gap.end >= chosen.since)
        and (chosen.until is None or gap.start < chosen.until)
    ]


def closing_gap(store: Store, boot_id: int) -> Interval:
    """From the last that is known of a boot until the board's next boot, if it has had one."""
    ((device, boot, start, end, reset, uncollected),) = store.database.rows(
        f"""SELECT this.device, this.boot, {time_sql("this.id", "this.last_sample")},
                   {time_sql("next.id", "0")}, next.reset, this.heard - this.settled -
                   (SELECT count(*) FROM events WHERE boot_id = this.id AND number > this.settled)
            FROM boots AS this LEFT JOIN boots AS next
            ON next.id = (SELECT min(id) FROM boots WHERE device = this.device AND id > this.id)
            WHERE this.id = ?""",
        [boot_id],
    )
    cause = _CLOSING_CAUSES.get(reset, "reset")
    end = None if end is None else _utc(max(start, end))
    return Interval(device, boot, _utc(start), end, False, cause, uncollected, count_known=False)


def gaps(store: Store, column: Literal["id", "boot_id"], value: int) -> list[Interval]:
    """The gaps inside boots whose `id` or `boot_id` has this value."""
    rows = store.database.rows(
        f"""SELECT device, boot, {time_sql("gaps.boot_id", "start_sample")},
                   {time_sql("gaps.boot_id", "end_sample")}, cause, lost_events
            FROM gaps JOIN boots ON boots.id = boot_id WHERE gaps.{column} = ?
            ORDER BY start_sample, gaps.id""",
        [value],
    )
    return [
        Interval(device, boot, _utc(start), _utc(max(start, end)), False, cause, lost)
        for device, boot, start, end, cause, lost in rows
    ]


def _utc(time: float) -> datetime:
    return datetime.fromtimestamp(time, UTC)
