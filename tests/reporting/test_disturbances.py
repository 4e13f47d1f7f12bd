from hypothesis import given
from hypothesis import strategies as st

from mainsight.reporting.disturbances import combine
from mainsight.reporting.site import Finding, Supply

THREE = Supply("A", 3, 50)


def event(channel, start_s, duration_s, pu, type_=None, supply=THREE, flags=()):
    type_ = type_ or ("interruption" if pu < 0.1 else "sag" if pu < 1 else "swell")
    return Finding(supply, channel, type_, "", start_s, start_s, duration_s, pu, 230, flags, None)


def facts(*events):
    return [(one.kind, one.duration_s, one.worst.magnitude_pu) for one in combine(events)]


def test_a_dip_runs_from_the_first_phase_to_the_last_with_the_lowest_voltage():
    phases = event("L1", 1, 0.3, 0.75), event("L2", 1.2, 0.3, 0.72), event("L3", 1.45, 0.2, 0.8)
    assert all(combine([phase])[0].verdicts == ("inside", "inside") for phase in phases)
    (dip,) = combine(phases)
    assert (dip.duration_s, dip.worst.channel, dip.channels) == (0.65, "L2", "L1 L2 L3")
    assert dip.verdicts == ("outside", "outside")


def test_an_earth_fault_is_one_dip_and_one_swell():
    found = facts(event("L1", 1, 0.1, 0.02), event("L2", 1, 0.1, 1.6), event("L3", 1, 0.12, 1.7))
    assert found == [("dip", 0.1, 0.02), ("swell", 0.12, 1.7)]


def test_an_interruption_needs_every_phase_at_once():
    together = [event(f"L{n}", 1 + n / 100, 1, 0) for n in (1, 2, 3)]
    in_turn = [event(f"L{n}", 1 + 0.75 * n, 1, 0) for n in (1, 2, 3)]
    assert facts(*together) == [("interruption", 1.02, 0)]
    assert facts(*in_turn) == [("dip", 2.5, 0)]
    assert facts(event("L1", 1, 1, 0, supply=Supply("B", 1, 50))) == [("interruption", 1, 0)]


def test_other_supplies_and_other_types_stay_apart():
    other = event("L1", 1, 0.1, 0.5, supply=Supply("B", 3, 50))
    spikes = [event(f"L{n}", 1 + n / 1000, 0.0002, 0.3, "impulsive") for n in (1, 2)]
    found = combine([event("L1", 1, 0.1, 0.5), other, *spikes])
    assert [(one.kind, len(one.parts)) for one in found] == [
        *[("dip", 1)] * 2,
        ("impulsive", 2),
    ]
    assert found[2].verdicts == (None, None)


def test_one_open_phase_or_a_clipped_swell_leaves_the_verdict_undecided():
    dip = event("L1", 1, 0.1, 0.85), event("L2", 1, 0.05, 0.85, flags=("open",))
    swell = event("L1", 5, 0.1, 1.15, flags=("clipped",))
    verdicts = [one.verdicts for one in combine([*dip, swell])]
    assert verdicts == [("undecided", "undecided"), ("undecided", None)]


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(1, 9)), min_size=1, max_size=12))
def test_dips_are_the_runs_of_half_cycles_in_which_any_phase_is_low(spans):
    low = {step for start, length in spans for step in range(start, start + length)}
    found = combine(event("L1", start / 100, length / 100, 0.5) for start, length in spans)
    assert len(found) == sum(step - 1 not in low for step in low)
    assert round(100 * sum(one.duration_s for one in found)) == len(low)
