"""The generated library, in the hands of other compilers and build systems."""

import json
import re
import shutil
import subprocess
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from mainsight.model.design import Design
from mainsight.model.file import choose_model
from mainsight.model.rules import network_of
from mainsight.model.stages import stages_of
from mainsight.signals.adc import ideal_codes
from mainsight.training.measure import untrained_model
from mainsight.verification.vectors import built_in
from mainsight.workflows.generate import generate
from tests.tools import missing, need

MODEL = choose_model(None, 50)
GUIDE = (Path(__file__).parents[2] / "docs/c-library.md").read_text(encoding="utf-8")
WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]
STRICT = ["-std=c99", *WARNINGS]
AVR = ["-mmcu=atmega2560", "-Os"]
SELF_TEST = """
#include "mainsight_self_test.h"
int main(void) { static mainsight_t s; return mainsight_self_test(&s); }
"""
LABELS = ['say "hi"', "*/ end /*", "back\\slash\\", "Störung 电压", "??/", "%s", "mainsight_t"]


def call(tool, *arguments, **options):
    done = subprocess.run([need(tool), *map(str, arguments)], capture_output=True, **options)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout.decode()


def units(library):
    return [f"-I{library}/src", *sorted(library.glob("src/*.c"))]


def program(folder, text, *arguments, tool="gcc", name="main.c"):
    (folder / name).write_text(text, encoding="utf-8")
    call(tool, folder / name, *arguments, "-o", folder / "main")
    return str(folder / "main")


def simulate(elf, count=None):
    """The first lines that an ATmega2560 writes to its serial port."""
    command = ["timeout", "120", need("simavr"), "-m", "atmega2560", "-f", "16000000", str(elf)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as simavr:
        with closing(simavr.stderr) as output:
            coloured = (re.search(rb"\x1b\[32m(.*?)\.*$", line) for line in output)
            lines = list(islice((found[1].decode() for found in coloured if found), count))
        simavr.terminate()
    return lines


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries") / "mainsight"
    generate(MODEL, folder)
    return folder


@pytest.fixture(scope="module")
def ship(tmp_path_factory):
    """Another model under another name, with awkward class names."""
    model = choose_model(None, 60)
    shape = model.network("shape")
    first, rest = shape.neurons[: len(LABELS)], shape.neurons[len(LABELS) :]
    named = [replace(neuron, label=label) for neuron, label in zip(first, LABELS, strict=True)]
    model = model.with_networks(network_of("shape", shape.inputs, (*named, *rest)))
    folder = tmp_path_factory.mktemp("ship")
    generate(model, folder, "ship")
    return folder


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_guides_example_builds_without_a_warning_and_prints_what_it_says(
    library, compiler, tmp_path
):
    shutil.copytree(library / "src", tmp_path / "src")  # which needs no other file
    example = re.search(r"```c\n(.*?)```", GUIDE, re.DOTALL)[1]
    built = program(tmp_path, example, *STRICT, "-O2", *units(tmp_path), tool=compiler)
    wave = np.sin(2 * np.pi * (np.arange(12_800) + 0.5) / 256)
    wave[20 * 256 : 30 * 256] *= 0.4
    printed = call(built, input=ideal_codes(wave).tobytes())
    assert printed.startswith("L1: sag, 40 %")
    assert f"it prints `{printed.strip()}`" in GUIDE


def test_the_guide_names_every_call_and_result_field(library):
    headers = [library / f"src/mainsight{name}.h" for name in ("", "_results", "_self_test")]
    supply = re.findall(
        r"(mainsight_supply_\w+)\(", (library / "src/mainsight_supply.h").read_text()
    )
    code = re.sub(r"(?s)/\*.*?\*/", "", "".join(path.read_text() for path in headers))
    calls = re.findall(r"(mainsight_\w+)\(", code)
    fields = re.findall(r"(?m)^    u?int\d+_t ([\w, ]+)", code)
    assert len(calls) >= 10
    for name in [*calls, *supply, *", ".join(fields).split(", ")]:
        assert re.search(rf"`{name}[`(]", GUIDE), name


@pytest.mark.parametrize(
    "design",
    [
        Design(60, 3840, adc_bits=8, order=1, cumulant_window=8),
        Design(50, 51_200, adc_bits=24, order=4, corner_hz=600, cumulant_window=256),
    ],
    ids=["smallest", "largest"],
)
def test_other_designs_build_without_a_warning_and_pass_their_self_test(design, tmp_path):
    generate(untrained_model(design), tmp_path)
    call("clang", *STRICT, "-fsyntax-only", *units(tmp_path))
    call("avr-gcc", *AVR, *STRICT, "-fsyntax-only", *units(tmp_path))
    call(program(tmp_path, SELF_TEST, *STRICT, *units(tmp_path)))


def test_there_is_no_heap_floating_point_or_mutable_global(library, tmp_path):
    flags = ["-mthumb", "-mcpu=cortex-m0plus", "-ffreestanding", "-nostdlib", "-r", *STRICT]
    call("arm-none-eabi-gcc", *flags, *units(library), "-o", tmp_path / "all.o")
    lines = call("arm-none-eabi-nm", tmp_path / "all.o").splitlines()
    symbols = [line.split()[-2:] for line in lines]
    assert {kind for kind, _ in symbols} <= set("TtRrU")  # code, constants, and what it calls
    integer_helper = re.compile(r"mem(cpy|set)|__aeabi_(u?[il]div(mod)?|lmul|lasr|lls[lr])")
    assert all(integer_helper.fullmatch(name) for kind, name in symbols if kind == "U"), symbols
    assert all(name.startswith("mainsight_") for kind, name in symbols if kind in "TR")


def test_worst_case_input_is_clean_under_asan_and_ubsan(library, tmp_path):
    harness = """
    #include <stdio.h>
    #include <stdlib.h>
    #include "mainsight_self_test.h"
    static void count(void *events, const mainsight_event_t *event) {
        *(int *)events += *mainsight_class_name(event->type) != 0;
    }
    int main(void) {
        static uint16_t codes[1 << 20];
        const size_t size = fread(codes, 2, 1 << 20, stdin);
        const uint32_t levels[] = {0, 1, MAINSIGHT_NOMINAL_LEVEL, UINT32_MAX};
        const mainsight_listener_t listener = {.on_event_start = count, .on_event_end = count};
        mainsight_t *sensor = malloc(sizeof *sensor);
        int events = 0, failed = mainsight_self_test(sensor);
        for (size_t i = 0; i < 4; i++) {
            mainsight_init(sensor);
            mainsight_listen(sensor, &listener, &events);
            mainsight_set_level(sensor, levels[i]);
            mainsight_process(sensor, NULL, 0);
            for (size_t at = 0, block = 1; at + block <= size; at += block++) {
                mainsight_process(sensor, codes + at, block);
            }
            mainsight_finish(sensor);
        }
        free(sensor);
        return failed || events == 0;
    }
    """
    checks = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-O1"]
    built = program(tmp_path, harness, *checks, *units(library), tool="clang")
    out_of_range = np.random.default_rng(0).integers(0, 2**16, 20_000, np.uint16)
    codes = np.concatenate([*(vector.codes for vector in built_in(MODEL)), out_of_range])
    # The leak checker needs ptrace, which containers often refuse, and there is no heap to check.
    call(built, input=codes.tobytes(), env={"ASAN_OPTIONS": "detect_leaks=0"})


@pytest.mark.parametrize(
    ("file", "right", "wrong", "stage"),
    [
        ("biquad", r"\.k1 = ", ".k1 = 1 + ", "biquad."),
        ("cumulant", r"SQUARE_SHIFT - 1", "SQUARE_SHIFT - 2", "cumulant."),
        ("classifier", r"(?<=_NOVELTY_KURTOSIS, )-?\d+", "0", "transient."),
    ],
)
def test_the_self_test_names_the_stage_of_a_planted_fault(
    library, tmp_path, file, right, wrong, stage
):
    shutil.copytree(library / "src", tmp_path / "src")
    path = tmp_path / f"src/mainsight_{file}.c"
    path.write_text(re.sub(right, wrong, path.read_text(), count=1))
    number = subprocess.run(program(tmp_path, SELF_TEST, *units(tmp_path))).returncode
    name = stages_of(MODEL)[number - 1].name
    assert name.startswith(stage)
    assert f"/* {number}: {name} */" in (library / "src/mainsight_self_test.c").read_text()


def test_an_atmega2560_gives_the_hosts_windows_and_events(library, tmp_path):
    """The self-test covers the numeric stages. This covers events and the uncalibrated level."""
    angle = 2 * np.pi * np.arange(256) / 256
    sine = 0.8 * np.sin(angle)
    spike = 0.5 * (abs(angle - 1.5) < 0.07)
    waves = [sine, sine + spike, sine + 0.15 * np.sin(5 * angle), 0 * sine, 3 * sine]
    runs = [(0, 9), (1, 1), (0, 16), (2, 20), (0, 16), (3, 3), (4, 3), (0, 3), (0, 0)]

    def table(rows):
        return ", ".join("{" + ", ".join(map(str, row)) + "}" for row in rows)

    data = f"""
    #include <stdint.h>
    const uint16_t cycles[][256] IN_FLASH = {{{table(map(ideal_codes, waves))}}};
    const struct run {{ int cycle, repeats; }} runs[] = {{{table(runs)}}};
    """
    sources = [Path(__file__).with_name("print_results.c"), *units(library)]
    on_host = call(program(tmp_path, data.replace("IN_FLASH", ""), *sources)).splitlines()
    types = {MODEL.classes[int(line.split()[1], 16)] for line in on_host if line[0] == "E"}
    assert types >= {"impulsive", "harmonics", "interruption", "swell"}
    data = data.replace("IN_FLASH", "__attribute__((progmem))")
    elf = program(tmp_path, data, *AVR, *STRICT, *sources, tool="avr-gcc")
    assert simulate(elf) == on_host


def test_the_arduino_examples_run_on_a_mega(library, tmp_path):
    hardware = Path("/usr/share/arduino/hardware")
    if not hardware.is_dir():
        missing("arduino-core-avr is not installed")

    def first_line(example):
        call(
            *("arduino-builder", "-compile", "-fqbn", "arduino:avr:mega:cpu=atmega2560"),
            *("-hardware", hardware, "-hardware", "/usr/share/arduino-builder"),
            *("-tools", hardware, "-libraries", library.parent, "-build-path", tmp_path),
            *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
            library / "examples" / example / f"{example}.ino",
        )
        return simulate(tmp_path / f"{example}.ino.elf", 1)[0]

    assert first_line("SelfTest") == "self-test passed"
    assert re.fullmatch(r"sag: 0\.60 pu for 0\.1[01] s", first_line("Sense"))


def test_two_prefixed_models_share_a_cpp_program_built_by_cmake(library, ship, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.13)
        project(product C CXX)
        add_subdirectory({library.as_posix()} first)
        add_subdirectory({ship.as_posix()} second)
        add_executable(product main.cpp)
        target_compile_options(product PRIVATE -std=c++11 {" ".join(WARNINGS)})
        target_link_libraries(product PRIVATE mainsight::mainsight ship::ship)
    """)
    (tmp_path / "main.cpp").write_text("""
        #include <cstdio>
        #include "mainsight_self_test.h"
        #include "ship_self_test.h"
        int main() {
            static mainsight_t first;
            static ship_t second;
            std::printf("%d %d", MAINSIGHT_RATE_HZ, SHIP_RATE_HZ);
            return mainsight_self_test(&first) || ship_self_test(&second);
        }
    """)
    call("cmake", "-S", tmp_path, "-B", tmp_path / "build")
    call("cmake", "--build", tmp_path / "build")
    assert call(str(tmp_path / "build/product")) == "12800 15360"


def test_a_prefix_reaches_every_file(ship):
    assert json.loads((ship / "library.json").read_text())["headers"] == "ship.h"
    for path in [*ship.glob("src/**/*.[ch]"), *ship.glob("examples/*/*")]:
        text = path.read_text().replace('"mainsight_t",', "")
        assert not re.search(r"(?i)mainsight(_|\.[ch]\b)", path.name + text), path


def test_pitfall_11_a_label_stays_text_in_c(ship, tmp_path):
    harness = """
    #include <stdio.h>
    #include "ship.h"
    int main(void) {
        for (uint16_t i = 0; i < SHIP_CLASS_COUNT; i++) { puts(ship_class_name(i)); }
        return 0;
    }
    """
    names = call(program(tmp_path, harness, *STRICT, *units(ship))).splitlines()
    assert set(names) >= set(LABELS)
