from pathlib import Path
from typing import Annotated

import typer

from mainsight.cli import options, output, scores

PANEL = "Models"

_MOST_MISTAKES = 10


def evaluate(
    data: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATA...", help="Stores, or folders with a sub-folder for each label."
        ),
    ],
    model: options.ModelFile = None,
    channel: options.Channel = None,
    nominal: options.Nominal = None,
    rate: options.Rate = None,
    line_hz: options.LineHz = None,
    json: options.Json = False,
) -> None:
    """Score a model on labelled recordings or events.

    Each is right if the sensor reports every part of its label, such as sag+harmonics.

    \b
    Example:
      mainsight evaluate test-data --model site.json
    """
    from mainsight.workflows.evaluate import evaluate

    output.warn_of_skipped(data)
    with output.progress("Evaluating") as advance:
        result = evaluate(
            data, model, advance, channel=channel or (), nominal=nominal, rate=rate, line_hz=line_hz
        )
    scores.print_warnings(result.warnings)
    if json:
        output.print_json(result)
        return
    scores.print_confusion(result)
    print(f"\nAccuracy: {scores.accuracy_text(result)}")
    print(f"Mean recall: {result.balanced_accuracy:.1%}")
    for mistake in result.mistakes[:_MOST_MISTAKES]:
        print(f"{mistake.case}: labelled {mistake.label}, reported as {mistake.reported}")
    if len(result.mistakes) > _MOST_MISTAKES:
        print(f"--json lists all {len(result.mistakes)} mistakes.")
