import errno
import io
import secrets
import shutil
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from mainsight.cli.app import main
from mainsight.collecting.held import save_held_events
from mainsight.device import discovery
from mainsight.device.link import Link
from mainsight.device.protocol import Event
from mainsight.device.settings import settings_bytes
from mainsight.errors import InputError, MainsightError
from mainsight.flashing import install
from mainsight.flashing.request import Request
from mainsight.flashing.target import find_target
from mainsight.model.file import choose_model
from mainsight.model.thresholds import Thresholds
from mainsight.store.store import Store
from mainsight.toolchain import boards, image
from mainsight.toolchain.image import build_image
from mainsight.workflows.flash.run import flash
from tests.collecting.running import collecting
from tests.device.native import LEVEL, MODEL, mains, wait_for
from tests.firmware.pico_probe import emulated_board
from tests.tools import need
from tests.workflows.bench import UF2_INFO, Bench, Nucleo, Pico

CALIBRATION = settings_bytes([LEVEL + 7], 230_000)
RELEASED = Path(__file__).parents[1] / "released" / "pico.uf2"


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(install, "PATIENCE_S", 240)
    with Bench(tmp_path, monkeypatch) as bench:
        yield bench


@pytest.fixture
def native_nucleo(monkeypatch):
    """Renode is slow to start, so the same main loop runs on the host behind the ST-Link."""
    load = boards.load_board

    def load_board(name):
        real = load(name)
        if not name.startswith("nucleo"):
            return real
        return replace(
            load("native"), name=name, title=real.title, link=real.link, flash=real.flash
        )

    monkeypatch.setattr(boards, "load_board", load_board)


@pytest.fixture
def nucleo(bench, native_nucleo, monkeypatch):
    """It runs mainsight, and is calibrated."""
    monkeypatch.setattr(discovery, "_LISTEN_S", 60)
    device = Nucleo(bench, f"nucleo{secrets.token_hex(4)}")
    device.run(build_image(device.board, MODEL).path, CALIBRATION)
    return device


@pytest.fixture
def command(monkeypatch, capsys):
    def command(*arguments, exit_code=0):
        monkeypatch.setattr(sys, "argv", ["mainsight", "flash", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = "".join(capsys.readouterr())
        assert ended.value.code == exit_code, printed
        return printed

    return command


def flash_only_board(**options):
    return flash(store="events.db", **options)


def running_pico(bench, name="pico", blocks=()):
    pico = Pico(bench, name)
    pico.run(build_image(pico.board, MODEL).path, CALIBRATION, blocks)
    return pico


def test_a_blank_pico_is_flashed_though_its_drive_vanishes_during_the_copy(bench, command):
    pico = Pico(bench)
    printed = command("--line-hz", 60, "--phases", 3)
    with Link(pico.port) as link:
        assert (link.hello.model, link.hello.phases) == (choose_model(None, 60).hash, 3)
    assert "values equal" in printed
    assert "calibrate --volts MEASURED --volts MEASURED --volts MEASURED" in printed
    assert not Path("mainsight-events.db").exists()


def test_a_blank_pico_2_w_is_told_by_its_drive_and_never_gets_a_picos_image(bench, command):
    emulated_board("pico2-w")
    pico = Pico(bench, board="pico2-w")
    assert "Pico 2: --board pico2" in command("--board", "pico", exit_code=1)
    assert flash_only_board().hello.board == "pico2"
    assert "is a pico2 board" in command("--board", "pico-w", exit_code=2)
    assert pico.boots == 1


def test_a_w_takes_the_name_that_it_is_given_and_keeps_it(bench):
    pico = Pico(bench, board="pico-w")
    pico.run(build_image(boards.load_board("pico"), MODEL).path)
    assert flash_only_board(board="pico-w").hello.board == "pico-w"
    with Link(pico.port) as link:
        assert find_target(None, None, None, None).greeted_as(link.hello.board).board == pico.board


def test_a_running_pico_is_touched_and_keeps_its_events_and_calibration(bench, command):
    pico = running_pico(bench, blocks=[np.atleast_2d(mains(1, [(0.4, 0.1, 0.5)]))])
    bystander = Pico(bench, "bystander")
    with Link(pico.port) as link:
        wait_for(lambda: isinstance(link.read(), Event))
    printed = command("--port", pico.port)
    assert "kept, for 230 V" in printed
    assert (pico.boots, bystander.boots) == (2, 0)
    with Store(Path("mainsight-events.db")) as store:
        [event] = store.events()
        assert event.type == "sag"
        assert store.waveforms(event.id)


def test_a_pico_with_the_released_firmware_is_collected_from_and_flashed(bench, command):
    codes = mains(1.5, [(0.4, 0.1, 0.5), (1, 0.06, 0.3)])
    pico, second_is_due = Pico(bench), threading.Event()

    def blocks():
        yield np.atleast_2d(codes[: 4 * 2560])
        while not second_is_due.is_set():
            yield np.atleast_2d(mains(0.1))
        yield np.atleast_2d(codes[4 * 2560 :])

    pico.run(RELEASED, CALIBRATION, blocks())
    with collecting("mainsight-events.db", pico.port) as job:
        job.stored(1)
    with Link(pico.port) as link:
        assert (link.hello.protocol, link.hello.firmware) == (1, "0.1.0")
        second_is_due.set()
        wait_for(lambda: link.status().events == 2)
    printed = command("--port", pico.port)
    assert "kept, for 230 V" in printed and "now in mainsight-events.db: 1." in printed
    with Link(pico.port) as link:
        assert (link.hello.levels, link.hello.nominal_mv) == ((LEVEL + 7,), 230_000)
        assert link.hello.journal_bytes
    with Store(Path("mainsight-events.db")) as store:
        events = list(store.events())
        assert [(round(e.magnitude_pu, 1), e.flags) for e in events] == [(0.5, ()), (0.3, ())]
        assert all(store.waveforms(event.id) and store.trace(event.id) for event in events)


def test_the_journal_outlasts_a_flash_that_could_not_read_it(bench, command):
    pico = running_pico(bench, blocks=[np.atleast_2d(mains(1, [(0.4, 0.1, 0.5)]))])
    with Link(pico.port) as link:
        wait_for(lambda: not (status := link.status()).sensing and status.samples)
    pico.touch()  # as BOOTSEL does
    command("--line-hz", 60, "--phases", 3)
    with Link(pico.port) as link:
        assert save_held_events(link, Path("later.db")).events == 1
    with Store(Path("later.db")) as store:
        (event,) = store.events()
        assert (event.type, event.flags, event.line_hz) == ("sag", (), 50)
        assert store.waveforms(event.id)


def test_what_is_not_given_stays_as_it_is_on_the_board(nucleo):
    with Link(nucleo.port) as link:
        old = replace(link.hello, line_hz=60, phases=3, thresholds=Thresholds(sag=0.8).fixed()[:4])
    model, phases, thresholds = Request(thresholds={"swell": 1.2}).settle(old)
    assert (model.line_hz, phases) == (60, 3)
    assert thresholds.fixed() == Thresholds(sag=0.8, swell=1.2).fixed()
    assert Request(line_hz=50, phases=1).settle(old)[:2] == (MODEL, 1)
    assert Request().settle(None) == (MODEL, 1, Thresholds())


def test_several_boards_are_listed_and_none_is_touched(bench, command):
    running, blank = running_pico(bench), Pico(bench, "blank")
    printed = command(exit_code=2)
    assert f"--port {running.port}" in printed
    assert f"--drive {blank.drive}" in printed
    assert (running.opened, blank.boots) == (0, 0)


def test_a_port_that_a_collector_holds_is_offered_beside_a_blank_board(bench, command):
    busy, blank = running_pico(bench), Pico(bench, "blank")
    busy.usb = busy.usb | {"product": None}  # as on Windows, so it has to be listened to
    busy.port, busy.refusal = "COM3", errno.EBUSY
    assert f"--drive {blank.drive}" in command(exit_code=2)
    assert "port in use" in command("--port", "COM3", exit_code=1)


def test_on_a_terminal_it_asks_which_board(bench, command, monkeypatch):
    first, second = Pico(bench, "a"), Pico(bench, "b")
    keyboard = io.StringIO("7\n2\n")
    keyboard.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", keyboard)
    assert "Which board?" in command()
    assert (first.boots, second.boots) == (0, 1)


def test_other_drives_are_never_taken_for_a_board(bench, command, tmp_path):
    for name, kind, text in [
        ("RPI-RP2", "vfat", "a memory stick with the same label"),
        ("feather", "msdos", "Board-ID: SAMD21G18A-Feather-v0"),
        ("backup", "ext4", UF2_INFO),
    ]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "INFO_UF2.TXT").write_text(text)
        bench.other_mounts.append((tmp_path / name, kind))
    assert "hold BOOTSEL" in command(exit_code=1)
    assert "nothing was written" in command("--drive", "feather", exit_code=2)
    assert not list(tmp_path.glob("*/*.uf2"))


@pytest.mark.parametrize("kind", ["vfat", "msdos", "lifs", "FAT", "FAT32"])
def test_a_drive_is_found_by_its_files_under_each_systems_name_for_fat(bench, tmp_path, kind):
    (tmp_path / "INFO_UF2.TXT").write_text(UF2_INFO)
    bench.other_mounts.append((tmp_path, kind))
    assert find_target(None, None, None, None).drive.path == tmp_path


def test_the_drive_tells_the_two_nucleos_apart(bench, monkeypatch):
    monkeypatch.setattr(discovery, "_LISTEN_S", 0.01)
    Nucleo(bench, board="nucleo-f411re", code="0740")
    assert find_target(None, None, None, None).board.name == "nucleo-f411re"
    with pytest.raises(MainsightError, match="No board"):
        find_target(boards.load_board("nucleo-f401re"), None, None, None)


def test_two_nucleos_need_both_drive_and_port_named(bench, monkeypatch):
    monkeypatch.setattr(discovery, "_LISTEN_S", 0.01)
    first, second = Nucleo(bench, "a"), Nucleo(bench, "b")
    with pytest.raises(InputError, match="Which port"):
        find_target(None, None, second.drive, None)
    target = find_target(None, second.port, second.drive, None)
    assert (target.port, target.running, first.opened) == (second.port, False, 0)


@pytest.mark.parametrize("denied", ["rb", "wb"])
def test_a_drive_without_permission_says_what_to_do(bench, command, monkeypatch, denied):
    pico, real_open = Pico(bench), Path.open

    def guarded(path, mode="r", *rest, **options):
        if path.parent == pico.drive and mode == denied:
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_open(path, mode, *rest, **options)

    monkeypatch.setattr(Path, "open", guarded)
    assert "mount it as yourself" in command(exit_code=1)


@pytest.mark.parametrize(("refusal", "hint"), [(errno.EACCES, "dialout"), (errno.EBUSY, "in use")])
def test_a_port_that_cannot_be_had_stops_it_even_with_force(bench, command, refusal, hint):
    pico = running_pico(bench)
    pico.port, pico.refusal = "/dev/ttyACM0", refusal
    assert hint in command("--force", exit_code=1)
    assert pico.boots == 1


def test_a_board_that_does_not_answer_is_flashed_only_with_force(bench, command, monkeypatch):
    monkeypatch.setattr("mainsight.device.link._PATIENCE_S", 0.05)
    pico = running_pico(bench)
    pico.halt()
    pico.port = "COM3"
    assert "Add --force" in command(exit_code=1)
    assert "are lost" in command("--force")
    assert pico.boots == 2


def test_a_drive_that_is_not_mounted_after_the_touch_says_how_to_mount_it(bench, monkeypatch):
    monkeypatch.setattr(install, "PATIENCE_S", 0.1)
    running_pico(bench).mounts = False
    with pytest.raises(MainsightError, match="udisksctl mount -b /dev/disk/by-label/RPI-RP2"):
        flash_only_board()


def test_a_cable_pulled_during_the_copy_is_a_failure(bench, monkeypatch):
    monkeypatch.setattr(install, "PATIENCE_S", 0.1)
    pico = Pico(bench)

    def unplug(copied):
        shutil.rmtree(pico.drive)
        raise OSError(errno.ENODEV, "No such device")

    pico.program = unplug
    with pytest.raises(MainsightError, match=r"(?s)went away during the copy.*BOOTSEL"):
        flash_only_board()


def test_a_nucleo_gets_back_the_calibration_that_its_st_link_erased(nucleo):
    flashed = flash_only_board()
    assert nucleo.boots == 2
    assert (flashed.hello.levels, flashed.hello.nominal_mv) == ((LEVEL + 7,), 230_000)
    assert nucleo.emulator.machine.settings == CALIBRATION


def test_fail_txt_is_reported_and_a_second_try_still_restores_the_calibration(nucleo, monkeypatch):
    def fail(copied):
        nucleo.halt()
        (nucleo.drive / "FAIL.TXT").write_text("The interface firmware FAILED to reset the MCU\r\n")

    nucleo.program = fail
    with pytest.raises(MainsightError, match=r"(?s)FAILED to reset the MCU.*CN2"):
        flash_only_board()
    del nucleo.program
    monkeypatch.setattr(discovery, "_LISTEN_S", 2.5)
    flashed = flash_only_board()
    assert (flashed.before, flashed.hello.levels) == (None, (LEVEL + 7,))


def test_a_board_that_never_restarted_is_not_called_flashed(nucleo, monkeypatch):
    monkeypatch.setattr(install, "PATIENCE_S", 0.1)
    nucleo.program = lambda copied: None
    with pytest.raises(MainsightError, match="No new greeting"):
        flash_only_board()


@pytest.mark.parametrize("fault", ["model", "thresholds"])
def test_a_board_that_restarts_with_another_image_is_a_failure(nucleo, fault):
    other = choose_model(None, 60)
    arguments = (other,) if fault == "model" else (MODEL, 1, Thresholds(sag=0.8))
    nucleo.program = lambda copied: nucleo.run(build_image(nucleo.board, *arguments).path)
    message = f"holds model {other.hash}, not {MODEL.hash}" if fault == "model" else "thresholds"
    with pytest.raises(MainsightError, match=message):
        flash_only_board()


def test_an_image_that_computes_wrongly_fails_the_verification(nucleo, monkeypatch):
    sources = image.core_sources(MODEL)
    name = "mainsight_biquad.c"
    k1 = MODEL.filter.sections[0].k1
    assert str(k1) in sources[name]
    sources[name] = sources[name].replace(str(k1), str(k1 + 1))
    monkeypatch.setattr(image, "core_sources", lambda model: sources)
    with pytest.raises(MainsightError, match=r"(?s)verification failed.*biquad"):
        flash_only_board()


def test_a_store_that_cannot_be_written_stops_it_before_the_board_is_erased(nucleo):
    Path("events.db").write_text("not a store")
    with pytest.raises(InputError, match=r"events\.db"):
        flash_only_board()
    assert nucleo.boots == 1


@pytest.mark.soak
def test_a_blank_nucleo_runs_its_real_image_in_renode(bench, monkeypatch):
    need("renode")
    nucleo = Nucleo(bench)
    monkeypatch.setattr(Nucleo, "run", Nucleo.__base__.run)
    assert flash_only_board().hello.board == nucleo.board.name
