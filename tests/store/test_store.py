from datetime import timedelta

import pytest

from mainsight.errors import InputError
from mainsight.store.filters import EVENTS_AND_SNAPSHOTS, Filter
from mainsight.store.labels import set_label
from mainsight.store.records import training_label
from mainsight.store.writer import ClockSegment
from tests.stores import RATE_HZ, STARTED, WARMUP, begin_boot, measured, snapshot


def after(seconds):
    return STARTED + timedelta(seconds=seconds)


def test_an_event_comes_back_with_its_waveforms_and_trace(store):
    writer = begin_boot(store)
    event_id = writer.add_event(measured(1, 2.1, 0.5, flags=["clipped"]), "motor start")
    writer.add_waveform(event_id, WARMUP + 2 * RATE_HZ, [7, 8], 707.5)
    writer.add_waveform(event_id, WARMUP + RATE_HZ, [0, 4095, 2048], 707.5)
    writer.add_trace(event_id, WARMUP, 256, [0.5, 0.25], [1.0, 0.75])
    event = store.event(event_id)
    assert (event.time, event.start_s, event.duration_s) == (after(2.1), 2.0, 0.5)
    assert (event.device, event.boot, event.channel, event.number) == ("E6605838", 7, "L1", 1)
    assert (event.label, event.run_label, event.user_label) == ("sag", "motor start", None)
    assert (event.flags, event.nominal_volts) == (("clipped",), 230)
    pieces = [(w.start_s, w.codes.tolist(), w.level) for w in store.waveforms(event_id)]
    assert pieces == [(1.0, [0, 4095, 2048], 707.5), (2.0, [7, 8], 707.5)]
    trace = store.trace(event_id)
    assert (trace.start_s, trace.step_s, trace.low_pu.tolist()) == (0, 0.02, [0.5, 0.25])
    with pytest.raises(InputError, match="no event 99"):
        store.event(99)


def test_an_announced_event_is_listed_as_open_and_completed_in_place(store):
    writer = begin_boot(store)
    announced = measured(1, number=None)
    event_id = writer.add_event(announced, "first run")
    writer.add_event(measured(1, duration_s=50, number=None))
    writer.add_event(announced)
    assert [(e.flags, e.duration_s) for e in store.events()] == [(("open",), 50)]
    set_label(store, Filter(), "pump")
    for repeat in (measured(1, duration_s=49, type="interruption"), announced) * 2:
        assert begin_boot(store, after_s=999).add_event(repeat, "second run") == event_id
    (event,) = store.events()
    assert (event.type, event.duration_s, event.flags) == ("interruption", 49, ())
    assert (event.user_label, event.run_label, event.time) == ("pump", "first run", after(1))


@pytest.mark.parametrize(
    ("chosen", "ids"),
    [
        (Filter(), [1, 2, 3, 5]),
        (EVENTS_AND_SNAPSHOTS, [1, 2, 3, 4, 5]),
        (Filter(snapshots=True), [4]),
        (Filter(ids=[]), []),
        (Filter(ids=range(2, 100_000)), [2, 3, 5]),
        (Filter(types=["swell", "notch"]), [2, 3]),
        (Filter(device="b2"), [5]),
        (Filter(channel="l2"), [2]),
        (Filter(label="unknown"), [5]),
        (Filter(label="motor"), [1, 3]),
        (Filter(label="' OR 1 --"), []),
        (Filter(labelled=False), [1, 2, 5]),
        (Filter(flag="open"), [3]),
        (Filter(flag="clip"), []),
        (Filter(since=after(2), until=after(3)), [2]),
        (Filter(min_duration_s=1, min_magnitude_pu=1.1), [2]),
        (Filter(max_duration_s=0.1, max_magnitude_pu=0.2), [3]),
        (Filter(max_magnitude_pu=0), []),
    ],
)
def test_filters_choose_and_count_the_same_events(store, chosen, ids):
    writer = begin_boot(store)
    writer.add_event(measured(1), "motor")
    writer.add_event(measured(2, duration_s=1, type="swell", channel="L2", magnitude_pu=1.2))
    writer.add_event(measured(3, type="notch", magnitude_pu=0.2, flags=["clipped", "open"]))
    writer.add_event(snapshot(4))
    begin_boot(store, device="B2").add_event(measured(1, 5, label="unknown"))
    set_label(store, Filter(ids=[3]), "motor")
    assert [event.id for event in store.events(chosen)] == ids
    assert store.count(chosen) == sum(store.tally("type", chosen).values()) == len(ids)


def test_pages_follow_time_and_doubtful_events_can_come_first(store):
    writer = begin_boot(store)
    for number, label in [(3, "sag"), (1, "notch"), (4, "unknown"), (2, "unknown")]:
        writer.add_event(measured(number, label=label))
    set_label(store, Filter(ids=[3]), "seen")

    def numbers(**options):
        return [event.number for event in store.events(**options)]

    assert numbers(limit=2, offset=1) == [2, 3]
    assert numbers(order="newest", offset=1) == [3, 2, 1]
    assert numbers(order="doubtful") == [2, 1, 3, 4]


def test_an_event_trains_under_what_a_person_said(store):
    writer = begin_boot(store)
    writer.add_event(measured(1))
    writer.add_event(measured(2), "run")
    writer.add_event(measured(3), "run")
    writer.add_event(snapshot(4))
    writer.add_event(snapshot(5, type="harmonics"))
    set_label(store, Filter(ids=[3]), "mine")
    labels = [training_label(event) for event in store.events(EVENTS_AND_SNAPSHOTS)]
    assert labels == [None, "run", "mine", "healthy", None]


def test_a_new_stretch_of_clock_moves_only_the_events_in_it(store):
    writer = begin_boot(store)
    for number in (1, 20):
        writer.add_event(measured(number))
    writer.set_clock(ClockSegment(10 * RATE_HZ, after(100).timestamp(), 2 / RATE_HZ))
    assert [event.time for event in store.events()] == [after(1), after(120)]
