from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mainsight.cli import board_options, options, output
from mainsight.toolchain.compiler import Compiler

if TYPE_CHECKING:
    from mainsight.verification.results import Verification

PANEL = "Models"


def verify(
    model: options.ModelFile = None,
    on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TARGET",
            help="host (the default), cortex-m0plus, cortex-m4, rv32, all, or a board's serial "
            "port. Repeat for several.",
        ),
    ] = None,
    inputs: Annotated[
        list[Path] | None,
        typer.Option("--input", metavar="FILE", help="Also play a recording. Repeat for several."),
    ] = None,
    channel: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Of the recordings. Default: every phase voltage."),
    ] = None,
    rate: options.Rate = None,
    nominal: options.Nominal = None,
    line_hz: options.LineHz = None,
    compiler: board_options.CompilerName = Compiler.ZIG,
    library: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Check a generated folder as it stands, edits included."),
    ] = None,
    cc: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="Your own compiler, for the target of --on."),
    ] = None,
    cflags: Annotated[
        str | None, typer.Option(metavar="FLAGS", help="Your own compiler flags.")
    ] = None,
    vectors: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the vectors and their answers to a new folder."),
    ] = None,
    short: Annotated[
        bool, typer.Option("--short", help="Play only a few brief vectors, without traps.")
    ] = False,
    traps: Annotated[
        bool, typer.Option("--traps/--no-traps", help="Also run a build that traps overflows.")
    ] = True,
    headroom: Annotated[
        bool, typer.Option("--headroom", help="List each value's format, bound and largest size.")
    ] = False,
    report: Annotated[
        Path | None,
        typer.Option("--report", "-o", metavar="HTML", help="Write a report with error plots."),
    ] = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Check that the C computes what Python does, bit for bit.

    It exits with 1 on any difference, and names the first stage and sample.

    \b
    Example:
      mainsight verify --on cortex-m4 --on /dev/ttyACM0 --input fault.cfg --report checked.html
      mainsight verify --library mainsight --cc gcc --cflags "-Os -flto"
    """
    from mainsight.workflows.verify import verify

    with output.progress("Verifying") as advance:
        result = verify(
            model,
            on or "host",
            inputs or (),
            channel=channel or (),
            rate=rate,
            nominal=nominal,
            line_hz=line_hz,
            short=short,
            traps=traps,
            compiler=compiler,
            library=library,
            cc=cc,
            cflags=cflags,
            vectors=vectors,
            report=report,
            force=force,
            progress=advance,
        )
    if json:
        _print_json(result)
    else:
        _print_tables(result, headroom)
    result.require()


def _print_json(result: "Verification") -> None:
    import msgspec

    checks = {
        "accuracy": result.accuracy,
        "meter": result.meter,
        "supply": result.supply,
        "headroom": result.headroom,
        "target": result.targets,
    }
    for check, records in msgspec.to_builtins(checks).items():
        for record in records:
            output.print_json({"check": check, **record})
    summary = {"model": result.model.hash, "tolerance": result.tolerance, "passed": result.passed}
    events = {"known_events": result.known_events, "untruths": result.untruths}
    if result.library:
        summary |= {"edited": result.edited, "link_unchecked": result.link_unchecked}
    output.print_json({"check": "summary", **events, **summary})


def _print_tables(result: "Verification", headroom: bool) -> None:
    folder = f", as it stands in {result.library}" if result.library else ""
    print(f"Model {result.model.hash}, for {result.model.line_hz} Hz mains{folder}")
    if result.library:
        print(result.edits_text())
    print(
        "\nInteger reference against float64 (filter in its own codes; Urms and class not judged)"
    )
    output.print_table(*result.accuracy_table())
    if result.meter:
        print("\nThe meter's integer reference against float64")
        output.print_table(*result.meter_table())
        print("\nThe three-phase supply's integer reference against float64")
        output.print_table(*result.supply_table())
    print(f"\nEvents: {result.events_text()}.")
    print(f"Headroom: {result.headroom_text()}")
    if headroom:
        output.print_table(*result.headroom_table())
    print("\nC against the integer reference, and its event logic against this release's")
    output.print_table(*result.target_table())
