"""What an uncalibrated sensor takes for 1 pu."""

import numpy as np
import pytest
from pytest import approx

from tests.sensor.mains import clock, codes_of, during, sense, sine, types


@pytest.mark.parametrize("gain", [0.3, 0.85, 1.7])
@pytest.mark.parametrize("hz", [48.3, 50, 51.7])
def test_it_settles_during_the_warm_up_and_flags_every_result(gain, hz):
    t = clock(6)
    for phase in range(4):
        wave = gain * sine(t, hz, phase) * (1 - 0.3 * during(t, 1, 4))
        (event,), windows = sense(codes_of(wave), level=None)
        assert (event.type, event.flags) == ("sag", ("uncalibrated",))
        assert (event.magnitude_pu, event.duration_s) == (
            approx(0.7, abs=0.002),
            approx(4, abs=0.02),
        )
        assert {window.flags for window in windows} == {("uncalibrated",)}


def test_it_takes_the_first_mains_after_a_start_on_a_dead_line():
    t = clock(3)
    events, windows = sense(codes_of(0.6 * sine(t) * (t > 1)), level=None)
    assert types(events) == ["interruption"]
    assert events[0].duration_s == approx(1, abs=0.1)
    assert windows[-1].rms_pu == approx(1, abs=0.005)


def test_it_mends_a_level_that_it_took_in_a_brownout():
    t = clock(65)
    events, windows = sense(codes_of(np.where(t < 2, 0.6, 1) * sine(t)), level=None)
    assert types(events) == ["swell"]
    assert events[0].duration_s == approx(60, abs=0.2)
    assert windows[-1].rms_pu == approx(1, abs=0.005)


def test_a_long_outage_never_becomes_the_level():
    t = clock(70)
    events, windows = sense(codes_of(sine(t) * ~during(t, 1, 68)), level=None)
    assert types(events) == ["interruption"]
    assert windows[-1].rms_pu == approx(1, abs=0.005)
