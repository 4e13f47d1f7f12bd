import json
import re
import sys
import time

import pytest

from mainsight.cli.app import main
from mainsight.store.store import Store
from tests.stores import RATE_HZ, begin_boot, measured, snapshot


@pytest.fixture
def site(tmp_path):
    with Store(tmp_path / "site.db", create=True) as store, store.database.transaction():
        writer = begin_boot(store)
        writer.add_event(measured(1, magnitude_pu=0.5), "motor start")
        writer.add_event(measured(2, type="swell", channel="L2", magnitude_pu=1.2))
        writer.add_event(measured(3, 7200, 2.0, type="unknown", flags=["clipped"]))
        writer.add_event(snapshot(7300))
        writer.advance(settled=3, last_sample=7400 * RATE_HZ)
        writer.count_lost(5, 7500 * RATE_HZ, "overflow")
    return store.path


@pytest.fixture
def cli(monkeypatch, capsys):
    """The command line in this process, which saves a start-up for each case."""

    def run(*arguments, exit_code=0):
        monkeypatch.setattr(sys, "argv", ["mainsight", *map(str, arguments)])
        with pytest.raises(SystemExit) as done:
            main()
        output = capsys.readouterr()
        assert done.value.code == exit_code, output
        return output

    return run


def listed(cli, *arguments, key="id"):
    return [json.loads(line)[key] for line in cli("events", *arguments, "--json").out.splitlines()]


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ("", [1, 2, 3]),
        ("--last 2", [2, 3]),
        ("--type sag --type swell", [1, 2]),
        ("--channel L2 --device e6605838", [2]),
        ("--label unknown --unlabelled", [3]),
        ("--flag clipped", [3]),
        ("--min-duration 1", [3]),
        ("--max-duration 1 --max-magnitude 0.9", [1]),
        ("--min-magnitude 1.1", [2]),
        ("--since 2026-03-01T01:00Z", [3]),
        ("--until 2026-03-01T02:00+01:00", [1, 2]),
        ("--since 1h", []),
        ("--snapshots", [4]),
    ],
)
def test_each_option_filters(cli, site, options, ids):
    assert listed(cli, site, *options.split()) == ids


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be changed here")
def test_times_are_shown_and_read_in_the_local_zone(cli, site):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EST5")
        time.tzset()
        output = cli(
            "events", site, "--until", "2026-02-28 20:00", "--label", "motor start", "--each"
        )
    time.tzset()
    assert " ".join(output.out.splitlines()[1].split()) == (
        '1 2026-02-28 19:00:01.000-05:00 E6605838 L1 sag 100 ms 0.500 pu - run "motor start"'
    )
    assert "2 more events were counted" in output.err


def test_the_table_shows_whole_disturbances_and_what_was_going_on(cli, store):
    writer = begin_boot(store)
    writer.add_event(measured(1, 1, 500, type="notch", magnitude_pu=0.2))
    writer.add_event(measured(2, 100, magnitude_pu=0.5, peak_pu=1.0, jump_deg=-20.0))
    writer.add_event(measured(3, 300, type="impulsive"))
    writer.add_event(measured(4, 100, type="swell", channel="L2", magnitude_pu=1.3, peak_pu=1.3))
    writer.add_event(measured(5, 100, channel="L3-L1", magnitude_pu=0.8))
    _, row = cli("events", store.path, "--type", "swell").out.splitlines()
    ids, _, *cells = re.split("  +", row)
    assert ids == "2,4-5" and cells == [
        *("E6605838", "dip", "L1", "100 ms", "50.0 % (115 V)", "80.0 %", "423 V", "-20 deg"),
        *("2 sag, 1 swell", "with a swell to 130.0 % for 100 ms; during notching"),
    ]
    assert "latest 2 of 3" in cli("events", store.path, "--last", 2).err


def test_a_short_table_says_what_it_left_out(cli, site):
    assert "latest 1 of 3" in cli("events", site, "--last", 1).err
    assert "no such events" in cli("events", site, "--type", "dip").err


def test_gaps_are_listed_with_their_causes_and_counts(cli, site):
    assert listed(cli, site, "--gaps", key="lost_events") == [2, 0]
    assert listed(cli, site, "--gaps", "--last", 1, key="lost_events") == [0]
    assert listed(cli, site, "--gaps", "--since", "1h", key="cause") == ["unheard"]
    assert "100.0 s  2 " in cli("events", site, "--gaps").out


def test_labels_are_given_cleared_and_undone(cli, site):
    assert cli("label", site, "=1+[red]", "1,", "3-4").out == 'Labelled 3 events "=1+[red]".\n'
    assert '"=1+[red]"' in cli("events", site, "--snapshots").out
    cli("label", site, "pump", "--unlabelled")
    cli("label", site, "--clear", 1)
    assert listed(cli, site, key="user_label") == [None, "pump", "=1+[red]"]
    for _ in range(3):
        cli("label", site, "--undo")
    assert listed(cli, site, key="user_label") == [None] * 3
    assert "no labelling to undo" in cli("label", site, "--undo", exit_code=1).err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("label pump", "Say which events"),
        ("label", "Give a label"),
        ("label motor start 1", "in quotes"),
        ("label 1 pump", "Put the label first"),
        ("label pump 1 99", "no event 99"),
        ("label pump 3-1", "not an event's id"),
        ("label pump 1-99999999999", "Use a filter"),
        ("label pump --type dip", "No event matches"),
        ("label --undo 1", "only the store"),
        ("events --since 01/02/2026", "is not a time"),
        ("events --since 99999999999d", "is not a time"),
        ("events --min-duration nan", "must be a number"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(cli, site, words, message):
    command, *rest = words.split()
    assert message in cli(command, site, *rest, exit_code=2).err
    assert listed(cli, site, key="user_label") == [None] * 3
