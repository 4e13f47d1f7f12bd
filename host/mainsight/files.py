"""Writes output files so that nothing is destroyed by accident or left half-written."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mainsight.arguments import StrPath
from mainsight.errors import InputError


@contextmanager
def new_file(path: StrPath, *, force: bool = False, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yields a scratch path with the same suffix, which becomes `path` if the block succeeds.

    Enter it before long work, so that a bad destination is refused at once. An empty file, such
    as `mktemp` leaves, is replaced without `force`; a file among `inputs` never is.
    """
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file name.")
    if path.exists():
        if not path.is_file():
            raise InputError(f"{path} is a device or a pipe. Give a file name.")
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"{path} is also an input. Choose another name for the output.")
        if path.stat().st_size and not force:
            raise InputError(f"{path} exists. Choose another name, or add --force to replace it.")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem}-{os.getpid()}{path.suffix}")
    try:
        scratch.touch()
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Choose another name or folder."
        ) from None
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
