"""Keeps the built-in material that every training needs in the build cache.

Drawing it takes several times as long as learning a user's class does.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from mainsight.model.file import choose_model
from mainsight.model.model import Model
from mainsight.model.network import GROUPS, Group
from mainsight.progress import Progress, silent
from mainsight.sensor.library import sensor_file
from mainsight.toolchain.cache import cached, python_sources
from mainsight.training.measure import Examples, Meter
from mainsight.training.synthetic import synthetic_examples

Arrays = dict[str, NDArray[Any]]

_SOURCES = python_sources("model", "recordings", "signals", "training")


def kept_arrays(name: str, inputs: object, draw: Callable[[], Arrays]) -> Arrays:
    """What `draw` gives, which must follow from `inputs` and this package's code."""

    def write(path: Path) -> None:
        np.savez(path, **draw())  # type: ignore[arg-type]  # no array is named allow_pickle

    with np.load(cached(f"{name}.npz", (inputs, _SOURCES, np.__version__), write)) as file:
        return dict(file)


def shipped_meter(chain: Model) -> Meter:
    """The shipped networks are good enough to find the disturbances on any signal chain."""
    return Meter(replace(chain, networks=choose_model(None, chain.line_hz).networks))


def built_in_examples(
    chain: Model, seed: int, signals: int, progress: Progress = silent
) -> dict[Group, Examples]:
    """On the signal chain of `chain`. Its networks make no difference."""
    meter = shipped_meter(chain)

    def draw() -> Arrays:
        drawn = synthetic_examples(meter, seed, signals, progress)
        return {f"{g} {name}": array for g in GROUPS for name, array in vars(drawn[g]).items()}

    build = sensor_file(meter.model).parent.name
    arrays = kept_arrays("examples", (build, seed, signals), draw)
    return {g: Examples(arrays[f"{g} features"], arrays[f"{g} labels"]) for g in GROUPS}
