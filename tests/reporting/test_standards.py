"""Expected values are the corners of the published curves and the limits of the published table."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mainsight.reporting.standards import CURVES, ITIC, SEMI_F47, dip_cell

SAMPLE_S, STEP_PU = 1 / 12_800, 0.0001


@pytest.mark.parametrize(
    ("curve", "duration_s", "limit_pu"),
    [
        *((ITIC, 0.02, 0.0), (ITIC, 0.5, 0.7), (ITIC, 10, 0.8), (ITIC, 0.5, 1.2)),
        *((SEMI_F47, 0.2, 0.5), (SEMI_F47, 0.5, 0.7), (SEMI_F47, 1, 0.8)),
    ],
)
def test_a_corner_is_inside_and_a_sample_longer_or_a_step_further_is_not(
    curve, duration_s, limit_pu
):
    assert curve.holds(duration_s, limit_pu)
    assert not curve.holds(duration_s + SAMPLE_S, limit_pu)
    if limit_pu:
        assert not curve.holds(duration_s, limit_pu + (STEP_PU if limit_pu > 1 else -STEP_PU))


def test_itic_allows_ten_per_cent_for_ever():
    found = [ITIC.holds(1e6, pu) for pu in (0.8999, 0.9, 1.1, 1.1001)]
    assert found == [False, True, True, False]


@pytest.mark.parametrize(
    ("duration_s", "pu", "itic", "semi"),
    [
        # What Urms(1/2) reads for the test dips of IEC 61000-4-11 at 50 Hz.
        (0.02, 0.7071, "inside", "inside"),
        (0.03, 0.0, "borderline", "outside"),
        (0.21, 0.4, "outside", "outside"),
        (0.51, 0.7, "borderline", "borderline"),
        (5.0, 0.8, "inside", "outside"),
        (0.1, 0.6, "outside", "inside"),
        (0.1, 1.15, "inside", None),
        (0.1, 1.21, "borderline", None),
        (0.53, 1.15, "outside", None),
    ],
)
def test_verdicts(duration_s, pu, itic, semi):
    assert [curve.verdict(duration_s, pu, 50) for curve in (ITIC, SEMI_F47)] == [itic, semi]


def test_an_unfinished_event_is_never_called_inside():
    assert ITIC.verdict(0.1, 0.85, 50, at_least=True) == "undecided"
    assert ITIC.verdict(0.1, 0.695, 50, at_least=True) == "outside"


@given(st.floats(0.005, 100), st.floats(0, 0.9), st.floats(1, 10), st.floats(0, 1))
def test_a_longer_and_deeper_dip_is_never_judged_milder(duration_s, pu, longer, deeper):
    for curve in CURVES:
        assert curve.holds(duration_s, pu) or not curve.holds(duration_s * longer, pu * deeper)


def test_the_dip_tables_rows_hold_their_lower_limit_and_its_columns_their_upper():
    assert dip_cell(0.1, 0.9) is None
    for row, limit in enumerate((0.8, 0.7, 0.4, 0.05)):
        assert [dip_cell(0.1, pu)[0] for pu in (limit, limit - STEP_PU)] == [row, row + 1]
    for column, limit in enumerate((0.2, 0.5, 1, 5, 60)):
        assert [dip_cell(s, 0)[1] for s in (limit, limit + SAMPLE_S)] == [column, column + 1]
    assert dip_cell(1 / 120, 0) == (4, 0)
