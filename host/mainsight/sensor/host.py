"""The generated C, built for this computer and called through cffi."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mainsight.arrays import Codes, Floats
from mainsight.model.model import Model
from mainsight.model.thresholds import STANDARD, Thresholds
from mainsight.sensor.library import ffi
from mainsight.sensor.library import library_of as library_of
from mainsight.sensor.results import EVENT_FIELDS, RMS_FIELDS, WINDOW_FIELDS

Rows = NDArray[np.int64]

VERDICT_FIELDS = ("group", "time", "label", "size", "strength")
"""Of each verdict that counts toward an event. The model's features follow them."""

_fixed = lru_cache(Thresholds.fixed)

_C_TYPES = {
    np.uint16: "uint16_t[]",
    np.uint32: "uint32_t[]",
    np.int16: "int16_t[]",
    np.int32: "int32_t[]",
    np.int64: "int64_t[]",
    np.float64: "double[]",
}


@dataclass(frozen=True)
class Reports:
    """What the sensor reported, one row each. sensor/results.py names the columns."""

    rms: Rows
    windows: Rows
    events: Rows
    verdicts: Rows
    """Empty unless they were asked for."""


def pointer(array: NDArray[Any]) -> Any:
    """`array` is contiguous. The pointer keeps it alive."""
    return ffi().from_buffer(_C_TYPES[array.dtype.type], array)


def quantise(model: Model, samples: Floats, gain: float, bias: float) -> Codes:
    """`samples * gain + bias`, rounded down and held within the rails of the model's ADC."""
    samples = np.ascontiguousarray(samples, np.float64)
    codes = np.empty(samples.size, model.design.code_type)
    library_of(model).bridge_quantise(pointer(samples), samples.size, gain, bias, pointer(codes))
    return codes


def extremes(model: Model, samples: Floats, gain: float, bias: float) -> NDArray[np.int16] | None:
    """The highest and lowest kurtosis in each frame of `quantise`'s codes; None if any clip."""
    samples = np.ascontiguousarray(samples, np.float64)
    rows = np.empty((samples.size // model.design.frame_samples, 2), np.int16)
    run = library_of(model).bridge_extremes
    return rows if run(pointer(samples), len(rows), gain, bias, pointer(rows)) else None


class Sensor:
    """One channel.

    `level` is the nominal RMS in codes times 256, or None to run uncalibrated. `position` numbers
    the first sample. `library` stands in for the model's own build.
    """

    def __init__(
        self,
        model: Model,
        level: int | None = None,
        thresholds: Thresholds = STANDARD,
        *,
        position: int = 0,
        library: Any = None,
    ) -> None:
        self._model = model
        self.samples = 0
        """How many `process` has been given."""
        self._c = library or library_of(model)
        self._state = ffi().new("uint64_t[]", self._c.bridge_size() // 8 + 1)
        self._c.bridge_init(self._state, level or 0, _fixed(thresholds), position)

    def process(self, codes: Codes, *, finish: bool = False, verdicts: bool = False) -> Reports:
        """With `finish`, the data ends after these codes, and so do running events."""
        codes = np.ascontiguousarray(codes, self._model.design.code_type)
        self.samples += codes.size
        # A half cycle is longer than a quarter of a frame. On average it ends at most two events,
        # and has two verdicts. The end of the data can add a few of each.
        halves = 4 * (codes.size // self._model.design.frame_samples + 4)
        features = len(self._model.features)
        tables = [
            np.empty((halves, len(RMS_FIELDS)), np.int64),
            np.empty((halves // 40 + 2, len(WINDOW_FIELDS) + features), np.int64),
            np.empty((2 * halves, len(EVENT_FIELDS)), np.int64),
            np.empty((2 * halves * verdicts, len(VERDICT_FIELDS) + features), np.int64),
        ]
        starts = [pointer(table) for table in tables]
        starts[-1] = starts[-1] if verdicts else ffi().cast("int64_t *", 0)
        ends = ffi().new("int64_t *[]", starts)
        self._c.bridge_process(self._state, pointer(codes), codes.size, finish, ends)
        return Reports(
            *(
                table[: (end - start) // table.shape[1]].copy()
                for table, start, end in zip(tables, starts, ends, strict=True)
            )
        )

    def play(self, blocks: Iterable[Codes], *, verdicts: bool = False) -> Iterator[Reports]:
        """The reports on each block. The data ends with the last."""
        rest = iter(blocks)
        codes = next(rest, np.empty(0, np.uint16))
        for following in rest:
            yield self.process(codes, verdicts=verdicts)
            codes = following
        yield self.process(codes, finish=True, verdicts=verdicts)

    def probe(self, codes: Codes, block: int = 1) -> NDArray[np.int32]:
        """Processes `block` codes at a time, and gives every stage's value after each block."""
        codes = np.ascontiguousarray(codes, self._model.design.code_type)
        rows = np.empty((-(-codes.size // block), self._c.bridge_probe_count()), np.int32)
        self._c.bridge_probe(self._state, pointer(codes), codes.size, block, pointer(rows))
        return rows

    def probe_classifier(self, features: NDArray[np.int16]) -> NDArray[np.int32]:
        """Runs only the networks, on rows of features, and gives the stages after each."""
        features = np.ascontiguousarray(features, np.int16)
        rows = np.empty((len(features), self._c.bridge_probe_count()), np.int32)
        self._c.bridge_classify(self._state, pointer(features), len(features), pointer(rows))
        return rows
