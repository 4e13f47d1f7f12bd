"""Plain signals with known answers, and the sensor's results on them."""

import numpy as np

from mainsight.model.file import choose_model
from mainsight.sensor.host import Sensor
from mainsight.sensor.results import Source, to_event, to_window

LEVEL = round(1000 / np.sqrt(2) * 256)
WARMUP_S = 0.1


def clock(seconds, line_hz=50):
    """The times of the samples' middles, with 0 at the end of the warm-up."""
    rate_hz = 256 * line_hz
    return (np.arange(round((seconds + WARMUP_S) * rate_hz)) + 0.5) / rate_hz - WARMUP_S


def sine(time_s, hz=50, phase=0.0):
    return np.sin(2 * np.pi * hz * time_s + phase)


def during(time_s, start_s, length_s):
    return (time_s >= start_s) & (time_s < start_s + length_s)


def ring(t, start_s, size=0.4, hz=800, decay_s=0.003):
    since = np.maximum(t - start_s, 0)
    return size * np.exp(-since / decay_s) * sine(since, hz)


def distortion(t):
    return 0.1 * sine(t, 150) + 0.08 * sine(t, 250, 1)


def notches(t, depth=0.3):
    return -depth * np.sign(sine(t)) * ((t - 0.003) % 0.01 < 4e-4)


def codes_of(wave, bias=2048, snr_db=60, seed=0):
    noise = np.random.default_rng(seed).normal(0, 10 ** (-snr_db / 20) / np.sqrt(2), wave.size)
    return np.clip(np.rint(bias + 1000 * (wave + noise)), 0, 4095).astype(np.uint16)


def sense(codes, line_hz=50, level=LEVEL, block=None, **options):
    """The events, in order of their start, and the windows."""
    model = choose_model(None, line_hz)
    sensor = Sensor(model, level, **options)
    block = block or codes.size
    reports = [sensor.process(codes[i : i + block]) for i in range(0, codes.size, block)]
    reports.append(sensor.process(codes[:0], finish=True))
    events = [to_event(row, model, Source()) for r in reports for row in r.events.tolist()]
    windows = [to_window(row, model, Source()) for r in reports for row in r.windows.tolist()]
    return sorted(events, key=lambda event: event.start_s), windows


def types(events):
    return [event.type for event in events]
