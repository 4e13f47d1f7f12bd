"""RMS, frequency and the timing of dips, against IEC 61000-4-30's definitions."""

import numpy as np
import pytest
from pytest import approx

from mainsight.model.thresholds import Thresholds
from tests.sensor.mains import LEVEL, clock, codes_of, during, sense, sine, types


@pytest.mark.parametrize("line_hz", [50, 60])
@pytest.mark.parametrize(
    ("remaining", "cycles", "read_cycles", "read_pu"),
    [
        (0, 0.5, 1, 0.5**0.5),
        (0, 1, 1.5, 0),
        (0.4, 10, 10.5, 0.4),
        (0.7, 25, 25.5, 0.7),
        (0.8, 250, 250, 0.8),
    ],
)
def test_iec_61000_4_11_dips(line_hz, remaining, cycles, read_cycles, read_pu):
    t = clock(cycles / line_hz + 1, line_hz)
    wave = sine(t, line_hz) * np.where(during(t, 0.4, cycles / line_hz), remaining, 1)
    (event,), _ = sense(codes_of(wave), line_hz)
    assert event.type == ("sag" if read_pu > 0.1 else "interruption")
    assert event.magnitude_pu == approx(read_pu, abs=0.002)
    # An 80 % dip's last value is 0.906, inside the hysteresis, so it reads half a cycle long.
    assert event.duration_s == approx(read_cycles / line_hz, abs=0.51 / line_hz)
    assert event.start_s == approx(0.4, abs=0.51 / line_hz)


@pytest.mark.parametrize("line_hz", [50, 60])
def test_steady_rms_and_frequency_across_the_range(line_hz):
    rng = np.random.default_rng(line_hz)
    for hz in [*np.linspace(line_hz - 3, line_hz + 3, 25), line_hz * 0.94, line_hz * 1.06]:
        t, size, phase = clock(1, line_hz), rng.uniform(0.93, 1.07), rng.uniform(0, 7)
        wave = size * (sine(t, hz, phase) + 0.04 * sine(t, 5 * hz, rng.uniform(0, 7)))
        events, windows = sense(codes_of(wave, bias=rng.uniform(1950, 2150)), line_hz)
        if abs((off := abs(hz / line_hz - 1)) - 0.04) > 0.001:
            assert types(events) == ["frequency"] * int(off > 0.04)
        assert [w.rms_pu for w in windows] == approx([size * np.hypot(1, 0.04)] * 5, rel=0.001)
        assert [w.frequency_hz for w in windows] == approx([hz] * 5, abs=0.01)
        assert [w.distortion for w in windows] == approx([0.04] * 5, abs=0.002)


@pytest.mark.parametrize("order", [2, 3, 4, 7, 25])
@pytest.mark.parametrize("phase", [0, 1.5])
def test_distortion_is_the_thd_for_any_order(order, phase):
    t = clock(1)
    _, windows = sense(codes_of(sine(t) + 0.12 * sine(t, 50 * order, phase)))
    assert windows[-1].distortion == approx(0.12, abs=0.003)


def test_pitfall_14_bias_does_not_change_the_rms():
    t = clock(1)
    _, windows = sense(codes_of(sine(t), bias=1900))
    assert [w.rms_pu for w in windows] == approx([1] * 5, abs=0.001)
    (event,), windows = sense(np.full(t.size, 1900, np.uint16))
    assert (event.type, event.flags) == ("interruption", ("open",))
    assert max(w.rms_pu for w in windows) < 0.002
    assert {w.frequency_hz for w in windows} == {None}


def test_a_bias_that_is_still_settling_at_power_up_raises_no_event():
    t = clock(3)
    events, windows = sense(codes_of(sine(t) - 0.1 * np.exp(-(t + 0.1) / 0.3)))
    assert events == []
    assert windows[-1].rms_pu == approx(1, abs=0.001)


def test_pitfall_16_an_outage_reads_the_same_in_any_blocks():
    t = clock(1.2)
    codes = codes_of(sine(t) * ~during(t, 0.3, 0.5))
    results = [sense(codes, block=block) for block in (1, 128, 6400)]
    assert results[0] == results[1] == results[2]
    (event,), _ = results[0]
    assert event.type == "interruption"
    assert (event.duration_s, event.magnitude_pu) == approx((0.51, 0), abs=0.002)


@pytest.mark.parametrize("degrees", [10, 45, 90, 135, 180, -30, -90])
def test_tracking_rides_through_an_outage_that_returns_at_another_phase(degrees):
    t = clock(3)
    phase = np.radians(degrees) * (t > 1)
    wave = (sine(t, 49, phase) + 0.04 * sine(t, 245, 5 * phase)) * ~during(t, 0.5, 1)
    events, windows = sense(codes_of(wave))
    assert types(events) == ["interruption"]
    assert events[0].duration_s == approx(1.01, abs=0.011)
    assert windows[-1].frequency_hz == approx(49, abs=0.01)


def test_trapped_charge_is_an_interruption():
    t = clock(1)
    (event,), windows = sense(codes_of(np.where(t < 0.2, sine(t), 0.3)))
    assert (event.type, event.flags) == ("interruption", ("open",))
    assert windows[-1].rms_pu < 0.1


def test_a_motor_running_down_is_not_the_wrong_line():
    t = clock(1)
    since = np.maximum(t - 0.2, 0)
    events, _ = sense(codes_of(np.exp(-since / 0.2) * sine(t - since * since * 0.2)))
    assert [(e.type, e.flags) for e in events] == [("sag", ("open",)), ("interruption", ("open",))]


@pytest.mark.parametrize(("line_hz", "hz"), [(50, 60), (60, 50)])
def test_the_wrong_line_frequency_is_said_and_nothing_is_named(line_hz, hz):
    t = clock(1, line_hz)
    events, windows = sense(codes_of(sine(t, hz, 1) + 0.2 * sine(t, 3 * hz)), line_hz)
    assert events == []
    assert {(w.label, w.flags) for w in windows} == {("unknown", ("wrong_line",))}
    assert windows[-1].frequency_hz == approx(hz, abs=0.01)


@pytest.mark.parametrize("start_s", [-1, 0.5])
def test_pitfall_15_a_clipped_sine_is_flagged_and_raises_no_event(start_s):
    t = clock(2)
    wave = 1.3 * sine(t) * np.where(t > start_s, 1.08, 0.95)
    events, windows = sense(codes_of(wave, bias=2850), level=round(1.3 * LEVEL))
    assert events == []
    assert all("clipped" in w.flags for w in windows if w.start_s > start_s)


def test_a_spike_that_reaches_the_rail_is_still_an_event():
    t = clock(1)
    (event,), _ = sense(codes_of(sine(t) + 1.5 * during(t, 0.405, 2e-4)))
    assert (event.type, "clipped" in event.flags) == ("impulsive", True)


def test_the_thresholds_are_settings_and_the_network_never_overrules_them():
    t = clock(2)
    codes = codes_of(sine(t) * (1 - 0.15 * during(t, 0.3, 0.2) - 0.06 * during(t, 1.2, 0.3)))
    assert types(sense(codes)[0]) == ["sag"]
    assert types(sense(codes, thresholds=Thresholds(sag=0.8))[0]) == []
    assert types(sense(codes, thresholds=Thresholds(sag=0.95))[0]) == ["sag", "sag"]
    assert types(sense(codes, thresholds=Thresholds(interruption=0.87))[0]) == ["interruption"]


def test_hysteresis_keeps_a_wavering_sag_whole():
    t = clock(2)
    level = np.where(during(t, 0.3, 1), 0.9 + 0.012 * sine(t, 4), 1)
    assert types(sense(codes_of(level * sine(t)))[0]) == ["sag"]
