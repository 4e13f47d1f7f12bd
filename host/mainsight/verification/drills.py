"""Calls that no signal makes. c_core/replay_host/replay_drills.h is the other side."""

from collections.abc import Iterator

import numpy as np

from mainsight.model.design import Design
from mainsight.model.sizes import sizes_of
from mainsight.sensor.replay import Job, Subject
from mainsight.verification.cases import Case

_PLAYERS = Subject.SENSOR, Subject.METER, Subject.SUPPLY
_ROUNDS = {
    "tables": 1,
    "arithmetic": 500,
    "level": 300,
    "zoom": 300,
    "tally": 1500,
    "balance": 500,
    "limits": 200,
}
"""In the order of the C's kinds, after the players."""
_STRAYS = 40  # codes at a rail, beside it or past it, alone or in a run


def stage_drills(design: Design) -> Iterator[Case]:
    for kind, (name, rounds) in enumerate(_ROUNDS.items(), len(_PLAYERS)):
        unused = np.zeros((1, rounds * design.frame_samples), design.code_type)
        yield Case(f"drill of the {name}", _job(design, kind, 0), unused, long=True)


def meddled(design: Design, case: Case, seed: int) -> Case:
    """The same signal, with calls of every kind while it plays, and some stray codes."""
    rng, codes = np.random.default_rng(seed), case.codes.copy()
    top, most = 2**design.adc_bits - 1, np.iinfo(codes.dtype).max
    codes[codes == top] = most
    strays = np.minimum([0, 1, top - 1, top, top + 1, top + 2, most], most)
    for at in rng.integers(codes.shape[1], size=_STRAYS):
        length = rng.choice([1, 1, design.frame_samples // 2])
        codes[rng.integers(len(codes)), at : at + length] = rng.choice(strays)
    job = _job(design, _PLAYERS.index(case.job.subject), seed)
    return Case(f"{case.name}, with calls", job, codes, long=True)


def _job(design: Design, kind: int, seed: int) -> Job:
    return Job(sizes_of(design).nominal_level, Subject.DRILL, settings=(kind, seed))
