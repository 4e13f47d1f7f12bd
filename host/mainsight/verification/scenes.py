"""Signals with a known truth, for the event logic, which has no second copy."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mainsight.adc import lowest_own_level
from mainsight.arrays import Floats
from mainsight.model.design import Design
from mainsight.model.sizes import sizes_of
from mainsight.model.thresholds import PU, STANDARD
from mainsight.sensor.replay import THRESHOLD_COLUMNS, Job, Subject
from mainsight.signals.adc import ideal_codes
from mainsight.signals.tour import STOP_S, TOUR
from mainsight.verification.cases import Case
from mainsight.verification.truth import Known

OWN_THRESHOLDS = tuple(round(pu * PU) for pu in (0.85, 0.2, 1.15, 0.03, 0.15, 0.02, 0.02))


def tour_truth(design: Design) -> list[Known]:
    """What signals/tour.py plays."""
    crest_s = 0.25 / design.line_hz
    known = {
        "sag": (0, 0.1, 0.6, None, 0),
        "impulsive": (crest_s, crest_s, 0.5, 1.47, 0),
        "harmonics": (0, 0.4, 0.166, None, 0),
        "swell": (0, 0.1, 1.3, 1.26, 0),
        "oscillatory": (crest_s, crest_s + 0.01, 0.36, None, 900),
        "notch": (0, 0.4, 0.35, None, 0),
        "interruption": (0, 0.1, 0, None, 0),
        "flicker": (0, 0.4, 0.04, None, 0),
    }
    return [
        Known(kind, at_s + known[kind][0], at_s + known[kind][1], *known[kind][2:])
        for index, kind in enumerate(TOUR)
        for at_s in [0.2 + index * STOP_S]
    ]


def brief_case(design: Design) -> Case:
    """A second, in which every field of an event has a value."""
    time_s = clock(design, 1)
    level = steps(time_s, {0: 1, 0.3: 0.5, 0.4: 1, 0.6: 0, 0.7: 1, 0.9: 2.2})
    turns = design.line_hz * time_s + steps(time_s, {0: 0, 0.3: 20 / 360, 0.4: 0})
    truth = [
        Known("sag", 0.3, 0.4, 0.5),
        Known("interruption", 0.6, 0.7, 0),
        Known("swell", 0.9, 1, 2.15, 2.05, flags=("clipped", "open")),
    ]
    case = _case(design, "three levels", level * np.sin(2 * np.pi * turns), truth)
    usual = dict(zip(THRESHOLD_COLUMNS, np.array([STANDARD.fixed()]).T, strict=True))
    return replace(case, reference={"class_names": usual})


def known_cases(design: Design) -> Iterator[Case]:
    time_s = clock(design, 9)
    levels = {0: 1, 0.4: 0.8, 1.8: 0.5, 2: 0.8, 2.3: 0, 2.5: 0.8, 2.8: 1, 3.2: 1.2, 3.5: 1.09, 5: 1}
    speed = steps(time_s, {0: 1, 6.6: 1.06, 8.2: 1})
    turns = np.cumsum(speed) * design.line_hz / design.rate_hz
    turns += steps(time_s, {0: 0, 0.4: -15 / 360, 5.5: 15 / 360})
    truth = [
        Known("sag", 0.4, 2.8, 0.8, jump_deg=-15),
        Known("sag", 1.8, 2, 0.5),
        Known("interruption", 2.3, 2.5, 0),
        Known("swell", 3.2, 3.5, 1.2, 1.2, jump_deg=0),
        Known("phase_jump", 5.5, 5.5, 0.52, 1, jump_deg=30),
        Known("frequency", 6.6, 8.2, 1.06, 1, 1.06 * design.line_hz),
    ]
    yield _case(design, "nested levels", steps(time_s, levels) * np.sin(2 * np.pi * turns), truth)

    time_s = clock(design, 2.4)
    wave = 0.7 * np.sin(2 * np.pi * design.line_hz * time_s)
    wave *= steps(time_s, {0: 1, 0.6: 0.87, 0.8: 1, 1.2: 0.6, 2: 1})
    truth = [
        Known("sag", 1.2, 1.4, 0.6, flags=("uncalibrated", "open")),
        Known("sag", 2.5, 3, 0.6, flags=("uncalibrated", "open")),
    ]
    gap = round(1.4 * design.rate_hz), design.rate_hz
    job = Job(0, Subject.SENSOR, wave.size, *gap, OWN_THRESHOLDS)
    yield Case(
        "uncalibrated, with a gap", job, ideal_codes(wave[None], design.adc_bits), truth=truth
    )

    wave = np.sin(2 * np.pi * design.line_hz * time_s) * steps(time_s, {0: 1, 1.2: 0.6, 1.5: 1})
    wave *= 1.5 * lowest_own_level(design.adc_bits) / sizes_of(design).nominal_level
    truth = [Known("sag", 1.2, 1.5, 0.6, flags=("uncalibrated",))]
    job = Job(0, length=wave.size)
    yield Case("uncalibrated and faint", job, ideal_codes(wave[None], design.adc_bits), truth=truth)


def _case(design: Design, name: str, wave: Floats, truth: list[Known]) -> Case:
    job = Job(sizes_of(design).nominal_level, length=wave.size)
    return Case(name, job, ideal_codes(wave[None], design.adc_bits), truth=truth)


def clock(design: Design, seconds: float) -> Floats:
    return np.arange(round(seconds * design.rate_hz)) / design.rate_hz


def steps(time_s: Floats, values: dict[float, float]) -> Floats:
    """Each value holds from its time on."""
    return np.array([*values.values()], float)[np.searchsorted([*values], time_s, "right") - 1]
