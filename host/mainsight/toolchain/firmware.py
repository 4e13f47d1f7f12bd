"""Links any program for a board, and packs it in the form that the board is flashed with."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from mainsight.adc import code_type
from mainsight.errors import InputError
from mainsight.folders import data_folder
from mainsight.toolchain.boards import Board, Memory
from mainsight.toolchain.cache import cached
from mainsight.toolchain.compiler import BOARD_CPUS, Compiler, Sources, build
from mainsight.toolchain.elf import flash_contents, ram_used
from mainsight.toolchain.families import family_sources, packer
from mainsight.toolchain.limits import trigger_period

_CHIP_FLAGS = ("-T", "link.ld", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections")
# GCC would copy functions that are not marked inline, and a Pico keeps its code in RAM.
_COMPACT = {Compiler.ZIG: (), Compiler.GCC: ("-fno-inline-functions",)}


@dataclass(frozen=True)
class Image:
    """Files in the build cache. A host executable has no flash or RAM figures."""

    board: Board
    path: Path
    """What is flashed or run."""
    elf: Path
    flash_bytes: int | None = None
    ram_bytes: int | None = None
    left_out: str | None = None
    """What the board had no room for, and why."""


class TooLargeError(InputError):
    """The image does not fit the board's memory."""

    def __init__(self, message: str, lacking_ram_bytes: int = 0) -> None:
        super().__init__(message)
        self.lacking_ram_bytes = lacking_ram_bytes


def board_sources(
    board: Board,
    rate_hz: int,
    phases: int,
    thresholds: Sequence[int],
    measures: bool = True,
    adc_bits: int = 12,
) -> dict[str, str]:
    """board.h, the chip family that implements it, and the board_config.h that they read."""
    link = board.link
    defines = {
        "NAME": json.dumps(board.name),
        "FIRMWARE_VERSION": json.dumps(version("mainsight")),
        "PHASES": phases,
        "RATE_HZ": rate_hz,
        "CODE_TYPE": f"{code_type(adc_bits)}_t",
        "THRESHOLDS": f"{{{', '.join(map(str, thresholds))}}}",
        "MEASURES": int(measures),
        "BUFFER_BYTES": board.buffer_for(phases),
        "JOURNAL_BYTES": board.journal_bytes,
        "BAUD": link.baud,
        "CLOCK_HZ": board.clock_hz,
        "OVERSAMPLING": board.adc.oversampling,
        "ADC_TRIGGERS": board.adc.triggers[phases],
        "ADC_PERIOD": int(trigger_period(board, rate_hz, phases)),
        "USB_VID": link.usb_vid,
        "USB_PID": link.usb_pids[0] if link.usb_pids else None,
        "USB_PRODUCT": link.usb_product and json.dumps(link.usb_product),
        "TOUCH_BAUD": board.flash and board.flash.touch_baud,
        **board.defines,
    }
    lines = (
        f"#define BOARD_{name} {value}\n" for name, value in defines.items() if value is not None
    )
    templates = data_folder("firmware_templates")
    return {
        "board.h": (templates / "board.h").read_text(encoding="utf-8"),
        "board_config.h": "/* Written by mainsight from board.toml. */\n" + "".join(lines),
        **family_sources(board),
    }


def link_image(board: Board, sources: Sources, compiler: Compiler = Compiler.ZIG) -> Image:
    """`sources` are those of `board_sources` and a program with a main()."""
    cpu, memory = BOARD_CPUS[board.cpu], board.memory
    if memory is None:
        name = f"mainsight-{board.name}{'.exe' if sys.platform == 'win32' else ''}"
        program = build(sources, name, (), cpu, compiler)
        return Image(board, program, program)
    pack = packer(board)
    sources = {**sources, "link.ld": _memory_map(memory) + sources["link.ld"]}
    flags = (*_CHIP_FLAGS, *_COMPACT[compiler])
    elf = build(sources, f"mainsight-{board.name}.elf", flags, cpu, compiler)
    contents = flash_contents(elf, memory)
    if not contents:
        raise InputError(
            f"The family {board.family} puts nothing in flash. Its link.ld must KEEP a vector "
            "table, whose start-up code calls main()."
        )
    flash_bytes, ram_bytes = len(contents), ram_used(elf, memory)
    for part, used, size in (
        ("flash", flash_bytes, memory.flash_bytes - board.journal_bytes),
        ("RAM", ram_bytes, memory.ram_bytes),
    ):
        if used > size:
            raise TooLargeError(
                f"The image needs {used:,} bytes of {part}, and the {board.title} has {size:,}. "
                "Use fewer phases, or a model with fewer neurons or a lower rate.",
                lacking_ram_bytes=(part == "RAM") * (used - size),
            )
    contents = pack(contents, memory.flash_origin)
    packed = cached(f"{elf.stem}.{board.output}", contents, lambda path: path.write_bytes(contents))
    return Image(board, packed, elf, flash_bytes, ram_bytes)


def _memory_map(memory: Memory) -> str:
    """The regions are oversized, so that link_image, not the linker, says what does not fit."""
    return (
        "MEMORY {\n"
        f"    FLASH (rx) : ORIGIN = {memory.flash_origin:#x}, LENGTH = 64M\n"
        f"    RAM (rwx) : ORIGIN = {memory.ram_origin:#x}, LENGTH = 64M\n"
        "}\n"
        f"flash_end = {memory.flash_origin + memory.flash_bytes:#x};\n"
        f"stack_top = {memory.ram_origin + memory.ram_bytes:#x};\n"
    )
