"""Chooses the kind of export from the name of the output."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from mainsight.arguments import StrPath
from mainsight.errors import InputError
from mainsight.exporting.dataset import write_dataset
from mainsight.exporting.entries import COLUMNS, Exported, entries
from mainsight.exporting.folder import WRITERS, Format, new_folder, write_folder
from mainsight.files import new_file
from mainsight.progress import Progress, part, silent
from mainsight.recordings.reader import SUFFIXES
from mainsight.spreadsheet import write_table
from mainsight.store.filter_options import Filters, filter_of
from mainsight.store.filters import EVENTS, Filter
from mainsight.store.store import Store, opened

# Whoever asks for one of these does not want a folder of that name.
_OTHER_FILES = ".h5", ".html", ".json", ".jsonl", ".parquet", ".pdf", ".xls", ".xlsx", ".zip"


def export(
    store: Store | StrPath,
    output: StrPath,
    chosen: Filter = EVENTS,
    *,
    ids: Sequence[int] | None = None,
    format: Format | None = None,
    form: Format | None = None,
    with_snapshots: bool = False,
    force: bool = False,
    progress: Progress = silent,
    **filters: Unpack[Filters],
) -> Exported:
    """Writes a data set (.npz), a table (.csv), or else a folder of recordings in `format`.

    `form` is another name for `format`.
    """
    form = format or form
    if form not in (None, *WRITERS):
        raise InputError(f"The format is {' or '.join(WRITERS)}, not {form!r}.")
    chosen = filter_of(filters, ids, chosen)
    chosen = replace(chosen, snapshots=None) if with_snapshots else chosen
    with opened(store) as source:
        return _write(source, Path(output), chosen, form, force, progress)


def _write(
    store: Store, output: Path, chosen: Filter, form: Format | None, force: bool, progress: Progress
) -> Exported:
    suffix = output.suffix.lower()
    if suffix in SUFFIXES - {".xlsx"} and (form or suffix not in (".npz", ".csv")):
        raise InputError(
            f"Recordings are one to a file, so give -o a folder, such as {output.with_suffix('')}. "
            "For one file, leave out --format and end its name in .npz or .csv."
        )
    if suffix in _OTHER_FILES and not output.is_dir():
        raise InputError(
            f"export does not write {suffix} files. Give -o a name that ends in .csv or .npz, or "
            "a folder."
        )
    if output.exists() and output.samefile(store.path):
        raise InputError(f"{output} is the store itself. Choose another name.")
    if not store.count(chosen):
        raise InputError(f"{store.path} has no such events, so nothing was written.")
    if suffix == ".csv":
        with new_file(output, force=force) as scratch:
            rows = (entry.fields() for entry in entries(store, chosen, progress))
            return Exported(write_table(scratch, COLUMNS, rows))
    with (new_file if suffix == ".npz" else new_folder)(output, force=force) as scratch:
        if suffix == ".npz":
            found = entries(store, chosen, part(progress, 0, 0.5))
            done = write_dataset(store, found, scratch, part(progress, 0.5, 1))
        else:
            found = entries(store, chosen, progress)
            done = write_folder(store, found, scratch, form or "comtrade")
        if not done.events:
            raise InputError(
                f"None of the {done.left_out:,} events has a waveform, so nothing was written. "
                "For a table of them, give -o a name that ends in .csv."
            )
    return done
