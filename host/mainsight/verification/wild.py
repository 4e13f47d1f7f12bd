"""Minutes of wild signals, on which a build or an edit that decides anything differently shows.

They have no truth and no reference. They are too long for an emulator, so this computer plays them.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, product

import numpy as np
from numpy.random import Generator

from mainsight.adc import lowest_own_level
from mainsight.arrays import Floats
from mainsight.model.design import Design
from mainsight.model.meter_rows import WIRING_EXPECTED, WIRING_UNKNOWN, MeterSetup
from mainsight.model.sizes import sizes_of
from mainsight.model.thresholds import STANDARD
from mainsight.sensor.replay import Job, Subject
from mainsight.signals.adc import ideal_codes
from mainsight.signals.scenes.draw import draw_scene
from mainsight.verification.cases import Case
from mainsight.verification.drills import meddled
from mainsight.verification.scenes import OWN_THRESHOLDS, clock, steps

# These take a sensor's count of samples past 32 bits, and a meter's past the 24 of its times.
_SENSOR_GAP, _METER_GAP = 2**32 - 10_000, 2**24
_SCENES, _ENDINGS = 250, 150
_MEDDLED = "troubled", "troubled 2", "stairs", "unbalanced", "crackling"
_STAIR_SHARES = 0.15, 0.1, 0.15, 0.15, 0.45

_Signals = Iterator[tuple[str, Floats, Job]]


def wild_cases(design: Design) -> Iterator[Case]:
    rng, nominal = np.random.default_rng(5), sizes_of(design).nominal_level
    seeds = count()
    for play in _for_a_sensor, _for_a_meter, _for_a_supply, _near_thresholds:
        for name, waves, job in play(design, rng, nominal):
            codes = ideal_codes(np.atleast_2d(waves), design.adc_bits)
            yield (case := Case(name, replace(job, length=codes.shape[1]), codes, long=True))
            if name in _MEDDLED:
                yield meddled(design, case, next(seeds))


def _for_a_sensor(design: Design, rng: Generator, nominal: int) -> _Signals:
    scenes = [draw_scene(rng, design.rate_hz, design.line_hz) for _ in range(_SCENES)]
    clips = np.hstack([scene.supply.samples[:-37] for scene in scenes])
    yield "clips", clips, Job(nominal, gap_every=clips.size // _SCENES, gap=1000)
    for crowding in 2, 3:
        waves = _troubled(design, rng, 60, 1, crowding)
        job = Job(nominal, gap_every=_cycles(design, 45), gap=_SENSOR_GAP)
        yield f"troubled {crowding}", waves, job
    yield "chopped", waves, Job(nominal, gap_every=_cycles(design, 0.34) + 11, gap=1)
    endings = np.array([_ending(design, rng) for _ in range(_ENDINGS)])
    yield "endings", endings.ravel(), Job(nominal, gap_every=endings.shape[1], gap=1)

    stairs = _stairs(design, rng, 100)
    yield "stairs", stairs, Job(nominal, settings=STANDARD.fixed()[:4])
    for start in np.array_split(stairs[: stairs.size // 4], 10):
        yield "uncalibrated stairs", start, Job(0)
    levels = {0: 0, 0.5: 0.7, 3: 0.72, 6: 0.5, 8: 0.72, 10: 1, 72: 0.5, 73: 0.78, 74: 0.72, 77: 1}
    time_s = clock(design, 80)
    wave = steps(time_s, levels) * np.sin(2 * np.pi * design.line_hz * time_s)
    yield "own level", wave, Job(0, settings=OWN_THRESHOLDS)
    time_s = clock(design, 64)
    wave = steps(time_s, {0: 0.7, 1: 0.85, 63: 0.7}) * np.sin(2 * np.pi * design.line_hz * time_s)
    yield "long swell", wave, Job(0)
    yield from _faint(design, rng, nominal)

    time_s = clock(design, 12)
    speed = 1 + np.interp(time_s, [0, 1, 2, 6, 8, 12], [0, 0.042, 0.042, 0.033, -0.044, -0.033])
    level = np.interp(time_s % 2, [0, 1.2, 1.21, 1.4, 1.6, 2], [0.8, 0.8, 0.76, 0.76, 0.65, 0.8])
    wave = level * np.sin(2 * np.pi * np.cumsum(speed) * design.line_hz / design.rate_hz)
    yield "creeping", wave, Job(nominal)

    # The shape can rest from the warm-up on, and a jump at a zero crossing need not wake it.
    time_s, first = clock(design, 0.3), design.warmup_samples
    turns = design.line_hz * time_s + (2 - 7.2 * (np.arange(time_s.size) >= first)) / 360
    yield "early jump", 0.39 * np.sin(2 * np.pi * turns), Job(nominal)


def _faint(design: Design, rng: Generator, nominal: int) -> _Signals:
    """Uncalibrated starts on sizes from under the lowest level up, which then step far."""
    time_s, lowest = clock(design, 0.9), lowest_own_level(design.adc_bits) / nominal
    for size in np.geomspace(0.75 * lowest, max(0.4, 2 * lowest), 40):
        begins_s = rng.choice([0, 0, 0.01, 0.03, 0.15])
        steps_s = rng.choice([0.16, 0.5, 0.6]) + rng.uniform(0, 0.02)
        sizes = steps(time_s, {0: 0, begins_s: 1, steps_s: rng.choice([0, 0.2, 2.8, 3.2, 9])})
        turns = design.line_hz * rng.uniform(0.82, 1.22) * time_s + rng.random()
        noise = rng.normal(0, rng.choice([0, 0.1, 0.6]), time_s.size)
        yield "faint", size * (sizes * np.sin(2 * np.pi * turns) + noise) + 0.2, Job(0)
    wave = np.sin(2 * np.pi * design.line_hz * time_s)
    for growth, mains_s, left in product([9.9, 10.1, 14], [0.16, 0.2, 0.6], [0, 1]):
        sizes = steps(time_s, {0: 1, mains_s / 2: left, mains_s: growth})
        yield "hum before mains", 1.2 * lowest * sizes * wave, Job(0)
    for rate in np.geomspace(0.04, 4, 12):
        yield "building up", np.minimum(0.3 * np.exp(rate * time_s), 1) * wave, Job(0)
    time_s = clock(design, 64)
    sizes = steps(time_s, {0: 0.19, 1: 0.3, 63: 0.19})  # the swell needs another zoom
    yield "faint, with a long swell", sizes * np.sin(2 * np.pi * design.line_hz * time_s), Job(0)


def _for_a_meter(design: Design, rng: Generator, nominal: int) -> _Signals:
    waves, usual = _troubled(design, rng, 45, 1, 2), MeterSetup.usual(design)
    for level, samples in (nominal, 21 * design.rate_hz), (nominal // 40, design.rate_hz // 3):
        settings = usual._replace(interval=samples)[1:]
        yield "troubled", waves, Job(level, Subject.METER, 0, _cycles(design, 35), 999, settings)
    job = Job(nominal, Subject.METER, 0, _cycles(design, 40), _METER_GAP)
    yield "stairs", _stairs(design, rng, 60), job

    # It is quiet at first. Then each rapid change is followed by a wobble that dies away.
    time_s = clock(design, 20)
    change = 0.04 * (time_s // 3 % 2) + 0.02 * np.exp(-(time_s % 3)) * np.sin(20 * time_s)
    wave = (1 + change * (time_s > 9)) * np.sin(2 * np.pi * design.line_hz * time_s)
    settings = usual._replace(interval=design.rate_hz // 2)[1:]
    yield "quiet", wave, Job(nominal, Subject.METER, settings=settings)


def _for_a_supply(design: Design, rng: Generator, nominal: int) -> _Signals:
    def job(wiring: int, gap_every_s: float = 0) -> Job:
        settings = *OWN_THRESHOLDS, nominal, 0, wiring, 0
        return Job(nominal, Subject.SUPPLY, 0, _cycles(design, gap_every_s), 999, settings)

    waves = _troubled(design, rng, 30, 3, 1)
    yield "troubled", waves, job(WIRING_EXPECTED, 25)
    waves[1] *= 1 - 0.1 * (np.sin(clock(design, 30)) > -0.5)
    yield "unbalanced", waves, job(WIRING_UNKNOWN, 3.5)

    time_s = clock(design, 0.3)
    turns = design.line_hz * time_s - np.arange(3)[:, None] / 3
    rewired = []
    for _ in range(60):
        sizes = rng.choice([-1, 1], (3, 1)) * rng.uniform(0.72, 1, (3, 1))
        unplugged = (np.arange(3)[:, None] == rng.integers(3)) & (time_s < rng.uniform(0, 0.15))
        wave = np.sin(2 * np.pi * (turns + rng.normal(0, 0.02, (3, 1))))
        rewired.append(np.where(unplugged, rng.uniform(0, 0.07), sizes) * wave)
    yield "rewired", np.hstack(rewired), job(WIRING_UNKNOWN)
    slipping = (
        design.line_hz * clock(design, 4) * [[1], [1.005], [0.993]] - np.arange(3)[:, None] / 3
    )
    yield "slipping", np.sin(2 * np.pi * slipping), job(WIRING_EXPECTED)
    for _ in range(16):
        wave = np.sin(2 * np.pi * (turns[0] + rng.normal(0, 0.02, (3, 1))))
        yield "one phase", wave * rng.choice([-0.9, 0.19, 0.22, 1], (3, 1)), job(WIRING_EXPECTED)

    time_s = clock(design, 1)
    waves = np.sin(2 * np.pi * (design.line_hz * time_s - np.arange(3)[:, None] / 3))
    own_levels = Job(0, Subject.SUPPLY, settings=(*OWN_THRESHOLDS, 0, 0, WIRING_EXPECTED, 0))
    for hum, mains_s in product([0.07, 0.078, 0.082, 0.1], [0, 0.4]):
        sizes = [steps(time_s, {0: hum} | {start_s: 0.8}) for start_s in (mains_s, 0.8, 0)]
        yield "a phase that hums", np.roll(sizes, rng.integers(3), 0) * waves, own_levels


def _near_thresholds(design: Design, rng: Generator, nominal: int) -> _Signals:
    """Sizes that creep through every threshold, and transients as close as they can be judged."""
    time_s = clock(design, 5)
    charge = np.linspace(0.37, 0.43, time_s.size) * (time_s % 0.1 > 0.03) * (time_s > 0.3)
    wave = np.where(charge, charge, np.sin(2 * np.pi * design.line_hz * time_s))
    for gain in 1, 1.37, 1.71:  # at one level, whole codes step over some thresholds
        yield "growing charge", gain * wave, Job(round(gain * nominal))
    turns = design.line_hz * clock(design, 8) * 1.003
    size = np.sin(np.pi * turns / turns[-1]) ** 2 / 2
    for kind in range(5):
        wave = np.sin(2 * np.pi * turns) + size * _shape(design, rng, kind, turns)
        yield "growing", 1.3 * wave, Job(round(1.3 * nominal))
    wave = _crackling(design, rng, 60)
    yield "crackling", wave, Job(nominal, gap_every=_cycles(design, 0.9) + 5, gap=1)
    yield "faint crackling", wave / 8, Job(nominal // 8)
    roar = rng.normal(0, np.geomspace(0.001, 2, time_s.size))
    yield "roaring", roar, Job(nominal // 8, gap_every=_cycles(design, 0.5), gap=1)


def _crackling(design: Design, rng: Generator, seconds: float) -> Floats:
    """Transients, trains of them and phase jumps, a few cycles apart."""
    frame, turns = design.frame_samples, design.line_hz * clock(design, seconds)
    firsts = np.cumsum(rng.integers(frame, 14 * frame, turns.size // (8 * frame)))
    firsts = firsts[firsts < turns.size]
    jumps = np.zeros(turns.size)
    jumps[firsts] = rng.normal(0, 0.03, firsts.size) * (rng.random(firsts.size) < 0.2)
    turns += np.cumsum(jumps)
    wave = np.sin(2 * np.pi * turns)
    for first in firsts:
        span = slice(first, first + round(frame * 2 ** rng.uniform(-2, 3)))
        kind = rng.choice([1, 2, 2, 3, 3, 4])
        wave[span] += rng.uniform(0.03, 0.5) * _shape(design, rng, kind, turns[span])
    return np.asarray(wave)


def _cycles(design: Design, seconds: float) -> int:
    """Whole ones, in samples."""
    return round(seconds * design.line_hz) * design.frame_samples


def _ending(design: Design, rng: Generator) -> Floats:
    """A short capture, which is cut off in a disturbance or just after it."""
    time_s = clock(design, 0.37)
    turns = design.line_hz * time_s + rng.random()
    level = 1 + rng.choice([0, 0.05], p=[0.7, 0.3]) * np.sin(rng.uniform(30, 160) * time_s)
    level -= rng.choice([0, 0.2], p=[0.85, 0.15]) * (abs(time_s - rng.uniform(0.1, 0.4)) < 0.015)
    wave = level * np.sin(2 * np.pi * turns)
    first, last = np.sort(time_s.size + rng.integers(-10, 2, 2) * design.frame_samples)
    span = slice(first - rng.integers(design.frame_samples), last)
    wave[span] += rng.uniform(0.1, 0.5) * _shape(
        design, rng, rng.choice([0, 1, 2, 2, 3, 3]), turns[span]
    )
    return np.asarray(wave)


def _stairs(design: Design, rng: Generator, seconds: float) -> Floats:
    """Levels that hold, creep and step on, near the thresholds too. A dead line may hold charge."""
    time_s, now_s, level = clock(design, seconds), 0.0, 1.0
    levels, charges = {}, {}
    while now_s < seconds:
        further = level + np.sign(level - 1) * rng.uniform(0.03, 0.16)
        edge = rng.choice([0.1, 0.9, 1.1]) + rng.normal(0, 0.015)
        level = abs(rng.choice([1, 0, edge, rng.uniform(0.1, 1.6), further], p=_STAIR_SHARES))
        levels[now_s], charges[now_s] = level, (level == 0) * rng.choice([0, rng.normal()])
        now_s += rng.choice([rng.uniform(0.01, 0.35), rng.uniform(0.8, 1.3)])
    wave = steps(time_s, levels) * np.sin(2 * np.pi * design.line_hz * time_s)
    return np.asarray(wave + steps(time_s, charges))


def _troubled(design: Design, rng: Generator, seconds: float, phases: int, crowding: int) -> Floats:
    """Disturbances of every type, of any size and length. `crowding` makes more of them overlap."""
    time_s = clock(design, seconds)
    level, shift = np.ones((phases, time_s.size)), np.zeros((phases, time_s.size))
    shift -= np.arange(phases)[:, None] / 3
    speed, shapes = np.ones(time_s.size), []
    for _ in range(round(seconds * crowding * 0.8)):
        first, phase = rng.integers(time_s.size), rng.integers(phases)
        span = slice(first, first + round(10 ** rng.uniform(-2, 0.4) * design.rate_hz))
        kind, size = rng.integers(12), 10 ** rng.uniform(-1.3, 0)
        if kind < 3:
            level[phase, span] *= (1 - size, 1 + size, rng.choice([0, 0.09, 0.11, 0.905]))[kind]
            shift[phase, span] += rng.choice([0, rng.normal(0, 0.05)])
        elif kind == 3:
            shift[:, first:] += rng.choice([-0.3, 0.3]) * size
        elif kind == 4:
            speed[span] += rng.choice([-0.2, 0.2]) * size
        elif kind == 5:
            level[phase, span] *= 1 + size / 5 * np.sin(rng.uniform(30, 160) * time_s[span])
        else:
            shapes.append((phase, span, kind, size))
    turns = np.cumsum(speed) * design.line_hz / design.rate_hz + shift
    waves = level * np.sin(2 * np.pi * turns) + rng.normal(0, 0.002 * crowding, turns.shape)
    for phase, span, kind, size in shapes:
        waves[phase, span] += size * _shape(design, rng, int(kind) - 6, turns[phase, span])
    return np.asarray(waves)


def _shape(design: Design, rng: Generator, kind: int, turns: Floats) -> Floats:
    """A harmonic, notches, spikes, rings, noise or an offset."""
    every_s = rng.choice([0.5, 1, 1, 2, 3, 7, 1000]) / design.line_hz
    since_s = np.arange(turns.size) / design.rate_hz % every_s
    shapes = (
        0.3 * np.sin(2 * np.pi * rng.integers(2, 14) * turns),
        -np.sin(2 * np.pi * turns) * ((turns + rng.random()) % 0.5 < 0.03),
        rng.choice([-1.5, 1.5]) * (since_s < rng.uniform(2e-4, 1e-3)),
        np.exp(-since_s / 0.003) * np.sin(rng.uniform(2e3, 18e3) * since_s),
        rng.normal(0, 0.1, turns.size),
        np.full(turns.size, rng.choice([-0.5, 0.5])),
    )
    return np.asarray(shapes[kind])
