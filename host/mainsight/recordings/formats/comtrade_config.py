"""The configuration of a COMTRADE record (IEEE C37.111, 1991 to 2013)."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from mainsight.errors import InputError
from mainsight.recordings.recording import check_channels
from mainsight.recordings.units import is_secondary, volts_in

SAMPLE_TYPES = {"BINARY": "<i2", "BINARY32": "<i4", "FLOAT32": "<f4"}
_MAX_STATUS_CHANNELS = 65536
_MAX_RATES = 999


@dataclass(frozen=True)
class Analogue:
    name: str
    phase: str
    unit: str
    gain: float
    offset: float
    least: float
    """The lowest stored value that the channel can have."""
    most: float
    nominal: float | None
    """RMS, if the field for the monitored circuit gives it, as `nominal_rms=230`."""
    secondary: bool
    rated: float | None
    """Its voltage transformer's rating, in `unit`, on the side that the values are of."""


@dataclass(frozen=True)
class Config:
    analogue: list[Analogue]
    status_count: int
    line_hz: float | None
    rates: list[tuple[float, int]]
    """Each rate with the number of its last sample. A rate of 0 leaves it to the timestamps."""
    start: datetime | None
    form: str
    """ASCII, or one of `SAMPLE_TYPES`."""
    stamp_s: float
    """The unit of the timestamps."""
    is_1991: bool


class _Lines:
    def __init__(self, text: str) -> None:
        lines = enumerate(re.split(r"\r\n|\r|\n", text.replace("\x1a", "")), 1)
        self._lines: Iterator[tuple[int, str]] = (line for line in lines if line[1].strip())
        self.number, self.text = 0, ""

    def fields(self) -> list[str]:
        self.number, self.text = next(self._lines, (0, ""))
        return [field.strip().strip('"') for field in self.text.split(",")]


def parse_config(text: str) -> Config:
    lines = _Lines(text)
    try:
        return _parse(lines)
    except InputError:
        raise
    except (ValueError, IndexError, OverflowError):
        if not lines.number:
            raise InputError("its configuration ends too soon. Copy the .cfg again.") from None
        raise InputError(
            f"line {lines.number} of its configuration is not what COMTRADE has there: "
            f"{lines.text.strip()[:80]!r}."
        ) from None


def _parse(lines: _Lines) -> Config:
    revision = [*lines.fields(), "", ""][2]
    counts = {field[-1:].upper(): field[:-1] for field in lines.fields()[1:]}
    analogue_count, status_count = int(counts.get("A", "")), int(counts.get("D", 0))
    check_channels(analogue_count)
    if not 0 <= status_count <= _MAX_STATUS_CHANNELS:
        raise InputError(
            f"it claims {status_count:,} status channels; the limit is {_MAX_STATUS_CHANNELS:,}."
        )
    analogue = [_analogue(lines.fields(), number + 1) for number in range(analogue_count)]
    for _ in range(status_count):
        lines.fields()
    first, fields = _only(lines.fields()), lines.fields()
    if any(fields[1:]):  # the line frequency was a blank line, and these are skipped
        line_hz, rate_count = 0.0, int(first)
    else:
        line_hz, rate_count = _real(re.sub("(?i) ?hz$", "", first), 0), int(fields[0])
        fields = lines.fields()
    if not 0 <= rate_count <= _MAX_RATES:
        raise InputError(f"it claims {rate_count:,} sample rates; the limit is {_MAX_RATES}.")
    rates: list[tuple[float, int]] = []
    # With no rates, some writers leave out the line that gives the number of samples.
    while len(rates) < max(1, rate_count) and (rate_count or ":" not in lines.text):
        rates.append((abs(_real(fields[0], 0)), int(float(fields[1]))))
        fields = lines.fields()
    start = fields
    while ":" in lines.text or not lines.text.strip(", ")[:1].isalpha():
        fields = lines.fields()
        if not lines.number:
            raise ValueError
    form = fields[0].upper()
    if form != "ASCII" and form not in SAMPLE_TYPES:
        raise ValueError
    in_nanoseconds = re.search(r"\.\d{7}", start[-1])
    stamp_s = (_real(lines.fields()[0], 1) or 1) * (1e-9 if in_nanoseconds else 1e-6)
    began = _start(start, revision, lines.fields()[0])
    is_1991 = revision in ("", "1991")
    return Config(analogue, status_count, line_hz or None, rates, began, form, stamp_s, is_1991)


def _analogue(fields: list[str], number: int) -> Analogue:
    # A name may hold commas, so the fields after it are counted from the end of a long line.
    extra = len(fields) - 13 if len(fields) > 13 and fields[-1].upper() in ("P", "S") else 0
    if extra and re.fullmatch(r"[-+]?\d+", fields[5]) and not _is_real(fields[4]):
        raise InputError(f"channel {number} seems to have decimal commas. COMTRADE needs points.")
    name = ", ".join(fields[1 : 2 + extra]) or f"ch{number}"
    phase, circuit, unit, gain, offset, *rest = fields[2 + extra :]
    _, least, most, primary, secondary, side = [*rest, *[""] * 6][:6]
    behind = side.upper() == "S" or is_secondary(unit)
    rated = _rated(primary, secondary, behind, unit)
    limits = _real(least, -math.inf), _real(most, math.inf)
    declared = re.fullmatch(r"nominal_rms=(\d{1,9}(\.\d+)?)", circuit)
    nominal = declared and float(declared[1])
    scale = _real(gain, 1), _real(offset, 0)
    return Analogue(name, phase, unit, *scale, *limits, nominal or None, behind, rated)


def _rated(primary: str, secondary: str, behind: bool, unit: str) -> float | None:
    """Many files give only a ratio, such as 1200 to 1. A rating has a secondary near 100 V."""
    if not (_is_real(primary) and _is_real(secondary) and volts_in(unit)):
        return None
    with suppress(ValueError):
        high, low = float(primary), float(secondary)
        for volts in (1, 1000):
            if 50 < low * volts < 130 and high != low:
                # Some give the primary in kV beside a secondary in V, which shows only the latter.
                rating = low if behind else high * (high > 10 * low)
                return rating * volts / volts_in(unit) or None
    return None


def _only(fields: list[str]) -> str:
    if any(fields[1:]):
        raise ValueError
    return fields[0]


def _is_real(field: str) -> bool:
    return bool(re.fullmatch(r"[-+.\d]+(e[-+]?\d+)?", field, re.I))


def _real(field: str, default: float) -> float:
    if field and not (_is_real(field) and math.isfinite(float(field))):
        raise ValueError
    return float(field) if field else default


def _start(fields: list[str], revision: str, zone: str) -> datetime | None:
    """None for a date that is wrong or missing: the samples are good without it."""
    try:
        first, second, year = map(int, re.split(r"[-/.]", fields[0]))
        day, month = (second, first) if revision in ("", "1991") else (first, second)
        year += 0 if year > 99 else 2000 if year < 70 else 1900
        hours, minutes, seconds = map(float, fields[1].split(":"))
        time = datetime(year, month, day) + timedelta(0, 3600 * hours + 60 * minutes + seconds)
        if found := re.fullmatch(r"([-+]?)(\d+)(?:h(\d+))?", zone):
            shift = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
            return time.replace(tzinfo=timezone(-shift if found[1] == "-" else shift))
    except (ValueError, IndexError, OverflowError):
        return None
    return time
