"""Builds a library with its replay: by zig, by GCC, or by the user's own compiler and flags."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path

from mainsight.errors import InputError, MainsightError
from mainsight.folders import cache_folder, data_folder, read_folder
from mainsight.toolchain.compiler import (
    CORTEX_M0PLUS,
    CORTEX_M4,
    HOST,
    RV32,
    Compiler,
    Cpu,
    Sources,
    build,
    compiler_command,
)
from mainsight.toolchain.unicorn_runner import link_bare

_PROGRAM = "replay.exe" if sys.platform == "win32" else "replay"
_DEFINING = ("-D", "-U", "-I", "-include", "-isystem")
# What a compiler builds for, by its own name for that. Any other is taken for this computer.
_MACHINES = {
    r"(arm(?!64)|thumb).*": (CORTEX_M0PLUS, CORTEX_M4),
    r"riscv32.*|riscv.*-(elf|embed)": (RV32,),
    r"avr|.*-(elf|eabi)": (),
}


@dataclass(frozen=True)
class Toolchain:
    """`cc` is the user's compiler, which stands in for `compiler`."""

    compiler: Compiler = Compiler.ZIG
    cc: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()

    @classmethod
    def of(cls, compiler: str, cc: str | None, flags: str | None) -> "Toolchain":
        """The last two are as typed in a shell."""
        try:
            command, words = (
                shlex.split(text or "", posix=os.name != "nt") for text in (cc, flags)
            )
        except ValueError as error:
            raise InputError(f"--cc or --cflags cannot be read: {error}.") from None
        if command and not shutil.which(command[0]):
            raise InputError(f"The compiler {command[0]} is not on the PATH.")
        return cls(Compiler(compiler), tuple(command), tuple(words))

    @property
    def is_users(self) -> bool:
        return bool(self.cc or self.flags)

    @property
    def definitions(self) -> tuple[str, ...]:
        """The flags that are for the preprocessor, which any compiler takes."""
        return tuple(
            flag
            for before, flag in pairwise(("", *self.flags))
            if flag.startswith(_DEFINING) or before in _DEFINING
        )

    def check_builds_for(self, cpu: Cpu) -> None:
        """A compiler for another processor fails in its linker, or builds what cannot run."""
        machine = _first_line(*self.cc, *self.flags, "-dumpmachine") if self.cc else ""
        cpus = next((own for name, own in _MACHINES.items() if re.fullmatch(name, machine)), [HOST])
        if cpu in cpus or not machine:
            return
        advice = "Give " + " or ".join(f"--on {own.name}" for own in cpus)
        if not cpus:
            advice = "verify cannot run that: run the self-test on your chip, or use --on PORT"
        elif HOST in cpus:
            advice = f"Use {cpu.gcc_command[0]}, or tell Clang the processor with --target"
        wanted = "this computer" if cpu == HOST else cpu.name
        raise InputError(f"{self._name} builds for {machine}, and not for {wanted}. {advice}.")

    def describe(self, cpu: Cpu, more: Sequence[str] = ()) -> tuple[str, str]:
        """The compiler's name and version, and its flags."""
        command = self._command(cpu, more)
        words = len(self.cc) or (2 if self.compiler is Compiler.ZIG else 1)
        name = f"zig {version('ziglang')}" if words == 2 and not self.cc else self._name
        return f"{name} ({_first_line(*command[:words], '--version')})", shlex.join(command[words:])

    def link(self, sources: Sources, cpu: Cpu, stack: ExitStack, more: Sequence[str] = ()) -> Path:
        """A program for this computer, or an ELF file for Unicorn. It lasts as long as `stack`."""
        if self.is_users:
            return self._link_afresh(sources, cpu, stack, more)
        if cpu == HOST:
            return link_program(sources, self.compiler, more)
        return link_bare(sources, cpu, self.compiler, more)

    @property
    def _name(self) -> str:
        return shlex.join(self.cc) or self.compiler

    def _command(self, cpu: Cpu, more: Sequence[str]) -> list[str]:
        """The user's flags come last, so that they win."""
        start = (
            [*self.cc, *cpu.gcc_command[1:]] if self.cc else compiler_command(cpu, self.compiler)
        )
        return [*start, "-std=c99", "-O2", *more, *self.flags]

    def _link_afresh(
        self, sources: Sources, cpu: Cpu, stack: ExitStack, more: Sequence[str]
    ) -> Path:
        """It is not cached, as the flags may name files of the user's, from the user's folder."""
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        linking = []
        if cpu != HOST:
            sources = {**read_folder(data_folder("c_core") / "bare"), **sources}
            linking = ["-T", str(folder / "link.ld")]
        has_no_c_library = cpu == RV32 and (self.cc or self.compiler is Compiler.GCC)
        linking += ["-nostdlib", "-lgcc"] if has_no_c_library else []
        for name, text in sources.items():
            (folder / name).write_text(text, encoding="utf-8")
        units = sorted(
            set(folder.glob("*.c")) - (set() if has_no_c_library else {folder / "memory.c"})
        )
        command = [
            *self._command(cpu, more),
            *map(str, units),
            *linking,
            "-o",
            str(folder / _PROGRAM),
        ]
        caches = {"ZIG_LOCAL_CACHE_DIR": str(folder / ".zig-cache")}
        done = subprocess.run(command, capture_output=True, env=caches | _environment())
        if done.returncode or not (folder / _PROGRAM).exists():
            said = done.stderr.decode(errors="replace").replace(f"{folder}{os.sep}", "")
            raise MainsightError(f"{self._name} could not build it for --on {cpu.name}:\n{said}")
        return folder / _PROGRAM


def link_program(
    sources: Sources, compiler: Compiler = Compiler.ZIG, flags: Sequence[str] = ()
) -> Path:
    """Each file is compiled and cached on its own, so that an edit costs one file's time."""

    def compile_unit(name: str) -> str:
        unit = {own: sources[own] for own in _with_headers(sources, name, set())}
        return str(build(unit, "unit.o", ["-c", "-g0", *flags], HOST, compiler))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_unit, sorted(n for n in sources if n.endswith(".c"))))
    return build({}, _PROGRAM, [*objects, "-s"], HOST, compiler)


def _with_headers(sources: Sources, name: str, found: set[str]) -> set[str]:
    found.add(name)
    for header in re.findall(r'#\s*include\s*"([^"]+)"', sources[name]):
        if header in sources and header not in found:
            _with_headers(sources, header, found)
    return found


@cache
def _first_line(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, env=_environment())
    return done.stdout.decode(errors="replace").partition("\n")[0].strip()


def _environment() -> dict[str, str]:
    return {"ZIG_GLOBAL_CACHE_DIR": str(cache_folder() / "zig")} | dict(os.environ)
