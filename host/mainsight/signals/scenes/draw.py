"""Draws a whole scene."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mainsight.arrays import Floats
from mainsight.signals import circuits
from mainsight.signals import disturbances as formulas
from mainsight.signals.scenes.levels import LEVEL, MODULATION, SPEED
from mainsight.signals.scenes.scene import SECONDS, Scene, Truth
from mainsight.signals.scenes.shapes import SHAPE, ripple_control
from mainsight.signals.scenes.transients import TRANSIENT
from mainsight.signals.shapes import resampled
from mainsight.signals.supply import (
    barely_healthy,
    draw_supply,
    log_uniform,
    rms,
)

_SLOW_SHARE = 0.2
_SLOWEST_HZ = 3200


def draw_recording(rng: Generator, rate_hz: int, line_hz: int) -> tuple[Floats, list[Truth]]:
    """A scene's samples at `rate_hz`, and its truths.

    Some are sampled more slowly and then resampled, as a recording is. A steep edge then rings, and
    slips by several samples from one cycle to the next.
    """
    slower_hz = round(rate_hz * rng.choice([0.5, log_uniform(rng, 0.25, 0.85)], p=[0.3, 0.7]))
    if rng.random() > _SLOW_SHARE or slower_hz < _SLOWEST_HZ:
        scene = draw_scene(rng, rate_hz, line_hz)
        return scene.supply.samples, scene.truths
    scene = draw_scene(rng, slower_hz, line_hz)
    return resampled(scene.supply.samples, rate_hz / slower_hz), scene.truths


def draw_scene(rng: Generator, rate_hz: int, line_hz: int) -> Scene:
    """Each group's part is drawn apart from the others, so every mixture turns up."""
    snr_db = rng.choice([rng.uniform(19, 27), rng.uniform(24, 34), 0], p=[0.14, 0.22, 0.64])
    supply = draw_supply(rng, rate_hz, line_hz, SECONDS, snr_db=snr_db or None)
    if snr_db and rng.random() < 0.12:  # the noise of the slowest recorders
        noise = np.convolve(supply.noise, np.hanning(round(rate_hz / line_hz / 32) + 2), "same")
        supply = replace(supply, noise=noise * rms(supply.noise) / rms(noise))
    if rng.random() < 0.25:
        supply = barely_healthy(rng, supply)
    if rng.random() < 0.35:
        supply = formulas.unsettled(rng, supply, rng.uniform(0.1, 0.4))
    scene = Scene(supply)
    for parts in LEVEL, SPEED, TRANSIENT, MODULATION, SHAPE:
        shares = np.array(list(parts.values()), float)
        list(parts)[rng.choice(len(parts), p=shares / shares.sum())](rng, scene)
    if rng.random() < 0.1:
        ripple_control(rng, scene)
    if rng.random() < 0.25:
        supply = scene.supply
        scene.supply = supply.plus(
            circuits.front_end(rng, supply.voltage, rate_hz) - supply.voltage
        )
    return scene
