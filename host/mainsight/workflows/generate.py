"""Writes a model's C library to a folder, and replaces only what it wrote there itself."""

import hashlib
import os
from pathlib import Path
from typing import Annotated

import msgspec

from mainsight.arguments import StrPath
from mainsight.codegen.link import link_files
from mainsight.codegen.package import DEFAULT_PREFIX, check_prefix, package_files
from mainsight.errors import InputError
from mainsight.files import new_file
from mainsight.model.file import choose_model
from mainsight.model.model import Model
from mainsight.model.thresholds import STANDARD, Thresholds
from mainsight.toolchain.proof import prove_once
from mainsight.verification.self_tests import self_tests

MANIFEST = ".mainsight-files.json"

_InsideFolder = Annotated[str, msgspec.Meta(pattern=r"^(\w+/)*\w[\w.]*$")]


class _Manifest(msgspec.Struct):
    prefix: str
    files: dict[_InsideFolder, str]
    """The digest of each file as it was written."""


def generate(
    model: Model | StrPath | None = None,
    output: StrPath = "library",
    prefix: str = DEFAULT_PREFIX,
    *,
    line_hz: int | None = None,
    with_link: bool = False,
    phases: int = 1,
    thresholds: Thresholds = STANDARD,
) -> list[Path]:
    """Writes the C library, and returns its files. `prefix` starts every C name and file name.

    `with_link` adds the serial link, for that many `phases` and with those `thresholds`.
    If a file is in the way that is not as an earlier run left it, nothing is changed.
    """
    model, folder, prefix = choose_model(model, line_hz), Path(output), check_prefix(prefix)
    earlier = _earlier_files(folder, prefix)
    prove_once(model)
    if not with_link and (phases, thresholds) != (1, STANDARD):
        raise InputError(
            "The phases and thresholds are the link's. Give --with-link, or set them in your C."
        )
    link = link_files(model, phases, thresholds) if with_link else {}
    texts = package_files(model, self_tests(model), prefix, link)
    files = {name: text.encode() for name, text in texts.items()}
    digests = {name: _digest(content) for name, content in files.items()}
    present = {name: _digest_at(folder / name) for name in earlier | digests}
    _refuse_to_destroy(folder, present, earlier, digests)

    for name in earlier.keys() - files.keys():
        (folder / name).unlink(missing_ok=True)
    for name, content in files.items():
        if present[name] != digests[name]:  # so that make rebuilds only what changed
            _write(folder / name, content)
    manifest = msgspec.json.encode(_Manifest(prefix, digests))
    _write(folder / MANIFEST, msgspec.json.format(manifest) + b"\n")
    return [folder / name for name in files]


def _earlier_files(folder: Path, prefix: str) -> dict[str, str]:
    path = folder / MANIFEST
    if not path.exists():
        return {}
    try:
        manifest = msgspec.json.decode(path.read_bytes(), type=_Manifest)
    except ValueError:
        raise InputError(
            f"{path} is damaged, so your files cannot be told from generated ones. Restore it, or "
            "choose an empty folder."
        ) from None
    if manifest.prefix != prefix:
        raise InputError(
            f"{folder} holds the library {manifest.prefix}. Give --prefix {manifest.prefix} to "
            f"update it, or choose another folder for {prefix}."
        )
    return manifest.files


def _refuse_to_destroy(
    folder: Path, present: dict[str, str | None], earlier: dict[str, str], new: dict[str, str]
) -> None:
    for parent in sorted({parent for name in new for parent in (folder / name).parents}):
        if parent.is_file():
            raise InputError(f"{parent} is a file, and the library needs a folder there.")
    in_the_way = [
        f"{folder / name} ({'edited' if name in earlier else 'not written by mainsight'})"
        for name, digest in present.items()
        if digest not in (None, earlier.get(name), new.get(name))
    ]
    if in_the_way:
        advice = "Nothing was written. Choose another folder, or move these out of the way:"
        raise InputError("\n  ".join([advice, *in_the_way]))


def _digest(content: bytes) -> str:
    """Git may change line endings, and that is no edit."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _digest_at(path: Path) -> str | None:
    """None where there is nothing. A link or a folder matches no generated file."""
    if path.is_file() and not path.is_symlink():
        return _digest(path.read_bytes())
    return "" if os.path.lexists(path) else None


def _write(path: Path, content: bytes) -> None:
    with new_file(path, force=True) as scratch:
        scratch.write_bytes(content)
