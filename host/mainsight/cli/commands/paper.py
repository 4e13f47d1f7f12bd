from pathlib import Path
from typing import Annotated

import typer

from mainsight.cli import options, output, scores
from mainsight.errors import InputError

PANEL = "Models"


def paper(
    out: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="For the figures and models.")
    ],
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE...]",
            help="Recordings, or folders of them. Default: 90 signals in the paper's four sets.",
        ),
    ] = None,
    seed: options.Seed = 0,
    line_hz: options.LineHz = None,
    rate: options.Rate = None,
    nominal: options.Nominal = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Repeat the paper's experiments and redraw its figures.

    The paper is González de la Rosa et al., ICINCO 2010. Each network is saved as a model file.
    A single recording gives its residual and sliding cumulants, as in Figure 1.

    \b
    Example:
      mainsight paper -o figures
    """
    from mainsight.model.design import Design
    from mainsight.workflows import paper as study
    from mainsight.workflows.cases import line_hz_of, unlabelled_cases

    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give a folder for the figures.")
    if out.exists() and any(out.iterdir()) and not force:
        raise InputError(f"{out} is not empty. Choose another, or add --force to write into it.")
    with output.progress("Measuring") as advance:
        if files:
            cases = unlabelled_cases(files, nominal=nominal, rate=rate)
            design = Design.for_line(line_hz or line_hz_of(cases))
            signals = study.recorded_signals(cases, design, seed, advance)
        else:
            design = Design.for_line(line_hz or 50)
            signals = study.synthetic_signals(design, seed)
    with output.progress("Training") as advance:
        results = study.run_experiments(signals, design, seed, progress=advance)
        written = study.write_study(out, signals, results, seed)

    scores.print_warnings(signals.warnings)
    output.print_note(f"Wrote {', '.join(path.name for path in written)} in {out}.")
    if not results:
        output.print_warning(
            f"no network was trained: that needs {study.FEWEST_SIGNALS} different signals, and a "
            "third of the recordings to test on. Give more recordings."
        )
        return
    records = [
        {
            "network": result.experiment.name,
            "taught": len(signals.taught),
            "unseen": len(signals.unseen),
            "accuracy": round(result.accuracy, 4),
            "quantisation_error": round(result.fit.main.quantisation_error, 3),
            "topographic_error": result.fit.main.topographic_error,
        }
        for result in results
    ]
    if json:
        for record in records:
            output.print_json(record)
    else:
        rows = ([_cell(value) for value in record.values()] for record in records)
        output.print_table(list(records[0]), rows)


def _cell(value: object) -> object:
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else value
