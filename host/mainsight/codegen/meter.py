"""The C sources of the meter: the hand-written core, and the tables generated for a design."""

from mainsight.codegen.library import adc_sources, library_sources
from mainsight.codegen.templates import render_folder
from mainsight.folders import data_folder, read_folder
from mainsight.model.design import Design
from mainsight.model.flicker_design import flicker_design
from mainsight.model.meter_design import ARCTANGENTS, SINES, meter_design
from mainsight.model.model import Model

_SHARED = (
    "mainsight_fixed.c",
    "mainsight_fixed.h",
    "mainsight_loops.h",
    "mainsight_zoom.c",
    "mainsight_zoom.h",
)


def meter_sources(design: Design) -> dict[str, str]:
    """File name to text. The files need nothing else, and a few are the sensor's too."""
    core = data_folder("c_core")
    shared = {name: (core / "sensor" / name).read_text(encoding="utf-8") for name in _SHARED}
    tables = render_folder(
        "meter",
        design=design,
        meter=meter_design(design),
        flicker=flicker_design(design),
        sines=SINES,
        arctangents=ARCTANGENTS,
    )
    return shared | read_folder(core / "measure") | tables | adc_sources(design)


def supply_sources() -> dict[str, str]:
    """Of three phases together. They need the sensor's and the meter's."""
    return read_folder(data_folder("c_core") / "supply")


def core_sources(model: Model) -> dict[str, str]:
    """The sensor, the meter and the supply."""
    return library_sources(model) | meter_sources(model.design) | supply_sources()


def replay_sources() -> dict[str, str]:
    """They turn all that the sensor, the meter and the supply report into rows of numbers."""
    return read_folder(data_folder("c_core") / "replay")
