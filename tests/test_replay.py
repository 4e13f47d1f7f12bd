"""The signals shown for an event, against the mathematics."""

import numpy as np
import pytest
from scipy import signal

from mainsight.model.design import Design
from mainsight.replay import fingerprint, signals
from mainsight.signals.adc import ideal_codes
from mainsight.training.measure import untrained_model
from tests.stores import begin_boot, measured
from tests.web.sites import LEVEL, add_sag, sine


def stored(store, samples, rate_hz=12_800, line_hz=50):
    """An event that starts 0.3 s into these samples."""
    writer = begin_boot(store, rate_hz=rate_hz, line_hz=line_hz)
    event_id = writer.add_event(measured(1, start=rate_hz))
    writer.add_waveform(event_id, round(0.7 * rate_hz), ideal_codes(samples), LEVEL)
    return store.event(event_id), store.waveforms(event_id)[0]


def test_a_sags_rms_falls_to_its_depth_at_time_zero(store):
    event_id = add_sag(begin_boot(store), 1, 0.4)
    shown = signals(store.event(event_id), store.waveforms(event_id)[0])
    times_s = shown.rms_times_s
    assert shown.start_s == pytest.approx(-0.3)
    assert shown.rms_pu[(times_s > 0.021) & (times_s < 0.099)] == pytest.approx(0.4, abs=0.005)
    assert shown.rms_pu[(times_s < 0) | (times_s > 0.121)] == pytest.approx(1, abs=0.005)


def test_pitfall_14_the_waveform_is_centred_whatever_the_bias(store):
    shown = signals(*stored(store, sine(0.6) - 0.15))
    assert shown.voltage_pu == pytest.approx(sine(0.6), abs=0.003)


@pytest.mark.parametrize(
    ("design", "given"),
    [
        (Design(), False),
        (Design(60, 15_360), False),
        (Design(50, 6400), False),
        (Design(order=3, corner_hz=400, cumulant_window=20), True),
    ],
)
def test_residual_and_kurtosis_are_the_papers(store, design, given):
    rate_hz, window = design.rate_hz, design.cumulant_window
    samples = sine(0.6, rate_hz, design.line_hz)
    samples += np.random.default_rng(0).normal(0, 0.02, samples.size)
    samples[round(0.3 * rate_hz)] += 0.7
    event, piece = stored(store, samples, rate_hz, design.line_hz)
    shown = signals(event, piece, untrained_model(design) if given else None)

    sos = signal.butter(design.order, design.corner_hz, "high", fs=rate_hz, output="sos")
    residual = signal.sosfilt(sos, (piece.codes - 2048.0) / 1000)
    squares = np.lib.stride_tricks.sliding_window_view(residual**2, window)
    kurtosis = (squares**2).mean(axis=1) / squares.mean(axis=1) ** 2 - 3
    settled = rate_hz // 10
    assert np.isnan(shown.residual_pu[:settled]).all()
    assert shown.residual_pu[settled:] == pytest.approx(residual[settled:], abs=0.001)
    assert shown.kurtosis[settled:] == pytest.approx(kurtosis[settled - window + 1 :], abs=0.2)


def test_pitfall_6_a_dead_line_has_no_kurtosis(store):
    samples = np.zeros(7680)
    samples[4000] = 0.001
    assert np.isnan(signals(*stored(store, samples)).kurtosis).all()


def test_a_piece_shorter_than_the_warm_up_is_shown_but_not_mapped(store):
    event, piece = stored(store, sine(0.002))
    assert signals(event, piece).voltage_pu == pytest.approx(sine(0.002), abs=0.001)
    assert fingerprint(event, piece) is None
