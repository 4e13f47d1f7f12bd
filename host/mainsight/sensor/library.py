"""Builds the sensor and the meter for this computer. A later run needs no Jinja2 or C parser."""

import platform
import re
import runpy
import shutil
import threading
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import cffi
import numpy as np

from mainsight.folders import data_folder, read_folder
from mainsight.model.design import Design
from mainsight.model.model import Model
from mainsight.toolchain.cache import cached, python_sources
from mainsight.toolchain.compiler import (
    HOST,
    IS_LINUX_64,
    ZIG_UNLINKED,
    Compiler,
    Sources,
    build,
    compiler_command,
)

_BRIDGE = """
    size_t bridge_size(void);
    size_t bridge_probe_count(void);
    void bridge_init(void *, uint32_t, const uint32_t *, uint64_t);
    void bridge_process(void *, const void *, size_t, int, int64_t **);
    void bridge_probe(void *, const void *, size_t, size_t, int32_t *);
    void bridge_classify(void *, const int16_t *, size_t, int32_t *);
    int bridge_extremes(const double *, size_t, double, double, int16_t *);
    void bridge_quantise(const double *, size_t, double, double, void *);
    size_t meter_bridge_size(void);
    void meter_bridge_init(void *, const void *);
    void meter_bridge_run(void *, const void *, const void *, void *);
    void meter_bridge_balance(const void *, size_t, void *);
    size_t replay_bridge_size(void);
    size_t replay_bridge_start(void *, const void *);
    size_t replay_bridge_feed(void *, const void *, const void *, void *, void *);
    size_t supply_bridge_size(void);
    void supply_bridge_init(void *, const uint32_t *, const uint32_t *, int);
    int supply_bridge_process(void *, const void *, size_t, int, int64_t **);
"""

# A fused multiply-add would round some samples to other codes than another computer does.
_FLAGS = (
    "-shared",
    "-fPIC",
    "-g0",
    "-fomit-frame-pointer",
    "-fvisibility=hidden",
    "-ffp-contract=off",
)
# zig would build for this very processor, which the cache's key would not tell from an older one.
_HAS_AVX2 = not {"AVX2", "X86_V3"}.isdisjoint(
    np.show_config("dicts")["SIMD Extensions"].get("found", ())
)
_ZIG_FLAGS = [
    "-mcpu=x86_64_v3" if _HAS_AVX2 else "-mcpu=baseline",
    "-fno-slp-vectorize",  # packed into one vector, the filter's sections take twice as long
    *ZIG_UNLINKED,
]

_GENERATOR = python_sources("codegen", "model", "sensor", "toolchain")

_CONFIG, _CLASSIFIER = "mainsight_config.h", "mainsight_classifier.c"
_CLASS_NUMBER = re.compile(r"MAINSIGHT_(CLASS_COUNT|FREQUENCY|UNBALANCE)\b")

_building = threading.Lock()
_sensors: dict[str, Any] = {}  # by the model's hash, which is quicker to look up than the model


@cache
def ffi() -> Any:
    def write(path: Path) -> None:
        from cffi.recompiler import make_py_source

        builder = cffi.FFI()
        builder.cdef(_BRIDGE)
        make_py_source(builder, "bridge", str(path))

    return runpy.run_path(str(cached("bridge.py", (_BRIDGE, cffi.__version__), write)))["ffi"]


def load_library(sources: Sources, compiler: Compiler = Compiler.ZIG, bridge: str = "host") -> Any:
    """Builds a library's sources with the bridge in that folder of c_core, and loads them."""
    return ffi().dlopen(str(_build(sources, compiler, bridge)))


def host_flags(compiler: Compiler) -> list[str]:
    return [*_FLAGS, *(_ZIG_FLAGS if compiler is Compiler.ZIG else ())]


def library_of(model: Model) -> Any:
    with _building:
        if model.hash not in _sensors:
            _sensors[model.hash] = ffi().dlopen(str(sensor_file(model)))
        return _sensors[model.hash]


def meter_library(design: Design) -> Any:
    with _building:
        return _meter_library(design)


def supply_library(model: Model) -> Any:
    with _building:
        return _supply_library(model)


def sensor_file(model: Model) -> Path:
    """Its folder is named for its content."""

    def write(path: Path) -> None:
        from mainsight.codegen.library import library_sources

        shutil.copy(_build_sensor(library_sources(model), model.hash), path)

    recipe = _recipe("kernels", "sensor", "host")
    return cached("sensor.so", (model.hash, recipe), write)


@lru_cache(maxsize=16)
def _meter_library(design: Design) -> Any:
    def write(path: Path) -> None:
        from mainsight.codegen.meter import meter_sources

        shutil.copy(_build(meter_sources(design), Compiler.ZIG, "measure_host"), path)

    recipe = _recipe("meter", "sensor", "measure", "measure_host")
    return ffi().dlopen(str(cached("meter.so", (repr(design), recipe), write)))


@lru_cache(maxsize=16)
def _supply_library(model: Model) -> Any:
    def write(path: Path) -> None:
        from mainsight.codegen.library import library_sources
        from mainsight.codegen.meter import meter_sources, supply_sources

        sources = meter_sources(model.design) | supply_sources() | library_sources(model)
        shutil.copy(_build(sources, Compiler.ZIG, "supply_host"), path)

    recipe = _recipe("kernels", "sensor", "supply", "supply_host"), _recipe("meter", "measure")
    return ffi().dlopen(str(cached("supply.so", (model.hash, recipe), write)))


def _build(sources: Sources, compiler: Compiler, bridge: str = "host") -> Path:
    return build(_bridged(sources, bridge), "sensor.so", host_flags(compiler), compiler=compiler)


def _build_sensor(sources: Sources, model_hash: str) -> Path:
    """Models with the same features share most of the code, whatever their neurons and classes."""
    if not IS_LINUX_64:  # zig joins object files into one only in the ELF format
        return _build(sources, Compiler.ZIG)
    units = {name: text.replace(model_hash, "") for name, text in _bridged(sources).items()}
    headers = {name: units.pop(name) for name in list(units) if name.endswith(".h")}
    classifier = {_CLASSIFIER: units.pop(_CLASSIFIER)}
    numbering = {name: units.pop(name) for name in list(units) if _CLASS_NUMBER.search(units[name])}
    nameless = _without(headers, "MAINSIGHT_CLASS_NAME_BYTES")
    classless = _without(nameless, _CLASS_NUMBER.pattern)
    flags = host_flags(Compiler.ZIG)
    joined = ["-r", *(flag for flag in flags if flag != "-shared")]
    parts = [build(part, "part.o", joined) for part in (classless | units, nameless | numbering)]
    return build(nameless | classifier, "sensor.so", [*map(str, parts), *flags])


def _without(headers: dict[str, str], macros: str) -> dict[str, str]:
    """So that code which does not use them is not built again when they change."""
    return headers | {_CONFIG: re.sub(f"#define {macros} .*", "", headers[_CONFIG])}


def _bridged(sources: Sources, bridge: str = "host") -> Sources:
    return {**sources, **read_folder(data_folder("c_core") / bridge)}


def _recipe(templates: str, *core: str) -> object:
    """Everything but the model that goes into a build: C, templates, generator and compiler."""
    folders = [data_folder("codegen") / name for name in ("adc", templates)]
    folders += [data_folder("c_core") / name for name in core]
    zig = Path(compiler_command(HOST)[0])
    compiler = zig, zig.stat().st_mtime_ns, _ZIG_FLAGS, platform.machine()
    return [*map(read_folder, folders), _GENERATOR, compiler]
