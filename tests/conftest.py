import os
import signal
import time
from pathlib import Path

import pytest
from hypothesis import settings

from mainsight.store.store import Store

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# One BLAS thread for each test worker: the workers already fill the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A shell's background job ignores Ctrl-C, and so would the commands that tests stop with it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """Other people's recordings, which are not part of the repository."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "recordings").is_dir():
        pytest.skip("the real recordings in ../shared are absent")
    return folder


@pytest.fixture
def zone():
    """Sets the local time zone of this process and its children, from a value of TZ."""
    if not hasattr(time, "tzset"):
        pytest.skip("the time zone cannot be changed here")
    with pytest.MonkeyPatch.context() as patch:
        yield lambda name: (patch.setenv("TZ", name), time.tzset())
    time.tzset()


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "site.db", create=True) as opened:
        yield opened
