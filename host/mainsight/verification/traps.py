"""Runs the C itself with every overflow and narrowing trapped, apart from those marked as meant.

A mark is a comment that starts with the word "wraps". It covers its own line, or else the
statement below it. Nothing excuses a signed overflow, or a bad shift, division or index.
"""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack

from mainsight.errors import MainsightError
from mainsight.model.model import Model
from mainsight.sensor.program import ProgramReplayer
from mainsight.sensor.replay import Tables
from mainsight.toolchain.compiler import HOST, Compiler, Sources
from mainsight.verification.builds import Build
from mainsight.verification.cases import Case
from mainsight.verification.casts import with_checked_casts
from mainsight.verification.library import Library
from mainsight.verification.target import TRAPS, Difference, Exactness
from mainsight.verification.toolchains import Toolchain

_CHECKS = (
    "signed-integer-overflow,unsigned-integer-overflow,shift-base,shift-exponent,"
    "unsigned-shift-base,integer-divide-by-zero,array-bounds,local-bounds,"
    "implicit-signed-integer-truncation,"
    "implicit-unsigned-integer-truncation,implicit-integer-sign-change"
)
# Passed straight to Clang, or zig would link its own handlers, which stop at the first.
_SANITIZE = "-Xclang", f"-fsanitize={_CHECKS}", "-Xclang", f"-fsanitize-recover={_CHECKS}"
# A variable that is never set holds a pattern, and a struct's last array has its stated size.
FLAGS = ("-O1", "-ftrivial-auto-var-init=pattern", "-fstrict-flex-arrays=3", *_SANITIZE)
_MOST_NAMED = 4
_REPORT = re.compile(r"(?m)^trap (\w+) (?:.*[/\\])?(.+) (\d+)\s*$")
_STRAY_POINTER = "trap pointer"  # Clang does not say where
_FAULTS = {
    "wrap": "an unsigned value wraps",
    "narrowing": "a value does not fit its new type",
    "overflow": "a signed value overflows",
    "shift": "a shift is too far",
    "division": "a division has no result",
    "index": "an index is outside its array",
}
_MARK = re.compile(r"(?ms)^([^\n]*?)/\* [Ww]raps\b.*?\*/")


class Traps(Build):
    """It runs on this computer, but takes the branches that are written for a Cortex-M0+."""

    def __init__(self, model: Model, library: Library, users: Toolchain, stack: ExitStack) -> None:
        toolchain, self._sources = Toolchain(Compiler.ZIG, (), users.definitions), library.sources
        checked = {name: _checked(name, text) for name, text in self._sources.items()}
        try:
            program = toolchain.link(checked | library.harness(HOST), HOST, stack, FLAGS)
        except MainsightError as error:
            raise MainsightError(
                "The traps need C that builds for this computer too; --no-traps leaves them "
                f"out. {error}"
            ) from None
        self._program = ProgramReplayer(model, program, stack)
        described = toolchain.describe(HOST, ["-O1", f"-fsanitize={_CHECKS}"])
        super().__init__(TRAPS, self._program, *described)
        self.subjects, self._playing = set(library.subjects), ""
        self._worker, self._plays = ThreadPoolExecutor(1), list[Future[None]]()
        stack.callback(self._worker.shutdown, cancel_futures=True)

    def play(self, case: Case, logic: Tables) -> None:
        """Its process works while the reference does the next case."""
        self._plays.append(self._worker.submit(super().play, case, logic))

    def finish(self) -> Exactness:
        for play in self._plays:
            play.result()
        return super().finish()

    def blocks_for(self, case: Case) -> tuple[int, ...]:
        self._playing = case.name
        return (self.model.design.frame_samples,)

    def attempt(self, check: Callable[[], Difference | None]) -> None:
        """A trap says where a fault is, so it is named before the difference or crash it causes."""
        if self.passed:
            self._playing = "every neuron"
            super().attempt(check)
            trapped = faults_in(self._program.news(), self._sources)
            if faults := list(dict.fromkeys(trapped))[:_MOST_NAMED]:
                self.difference, self.problem = None, f'{"; ".join(faults)}, on "{self._playing}"'


def faults_in(said: str, sources: Sources) -> Iterator[str]:
    """Those of `sources` that replay_traps.c has reported, and that no mark excuses."""
    for kind, name, line in _REPORT.findall(said):
        if name in sources and not (
            kind in ("wrap", "narrowing") and int(line) in _marked_lines(sources[name])
        ):
            yield f"{_FAULTS[kind]} at {name}:{line}"
    if _STRAY_POINTER in said:
        yield "a pointer is used outside its variable"


def _marked_lines(source: str) -> set[int]:
    lines: set[int] = set()
    for mark in _MARK.finditer(source):
        end = mark.end()
        if not mark[1].strip() and (statement := re.compile(r";|\) \{").search(source, end)):
            end = statement.start()
        lines.update(range(source.count("\n", 0, mark.start()) + 1, source.count("\n", 0, end) + 2))
    return lines


def _checked(name: str, source: str) -> str:
    """The probe only copies bits. The host's own branches are compared bit for bit in any case."""
    source = re.sub(r"defined\(__(thumb|SSE2|aarch64)__\)", lambda m: "01"[m[1] == "thumb"], source)
    return source if name.endswith("_probe.c") else with_checked_casts(source)
