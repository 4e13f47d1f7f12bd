"""Options that several commands share, so that each has one name and one meaning."""

import inspect
import math
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from mainsight.model.thresholds import STANDARD, Thresholds

Command = Callable[..., None]


def option_group(
    name: str, declared: Command, join: Callable[..., object]
) -> Callable[[Command], Command]:
    """A decorator that puts the options of `declared` in place of a command's parameter `name`.

    The parameter gets what `join` makes of them.
    """
    options = inspect.signature(declared).parameters

    def decorate(command: Command) -> Command:
        parameters = [
            one.replace(kind=one.KEYWORD_ONLY)
            for own in inspect.signature(command).parameters.values()
            for one in (options.values() if own.name == name else [own])
        ]

        @wraps(command)
        def run(**given: Any) -> None:
            given[name] = join(**{option: given.pop(option) for option in options})
            command(**given)

        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in parameters}
        return run

    return decorate


def positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter("must be a number above 0")
    return value


def _line_hz(value: int | None) -> int | None:
    if value not in (None, 50, 60):
        raise typer.BadParameter("must be 50 or 60")
    return value


ModelFile = Annotated[
    Path | None,
    typer.Option(
        "--model", metavar="MODEL", help="Model file. Default: shipped, for the line frequency."
    ),
]
LineHz = Annotated[
    int | None,
    typer.Option("--line-hz", metavar="50|60", callback=_line_hz, help="Line frequency."),
]
Channel = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Repeat for several. Default: every phase voltage."),
]
Rate = Annotated[
    float | None,
    typer.Option(
        "--rate", metavar="HZ", callback=positive, help="Sample rate, for a file that has none."
    ),
]
Nominal = Annotated[
    float | None,
    typer.Option(
        "--nominal",
        metavar="RMS",
        callback=positive,
        help="Nominal RMS in the file's own units. Default: estimated from the recording.",
    ),
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="One seed gives one result.")]
Each = Annotated[
    bool, typer.Option("--each", help="A row for each event, in place of each disturbance.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines and nothing else.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]
Sag = Annotated[float, typer.Option("--sag", metavar="PU", help="A sag starts under this RMS.")]
Swell = Annotated[
    float, typer.Option("--swell", metavar="PU", help="A swell starts over this RMS.")
]
Interruption = Annotated[
    float,
    typer.Option("--interruption", metavar="PU", help="A sag under this RMS is an interruption."),
]
Step = Annotated[
    float,
    typer.Option(metavar="PU", help="Inside a steady sag or swell, a step of this is an event."),
]
Frequency = Annotated[
    float,
    typer.Option(metavar="PU", help="A frequency this far from nominal for a second is an event."),
]
Unbalance = Annotated[
    float,
    typer.Option(metavar="RATIO", help="A negative sequence over this for a second is an event."),
]
Hysteresis = Annotated[
    float,
    typer.Option(metavar="PU", help="A sag or swell ends this far back inside its threshold."),
]


def _thresholds(
    sag: Sag = STANDARD.sag,
    swell: Swell = STANDARD.swell,
    interruption: Interruption = STANDARD.interruption,
    hysteresis: Hysteresis = STANDARD.hysteresis,
    step: Step = STANDARD.step,
    frequency: Frequency = STANDARD.frequency,
    unbalance: Unbalance = STANDARD.unbalance,
) -> None:
    """Only its signature is used."""


with_thresholds = option_group("thresholds", _thresholds, Thresholds)
with_threshold_values = option_group("thresholds", _thresholds, dict)
"""Unchecked, for a command that joins some of them to those that a board has."""
