"""A believable site of any size, for looking at reports and for timing them."""

import numpy as np

from mainsight.signals.adc import ideal_codes
from mainsight.store.store import Store
from tests.stores import RATE_HZ, begin_boot, measured, reading
from tests.web.sites import CYCLE, LEVEL

DAY_S = 86_400
_OTHERS = {"impulsive": 0.0004, "oscillatory": 0.008, "harmonics": 40.0}


def factory(path, count, days=14):
    """`count` events on three phases. The board loses power on day 9, for five hours."""
    rng = np.random.default_rng(count)
    cut_s, back_s = 0.6 * days * DAY_S, 0.6 * days * DAY_S + 18_000
    with Store(path, create=True) as store, store.database.transaction():
        boots = [(0, cut_s, count // 2), (back_s, days * DAY_S - back_s, count - count // 2)]
        for boot, (after_s, length_s, share) in enumerate(boots):
            writer = begin_boot(store, after_s, boot=boot)
            _add_trend(writer, rng, after_s, length_s)
            _add_events(writer, rng, length_s, share)
            writer.advance(settled=share, last_sample=round(length_s * RATE_HZ))
    return path


def _add_trend(writer, rng, after_s, length_s):
    for at_s in np.arange(0, length_s - 1800, 1800):
        load = np.sin(2 * np.pi * (after_s + at_s) / DAY_S)
        hz = rng.normal(50, 0.02)
        for phase in range(3):
            rms = 1.01 - 0.008 * phase - 0.02 * load + rng.normal(0, 0.002)
            spread = {"rms_min_pu": rms - rng.exponential(0.008), "rms_max_pu": rms + 0.005}
            fields = {"channel": f"L{phase + 1}", "frequency_hz": hz, "length": 1800 * RATE_HZ}
            writer.add_reading(reading(at_s, rms, **spread, **fields))


def _add_events(writer, rng, length_s, count):
    serial = 0
    while serial < count:
        kind = rng.choice(["sag", "swell", *_OTHERS], p=[0.6, 0.12, 0.1, 0.1, 0.08])
        at_s = round(rng.uniform(1, length_s - 100), 2)
        duration_s = _OTHERS.get(kind) or round(0.02 + rng.lognormal(-2, 1.2), 2)
        depth = {"sag": -0.11 - 0.89 * rng.beta(1, 3), "swell": 0.11 + rng.exponential(0.06)}
        size = 1 + depth[kind] if kind in depth else rng.uniform(0.15, 0.4)
        phases = rng.permutation(3)[
            : min(rng.integers(1, 4) if kind == "sag" else 1, count - serial)
        ]
        for phase in phases:
            serial += 1
            fields = {"type": "interruption" if size < 0.1 else kind, "channel": f"L{phase + 1}"}
            event = measured(serial, at_s, duration_s, magnitude_pu=round(size, 4), **fields)
            event_id = writer.add_event(event)
            if serial <= 30 or (kind in depth and size < 0.5 and duration_s > 3):
                _add_waveforms(writer, event_id, event, phase)
            size += 0.4 * (0.89 - size)


def _add_waveforms(writer, event_id, event, phase):
    head, tail = ((edge - 15 * CYCLE, edge + 10 * CYCLE) for edge in (0, event.length))
    for first, last in [head, tail] if head[1] < tail[0] else [(head[0], tail[1])]:
        time_s = np.arange(first, last) / RATE_HZ
        angle = 100 * np.pi * time_s + 1 - 2 * np.pi * phase / 3
        added = {
            "impulsive": 1.0,
            "oscillatory": np.exp(-np.abs(time_s) / 0.003) * np.sin(1800 * np.pi * time_s),
            "harmonics": np.sin(5 * angle),
        }
        size = event.quantities["magnitude_pu"]
        change = size * added[event.type] if event.type in added else (size - 1) * np.sin(angle)
        wave = np.sin(angle) + change * ((time_s >= 0) & (time_s < event.length / RATE_HZ))
        writer.add_waveform(event_id, event.start + first, ideal_codes(wave), LEVEL)
