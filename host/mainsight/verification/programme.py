"""What a verification plays, in what order, and what it makes of the outcome."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from mainsight.model.bounds import prove
from mainsight.model.meter_bounds import prove_meter
from mainsight.model.model import Model
from mainsight.model.supply_bounds import prove_supply
from mainsight.progress import Progress, silent
from mainsight.reference.sensor import run_integer, run_real
from mainsight.sensor.replay import Subject
from mainsight.verification import meter, scenes, supply, vectors
from mainsight.verification.accuracy import Accuracy, Curves, compare_levels, tolerance_of
from mainsight.verification.cases import Case, sensor_case
from mainsight.verification.drills import stage_drills
from mainsight.verification.export import export_case
from mainsight.verification.library import own_replayer
from mainsight.verification.results import Headroom, Verification
from mainsight.verification.target import Target
from mainsight.verification.truth import judged_types, untruths
from mainsight.verification.vectors import Vector
from mainsight.verification.wild import wild_cases

_OTHER_SECONDS = 30  # of signal that take as long as the cases which are not vectors


class Programme:
    """Raises InputError for a model that could wrap."""

    def __init__(self, model: Model, *, short: bool) -> None:
        self.model, self._short = model, short
        self._bounds = prove(model)
        self._bounds += prove_meter(model.design) + prove_supply(model.design, self._bounds)
        self.vectors = vectors.short(model) if short else vectors.built_in(model)
        self._tolerance = tolerance_of(model)
        self._compared: list[tuple[Accuracy, Curves]] = []
        self._meter: list[meter.MeterAccuracy] = []
        self._supply: list[supply.SupplyAccuracy] = []

    def cases(self, recorded: Iterable[Vector] = (), *, phases: bool = True) -> Iterator[Case]:
        """One at a time, as a vector's trace is large. It notes their accuracy on the way."""
        model, design = self.model, self.model.design
        for vector in chain(self.vectors, recorded):
            integer = run_integer(model, vector.codes, vector.level)
            real = run_real(model, vector.codes, vector.level)
            self._compared.append(compare_levels(model, vector, integer, real, self._tolerance))
            is_tour = vector is self.vectors[0] and not self._short
            yield sensor_case(
                model, vector, integer, scenes.tour_truth(design) if is_tour else None
            )
            yield meter.stress_case(design, vector.name, vector.codes, vector.level)
        yield scenes.brief_case(design)
        if self._short:
            if phases:
                yield supply.unbalanced_case(design, 1.45)
            return
        yield from scenes.known_cases(design)
        for case in meter.long_cases(design):
            self._meter.append(meter.accuracy_of(design, case))
            yield case
        yield (case := supply.unbalanced_case(design, 2.6))
        self._supply.append(supply.accuracy_of(design, case))
        yield from supply.stress_cases(design)
        yield from wild_cases(design)
        yield from stage_drills(design)

    def run(
        self,
        targets: Sequence[Target],
        recorded: Iterable[Vector] = (),
        recorded_samples: float = 0,
        export: Path | None = None,
        progress: Progress = silent,
    ) -> Verification:
        own_c, judged = own_replayer(self.model), judged_types(self.model)
        total = 2 * (sum(vector.codes.size for vector in self.vectors) + recorded_samples)
        total += self.model.rate_hz * (2.5 if self._short else _OTHER_SECONDS)
        peaks: Counter[str] = Counter()
        wrong: list[str] = []
        done = known = 0
        phases = any(Subject.SUPPLY in target.subjects for target in targets)
        for case in self.cases(recorded, phases=phases):
            if case.long and not any(target.passed and not target.is_slow for target in targets):
                break
            peaks |= Counter(case.peaks)
            logic = own_c.results(case.job, case.codes, self.model.design.frame_samples)
            if case.job.subject is not Subject.DRILL:  # whose listeners come and go
                untrue = untruths(self.model, case.truth, logic)
                wrong += [f'in "{case.name}", {text}' for text in untrue]
            known += sum(event.type in judged for event in case.truth or ())
            if export:
                export_case(export, case, logic, self.model.adc_bits)
            for target in targets:
                target.play(case, logic)
                done += 0 if case.long else case.samples
                progress(min(done / total / len(targets), 1))
        return Verification(
            self.model,
            self._tolerance,
            [accuracy for accuracy, _ in self._compared],
            [curves for _, curves in self._compared],
            [Headroom.of(bound, peaks[bound.name]) for bound in self._bounds],
            [target.finish() for target in targets],
            *(self._meter, self._supply, wrong, known),
        )
