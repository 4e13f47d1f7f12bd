"""A step in the phase is found and measured, and nothing else passes for one."""

import numpy as np
import pytest
from pytest import approx

from tests.sensor.mains import clock, codes_of, during, sense, sine, types

T = clock(3)
SINE = sine(T)


def events_of(wave):
    return sense(codes_of(wave))[0]


def jumped(at_s, degrees):
    return np.radians(degrees) * (at_s <= T)


@pytest.mark.parametrize("degrees", [-60, -12, 10, 25, 120, 180])
@pytest.mark.parametrize("at_s", [1.0, 1.0042, 1.0171])
def test_a_phase_jump_is_measured_and_is_no_ring(degrees, at_s):
    events = events_of(sine(T, 50, np.radians(degrees) * (at_s <= T)))
    # A large jump takes enough from one value of Urms(1/2) to be a sag, which then carries it.
    (event,) = events
    assert event.type == "phase_jump" or abs(degrees) > 40
    assert (event.jump_deg - degrees + 180) % 360 == approx(180, abs=1)


@pytest.mark.parametrize("degrees", [-57, -48, 45, 52, 65])
def test_a_sag_that_a_jump_makes_by_itself_carries_the_whole_jump(degrees):
    for at_s in 1 + np.arange(20) / 2000:
        (event,) = events_of(sine(T, 50, np.radians(degrees) * (at_s <= T)))
        assert event.jump_deg == approx(degrees, abs=2), at_s


@pytest.mark.parametrize("sizes", [{3: 0.2}, {3: 0.2, 5: 0.15, 7: 0.1}, {2: 0.1, 3: 0.07, 4: 0.05}])
def test_a_phase_jump_is_one_event_on_strong_harmonics(sizes):
    rng = np.random.default_rng(0)
    for at_s in rng.uniform(1, 1.02, 12):
        degrees = rng.choice([-1, 1]) * rng.uniform(15, 25)
        time_s = T + degrees / 360 / 50 * (at_s <= T)
        wave = sine(time_s) + sum(
            a * sine(time_s, 50 * h, rng.uniform(0, 7)) for h, a in sizes.items()
        )
        _, jump = events_of(wave / wave.std() / np.sqrt(2))
        assert (jump.type, jump.count, jump.jump_deg) == ("phase_jump", 1, approx(degrees, abs=3))


def test_an_abrupt_step_of_the_frequency_is_no_transient():
    rng = np.random.default_rng(0)
    for at_s in rng.uniform(1, 1.02, 30):
        step = rng.choice([-1, 1]) * rng.uniform(0.045, 0.13)
        assert types(events_of(sine(T + step * np.maximum(T - at_s, 0)))) == ["frequency"], step


def test_nor_is_the_tracker_as_it_locks_to_a_far_frequency():
    for at_s in 1 + np.arange(20) / 2000:
        assert types(events_of(sine(T + 0.128 * np.maximum(T - at_s, 0)))) == ["frequency"], at_s


@pytest.mark.parametrize(("level", "degrees"), [(0.97, 35), (1.03, -35)])
def test_a_jump_that_only_just_sways_the_rms_past_a_threshold_is_a_phase_jump(level, degrees):
    for at_s in 1 + np.arange(20) / 2000:
        (event,) = events_of(level * sine(T, 50, np.radians(degrees) * (at_s <= T)))
        assert (event.type, event.jump_deg) == ("phase_jump", approx(degrees, abs=1)), at_s


def test_a_slight_crossing_is_kept_unless_a_jump_is_reported_for_it():
    rng, time_s, crossings = np.random.default_rng(0), clock(1), 0
    for _ in range(150):
        inside = during(time_s, rng.uniform(0.5, 0.52), rng.uniform(0.01, 0.03))
        fault = rng.choice([0.86, 1.14]) * sine(time_s, 50, rng.choice([-0.6, 0.6]))
        events, windows = sense(codes_of(np.where(inside, fault, sine(time_s))))
        if any(window.rms_min_pu < 0.9 or window.rms_max_pu > 1.1 for window in windows):
            crossings += 1
            assert {"sag", "swell", "phase_jump"} & set(types(events))
    assert crossings > 50


@pytest.mark.parametrize("edge_s", [1, 1.4])
@pytest.mark.parametrize("cycles", [2, 2.4, 2.8])
def test_a_jump_from_two_cycles_after_an_edge_is_reported(edge_s, cycles):
    for shift_s in np.arange(5) / 500:
        level = 1 - 0.4 * during(T, 1 + shift_s, 0.4)
        wave = level * sine(T, 50, np.radians(15) * (edge_s + shift_s + cycles / 50 <= T))
        _, jump = events_of(wave)
        assert (jump.type, jump.jump_deg) == ("phase_jump", approx(15, abs=1.5)), shift_s


def test_two_jumps_the_same_way_are_one_event_of_two():
    for at_s in 1 + np.arange(10) / 1000:
        (event,) = events_of(sine(T, 50, 0.3 * (at_s <= T) + 0.3 * (at_s + 0.066 <= T)))
        assert (event.type, event.count) == ("phase_jump", 2), at_s


@pytest.mark.parametrize("hz", [44, 55])
def test_the_beat_after_an_earth_fault_is_no_jump(hz):
    since = np.maximum(T - 1, 0)
    for phase in np.arange(8) * np.pi / 4:
        beat = 0.5 * np.exp(-since / 0.2) * sine(since, hz, phase) * (since > 0)
        events = events_of(SINE + beat)
        assert [e for e in events if e.type == "phase_jump" and e.start_s > 1.02] == [], phase


@pytest.mark.parametrize("cycles", [2.2, 3, 3.5, 4])
def test_a_sag_does_not_take_the_jump_before_it(cycles):
    wave = sine(T, 50, np.radians(20) * (1 - cycles / 50 <= T)) * (1 - 0.4 * during(T, 1, 0.3))
    jump, sag = events_of(wave)
    assert (jump.jump_deg, sag.jump_deg) == approx((20, 0), abs=1.5)


@pytest.mark.parametrize("step_hz", [-1, -0.5, 0.7])
@pytest.mark.parametrize("degrees", [-20, 14])
def test_a_transfer_to_a_generator_jumps_by_what_it_would_at_one_speed(step_hz, degrees):
    for at_s in 1 + np.arange(10) / 1000:
        ahead = 2 * np.pi * step_hz * np.maximum(T - at_s, 0)
        (event,) = events_of(sine(T, 50, ahead + jumped(at_s, degrees)))
        assert (event.type, event.jump_deg) == ("phase_jump", approx(degrees, abs=4)), at_s


@pytest.mark.parametrize("degrees", [-30, 30])
def test_a_jump_does_not_throw_the_tracker_off_a_drifting_frequency(degrees):
    ahead = 2 * np.pi * np.cumsum(np.clip(5 * (T - 1), 0, 1.4)) * (T[1] - T[0])
    for at_s in np.arange(1.05, 1.25, 0.007):
        events, windows = sense(codes_of(sine(T, 50, ahead + jumped(at_s, degrees))))
        assert types(events) == ["phase_jump"], at_s
        assert "unknown" not in {window.label for window in windows}, at_s


@pytest.mark.parametrize("degrees", [-165, -143, 150])
def test_a_jump_of_nearly_half_a_turn_keeps_its_sign(degrees):
    found = [events_of(sine(T, 50, jumped(1 + i / 4000, degrees))) for i in range(40)]
    sizes = [event.jump_deg for events in found for event in events if event.type == "phase_jump"]
    assert sizes and sizes == approx([degrees] * len(sizes), abs=8)


@pytest.mark.parametrize("cycles", [-3, -2.2, 2.2, 2.7, 3.3])
@pytest.mark.parametrize("degrees", [-15, 15])
def test_a_jump_is_told_from_that_of_a_sag_beside_it(cycles, degrees):
    for edge_s in 1 + np.arange(5) / 500:
        inside = during(T, edge_s, 0.4)
        phase = np.radians(20) * inside + jumped(edge_s + cycles / 50, degrees)
        (jump,) = (e for e in events_of((1 - 0.4 * inside) * sine(T, 50, phase)) if e.type != "sag")
        assert (jump.type, jump.jump_deg) == ("phase_jump", approx(degrees, abs=2)), edge_s


def test_a_fault_that_clears_before_the_level_is_back_is_one_sag():
    for end_s in 1.2 + np.arange(10) / 1000:
        fault = during(T, 1, end_s - 1)
        recovery = 1 - 0.22 * np.exp(-np.abs(T - end_s) / 0.2) * (end_s <= T)
        wave = np.where(fault, 0.5 * sine(T, 50, np.radians(-20)), recovery * SINE)
        assert types(events_of(wave)) == ["sag"], end_s
