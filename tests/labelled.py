"""Disturbances that no shipped model has a class for, and labelled folders and stores of them."""

import itertools
from dataclasses import replace

import numpy as np
import soundfile
from scipy import signal

from mainsight.cli.app import build_app
from mainsight.signals.adc import ideal_codes
from mainsight.store.store import Store
from tests.acceptance.exam_signals import healthy_supply
from tests.stores import begin_boot, measured

RATE_HZ = 12_800


def novel(rng, kind, line_hz=50, seconds=1.6):
    """A healthy supply with one disturbance of this kind, in per-unit."""
    supply = healthy_supply(rng, RATE_HZ, line_hz, seconds)
    mains = supply.mains / supply.level * rng.uniform(0.98, 1.02)
    since = supply.times - rng.uniform(0.45, 0.55)
    after = np.maximum(since, 0)
    on = (since > 0) & (since < rng.uniform(0.4, 0.6))

    def tone(low_hz, high_hz):
        return np.sin(2 * np.pi * rng.uniform(low_hz, high_hz) * after)

    def hiss():
        return signal.sosfilt(signal.butter(2, 0.2, "high", output="sos"), rng.normal(size=on.size))

    added = {
        "healthy": lambda: 0,
        "ripple control": lambda: rng.uniform(0.05, 0.08) * tone(172, 178) * on,
        "arcing": lambda: rng.uniform(0.05, 0.1) * hiss() * on * (np.abs(mains) > 0.7),
        "half-wave load": lambda: -rng.uniform(0.08, 0.13) * np.maximum(mains, 0) ** 3 * on,
        "motor start": lambda: -rng.uniform(0.2, 0.26) * mains * on * np.exp(-after / 1.5),
        "pump": lambda: -rng.uniform(0.18, 0.3) * mains * (since > 0) * np.exp(-after / 0.15),
        "welder": lambda: -rng.uniform(0.04, 0.07) * mains * on * (after * 8 % 1 < 0.3),
        "capacitor": lambda: rng.uniform(0.4, 0.5) * tone(580, 620) * np.exp(-after / 0.012),
        "tick": lambda: rng.uniform(0.09, 0.11) * (since > 0) * (since < 3e-4),
        "faint tick": lambda: rng.uniform(0.07, 0.08) * (since > 0) * (since < 3e-4),
    }[kind]()
    return mains + added + supply.noise


def write(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples / 4, RATE_HZ, "FLOAT")
    return path


def labelled_folder(folder, counts, seed, line_hz=50):
    rng = np.random.default_rng(seed)
    for kind, count in counts.items():
        for number in range(count):
            write(folder / kind / f"{number}.wav", novel(rng, kind, line_hz))
    return folder


def labelled_store(path, kinds, seed, phases=("L1",), rate_hz=RATE_HZ):
    """One event of each kind on each phase, ten seconds apart, with the kind as its run's label."""
    rng, serial = np.random.default_rng(seed), itertools.count(1)
    with Store(path, create=True) as store:
        boot = begin_boot(store, rate_hz=rate_hz, warmup=rate_hz // 10)
        for (index, kind), phase in itertools.product(enumerate(kinds), phases):
            first = 10 * (index + 1) * rate_hz
            event = measured(next(serial), channel=phase, start=first + rate_hz // 2)
            event_id = boot.add_event(replace(event, length=rate_hz // 2), run_label=kind)
            samples = signal.resample_poly(novel(rng, kind), rate_hz, RATE_HZ)[100:-100]
            boot.add_waveform(event_id, first, ideal_codes(samples), 1000 / np.sqrt(2))
    return path


def in_process(*arguments):
    """Runs a command without the second that a new interpreter spends on importing SciPy."""
    build_app()([*map(str, arguments)], standalone_mode=False)
