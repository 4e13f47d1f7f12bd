import os
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

from mainsight.errors import InputError, MainsightError
from mainsight.store import database
from mainsight.store.store import Store
from tests.stores import begin_boot, measured


def fill(path, count=3):
    with Store(path, create=True) as store, store.database.transaction():
        writer = begin_boot(store)
        for number in range(1, count + 1):
            writer.add_event(measured(number))
    return path


def test_reading_a_missing_store_creates_nothing(tmp_path):
    with pytest.raises(InputError, match=r"absent\.db does not exist"):
        Store(tmp_path / "absent.db")
    assert not list(tmp_path.iterdir())


def test_a_closed_store_is_one_file_whatever_its_name(tmp_path):
    path = fill(tmp_path / "pump #2 100% ü.db")
    with Store(path) as store:
        assert store.count() == 3
    assert list(tmp_path.iterdir()) == [path]
    assert database.is_sqlite(path) and not database.is_sqlite(tmp_path)


@pytest.mark.parametrize("create", [False, True])
@pytest.mark.parametrize("kind", ["text", "one byte", "database"])
def test_a_foreign_file_is_refused_by_name_and_left_alone(tmp_path, kind, create):
    path = tmp_path / "other.db"
    if kind == "database":
        with closing(sqlite3.connect(path)) as other:
            other.execute("CREATE TABLE events (name)")
    else:
        path.write_text("time,volts\n0,230\n" * 100 if kind == "text" else "x")
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"other\.db is not a mainsight store"):
        Store(path, create=create)
    assert path.read_bytes() == before
    assert database.is_sqlite(path) == (kind == "database")


def test_a_newer_store_is_refused_by_name(tmp_path):
    path = fill(tmp_path / "new.db")
    with closing(sqlite3.connect(path)) as other:
        other.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match=r"new\.db is a version 99 store.*Upgrade"):
        Store(path, create=True)


@pytest.mark.parametrize("damage", ["cut short", "overwritten"])
def test_a_damaged_store_is_refused_by_name(tmp_path, damage):
    path = fill(tmp_path / "hurt.db", 2000)
    data = path.read_bytes()
    half = len(data) // 8192 * 4096
    path.write_bytes(data[:half] + (b"" if damage == "cut short" else b"\xff" * (len(data) - half)))
    with pytest.raises(InputError, match=r"hurt\.db is damaged"), Store(path) as store:
        list(store.events())


def test_damage_that_reads_as_nonsense_is_named_too(tmp_path):
    path = fill(tmp_path / "hurt.db")
    with closing(sqlite3.connect(path)) as other, other:
        other.execute("DELETE FROM boots")
    with pytest.raises(InputError, match=r"hurt\.db is damaged"), Store(path) as store:
        list(store.events())


def test_readers_see_whole_commits_while_a_writer_works(store):
    writer = begin_boot(store)
    writer.add_event(measured(1))
    with store.database.transaction():
        writer.add_event(measured(2))
        with Store(store.path) as reader:
            assert reader.count() == 1
    with Store(store.path) as reader:
        half_read = reader.events()
        next(half_read)
        writer.add_event(measured(3))
    assert store.count() == 3


def test_a_locked_store_says_so_and_works_again_afterwards(store, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_S", 0.01)
    with Store(store.path) as second:
        with store.database.transaction(), pytest.raises(MainsightError, match="is locked"):
            begin_boot(second)
        begin_boot(second).add_event(measured(1))
    assert store.count() == 1


def test_a_full_disk_keeps_none_of_the_transaction_and_all_before_it(store):
    writer = begin_boot(store)
    writer.add_event(measured(1))
    store.database.value(f"PRAGMA max_page_count = {store.database.value('PRAGMA page_count')}")
    with pytest.raises(MainsightError, match="disk is full"), store.database.transaction():
        writer.add_waveform(writer.add_event(measured(2)), 0, [1] * 10_000, 707.0)
    assert [event.number for event in store.events()] == [1]
    assert store.database.value("PRAGMA integrity_check") == "ok"


def test_a_store_in_a_read_only_folder_is_read_without_side_files(tmp_path, monkeypatch):
    path = fill(tmp_path / "archive.db")
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anywhere
    with Store(path) as store:
        assert store.count() == 3
        assert list(tmp_path.iterdir()) == [path]
        with pytest.raises(InputError, match="permissions"):
            begin_boot(store)


@pytest.mark.skipif(os.name == "nt", reason="there the share would have to exist")
def test_a_store_on_a_windows_share_is_not_refused_for_its_server(tmp_path, monkeypatch):
    share = PureWindowsPath(r"\\plant\logs\site.db")
    monkeypatch.chdir(tmp_path)  # elsewhere than on Windows, that is a file's name
    monkeypatch.setattr(Path, "resolve", lambda path: share)
    Store("site.db", create=True).close()
    assert [path.name for path in tmp_path.iterdir()] == [str(share)]
