from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mainsight.cli import options
from mainsight.cli.output import (
    print_error,
    print_json,
    print_table,
    print_warning,
    progress,
    warn_of_skipped,
)
from mainsight.errors import InputError
from mainsight.recordings.units import shown_unit
from mainsight.wording import printable

if TYPE_CHECKING:
    from mainsight.workflows.info import ChannelInfo, Info

PANEL = "Recordings"


def info(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Recordings, or folders of them.")
    ],
    channel: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Measure this channel. Default: the phase voltages."),
    ] = None,
    rate: options.Rate = None,
    nominal: options.Nominal = None,
    line_hz: options.LineHz = None,
    json: options.Json = False,
) -> None:
    """Show what a recording holds, and what would be classified.

    \b
    Example:
      mainsight info fault.cfg
    """
    from mainsight.recordings.reader import expand_folders
    from mainsight.workflows.info import info as describe

    warn_of_skipped(files)
    failed = False
    for number, path in enumerate(expand_folders(files)):
        try:
            with progress(f"Reading {path.name}") as advance:
                found = describe(
                    path,
                    channels=channel or (),
                    rate=rate,
                    nominal=nominal,
                    line_hz=line_hz,
                    progress=advance,
                )
        except InputError as error:
            print_error(str(error))
            failed = True
            continue
        for warning in found.warnings:
            print_warning(f"{path}: {warning}")
        if json:
            print_json(found)
        else:
            print(end="\n" if number else "")
            _print(found)
    if failed:
        raise typer.Exit(InputError.exit_code)


def _print(found: "Info") -> None:
    duration = f", {found.duration_s:.6g} s" if found.duration_s else ""
    declared = " (declared)" if found.refusal else ""
    facts = {
        "Rate": f"{found.rate:.10g} samples/s" if found.rate else "not in the file",
        "Length": f"{found.samples} samples{duration}",
        "Start": found.start,
        "Line": found.line_hz and f"{found.line_hz:g} Hz{declared}",
    }
    print_table(("File", found.file), (fact for fact in facts.items() if fact[1]))
    print()
    headings = "Channel", "Unit", "Classified", "Frequency", "Nominal RMS", "Notes"
    print_table(headings, map(_row, found.channels))
    if found.refusal:
        print(f"\nNothing would be classified: {printable(found.refusal)}")


def _row(channel: "ChannelInfo") -> list[str]:
    notes = [
        "clipped" if channel.clipped else "",
        f"gaps: {channel.gaps}, {channel.gaps_s:.4g} s in all" if channel.gaps else "",
        f"level in doubt: {channel.doubt}" if channel.doubt else "",
    ]
    return [
        channel.name,
        shown_unit(channel.unit, secondary=channel.secondary),
        "yes" if channel.classified else "no",
        f"{channel.frequency_hz:.2f} Hz" if channel.frequency_hz else "",
        f"{channel.nominal:.6g}" if channel.nominal else "",
        "; ".join(filter(None, notes)),
    ]
