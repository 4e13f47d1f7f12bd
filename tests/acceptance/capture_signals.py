"""Captures of ten cycles, as published synthetic data sets make them, and bare phase jumps."""

import numpy as np

from tests.acceptance.exam_signals import Supply
from tests.acceptance.mixture_signals import (
    CLEAR_S,
    EVEN_NOTCHES,
    LEVEL_RANGES,
    MARGIN_PU,
    PERIOD,
    STEADY_KINDS,
    TRANSIENT_KINDS,
    TURN,
    Carrier,
    around,
    overlay,
    pick,
    redraw,
    require,
    transient_duration_s,
    white_noise,
)

CAPTURE_KINDS = ("healthy", *LEVEL_RANGES, *STEADY_KINDS, *TRANSIENT_KINDS)
CYCLES = 10


def capture(rng, kind, line_hz, snr_db):
    """Ten cycles of a nominal sine with one disturbance, which must be reported as `kind`.

    The noise is measured against the nominal sine. At 20 dB it is 0.1 pu, and leaves no room for an
    interruption.
    """
    if kind not in CAPTURE_KINDS:
        raise ValueError(f"{kind!r} is not one of {CAPTURE_KINDS}")
    count = CYCLES * PERIOD
    phase = TURN * (rng.random() + np.arange(count) / PERIOD)
    noise, level, bias = white_noise(rng, count, snr_db), np.ones(count), np.zeros(count)
    supply = Supply(np.sin(phase) + noise, PERIOD * line_hz, line_hz, phase, level, noise, bias)
    if kind == "healthy":
        return supply.samples
    carrier, notches = Carrier.of(supply, band_pu=0.0), pick(rng, *EVEN_NOTCHES)
    return redraw(
        lambda: overlay(rng, carrier, {kind: _span(rng, kind, line_hz)}, 0.0, notches), kind
    ).samples


def _span(rng, kind, line_hz):
    """A disturbance fills the capture, or leaves the first cycle alone."""
    if kind in ("notch", "flicker") or (kind == "harmonics" and pick(rng, True, False)):
        return 0.0, CYCLES / line_hz
    if kind in TRANSIENT_KINDS:
        cycles = transient_duration_s(rng, kind, line_hz) * line_hz
    else:
        cycles = rng.uniform(5 if kind == "harmonics" else 1, CYCLES - 1)
    return rng.uniform(1, CYCLES - max(cycles, 1)) / line_hz, cycles / line_hz


def phase_jump(rng, supply):
    """A supply of about 2 s whose phase steps once: the samples, when, and the degrees ahead.

    A step near 90 degrees swings Urms(1/2) by 8 % at the least, so the level is first drawn to
    nominal, and only some points on the wave will do.
    """
    carrier = Carrier.of(supply, band_pu=0.0)
    degrees = pick(rng, -1, 1) * rng.uniform(10, 180)
    before, after = (
        carrier.level * around(carrier.cycle, carrier.turns + step) + carrier.rest
        for step in (0, degrees / 360)
    )

    def draw():
        at_s = rng.uniform(CLEAR_S, carrier.times[-1] - CLEAR_S)
        samples = np.where(carrier.times < at_s, before, after) + supply.noise + supply.bias
        require(np.abs(carrier.urms(samples)[2] - 1).max() < 0.1 - MARGIN_PU)
        return samples, at_s, degrees

    return redraw(draw, "a phase jump")
