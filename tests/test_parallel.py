"""Many files give the same answers, in the same order, in threads and in processes."""

import itertools
import os
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import mainsight
from mainsight import parallel
from mainsight.progress import silent
from mainsight.signals.tour import TOUR, tour
from mainsight.workflows.batch import classify_files
from mainsight.workflows.classify import Settings


@pytest.fixture
def eager(monkeypatch):
    """A few items are worth processes."""
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(parallel, "MANY", 10)
    monkeypatch.setattr(parallel, "WORTH_PROCESSES_S", -1)
    monkeypatch.setattr(parallel, "_TRIAL_S", -1)
    monkeypatch.setattr(parallel, "_PROCESS_ROUND", 5)


@pytest.mark.parametrize(("count", "where"), [(9, "thread"), (25, "process")])
def test_the_count_chooses_threads_or_processes_with_order_and_progress_kept(eager, count, where):
    fractions = []
    results = parallel.on_every_core(
        range(count), lambda n, _: (n, "thread"), lambda n: (n, "process"), fractions.append
    )
    assert list(results) == [(n, where) for n in range(count)]
    assert len(fractions) >= 3 and max(fractions) == 1


@pytest.mark.parametrize(("each_s", "alone"), [(0.001, 1000), (0.03, 5)])
def test_processes_start_only_if_the_pace_shows_that_they_repay_it(monkeypatch, each_s, alone):
    clock = SimpleNamespace(process_time=itertools.count(0, each_s).__next__)
    monkeypatch.setattr(parallel, "time", clock)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(parallel, "_in_processes", lambda items, *_: [(n, "there") for n in items])
    results = parallel.on_every_core(range(1000), None, lambda n: (n, "here"), silent)
    assert list(results) == [(n, "here" if n < alone else "there") for n in range(1000)]


def test_processes_find_what_threads_find_and_a_bad_file_stops_neither(eager, tmp_path):
    paths = [tmp_path / f"{number}.wav" for number in range(17)]
    for path, kind in zip(paths, 2 * TOUR, strict=False):
        soundfile.write(path, tour(6400, 50, (kind,)) / 2, 6400)

    def found(keep_analysis):
        outcomes = classify_files(paths, Settings(), find_windows=True, keep_analysis=keep_analysis)
        return [
            (o.path, o.levels, o.warnings, o.events, list(o.windows), o.error) for o in outcomes
        ]

    in_threads = found(True)
    assert found(False) == in_threads
    assert in_threads[8][3][0].type == "sag" and len(in_threads[8][4]) == 6
    assert "No such file" in in_threads[16][5]


def test_long_phases_in_threads_give_the_events_of_each_alone():
    phases = np.column_stack(
        [np.tile(tour(12800, 50, TOUR[first:]), 3)[:190_000] for first in range(3)]
    )
    together = mainsight.classify(phases, 12800, nominal=0.5**0.5)
    for number, phase in enumerate(phases.T, 1):
        alone = mainsight.classify(phase, 12800, nominal=0.5**0.5)
        own = [
            replace(e, channel="ch1", disturbance=0) for e in together if e.channel == f"ch{number}"
        ]
        assert own == [replace(e, disturbance=0) for e in alone] and len(alone) > 12
