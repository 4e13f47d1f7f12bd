import base64
import csv
import re
from datetime import timedelta
from html.parser import HTMLParser

import numpy as np
import pytest
import soundfile

from mainsight.errors import InputError
from mainsight.reporting.from_store import site_of_store
from mainsight.store.filters import Filter
from mainsight.store.labels import set_label
from mainsight.workflows.classify import Settings
from mainsight.workflows.report.run import Output, report_recordings, report_store
from tests.stores import RATE_HZ, STARTED, begin_boot, measured, reading
from tests.tools import run
from tests.web.sites import add_sag, multiply

LABELS = ["<script>alert(1)</script>", "'; DROP TABLE events; --", "=1+1", "{{ 7*7 }} $x^2$ 电机"]


class Page(HTMLParser):
    """Its text, its tags, the cells of each table that has an id, and its pictures."""

    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self.tables, self.links = "", set(), {}, []
        self._in_cell = False
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links += [attributes[key] for key in ("src", "href") if key in attributes]
        if tag == "table":
            self._rows = self.tables[attributes.get("id")] = []
        elif tag == "tr":
            self._rows.append([])
        elif tag == "td":
            self._rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag != "td"

    def handle_data(self, data):
        self.text += data
        if self._in_cell:
            self._rows[-1][-1] += data

    def rows(self, table):
        return [[cell.strip() for cell in row] for row in self.tables[table] if row]

    def pictures(self):
        return [base64.b64decode(link.partition(",")[2]).decode() for link in self.links]


@pytest.fixture
def output(tmp_path):
    return Output(tmp_path / "report.html", table=tmp_path / "all.csv")


def watch(writer, seconds):
    writer.advance(last_sample=round(seconds * RATE_HZ))


def table_of(output):
    with output.table.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_command_reports_a_three_phase_dip_once_in_local_time(store, tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "CET-1")
    writer = begin_boot(store)
    for serial, depth_pu in (1, 0.8), (2, 0.6), (3, 0.75):
        add_sag(writer, serial, depth_pu, at_s=10, channel=f"L{serial}")
    writer.add_event(measured(4, 20, 0.6, type="swell", magnitude_pu=1.15))
    writer.add_reading(reading(5))
    watch(writer, 600)
    done = run("report", store.path, "--title", "Press shop", cwd=tmp_path)
    page = Page(tmp_path / "report.html")
    assert "1 dip and 1 swell were recorded in 10.0 min of watching." in done.stdout
    assert page.rows("judged")[0] == [
        *("2026-03-01 01:00:10.000 CET", "dip", "L1 L2 L3", "100 ms", "60.0 % (138 V)"),
        *("outside", "inside", ""),
    ]
    assert page.rows("judged")[1][5:7] == ["outside", "–"]
    assert np.argwhere(np.array(page.rows("dips"), int)).tolist() == [[2, 0]]
    assert "100 % of the time watched" in page.text and "What limits" not in page.text
    assert len(page.links) == 5  # timeline, trends, two curves, and the dip's waveform
    assert all(link.startswith("data:") for link in page.links)


def test_a_quiet_supply_and_an_unwatched_one_read_differently(store, output):
    assert "Nothing was measured" in report_store(store, output).summary.headline
    assert "0 dips" not in Page(output.path).text
    watch(begin_boot(store), 7200)
    again = Output(output.path, force=True)
    headline = report_store(store, again).summary.headline
    assert headline == "No disturbance was recorded in 2.0 h of watching."
    later = report_store(store, again, since=STARTED + timedelta(days=1))
    assert "Nothing was measured" in later.summary.headline


def test_gaps_reboots_and_lost_events_are_stated(store, output):
    first = begin_boot(store)
    first.add_gap("overflow", 100 * RATE_HZ, 200 * RATE_HZ, lost_events=7)
    first.add_gap("overrun", 150 * RATE_HZ, 250 * RATE_HZ, number=1)
    watch(first, 400)
    watch(begin_boot(store, 500, boot=8), 500)
    summary = report_store(store, output).summary
    page = Page(output.path)
    assert summary.watched_s == pytest.approx(750)
    assert "75 % of the time watched" in page.text and "leave out 7 events" in page.text
    assert [row[2] for row in page.rows("gaps")][-1] == "the board lost power"


def test_a_period_counts_the_time_before_and_after_the_sensor_and_an_outage_in_progress(store):
    writer = begin_boot(store)
    writer.add_event(measured(1, 10))
    writer.add_event(measured(2, 50, 100, type="interruption", magnitude_pu=0))
    writer.add_event(measured(3, 300))
    watch(writer, 400)
    watch(begin_boot(store, device="OTHER"), 50)

    def site(first_s, last_s, **options):
        since, until = (STARTED + timedelta(seconds=s) for s in (first_s, last_s))
        return site_of_store(store, since=since, until=until, **options)

    assert [found.type for found in site(100, 200).phase_events] == ["interruption"]
    wide = site(-100, 900)
    assert wide.end - wide.start == 1000
    assert [wide.watched_s(lane) for lane in wide.gaps] == pytest.approx([400, 50])
    assert not site(0, 400, device="other").phase_events
    with pytest.raises(InputError, match=r"no sensor X\. It has E6605838, OTHER"):
        site(0, 400, device="X")


def test_open_clipped_and_uncalibrated_results_say_so(store, output):
    writer = begin_boot(store)
    writer.add_event(measured(1, magnitude_pu=0.85, flags=["uncalibrated"]))
    writer.add_event(measured(2, type="swell", magnitude_pu=1.15, flags=["clipped"]))
    writer.add_event(measured(3, magnitude_pu=0.85, number=None))
    writer.add_reading(reading(1, calibrated=False))
    watch(writer, 10)
    report_store(store, output)
    page = Page(output.path)
    assert [row[3:] for row in page.rows("judged")] == [
        ["100 ms", "85.0 %", "inside", "inside", "uncalibrated"],
        ["100 ms", "115.0 % (264 V)", "undecided", "–", "clipped"],
        ["≥ 100 ms", "85.0 % (196 V)", "undecided", "undecided", "open"],
    ]
    assert "None is known to have fallen outside" in page.text
    assert "ran uncalibrated" in page.text


def test_pitfall_11_labels_stay_text_in_the_page_and_the_table(store, output):
    writer = begin_boot(store, device=LABELS[0])
    for serial, label in enumerate(LABELS, 1):
        set_label(store, Filter(ids=[writer.add_event(measured(serial))]), label)
    add_sag(writer, 9, type=LABELS[0])
    report_store(store, Output(output.path, LABELS[0], output.table))
    page = Page(output.path)
    assert [row[-1] for row in page.rows("judged")] == LABELS
    assert page.rows("others")[0][1] == LABELS[0]
    assert "script" not in page.tags and "<script" not in "".join(page.pictures())
    cells = [row["labels"] for row in table_of(output)[:4]]
    assert cells[2] == "'=1+1" and [cell.removeprefix("'") for cell in cells] == LABELS


def test_100_000_events_are_all_counted_in_under_5_mb(store, output):
    writer = begin_boot(store)
    for serial, type_ in enumerate(["sag"] * 3 + ["notch"], 1):
        writer.add_event(measured(serial, type=type_))
    multiply(store, 100_000)
    store.database.run(
        "UPDATE events SET start_sample = id * 768000, magnitude_pu = id * 7919 % 9000 / 1e4, "
        "duration_s = 0.01 * (1 + id % 53) * (1 + id % 101), user_label = printf('%.64c', '<')"
    )
    report_store(store, Output(output.path))
    page = Page(output.path)
    assert output.path.stat().st_size < 5e6
    assert sum(int(cell.replace(",", "")) for row in page.rows("dips") for cell in row) == 75_000
    assert "the worst 300 of 75,000" in page.text


def fault(path, depths, rate=6400):
    """Three phases at 0.5 peak, each at its depth for 0.3 s."""
    time_s = np.arange(2 * rate)[:, None] / rate
    gains = np.where((time_s >= 1) & (time_s < 1.3), depths, 1)
    soundfile.write(path, 0.5 * gains * np.sin(2 * np.pi * (50 * time_s - np.arange(3) / 3)), rate)
    return path


def test_recordings_are_reported_and_one_that_cannot_be_read_is_named(tmp_path, output):
    dip, cut = fault(tmp_path / "a.wav", [0.6, 0.8, 1]), fault(tmp_path / "b.wav", [0, 0, 0])
    (tmp_path / "c.wav").write_text("not sound")
    done = report_recordings([dip, cut, dip, tmp_path / "c.wav"], output)
    rows = table_of(output)
    assert [(r["source"], r["kind"], r["phases"], r["itic"]) for r in rows] == [
        ("a.wav", "dip", "ch1 ch2", "outside"),
        ("b.wav", "interruption", "ch1 ch2 ch3", "outside"),
    ]
    assert float(rows[0]["magnitude_pu"]) == pytest.approx(0.6, abs=0.005)
    assert float(rows[0]["duration_s"]) == pytest.approx(0.31, abs=0.015)
    assert re.fullmatch(r"(0\.99|1\.00)\d s", rows[1]["start"])
    text = Page(output.path).text
    assert "c.wav" in done.unread[0] and "1 file could not be used" in text
    assert "nominal voltage was estimated" in text and str(tmp_path) not in text


def test_two_buses_are_judged_apart_even_if_their_channels_share_names(tmp_path, output):
    buses = [soundfile.read(fault(tmp_path / "a.wav", [pu] * 3))[0] for pu in (0.5, 0.8)]
    names, units = ["Ua", "Ub", "Uc"] * 2, ["kV"] * 6
    np.savez(tmp_path / "two.npz", u=np.hstack(buses) * 32.53, rate=6400, names=names, units=units)
    report_recordings([tmp_path / "two.npz"], output)
    sizes = sorted(row[4] for row in Page(output.path).rows("judged"))
    assert sizes == ["50.0 % (5.75 kV)", "80.0 % (9.2 kV)"]


def test_missing_samples_are_not_watched_and_are_no_interruption(tmp_path, output):
    samples = 325.27 * np.sin(np.arange(4 * 6400) * np.pi / 64)
    samples[6400:12800] = np.nan
    np.save(tmp_path / "log.npy", samples)
    done = report_recordings([tmp_path / "log.npy"], output, Settings(nominal=230), rate=6400)
    assert done.summary.headline == "No disturbance was recorded in 3.00 s of watching."
    assert "estimated" not in Page(output.path).text


def test_nothing_is_overwritten_by_accident(store, tmp_path):
    page, recording = tmp_path / "old.html", tmp_path / "log.csv"
    page.write_text("mine")
    recording.write_text("samples")
    with pytest.raises(InputError, match="exists"):
        report_store(store, Output(page))
    with pytest.raises(InputError, match=r"ends in \.html"):
        report_store(store, Output(store.path, force=True))
    with pytest.raises(InputError, match="made from"):
        report_recordings([recording], Output(page, table=recording, force=True))
    assert (page.read_text(), recording.read_text()) == ("mine", "samples")
