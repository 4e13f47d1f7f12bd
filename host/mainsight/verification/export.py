"""Writes the vectors and their answers as plain files, for a test bench of the user's own."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from mainsight.adc import stored_type
from mainsight.errors import InputError
from mainsight.sensor.replay import STATE, Subject, Tables
from mainsight.verification.cases import Case


@contextmanager
def vector_folder(folder: Path) -> Iterator[Path]:
    """Yields a scratch folder, whose contents move to `folder` if the block succeeds."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder. Choose a new one for the vectors.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".vectors-", dir=folder.absolute().parent) as scratch:
        yield Path(scratch)
        folder.mkdir(exist_ok=True)
        for path in Path(scratch).iterdir():
            shutil.move(path, folder)


def export_case(folder: Path, case: Case, logic: Tables, adc_bits: int) -> None:
    """Into a numbered folder of its own. Columns that the reference has are the reference's.
    Drills and the state are left out, as a folder's own replay has neither."""
    if case.job.subject is Subject.DRILL:
        return
    subject = case.job.subject.name.lower()
    name = re.sub(r"[^A-Za-z0-9]+", "-", f"{subject} {case.name}")[:60].strip("-")
    own = folder / f"{len([*folder.iterdir()]) + 1:02}-{name}"
    own.mkdir()
    case.codes.astype(stored_type(adc_bits)).tofile(own / "codes.bin")
    job = {
        "name": case.name,
        "subject": subject,
        "inputs": len(case.codes),
        "job": case.job.words(),
    }
    (own / "job.json").write_text(json.dumps(job) + "\n", encoding="utf-8")
    for kind, table in logic.items():
        if table["channel"].size and kind != STATE:
            reference = case.reference.get(kind, {})
            columns = table | {n: c for n, c in reference.items() if c.size == table[n].size}
            rows = np.column_stack([*columns.values()])
            np.savetxt(own / f"{kind}.csv", rows, "%d", ",", header=",".join(columns), comments="")
