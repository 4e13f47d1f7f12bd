"""The values that `mainsight_probe` reports, in order, and where the C keeps each."""

from dataclasses import dataclass

from mainsight.model.features import BURST_FEATURES, FEATURES, HANDMADE_FEATURES, SWING_FEATURES
from mainsight.model.model import Model

CUMULANT_VALUES = {
    **{name: name for name in ("power", "exponent", "fourth")},
    "ratio_lowest": "ratio.lowest",
    "ratio_span": "ratio.span",
    **{name: name for name in ("saturated", "power_max", "power_min")},
}
TRACKER_VALUES = (
    *("fit.mean", "fit.power", "cycles.slow_bias", "cycles.bias", "cycles.rms"),
    *("fit.sine", "fit.cosine", "cycles.even_sine", "cycles.even_cosine"),
    *("cycles.length", "cycles.start"),
)
SHAPE_VALUES = ("rms", "crest", "distortion", "peak", "noise", "hiss", "unsteady", "depth")
BURST_VALUES = ("passed", "strength", "novelty_rms", "novelty")
MOMENT_VALUES = ("up", "down", "rms", "quiet", "skewness", "kurtosis")
HANDMADE_VALUES = (
    *("peak_out", "peak_in", "novel", "novel_up", "novel_down"),
    *("edge_rms", "edge_mean", "span", "lead", "middle", "tail"),
)
VERDICT_VALUES = ("distance", "neuron", "label")


def _views(prefix: str, *others: str) -> set[str]:
    return {name for name in FEATURES if name.startswith(prefix)} | set(others)


_NEEDED_BY = {
    "steady": _views("steady_", "slope_ratio", "edge_ratio"),
    "ring": {"steady_period", "steady_rebound"},
    "slope": _views("slope_"),
    "detail": _views("detail_"),
    "pairing": {"detail_pairing"},
    "change": _views("change_"),
    "unsteady": _views("unsteady_"),
    "filtered": _views("filtered_"),
    "swings": set(SWING_FEATURES),
    "handmade": set(HANDMADE_FEATURES),
}


def optional_parts(model: Model) -> dict[str, bool]:
    """Whether the model's features need each of the parts that the C can leave out."""
    return {part: not names.isdisjoint(model.features) for part, names in _NEEDED_BY.items()}


@dataclass(frozen=True)
class Stage:
    name: str
    """Such as `biquad.low1`. Each value depends only on those before it, and on the past."""
    c_value: str

    @property
    def unsigned(self) -> bool:
        """Whether the value may need all 32 bits, and so look negative in the probe's row."""
        return self.name in ("cumulant.fourth",) or self.name.startswith("cumulant.power")


def stages_of(model: Model) -> list[Stage]:
    stages = []
    for index, section in enumerate(model.filter.sections):
        for state in ("band", "low") if section.k2 else ("low",):
            c_value = f"sensor->biquad.sections[{index}].{state}"
            stages.append(Stage(f"biquad.{state}{index + 1}", c_value))
    stages.append(Stage("biquad.residual", "sensor->biquad.output"))
    stages += [
        Stage(f"cumulant.{name}", f"sensor->cumulant.{field}")
        for name, field in CUMULANT_VALUES.items()
    ]
    stages += [
        Stage(name, f"sensor->{name.replace('fit', 'cycles.fit[0]')}") for name in TRACKER_VALUES
    ]
    stages += _fields("half", "half->", SHAPE_VALUES)
    stages += _fields("edge", "sensor->history.shapes[1].edge.", MOMENT_VALUES)
    if optional_parts(model)["handmade"]:
        stages += _fields(
            "handmade", "sensor->history.handmade[MAINSIGHT_LATEST].", HANDMADE_VALUES
        )
    stages += _fields("half", "half->", BURST_VALUES)
    stages += _fields("novelty", "burst->novelty.", MOMENT_VALUES)
    stages += [Stage(f"burst.{name}", f"burst->{name}") for name in ("cover", "unexplained")]
    stages += [Stage("burst.period", "burst->ring.period")]
    # A half cycle that ends with a frame is dealt with first.
    for name in sorted(model.features, key=lambda name: name not in BURST_FEATURES):
        stages.append(Stage(f"feature.{name}", f"sensor->features[MAINSIGHT_F_{name.upper()}]"))
    for network in model.networks:
        place = f"sensor->verdicts[MAINSIGHT_GROUP_{network.group.upper()}]."
        stages += _fields(network.group, place, VERDICT_VALUES)
    return stages


def _fields(stage: str, place: str, names: tuple[str, ...]) -> list[Stage]:
    return [Stage(f"{stage}.{name}", place + name) for name in names]
