from pathlib import Path
from typing import Annotated

import typer

from mainsight.cli import board_options, options, output
from mainsight.model.thresholds import STANDARD, Thresholds
from mainsight.toolchain.compiler import Compiler

PANEL = "Boards"


@options.with_thresholds
def build(
    board: board_options.BoardName,
    folder: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write the image.")
    ],
    model: options.ModelFile = None,
    line_hz: options.LineHz = None,
    phases: board_options.Phases = 1,
    thresholds: Thresholds = STANDARD,
    compiler: board_options.CompilerName = Compiler.ZIG,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Build a board's firmware image, and give its size.

    \b
    Example:
      mainsight build --board pico --line-hz 60 --phases 3 -o firmware
    """
    from mainsight.model.file import choose_model
    from mainsight.toolchain.boards import load_board
    from mainsight.workflows.build import build

    chosen, loaded = load_board(board), choose_model(model, line_hz)
    with output.progress("Building"):
        image = build(chosen, loaded, folder, phases, thresholds, compiler, force=force)
    if image.left_out:
        output.print_warning(image.left_out)
    if json:
        sizes = {"flash_bytes": image.flash_bytes, "ram_bytes": image.ram_bytes}
        output.print_json(
            {"image": str(image.path), "board": chosen.name, "model": loaded.hash, **sizes}
        )
        return
    print(f"image  {image.path}")
    print(f"model  {loaded.hash}, {loaded.line_hz} Hz, {phases} x {loaded.rate_hz:,} samples/s")
    if chosen.memory:
        room_bytes = chosen.memory.flash_bytes - chosen.journal_bytes
        print(f"flash  {image.flash_bytes:,} of {room_bytes:,} bytes")
        print(
            f"RAM    {image.ram_bytes:,} of {chosen.memory.ram_bytes:,} bytes, "
            f"with {chosen.buffer_for(phases):,} for waveforms and queues"
        )
