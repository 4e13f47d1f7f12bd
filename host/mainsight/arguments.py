"""The forms that the public functions take: a path as a string, and one value for a list."""

import os
from collections.abc import Iterable
from pathlib import Path

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]
"""One path, or several."""
Names = str | Iterable[str]
"""One name, or several."""


def as_paths(given: Paths) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))


def as_names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(given)
