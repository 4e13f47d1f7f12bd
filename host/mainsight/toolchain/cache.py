"""The build cache, which any number of runs may share.

A file lies at INPUTS/CONTENTS/NAME, where both folders are hashes. So one rename publishes a file
together with its check, and a file that a power cut or a full disk has damaged is built again.
"""

import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path

from mainsight.errors import MainsightError
from mainsight.folders import cache_folder


def cached(name: str, inputs: object, write: Callable[[Path], object]) -> Path:
    """The file that `write` makes from `inputs`. `write` has an empty folder to work in."""
    entry = cache_folder() / _hash(repr(inputs).encode())
    if found := _sound_file(entry, name):
        return found
    try:
        entry.mkdir(parents=True, exist_ok=True)
        workshop = tempfile.TemporaryDirectory(dir=entry)
    except OSError as error:
        raise MainsightError(
            f"The build cache {cache_folder()} cannot be written: {error.strerror}. "
            "Set the variable MAINSIGHT_CACHE to a folder that can."
        ) from None
    with workshop as scratch:
        built = Path(scratch, name)
        write(built)
        if found := _sound_file(entry, name):
            return found
        path = entry / _hash(built.read_bytes()) / name
        path.parent.mkdir(exist_ok=True)
        try:
            built.replace(path)
        except PermissionError:  # Windows will not replace what another run has loaded
            if not _is_sound(path):
                raise
    return path


def python_sources(*packages: str) -> str:
    """A hash of their code. Take it on import, so that it describes the code that runs."""
    root = Path(__file__).parents[1]
    files = (path for name in packages for path in sorted((root / name).rglob("*.py")))
    return _hash(b"".join(map(Path.read_bytes, files)))


def _sound_file(entry: Path, name: str) -> Path | None:
    return next(filter(_is_sound, sorted(folder / name for folder in entry.glob("*"))), None)


def _is_sound(path: Path) -> bool:
    try:
        return _hash(path.read_bytes()) == path.parent.name
    except OSError:
        return False


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
