"""`generate --with-link`, in firmware that is not ours."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from msgspec.structs import replace
from pytest import approx

import mainsight
from mainsight.device.protocol import Gap, Status, decode_line
from mainsight.errors import InputError, MainsightError
from mainsight.toolchain.compiler import RV32, compiler_command
from tests.adc.wide import model_of
from tests.codegen.test_package import STRICT, call, program
from tests.verification.models import designed

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")

MAINSIGHT = sys.executable, "-m", "mainsight"
LOSSY = """
#include <stdio.h>
#include "ship_link.h"
static uint32_t time_us;
static uint32_t now(void) { return time_us; }
static size_t out(const uint8_t *bytes, size_t count) { /* all or nothing, and fails as write() */
    static unsigned calls;
    return count > 64 || ++calls % 3 == 0 ? (size_t)-1 : fwrite(bytes, 1, count, stdout);
}
static size_t in(uint8_t *bytes, size_t room) { return (void)bytes, (void)room, (size_t)-1; }
void board_init(void) {}
int settings_load(void) { return 0; }
static void play(size_t count) {
    static const ship_code_t frames[2 * 1000];
    ship_link_samples(frames, count);
}
int main(void) {
    const ship_port_t port = {.serial = "A", .send = out, .receive = in, .microseconds = now};
    ship_link_start(&port);
    play(650), ship_link_lost(3), play(1), ship_link_lost(0), play(626);
    ship_link_lost(128), play(64), play(60), ship_link_lost(70), play(126);
    time_us += 1000000;
    play(64);
    for (int i = 0; i < 1000; i++) ship_link_serve();
    return 0;
}
"""


def command(*arguments):
    return call(*MAINSIGHT, *arguments)


def all_of(library):
    return [f"-I{library}/src", *sorted(library.glob("src/**/*.c"))]


@contextmanager
def running(firmware):
    with subprocess.Popen([firmware, f"{firmware}.bin"], stdout=subprocess.PIPE, text=True) as own:
        try:
            yield own.stdout.readline().strip(), own.stdout
        finally:
            own.kill()


def test_the_example_works_with_calibrate_collect_monitor_and_verify(tmp_path):
    library, firmware = tmp_path / "library", tmp_path / "firmware"
    command("generate", "--with-link", "--phases", "3", "--sag", "0.8", "-o", library)
    example = library / "extras/posix/main.c"
    call("gcc", "-O1", *STRICT, example, *all_of(library), "-lm", "-o", firmware)
    volts = [*["--volts", "230"] * 3, "--nominal", "230"]
    with running(firmware) as (port, _):
        for _ in range(5):  # it refuses the half second that has a dip
            done = subprocess.run(
                [*MAINSIGHT, "calibrate", "--port", port, *volts], capture_output=True
            )
            if b"moved by" not in done.stderr:
                break
        assert done.returncode == 0, done.stderr

    with running(firmware) as (port, printed):
        assert re.fullmatch(r"sag on channel [0-5]\n", printed.readline())
        command("collect", "--port", port, "--store", tmp_path / "site.db", "--seconds", "2")
        watched = command("monitor", "--port", port, "--json", "--seconds", "1")
        assert {json.loads(line)["channel"] for line in watched.splitlines()} >= {"L1", "L2", "L3"}
        assert mainsight.verify(on=port, short=True).failures == []
        with mainsight.connect(port) as link:
            assert link.hello.thresholds[0] == round(0.8 * 65_536)
    with mainsight.Store(tmp_path / "site.db") as store:
        first = [event for event in store.events() if event.start_s < 4]
        assert [(e.type, e.magnitude_pu, e.flags) for e in first] == [
            ("sag", approx(0.6, abs=0.005), ())
        ] * 6
        assert all(store.waveforms(event.id) for event in first)
    assert mainsight.verify(library=library, short=True).failures == []


def test_a_wrong_rate_is_told_and_advice_names_no_part_of_our_circuit(tmp_path):
    mainsight.generate(output=tmp_path / "library", with_link=True)
    example, firmware = tmp_path / "library/extras/posix/main.c", tmp_path / "firmware"
    steady = example.read_text().replace("? 0.6", "? 1")
    example.write_text(steady.replace("MAINSIGHT_RATE_HZ", "10000"))
    call("gcc", example, *all_of(tmp_path / "library"), "-lm", "-o", firmware)
    said = r"gives about (10,[012]00|9,[89]\d0) samples/s, and its model is for 12,800"
    with running(firmware) as (port, _):
        with mainsight.connect(port) as link, pytest.raises(MainsightError, match=said):
            mainsight.calibrate(link, [230], 230)
        collect = "collect", "--port", port, "--store", tmp_path / "site.db", "--seconds", "5"
        done = subprocess.run([*MAINSIGHT, *collect], capture_output=True, text=True)
    assert len(re.findall(said, " ".join(done.stderr.split()))) == 1, done.stderr

    example.write_text(steady.replace("0.45 *", "0.15 *"))
    call("gcc", example, *all_of(tmp_path / "library"), "-lm", "-o", firmware)
    with running(firmware) as (port, _), mainsight.connect(port) as link:
        _, [doubt] = mainsight.calibrate(link, [230], 230)
    assert doubt.endswith("Multiply the front end's gain by about 2.9.")  # 900 codes over 307


def test_lost_frames_are_gaps_and_keep_the_time_and_no_name_clashes(tmp_path):
    mainsight.generate(model_of(24), tmp_path / "ship", "ship", with_link=True, phases=2)
    assert all(path.name.startswith("ship") for path in tmp_path.glob("ship/src/**/*.c"))
    main = program(tmp_path, LOSSY, "-Werror", '-DBOARD_NAME="pico"', *all_of(tmp_path / "ship"))
    lines = list(map(decode_line, subprocess.check_output(main).splitlines()))
    gaps = [(line.start, line.length) for line in lines if isinstance(line, Gap)]
    assert gaps == [(640, 64), (1280, 128), (1472, 192)]
    assert [line.samples for line in lines if isinstance(line, Status)][-1] == 1792


def test_the_esp32_example_compiles_for_its_processor_and_needs_only_the_sdk(tmp_path):
    shipped = model_of(12)
    model = designed(replace(shipped.design, rate_hz=12_500), shipped.networks)
    mainsight.generate(model, tmp_path / "library", with_link=True)
    example = tmp_path / "library/extras/esp32c3/main/main.c"
    for header in {*re.findall(r'#include [<"](\S+)[>"]', example.read_text())} - {
        "mainsight_link.h"
    }:
        (tmp_path / header).parent.mkdir(exist_ok=True)
        (tmp_path / header).write_text('#include "esp_idf.h"\n')
    stand_ins = Path(__file__).with_name("esp_idf.h")
    flags = "-O1", "-r", "-Wall", "-Wextra", "-Werror", f"-I{tmp_path}", f"-I{stand_ins.parent}"
    whole = tmp_path / "all.o"
    call(*compiler_command(RV32), *flags, example, *all_of(tmp_path / "library"), "-o", whole)
    symbols = [line.split()[-2:] for line in call("nm", "--extern-only", whole).splitlines()]
    sdk = re.findall(r"(\w+)\(", stand_ins.read_text())
    helper = re.compile(r"mem\w+|__\w+")
    assert all(name in sdk or helper.fullmatch(name) for kind, name in symbols if kind == "U")
    own = {name for kind, name in symbols if kind != "U" and not helper.fullmatch(name)}
    assert {name for name in own if not name.startswith("mainsight_")} == {"app_main"}


def test_the_manuals_port_compiles_as_cpp(tmp_path):
    mainsight.generate(output=tmp_path, with_link=True)
    manual = (Path(__file__).parents[2] / "docs/own-firmware.md").read_text()
    (port,) = re.findall(r"(?s)const mainsight_port_t port = .*?};", manual)
    (tmp_path / "sketch.cpp").write_text(
        '#include "mainsight_link.h"\n'
        "uint32_t random_word(), timer_us();\n"
        "size_t uart_try_write(const uint8_t *, size_t), uart_try_read(uint8_t *, size_t);\n"
        f"void eeprom_read(uint8_t *), eeprom_write(const uint8_t *);\n{port}\n"
    )
    call("g++", "-fsyntax-only", f"-I{tmp_path}/src", tmp_path / "sketch.cpp")


def test_phases_need_the_link(tmp_path):
    with pytest.raises(InputError, match="Give --with-link"):
        mainsight.generate(output=tmp_path, phases=3)
    with pytest.raises(InputError, match="1, 2 or 3 phases, not 4"):
        mainsight.generate(output=tmp_path, with_link=True, phases=4)
