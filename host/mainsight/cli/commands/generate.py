from pathlib import Path
from typing import Annotated

import typer

from mainsight.cli import options, output
from mainsight.model.thresholds import STANDARD, Thresholds

PANEL = "Models"


@options.with_thresholds
def generate(
    folder: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write the library.")
    ],
    model: options.ModelFile = None,
    line_hz: options.LineHz = None,
    prefix: Annotated[
        str,
        typer.Option(metavar="NAME", help="Starts every C name, so that two models can be linked."),
    ] = "mainsight",
    with_link: Annotated[
        bool,
        typer.Option(
            "--with-link", help="Add the serial link, for collect, calibrate, monitor and verify."
        ),
    ] = False,
    phases: Annotated[int, typer.Option(metavar="N", help="How many the link senses.")] = 1,
    thresholds: Thresholds = STANDARD,
) -> None:
    """Write the sensor as a C99 library for your own firmware.

    It comes with a self-test, and builds as it is, with CMake, or as an Arduino or PlatformIO
    library. Run it again to update DIR: your own files and edits are never overwritten.

    \b
    Examples:
      mainsight generate --model site.json -o libraries/mainsight
      mainsight generate --with-link --phases 3 -o components/mainsight
    """
    from mainsight.model.file import choose_model
    from mainsight.workflows.generate import generate

    loaded = choose_model(model, line_hz)
    with output.progress("Generating"):
        generate(loaded, folder, prefix, with_link=with_link, phases=phases, thresholds=thresholds)
    print(f"library  {folder}")
    print(
        f"model    {loaded.hash}, {loaded.line_hz} Hz, {loaded.rate_hz:,} samples/s of "
        f"{loaded.adc_bits} bits"
    )
    output.print_note(f"{folder / 'README.md'} says how to build it.")
