"""Commands beside those of 0.1.0, which is taken from the repository's history.

The two run in turn, and the least CPU time of each counts. `-s` prints them.
"""

import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.benchmarks.commands import cpu_s, keeping_bytecode, short_files

FIRST_RELEASE = "bf7383c"

pytestmark = pytest.mark.bench


@pytest.fixture(scope="module")
def checkouts(tmp_path_factory):
    """That of 0.1.0, and this one."""
    first, this = tmp_path_factory.mktemp("first"), Path(__file__).parents[2]
    archive = first / "first.zip"
    if subprocess.run(["git", "archive", "-o", archive, FIRST_RELEASE], cwd=this).returncode:
        pytest.skip("the repository's history is not here")
    with zipfile.ZipFile(archive) as files:
        files.extractall(first)
    return first, this


@pytest.fixture
def race(request, checkouts, tmp_path_factory):
    def race(rounds, *, warm):
        """`rounds` has each round's arguments. If `warm`, the first only fills the caches."""
        taken = {checkout: [] for checkout in checkouts}
        caches = {checkout: tmp_path_factory.mktemp("cache") for checkout in checkouts}
        for arguments in rounds:
            for checkout in checkouts:
                cache = caches[checkout] if warm else tmp_path_factory.mktemp("cache")
                env = keeping_bytecode(request.config) | {
                    "PYTHONPATH": str(checkout / "host"),
                    "MAINSIGHT_CACHE": str(cache),
                    "ZIG_GLOBAL_CACHE_DIR": str(cache / "zig"),  # 0.1.0 would use the user's
                }
                folder = tmp_path_factory.mktemp("run")
                taken[checkout].append(cpu_s(*arguments, env=env, cwd=folder))
        if warm:
            show(f"{request.node.name}, with nothing cached", *(own[0] for own in taken.values()))
        show(request.node.name, *(min(own[warm:]) for own in taken.values()))

    return race


def show(name, first_s, now_s):
    print(f"\n{name}: {now_s:.1f} s beside {first_s:.1f}, {now_s / first_s:.2f} of the time")


def test_classify_on_2000_short_files(race, tmp_path):
    race([("classify", short_files(tmp_path, 2000), "--json")] * 4, warm=True)


def test_train_on_32_short_files(race, tmp_path):
    """Each round has new files, so that its model is not in the cache."""
    folders = [short_files(tmp_path / str(seed), 32, seed) for seed in range(3)]
    for folder in folders:  # a class that the model does not have yet
        (folder / "oscillatory").rename(folder / "capacitor")
    race([("train", folder, "-o", "model.json") for folder in folders], warm=True)


def test_demo_with_nothing_cached(race):
    race([("demo",)] * 2, warm=False)
