"""A generated folder in the user's hands: renamed, edited, and built with their own compiler."""

import json
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest

from mainsight.errors import InputError, MainsightError
from mainsight.model.file import choose_model
from mainsight.toolchain.compiler import CORTEX_M4, HOST, RV32
from mainsight.verification.toolchains import Toolchain, link_program
from mainsight.workflows.generate import generate
from mainsight.workflows.verify import verify
from tests.labelled import in_process
from tests.tools import need

MODEL = choose_model(None, 60)
PLAYER = """
#include <stdio.h>
#include "ship_self_test.h"
#include "ship_supply.h"
static void put(ship_replay_t *replay, int64_t value) { printf("%lld ", (long long)value); }
int main(void) {
    static ship_supply_t supply;
    static ship_meter_t meter;
    static uint16_t codes[1 << 16];
    static const uint32_t job[] = {JOB};
    ship_replay_t replay = {&ship_sensor_subject, supply.phases, put, NULL};
    ship_replay_start(&replay, job);
    ship_replay_feed(&replay, codes, fread(codes, 2, 1 << 16, stdin), 64);
    printf("%d %d", ship_meter_self_test(&meter), ship_supply_self_test(&supply));
    return 0;
}
"""


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ship")
    generate(MODEL, folder, "ship")
    return folder


@pytest.fixture
def folder(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "my ship")


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def play(folder, job, codes=b""):
    """What the program above prints: the rows, and then two self-tests' results."""
    sources = {path.name: path.read_text() for path in folder.glob("src/**/*.[ch]")}
    program = link_program(sources | {"main.c": PLAYER.replace("JOB", ", ".join(map(str, job)))})
    return subprocess.check_output(program, input=codes).decode()


def test_the_folders_own_replay_gives_the_exported_answers(folder, tmp_path):
    result = verify(library=folder, short=True, vectors=tmp_path / "vectors")
    assert (result.failures, result.edited, result.model.hash) == ([], [], MODEL.hash)
    [case] = tmp_path.glob("vectors/*-sensor-three-levels")
    job = json.loads((case / "job.json").read_text())["job"]
    printed = play(folder, job, (case / "codes.bin").read_bytes())
    events = np.loadtxt(case / "event.csv", np.int64, delimiter=",", skiprows=1)
    assert len(events) == 3
    assert all(f" 3 {' '.join(map(str, row))} " in printed for row in events)
    assert printed.endswith(" 0 0")


@pytest.mark.parametrize(
    ("file", "old", "new", "kind"),
    [
        (
            "meter/ship_meter_intervals.c",
            "interval.flags = ",
            "interval.flags = 64 ^ ",
            "intervals",
        ),
        ("supply/ship_supply_unbalance.c", "event.peak = ", "event.peak = 1 + ", "begun"),
    ],
)
def test_an_edit_is_found_by_verify_and_by_its_self_test(folder, file, old, new, kind):
    edit(folder / "src" / file, old, new)
    [failure] = verify(library=folder, short=True).failures
    assert f"{kind.replace('begun', 'announced event')}." in failure
    part = file.partition("/")[0]
    number = dict(zip(("meter", "supply"), play(folder, [0] * 16).split(), strict=True))[part]
    table = (folder / f"src/{part}/ship_{part}_self_test.c").read_text()
    assert f"/* {number}: {'meter.' * (part == 'meter')}{kind} */" in table


def test_a_crash_is_a_failure_and_deleted_parts_are_not_played(folder):
    shutil.rmtree(folder / "src/supply")
    shutil.rmtree(folder / "src/meter")
    assert verify(library=folder, short=True).passed
    edit(folder / "src/ship_biquad.c", "filter->output = y;", "*(volatile int *)8 = y;")
    result = verify(library=folder, short=True)
    assert "the C crashed" in result.failures[0]
    assert "rightly" not in result.events_text()


def test_it_says_that_a_link_was_not_checked(folder, tmp_path):
    generate(MODEL, tmp_path / "linked", "ship", with_link=True)
    said = [verify(library=own, short=True).edits_text() for own in (folder, tmp_path / "linked")]
    assert ["src/link was not checked" in text for text in said] == [False, True]
    assert all("as they were generated" in text for text in said)


def test_the_users_compiler_and_flags_build_it_and_are_in_the_report(folder, tmp_path):
    compiler, page = need("arm-none-eabi-gcc"), tmp_path / "report.html"
    flags = "-Os -flto -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Wall -Wextra -Werror -DSKEW=0"
    edit(folder / "src/ship_biquad.c", "filter->output = y;", "filter->output = y + SKEW;")
    options = "--on", "cortex-m4", "--cc", compiler, "--cflags", flags, "--short", "-o", page
    in_process("verify", "--library", folder, *options)
    version = subprocess.check_output([compiler, "-dumpversion"], text=True).strip()
    for wanted in (
        "Passed",
        "my ship",
        "added: ship_biquad.c.",
        version,
        flags,
        "Unicorn 2.",
        "not judged",
    ):
        assert wanted in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("tool", "on", "message"),
    [
        ("arm-none-eabi-gcc", "host", "not for this computer. Give --on cortex-m0plus or --on co"),
        ("riscv64-unknown-elf-gcc", "cortex-m4", "not for cortex-m4. Give --on rv32"),
        ("clang", "cortex-m4", "Use arm-none-eabi-gcc, or tell Clang the processor with --target"),
        ("avr-gcc", "host", "builds for avr.*run the self-test on your chip"),
    ],
)
def test_a_compiler_for_another_processor_is_named(tool, on, message):
    with pytest.raises(InputError, match=message):
        verify(on=on, cc=need(tool))


@pytest.mark.parametrize(
    ("machine", "cpu"),
    [
        ("riscv-none-elf", RV32),  # xPack
        ("riscv32-esp-elf", RV32),
        ("arm-zephyr-eabi", CORTEX_M4),
        ("thumbv7em-unknown-none-eabihf", CORTEX_M4),
        ("arm64-apple-darwin23.4.0", HOST),
        ("riscv64-linux-gnu", HOST),
        ("x86_64-w64-mingw32", HOST),
    ],
)
def test_a_vendors_compiler_is_taken_for_its_processor(machine, cpu):
    Toolchain(cc=(sys.executable, "-c", f"print('{machine}')")).check_builds_for(cpu)


def test_the_compilers_own_words_are_passed_on(folder):
    with pytest.raises(MainsightError, match=r"(?s)could not build.*no-such-flag"):
        verify(library=folder, short=True, cc=need("gcc"), cflags="-fno-such-flag")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": choose_model(None, 50)}, f"generated from model {MODEL.hash}"),
        ({"cc": "no-such-cc"}, "not on the PATH"),
        ({"cflags": "'-O2"}, "cannot be read"),
        ({"cc": shlex.quote(sys.executable), "on": "all"}, "for one processor"),
        ({"vectors": "."}, "not an empty folder"),
        ({"library": "src"}, "does not hold one library"),
    ],
)
def test_a_mistake_is_named(folder, options, message, monkeypatch):
    monkeypatch.chdir(folder)
    with pytest.raises(InputError, match=message):
        verify(**{"library": "."} | options)


def test_a_folder_from_another_release_or_without_its_model_is_refused(folder):
    (folder / "extras/model.json").unlink()
    with pytest.raises(InputError, match=f"Name model {MODEL.hash} with --model"):
        verify(library=folder)
    edit(folder / "library.properties", "version=", "version=9.")
    with pytest.raises(InputError, match="Verify it with that release"):
        verify(MODEL, library=folder)
