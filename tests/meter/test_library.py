"""The meter in `verify`, and in the generated library under other compilers."""

import re

import numpy as np
import pytest

import mainsight
from mainsight.codegen.library import library_sources
from mainsight.codegen.meter import meter_sources
from mainsight.model.file import choose_model
from mainsight.signals.adc import ideal_codes
from mainsight.verification.vectors import built_in
from tests.codegen.test_package import AVR, STRICT, call, program, simulate
from tests.manual import blocks_of, text_of
from tests.meter.supplies import clock, mains

MODEL = choose_model(None, 50)
(EXAMPLE,) = blocks_of("docs/measuring.md", "c")

# Every result of 3 s of a distorted sawtooth that flickers, folded into a number for each interval.
DIGEST = r"""
#include <stdio.h>
#include "mainsight_meter.h"
#ifdef __AVR__
#include <avr/io.h>
static int put(char c, FILE *file) {
    (void)file;
    while (!(UCSR0A & _BV(UDRE0))) {}
    UDR0 = (uint8_t)c;
    return 0;
}
#endif
static uint32_t digest;
static mainsight_phasor_t phases[3];
static void fold(uint64_t value) { digest = digest * 31 + (uint32_t)value; }
static void on_window(void *context, const mainsight_meter_window_t *window) {
    mainsight_sequences_t sums = {0, 0, 0, 0};
    (void)context;
    phases[2] = phases[1], phases[1] = phases[0], phases[0] = window->fundamental;
    phases[1].crest += phases[1].period / 3, phases[2].crest += phases[2].period / 3;
    mainsight_wiring_t wiring = {MAINSIGHT_WIRING_EXPECTED, 0, false, 0};
    mainsight_sequences_add(&sums, &wiring, phases);
    fold(mainsight_balance_of(&sums).negative);
}
static void on_interval(void *context, const mainsight_interval_t *interval) {
    (void)context;
#define FOLD(field) fold(interval->field);
    MAINSIGHT_INTERVAL_FIELDS(FOLD)
    for (int order = 0; order < MAINSIGHT_ORDERS; order++) FOLD(distortion.harmonics[order])
    FOLD(distortion.interharmonics)
    printf("%lx %d\n", (unsigned long)digest, interval->pst != MAINSIGHT_UNMEASURED);
}
int main(void) {
    static const mainsight_meter_listener_t listener = {NULL, on_window, NULL, on_interval};
    static mainsight_meter_t meter;
#ifdef __AVR__
    static FILE out = FDEV_SETUP_STREAM(put, NULL, _FDEV_SETUP_WRITE);
    UCSR0B = _BV(TXEN0), stdout = &out;
#endif
    mainsight_meter_init(&meter);
    mainsight_meter_listen(&meter, &listener, NULL);
    mainsight_meter_schedule(&meter, 12800, 12800);
    for (uint32_t i = 0; i < UINT32_C(38400); i++) {
        const uint16_t code = (uint16_t)(600 + (i * 258 & 0xFFFF) / (22 + (i >> 10 & 1)));
        mainsight_meter_process(&meter, &code, 1);
    }
    return 0;
}
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries") / "mainsight"
    mainsight.generate(MODEL, folder)
    return folder


def meter_units(library):
    own = (path for path in library.glob("src/meter/mainsight_meter*.c") if "test" not in path.name)
    return [f"-I{library}/src", library / "src/mainsight_fixed.c", *own]


def test_the_guide_s_example_needs_no_sensor_and_prints_the_thd(library, tmp_path):
    built = program(tmp_path, EXAMPLE, *STRICT, "-O2", *meter_units(library))
    codes = ideal_codes(mains(clock(1, 12_800), 50, {5: 0.065}))
    assert call(built, input=codes.tobytes()) == "L1: THD 6.5 %\n"


def test_the_guide_names_every_call(library):
    code = re.sub(r"(?s)/\*.*?\*/", "", (library / "src/mainsight_meter.h").read_text())
    calls = re.findall(r"(mainsight_\w+)\(", code)
    assert len(calls) > 10
    assert [name for name in calls if f"`{name}`" not in text_of("docs/measuring.md")] == []


def test_it_has_no_heap_floating_point_or_mutable_global(library, tmp_path):
    flags = ["-mthumb", "-mcpu=cortex-m0plus", "-ffreestanding", "-nostdlib", "-r", *STRICT]
    call("arm-none-eabi-gcc", *flags, *meter_units(library), "-o", tmp_path / "all.o")
    symbols = re.findall(r"(\w) (\S+)\n", call("arm-none-eabi-nm", tmp_path / "all.o"))
    assert {kind for kind, _ in symbols} == set("TtRrU")
    helper = re.compile(r"mem(cpy|set)|__aeabi_(u?[il]div(mod)?|lmul|lasr|lls[lr])")
    assert [name for kind, name in symbols if kind == "U" and not helper.fullmatch(name)] == []


def test_worst_case_input_is_clean_under_asan_and_ubsan(library, tmp_path):
    flags = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    built = program(tmp_path, EXAMPLE, *flags, *meter_units(library))
    codes = np.concatenate([vector.codes for vector in built_in(MODEL)] * 2)
    codes[::50_001] = 2**16 - 1
    assert call(built, input=codes.tobytes()).startswith("L1: THD")


def test_a_higher_frequency_may_be_expected_in_the_middle_of_a_slice(library, tmp_path):
    """At 42 Hz a slice is 19 samples long, and at 60 Hz it would have ended after 13."""
    source = r"""
    #include "mainsight_meter.h"
    int main(void) {
        static mainsight_meter_t meter;
        static const mainsight_code_t codes[5000];
        for (size_t before = 1; before < 64; before++) {
            mainsight_meter_init(&meter);
            mainsight_meter_expect(&meter, 42000000);
            mainsight_meter_process(&meter, codes, before);
            mainsight_meter_expect(&meter, 60000000);
            mainsight_meter_process(&meter, codes, 5000);
            if (meter.position != before + 5000) return 1;
        }
        return 0;
    }
    """
    assert call(program(tmp_path, source, "-fsanitize=address", *meter_units(library))) == ""


def test_a_16_bit_int_gives_the_host_s_results(library, tmp_path):
    on_host = call(program(tmp_path, DIGEST, *meter_units(library))).splitlines()
    assert [line[-1] for line in on_host] == ["0", "0", "1"]
    elf = program(tmp_path, DIGEST, *AVR, *STRICT, *meter_units(library), tool="avr-gcc")
    assert simulate(elf, 3) == on_host


@pytest.mark.parametrize(
    ("name", "right", "wrong", "stage"),
    [
        ("spectrum", "POINTS - order", "POINTS - order - 1", "meter.windows.order_"),
        ("flicker", "{1, 9420}", "{1, 9520}", "meter.intervals.pst"),
        ("balance", "HALF_ROOT_3 14189", "HALF_ROOT_3 14199", "supply.negative"),
    ],
)
def test_verify_names_a_planted_fault(name, right, wrong, stage):
    file = f"mainsight_meter_{name}.c"
    sources = library_sources(MODEL) | meter_sources(MODEL.design)
    sources[file] = sources[file].replace(right, wrong)
    (failure,) = mainsight.verify(MODEL, sources=sources, traps=False).failures
    assert failure.startswith(f"host: {stage}")
