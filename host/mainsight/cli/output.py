"""Results go to standard output; progress, warnings and errors go to standard error."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mainsight.wording import printable

if TYPE_CHECKING:
    from rich.console import Console


def console(*, stderr: bool = False) -> "Console":
    """A console that takes text as text: a label such as `[red]` is not markup."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def print_note(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def print_warning(message: str) -> None:
    print_note(f"warning: {message}")


def warn_of_skipped(paths: Iterable[Path]) -> None:
    """Names the files that are passed over in any folders among `paths`."""
    from mainsight.recordings.reader import skipped_in

    for warning in skipped_in(paths):
        print_warning(warning)


def print_error(message: str) -> None:
    print_note(f"error: {message}")


def print_json(record: object) -> None:
    """One line of JSON Lines, from a dict, data class or struct."""
    import msgspec

    try:
        line = msgspec.json.encode(record)
    except UnicodeEncodeError:  # a file's name that is not UTF-8, which only an escape can carry
        line = json.dumps(msgspec.to_builtins(record)).encode()
    if b"\xc2" in line or b"\x7f" in line:  # JSON allows these controls as they are
        line = re.sub(rb"\xc2[\x80-\x9f]|\x7f", lambda found: b"\\u%04x" % found[0][-1], line)
    sys.stdout.buffer.write(line + b"\n")
    sys.stdout.buffer.flush()


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never cut or wrapped, so they survive pipes and long names."""
    from rich.cells import cell_len, set_cell_size

    lines = [list(map(printable, row)) for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(set_cell_size, line, widths)).rstrip())


@contextmanager
def progress(description: str) -> Iterator[Callable[[float], None]]:
    """Shows a bar on a terminal while the block runs. Yields a function of the fraction done."""
    if not sys.stderr.isatty():
        yield lambda fraction: None
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(printable(description), total=None)
        yield lambda fraction: bar.update(task, total=1, completed=fraction)
