"""An 8×8 map on 100,000 × 12 features, beside MiniSom."""

import time

import numpy as np
import pytest

from mainsight.learning.neurons import quantisation_error
from mainsight.learning.som import Map, train_som

pytestmark = pytest.mark.bench


def clusters(rng):
    centres, mixing = rng.normal(0, 2, (9, 12)), rng.normal(0, 0.25, (9, 12, 12))
    which = rng.integers(9, size=100_000)
    return centres[which] + np.einsum("nij,nj->ni", mixing[which], rng.normal(size=(100_000, 12)))


def curved_sheet(rng):
    sheet = np.tanh(rng.normal(size=(100_000, 3)) @ rng.normal(size=(3, 12)))
    return sheet + rng.normal(0, 0.1, sheet.shape)


def noise(rng):
    return rng.normal(size=(100_000, 12))


@pytest.mark.parametrize("draw", [clusters, curved_sheet, noise])
def test_batch_map_reaches_minisoms_error_in_a_tenth_of_its_time(benchmark, draw):
    import minisom

    points = draw(np.random.default_rng(0))

    # MiniSom's defaults, for a single pass over the points.
    peer = minisom.MiniSom(8, 8, 12, random_seed=0)
    peer.random_weights_init(points)
    began = time.process_time()
    peer.train(points, len(points), random_order=True)
    peer_s = time.process_time() - began

    times_s = []

    def train():
        began = time.process_time()
        som = train_som(points, (8, 8), seed=0, topology="grid")
        times_s.append(time.process_time() - began)
        return som

    ours = benchmark.pedantic(train, rounds=3)
    theirs = Map(ours.initial, peer.get_weights().reshape(64, 12), ours.positions)
    errors = [quantisation_error(points, som.final) for som in (ours, theirs)]
    benchmark.extra_info.update(
        times_faster=peer_s / np.median(times_s),
        quantisation_errors=errors,
        topographic_errors=[som.topographic_error(points) for som in (ours, theirs)],
    )
    print(benchmark.extra_info)
    assert errors[0] <= errors[1]
    assert benchmark.extra_info["times_faster"] >= 10
