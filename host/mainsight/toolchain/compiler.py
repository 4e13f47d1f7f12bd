"""Runs the C compiler, and keeps what it built under the hash of what went in."""

import os
import platform
import shutil
import subprocess
import sys
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from mainsight.errors import InputError, MainsightError
from mainsight.folders import cache_folder
from mainsight.toolchain.cache import cached

Sources = Mapping[str, str]
"""File name to text. All files share one folder, so they include each other by bare name."""


class Compiler(StrEnum):
    ZIG = "zig"
    GCC = "gcc"

    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise InputError(f"The compiler is zig or gcc, not {value!r}.")


@dataclass(frozen=True)
class Cpu:
    """How each compiler is told to build for a processor."""

    name: str
    zig_flags: tuple[str, ...]
    gcc_command: tuple[str, ...]


# zig keeps a register for the frame pointer unless told not to. The sensor's loops are unrolled
# already, and LLVM would trade their pointers for more bases and indexes than there are registers.
_ZIG_THUMB = (
    *("-target", "thumb-freestanding-eabi"),
    *("-fomit-frame-pointer", "-fno-unroll-loops", "-mllvm", "-disable-lsr"),
)

# zig would build for this very processor, and a cache may be shared with an older one.
HOST = Cpu("host", ("-mcpu=baseline",), ("gcc",))
CORTEX_M0PLUS = Cpu(
    "cortex-m0plus",
    (*_ZIG_THUMB, "-mcpu=cortex_m0plus"),
    ("arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m0plus", "-ffreestanding", "-nostartfiles"),
)
CORTEX_M4 = Cpu(
    "cortex-m4",
    (*_ZIG_THUMB, "-mcpu=cortex_m4"),
    ("arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m4", "-ffreestanding", "-nostartfiles"),
)
# Both extensions are optional in this core, and rp2350js lacks some of the DSP instructions.
CORTEX_M33 = Cpu(
    "cortex-m33",
    (*_ZIG_THUMB, "-mcpu=cortex_m33-dsp"),
    (
        "arm-none-eabi-gcc",
        "-mthumb",
        "-mcpu=cortex-m33+nodsp+nofp",
        "-ffreestanding",
        "-nostartfiles",
    ),
)
RV32 = Cpu(
    "rv32",
    ("-target", "riscv32-freestanding-none", "-mcpu=generic_rv32+m+c"),
    ("riscv64-unknown-elf-gcc", "-march=rv32imc", "-mabi=ilp32", "-ffreestanding", "-nostartfiles"),
)
CPUS = {cpu.name: cpu for cpu in (HOST, CORTEX_M0PLUS, CORTEX_M4, RV32)}
"""Those that `verify` runs without a board."""
BOARD_CPUS = ChainMap(CPUS, {CORTEX_M33.name: CORTEX_M33})


IS_LINUX_64 = sys.platform == "linux" and sys.maxsize > 2**32
ZIG_UNLINKED = ("-nostdlib",) * IS_LINUX_64
"""For a shared library that needs only memset and its like, which the process has. That spares zig
from building its own libraries on first use, which takes several seconds."""


def compiler_command(cpu: Cpu, compiler: Compiler = Compiler.ZIG) -> list[str]:
    if compiler is Compiler.ZIG:
        ziglang = find_spec("ziglang")
        if ziglang is None or ziglang.origin is None:
            raise MainsightError("The ziglang package is missing. Reinstall mainsight with pip.")
        zig = Path(ziglang.origin).with_name("zig.exe" if sys.platform == "win32" else "zig")
        return [str(zig), "cc", *cpu.zig_flags]
    name, *flags = cpu.gcc_command
    gcc = shutil.which(name)
    if gcc is None:
        raise InputError(f"{name} is not on the PATH. Install it, or use --compiler zig.")
    return [gcc, *flags]


def build(
    sources: Sources,
    output: str,
    flags: Sequence[str] = (),
    cpu: Cpu = HOST,
    compiler: Compiler = Compiler.ZIG,
) -> Path:
    """Compiles and links every `.c` and `.S` file of `sources`, at -O2 unless `flags` differ.

    Returns the cached file named `output`. Two processes may build the same thing at once.
    """
    units = sorted(name for name in sources if name.endswith((".c", ".S")))
    command = [*compiler_command(cpu, compiler), "-std=c99", "-O2", *units, *flags, "-o", output]

    def write(path: Path) -> None:
        for name, text in sources.items():
            path.with_name(name).write_text(text, encoding="utf-8")
        # Left to itself, zig writes to the home folder, and keeps every object file for ever.
        caches = {
            "ZIG_GLOBAL_CACHE_DIR": str(cache_folder() / "zig"),
            "ZIG_LOCAL_CACHE_DIR": str(path.with_name(".zig-cache")),
        }
        done = subprocess.run(
            command, cwd=path.parent, env=caches | dict(os.environ), capture_output=True
        )
        if done.returncode:
            said = done.stderr.decode(errors="replace")
            raise MainsightError(f"{compiler} could not build {output}:\n{said}")

    installed = Path(command[0]).stat().st_mtime_ns
    return cached(output, (command, installed, platform.machine(), sorted(sources.items())), write)
