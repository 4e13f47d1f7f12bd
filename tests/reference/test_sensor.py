"""The reference against the mathematics. tests/verification compares it with the C."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

from mainsight.model.file import choose_model
from mainsight.model.stages import stages_of
from mainsight.reference.arithmetic import Integer, Real
from mainsight.reference.remainder import moments
from mainsight.reference.sensor import run_integer, run_real
from tests.verification.models import SMALL

LEVEL = round(1000 / np.sqrt(2) * 256)
both_levels = pytest.mark.parametrize("run", [run_integer, run_real])


def mains(frequency_hz=50.0, peak=1000, bias=2048, fifth=0.0, seconds=2):
    angle = 2 * np.pi * frequency_hz * np.arange(12_800 * seconds) / 12_800
    return np.rint(bias + peak * (np.sin(angle) + fifth * np.sin(5 * angle))).astype(np.uint16)


def last_values(trace, codes):
    return {name: values[0] for name, values in trace.after(np.array([codes.size - 1])).items()}


@both_levels
@pytest.mark.parametrize("frequency_hz", [47, 50, 53])
def test_a_sine_gives_its_bias_rms_and_frequency(run, frequency_hz):
    codes = mains(frequency_hz, peak=800, bias=1900)
    values = last_values(run(SMALL, codes, LEVEL), codes)
    assert 2048 + values["cycles.bias"] / 4096 == pytest.approx(1900, abs=0.3)
    assert values["half.rms"] / 4096 == pytest.approx(0.8, abs=0.001)
    assert 12_800 * 4096 / 2 / values["cycles.length"] == pytest.approx(frequency_hz, abs=0.01)


@both_levels
def test_a_harmonic_shows_as_its_own_rms(run):
    codes = mains(fifth=0.1)
    values = last_values(run(SMALL, codes, LEVEL), codes)
    assert values["half.distortion"] / 4096 == pytest.approx(0.1 / np.sqrt(2), rel=0.03)


@both_levels
def test_kurtosis_is_scipys_of_scipys_residual(run):
    codes = mains(seconds=1) + np.random.default_rng(0).poisson(0.01, 12_800) * 200
    residual = signal.sosfilt(
        signal.butter(5, 150, "high", fs=12_800, output="sos"), codes - 2048.0
    )
    windows = np.lib.stride_tricks.sliding_window_view(residual, 50)
    second, fourth = (stats.moment(windows, order, axis=1, center=0) for order in (2, 4))
    kurtosis = run(SMALL, codes, LEVEL).kurtosis
    defined = kurtosis.defined[49:]
    assert np.array_equal(
        defined[np.abs(second - 16) > 0.2], second[np.abs(second - 16) > 0.2] > 16
    )
    errors = (kurtosis.values[49:] / 128 - (fourth / second**2 - 3))[defined]
    assert np.abs(errors).max() < (1e-9 if run is run_real else 0.05)


@pytest.mark.parametrize("count", [1, 129, 1279, 1280, 1281, 1535, 1536])
def test_a_prefix_has_the_values_that_the_whole_had_there(count):
    codes, samples = mains(fifth=0.1, seconds=1), np.arange(count)
    model = choose_model(None, 50)
    whole, prefix = (run_integer(model, c, LEVEL).after(samples) for c in (codes, codes[:count]))
    for stage in stages_of(model):
        np.testing.assert_array_equal(prefix[stage.name], whole[stage.name], stage.name)


@given(st.integers(-(2**31), 2**31), st.integers(-(2**20), 2**20).filter(bool))
def test_integer_division_goes_toward_zero(top, bottom):
    assert Integer().divide(top, bottom) == int(top / bottom)


@given(st.integers(1, 2**31))
def test_the_logarithm_is_the_chord_of_the_true_one(value):
    real, integer = Real().log2(value), Integer().log2(value)
    assert 0 <= real - integer < 1
    assert -1e-9 <= np.log2(value) - real / 128 < 0.0861


@pytest.mark.parametrize("math", [Integer(), Real()])
@pytest.mark.parametrize("size", [30, 500, 8000])
def test_a_views_cumulants_are_scipys(math, size):
    values = np.rint(size * (np.random.default_rng(size).beta(1, 6, 50) - 0.2)).astype(math.dtype)
    second, third, fourth = (stats.moment(values, order, center=0) for order in (2, 3, 4))
    found = moments(values, math)
    assert found.rms / 4 == pytest.approx(np.sqrt(second), abs=0.25, rel=0.005)
    assert found.skewness / 128 == pytest.approx(third / second**1.5, abs=0.03)
    assert found.kurtosis / 128 == pytest.approx(fourth / second**2, rel=0.02)
