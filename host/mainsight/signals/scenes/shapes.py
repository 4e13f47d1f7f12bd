"""Parts that change what every cycle looks like, each with its share of the scenes."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from mainsight.arrays import Floats
from mainsight.signals import circuits
from mainsight.signals import disturbances as formulas
from mainsight.signals.disturbances import Signal, Span
from mainsight.signals.scenes.scene import (
    ALWAYS,
    SECONDS,
    Part,
    Scene,
    Truth,
    cycles_of,
    draw_span,
    draw_steady_span,
    nothing,
)
from mainsight.signals.shapes import gate, resampled
from mainsight.signals.supply import (
    ONE_CYCLE,
    SINE,
    Supply,
    draw_harmonics,
    log_uniform,
    rms,
    with_thd,
    without_fundamental,
)


def _harmonics(rng: Generator, scene: Scene) -> None:
    thd = log_uniform(rng, 0.072, rng.choice([0.15, 0.45]))
    scene.take("shape", formulas.harmonics(rng, scene.supply, draw_steady_span(rng), thd))


def _only_harmonics(rng: Generator, scene: Scene, cycle: Floats) -> None:
    """Puts these on a supply that has none of its own."""
    supply, span = replace(scene.supply, cycle=SINE), draw_steady_span(rng)
    added = supply.level * supply.repeat(cycle) * gate(supply.time_s, *span, 0, 0)
    scene.take("shape", Signal(supply.plus(added), "harmonics", *span, 0.11))


def _test_harmonics(rng: Generator, scene: Scene) -> None:
    """As a test source gives them. Only its place in the cycle tells a lone one from a tone, and
    a few that are in step look like a slow ring."""
    orders = np.arange(3, rng.choice([6, 8, 8, 8, 10, 12]), 2)
    sizes = rng.uniform(0.05, 0.16, orders.size)
    if rng.random() < 0.45:
        orders = rng.choice([2, 2, 2, 2, 2, 2, 3, 3, 4, 5, 5, 5, 7, 7, 9, 11, 13], 1)
        sizes = np.array([log_uniform(rng, 0.09, 0.4)])
    spread = rng.choice([0.06, 1], p=[0.7, 0.3])
    phases = rng.random() * orders + rng.integers(4) / 4 + rng.normal(0, spread, orders.size)
    cycle = np.sin(2 * np.pi * (np.outer(ONE_CYCLE, orders) + phases)) @ sizes
    _only_harmonics(rng, scene, cycle)


def _low_orders(rng: Generator, scene: Scene) -> None:
    """A half-wave load's. Next to each other they beat, and so look like a slow ring."""
    orders = np.arange(2, rng.integers(5, 12))
    waves = np.sin(2 * np.pi * (np.outer(ONE_CYCLE, orders) + rng.random(orders.size)))
    sizes = rng.uniform(0.3, 1, orders.size) * np.minimum(4.5 / orders, 1) ** rng.uniform(0, 2)
    _only_harmonics(rng, scene, with_thd(waves @ sizes, rng.uniform(0.1, 0.35)))


def _second_harmonic(rng: Generator, scene: Scene) -> None:
    """The fit takes two cycles to leave it out, and until then makes steps of it."""
    supply, span = scene.supply, draw_span(rng, 0.12, 0.25)
    wave = rng.uniform(0.1, 0.35) * np.sin(2 * np.pi * (2 * supply.turns + rng.random()))
    added = supply.level * wave * gate(supply.time_s, *span, 0, 0)
    scene.take("shape", Signal(supply.plus(added), "harmonics", *span, 0.11))


def _inverter(rng: Generator, scene: Scene) -> None:
    supply, span = scene.supply, draw_steady_span(rng)
    cycle = circuits.stepped_inverter(rng)
    change = supply.level * supply.repeat(cycle - supply.cycle) * gate(supply.time_s, *span, 0, 0)
    label = "harmonics" if rms(cycle - SINE) > 0.08 * rms(SINE) else ""
    scene.take("shape", Signal(supply.plus(change), label, *span, 0.11))


def _arcing_fault(rng: Generator, scene: Scene) -> None:
    """An arc's voltage is a square wave in phase with its current. Its steps are not spikes."""
    supply, span = scene.supply, draw_steady_span(rng)
    square = without_fundamental(np.roll(np.sign(SINE), rng.integers(SINE.size)))
    added = supply.level * supply.repeat(with_thd(square, log_uniform(rng, 0.1, 0.4)))
    added *= gate(supply.time_s, *span, 0, 0)
    scene.take("shape", Signal(supply.plus(added), "harmonics", *span, 0.11))


def _inrush(rng: Generator, scene: Scene) -> None:
    """Its harmonics die away, so they are named while they are strong."""
    supply, at_s = scene.supply, rng.uniform(0.05, 0.3)
    added = circuits.transformer_inrush(rng, supply, at_s)
    thd = np.linalg.norm(np.fft.rfft(cycles_of(supply, added), norm="forward")[:, 2:], axis=1) * 2
    scene.supply = supply.plus(added)
    scene.truths.append(Truth("level", "", at_s, SECONDS))
    scene.doubt("shape", at_s, SECONDS)
    scene.doubt("transient", at_s, at_s + 0.02)
    if (strong := np.flatnonzero(thd > 0.09)).size:
        end_s = strong[-1] / supply.line_hz
        scene.truths.append(Truth("shape", "harmonics", at_s, end_s, 0.11))


def _dents(rng: Generator, scene: Scene) -> None:
    """A core that saturates in one half of each cycle, and less and less. That is no ring."""
    supply, at_s = scene.supply, rng.uniform(0.13, 0.3)
    fading_s = log_uniform(rng, 0.1, 1)
    share = rng.uniform(0.15, 0.5) * np.exp((at_s - supply.time_s) / fading_s)
    away = np.abs((supply.turns + rng.integers(2) / 2) % 1 - 0.5)
    cuts = (2 * away < share) * (supply.time_s > at_s) * np.sin(2 * np.pi * supply.turns)
    smooth = np.hanning(round(supply.rate_hz / rng.uniform(400, 900)) + 2)
    dents = np.convolve(cuts, smooth / smooth.sum(), "same") * rng.uniform(0.15, 0.45)
    scene.supply = supply.plus(-supply.level * dents)
    scene.truths.append(Truth("level", "", at_s, SECONDS))
    scene.doubt("shape", at_s, SECONDS)
    if (clear_s := supply.time_s[(np.abs(dents) > 0.09) & (share > 0.1)]).size:
        scene.truths.append(Truth("shape", "harmonics", at_s, clear_s[-1], 0.11))


def _distorted(rng: Generator, scene: Scene) -> None:
    """Sometimes puts harmonics under a shape that takes precedence over them."""
    if rng.random() < 0.13:
        extra = draw_harmonics(rng, rng.uniform(0.055, 0.17), rng.choice([7, 13]))
        scene.supply = replace(scene.supply, cycle=SINE + extra)
        scene.doubt("shape", *ALWAYS)


def _slipping(rng: Generator, supply: Supply, cuts: Floats) -> Floats:
    """An edge that falls right on a slow recorder's sample is in it in some cycles, but not all."""
    step = max(round(supply.rate_hz / supply.line_hz / rng.choice([128, 128, 80])), 1)
    slow = cuts[::step]
    beside = np.roll(slow, rng.choice([-1, 1]))
    slipped = np.where((np.abs(beside) > np.abs(slow)) == rng.integers(2), beside, slow)
    piece = (rng.choice([1, 2, 6]) * supply.turns[::step]).astype(np.int64)
    slips = rng.random(piece.max() + 1) < log_uniform(rng, 0.025, 0.3)
    slow = np.where(slips[piece], slipped, slow)
    return resampled(slow, step)[: cuts.size]


def _repeating(add: Callable[[Generator, Supply, Span], Signal]) -> Part:
    def part(rng: Generator, scene: Scene) -> None:
        _distorted(rng, scene)
        before = scene.supply
        signal = add(rng, before, draw_steady_span(rng))
        # What a load draws falls with the voltage, but not all of the literature's models do.
        change = np.subtract(signal.supply.added, before.added)
        change *= before.level if rng.random() < 0.6 else 1
        if signal.kind == "notch" and rng.random() < 0.3:
            change = _slipping(rng, before, change)
        scene.take("shape", replace(signal, supply=before.plus(change)))
        cycles = cycles_of(before, change)
        faint = np.abs(cycles).max(axis=1) < max(3 * rms(before.noise), 0.085)
        for start_s in np.flatnonzero(faint) / before.line_hz:
            if signal.start_s < start_s < signal.end_s - 1 / before.line_hz:
                scene.doubt("shape", start_s, start_s + 1 / before.line_hz)

    return part


def _bridge(rng: Generator, supply: Supply, span: Span) -> Signal:
    # At its own terminals, a drive that runs fast cuts about half of the way.
    depth = rng.choice([log_uniform(rng, 0.145, 0.9), rng.uniform(0.35, 0.6)], p=[0.7, 0.3])
    cycle = circuits.six_pulse_bridge(rng, supply.line_hz, depth)
    # A tap changer makes up for what the notches take from the RMS.
    cycle = (SINE + cycle) * (rms(SINE) / rms(SINE + cycle)) ** rng.integers(2) - SINE
    # Its controller fires each thyristor a little early or late.
    sixths = np.arange(0, supply.turns[-1] + 1, 1 / 6)
    errors = rng.normal(0, rng.integers(2) * rng.uniform(0, 1.6) / 360, sixths.size)
    fired = replace(supply, turns=supply.turns + np.interp(supply.turns, sixths, errors))
    added = fired.repeat(cycle) * gate(supply.time_s, *span, 0, 0)
    return Signal(supply.plus(added), "notch", *span, 0.11)


def _hiss(rng: Generator, scene: Scene) -> None:
    """Noise that comes and goes is no shape, and its onset is no transient."""
    supply = scene.supply
    noise = np.roll(supply.noise, supply.noise.size // 3) / rms(supply.noise)
    gust_s = log_uniform(rng, 0.07, 0.4)
    inside = (supply.time_s / gust_s + 2 * rng.random()) % 2 < 1
    size = rng.choice([log_uniform(rng, 0.01, 0.06), rng.uniform(0.04, 0.08)])
    size = math.sqrt(max(min(size**2, 0.08**2 - rms(supply.noise) ** 2), 0))
    scene.supply = supply.plus(noise * size * inside)


def _draw_tone(rng: Generator, scene: Scene) -> Floats:
    """Between two harmonics. At first it may repeat one cycle, as a recording's lead-in does."""
    supply, seam_s = scene.supply, rng.choice([0, rng.uniform(0.11, 0.2)], p=[0.6, 0.4])
    if seam_s:
        scene.doubt("shape", 0, seam_s)
    # Halfway between two, it repeats every second cycle, and so passes into the steady wave.
    offset = min(rng.uniform(0.12, 0.6), rng.normal(0.5, 0.015))
    order = round(log_uniform(rng, 2.6, 60)) + rng.choice([-1, 1]) * offset
    cycles = np.maximum(np.ceil(supply.turns[int(seam_s * supply.rate_hz)] - supply.turns), 0)
    tone: Floats = np.sin(2 * np.pi * (order * (supply.turns + cycles) + rng.random()))
    return tone


def _tone(rng: Generator, scene: Scene) -> None:
    """A strong one has no class, but it must not pass for a healthy hiss."""
    supply, span = scene.supply, draw_steady_span(rng)
    scene.truths.append(Truth("shape", "unknown", *span))
    tone = log_uniform(rng, 0.14, rng.choice([0.28, 0.9])) * _draw_tone(rng, scene)
    scene.supply = supply.plus(tone * gate(supply.time_s, *span, 0, 0))
    # Its onset is no transient, but it may drown one.
    if any(truth.group == "transient" for truth in scene.truths):
        scene.doubt("transient", *span)
    scene.doubt("modulation", *span)


def ripple_control(rng: Generator, scene: Scene) -> None:
    """A utility's signalling tone. It is healthy, and hides nothing."""
    supply = scene.supply
    inside = gate(supply.time_s, *draw_steady_span(rng), 0, 0)
    scene.supply = supply.plus(rng.uniform(0.015, 0.065) * _draw_tone(rng, scene) * inside)


def _notches_and_spikes(rng: Generator, scene: Scene) -> None:
    """The notch takes precedence."""
    depth, span = log_uniform(rng, 0.15, 0.5), draw_steady_span(rng)
    size = min(rng.uniform(0.05, 0.35), 1.3 * depth)
    spiked = formulas.impulsive(rng, scene.supply, span, size, repeats=True).supply
    scene.take("shape", formulas.notch(rng, spiked, span, depth))


def _spikes_at_a_bridge(rng: Generator, scene: Scene) -> None:
    """They fall in its notches or on their ringing, where they are easiest to miss."""
    supply = scene.supply
    if any(truth.group == "transient" for truth in scene.truths):
        return
    cuts = supply.repeat(circuits.six_pulse_bridge(rng, supply.line_hz, rng.uniform(0.16, 0.55)))
    scene.take("shape", Signal(supply.plus(supply.level * cuts), "notch", *ALWAYS, 0.11))
    deep_s = supply.time_s[np.abs(cuts) > 0.5 * np.abs(cuts).max()]
    for after_s in np.arange(0.15, SECONDS - 0.09, 0.13):
        at_s = deep_s[np.abs(deep_s - after_s).argmin()] + rng.uniform(-4e-4, 8e-4)
        scene.take("transient", formulas.impulsive(rng, scene.supply, (at_s, at_s), repeats=False))


def _draw_six_pulse(rng: Generator, thd: float, highest_order: int) -> Floats:
    """The harmonics of many bridges, which are out of step and so make no notch."""
    orders = np.array([h for h in range(5, highest_order + 1) if h % 6 in (1, 5)])
    waves = np.sin(2 * np.pi * (np.outer(ONE_CYCLE, orders) + rng.random(orders.size)))
    return with_thd(waves @ (rng.uniform(0.3, 1.5, orders.size) / orders), thd)


def _drives(rng: Generator, scene: Scene) -> None:
    cycle = _draw_six_pulse(rng, log_uniform(rng, 0.09, 0.33), rng.choice([13, 19, 19, 25]))
    _only_harmonics(rng, scene, cycle)


def _bridge_among_drives(rng: Generator, scene: Scene) -> None:
    """A bridge's notches, on the harmonics that a weak supply's other drives leave."""
    supply = replace(scene.supply, cycle=SINE + _draw_six_pulse(rng, rng.uniform(0.07, 0.22), 13))
    scene.doubt("shape", *ALWAYS)
    add = _bridge if rng.random() < 0.6 else formulas.notch
    scene.take("shape", add(rng, supply, draw_steady_span(rng)))


SHAPE: dict[Part, float] = {
    nothing: 40,
    _tone: 4,
    _hiss: 4,
    _dents: 1.5,
    _notches_and_spikes: 1.5,
    _drives: 4,
    _bridge_among_drives: 3,
    _spikes_at_a_bridge: 5,
    _harmonics: 19,
    _test_harmonics: 4.5,
    _low_orders: 4.5,
    _second_harmonic: 2.5,
    _inverter: 2.5,
    _arcing_fault: 1,
    _inrush: 1.5,
    _repeating(formulas.notch): 15,
    _repeating(_bridge): 16,
    _repeating(partial(formulas.impulsive, repeats=True)): 9,
    _repeating(partial(formulas.oscillatory, repeats=True)): 18,
}
