"""The training signals are what their labels say, by measurements made here."""

import numpy as np
import pytest
from pytest import approx

from mainsight.model.rules import BUILT_IN
from mainsight.signals.adc import draw_codes
from mainsight.signals.disturbances import impulsive, interruption, oscillatory, sag, swell
from mainsight.signals.scenes.draw import draw_scene
from mainsight.signals.supply import SINE, barely_healthy, draw_harmonics, draw_supply, rms

RATE_HZ = 12_800


def cycle_rms(samples):
    return np.sqrt(2 * np.convolve(samples**2, np.ones(256) / 256, "valid"))


def test_one_seed_gives_one_signal():
    first, again, other = (
        draw_scene(np.random.default_rng(s), RATE_HZ, 50).supply for s in (1, 1, 2)
    )
    assert np.array_equal(first.samples, again.samples)
    assert not np.array_equal(first.samples, other.samples)


@pytest.mark.parametrize(("rate_hz", "line_hz"), [(3200, 50), (15_360, 60), (51_200, 50)])
def test_every_drawn_signal_is_finite_at_any_rate(rate_hz, line_hz):
    scenes = [draw_scene(np.random.default_rng(seed), rate_hz, line_hz) for seed in range(300)]
    assert all(np.abs(scene.supply.samples).max() < 8 for scene in scenes)
    taught = {(truth.group, truth.label) for scene in scenes for truth in scene.truths}
    assert taught >= {(g, r.label) for g in BUILT_IN for r in BUILT_IN[g] if r.label != "unknown"}
    assert max(len({t.group for t in scene.truths if t.label}) for scene in scenes) >= 3


def test_distortion_has_the_asked_thd_and_no_fundamental():
    for seed in range(100):
        spectrum = np.abs(np.fft.rfft(draw_harmonics(np.random.default_rng(seed), 0.12, 50)))
        assert spectrum[:2] == approx(0, abs=1e-9)
        assert np.linalg.norm(spectrum) / np.abs(np.fft.rfft(SINE))[1] == approx(0.12, rel=1e-3)


def test_the_worst_healthy_supply_stays_under_six_percent():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        supply = barely_healthy(rng, draw_supply(rng, RATE_HZ, 50, 0.1))
        assert 0.04 < rms(supply.cycle - SINE) / rms(SINE) < 0.06


@pytest.mark.parametrize("add", [impulsive, oscillatory])
def test_a_transient_has_the_asked_peak_and_starts_on_time(add):
    for seed in range(50):
        rng = np.random.default_rng(seed)
        supply = draw_supply(rng, RATE_HZ, 50, 0.4)
        added = add(rng, supply, (0.2, 0.3), 0.4, repeats=False).samples - supply.samples
        assert np.abs(added).max() == approx(0.4)
        assert np.abs(added[: int(0.198 * RATE_HZ)]).max() < 0.01


@pytest.mark.parametrize(("add", "size"), [(sag, 0.5), (swell, 1.5), (interruption, 0.02)])
def test_an_rms_event_reaches_the_asked_level(add, size):
    reached = []
    for seed in range(21):
        rng = np.random.default_rng(seed)
        signal = add(rng, draw_supply(rng, RATE_HZ, 50, 0.6), (0.1, 0.5), size)
        levels = cycle_rms(signal.samples[: int(0.5 * RATE_HZ)])
        reached.append(levels.max() if size > 1 else levels.min())
    assert np.median(reached) == approx(size, abs=0.04)


def test_the_adc_sometimes_has_the_rp2040s_four_wide_codes():
    ramp = np.linspace(-1.9, 1.9, 100_000)
    counts = [np.bincount(draw_codes(np.random.default_rng(seed), ramp)) for seed in range(8)]
    wide = {tuple(np.flatnonzero(count > 5 * np.median(count)).tolist()) for count in counts}
    assert wide == {(), (512, 1536, 2560, 3584)}
