"""A capture of ten cycles is judged from its one window."""

import numpy as np
import pytest
from scipy import signal

import mainsight
from tests.sensor.mains import during, ring, sine, types

RATE_HZ = 12_800
T = np.arange(2560) / RATE_HZ


def types_of(rng, wave):
    noisy = wave + rng.normal(0, 0.007, wave.size)
    return sorted(types(mainsight.classify(noisy, RATE_HZ, nominal=0.5**0.5, line_hz=50)))


def mains(rng):
    return sine(T, 50, rng.uniform(0, 7))


def step(rng, change):
    return change * during(T, rng.uniform(0.03, 0.07), rng.uniform(0.04, 0.1))


@pytest.mark.parametrize("change", [-0.08, -0.03, 0.05])
def test_one_shallow_dip_is_healthy(change):
    rng = np.random.default_rng(0)
    assert [types_of(rng, mains(rng) * (1 + step(rng, change))) for _ in range(30)] == [[]] * 30


@pytest.mark.parametrize("hz", [5, 5.7, 6.5])
def test_one_period_of_the_slowest_flicker_is_enough(hz):
    rng = np.random.default_rng(0)
    for phase in np.arange(16) * np.pi / 8:
        assert types_of(rng, mains(rng) * (1 + 0.04 * sine(T, hz, phase))) == ["flicker"], phase


@pytest.mark.parametrize(("kind", "change"), [("sag", -0.4), ("swell", 0.5)])
@pytest.mark.parametrize("depth", [0, 0.06])
def test_a_level_event_neither_hides_flicker_nor_passes_for_it(kind, change, depth):
    rng = np.random.default_rng(0)
    right = 0
    for hz in np.linspace(8, 25, 40):
        level = 1 + depth * sine(T, hz, rng.uniform(0, 7)) + step(rng, change)
        right += types_of(rng, mains(rng) * level) == ["flicker"] * (depth > 0) + [kind]
    assert right >= (32 if depth else 40)


def test_a_simulation_that_starts_in_a_notchs_ringing_has_no_swell():
    """Its filter starts at rest, so the first samples lack what later cycles have there."""
    rng, turn = np.random.default_rng(0), 2 * np.pi * 2000
    through_lc = signal.bilinear([turn**2], [1, 0.4 * turn, turn**2], RATE_HZ)
    for start in np.arange(0.325, 0.345, 0.001):
        turns = 50 * T + start
        pure = np.sin(2 * np.pi * turns)
        cuts = -0.55 * pure * (((turns - 0.29) % 0.5 < 0.04) | ((turns - 0.12) % 0.5 < 0.04))
        wave = pure + signal.lfilter(*through_lc, cuts)
        assert types_of(rng, wave / wave.std() / np.sqrt(2)) == ["notch"], start


@pytest.mark.parametrize("left_s", [0.003, 0.005, 0.008, 0.012, 0.018])
@pytest.mark.parametrize("kind", ["impulsive", "oscillatory"])
def test_a_transient_is_found_up_to_the_end(kind, left_s):
    rng, at_s = np.random.default_rng(0), 0.2 - left_s
    added = 0.4 * during(T, at_s, 5e-4) if kind == "impulsive" else ring(T, at_s, 0.4, 1200)
    assert [types_of(rng, mains(rng) + added) for _ in range(20)] == [[kind]] * 20


@pytest.mark.parametrize("level", [0, 0.5, 1.4])
def test_an_edge_that_the_end_cuts_short_is_no_transient(level):
    rng = np.random.default_rng(0)
    for left_s in np.linspace(1e-4, 0.012, 60):
        found = types_of(rng, mains(rng) * np.where(during(T, 0.2 - left_s, 1), level, 1))
        assert set(found) <= {"sag", "swell"}, left_s


def test_a_fade_at_the_end_is_no_transient():
    rng = np.random.default_rng(0)
    for fade_s in np.linspace(0.001, 0.01, 40):
        found = types_of(rng, mains(rng) * np.minimum((0.2 - T) / fade_s, 1))
        assert set(found) <= {"sag"}, fade_s
