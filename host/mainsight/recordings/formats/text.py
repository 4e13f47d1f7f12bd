"""CSV and other text tables, with one row for each sample."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import chain, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mainsight.errors import InputError
from mainsight.progress import Progress
from mainsight.recordings.formats import cells, plotter
from mainsight.recordings.formats.columns import find_time, from_columns
from mainsight.recordings.formats.heading import SIDE_LINES, Heading, read_heading
from mainsight.recordings.formats.layout import Layout, find_layout
from mainsight.recordings.formats.lines import MAX_LINE, Converters, Rows, encoding_of, split
from mainsight.recordings.formats.table import Spill
from mainsight.recordings.recording import Channel, Recording, array_channel, check_length

_HEAD_BYTES = 1 << 18
_HEAD_LINES = 2000


def read(path: Path, rate: float | None, progress: Progress) -> Recording:
    encoding, lines = _head(path)
    if labels := plotter.labels_of(lines):
        with path.open(encoding=encoding, errors="replace") as file:
            return read_rows(path, plotter.rows(file, labels), rate, progress)
    return _read_table(path, encoding, lines, rate, progress)


def read_rows(
    path: Path, rows: Iterable[list[str]], rate: float | None, progress: Progress
) -> Recording:
    """Reads cells that came out of `path` as if they had been saved as text."""
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.tsv")
        with table.open("w", encoding="utf-8-sig", errors="replace") as file:
            file.writelines("\t".join(row) + "\n" for row in rows)
        return replace(_read_table(table, *_head(table), rate, progress), path=path)


def _read_table(
    path: Path, encoding: str, lines: list[str], rate: float | None, progress: Progress
) -> Recording:
    layout = find_layout(lines)
    heading = read_heading(lines, layout)
    layout = replace(layout, columns=_used_columns(lines, layout, heading))
    names = [heading.names[at] for at in layout.columns]
    units = ["s" if at == layout.clock else heading.units[at] for at in layout.columns]

    rows = Rows(
        layout.delimiter, layout.columns, layout.decimal, _converters(layout), heading.spoilt
    )
    blocks = rows.blocks(path, encoding, progress, skip=layout.first)
    first = next(blocks)
    time = find_time(list(map(array_channel, first.T, names, units)))
    spill = Spill(_samples(first, blocks, time), len(names))
    columns = list(map(Channel, names, units, repeat(spill.length), spill.columns()))

    warnings = rows.warnings() + check_length(heading.length, spill.length)
    if time is not None and not np.isfinite(first[0, time]):
        # Further down, such a row leaves a gap, which is reported.
        warnings.append(f"line {layout.first + 1} has no time, so the recording starts after it.")
    recording = from_columns(path, columns, time, heading.rate, rate)
    start = _start(lines[layout.first], layout) if layout.clock is not None else None
    recording = replace(recording, start=start, nominal=heading.nominal, line_hz=heading.line_hz)
    return replace(recording, warnings=(*warnings, *recording.warnings))


def _head(path: Path) -> tuple[str, list[str]]:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    encoding = encoding_of(head)
    text = head.decode(encoding, errors="replace")
    if "\0" in text.rstrip("\0"):
        raise InputError("it is not a text file. Export it as CSV, WAV or COMTRADE.")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if max(map(len, lines)) >= MAX_LINE:
        raise InputError(
            f"it has a line of over {MAX_LINE:,} characters. Save it with one row for each sample."
        )
    return encoding, (lines[:-1] if len(head) == _HEAD_BYTES else lines)[:_HEAD_LINES]


def _used_columns(lines: list[str], layout: Layout, heading: Heading) -> list[int]:
    """An empty column is padding, unless it has a name and is not the place of a setting."""
    body = list(filter(str.strip, lines[layout.first :]))
    # Settings may stand beside the first samples, in columns that are empty below them.
    later = body[min(SIDE_LINES, len(body) // 2) :: 1 + len(body) // 200]
    rows = [split(line, layout.delimiter) for line in later]
    first_rows = [split(line, layout.delimiter) for line in body[:SIDE_LINES]]
    if len(layout.columns) == 1:
        return layout.columns
    return [
        at
        for at in layout.columns
        if any(row[at].strip() for row in rows if at < len(row))
        or (
            heading.names[at].lower() not in ("", "comment", "start", "increment")
            and at > 0
            and all(cells.number(row[at]) is not None for row in first_rows if at < len(row))
            and "=" not in heading.names[at]
            and cells.number(heading.names[at]) is None
        )
    ]


def _converters(layout: Layout) -> Converters:
    converters: Converters = {
        at: partial(_without_unit, unit, layout.decimal) for at, unit in layout.cell_units.items()
    }
    if layout.clock is not None:
        converters[layout.clock] = cells.Clock()
    return converters


def _without_unit(unit: str, decimal: str, cell: str) -> float:
    value = cells.number(cell.strip().removesuffix(unit), decimal)
    if value is None:
        raise ValueError(cell)
    return value


def _samples(
    first: NDArray[np.float64], blocks: Iterable[NDArray[np.float64]], time: int | None
) -> Iterator[NDArray[np.float64]]:
    """Leaves out rows with no time or, in a file without times, empty rows at the end."""
    empty = 0
    for block in chain([first], blocks):
        if time is not None:
            timed = np.isfinite(block[:, time])
            yield block if timed.all() else block[timed]
        elif len(filled := np.flatnonzero(~np.isnan(block).all(axis=1))):
            for done in range(0, empty, len(block)):
                yield np.full_like(block[: empty - done], np.nan)
            yield block[: filled[-1] + 1]
            empty = len(block) - filled[-1] - 1
        else:
            empty += len(block)


def _start(line: str, layout: Layout) -> datetime | None:
    """The time of the first row, if it has a date that can be read in only one way."""
    row = [cell.strip() for cell in split(line, layout.delimiter)]
    time = next(filter(cells.is_clock, row), "")
    text = " ".join([*filter(cells.is_date, row), time]).strip()
    found = cells.readings(text)
    return found.pop() if len(found) == 1 and text.index(":") > 5 else None
