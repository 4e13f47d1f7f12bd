import re
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from mainsight.cli import options, output, scores
from mainsight.errors import InputError
from mainsight.model.method import Method

if TYPE_CHECKING:
    from mainsight.model.model import Model
    from mainsight.training.fit import Fit
    from mainsight.workflows.retrain import Retrained

PANEL = "Models"


def train(
    out: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL", help="File to write.")],
    data: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[DATA...]",
            help="Stores, or folders with a sub-folder for each label. Default: built-in signals.",
        ),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(
            "--model", metavar="MODEL", help="Add DATA to this. Default: the shipped one."
        ),
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Learn only DATA's classes, and add to no model.")
    ] = False,
    nominal: options.Nominal = None,
    file_rate: Annotated[
        float | None,
        typer.Option(
            metavar="HZ", callback=options.positive, help="For files with no rate. Default: --rate."
        ),
    ] = None,
    preset: Annotated[
        Literal["sensor", "paper"],
        typer.Option(metavar="sensor|paper", help="All the features, or the paper's two."),
    ] = "sensor",
    method: Annotated[
        Method | None,
        typer.Option(
            metavar="competitive|som|lvq", help="Default: lvq; competitive for the paper's preset."
        ),
    ] = None,
    neurons: Annotated[
        str | None, typer.Option(metavar="N|ROWSxCOLS", help="Default: to suit the data.")
    ] = None,
    topology: Annotated[
        Literal["grid", "hex", "random"] | None,
        typer.Option(metavar="grid|hex|random", help="Of a map. Default: hex."),
    ] = None,
    seed: options.Seed = 0,
    line_hz: options.LineHz = None,
    rate: Annotated[
        int | None,
        typer.Option(metavar="HZ", help="The model's sample rate. Default: 256 a cycle."),
    ] = None,
    order: Annotated[
        int | None, typer.Option(metavar="N", help="Of the high-pass filter. Default: 5.")
    ] = None,
    corner_hz: Annotated[
        float | None, typer.Option(metavar="HZ", help="Of the high-pass filter. Default: 150.")
    ] = None,
    window: Annotated[
        int | None, typer.Option(metavar="SAMPLES", help="Of the sliding cumulant. Default: 50.")
    ] = None,
    adc_bits: Annotated[int | None, typer.Option(metavar="N", help="Default: 12.")] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="Draw the neurons among their points.")
    ] = None,
    u_matrix: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="Draw a map's U-matrix.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Design the filter and train the network.

    DATA's classes are added to the shipped ones. With --fresh, the paper's preset or a method
    other than lvq, they make a network of their own.

    \b
    Examples:
      mainsight train site.db -o site.json
      mainsight train --preset paper --method som --neurons 2x3 -o paper.json
    """
    from mainsight.files import new_file
    from mainsight.model.design import Design
    from mainsight.model.file import choose_model, save_model
    from mainsight.training.fit import Recipe
    from mainsight.workflows.cases import find_cases, line_hz_of
    from mainsight.workflows.retrain import add_classes, train_afresh
    from mainsight.workflows.train import train_builtin

    paper = preset == "paper"
    method = method or (Method.COMPETITIVE if paper else Method.LVQ)
    fresh = fresh or paper or method is not Method.LVQ
    recipe = Recipe(method, _neurons(neurons), topology or "hex", seed, paper)
    file_rate = file_rate or rate
    given = {"rate_hz": rate, "order": order, "corner_hz": corner_hz, "adc_bits": adc_bits}
    chain: dict[str, Any] = {
        name: value
        for name, value in (given | {"cumulant_window": window}).items()
        if value is not None
    }
    if (topology or u_matrix) and method is not Method.SOM:
        raise InputError("--topology and --u-matrix are for a map. Add --method som.")
    if model and (fresh or chain or not data):
        raise InputError(
            "--model adds DATA to a model by lvq, and keeps its features, rate and filter. "
            "Give DATA, and no option that would change those."
        )
    _check_images(plot, u_matrix)
    base = choose_model(model, line_hz) if model else None

    with ExitStack() as stack:
        scratch = stack.enter_context(new_file(out, force=force, inputs=data or ()))
        images = [
            path and stack.enter_context(new_file(path, force=force)) for path in (plot, u_matrix)
        ]
        advance = stack.enter_context(output.progress("Training"))
        cases = find_cases(data or [], nominal=nominal, rate=file_rate)
        line_hz = base.line_hz if base else line_hz or (line_hz_of(cases) if cases else 50)
        design = Design(**{"line_hz": line_hz, "rate_hz": Design.for_line(line_hz).rate_hz} | chain)
        replaces = base or _model_at(out, line_hz)
        retrained = None
        if cases and fresh:
            retrained = train_afresh(cases, design, recipe, replaces=replaces, progress=advance)
        elif cases:
            retrained = add_classes(
                cases, base or design, recipe, replaces=replaces, progress=advance
            )
        fit = retrained.fit if retrained else train_builtin(design, recipe, advance)
        save_model(fit.model, scratch)
        _draw(fit, *images)
    _describe(out, fit, added=bool(cases) and not fresh)
    if retrained:
        _compare(retrained)


def _model_at(path: Path, line_hz: int) -> "Model | None":
    from mainsight.model.file import choose_model

    with suppress(InputError, FileNotFoundError):
        return choose_model(path, line_hz)
    return None


def _check_images(*paths: Path | None) -> None:
    for path in filter(None, paths):
        from mainsight.plots.style import check_image

        check_image(path)


def _draw(fit: "Fit", features: Path | None, heights: Path | None) -> None:
    if features or heights:
        from mainsight.plots.fit import plot_features, plot_map
        from mainsight.plots.style import save

        for path, draw in (features, plot_features), (heights, plot_map):
            if path:
                save(draw(fit), path)


def _neurons(text: str | None) -> int | tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[xX×]\s*(\d{1,9})\s*)?", text)
    if not match:
        raise InputError(f"--neurons takes a count or a shape, such as 6 or 2x3, not {text!r}.")
    return (int(match[1]), int(match[2])) if match[2] else int(match[1])


def _describe(path: Path, fit: "Fit", *, added: bool) -> None:
    model, named = fit.model, [neuron.label for neuron in fit.model.network.neurons]
    print(
        f"{path}: model {model.hash}, for {model.line_hz} Hz mains at {model.rate_hz} samples/s, "
        f"with {len(named)} neurons on {len(model.features)} features"
    )
    labels = sorted({*named, *fit.labels.tolist()})
    rows = [(label, named.count(label), (fit.labels == label).sum()) for label in labels]
    output.print_table(["class", "neurons", "your windows" if added else "windows"], rows)
    if not added:
        print(f"Quantisation error: {fit.quantisation_error:.3g}")
    if fit.topographic_error is not None:
        print(f"Topographic error: {fit.topographic_error:.1%}")
    if unnamed := [label for label in labels if label not in named]:
        output.print_warning(
            f"no neuron is named {', '.join(unnamed)}. Use more neurons, or --method lvq."
        )
    if collapsed := model.network.collapsed():
        output.print_warning(
            f"neurons {', '.join(map(str, collapsed))} have the same integer weights as earlier "
            "ones, so they can never win. Use fewer neurons."
        )


def _compare(result: "Retrained") -> None:
    scores.print_warnings(result.warnings)
    if result.held_out and result.previous:
        print("\nOn examples held back from a trial run (the saved model learned from all):")
        scores.print_confusion(result.held_out)
        print(f"Held-out accuracy: {scores.accuracy_text(result.held_out)}")
        print(
            f"Model {result.previous.model}, which it would replace: "
            f"{scores.accuracy_text(result.previous)}"
        )
    else:
        print("\nNothing was held out, so accuracy is not known. Give two examples of a label.")
    for change in result.changes:
        text = f"{change.share:.0%} of built-in {change.old} windows are now named {change.new}."
        if change.old == "healthy":
            output.print_warning(f"{text} Expect false alarms.")
        else:
            print(text)
