"""Supplies that change, hum, hiss or flutter give the events of their parts, and no others."""

import numpy as np
import pytest
from pytest import approx
from scipy import signal

import mainsight
from tests.sensor.mains import (
    clock,
    codes_of,
    distortion,
    during,
    notches,
    ring,
    sense,
    sine,
    types,
)

T = clock(5)
SINE = sine(T)
SHAPES = {
    "harmonics": distortion(T),
    "notch": notches(T),
    "impulsive": 0.4 * ((T - 0.0031) % 0.02 < 4e-4),
    "oscillatory": ring((T - 0.0031) % 0.02, 0, 0.4, 900, 0.002),
}


def events_of(wave):
    return sense(codes_of(wave))[0]


@pytest.mark.parametrize(("first", "then"), [(a, b) for a in SHAPES for b in SHAPES if a != b])
def test_a_shape_that_gives_way_to_another_is_two_events(first, then):
    events = events_of(SINE + np.where(T < 2.5, SHAPES[first] * (T > 1), SHAPES[then]))
    assert [(e.type, e.start_s) for e in events] == [
        (first, approx(1, abs=0.05)),
        (then, approx(2.5, abs=0.05)),
    ]


@pytest.mark.parametrize("gap_s", [0.0071, 0.0123, 0.0163, 0.0173, 0.031])
def test_spikes_that_keep_no_time_with_the_mains_are_one_event(gap_s):
    (event,) = events_of(SINE + 0.5 * ((T - 1) % gap_s < 3e-4) * during(T, 1, 2))
    assert (event.type, event.start_s) == ("impulsive", approx(1, abs=0.02))
    assert event.duration_s == approx(2, abs=0.06)


def test_the_onset_of_noise_is_no_transient():
    rng = np.random.default_rng(0)
    hisses = (rng.normal(0, 0.05, T.size) * during(T, rng.uniform(1, 2), 2) for _ in range(20))
    assert sum(len(events_of(SINE + hiss)) for hiss in hisses) <= 1


@pytest.mark.parametrize("hz", [183, 317, 735, 1890])
@pytest.mark.parametrize("size", [0.17, 0.3])
def test_a_strong_tone_between_harmonics_is_unknown(hz, size):
    assert types(events_of(SINE + size * sine(T, hz) * during(T, 1, 3))) == ["unknown"]


@pytest.mark.parametrize("hz", [275, 425, 725, 1875])
def test_a_tone_that_repeats_every_second_cycle_is_no_harmonic(hz):
    assert types(events_of(SINE + 0.2 * sine(T, hz) * np.clip(5 * (T - 1), 0, 1))) == ["unknown"]


@pytest.mark.parametrize("order", [2, 3, 5, 7, 11, 13])
@pytest.mark.parametrize("phase", [0, 1, 2])
def test_a_lone_harmonic_is_no_tone(order, phase):
    wave = SINE + 0.2 * sine(T, 50 * order, phase) * during(T, 1, 3)
    assert types(events_of(wave)) == ["harmonics"]


@pytest.mark.parametrize("step", [-0.05, 0.05])
def test_a_step_does_not_swell_the_depth_of_flicker(step):
    (event,) = events_of(SINE * (1 + step * (T > 2.513)) * (1 + 0.025 * sine(T, 8.8)))
    assert (event.type, event.magnitude_pu) == ("flicker", approx(0.025, rel=0.15))


@pytest.mark.parametrize("depth", [0.12, 0.2])
def test_flicker_that_crosses_the_thresholds_keeps_its_depth(depth):
    events = events_of(SINE * (1 + depth * sine(T, 8.8) * (T > 1)))
    assert [e.magnitude_pu for e in events if e.type == "flicker"] == approx([depth], rel=0.1)


@pytest.mark.parametrize(
    ("hz", "duty"), [(5, 0.3), (6, 0.2), (7, 0.3), (7, 0.7), (12, 0.2), (12, 0.8)]
)
@pytest.mark.parametrize("drop", [0.07, 0.14])
def test_a_pulsed_load_is_flicker(hz, duty, drop):
    assert types(events_of(SINE * (1.06 - drop * (T * hz % 1 < duty)))) == ["flicker"]


@pytest.mark.parametrize("length_s", [0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.14])
def test_one_shallow_dip_is_no_flicker(length_s):
    for at_s, drop in (1.003, 0.03), (1.007, 0.08), (1.011, -0.05):
        assert events_of(SINE * (1 - drop * during(T, at_s, length_s))) == []


def test_one_shallow_dip_is_no_flicker_in_noise():
    dips = 1.03 - 0.06 * (T % 0.7123 > 0.64)
    for seed in range(8):
        assert sense(codes_of(SINE * dips, snr_db=20, seed=seed))[0] == [], seed


@pytest.mark.parametrize("hz", [7, 12, 16])
def test_flicker_makes_no_transients_of_an_inverters_steps(hz):
    stepped = np.sign(SINE) * (np.abs(SINE) > 0.68)
    wave = stepped / stepped.std() / np.sqrt(2) * (1 + 0.09 * sine(T, hz))
    assert sorted(types(events_of(wave))) == ["flicker", "harmonics"]


def commutations(firing_deg, overlap_deg, share):
    """What a six-pulse bridge adds to a voltage to neutral."""
    degrees = 360 * 50 * T - firing_deg
    others = (30, sine(T, 50, 2 * np.pi / 3)), (150, sine(T, 50, -2 * np.pi / 3))
    return sum(share * (v - SINE) / 2 * ((degrees - at) % 180 < overlap_deg) for at, v in others)


@pytest.mark.parametrize("firing_deg", [15, 20, 25, 30])
@pytest.mark.parametrize("overlap_deg", [5, 17])
def test_a_bridge_that_commutates_near_a_zero_makes_notches(firing_deg, overlap_deg):
    wave = SINE + commutations(firing_deg, overlap_deg, 0.9)
    assert types(events_of(wave / wave.std() / np.sqrt(2))) == ["notch"]


@pytest.mark.parametrize("firing_deg", [25, 45, 65])
@pytest.mark.parametrize("hz", [1600, 2400])
def test_narrow_notches_that_ring_are_no_rings(firing_deg, hz):
    turn = 2 * np.pi * hz
    through_lc = signal.bilinear([turn**2], [1, 0.25 * turn, turn**2], 12_800)
    wave = SINE + signal.lfilter(*through_lc, commutations(firing_deg, 4, 0.65))
    assert types(events_of(wave)) == ["notch"]


def test_harmonics_of_neighbouring_orders_are_no_ring():
    rng = np.random.default_rng(0)
    for _ in range(20):
        wave = SINE + sum(0.12 * sine(T, 50 * order, rng.uniform(0, 7)) for order in range(2, 6))
        assert types(events_of(wave[:12_800])) == ["harmonics"]


@pytest.mark.parametrize("phase", np.arange(6) * 1.1)
def test_a_burst_of_harmonics_in_a_short_capture_is_no_flicker(phase):
    time_s = T[:2560] - T[0]
    wave = sine(time_s, 50, phase) + 0.28 * sine(time_s, 250) * during(time_s, 0.05, 0.11)
    assert types(mainsight.classify(wave, 12_800, nominal=0.5**0.5)) == ["harmonics"]


def test_a_fault_that_deepens_raises_no_transient():
    for at_s in 1.2 + np.arange(16) / 1600:
        level = np.select([T < 1, at_s > T, T < 1.4], [1, 0.75, 0.25], 1)
        assert types(events_of(SINE * level)) == ["sag"], at_s


def test_noise_is_no_flicker_in_a_deep_sag():
    for seed in range(5):
        codes = codes_of(SINE * (1 - 0.65 * during(T, 1, 3)), snr_db=20, seed=seed)
        assert types(sense(codes)[0]) == ["sag"]


def test_gusts_of_noise_are_no_trains_of_rings():
    gusts = np.random.default_rng(0).normal(0, 0.04, T.size) * (T % 0.2 > 0.1)
    assert sum(event.count for event in events_of(SINE + gusts)) <= 1


def test_the_first_cycles_of_a_loud_gust_are_seldom_a_ring():
    time_s = clock(120)
    gusts = np.random.default_rng(0).normal(0, 0.065, time_s.size) * (time_s % 0.603 > 0.4)
    assert len(events_of(sine(time_s) + gusts)) <= 1


@pytest.mark.parametrize("phase", np.arange(8) * 0.8)
def test_the_onset_of_a_second_harmonic_is_no_ring(phase):
    wave = SINE + 0.25 * sine(T, 100, phase) * during(T, 1.003, 2)
    assert types(events_of(wave)) == ["harmonics"]


@pytest.mark.parametrize("charge", [-0.9, 0.5])
def test_charge_on_a_line_that_is_dead_at_the_start_is_not_taken_for_bias(charge):
    for at_s in 2 + np.arange(8) / 400:
        wave = np.where(at_s > T, charge * np.exp(-T / 1.5), SINE)
        assert {"interruption", "sag", "swell"} & set(types(events_of(wave))) == {"interruption"}


def test_a_generator_that_hunts_makes_no_phase_jump():
    assert events_of(sine(T + 0.026 / (3 * np.pi) * sine(T, 1.5))) == []


def test_a_notch_does_not_lengthen_the_period_of_a_ring():
    rng = np.random.default_rng(0)
    supply = sine(T, 50.13) - 0.35 * np.sign(sine(T, 50.13)) * ((T * 100.26 - 0.3) % 1 < 0.05)
    rings = sum(
        ring(T, at + rng.uniform(0, 0.02), 0.25, 2300, 6e-4) for at in np.arange(1, 16) * 0.3
    )
    found = [e.frequency_hz for e in events_of(supply + rings) if e.type == "oscillatory"]
    assert len(found) >= 14  # one may fall right on the notch
    assert found == approx([2300] * len(found), rel=0.12)


def test_a_dip_in_a_brownout_is_found_under_flicker():
    level = 1 - 0.18 * during(T, 0.5, 4) - 0.3 * during(T, 2.5, 0.2)
    sags = [e for e in events_of(SINE * level * (1 + 0.05 * sine(T, 8.8))) if e.type == "sag"]
    assert [e.duration_s for e in sags] == approx([4, 0.2], abs=0.04)


def test_a_tone_that_a_recording_begins_with_is_seldom_a_ring():
    rng = np.random.default_rng(0)
    waves = (SINE + 0.04 * sine(T, rng.uniform(170, 500), rng.uniform(0, 7)) for _ in range(20))
    found = [mainsight.classify(wave[:12_800], 12_800, nominal=0.5**0.5) for wave in waves]
    assert sum(map(len, found)) <= 1
