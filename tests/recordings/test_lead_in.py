"""The lead-in is compared with the steady wave that truly came before the recording."""

import numpy as np
import pytest

from mainsight.recordings.lead_in import lead_in

COUNT = 1280
INDEX = np.arange(-COUNT, 2560)
OFFSET = 0.1


def harmonics(rng, turns):
    return sum(0.1 * np.sin(2 * np.pi * (order * turns + rng.random())) for order in (3, 5, 7))


def notches(rng, turns):
    distance = np.abs(2 * turns % 1 - rng.uniform(0.3, 0.7))
    return -0.3 * np.sign(np.sin(2 * np.pi * turns)) * np.clip(2 - distance / 0.025, 0, 1)


STEADY = {"sine": lambda rng, turns: 0, "harmonics": harmonics, "notches": notches}

# Each changes the wave `x` from where `age`, in cycles, is 0.
ONCE = {
    "spike": lambda rng, x, turns, age: x + rng.choice([-0.4, 0.4]) * (age < 0.02),
    "ring": lambda rng, x, turns, age: x + 0.5 * np.exp(-age / 0.3) * np.sin(90 * age),
}
LASTING = {
    "sag": lambda rng, x, turns, age: x * rng.uniform(0, 0.8),
    "swell": lambda rng, x, turns, age: x * rng.uniform(1.2, 1.8),
    "jump": lambda rng, x, turns, age: np.roll(x, rng.choice([-20, 12])),
    "harmonics": lambda rng, x, turns, age: x + harmonics(rng, turns),
    "notches": lambda rng, x, turns, age: x + notches(rng, turns),
}


def error(seed, steady, change=None, begins=(0, 0), told=1.0):
    """The largest, in pu, over the last two cycles. `told` scales the period that is given."""
    rng = np.random.default_rng(seed)
    period = 256 * rng.uniform(0.97, 1.03)
    turns = INDEX / period + rng.random()
    true = np.sin(2 * np.pi * turns) + 0.02 * np.sin(10 * np.pi * turns) + steady(rng, turns)
    age = INDEX / period - rng.uniform(*begins)
    wave = np.where(age >= 0, change(rng, true, turns, age.clip(0)), true) if change else true
    wave = wave + OFFSET + rng.normal(0, 0.003, len(wave))
    lead = lead_in(wave[COUNT:], COUNT, period * told, OFFSET, 1)
    return np.abs(lead - OFFSET - true[:COUNT])[-512:].max()


@pytest.mark.parametrize("steady", STEADY)
@pytest.mark.parametrize("told", [1, 0.95, 1.03])
def test_a_steady_wave_is_continued_at_its_own_frequency(steady, told):
    assert max(error(seed, STEADY[steady], told=told) for seed in range(20)) < 0.05


@pytest.mark.parametrize("steady", STEADY)
@pytest.mark.parametrize("change", ONCE)
def test_a_transient_in_the_first_cycles_is_not_copied(steady, change):
    errors = [error(seed, STEADY[steady], ONCE[change], (0, 2.5)) for seed in range(60)]
    assert np.mean(np.less(errors, 0.08)) > 0.95


@pytest.mark.parametrize("change", LASTING)
@pytest.mark.parametrize(("steady", "earliest"), [("sine", 0.55), ("harmonics", 1), ("notches", 1)])
def test_a_disturbance_that_begins_in_the_first_cycles_is_not_copied(steady, earliest, change):
    errors = [error(seed, STEADY[steady], LASTING[change], (earliest, 2.5)) for seed in range(60)]
    # New notches that fall on the old ones only deepen them.
    assert np.mean(np.less(errors, 0.08)) > (0.8 if steady == change == "notches" else 0.9)


def test_the_noise_is_new_in_each_cycle_and_of_the_recordings_size():
    noise = np.random.default_rng(0).normal(0, 0.05, 2560)
    lead = lead_in(np.sin(2 * np.pi * np.arange(2560) / 256.3) + noise, COUNT, 256.3, 0, 1)
    left = lead - np.sin(2 * np.pi * INDEX[:COUNT] / 256.3)
    assert left.std() == pytest.approx(0.05, rel=0.15)
    assert all(abs(np.corrcoef(left[lag:], left[:-lag])[0, 1]) < 0.15 for lag in (256, 513))


def test_a_dead_line_is_led_in_by_a_dead_one():
    opening = np.r_[np.full(400, 0.5), np.sin(2 * np.pi * np.arange(2000) / 256)]
    np.testing.assert_allclose(lead_in(opening, COUNT, 256, 0, 1), 0.5, atol=1e-6)
