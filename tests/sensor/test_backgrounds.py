"""The most that a healthy supply may carry raises no event, and hides no small transient."""

import numpy as np
import pytest
from pytest import approx

import mainsight
from tests.sensor.mains import clock, codes_of, during, ring, sense, sine, types

T = clock(1)
SINE = sine(T)
RIPPLE_HZ = [167, 175, 216.7, 283.3, 383.3, 725, 1042]
TIMES_S = 0.5 + np.arange(20) * 0.0031


def events_of(wave, **noise):
    return sense(codes_of(wave, **noise))[0]


@pytest.mark.parametrize("hz", RIPPLE_HZ)
def test_ripple_control_that_is_keyed_on_and_off_is_healthy(hz):
    for at_s in TIMES_S:
        assert events_of(SINE + 0.045 * sine(T, hz) * during(T, at_s - 0.2, 0.3)) == [], at_s


@pytest.mark.parametrize("hz", RIPPLE_HZ)
def test_a_recording_that_begins_under_a_tone_is_healthy(hz):
    rng = np.random.default_rng(0)
    for line_hz, phase, own in rng.uniform([49.5, 0, 0], [50.5, 7, 7], (30, 3)):
        wave = sine(T[:4000], line_hz, phase) + 0.045 * sine(T[:4000], hz, own)
        assert not mainsight.classify(wave, 12_800, nominal=0.5**0.5, line_hz=50), line_hz


def test_so_is_one_that_begins_as_a_tone_is_keyed_off():
    for off_s, phase in np.random.default_rng(0).uniform([0.03, 0], [0.15, 7], (100, 2)):
        wave = SINE + 0.05 * sine(T, 175, phase) * (T - T[0] < off_s)
        assert not mainsight.classify(wave[:4000], 12_800, nominal=0.5**0.5, line_hz=50), off_s


def test_a_slow_tone_in_the_first_cycle_is_no_step_in_the_level():
    time_s = np.arange(4000) / 12_800
    for phase, tone in np.random.default_rng(0).uniform(0, 7, (300, 2)):
        wave = sine(time_s, 50, phase) + 0.049 * sine(time_s, 175, tone) * (time_s < 0.025)
        assert not mainsight.classify(wave, 12_800, nominal=0.5**0.5, line_hz=50), (phase, tone)


def test_two_tones_that_beat_are_healthy():
    for phase in range(20):
        assert events_of(SINE + 0.025 * (sine(T, 168) + sine(T, 183.3, phase))) == [], phase


@pytest.mark.parametrize("level", [0.4, 0.7])
def test_the_edges_of_a_sag_under_a_tone_leave_no_echo(level):
    for at_s in TIMES_S:
        wave = (SINE + 0.05 * sine(T, 175)) * np.where(during(T, at_s, 0.2), level, 1)
        assert types(events_of(wave)) == ["sag"], at_s


@pytest.mark.parametrize("hz", [167, 216.7])
def test_a_slow_tone_in_noise_is_seldom_a_transient(hz):
    wave = SINE + 0.047 * sine(T, hz)
    assert sum(bool(events_of(wave, snr_db=27, seed=seed)) for seed in range(200)) <= 2


@pytest.mark.parametrize("hz", RIPPLE_HZ)
@pytest.mark.parametrize("size", [-0.22, 0.22])
def test_a_small_spike_under_a_tone_keeps_its_name_and_size(hz, size):
    for at_s in TIMES_S:
        events = events_of(SINE + 0.045 * sine(T, hz) + size * during(T, at_s, 4e-4))
        assert [(e.type, e.count, e.magnitude_pu) for e in events] == [
            ("impulsive", 1, approx(0.22, abs=0.05))
        ], at_s


@pytest.mark.parametrize("hz", RIPPLE_HZ)
def test_so_does_a_small_ring(hz):
    for at_s in TIMES_S:
        events = events_of(SINE + 0.045 * sine(T, hz) + ring(T, at_s, 0.2, 1500))
        assert [(e.type, e.frequency_hz) for e in events] == [
            ("oscillatory", approx(1500, rel=0.1))
        ], at_s


def test_a_short_spike_stands_out_of_noise_by_its_width():
    """Neither its peak nor its energy is enough, over half of the time."""
    wave = SINE + 0.22 * during(T, 0.5031, 3 / 12_800)
    found = [types(events_of(wave, snr_db=25, seed=seed)) for seed in range(100)]
    assert found.count(["impulsive"]) >= 65


def test_harmonics_of_every_order_that_fall_in_step_by_chance_are_no_notch():
    rng, orders = np.random.default_rng(0), np.arange(3, 40, 2)
    turns = 2j * np.pi * np.outer(orders, np.arange(256) / 256)
    for _ in range(200):
        sizes = rng.uniform(0.3, 1, (50, orders.size)) / orders ** rng.uniform(0.2, 0.8)
        sizes *= 0.05 / np.linalg.norm(sizes, axis=1, keepdims=True)
        cycles = (sizes * np.exp(2j * np.pi * rng.random(sizes.shape)) @ np.exp(turns)).real
        cuts = -cycles[:, :128].min(axis=1)
        deepest = cycles[np.argmax(cuts * (cuts < 0.125))]  # much deeper, and it is a notch
        assert events_of(SINE + np.resize(deepest, T.size)) == []
