"""Inputs for the commands, and their CPU time."""

import os

import numpy as np
import soundfile

from mainsight.signals.tour import TOUR, tour
from tests.tools import run


def short_files(folder, count, seed=0):
    """WAV files of 1.2 s, in a sub-folder for each kind of disturbance."""
    waves = {kind: tour(12_800, 50, (kind,)) / 2 for kind in TOUR}
    rng = np.random.default_rng(seed)
    for number in range(count):
        kind = TOUR[number % len(TOUR)]
        path = folder / kind / f"{number}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, waves[kind] + rng.normal(0, 0.001, waves[kind].size), 12_800)
    return folder


def keeping_bytecode(config):
    """An environment in which Python keeps its compiled modules, as after pip installs them."""
    kept = {"PYTHONPYCACHEPREFIX": str(config.cache.mkdir("bytecode"))}
    return kept | dict(os.environ) | {"PYTHONDONTWRITEBYTECODE": ""}


def cpu_s(*arguments, **options):
    """Of `mainsight` and every process that it starts."""
    before = os.times()
    run(*arguments, **options)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])
