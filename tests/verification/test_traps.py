"""Which lines of C the trapping build names, and which it lets pass."""

import subprocess

import pytest

from mainsight.folders import data_folder
from mainsight.verification.casts import with_checked_casts
from mainsight.verification.toolchains import link_program
from mainsight.verification.traps import FLAGS, faults_in

SOURCE = """#include <stdint.h>
volatile int32_t big = INT32_MAX, minus = -1, out;
volatile uint32_t most = UINT32_MAX, four = 4, result;
int16_t table[4], after[4];
int main(void) {
    out = big + 1; // a signed value overflows
    out = big * 2; /* wraps */ // a signed value overflows
    out = big << 4 >> 4; // a signed value overflows
    result = most + 1; // an unsigned value wraps
    result = most << 1; // an unsigned value wraps
    result = most << 8 * four; /* wraps */ // a shift is too far
    result = most + 2; /* wraps */
    out = (int16_t)big; // a value does not fit its new type
    result = (uint32_t)minus; // a value does not fit its new type
    table[0] = big; // a value does not fit its new type
    out = (int8_t)(big >> 24) + (int16_t)-minus * (int)sizeof(int);
    /* Wraps: the mark covers one statement. */
    out = (uint8_t)big +
          (uint8_t)most;
    out = (uint8_t)big; // a value does not fit its new type
    out = table[four]; /* wraps */ // an index is outside its array
    return 0;
}
"""


def test_each_fault_is_named_and_a_mark_excuses_only_a_wrap_or_a_narrowing():
    handlers = (data_folder("c_core") / "replay_program/replay_traps.c").read_text()
    program = link_program({"a.c": with_checked_casts(SOURCE), "b.c": handlers}, flags=FLAGS)
    said = subprocess.run(program, capture_output=True, text=True).stderr
    assert list(faults_in(said, {"a.c": SOURCE})) == [
        f"{line.partition('// ')[2]} at a.c:{number}"
        for number, line in enumerate(SOURCE.splitlines(), 1)
        if "//" in line
    ] + ["a pointer is used outside its variable"]  # which `table[four]` is too


@pytest.mark.parametrize(("index", "faults"), [(3, 0), (4, 1)])
def test_a_pointer_may_not_leave_its_variable(index, faults):
    source = f"""
    volatile int at = {index}, out;
    int main(void) {{ int row[4] = {{at}}, *first = row; out = first[at]; return 0; }}
    """
    handlers = (data_folder("c_core") / "replay_program/replay_traps.c").read_text()
    program = link_program({"a.c": source, "b.c": handlers}, flags=FLAGS)
    said = subprocess.run(program, capture_output=True, text=True).stderr
    assert len(list(faults_in(said, {"a.c": source}))) == faults


@pytest.mark.parametrize(
    ("code", "checked"),
    [
        ("x = (int16_t)a->b[i].c++ + 1;", "x = (int16_t){a->b[i].c++} + 1;"),
        ("x = (uint8_t)(int)-f(a, b);", "x = (uint8_t){(int){-f(a, b)}};"),
        ("return (int)x;", "return (int){x};"),
        ('f("(int)x"); /* (int)x */ g(sizeof(int) * 2, (int *)p);', None),
        ("void (*f)(int); void g(size_t);", None),
    ],
)
def test_a_cast_takes_its_whole_operand_and_nothing_else_is_touched(code, checked):
    assert with_checked_casts(code) == (checked or code)
