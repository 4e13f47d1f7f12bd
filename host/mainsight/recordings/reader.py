"""Opens any recording."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from mainsight.arguments import StrPath
from mainsight.errors import InputError, explained
from mainsight.progress import Progress, silent
from mainsight.recordings.recording import Recording, check_rate

# The module that reads each suffix. It is imported on first use, with its libraries.
_FORMATS = {
    **dict.fromkeys((".cfg", ".dat", ".cff"), "comtrade"),
    **dict.fromkeys((".csv", ".tsv", ".txt", ".lvm"), "text"),
    **dict.fromkeys((".xlsx", ".xlsm"), "workbook"),
    **dict.fromkeys((".wav", ".flac", ".w64", ".rf64"), "sound"),
    **dict.fromkeys((".npy", ".npz", ".mat"), "arrays"),
}
SUFFIXES = frozenset(_FORMATS)

_PARTS = (".dat", ".hdr", ".inf")  # of a COMTRADE record, beside its .cfg
_CLUTTER = re.compile(
    r"(^|/)(\.(git|hg|svn)/|\._|\.DS_Store$|events\.jsonl$|Thumbs\.db$|desktop\.ini$)"
)
_HIDDEN = re.compile(r"(^|/)(\.|~\$)")
_MOST_NAMED = 50


def read(
    path: str | os.PathLike[str], rate: float | None = None, *, progress: Progress = silent
) -> Recording:
    """Opens a recording. `rate` is the sample rate, for a file that gives none.

    Text is parsed here, with `progress` told the fraction done; other samples are read on use.
    """
    path = Path(path)
    check_rate(rate)
    try:
        module = import_module(f"mainsight.recordings.formats.{_format(path)}")
        recording: Recording = module.read(path, rate, progress)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(explained(error, path)) from None
    if rate and recording.rate and abs(recording.rate / rate - 1) > 1e-3:
        warning = f"it gives its own rate, {recording.rate:g} samples/s, so {rate:g} is not used."
        return replace(recording, warnings=(*recording.warnings, warning))
    return recording if recording.rate else replace(recording, rate=float(rate) if rate else None)


def find_recordings(folder: Path) -> list[Path]:
    """The recordings in and under `folder`, in order. A COMTRADE pair counts once."""
    return once_each([folder / name for name, entry in _files(folder) if _is_taken(name, entry)])


def _files(folder: StrPath, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Each with its path from `folder`, in order. A link to a folder is not followed."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: os.path.normcase(entry.name))
    except (PermissionError, FileNotFoundError, NotADirectoryError):
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _files(entry.path, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name, entry


def _is_taken(name: str, entry: os.DirEntry[str]) -> bool:
    stem, _, suffix = entry.name.lower().rpartition(".")
    return (
        f".{suffix}" in SUFFIXES
        and stem not in ("", "readme", "license", "licence", "notes")
        and not _HIDDEN.search(name)
        and (Path(entry).is_file() if entry.is_symlink() else entry.is_file())
    )


def skipped_in(paths: Iterable[Path]) -> list[str]:
    """A warning for each folder among `paths` in which `find_recordings` passes over files."""
    warnings = []
    for folder in filter(Path.is_dir, paths):
        is_taken = {name: _is_taken(name, entry) for name, entry in _files(folder)}
        records = [name.lower() for name, taken in is_taken.items() if taken]
        parts = {name[:-4] + part for name in records if name.endswith(".cfg") for part in _PARTS}
        skipped = [
            str(Path(name))
            for name, taken in is_taken.items()
            if not (taken or name.lower() in parts or _CLUTTER.search(name))
        ]
        more = f" and {len(skipped) - _MOST_NAMED:,} more" * (len(skipped) > _MOST_NAMED)
        if skipped:
            warnings.append(
                f"{folder}: skipped, as not recordings: {', '.join(skipped[:_MOST_NAMED])}{more}."
            )
    return warnings


def expand_folders(paths: Iterable[Path]) -> list[Path]:
    """Puts each folder's recordings in its place. One with none stays, for `read` to refuse."""
    return once_each(
        [p for path in paths for p in (path.is_dir() and find_recordings(path)) or [path]]
    )


def once_each(paths: list[Path]) -> list[Path]:
    """Leaves out each .dat whose .cfg is listed too, as both are after a shell's `*`."""
    listed = {str(path).lower() for path in paths}
    return [
        path
        for path in paths
        if path.suffix.lower() != ".dat" or str(path.with_suffix(".cfg")).lower() not in listed
    ]


def _format(path: Path) -> str:
    suffix = path.suffix.lower()
    if path.is_dir():
        advice = "Give the recordings in it." if find_recordings(path) else "It has no recordings."
        raise InputError(f"it is a folder. {advice}")
    if not path.stat().st_size:
        raise InputError("it is empty.")
    if suffix in (".db", ".sqlite"):
        raise InputError("it is named as a store, not a recording. Try `mainsight events` on it.")
    if suffix not in _FORMATS:
        known = ", ".join(sorted(SUFFIXES))
        raise InputError(f"its kind of file is not known. Save or export it as one of {known}.")
    return "text" if suffix == ".dat" and _is_plain_table(path) else _FORMATS[suffix]


def _is_plain_table(path: Path) -> bool:
    """Whether a .dat file stands alone, and does not begin as COMTRADE's data do."""
    from mainsight.recordings.formats.comtrade import partner

    with path.open("rb") as file:
        head = file.read(64)
    return not (partner(path, ".cfg") or b"\0" in head or re.match(rb"\s*0*1\s*,[-\s\d]*,", head))
