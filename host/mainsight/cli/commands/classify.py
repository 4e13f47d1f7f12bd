from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mainsight.cli import options, output
from mainsight.errors import InputError
from mainsight.model.thresholds import STANDARD, Thresholds
from mainsight.wording import counted, details, peak_text, printable

if TYPE_CHECKING:
    from mainsight.sensor.results import Event, Window
    from mainsight.workflows.batch import Outcome

PANEL = "Recordings"


@options.with_thresholds
def classify(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Recordings, or folders of them.")
    ],
    model: options.ModelFile = None,
    channel: options.Channel = None,
    rate: options.Rate = None,
    nominal: options.Nominal = None,
    line_hz: options.LineHz = None,
    windows: Annotated[
        bool, typer.Option("--windows", help="Give every window's class and features instead.")
    ] = False,
    each: options.Each = False,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="IMAGE", help="Draw one recording and its events (.png, .svg, .pdf)."),
    ] = None,
    thresholds: Thresholds = STANDARD,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Name and measure the disturbances in recordings.

    \b
    Example:
      mainsight classify fault.cfg --nominal 230 --plot fault.png
    """
    from mainsight.files import new_file
    from mainsight.model.file import choose_model
    from mainsight.recordings.reader import expand_folders
    from mainsight.workflows.batch import classify_files
    from mainsight.workflows.classify import Settings

    paths = expand_folders(files)
    output.warn_of_skipped(files)
    if plot and len(paths) > 1:
        raise InputError(f"--plot draws one recording, and {len(paths)} were given.")
    if plot:
        from mainsight.plots.style import check_image

        check_image(plot)
    settings = Settings(
        choose_model(model, line_hz) if model else None,
        channel or (),
        nominal,
        line_hz,
        thresholds,
    )
    failed = False
    with ExitStack() as stack:
        image = plot and stack.enter_context(new_file(plot, force=force))
        advance = stack.enter_context(output.progress("Classifying"))
        for done in classify_files(
            paths,
            settings,
            rate=rate,
            find_events=not windows or bool(plot),
            find_windows=windows,
            keep_analysis=bool(plot),
            progress=advance,
        ):
            if done.idle and not plot:
                output.print_warning(str(done.error))
                if not json:
                    print(f"{printable(done.path)}: no events, as its inputs hold only hum")
                continue
            if done.error:
                output.print_error(done.error)
                failed = True
                continue
            output.print_note(f"{done.path}: {done.levels}")
            for warning in done.warnings:
                output.print_warning(f"{done.path}: {warning}")
            if json:
                for record in done.windows if windows else done.events:
                    output.print_json(record)
            elif windows:
                _print_windows(done.windows)
            else:
                _print_results(done, each=each)
            if image and done.analysis:
                from mainsight.workflows.plot_events import plot_events

                plot_events(done.analysis, done.events, image)
        if failed:
            raise typer.Exit(InputError.exit_code)


def _print_results(done: "Outcome", *, each: bool) -> None:
    from mainsight.cli.disturbance_table import HEADINGS, cells

    found, noun = (done.events, "event") if each else (done.disturbances, "disturbance")
    doubt = ", but the level is in doubt: give --nominal" * done.in_doubt
    print(f"{printable(done.path)}: {counted(len(found), noun) if found else 'no events'}{doubt}")
    if found and each:
        _print_events(done.events)
    elif found:
        rows = ((f"{one.start_s:.4f}", *cells(one)) for one in done.disturbances)
        output.print_table(("start_s", *HEADINGS), rows)


def _print_events(events: "Iterable[Event]") -> None:
    rows = (
        (
            *(e.channel, e.type, f"{e.start_s:.4f}", f"{e.duration_s:.4f}"),
            *(f"{e.magnitude_pu:.3f}", e.category, e.label, peak_text(e.peak_pu)),
            *(", ".join(details(e)), ",".join(e.flags)),
        )
        for e in events
    )
    headings = "channel type start_s duration_s magnitude_pu category label peak_pu details flags"
    output.print_table(headings.split(), rows)


def _print_windows(windows: "Iterable[Window]") -> None:
    headings = (
        "channel start_s labels rms_pu frequency_hz distortion kurtosis_max kurtosis_min flags"
    )
    rows = (
        (
            *(w.channel, f"{w.start_s:.3f}", ",".join(w.labels), f"{w.rms_pu:.3f}"),
            *(f"{w.frequency_hz:.3f}" if w.frequency_hz else "-", f"{w.distortion:.3f}"),
            *(f"{w.kurtosis_max:.2f}", f"{w.kurtosis_min:.2f}", ",".join(w.flags)),
        )
        for w in windows
    )
    output.print_table(headings.split(), rows)
