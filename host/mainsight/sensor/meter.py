"""The meter's C, built for this computer or for an emulated chip."""

import shutil
import threading
from abc import ABC, abstractmethod
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mainsight.arrays import Codes
from mainsight.folders import data_folder, read_folder
from mainsight.model.design import Design
from mainsight.model.meter_rows import BALANCE, COLUMNS, MeterRows, MeterSetup
from mainsight.sensor.library import _FLAGS, _ZIG_FLAGS, _recipe
from mainsight.toolchain.cache import cached
from mainsight.toolchain.compiler import Compiler, Sources, build

Words = NDArray[np.int64]

_building = threading.Lock()


@cache
def ffi() -> Any:
    import cffi

    f = cffi.FFI()
    f.cdef("""
    size_t meter_bridge_size(void);
    void meter_bridge_init(void *, const void *);
    void meter_bridge_run(void *, const void *, const void *, void *);
    void meter_bridge_balance(const void *, size_t, void *);
""")
    return f


def bridged(sources: Sources) -> Sources:
    return {**sources, **read_folder(data_folder("c_core") / "measure_host")}


def load_meter(sources: Sources, compiler: Compiler = Compiler.ZIG) -> Any:
    return ffi().dlopen(str(_build(sources, compiler)))


def meter_library(design: Design) -> Any:
    with _building:
        return _meter_library(design)


@cache
def _meter_library(design: Design) -> Any:
    def write(path: Path) -> None:
        from mainsight.codegen.meter import meter_sources

        shutil.copy(_build(meter_sources(design), Compiler.ZIG), path)

    core = data_folder("c_core")
    folders = core / "measure", core / "measure_host", data_folder("codegen") / "meter"
    key = repr(design), [*map(read_folder, folders)], _recipe()
    return ffi().dlopen(str(cached("meter.so", key, write)))


def _build(sources: Sources, compiler: Compiler) -> Path:
    flags = [*_FLAGS, *_ZIG_FLAGS] if compiler is Compiler.ZIG else _FLAGS
    return build(bridged(sources), "meter.so", flags, compiler=compiler)


class AnyMeter(ABC):
    """One channel, wherever its C runs. Call `start` first."""

    def __init__(self, design: Design) -> None:
        self._design = design

    @abstractmethod
    def _call(self, function: str, *arguments: NDArray[Any] | int | None) -> None:
        """Of meter_bridge.c. None stands for the meter, and the last array may be written to."""

    def start(self, setup: MeterSetup) -> Self:
        self._interval = setup.interval
        self._call("meter_bridge_init", None, np.array(setup, np.int64))
        return self

    def process(
        self,
        codes: Codes,
        *,
        skip: int = 0,
        finish: bool = False,
        block: int | None = None,
        readings: bool = True,
    ) -> MeterRows:
        """Skips samples, gives the C `block` codes at a time, and then finishes if asked to."""
        codes = np.ascontiguousarray(codes, np.uint16)
        # A cycle is over half a frame, and readings are at least a quarter of a cycle apart.
        cycles = 2 * (codes.size // self._design.frame_samples + 1)
        most = (
            4 * cycles * readings,
            cycles // self._design.window_frames + 1,
            (skip + codes.size) // (10 * self._design.rate_hz) + 1,
            (skip + codes.size) // self._interval + 2,
        )
        widths = [len(columns) for columns in COLUMNS.values()]
        *starts, size = np.cumsum([len(most), *np.multiply(most, widths)]).tolist()
        starts[0] *= readings
        words = np.empty(size, np.int64)
        words[: len(starts)] = starts
        job = np.array([skip, codes.size, block or codes.size, finish], np.int64)
        self._call("meter_bridge_run", None, job, codes, words)
        tables = zip(starts, words[: len(starts)].tolist(), widths, strict=True)
        return MeterRows(*(words[start:end].reshape(-1, width) for start, end, width in tables))

    def balance(self, phasors: Words) -> list[int]:
        """The fields in BALANCE, over `phasors`: for each window, three of PHASOR's columns."""
        row = np.zeros(len(BALANCE), np.int64)
        self._call("meter_bridge_balance", np.ascontiguousarray(phasors), len(phasors), row)
        return [int(value) for value in row]


class Meter(AnyMeter):
    """On this computer. `library` stands in for the design's own build."""

    def __init__(self, design: Design, library: Any = None) -> None:
        super().__init__(design)
        self._c = library or meter_library(design)
        self._state = np.zeros(self._c.meter_bridge_size() // 8 + 1, np.int64)

    def _call(self, function: str, *arguments: NDArray[Any] | int | None) -> None:
        given = [self._state if argument is None else argument for argument in arguments]
        getattr(self._c, function)(
            *(one if isinstance(one, int) else ffi().from_buffer(one) for one in given)
        )
