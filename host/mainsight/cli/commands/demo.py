from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mainsight.cli import options, output

if TYPE_CHECKING:
    from mainsight.sensor.results import Event, Window

PANEL = "Start"

_NEXT = """
Try next:
  mainsight classify FILE        name the disturbances in a recording of your own
  mainsight generate -o DIR      get the sensor as a C library
  mainsight flash --line-hz {}   put it on a real board; `mainsight boards` lists them"""


def demo(
    line_hz: options.LineHz = 50,
    folder: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", help="Keep the model, library and image here."
        ),
    ] = None,
) -> None:
    """Go from training to events on an emulated Pico.

    It needs no board, and leaves no files unless you give --output.

    \b
    Example:
      mainsight demo
    """
    from functools import partial
    from tempfile import TemporaryDirectory

    say = partial(print, flush=True)
    say("Training a sensor, and running it on an emulated Pico. This takes under a minute.\n")
    from mainsight.workflows.demo import DemoDisplay, demo

    audience = DemoDisplay(output.progress, say, _show)
    with TemporaryDirectory(prefix="mainsight-demo-") as scratch:
        demo(folder or Path(scratch), line_hz or 50, audience)
    if folder:
        say(f"The model, its library and its image are in {folder}.")
    say(_NEXT.format(line_hz))


def _show(result: "Window | Event") -> None:
    from mainsight.sensor.results import Event

    if isinstance(result, Event):
        line = (
            f"  EVENT   {result.start_s:5.2f} s  {result.type:<13}{result.magnitude_pu:.2f} pu "
            f"for {result.duration_s * 1000:.1f} ms"
        )
        output.console().print(line, style="bold", soft_wrap=True)
    else:
        line = f"  window  {result.start_s:5.2f} s  {result.label:<13}{result.rms_pu:.2f} pu"
        print(line, flush=True)
