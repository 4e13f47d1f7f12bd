"""The sensor is as exact after a long run, or past a counter's limit, as it was at the start."""

import numpy as np
import pytest
from scipy import signal

from mainsight.model.file import choose_model
from mainsight.model.sizes import sizes_of
from mainsight.sensor.host import Sensor
from mainsight.sensor.results import EVENT_FIELDS
from mainsight.signals.adc import ideal_codes
from mainsight.signals.tour import tour
from tests.verification.models import column

MODEL = choose_model(None, 50)
LEVEL = sizes_of(MODEL.design).nominal_level
KINDS = ("sag", "impulsive", "harmonics", "interruption")
PERIOD = ideal_codes(tour(MODEL.rate_hz, 50, KINDS))  # whole cycles, and whole windows
TYPE = EVENT_FIELDS.index("type")


def play(sensor, index, position=0):
    """One more period's events and windows, timed from its start."""
    reports = sensor.process(PERIOD)
    for table in reports.events, reports.windows:
        table[:, 0] -= position + index * PERIOD.size
    return reports


@pytest.mark.parametrize("limit", [2**16, 2**31, 2**32, 2**48, 2**62])
@pytest.mark.parametrize("into", [600, 3000, 13_000, 26_000])
def test_results_are_the_same_when_the_sample_count_passes_a_power_of_two(limit, into):
    fresh = play(Sensor(MODEL, LEVEL), 0)
    late = play(Sensor(MODEL, LEVEL, position=limit - into), 0, limit - into)
    assert {MODEL.classes[kind] for kind in fresh.events[:, TYPE]} == set(KINDS)
    np.testing.assert_array_equal(late.events, fresh.events)
    np.testing.assert_array_equal(late.windows, fresh.windows)


@pytest.mark.parametrize("samples", [10**7, pytest.param(10**9, marks=pytest.mark.soak)])
def test_nothing_drifts_in_a_long_run(samples):
    position = 2**32 - samples // 2
    sensor = Sensor(MODEL, LEVEL, position=position)
    early = [play(sensor, index, position) for index in range(3)][-1]
    for index in range(3, samples // PERIOD.size + 1):
        now = play(sensor, index, position)
        assert np.array_equal(now.events[:, TYPE], early.events[:, TYPE])
        assert np.abs(now.events[:, :2] - early.events[:, :2]).max() <= 2  # samples
        assert np.abs(now.events[:, 2] - early.events[:, 2]).max() < 66  # 0.001 pu
        assert np.array_equal(now.windows[:, 0], early.windows[:, 0])

    rows = sensor.probe(PERIOD)
    residual = column(MODEL, rows, "biquad.residual")
    sections = signal.butter(5, 150, "high", fs=MODEL.rate_hz, output="sos")
    ideal = signal.sosfilt(sections, np.tile(PERIOD, 2) - 2048.0)[PERIOD.size :]
    assert np.std(residual / 32 - ideal) < 0.02

    # The running sums still equal those of the last 50 samples alone.
    squares = np.lib.stride_tricks.sliding_window_view((residual**2 + 32) >> 6, 50)
    exponent = column(MODEL, rows, "cumulant.exponent")[49:, None]
    for name, terms in ("power", squares), ("fourth", (squares >> exponent) ** 2):
        sums = column(MODEL, rows, f"cumulant.{name}")[49:] % 2**32
        np.testing.assert_array_equal(sums, terms.sum(axis=1))
