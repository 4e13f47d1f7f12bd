import numpy as np
import pandas as pd
import pytest

from mainsight.errors import InputError
from mainsight.recordings.recording import from_array


def channels(frame):
    return {c.name: c.samples.tolist() for c in from_array(frame, 6400).channels}


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_columns_of_times_are_left_out(zone):
    when = pd.date_range("2024-03-14", periods=3, tz=zone)
    frame = pd.DataFrame({"when": when, "age": when - when[0], "Va": [1, 2, 3]})
    assert channels(frame) == {"Va": [1, 2, 3]}


@pytest.mark.parametrize("dtype", ["Float64", "Int16", object])
def test_a_missing_value_is_nan_and_the_frame_is_not_changed(dtype):
    frame = pd.DataFrame({"Va": [1, pd.NA, 3], "Vb": [4, 5, 6]}, dtype=dtype)
    before = frame.copy()
    np.testing.assert_equal(channels(frame), {"Va": [1, np.nan, 3], "Vb": [4, 5, 6]})
    pd.testing.assert_frame_equal(frame, before)


def test_a_column_of_words_is_refused_by_name():
    with pytest.raises(InputError, match="Column 'Vb' must hold numbers"):
        channels(pd.DataFrame({"Va": [1, 2, 3], "Vb": [4, "OVER", 6]}))


@pytest.mark.parametrize(("columns", "names"), [([7, 2], ["7", "2"]), (None, ["ch1", "ch2"])])
def test_numbers_name_the_channels_unless_pandas_gave_them(columns, names):
    assert list(channels(pd.DataFrame(np.ones((3, 2)), columns=columns))) == names
