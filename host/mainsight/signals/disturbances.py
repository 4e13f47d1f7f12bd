"""Adds one disturbance of each type to a supply, in many shapes.

Each function takes the time span to disturb, and a size if the caller wants to choose it. Drawn
sizes begin a little under those that must be reported, so that the network's border lies lower.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from mainsight.arrays import Floats
from mainsight.signals.shapes import band_limit, draw_pulse, draw_ring, gate
from mainsight.signals.supply import (
    CYCLE_POINTS,
    ONE_CYCLE,
    SINE,
    Supply,
    draw_harmonics,
    log_uniform,
    rms,
    with_thd,
)

Span = tuple[float, float]

_VIEW_S = 0.11


@dataclass(frozen=True)
class Signal:
    supply: Supply
    """With the disturbance in it, so that another can be added."""
    kind: str
    start_s: float
    end_s: float
    view_s: float | None
    """How much of a steady condition it takes to tell what it is. None if it happens once."""

    @property
    def samples(self) -> Floats:
        return self.supply.samples


def draw_glitch(rng: Generator, time_s: Floats, rate_hz: float, most_periods: float) -> Floats:
    """A pulse or a ring, with a peak of 1 at most."""
    time_s, glitch = time_s[: round(0.06 * rate_hz)], np.zeros(time_s.size)
    if rng.random() < 0.6:
        shape = draw_pulse(rng, time_s, log_uniform(rng, 1.5 / rate_hz, 1.5e-3))
    else:
        hz = log_uniform(rng, 300, rate_hz / 4)
        shape = draw_ring(rng, time_s, hz, log_uniform(rng, 1, most_periods) / hz)
    glitch[: shape.size] = shape / max(np.abs(shape).max(), 1)
    return glitch


def unsettled(rng: Generator, supply: Supply, from_s: float, swing: float = 0.09) -> Supply:
    """With RMS steps of up to `swing` from nominal, wander, glitches and small phase jumps."""
    time_s = supply.time_s
    level = supply.level.copy()
    if rng.random() < 0.6:
        # Two steps in one window are a short dip; farther apart, they would be slow flicker.
        gap_s = rng.choice([rng.uniform(0.005, 0.03), rng.uniform(0.22, 0.5)], p=[0.2, 0.8])
        for at_s in np.arange(from_s, time_s[-1], gap_s)[:2]:
            now = level[int(at_s * supply.rate_hz)]
            target = 1 + swing * rng.choice([rng.uniform(-1, 1), 0.95 * np.sign(1 - now)])
            target = level[0] if at_s > from_s and rng.integers(2) else target
            lag_s = rng.choice([1e-6, log_uniform(rng, 1e-3, 0.3)], p=[0.7, 0.3])
            level += (target - now) * -np.expm1(-np.maximum(time_s - at_s, 0) / lag_s)
    if rng.random() < 0.3:
        hz, depth = log_uniform(rng, 0.3, 25), log_uniform(rng, 0.001, 0.007)
        level *= 1 + depth * max(1, 1 / hz) * np.sin(2 * np.pi * (hz * time_s + rng.random()))
    turns = supply.turns + (rng.random() < 0.1) * rng.normal(0, 0.004) * (time_s > from_s)
    noise = supply.noise.copy()
    for _ in range(rng.choice([0, 2, 6])):
        piece = noise[rng.integers(noise.size) :][:200]
        glitch = draw_glitch(rng, time_s[: piece.size], supply.rate_hz, 5)
        piece += rng.choice([-1, 1]) * rng.uniform(0.02, 0.055) * glitch
    return replace(supply, level=np.clip(level, 0.91, 1.09), turns=turns, noise=noise)


def _rms_event(rng: Generator, supply: Supply, span: Span, kind: str, target: float) -> Signal:
    time_s, (start_s, end_s) = supply.time_s, span
    edges_s = rng.choice([0, 0.002, 0.03], 2, p=[0.6, 0.25, 0.15]) * rng.random(2)
    inside = gate(time_s, start_s, end_s, *edges_s)
    level = supply.level + (target - supply.level) * inside
    shape = rng.choice(5, p=[0.4, 0.2, 0.12, 0.13, 0.15])
    lag_s = log_uniform(rng, 0.01, 0.3)
    if shape == 1:  # a slow recovery
        tail = np.exp(-np.maximum(time_s - end_s, 0) / lag_s) * (time_s >= end_s)
        level += (target - supply.level) * rng.uniform(0.05, 1) * tail
    elif shape == 2:  # a motor that starts
        eased = -np.expm1(-np.maximum(time_s - start_s, 0) / (4 * lag_s))
        level += (supply.level - target) * rng.uniform(0.2, 0.9) * eased * inside
    elif shape == 3:  # machines that swing against each other after a fault
        since = np.maximum(time_s - end_s, 0)
        swing = np.sin(2 * np.pi * rng.uniform(0.5, 3) * since) * np.exp(-since / (2 * lag_s))
        level += rng.uniform(-0.06, 0.06) * swing
    elif shape == 4:  # a fault that moves to another phase, or is cleared with an overshoot
        after = gate(time_s, end_s, end_s + rng.uniform(0.01, 0.1), *edges_s)
        level += after * (rng.uniform(0.2, 0.9) if target < 1 else -rng.uniform(0.15, 0.9))
    turns = supply.turns + rng.choice([0, 0.08]) * rng.uniform(-1, 1) * inside
    if kind == "interruption" and rng.random() < 0.4:  # motors and the line's own charge run down
        since = np.maximum(time_s - start_s, 0)
        level += inside * rng.uniform(0.2, 1.2) * np.exp(-since / log_uniform(rng, 0.005, 0.1))
        turns -= inside * since * supply.line_hz * rng.uniform(0, 0.6)
    changed = replace(supply, level=level, turns=turns)
    if rng.random() < 0.3:
        for edge_s in span:
            hz = log_uniform(rng, 300, supply.rate_hz / 4)
            size = rng.uniform(0, 0.5)
            changed = changed.plus(size * draw_ring(rng, time_s - edge_s, hz, 3 / hz))
    if rng.random() < 0.25:  # an arc, or inrush
        extra = draw_harmonics(rng, rng.uniform(0, 0.3) * min(target + 0.1, 1), 25)
        changed = changed.plus(supply.repeat(extra) * inside)
    return Signal(changed, kind, *span, 0)


def sag(rng: Generator, supply: Supply, span: Span, size: float | None = None) -> Signal:
    return _rms_event(rng, supply, span, "sag", size or 0.9 - 0.8 * rng.random() ** 1.5)


def interruption(rng: Generator, supply: Supply, span: Span, size: float | None = None) -> Signal:
    remaining = rng.uniform(0, 0.1) * rng.integers(2) if size is None else size
    return _rms_event(rng, supply, span, "interruption", remaining)


def swell(rng: Generator, supply: Supply, span: Span, size: float | None = None) -> Signal:
    return _rms_event(rng, supply, span, "swell", size or 1.1 + 0.8 * rng.random() ** 2)


def _switched_on(rng: Generator, supply: Supply, span: Span) -> Floats:
    edge_s = rng.choice([0, 0.03], p=[0.7, 0.3]) * rng.random()
    return gate(supply.time_s, *span, edge_s, edge_s)


def harmonics(rng: Generator, supply: Supply, span: Span, size: float | None = None) -> Signal:
    thd = size or log_uniform(rng, 0.085, rng.choice([0.15, 0.42]))
    highest_order = min(50, int(0.3 * supply.rate_hz / supply.line_hz))
    while True:  # bunched into spikes, it would be another type
        total = draw_harmonics(rng, thd, highest_order) + (supply.cycle - SINE) * rng.integers(2)
        if np.abs(total).max() < 3.3 * rms(total):
            break
    total = with_thd(total, thd)
    wander = 1 + rng.choice([0, 0.15]) * np.sin(rng.uniform(0, 20) * supply.time_s) ** 2
    inside = _switched_on(rng, supply, span)
    change = supply.repeat(total + SINE - supply.cycle) * wander * inside
    return Signal(supply.plus(supply.level * change), "harmonics", *span, _VIEW_S)


def flicker(rng: Generator, supply: Supply, span: Span, size: float | None = None) -> Signal:
    depth = size or log_uniform(rng, 0.017, rng.choice([0.03, 0.11]))
    hz = rng.choice(
        [rng.uniform(4.7, 26), log_uniform(rng, 4.7, 9), rng.uniform(23, 26)], p=[0.44, 0.34, 0.22]
    )
    angle = 2 * np.pi * (hz * supply.time_s + rng.random())
    kind = rng.choice(6, p=[0.34, 0.24, 0.04, 0.08, 0.1, 0.2])
    wave = np.sin(angle)
    if kind == 1:
        wave = np.sign(wave)
    elif kind == 2:
        wave = np.arcsin(wave) * 2.2 / np.pi
    elif kind == 3:
        wave += rng.uniform(0.2, 0.8) * np.sin(angle * rng.uniform(5, 25) / hz)
    elif kind == 4:  # an arc that strikes again and again, not quite regularly
        angle += rng.uniform(0, 1.5) * np.sin(angle * rng.uniform(0.2, 0.6))
        wave = rng.choice([-1.4, 1.4]) * (angle / np.pi % 2 - 1)
    elif kind == 5:  # a welder's pulses; `depth` is that of their fundamental
        duty = rng.uniform(0.15, 0.85)
        wave = ((angle / (2 * np.pi) % 1 < duty) - duty) * np.pi / 2 / np.sin(np.pi * duty)
    modulated = supply.scaled(1 + depth * wave * _switched_on(rng, supply, span))
    return Signal(modulated, "flicker", *span, min(max(1.2 / hz, 0.15), 0.19))


def _once(
    rng: Generator, supply: Supply, kind: str, start_s: float, shape: Floats, size: float
) -> Signal:
    shape = band_limit(rng, shape)
    shape = shape * size / max(np.abs(shape).max(), 1e-9)
    last = np.flatnonzero(np.abs(shape) >= 0.03)[-1:]
    end_s = (last.max(initial=0) + 1) / supply.rate_hz
    return Signal(supply.plus(shape), kind, start_s, end_s, None)


def _every_cycle(
    rng: Generator, supply: Supply, kind: str, span: Span, cycle: Floats, size: float
) -> Signal:
    """Repeats `cycle`, with a size and a place that may vary from one cycle to the next."""
    count = (supply.turns - 1).astype(np.int64)
    sizes = 1 + rng.choice([0, 0.4], p=[0.7, 0.3]) * rng.random() * rng.random(count[-1] + 1)
    jitter = rng.choice([0, 0.01], p=[0.8, 0.2]) * rng.random() * rng.random(count[-1] + 1)
    shape = band_limit(rng, replace(supply, turns=supply.turns + jitter[count]).repeat(cycle))
    shape *= size / max(np.abs(shape).max(), 1e-9)
    added = shape * sizes[count] * gate(supply.time_s, *span, 0, 0)
    return Signal(supply.plus(added), kind, *span, _VIEW_S)


def _time_in_cycle(supply: Supply, turn: float) -> Floats:
    """Seconds since this phase, at ONE_CYCLE. The last twentieth counts as coming before it."""
    return ((ONE_CYCLE - turn + 0.05) % 1 - 0.05) / supply.line_hz


def _spike_width_s(rng: Generator, supply: Supply) -> float:
    narrowest_s = 1.3 / supply.rate_hz
    return max(rng.choice([log_uniform(rng, 1e-4, 1.2e-3), rng.uniform(0, 1.2e-3)]), narrowest_s)


def _halves(rng: Generator, cycle: Floats) -> Floats:
    """Sometimes mirrors a shape into the other half cycle."""
    return cycle - np.roll(cycle, CYCLE_POINTS // 2) * (rng.random() < 0.3)


def impulsive(
    rng: Generator,
    supply: Supply,
    span: Span,
    size: float | None = None,
    repeats: bool | None = None,
) -> Signal:
    size = size or log_uniform(rng, 0.17, rng.choice([0.35, 1.7, 3], p=[0.45, 0.4, 0.15]))
    width_s = _spike_width_s(rng, supply)
    if rng.random() < 0.4 if repeats is None else repeats:
        # Away from zero: toward it, every cycle, is a notch.
        turn = rng.uniform(0.01, 0.49 - width_s * supply.line_hz)
        spike = draw_pulse(rng, _time_in_cycle(supply, turn), width_s)
        spike = np.roll(spike, CYCLE_POINTS // 2) * -1 if rng.integers(2) else spike
        return _every_cycle(rng, supply, "impulsive", span, _halves(rng, spike), size)
    spike = rng.choice([-1, 1]) * draw_pulse(rng, supply.time_s - span[0], width_s)
    for _ in range(rng.choice(3, p=[0.85, 0.1, 0.05])):  # a bouncing contact
        delay = round(log_uniform(rng, 0.002, 0.03) * supply.rate_hz)
        spike[delay:] += rng.uniform(0.3, 1) * spike[:-delay]
    return _once(rng, supply, "impulsive", span[0], spike, size)


def oscillatory(
    rng: Generator,
    supply: Supply,
    span: Span,
    size: float | None = None,
    repeats: bool | None = None,
) -> Signal:
    size = size or log_uniform(rng, 0.12, rng.choice([0.25, 1.1], p=[0.4, 0.6]))
    highest_hz = 0.26 * supply.rate_hz
    hz = rng.choice(
        [log_uniform(rng, 285, highest_hz), rng.uniform(285, highest_hz), rng.uniform(285, 400)],
        p=[0.6, 0.28, 0.12],
    )
    if rng.random() < 0.45 if repeats is None else repeats:
        decay_s = log_uniform(rng, 0.95 / hz, rng.choice([2 / hz, max(4e-3, 1 / hz), 7e-3]))
        ring = draw_ring(rng, _time_in_cycle(supply, rng.random()), hz, decay_s)
        cycle = _halves(rng, ring) if decay_s < 2.5e-3 else ring
        return _every_cycle(rng, supply, "oscillatory", span, cycle, size)
    decay_s = log_uniform(rng, 0.95 / hz, rng.choice([3 / hz, 0.03]))
    ring = draw_ring(rng, supply.time_s - span[0], hz, decay_s)
    return _once(rng, supply, "oscillatory", span[0], ring, size)


def notch(rng: Generator, supply: Supply, span: Span, size: float | None = None) -> Signal:
    size = size or log_uniform(rng, 0.145, rng.choice([0.3, 1.0], p=[0.4, 0.6]))
    count = rng.choice([1, 2, 3, 4, 6, 8, 12], p=[0.16, 0.24, 0.04, 0.12, 0.34, 0.04, 0.06])
    width_s = max(_spike_width_s(rng, supply) for _ in range(rng.integers(1, 3)))
    width_s = rng.uniform(0.0008, 0.0012) if rng.random() < 0.12 else width_s
    width_s = min(width_s, 0.33 / max(count, 2 * count - 6) / supply.line_hz)
    since_s = _time_in_cycle(supply, 0)
    cut = draw_pulse(rng, since_s, width_s, tails=rng.random() < 0.3)
    # A commutation rings at its edges. A cut no wider than that ring's lobes would be ringing.
    slowest_hz = max(700, 0.6 / width_s)
    if slowest_hz < supply.rate_hz / 3 and rng.random() < 0.5:
        hz = log_uniform(rng, slowest_hz, supply.rate_hz / 3)
        # So would a lone cut that is about as wide, and swings back by over half of its depth.
        most = 0.5 if count <= 2 and width_s * hz < 1.5 else 0.8
        overshoot, decay_s = rng.uniform(0.15, most), log_uniform(rng, 0.4, 2) / hz
        wave = np.cos if overshoot < 0.55 and rng.random() < 0.3 else np.sin
        for edge_s, sign in [(width_s, -1), (0, 1)][: rng.choice([1, 1, 2])]:
            after = np.maximum(since_s - edge_s, 0)
            envelope = sign * overshoot * (after > 0) * np.exp(-after / decay_s)
            cut += envelope * wave(2 * np.pi * hz * after)

    while True:
        turns = rng.random() + np.arange(count) / count
        if count == 4 and rng.integers(2):  # the two pairs of one phase of a six-pulse bridge
            turns = rng.random() + np.array([0, 2, 3, 5]) / 6
        heights = np.sin(2 * np.pi * (turns + width_s * supply.line_hz / 2))
        if np.abs(heights).max() > min(size, 0.5):
            break
    depths = np.where(np.arange(count) % 3 == 0, 1, rng.choice([1, 0.5], p=[0.7, 0.3]))
    cuts = np.array([np.roll(cut, round(turn * CYCLE_POINTS)) for turn in turns])
    kind = rng.choice(4)
    if kind == 0:  # a share of the voltage
        cycle = -SINE * (depths @ cuts)
    elif kind == 1:  # a fixed depth that stops at zero
        cycle = -np.sign(SINE) * np.minimum(size * (depths @ cuts), np.abs(SINE))
    elif kind == 2:  # a fixed depth, always toward zero
        cycle = -np.sign(SINE) * (depths @ cuts)
    else:  # a fixed depth that may cross zero
        cycle = -(np.sign(heights) * depths) @ cuts
    return _every_cycle(rng, supply, "notch", span, cycle, size)
