"""Supplies whose measurements are known from their making."""

import numpy as np

from mainsight.model.meter_rows import COLUMNS, MeterSetup
from mainsight.sensor.meter import Meter
from mainsight.signals.adc import ideal_codes

# IEC 61000-4-15: rectangular changes a minute, and their size in per cent, that give a Pst of 1.
PST_POINTS = {
    50: {1: 2.715, 2: 2.191, 7: 1.450, 39: 0.894, 110: 0.722, 1620: 0.407, 4000: 2.343},
    60: {1: 3.181, 2: 2.564, 7: 1.694, 39: 1.040, 110: 0.844, 1620: 0.548, 4800: 4.837},
}


def clock(seconds, rate_hz):
    return np.arange(round(seconds * rate_hz)) / rate_hz


def mains(time_s, hz, sizes=None, angle=0.7):
    """A peak of 1, with `sizes` by order. An order need not be whole."""
    turn = 2 * np.pi * hz * time_s + angle
    return np.sin(turn) + sum(size * np.sin(h * turn + h) for h, size in (sizes or {}).items())


def rectangular(time_s, a_minute, percent):
    return 1 + percent / 100 * (0.5 - np.floor((time_s + 7.5) * a_minute / 60) % 2)


def on_a_board(design, wave, **settings):
    """What the C reports of a wave in pu, from a cold start and through an ideal ADC."""
    meter = Meter(design).start(MeterSetup.usual(design)._replace(**settings))
    return meter.process(ideal_codes(wave, design.adc_bits), finish=True)


def interval(rows, index=0):
    return dict(zip(COLUMNS["intervals"], rows.intervals[index].tolist(), strict=True))
