"""The host's table in docs/performance.md. Each ratio is of CPU times that were taken in turn."""

import time

import numpy as np
import pytest

import mainsight
from mainsight.model.design import Design
from mainsight.recordings.reader import find_recordings
from mainsight.signals.tour import tour
from mainsight.workflows.classify import Analysis, Settings
from tests.benchmarks.host_peers import kurtosis_extremes, measurements, rms_events

RATE_HZ, NOMINAL = 12_800, 230
MINUTE = 60 * RATE_HZ


pytestmark = [pytest.mark.bench, pytest.mark.benchmark(timer=time.process_time, group="host")]


def healthy():
    angle = 2 * np.pi * 50.02 * np.arange(MINUTE) / RATE_HZ
    noise = np.random.default_rng(0).normal(0, 0.002, MINUTE)
    return np.sin(angle) + 0.02 * np.sin(5 * angle) + noise


def recorded(folder):
    """Each recording at its own nominal level, one after another."""
    waves = []
    for path in find_recordings(folder):
        analysis = Analysis(mainsight.read(path), Settings())
        if analysis.model.line_hz == 50:
            feed = analysis.feeds[0]
            codes = np.concatenate(list(feed.blocks(feed.stretches[0])))[: 5 * RATE_HZ]
            waves.append((codes - codes.mean()) * 256 / feed.level / np.sqrt(2))
    return np.concatenate(waves)


@pytest.fixture(params=["healthy", "faulty", "recorded"])
def minute(request):
    """In volts. The faulty minute has each kind of disturbance in turn, one every 0.8 s."""
    if request.param == "recorded":
        wave = recorded(request.getfixturevalue("shared") / "recordings" / "healthy")
    else:
        wave = healthy() if request.param == "healthy" else tour(RATE_HZ, 50)
    return np.resize(wave, MINUTE) * NOMINAL * np.sqrt(2)


@pytest.fixture
def race(benchmark, request):
    def race(ours, peer, rounds):
        peer_s = []

        def time_peer():
            began_s = time.process_time()
            peer()
            peer_s.append(time.process_time() - began_s)

        benchmark.pedantic(ours, setup=time_peer, rounds=rounds, warmup_rounds=1)
        ours_s = benchmark.stats["min"]
        benchmark.extra_info["times faster"] = ratio = min(peer_s) / ours_s
        each = f"{ours_s / MINUTE * 1e9:.1f} ns a sample beside {min(peer_s) / MINUTE * 1e9:.1f}"
        print(f"\n{request.node.name}: {each}, {ratio:.1f} times faster")

    return race


def test_sliding_features_beside_scipy_and_pandas(race, minute):
    race(
        lambda: mainsight.sliding_features(minute, RATE_HZ, nominal=NOMINAL),
        lambda: kurtosis_extremes(minute, Design()),
        rounds=15,
    )


@pytest.mark.filterwarnings("ignore")
def test_classify_beside_pqopen(race, minute):
    race(
        lambda: mainsight.classify(minute, RATE_HZ, nominal=NOMINAL),
        lambda: rms_events(minute, RATE_HZ, NOMINAL),
        rounds=7,
    )


@pytest.mark.parametrize("every", [600, 0.2])
def test_measure_beside_pqopen_on_three_phases(race, every):
    """Both analyse every window. The peer always reports each, as `measure` does at 0.2 s."""
    volts = np.column_stack([np.roll(healthy(), 85 * turn) for turn in range(3)])
    volts *= NOMINAL * np.sqrt(2)
    race(
        lambda: mainsight.measure(volts, RATE_HZ, nominal=NOMINAL, every=every),
        lambda: measurements(volts, RATE_HZ),
        rounds=5,
    )


def test_pqopen_is_set_up_to_find_the_same_sags_and_swells():
    wave = tour(RATE_HZ, 50) * NOMINAL * np.sqrt(2)
    events = mainsight.classify(wave, RATE_HZ, nominal=NOMINAL)
    ours = [e.start_s for e in events if e.type in ("sag", "swell", "interruption")]
    theirs = sorted(event.start_ts for event in rms_events(wave, RATE_HZ, NOMINAL))
    assert len(ours) == 3 and theirs == pytest.approx(ours, abs=0.025)
