"""Writes tables that a spreadsheet shows as they are."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

# An apostrophe is escaped too, so that dropping a leading one always gives the text back.
_LIVE = tuple("=+-@\t\r'")


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> int:
    """Returns the number of rows. Text that would be read as a formula gets an apostrophe first."""
    count = 0
    # Excel needs the byte-order mark to take the file for UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        for row in rows:
            writer.writerow([_cell(row[column]) for column in columns])
            count += 1
    return count


def _cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_LIVE) else value
