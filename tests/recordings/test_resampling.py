import numpy as np
import pytest

from mainsight.recordings.resampling import resampled

RATE = 12800
RATES = [3200, 4096, 6400, 7812.5, 15360, 44100, 250_000]


def supply(time):
    return np.sin(2 * np.pi * 50 * time + 1)


def added(disturbance, rate):
    """What is left of the resampled wave without its supply."""
    wave = supply(np.arange(len(disturbance)) / rate) + disturbance
    output = np.concatenate(list(resampled(iter([wave]), len(wave), RATE / rate, 1)))
    return output - supply(np.arange(len(output)) / RATE)


@pytest.mark.parametrize("rate", RATES)
def test_a_spike_grows_by_no_more_than_5_percent(rate):
    rng = np.random.default_rng(0)
    for _ in range(40):
        age = np.arange(rate // 10) / rate - rng.uniform(0.04, 0.06)
        size, width = rng.choice([-1, 1]) * rng.uniform(0.2, 1), rng.uniform(3.2e-4, 1e-3)
        spike = size * ((age >= 0) & (age < width))
        assert 0.93 < np.abs(added(spike, rate)).max() / abs(size) < 1.05


@pytest.mark.parametrize("rate", RATES)
def test_a_ring_keeps_the_peaks_that_fall_between_its_samples(rate):
    hz = min(rate, RATE) / 4.1

    def ring(time):
        age = (time - 0.05).clip(0)
        return 0.5 * np.exp(-age * hz / 8) * np.sin(2 * np.pi * hz * age)

    found = added(ring(np.arange(rate // 10) / rate), rate)
    settled = slice(round(RATE * (0.05 + 1 / hz)), -50)
    assert np.abs(found - ring(np.arange(len(found)) / RATE))[settled].max() < 0.03


@pytest.mark.parametrize("rate", RATES)
def test_a_sine_keeps_its_time_and_both_ends(rate):
    found = added(np.zeros(int(rate // 7)), rate)
    assert len(found) == round(rate // 7 * RATE / rate)
    assert np.abs(found).max() < 0.01


@pytest.mark.parametrize("rate", [4096, 44100])
def test_the_blocks_leave_no_seams(rate):
    time = np.arange(rate) / rate
    wave = supply(time) + 0.4 * (time % 0.0237 < 5e-4)

    def output(blocks):
        return np.concatenate(list(resampled(iter(blocks), rate, RATE / rate, 1)))

    np.testing.assert_allclose(output(np.array_split(wave, 7)), output([wave]), atol=0.01)
