"""Writes a board's image, and the ELF file that a debugger wants, to a folder."""

import filecmp
import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from mainsight.arguments import StrPath
from mainsight.errors import InputError
from mainsight.files import new_file
from mainsight.model.file import choose_model
from mainsight.model.model import Model
from mainsight.model.thresholds import STANDARD, Thresholds
from mainsight.toolchain.boards import Board, choose_board
from mainsight.toolchain.compiler import Compiler
from mainsight.toolchain.firmware import Image
from mainsight.toolchain.image import build_image
from mainsight.toolchain.proof import prove_once


def build(
    board: Board | StrPath,
    model: Model | StrPath | None = None,
    output: StrPath = "firmware",
    phases: int = 1,
    thresholds: Thresholds = STANDARD,
    compiler: str = "zig",
    *,
    line_hz: int | None = None,
    force: bool = False,
) -> Image:
    """Writes a board's image to a folder, and returns it with the paths of its files."""
    board, model, folder = choose_board(board), choose_model(model, line_hz), Path(output)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder to write the image in.")
    prove_once(model)
    image = build_image(board, model, phases, thresholds, Compiler(compiler))
    with ExitStack() as stack:
        for built in dict.fromkeys([image.path, image.elf]):
            path = folder / built.name
            if not (path.is_file() and filecmp.cmp(built, path, shallow=False)):
                shutil.copy(built, stack.enter_context(new_file(path, force=force)))
    return replace(image, path=folder / image.path.name, elf=folder / image.elf.name)
