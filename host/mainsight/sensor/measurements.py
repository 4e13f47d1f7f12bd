"""The meter's intervals in the user's units, from the integers that the C reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from mainsight.model.meter_rows import INTERVAL_FLAGS, ORDERS, UNMEASURED
from mainsight.model.thresholds import PU

PST_SECONDS = 55
"""The standard's shortest observation is a minute, of which the filters take two seconds."""
THD_ORDER = 13
"""A THD that stops short of this order would mislead."""

_FLAGS = (*INTERVAL_FLAGS, "uncalibrated", "other_channel")  # a board adds the last two
_LEVEL_FLAGS = {"sag", "swell", "interruption"}
_FLAGGING = _LEVEL_FLAGS | {"gap", "unlocked", "other_channel"}


@dataclass(frozen=True, slots=True)
class Measurement:
    """One channel in one interval. docs/measuring.md defines each; None was not measurable."""

    file: str | None
    channel: str
    start_s: float
    duration_s: float
    rms_pu: float | None
    rms_min_pu: float | None
    rms_max_pu: float | None
    frequency_hz: float | None
    frequency_min_hz: float | None
    frequency_max_hz: float | None
    thd: float | None
    harmonics: list[float | None]
    """Ratios to the fundamental, by order from 0 to 40."""
    interharmonics: float | None
    pst: float | None
    plt: float | None
    rapid_changes: int | None
    largest_change_pu: float | None
    flagged: bool
    flags: tuple[str, ...]
    unbalance: float | None = None
    zero_sequence: float | None = None
    rotation: str | None = None
    """`forward` if the phases come in the order of their channels, or else `reverse`."""


@lru_cache(4096)  # rounding is slow, and most harmonics are one of a few small integers
def scaled(value: int, one: int = PU, digits: int = 5) -> float | None:
    return None if value == UNMEASURED else round(value / one, digits)


def balance_fields(negative: int, zero: int, rotation: int) -> dict[str, Any]:
    """A Measurement's, from `mainsight_balance_t`."""
    turning = {1: "forward", -1: "reverse"}.get(rotation)
    return {"unbalance": scaled(negative), "zero_sequence": scaled(zero), "rotation": turning}


def as_one_supply(rows: Sequence[Measurement], *, lines_hit: bool) -> list[Measurement]:
    """As IEC 61000-4-30 has it, a sag or swell on any channel flags the interval on every phase."""
    hit = [not _LEVEL_FLAGS.isdisjoint(row.flags) for row in rows]
    spread = ("other_channel",) * (lines_hit or any(hit))
    if not spread and not any("other_channel" in row.flags for row in rows):
        return list(rows)
    return [
        replace(
            row,
            flags=tuple(flag for flag in row.flags if flag != "other_channel") + spread * (not own),
            flagged=row.flagged or bool(spread),
        )
        for row, own in zip(rows, hit, strict=True)
    ]


def to_measurement(
    row: Mapping[str, int], file: str | None, channel: str, rate_hz: int
) -> Measurement:
    """`row` has an interval's COLUMNS."""
    flags = tuple(flag for bit, flag in enumerate(_FLAGS) if row["flags"] >> bit & 1)
    harmonics = [scaled(row[order]) for order in ORDERS]
    observed = row["pst_seconds"] >= PST_SECONDS
    return Measurement(
        file,
        channel,
        start_s=round(row["start"] / rate_hz, 6),
        duration_s=round(row["length"] / rate_hz, 6),
        rms_pu=scaled(row["rms"]),
        rms_min_pu=scaled(row["rms_min"]),
        rms_max_pu=scaled(row["rms_max"]),
        frequency_hz=scaled(row["frequency_uhz"], 10**6, 4),
        frequency_min_hz=scaled(row["frequency_min_uhz"], 10**6, 4),
        frequency_max_hz=scaled(row["frequency_max_uhz"], 10**6, 4),
        thd=None if harmonics[THD_ORDER] is None else scaled(row["thd"]),
        harmonics=harmonics,
        interharmonics=scaled(row["interharmonics"]),
        pst=scaled(row["pst"], digits=3) if observed else None,
        plt=scaled(row["plt"], digits=3) if observed and row["length"] == 600 * rate_hz else None,
        rapid_changes=row["changes"],
        largest_change_pu=scaled(row["largest_change"]) if row["changes"] else None,
        flagged=not _FLAGGING.isdisjoint(flags),
        flags=flags,
    )
