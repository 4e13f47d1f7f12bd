"""The CPU time of the public functions, on a usual input and on one ten times its size."""

import time

import numpy as np
import pytest

import mainsight
from mainsight.signals.tour import tour
from tests.benchmarks.year import long_site
from tests.web.sites import mixed_site, multiply

RATE_HZ = 12_800

pytestmark = [pytest.mark.bench, pytest.mark.filterwarnings("ignore")]


def label_and_undo(path):
    with mainsight.Store(path) as store:
        mainsight.set_label(store, mainsight.Filter(), "welder")
        mainsight.undo_label(store)


OF_ARRAYS = {
    "classify": lambda volts: mainsight.classify(volts, RATE_HZ).to_frame(),
    "windows": lambda volts: mainsight.windows(volts, RATE_HZ).to_frame(),
    "measure": lambda volts: mainsight.measure(volts, RATE_HZ, every=0.2).to_frame(),
    "plot": lambda volts: mainsight.plot(volts, RATE_HZ),
    "sliding_features": lambda volts: mainsight.sliding_features(volts, RATE_HZ, nominal=230),
    "cumulant": lambda volts: mainsight.cumulant(volts, 0, 1, 2),
    "sliding_cumulant": lambda volts: mainsight.sliding_cumulant(volts, 4, 50),
}
OF_EVENTS = {
    "events": lambda path: mainsight.events(path).to_frame(),
    "set_label": label_and_undo,
    "backup": lambda path: mainsight.backup(path, path.with_name("copy.db"), force=True),
}
OF_DAYS = {"trend": mainsight.trend, "intervals": mainsight.intervals, "measure": mainsight.measure}


@pytest.fixture(scope="module")
def arrays():
    """Of one minute and of ten, with a disturbance every 0.8 s."""
    return [np.resize(tour(RATE_HZ, 50) * 325, seconds * RATE_HZ) for seconds in (60, 600)]


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """Stores of 1,000 and of 10,000."""
    paths = []
    for count in 1000, 10_000:
        paths.append(mixed_site(tmp_path_factory.mktemp("events") / "site.db", 30))
        with mainsight.Store(paths[-1]) as store:
            multiply(store, count, waveforms=True)
    return paths


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    """Stores of one week and of ten."""
    folder = tmp_path_factory.mktemp("days")
    return [long_site(folder / f"{count}.db", count * 86_400) for count in (7, 70)]


def cpu_ms(function, given):
    began = time.process_time()
    function(given)
    return 1000 * (time.process_time() - began)


@pytest.mark.parametrize(
    ("inputs", "name", "function"),
    [
        pytest.param(inputs, name, function, id=f"{name} of {inputs}")
        for inputs, table in (("arrays", OF_ARRAYS), ("events", OF_EVENTS), ("days", OF_DAYS))
        for name, function in table.items()
    ],
)
def test_function(request, inputs, name, function):
    pair = request.getfixturevalue(inputs)
    usual, large = (min(cpu_ms(function, given) for _ in range(3)) for given in pair)
    print(f"\n{name} of {inputs}: {usual:.1f} ms, then {large:.1f}: {large / usual:.1f} times")
