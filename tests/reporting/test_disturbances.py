from hypothesis import given
from hypothesis import strategies as st

from mainsight.reporting.disturbances import combine
from mainsight.reporting.site import PhaseEvent, Supply

THREE = Supply("A", 3, 50)


def event(channel, start_s, duration_s, pu, type_=None, supply=THREE, flags=()):
    type_ = type_ or ("interruption" if pu < 0.1 else "sag" if pu < 1 else "swell")
    return PhaseEvent(
        supply, channel, type_, "", start_s, start_s, duration_s, pu, 230, flags, None
    )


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


def test_a_dropout_in_a_brownout_is_a_disturbance_of_its_own():
    brownout = [event(f"L{n}", 1, 25, 0.85) for n in (1, 2, 3)]
    dropout = [event(f"L{n}", 10, 0.04, 0.02) for n in (1, 2, 3)]
    assert facts(*brownout, *dropout) == [("dip", 25, 0.85), ("interruption", 0.04, 0.02)]
    assert facts(*brownout, dropout[0]) == [("dip", 25, 0.85), ("dip", 0.04, 0.02)]


def test_a_phase_that_has_only_the_inner_event_joins_it():
    faded = event("L1", 1, 1.3, 0.4), event("L1", 1.3, 1, 0)
    plain = event("L2", 1.28, 1.02, 0), event("L3", 1.28, 1.02, 0)
    assert facts(*faded, *plain) == [("dip", 1.3, 0.4), ("interruption", 1.02, 0)]


def test_events_nest_to_any_depth():
    nested = event("L1", 0, 60, 0.85), event("L1", 10, 20, 0.6), event("L1", 15, 0.1, 0.3)
    assert facts(*nested) == [("dip", 60, 0.85), ("dip", 20, 0.6), ("dip", 0.1, 0.3)]


def test_the_worst_frequency_is_the_farthest_from_nominal():
    slow = [event(f"L{n}", 1, 5, pu, "frequency") for n, pu in enumerate([0.9, 0.88], 1)]
    far, near = combine([*slow, event("L1", 20, 5, 1.05, "frequency")])
    assert far.worst.magnitude_pu == 0.88
    assert far.severity() > near.severity()


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(1, 9)), min_size=1, max_size=12))
def test_dips_are_the_runs_of_half_cycles_in_which_any_phase_is_low(spans):
    low = {step for start, length in spans for step in range(start, start + length)}
    found = combine(event(f"V{n}", at / 100, span / 100, 0.5) for n, (at, span) in enumerate(spans))
    assert len(found) == sum(step - 1 not in low for step in low)
    assert round(100 * sum(one.duration_s for one in found)) == len(low)
