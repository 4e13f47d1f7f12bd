"""The meter's C, built for a chip and run in Unicorn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mainsight.folders import data_folder, read_folder
from mainsight.model.design import Design
from mainsight.sensor.meter import AnyMeter
from mainsight.toolchain.compiler import Compiler, Cpu, Sources
from mainsight.toolchain.unicorn_runner import Chip, link_bare

_MOST_BYTES = 8 << 20  # of each array in a call
_MOST_ARGUMENTS = 4


class BareMeter(AnyMeter):
    def __init__(
        self, design: Design, sources: Sources, cpu: Cpu, compiler: Compiler = Compiler.ZIG
    ) -> None:
        super().__init__(design)
        bridged = {**sources, **read_folder(data_folder("c_core") / "measure_host")}
        self.chip = Chip(link_bare(bridged, cpu, compiler), cpu)
        self.state = self.chip.allocate(self.chip.call("meter_bridge_size"))
        self._places = [self.chip.allocate(_MOST_BYTES) for _ in range(_MOST_ARGUMENTS)]

    def _call(self, function: str, *arguments: NDArray[Any] | int | None) -> None:
        self.chip.call(function, *map(self._word, arguments, self._places))
        last, place = arguments[-1], self._places[len(arguments) - 1]
        if isinstance(last, np.ndarray):
            last[:] = np.frombuffer(self.chip.read(place, last.nbytes), last.dtype)

    def _word(self, argument: NDArray[Any] | int | None, place: int) -> int:
        if not isinstance(argument, np.ndarray):
            return self.state if argument is None else argument
        if argument.nbytes > _MOST_BYTES:
            raise ValueError(f"one call takes and gives up to {_MOST_BYTES} bytes")
        self.chip.write(place, argument.tobytes())
        return place
