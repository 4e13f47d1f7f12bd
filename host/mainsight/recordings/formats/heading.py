"""Names, units and settings, from the lines above a text file's samples or beside them."""

import re
from dataclasses import dataclass

from mainsight.recordings.formats.cells import number
from mainsight.recordings.formats.layout import Layout
from mainsight.recordings.formats.lines import split
from mainsight.recordings.units import is_unit, rate_of, seconds_in, unit_in_name

SIDE_LINES = 30  # Tektronix writes its settings to the left of the first samples
_VALUE = (
    r"\s*(?:[(\[](?P<before>[^)\]]*)[)\]])?[\s:=,;]*(?:CH\d:|Analog:)?"
    r"(?P<value>\+?\d+(?:[., ]\d+)*(?:e[+-]?\d+)?)[ \t]?(?P<after>[^\s,;]*)"
)
_STEP = (
    r"sampl\w*[ _]?(?:interval|period|time)|x?[ _]?increment|time[ _]?(?:step|interval)|interval"
    r"|delta[ _]?[xt]|dt|tinc|hresolution|(?P<unit>\w*seconds)[ _]per[ _]sample"
)
_RATE = r"(?:sampl\w*|scan)[ _]?(?:rate|freq[a-z]*)|samples per second|abtastrate|rate|fs"
_TIME_TITLE = re.compile(r"(t|time(stamp)?|zeit)([ _/(\[]+[mµun]?s[)\]]?)?", re.I)


@dataclass(frozen=True)
class Heading:
    names: dict[int, str]
    """By column; empty where the file gives none."""
    units: dict[int, str]
    rate: float | None
    length: float | None
    """The number of samples that the file declares."""
    nominal: float | None
    line_hz: float | None
    spoilt: list[int]
    """The numbers of the lines below the names that would be samples, but for their time."""


def read_heading(lines: list[str], layout: Layout) -> Heading:
    rows = {at: _cells(line, layout) for at, line in enumerate(lines[: layout.first], 1)}
    rows = {at: row for at, row in rows.items() if any(re.search(r"[^-=_*]", c) for c in row)}
    above = list(rows.values())
    first_rows = lines[layout.first : layout.first + SIDE_LINES]
    beside = [[cell.strip() for cell in split(line, layout.delimiter)[:2]] for line in first_rows]
    beside = [row for row in beside if len(row) == 2 and row[0][:1].isalpha()]
    titles = _from_time_row(rows, layout)
    spoilt = [at for at, row in titles.items() if _is_untimed_sample(row, layout)]
    name_row, unit_row = _title_rows(above, layout)
    if len(titles) > 2 or (len(titles) == 2 and (spoilt or not unit_row)):
        name_row, *below = titles.values()
        unit_row = next((row for row in below if _has_a_unit(row, layout)), [])
    names = {at: _cell(name_row, at) for at in layout.columns}
    units = {
        at: layout.cell_units.get(at) or _bare(_cell(unit_row, at)) or unit_in_name(names[at])
        for at in layout.columns
    }
    settings = ["\t".join(row) for row in above + beside]
    # Rigol puts the name of a setting among the column names, and its value among the units.
    settings += [f"{name}\t{value}" for name, value in zip(name_row, unit_row, strict=False)]
    _name_from_settings(above, beside, names, units)
    keys = "record length", "nominal[ _]rms", "line[ _]hz"
    given = (_setting(settings, key, layout.decimal) for key in keys)
    length, nominal, line_hz = (found[0] if found else None for found in given)
    return Heading(names, units, _rate(settings, layout.decimal), length, nominal, line_hz, spoilt)


def _cells(line: str, layout: Layout) -> list[str]:
    line = line.lstrip("#%; " if layout.delimiter != ";" else "#% ").removeprefix("//")
    if layout.delimiter:
        rows = [split(line, layout.delimiter)]
    else:
        # Names may hold spaces, so take the way of splitting that gives one for each column.
        rows = [re.findall(r'"[^"]*"|\S+(?: [(\[][^)\]]*[)\]])?', line)]
        rows += [re.split(r"\s\s+|\t", line.strip())]
        if line.startswith('"') and len(rows[0]) == layout.width - 1:
            rows[0].insert(0, "")  # R gives no name to its row numbers
        rows += [[line.rstrip(",; ")]]
    rows += [split(line, delimiter) for delimiter in ",;\t" if layout.width > 1]
    fits = layout.delimiter and len(rows[0]) > 1
    row = rows[0] if fits else next((row for row in rows if len(row) == layout.width), rows[0])
    return [cell.strip().strip("\"'").strip() for cell in row]


def _from_time_row(rows: dict[int, list[str]], layout: Layout) -> dict[int, list[str]]:
    """The row that names the time and the other columns, and the few that follow it, by line.

    A logger may put more than units between its names and its samples.
    """
    last, (first, *others) = list(rows.items())[-4:], layout.columns
    for place, (_, row) in reversed(list(enumerate(last))):
        named = others and all(_cell(row, at)[:1].isalpha() for at in others)
        if named and _TIME_TITLE.fullmatch(_cell(row, first)):
            return dict(last[place:])
    return {}


def _is_untimed_sample(row: list[str], layout: Layout) -> bool:
    numbers = all(number(_cell(row, at) or "?") is not None for at in layout.columns[1:])
    return numbers and not _rate(["\t".join(row)], layout.decimal)


def _has_a_unit(row: list[str], layout: Layout) -> bool:
    return any(is_unit(unit) for at in layout.columns if (unit := _bare(_cell(row, at))))


def _title_rows(above: list[list[str]], layout: Layout) -> tuple[list[str], list[str]]:
    """The row of names and the row of units, either of which may be empty."""
    first, *others = layout.columns
    rows = [row for row in above[-2:] if any(_cell(row, at) for at in others or [first])]
    if not rows or rows[-1] is not above[-1] or _is_setting(rows[-1], layout):
        return [], []
    last = rows[-1]
    opening = _cell(last, first)
    is_units = all(
        is_unit(_bare(_cell(last, at))) for at in others if number(_cell(last, at)) is None
    )
    is_units &= is_unit(_bare(opening)) or bool(
        re.fullmatch(r"|sequence|.*ss.*|[(\[].*", opening, re.I)
    )
    if is_units and len(rows) == 2 and not _is_setting(rows[0], layout):
        return rows[0], last
    return last, []


def _is_setting(row: list[str], layout: Layout) -> bool:
    """Whether the row is like `Rate,12800` or `Rate: 12800`, and so names no columns."""
    text = "\t".join(row).strip()
    if layout.width > 1 and re.fullmatch(r"[^\t]+\t[12]", text):
        return False  # an oscilloscope's channel number
    return bool(re.fullmatch(r"[^\t:=]+[\t:=]\s*[-+]?\d[^\t]*", text))


def _name_from_settings(
    above: list[list[str]], beside: list[list[str]], names: dict[int, str], units: dict[int, str]
) -> None:
    for row in above:
        if row[0].lower() == "tracename" or (
            row[0].lower() == "source" and not any(names.values())
        ):
            names.update({at: _cell(row, at) for at in names if at})
        elif row[0].lower() in ("vunit", "y_unit_label", "vertical units"):
            given = {at: _bare(_cell(row, at)) for at in units if at and not units[at]}
            units.update({at: unit for at, unit in given.items() if is_unit(unit)})
        elif row[0].lower() in ("signal", "vert_units") and len(row) == len(names) + 1:
            # A memory recorder labels these rows, so each cell stands one column to the right.
            (names if row[0].lower() == "signal" else units).update(
                zip(names, row[1:], strict=True)
            )
    side = {key.lower(): value for key, value in beside}
    if "source" in side and sum(at > 2 for at in names) > 1 and not any(names.values()):
        time, signal = [at for at in sorted(names) if at > 2][:2]
        names[signal], units[signal] = side["source"], side.get("vertical units", "")
        names[time], units[time] = "Time", "s"


def _rate(settings: list[str], decimal: str) -> float | None:
    if step := _setting(settings, _STEP, decimal):
        return rate_of(step[0] * (seconds_in(step[1]) or 1))
    if rate := _setting(settings, _RATE, decimal):
        prefix = re.match(r"([kKMG])(?:Hz|S|s|$)", rate[1])
        return rate[0] * ({"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}[prefix[1]] if prefix else 1)
    return None


def _setting(settings: list[str], key: str, decimal: str) -> tuple[float, str] | None:
    """The first positive value given for `key`, and its unit."""
    pattern = re.compile(rf"\b(?:{key})(?:_(?P<suffix>\w+))?{_VALUE}", re.I)
    for found in filter(None, (pattern.search(line[:400]) for line in settings)):
        value = number(found["value"], decimal)
        if value and 1e-15 < value < 1e15 and not found["after"].startswith(":"):
            units = found.groupdict()
            given = (units.get(name) for name in ("unit", "before", "suffix", "after"))
            return value, next(filter(None, given), "")
    return None


def _cell(row: list[str], at: int) -> str:
    return row[at] if at < len(row) else ""


def _bare(unit: str) -> str:
    return re.sub(r"(?i)^volts?$", "V", unit.strip("()[] "))
