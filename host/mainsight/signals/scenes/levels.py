"""Parts that change the fundamental: its level, its phase and its flutter. Each has its share."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mainsight.arrays import Floats
from mainsight.signals import circuits
from mainsight.signals import disturbances as formulas
from mainsight.signals.disturbances import Span
from mainsight.signals.scenes.scene import (
    ALWAYS,
    SECONDS,
    Part,
    Scene,
    Truth,
    draw_span,
    draw_steady_span,
    nothing,
)
from mainsight.signals.scenes.transients import add_transient
from mainsight.signals.shapes import draw_ring, gate
from mainsight.signals.supply import (
    Supply,
    log_uniform,
)

# ---- Level


def _other_level(rng: Generator, scene: Scene) -> None:
    level = rng.choice([rng.uniform(0.2, 0.9), rng.uniform(1.1, 1.85)])
    scene.supply = scene.supply.scaled(np.full(1, level))


def _draw_step(rng: Generator, scene: Scene) -> tuple[Span, Floats]:
    """A span in which the level is another, and 1 at each sample in it."""
    span = draw_span(rng, 0.03)
    scene.doubt("level", *span)
    return span, gate(scene.supply.time_s, *span, 0, 0)


def _steps(rng: Generator, scene: Scene) -> None:
    """A plain sag or swell. Its edges are no transient, whether or not they cross a threshold."""
    change = rng.choice([-log_uniform(rng, 0.05, 0.8), log_uniform(rng, 0.05, 0.8)])
    span, inside = _draw_step(rng, scene)
    turns = scene.supply.turns + inside * rng.choice([0, rng.uniform(-5, 5) / 360])
    scene.supply = replace(scene.supply, turns=turns).scaled(1 + change * inside)
    if abs(change) < 0.22 and span[1] - span[0] < 0.08:  # it is flicker only if it comes again
        scene.doubt("modulation", *span)


def _stages(rng: Generator, scene: Scene) -> None:
    """A fault that spreads or partly clears. The step crosses no threshold, and is no transient."""
    lowest, highest = (0.12, 0.88) if rng.random() < 0.8 else (1.12, 1.8)
    first, then = lowest + (highest - lowest) * rng.beta(0.5, 0.5, 2)
    _, inside = _draw_step(rng, scene)
    scene.supply = scene.supply.scaled(first + (then - first) * inside)


def _edges_with_neighbours(rng: Generator, scene: Scene) -> None:
    """A transient from just over a cycle away is no part of a level event, whose edge is then in
    most of what the network sees."""
    supply, start_s = scene.supply, rng.uniform(0.18, 0.22)
    span = start_s, start_s + rng.uniform(0.2, 0.25)
    inside = gate(supply.time_s, *span, 0, 0)
    change = rng.choice([-rng.uniform(0.18, 0.7), rng.uniform(0.18, 0.6)], p=[0.7, 0.3])
    turns = supply.turns + inside * rng.choice([0, rng.uniform(-30, 30) / 360])
    scene.supply = replace(supply, turns=turns).scaled(1 + change * inside)
    for edge_s in span:
        at_s = edge_s + rng.choice([-1, 1]) * rng.uniform(1.15, 2.6) / supply.line_hz
        if rng.random() < 0.35:
            _jump(rng, scene, at_s, log_uniform(rng, 9.5, 40))
        else:
            add_transient(rng, scene, at_s)


def _ramps(rng: Generator, scene: Scene) -> None:
    """A level that goes smoothly one way, and perhaps back, does not flutter."""
    supply, change = scene.supply, rng.choice([-1, 1]) * log_uniform(rng, 0.05, 0.7)
    rise_s, start_s = log_uniform(rng, 0.06, 0.7), rng.uniform(-0.1, 0.3)
    end_s = start_s + 2 * rise_s + rng.uniform(0, 0.2)
    scene.supply = supply.scaled(1 + change * gate(supply.time_s, start_s, end_s, rise_s, rise_s))


def _fault(rng: Generator, scene: Scene) -> None:
    add = [formulas.sag, formulas.swell, formulas.interruption][rng.choice(3, p=[0.6, 0.25, 0.15])]
    start_s, end_s = draw_span(rng, 0.008)
    scene.take("level", add(rng, scene.supply, (start_s, end_s)))
    scene.doubt("shape", start_s + 0.04, end_s)
    scene.doubt("transient", start_s, end_s + 0.11)


def _motor(rng: Generator, scene: Scene) -> None:
    at_s = rng.uniform(0.13, 0.4)
    scene.supply = scene.supply.plus(circuits.motor_start(rng, scene.supply, at_s))
    scene.truths.append(Truth("level", "", at_s, SECONDS))
    scene.doubt("transient", at_s, at_s + 0.01)


def _beat(rng: Generator, scene: Scene) -> None:
    """After an earth fault, a network with an arc-suppression coil rings on near the line's
    frequency. Level and phase then swing smoothly, and that is no jump."""
    supply, at_s = scene.supply, rng.uniform(0.11, 0.25)
    since_s = np.maximum(supply.time_s - at_s, 0)
    hz = supply.line_hz * (1 + rng.choice([-1, 1]) * rng.uniform(0.03, 0.2))
    ringing = np.sin(2 * np.pi * (hz * since_s + rng.random())) * (since_s > 0)
    ringing *= rng.uniform(0.2, 0.7) * np.exp(-since_s / log_uniform(rng, 0.05, 0.6))
    scene.supply = supply.plus(ringing)
    scene.doubt("level", at_s, SECONDS)
    scene.doubt("transient", at_s, at_s + 0.01)
    scene.doubt("modulation", at_s, SECONDS)


def _offset(rng: Generator, scene: Scene) -> None:
    since_s = scene.supply.time_s - rng.choice([0, rng.uniform(0.13, 0.4)])
    decay = np.exp(-np.maximum(since_s, 0) / log_uniform(rng, 0.02, 3)) * (since_s >= 0)
    decay *= since_s < rng.choice([SECONDS, rng.uniform(0.05, 0.3)])
    scene.supply = scene.supply.plus(rng.choice([-1, 1]) * log_uniform(rng, 0.03, 0.6) * decay)


LEVEL: dict[Part, float] = {
    nothing: 45,
    _edges_with_neighbours: 6,
    _stages: 9,
    _ramps: 4,
    _other_level: 11,
    _steps: 16,
    _fault: 8,
    _motor: 3,
    _beat: 3,
    _offset: 3,
}


# ---- Phase and frequency


def _new_speed(rng: Generator, scene: Scene) -> None:
    supply = scene.supply
    start_s, end_s = draw_span(rng, 0.001, 1)
    ramp = np.interp(supply.time_s, [start_s, end_s], [0, rng.uniform(-0.14, 0.14)])
    turns = supply.turns + np.cumsum(ramp) * supply.line_hz / supply.rate_hz
    scene.supply = replace(supply, turns=turns)


def _phase_jump(rng: Generator, scene: Scene) -> None:
    supply, at_s = scene.supply, rng.uniform(0.15, 0.45)
    if rng.random() < 0.3:  # at a zero crossing, where a half cycle's fit leaves no trace of it
        halves = np.round(2 * np.interp(at_s, supply.time_s, supply.turns))
        at_s = np.interp(halves / 2, supply.turns, supply.time_s) + rng.normal(
            0, rng.choice([0, 0, 1e-4])
        )
    if rng.random() < 0.2:  # a transfer to a generator, which has its own speed
        ahead = rng.uniform(-0.03, 0.03) * supply.line_hz * np.maximum(supply.time_s - at_s, 0)
        scene.supply = replace(supply, turns=supply.turns + ahead)
    _jump(rng, scene, at_s, min(log_uniform(rng, 8.5, rng.choice([20, 210])), 180))


def _jump(rng: Generator, scene: Scene, at_s: float, degrees: float) -> None:
    supply = scene.supply
    rise_s = rng.choice([1e-9, rng.uniform(0, 0.01)], p=[0.85, 0.15])
    jumped = np.clip((supply.time_s - at_s) / rise_s, 0, 1)
    turns = supply.turns + rng.choice([-1, 1]) * degrees / 360 * jumped
    level = supply.level * (1 + rng.choice([0, 0.08]) * rng.uniform(-1, 1) * jumped)
    scene.supply = replace(supply, turns=turns, level=level)
    if rng.random() < 0.15:
        hz = log_uniform(rng, 300, supply.rate_hz / 4)
        ring = draw_ring(rng, supply.time_s - at_s, hz, 2 / hz)
        scene.supply = scene.supply.plus(ring * rng.uniform(0, 0.5) * np.radians(min(degrees, 60)))
    scene.truths.append(Truth("transient", "phase_jump", at_s, at_s + rise_s))


def _small_jump(rng: Generator, scene: Scene) -> None:
    supply = scene.supply
    jump = rng.uniform(-5, 5) / 360 * (supply.time_s > rng.uniform(0.15, 0.45))
    scene.supply = replace(supply, turns=supply.turns + jump)


def _sway(rng: Generator, scene: Scene) -> None:
    """A generator that hunts, or whose cylinders fire unevenly."""
    supply, hz = scene.supply, log_uniform(rng, 1.5, 20)
    turns = max(0.035 * supply.line_hz / (2 * np.pi * hz) * (hz < 4), 3 / 360) * rng.uniform(0.5, 1)
    sway = turns * np.sin(2 * np.pi * (hz * supply.time_s + rng.random()))
    scene.supply = replace(supply, turns=supply.turns + sway)


SPEED: dict[Part, float] = {nothing: 70, _new_speed: 8, _phase_jump: 16, _small_jump: 3, _sway: 3}


# ---- Modulation


def _flicker(rng: Generator, scene: Scene) -> None:
    scene.take("modulation", formulas.flicker(rng, scene.supply, draw_steady_span(rng)))


def _slow_pulses(rng: Generator, scene: Scene) -> None:
    """A spot welder's. A window may hold only one, and only their number tells them from a dip."""
    supply, duty = scene.supply, rng.uniform(0.17, 0.35)
    drawing = (supply.time_s * rng.uniform(4.8, 9) + rng.random()) % 1 < duty
    scene.supply = supply.scaled(
        1 + rng.choice([-1, 1]) * rng.uniform(0.06, 0.18) * (drawing - duty)
    )
    scene.truths.append(Truth("modulation", "flicker", *ALWAYS, 0.19))


def _arc(rng: Generator, scene: Scene) -> None:
    span = draw_steady_span(rng)
    added = circuits.arc(rng, scene.supply, span)
    before = _half_cycle_rms(scene.supply)
    scene.supply = scene.supply.plus(added)
    flutter = np.std((_half_cycle_rms(scene.supply) / before)[before.size // 2 :])
    scene.truths.append(Truth("modulation", "flicker" if flutter > 0.017 else "", *span, 0.19))
    scene.doubt("shape", *span)


def _half_cycle_rms(supply: Supply) -> Floats:
    halves = (2 * (supply.turns - supply.turns.min())).astype(np.int64)
    power = np.bincount(halves, supply.voltage**2)[1:-1]
    levels: Floats = np.sqrt(power[1:] + power[:-1]) + 1e-9
    return levels


MODULATION: dict[Part, float] = {nothing: 67, _flicker: 28, _slow_pulses: 2, _arc: 3}
