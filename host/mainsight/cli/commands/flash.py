import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mainsight.cli import board_options, options, output
from mainsight.toolchain.compiler import Compiler

if TYPE_CHECKING:
    from mainsight.workflows.flash.run import Flashed

PANEL = "Boards"


@options.with_threshold_values
def flash(
    context: typer.Context,
    board: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|DIR", help="A name, or a folder of your own. Default: the one plugged in."
        ),
    ] = None,
    model: options.ModelFile = None,
    line_hz: options.LineHz = None,
    phases: board_options.Phases = 1,
    *,
    thresholds: dict[str, float],
    port: Annotated[
        str | None, typer.Option("--port", metavar="PORT", help="The board's serial port.")
    ] = None,
    drive: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the board's drive is mounted.")
    ] = None,
    store: Annotated[
        Path, typer.Option(metavar="FILE", help="Where to save events that the board still holds.")
    ] = Path("mainsight-events.db"),
    compiler: board_options.CompilerName = Compiler.ZIG,
    force: Annotated[
        bool, typer.Option("--force", help="Flash a board whose events cannot be saved.")
    ] = False,
) -> None:
    """Build the firmware, put it on a board, and verify it there.

    For a new Pico, hold BOOTSEL while you plug it in. A running board keeps its calibration and,
    unless you give others, its line frequency, phases and thresholds. A new one gets 50 Hz and
    the defaults below.

    \b
    Example:
      mainsight flash --line-hz 60
    """
    from mainsight.workflows.flash.run import flash

    def given(name: str) -> bool:
        source = context.get_parameter_source(name)
        return source is not None and source.name == "COMMANDLINE"

    flashed = flash(
        board,
        model=model,
        line_hz=line_hz,
        phases=phases if given("phases") else None,
        thresholds={name: value for name, value in thresholds.items() if given(name)},
        port=port,
        drive=drive,
        store=store,
        compiler=compiler,
        force=force,
        choose=_ask if sys.stdin.isatty() else None,
        on_note=output.print_note,
    )
    _print_result(flashed)


def _ask(question: str, answers: Sequence[str]) -> int:
    from rich.prompt import IntPrompt

    numbers = [str(number) for number in range(1, len(answers) + 1)]
    for number, answer in zip(numbers, answers, strict=True):
        output.print_note(f"{number}. {answer}")
    return IntPrompt.ask(question, choices=numbers, console=output.console(stderr=True)) - 1


def _print_result(flashed: "Flashed") -> None:
    hello, before = flashed.hello, flashed.before
    was = f" (it was {before.model})" if before and before.model != hello.model else ""
    print(f"board        {flashed.image.board.title} {hello.serial}, on {flashed.port}")
    print(f"model        {hello.model}{was}")
    print(f"sampling     {hello.line_hz} Hz mains, {hello.phases} x {hello.rate_hz:,} samples/s")
    print(f"verified     {flashed.verified_values:,} values equal the reference's")
    if all(hello.levels):
        print(f"calibration  kept, for {hello.nominal_mv / 1000:g} V")
    else:
        volts = " --volts MEASURED" * hello.phases
        print(f"calibration  needed: mainsight calibrate{volts} --nominal DECLARED")
