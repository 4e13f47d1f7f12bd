import numpy as np
import pytest
from hypothesis import Phase, given, settings
from msgspec.structs import replace

from mainsight.errors import InputError
from mainsight.model.bounds import prove
from mainsight.model.design import SAMPLES_PER_CYCLE, Design
from mainsight.model.sizes import sizes_of
from mainsight.reference.sensor import run_integer
from mainsight.verification.vectors import short
from tests.verification.models import SMALL, accepted_models


def with_filter(**changes):
    return replace(SMALL, filter=replace(SMALL.filter, **changes))


def with_section(**changes):
    first, *rest = SMALL.filter.sections
    return with_filter(sections=(replace(first, **changes), *rest))


def with_cumulant(**changes):
    return replace(SMALL, cumulant=replace(SMALL.cumulant, **changes))


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (with_filter(gain=1 << 20), "biquad.input can reach 2,147,483,648"),
        (with_filter(gain=300_000), "biquad.k1_product1 can reach"),
        (with_section(k2=2 * 2684, k2_bits=20), "biquad.band1 can reach"),
        (with_section(k1=0), "section 1 of its filter is unstable"),
        (with_section(k1=3 << 17), "section 1 of its filter is unstable"),
        (with_section(output_bits=19), "shifts output by -1 bits"),
        (with_section(k1_bits=50), "shifts k1 by 37 bits"),
        (with_section(k2=0), "do not make a filter of order 5"),
        (with_cumulant(limit=65_536), "cumulant.square can reach"),
        (with_cumulant(square_shift=5), "cumulant.power can reach"),
        (with_cumulant(square_shift=0), "shifts squares by 0 bits"),
        (with_cumulant(floor=1), "could divide by zero"),
        (replace(SMALL, design=Design(cumulant_window=100)), "cumulant.power can reach"),
        (
            replace(SMALL, filter=replace(SMALL.filter, gain=2 * SMALL.filter.gain)),
            "would wrap in int32",
        ),
    ],
)
def test_formats_that_would_wrap_are_refused_with_the_reason(model, reason):
    with pytest.raises(InputError, match=reason):
        prove(model)


def test_the_filters_bounds_are_reached_to_within_one_percent():
    peaks = run_integer(SMALL, short(SMALL)[1].codes, SMALL.design.levels[0]).peaks
    for bound in prove(SMALL):
        if bound.name.startswith("biquad"):
            assert 0.99 * bound.worst < peaks[bound.name] <= bound.worst


@pytest.mark.parametrize("line_hz", [50, 60])
def test_the_hand_written_stages_fit_at_every_rate(line_hz):
    slowest, fastest = (line_hz * count for count in SAMPLES_PER_CYCLE)
    for rate_hz in np.geomspace(slowest, fastest, 200).round().astype(int).tolist():
        assert prove(replace(SMALL, design=Design(line_hz, rate_hz)))


@settings(max_examples=12, phases=[Phase.generate])
@given(accepted_models())
def test_no_input_passes_a_bound_and_every_watched_value_has_one(model):
    design, rng = model.design, np.random.default_rng(0)
    holds = rng.geometric(2 / design.frame_samples * 10 ** rng.uniform(-0.5, 1, 400))
    rails = np.repeat(np.arange(holds.size) % 2, holds) * (2 * design.mid_code - 1)
    codes = np.append(np.zeros(design.warmup_samples, int), rails[: 3 * design.window_samples])
    bounds = {bound.name: bound.worst for bound in prove(model)}
    for level in design.levels[0], sizes_of(design).nominal_level:
        peaks = run_integer(model, codes, level).peaks
        always = {name for name in bounds if not name.startswith("burst.")}
        assert always <= peaks.keys() <= bounds.keys()
        assert [name for name in peaks if peaks[name] > bounds[name]] == []
