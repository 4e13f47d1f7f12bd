"""Parts that happen once, each with its share of the scenes."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from mainsight.signals import circuits
from mainsight.signals import disturbances as formulas
from mainsight.signals.disturbances import Signal, Span
from mainsight.signals.scenes.scene import (
    SECONDS,
    Part,
    Scene,
    Truth,
    draw_span,
    nothing,
)
from mainsight.signals.shapes import draw_pulse, draw_ring, gate
from mainsight.signals.supply import (
    Supply,
    log_uniform,
    rms,
)


def _capacitor(rng: Generator, supply: Supply, span: Span) -> Signal:
    ring = circuits.capacitor_switching(rng, supply, span[0])
    ring *= log_uniform(rng, 0.13, 1) / max(np.abs(ring).max(), 1e-9)
    end_s = np.flatnonzero(np.abs(ring) >= 0.03).max(initial=0) / supply.rate_hz
    return Signal(supply.plus(ring), "oscillatory", span[0], end_s, None)


def _long_ring(rng: Generator, supply: Supply, span: Span) -> Signal:
    """As the literature has it: a few cycles long, and often cut off."""
    hz, decay_s = log_uniform(rng, 290, max(supply.rate_hz / 4, 300)), log_uniform(rng, 0.01, 0.13)
    length_s = rng.choice([rng.uniform(0.01, 0.07), 4 * decay_s], p=[0.6, 0.4])
    since_s = supply.time_s - span[0]
    ring = np.exp(-np.abs(since_s) / decay_s) * np.sin(2 * np.pi * hz * since_s)
    ring *= log_uniform(rng, 0.13, 0.9) * gate(since_s, 0, length_s, 0, 0)
    return Signal(supply.plus(ring), "oscillatory", span[0], span[0] + length_s, None)


def _wide_spike(rng: Generator, supply: Supply, span: Span) -> Signal:
    """Near the longest that counts, where it is most like a short step."""
    width_s, since_s = rng.uniform(0.0006, 0.0013), supply.time_s - span[0]
    kind = rng.integers(3)
    if kind == 0:
        spike = draw_pulse(rng, since_s, width_s)
    elif kind == 1:  # smooth, with a tail that takes several widths to die
        age = np.clip(since_s / width_s, 0, 50) * rng.uniform(0.4, 1.3)
        spike = np.exp(-age) - np.exp(-age * log_uniform(rng, 1.5, 12))
    else:  # still rising when it is cut off
        spike = -np.expm1(-np.clip(since_s / width_s, 0, 1) * rng.uniform(0.3, 4))
        spike *= since_s < width_s
    spike *= rng.choice([-1, 1]) * log_uniform(rng, 0.17, 1.2) / max(spike.max(), 1e-9)
    return Signal(supply.plus(spike), "impulsive", span[0], span[0] + width_s, None)


def _spike_pair(rng: Generator, supply: Supply, span: Span) -> Signal:
    """A contact that closes and opens. With a quiet time between them, they are not a ring."""
    width_s = log_uniform(rng, 1.5 / supply.rate_hz, max(0.0008, 2 / supply.rate_hz))
    gap_s = log_uniform(rng, max(3.5 * width_s, 0.001), 0.008)
    first, second = (draw_pulse(rng, supply.time_s - span[0] - s, width_s) for s in (0, gap_s))
    pair = (first - log_uniform(rng, 0.5, 2) * second) * rng.choice([-1, 1])
    pair *= log_uniform(rng, 0.2, 1) / max(np.abs(pair).max(), 1e-9)
    return Signal(supply.plus(pair), "impulsive", span[0], span[0] + gap_s + width_s, None)


def add_transient(rng: Generator, scene: Scene, at_s: float) -> None:
    """A spike or a ring, of any kind."""
    adds: list[Callable[[Generator, Supply, Span], Signal]] = [
        partial(formulas.impulsive, repeats=False),
        partial(formulas.oscillatory, repeats=False),
        _capacitor,
        _long_ring,
        _wide_spike,
        _spike_pair,
    ]
    add = adds[rng.choice(6, p=[0.27, 0.28, 0.08, 0.14, 0.17, 0.06])]
    scene.take("transient", add(rng, scene.supply, (at_s, at_s)))


def _transients(rng: Generator, scene: Scene) -> None:
    at_s = rng.uniform(0.11, 0.35)
    while at_s < SECONDS - 0.08:
        add_transient(rng, scene, at_s)
        at_s = max(at_s + rng.uniform(0.14, 0.3), scene.truths[-1].end_s)


def _nearest_echo_s(gap_s: float, cycle_s: float) -> float:
    """How near each of a train comes to the place of an earlier one, one or two cycles on."""
    return min(abs(math.remainder(cycles * cycle_s, gap_s)) for cycles in (1, 2))


def _train(rng: Generator, scene: Scene) -> None:
    """A motor's brushes or an igniter. It keeps no time with the mains, so it makes no shape."""
    supply, (start_s, end_s) = scene.supply, draw_span(rng, 0.08)
    gap_s = log_uniform(rng, 0.22, 2.2) / supply.line_hz
    while _nearest_echo_s(gap_s, 1 / supply.line_hz) < 6e-4:
        gap_s *= 1.03
    times_s = np.arange(start_s, min(end_s, SECONDS), gap_s)
    times_s += rng.choice([0, 0.15]) * gap_s * rng.uniform(-1, 1, times_s.size)
    since_s = (
        supply.time_s - times_s[np.maximum(np.searchsorted(times_s, supply.time_s + 5e-4), 1) - 1]
    )
    if rng.random() < 0.65:
        label, wave = "impulsive", draw_pulse(rng, since_s, log_uniform(rng, 1.5e-4, 8e-4))
    else:
        hz = log_uniform(rng, 2.5 / min(gap_s / 4, 2e-3), max(supply.rate_hz / 4, 1300))
        label, wave = "oscillatory", draw_ring(rng, since_s, hz, rng.uniform(1, 2.5) / hz)
    scene.supply = supply.plus(wave * rng.choice([-1, 1]) * log_uniform(rng, 0.22, 1))
    scene.truths.append(Truth("transient", label, start_s, times_s[-1], repeats=True))
    scene.doubt("modulation", start_s, end_s)


def _glitches(rng: Generator, scene: Scene) -> None:
    """Larger than healthy ones, and in noise. A day has thousands, and none may count."""
    supply = scene.supply
    added = np.zeros(supply.noise.size)
    for at in range(round(0.1 * supply.rate_hz), added.size, round(0.065 * supply.rate_hz)):
        glitch = formulas.draw_glitch(rng, supply.time_s[: added.size - at], supply.rate_hz, 12)
        added[at:] += rng.choice([-1, 1]) * rng.uniform(0.045, 0.075) * glitch
    noise = supply.noise * max(log_uniform(rng, 0.008, 0.075) / rms(supply.noise), 1)
    scene.supply = replace(supply, noise=noise).plus(added)


TRANSIENT: dict[Part, float] = {nothing: 42, _transients: 46, _train: 3, _glitches: 12}
