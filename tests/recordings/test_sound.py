import os
import sys

import numpy as np
import pytest
import soundfile

import mainsight
from tests.recordings.saved import mains, sound


@pytest.mark.parametrize("length", [1000, 70_000])
@pytest.mark.parametrize(
    "kind",
    [
        "wav PCM_U8",
        "wav PCM_16",
        "wav PCM_24",
        "wav PCM_32",
        "wav FLOAT",
        "flac PCM_16",
        "flac PCM_24",
    ],
)
def test_samples_are_exactly_those_that_libsndfile_gives(tmp_path, kind, length):
    suffix, subtype = kind.split()
    path = tmp_path / f"noise.{suffix}"
    soundfile.write(path, np.random.default_rng(0).uniform(-1, 1, (length, 2)), 12800, subtype)
    samples = [channel.samples for channel in mainsight.read(path).channels]
    assert np.array_equal(samples, soundfile.read(path)[0].T)


@pytest.mark.parametrize("suffix", ["wav", "rf64", "w64"])
def test_a_file_that_is_cut_short_gives_both_counts(tmp_path, suffix):
    path = sound(tmp_path / f"a.{suffix}", mains())
    assert not mainsight.read(path).warnings
    path.write_bytes(path.read_bytes()[:-2000])
    assert "declares 6400 samples and holds 5400" in mainsight.read(path).warnings[0]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
@pytest.mark.parametrize("seconds", [0.1, 30])
def test_a_name_need_not_be_utf_8(tmp_path, seconds):
    path = sound(tmp_path / "a.wav", mains(seconds)).rename(tmp_path / os.fsdecode(b"S\xfcd.wav"))
    np.testing.assert_allclose(
        1000 * mainsight.read(path).channels[0].samples, mains(seconds), atol=0.1
    )
