"""Designs the filter and trains the network. The result is a model."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from mainsight.arguments import Names, Paths, StrPath, as_paths
from mainsight.errors import InputError
from mainsight.files import new_file
from mainsight.model.design import Design
from mainsight.model.file import choose_model, save_model
from mainsight.model.method import Method
from mainsight.model.model import Model
from mainsight.progress import Progress, silent
from mainsight.training.builtin import fit_paper, fit_sensor
from mainsight.training.fit import Fit, Recipe
from mainsight.training.synthetic import SIGNALS
from mainsight.workflows.cases import find_cases, line_hz_of
from mainsight.workflows.retrain import Retrained, add_classes, train_afresh

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Trained:
    fit: Fit
    added: bool
    """Whether the data's classes were added to a model that had others."""
    retrained: Retrained | None
    """The scores and warnings, if there was data."""

    @property
    def model(self) -> Model:
        return self.fit.model

    def plot(self) -> "Figure":
        """The neurons among their points."""
        from mainsight.plots.fit import plot_features

        return plot_features(self.fit)

    def u_matrix(self) -> "Figure":
        """Of a self-organising map."""
        from mainsight.plots.fit import plot_map

        return plot_map(self.fit)


def train(
    data: Paths = (),
    output: StrPath | None = None,
    *,
    model: Model | StrPath | None = None,
    fresh: bool = False,
    channel: Names = (),
    nominal: float | None = None,
    file_rate: float | None = None,
    preset: Literal["sensor", "paper"] = "sensor",
    method: str | None = None,
    neurons: int | tuple[int, int] | None = None,
    topology: Literal["grid", "hex", "random"] | None = None,
    seed: int = 0,
    line_hz: int | None = None,
    rate: int | None = None,
    order: int | None = None,
    corner_hz: float | None = None,
    window: int | None = None,
    adc_bits: int | None = None,
    plot: StrPath | None = None,
    u_matrix: StrPath | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Trained:
    """Trains on stores and labelled folders, or else on the built-in signals.

    The data's classes are added to those of `model`, or to the shipped ones. With `fresh`, the
    paper's preset or a method other than lvq, they make a network of their own.
    """
    if preset not in ("sensor", "paper"):
        raise InputError(f"The preset is sensor or paper, not {preset!r}.")
    sources, paper = as_paths(data), preset == "paper"
    method = Method(method or (Method.COMPETITIVE if paper else Method.LVQ))
    fresh = fresh or paper or method is not Method.LVQ
    recipe = Recipe(method, neurons, topology or "hex", seed, paper)
    chain = _given(
        rate_hz=rate, order=order, corner_hz=corner_hz, cumulant_window=window, adc_bits=adc_bits
    )
    if (topology or u_matrix) and method is not Method.SOM:
        raise InputError("--topology and --u-matrix are for a map. Add --method som.")
    if model and (fresh or chain or not sources):
        raise InputError(
            "--model adds DATA to a model by lvq, and keeps its features, rate and filter. "
            "Give DATA, and no option that would change those."
        )
    base = choose_model(model, line_hz) if model else None

    with ExitStack() as stack:
        images = [
            (_new_image(stack, Path(path), force), draw)
            for path, draw in ((plot, Trained.plot), (u_matrix, Trained.u_matrix))
            if path
        ]
        scratch = output and stack.enter_context(new_file(output, force=force, inputs=sources))
        cases = find_cases(sources, nominal=nominal, rate=file_rate or rate, channel=channel)
        line_hz = base.line_hz if base else line_hz or (line_hz_of(cases) if cases else 50)
        design = Design(**{"line_hz": line_hz, "rate_hz": Design.for_line(line_hz).rate_hz} | chain)
        replaces = base or _model_at(output, line_hz)
        retrained = None
        if cases and fresh:
            retrained = train_afresh(cases, design, recipe, replaces=replaces, progress=progress)
        elif cases:
            retrained = add_classes(
                cases, base or design, recipe, replaces=replaces, progress=progress
            )
        fit = retrained.fit if retrained else train_builtin(design, recipe, progress)
        trained = Trained(fit, bool(cases) and not fresh, retrained)
        if scratch:
            save_model(fit.model, scratch)
        for image, draw in images:
            from mainsight.plots.style import save

            save(draw(trained), image)
    return trained


def train_builtin(
    design: Design, recipe: Recipe, progress: Progress = silent, count: int = SIGNALS
) -> Fit:
    """The built-in classes from `count` signals or, with a `paper` recipe, the paper's four."""
    if recipe.paper:
        return fit_paper(design, recipe, progress)
    return fit_sensor(design, recipe, progress, count)


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _new_image(stack: ExitStack, path: Path, force: bool) -> Path:
    from mainsight.plots.style import check_image

    check_image(path)
    return stack.enter_context(new_file(path, force=force))


def _model_at(path: StrPath | None, line_hz: int) -> Model | None:
    with suppress(InputError, FileNotFoundError):
        return choose_model(path, line_hz) if path else None
    return None
