"""The C library, compiled for this computer or for a chip that Unicorn emulates."""

from collections.abc import Callable
from functools import partial

import numpy as np

from mainsight.model.model import Model
from mainsight.model.network import Network
from mainsight.reference.arithmetic import Integer
from mainsight.reference.classifier import classify
from mainsight.reference.sensor import Trace
from mainsight.sensor.bare import BareSensor
from mainsight.sensor.host import Sensor
from mainsight.sensor.library import load_library
from mainsight.toolchain.compiler import HOST, Compiler, Cpu, Sources
from mainsight.verification.meter import MeterCase, build_meter, compare_meter
from mainsight.verification.neuron_cases import neuron_cases
from mainsight.verification.target import Difference, Exactness, Target, parts
from mainsight.verification.vectors import Vector

_PART_ROWS = 1 << 13
_PART_SAMPLES = 1 << 17


class Build(Target):
    def __init__(self, model: Model, sources: Sources, cpu: Cpu, compiler: Compiler) -> None:
        super().__init__(cpu.name, f"{compiler}{'' if cpu == HOST else ', in Unicorn'}", model)
        self._start: Callable[[int], Sensor | BareSensor]
        if cpu == HOST:
            library = load_library(sources, compiler)
            self._start = lambda level: Sensor(model, level, library=library)
        else:
            self._start = BareSensor(sources, len(self.stages), cpu, compiler).start
        self._meter = build_meter(model.design, sources, cpu, compiler)
        # One sample at a time shows every value. The other sizes show that cuts do not matter.
        self._blocks = (1, 7, 64, 5000) if cpu == HOST else (1, 97)

    def play_meter(self, case: MeterCase) -> None:
        def check(block: int) -> Difference | None:
            values, difference = compare_meter(self._meter, case, block)
            self.values += values
            return difference

        self.attempt(lambda: next(filter(None, map(check, self._blocks)), None))

    def find_difference(self, vector: Vector, trace: Trace) -> Difference | None:
        for block in self._blocks:
            sensor, most = self._start(vector.level), min(_PART_ROWS * block, _PART_SAMPLES)
            for part, samples in parts(vector.codes.size, block, most):
                rows = sensor.probe(vector.codes[part], block)
                if found := self.compare(vector.name, block, samples, trace.after(samples), rows):
                    return found
        return None

    def finish(self) -> Exactness:
        for network in self.model.networks:
            self.attempt(partial(self._visit_neurons, network))
        return super().finish()

    def _visit_neurons(self, network: Network) -> Difference | None:
        features = neuron_cases(self.model, network)
        rows = self._start(0).probe_classifier(features)
        reference = classify(self.model, network, features, Integer())
        return self.compare("every neuron", 1, np.arange(len(rows)), reference, rows)
