"""A quantity is declared on its field of Event or Window. These find each place that lags."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import get_type_hints

import pytest
from msgspec.structs import asdict as struct_dict

from mainsight.cli.event_filter import event_cells
from mainsight.collecting import convert
from mainsight.device import protocol
from mainsight.device.results import event_of, window_of
from mainsight.model.file import choose_model
from mainsight.sensor import results
from mainsight.sensor.results import EVENT_QUANTITIES, WINDOW_QUANTITIES, Source
from mainsight.store.records import StoredEvent, TrendPoint
from mainsight.store.series import SERIES
from mainsight.store.writer import BootWriter
from tests.stores import begin_boot

TESTS = Path(__file__).parent
HEADER = (TESTS.parent / "c_core/sensor/mainsight_results.h").read_text()
MODEL = choose_model(None, 50)


def c_fields(record):
    macro = re.search(rf"#define MAINSIGHT_{record}_FIELDS\(.*?\)(.*?[^\\])\n", HEADER, re.DOTALL)
    return tuple(re.findall(r"\((\w+)\)", macro[1]))


def columns(store, table):
    return {
        name for (name,) in store.database.rows(f"SELECT name FROM pragma_table_info('{table}')")
    }


def test_the_c_records_list_the_fields_of_the_rows_in_order():
    assert c_fields("EVENT") == results.EVENT_FIELDS
    assert c_fields("WINDOW") + results.GROUP_FIELDS == results.WINDOW_FIELDS
    assert re.search(rf"#define MAINSIGHT_GROUPS {results.GROUPS}\b", HEADER)


def test_the_lines_have_every_field_of_the_c_records():
    assert set(c_fields("EVENT")) <= set(protocol.EventLine.__struct_fields__)
    assert set(c_fields("WINDOW")) <= set(protocol.Window.__struct_fields__)


def test_the_store_has_a_column_and_a_field_for_each_quantity(store):
    assert set(EVENT_QUANTITIES) <= columns(store, "events")
    stored, plain = get_type_hints(StoredEvent), get_type_hints(results.Event)
    assert all(stored[name] == plain[name] for name in EVENT_QUANTITIES)
    assert {series.column for series in SERIES} <= columns(store, "trend")
    assert {series.field for series in SERIES} <= set(TrendPoint.__struct_fields__)


def test_the_manual_names_every_column(store):
    page = (TESTS.parent / "docs/store.md").read_text()
    names = columns(store, "events") | columns(store, "trend")
    assert [name for name in names - {"id"} if f"`{name}`" not in page] == []


@pytest.mark.parametrize("quantities", [EVENT_QUANTITIES, WINDOW_QUANTITIES])
def test_a_name_ends_in_its_unit(quantities):
    assert all(name.endswith(quantity.unit.lower()) for name, quantity in quantities.items())


def test_an_event_s_values_reach_the_store_and_its_table_in_their_units(store):
    line = protocol.Event(
        **dict.fromkeys(["boot", "seq", "phase", "id", "start", "flags", "level"], 0),
        type="oscillatory",
        label="oscillatory",
        length=64,
        number=1,
        pieces=(),
        magnitude=16_384,
        kurtosis_max=192,
        kurtosis_min=-64,
        peak=81_920,
        frequency_mhz=812_500,
        jump=-1250,
        count=3,
    )
    expected = {"magnitude_pu": 0.25, "kurtosis_max": 1.5, "kurtosis_min": -0.5, "peak_pu": 1.25}
    expected |= {"frequency_hz": 812.5, "jump_deg": -12.5, "count": 3}
    stored = store.event(begin_boot(store).add_event(convert.measured(line)))
    assert expected.items() <= asdict(event_of(line, MODEL)).items()
    assert expected.items() <= struct_dict(stored).items()
    assert event_cells(stored)[-2:] == ["1.25", "3 times, 812.5 Hz, jump -12.5 deg"]


def test_no_frequency_and_no_jump_are_none_but_a_zero_jump_and_peak_are_values():
    def event(**integers):
        row = dict.fromkeys(results.EVENT_FIELDS, 0) | integers
        return results.to_event(list(row.values()), MODEL, Source())

    assert (event().frequency_hz, event().jump_deg, event().peak_pu) == (None, 0, 0)
    assert event(jump=-32_768).jump_deg is None


@pytest.mark.parametrize(
    ("groups", "labels"),
    [
        (["healthy"] * 5, ("healthy",)),
        (["sag", "unknown", "healthy", "unknown", "notch"], ("sag", "unknown", "notch")),
    ],
)
def test_a_window_lists_each_class_that_is_not_healthy_once(groups, labels):
    row = dict.fromkeys(results.WINDOW_FIELDS, 0)
    row |= dict(zip(results.GROUP_FIELDS, map(MODEL.classes.index, groups), strict=True))
    window = results.to_window([*row.values(), *[0] * len(MODEL.features)], MODEL, Source())
    assert window.labels == labels


@pytest.mark.parametrize(
    ("seconds", "category"), [(0.01, "momentary"), (3, "momentary"), (3.1, "temporary")]
)
def test_ieee_1159_calls_no_interruption_instantaneous(seconds, category):
    assert results.duration_category(seconds, 50, "interruption") == category


def test_lines_of_firmware_0_1_0_are_read_and_stored(store):
    """The released native board wrote them, given a sag to 0.6 pu."""
    lines = (TESTS / "device/version1.jsonl").read_bytes().splitlines()
    hello, window, begun, ended = map(protocol.decode_line, lines)
    assert window_of(window, hello).labels == ("sag",)
    writer = BootWriter(store, convert.boot(hello), 0)
    writer.add_reading(convert.reading(window, hello.window))
    assert writer.add_event(convert.measured(begun)) == writer.add_event(convert.measured(ended))
    for event in *store.events(), event_of(ended, hello):
        assert event.magnitude_pu == pytest.approx(0.6, abs=0.002)
        assert (event.peak_pu, event.frequency_hz, event.jump_deg, event.count) == (
            None,
            None,
            None,
            1,
        )
