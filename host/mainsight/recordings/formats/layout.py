"""Works out from its first lines how a text file lays out its samples."""

import math
import re
from collections import Counter
from dataclasses import dataclass

from mainsight.errors import InputError
from mainsight.recordings.formats.cells import decimal_mark, is_clock, is_date, number, split_unit
from mainsight.recordings.formats.lines import split
from mainsight.recordings.recording import MAX_CHANNELS

_DELIMITERS = ("\t", ";", "|", ",")
_SAMPLE_LINES = 60


@dataclass(frozen=True)
class Layout:
    delimiter: str | None
    decimal: str
    columns: list[int]
    """Those that hold numbers or times."""
    clock: int | None
    """The column of date-times."""
    cell_units: dict[int, str]
    """For the columns that repeat their unit in every cell."""
    width: int
    first: int
    """The index of the first line of samples."""


def find_layout(lines: list[str]) -> Layout:
    filled = [line for line in lines if re.search(r"\d", line)]
    # The later half is past any preamble, and a spread of it is not all footer or all one value.
    later = filled[len(filled) // 2 :]
    body = later[:: max(1, len(later) // _SAMPLE_LINES)]
    delimiter = _delimiter(body, lines)
    rows = [split(line, delimiter) for line in body]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    if width > MAX_CHANNELS:
        raise InputError(
            f"it has {width:,} columns, and the limit is {MAX_CHANNELS:,}. "
            "Save it with one row for each sample."
        )
    cells = [[row[at] for row in rows if len(row) > at] for at in range(width)]
    clocks = [at for at in range(width) if _mostly(list(map(is_clock, cells[at])))][:1]
    clock = next(iter(clocks), None)
    columns = [at for at in range(width) if at == clock or _holds_numbers(cells[at])]
    numeric = [at for at in columns if at != clock and any(map(_is_number, cells[at]))]
    if not numeric and len(columns) < 2:
        raise InputError("it has no column of numbers. It should have one row for each sample.")
    if (start := min(numeric + clocks, default=0)) > 2:
        columns = [at for at in columns if at >= start]  # an oscilloscope's settings stand there
    units = {at: split_unit(next(filter(_is_number, cells[at])))[1] for at in numeric}
    numbers = (split_unit(cell)[0] for at in numeric for cell in cells[at] if _is_number(cell))
    first = _first_line(lines, delimiter, sorted(set(numeric) | set(clocks)), bool(clocks))
    cell_units = {at: unit for at, unit in units.items() if unit}
    return Layout(delimiter, decimal_mark(numbers), columns, clock, cell_units, width, first)


def _delimiter(body: list[str], lines: list[str]) -> str | None:
    def score(delimiter: str | None) -> float:
        rows = [split(line, delimiter)[:32] for line in body]
        if delimiter and not _mostly([len(row) > 1 for row in rows]):
            return -1
        cells = [cell for row in rows for cell in row if cell.strip()]
        return sum(_is_value(cell) or is_date(cell) for cell in cells) / max(1, len(cells))

    scores = {delimiter: score(delimiter) for delimiter in (*_DELIMITERS, None)}
    # Spaces also split words and date-times, so they must do far better than a real delimiter.
    best = max(_DELIMITERS, key=scores.__getitem__)
    if scores[best] <= 0 or (best == "," and scores[None] == 1 and scores[best] < 1):
        return None if scores[None] > 0 else best
    return None if best == "," and _is_one_column(body, lines) else best


def _is_one_column(body: list[str], lines: list[str]) -> bool:
    """Whether `-12,5` is one number with a decimal comma, and not two whole numbers."""
    found = [re.fullmatch(r"\s*(-?\d+)(?:,(\d+(?:[eE][+-]?\d+)?))?\s*", line) for line in body]
    pairs = [match.groups("") for match in found if match]
    if len(pairs) < 0.9 * len(body):
        return False
    heading = [line for line in lines[:_SAMPLE_LINES] if re.search(r"[^\W\deE]", line)]
    if heading and "," in heading[-1]:
        return False
    wholes = [int(whole) for whole, _ in pairs]
    signed = min(wholes) < 0 and wholes != sorted(wholes)
    return signed or any(whole == "-0" or re.match(r"0\d", part) for whole, part in pairs)


def _first_line(lines: list[str], delimiter: str | None, columns: list[int], timed: bool) -> int:
    """A few rows of numbers above a row of words are settings, and not yet the samples."""
    found: list[int] = []
    for index, line in enumerate(lines):
        row = split(line, delimiter)
        cells = [row[at] for at in columns if at < len(row)]
        words = [c for c in cells if not (_holds_numbers([c]) or (timed and is_clock(c)))]
        whole = len(cells) == len(columns) and not re.match(r"\s*#(?![\w/]+[!?]|N/A)", line)
        if whole and words and not any(_is_value(c) for c in cells if c not in words):
            found.clear()
        elif whole and _is_sample(cells, words):
            is_heading = not found and _numbers_the_columns(row, lines[index + 1 :], delimiter)
            found += [] if is_heading else [index]
        if len(found) > 3:
            break
    if not found or not columns:
        raise InputError("it has no rows of numbers. It should have one row for each sample.")
    return found[0]


def _is_sample(cells: list[str], words: list[str]) -> bool:
    """A row with a spoilt number counts, so that it is reported and not taken for the names."""
    if cells[0] in words:
        return len(words) == 1 and bool(re.search(r"\d[.,]\d", cells[0]))
    return any(map(_is_value, cells)) or (not words and all(c.strip(" -") for c in cells))


def _numbers_the_columns(row: list[str], following: list[str], delimiter: str | None) -> bool:
    """Whether the row is the heading 0,1,2 that pandas gives to columns without names."""
    names = row[1:] if row[0] == "" else row
    if len(row) < 2 or names != [str(at) for at in range(len(names))] or not following:
        return False
    return row[0] == "" or all("." in cell for cell in split(following[0], delimiter))


def _holds_numbers(cells: list[str]) -> bool:
    """A column of nothing but missing samples counts too."""
    return _mostly([number(split_unit(cell)[0]) is not None for cell in cells])


def _is_number(cell: str) -> bool:
    text = split_unit(cell)[0]
    value = number(text)
    value = number(text, ",") if value is None else value
    return value is not None and not math.isnan(value)


def _is_value(cell: str) -> bool:
    return _is_number(cell) or is_clock(cell)


def _mostly(marks: list[bool]) -> bool:
    return 2 * sum(marks) > len(marks)
