import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from mainsight.cli import board_options, options, output
from mainsight.model.thresholds import STANDARD, Thresholds
from mainsight.toolchain.compiler import Compiler

PANEL = "Boards"


@options.with_thresholds
def emulate(
    board: board_options.BoardName = "pico",
    file: Annotated[
        Path | None,
        typer.Option(
            "--input", metavar="FILE", help="A recording. Default: a tour of the disturbances."
        ),
    ] = None,
    model: options.ModelFile = None,
    line_hz: options.LineHz = None,
    phases: Annotated[
        int | None,
        typer.Option(metavar="N", help="Default: 3 if the recording and the board have three."),
    ] = None,
    channel: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Repeat for each phase. Default: the phase voltages."),
    ] = None,
    rate: options.Rate = None,
    nominal: options.Nominal = None,
    thresholds: Thresholds = STANDARD,
    compiler: board_options.CompilerName = Compiler.ZIG,
    real_time: Annotated[
        bool, typer.Option("--real-time", help="Play no faster than a real board would sample.")
    ] = False,
) -> None:
    """Run a board's image without the board, and print its port.

    Sampling starts when the first client connects. After the input ends, the board still answers
    until you stop it with Ctrl-C.

    \b
    Example:
      mainsight emulate --board pico --input fault.cfg
      mainsight monitor --port socket://127.0.0.1:PORT
    """
    from mainsight.toolchain.boards import load_board
    from mainsight.workflows.classify import Settings
    from mainsight.workflows.emulate import choose_playback, emulate

    chosen = load_board(board)
    settings = Settings.of(model, channel or (), nominal, line_hz)
    playback = choose_playback(chosen, file, settings, rate, phases)
    with output.progress("Building"):
        emulator = emulate(chosen, playback, thresholds, compiler, real_time=real_time)

    # Being terminated must also close the emulator, which may be another process.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), emulator:
        print(emulator.port, flush=True)
        for warning in playback.warnings:
            output.print_warning(f"{file}: {warning}")
        wiring = ", ".join(f"{name} on L{n}" for n, name in enumerate(playback.names, 1))
        output.print_note(
            f"{chosen.title}: {playback.duration_s:.3g} s of {wiring}. Watch it with\n"
            f"  mainsight monitor --port {emulator.port}"
        )
        while not emulator.input_ended:
            emulator.wait(0.1)
        output.print_note("The input has ended. The board still answers; stop it with Ctrl-C.")
        while True:
            emulator.wait(0.5)
