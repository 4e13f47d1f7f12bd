"""rp2040py's Cortex-M0+, with a fast path in C for the instructions that only compute."""

import ctypes
from functools import cache
from pathlib import Path
from typing import Any

from mainsight.errors import MainsightError
from mainsight.families.rp2.emulator.block import FirmwareError
from mainsight.families.rp2.emulator.chip import FLASH, RAM, USB_RAM
from mainsight.toolchain.compiler import ZIG_UNLINKED, build

ROM = 0x0
_USB_CONTROL_BYTES = 0x100  # the controller must hear of writes below this


class _Region(ctypes.Structure):
    _fields_ = (
        ("bytes", ctypes.c_void_p),
        *((name, ctypes.c_uint32) for name in ("origin", "size", "writable")),
    )


class _Shared(ctypes.Structure):
    _fields_ = (
        ("r", ctypes.c_void_p),
        ("regions", _Region * 4),
        *((name, ctypes.c_uint32) for name in ("apsr", "faulted", "fault_address")),
    )


@cache
def _fast_path() -> Any:
    source = Path(__file__).with_name("fast_path.c")
    sources = {source.name: source.read_text(encoding="utf-8")}
    library = build(sources, "fast_path.so", ["-shared", "-fPIC", "-g0", *ZIG_UNLINKED])
    # PyDLL keeps the interpreter lock: winning it back after each short call would take longer.
    return ctypes.PyDLL(str(library)).fast_path_run


def _address(memory: memoryview) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


class Processor:
    def __init__(self, mcu: Any) -> None:
        if isinstance(mcu.core.registers, list):
            raise MainsightError(
                "rp2040py is installed without its compiled core. Install a C compiler, then run: "
                "pip install --force-reinstall --no-cache-dir rp2040py==0.3.6"
            )
        self._core = mcu.core
        regions = (
            (mcu.sram, RAM, True),
            (mcu.usb_dpram[_USB_CONTROL_BYTES:], USB_RAM + _USB_CONTROL_BYTES, True),
            (mcu.bootrom, ROM, False),
            (mcu.flash, FLASH, False),
        )
        self._shared = _Shared(
            _address(memoryview(mcu.core.registers)),
            tuple(
                (_address(memory), origin, memory.nbytes, writable)
                for memory, origin, writable in regions
            ),
        )
        self._pointer = ctypes.byref(self._shared)
        self._fast_path = _fast_path()

    def run(self, cycles: int) -> None:
        """Runs until `cycles` have passed or it sleeps."""
        core, shared = self._core, self._shared
        end = core.cycles + cycles
        while not core.waiting and (left := end - core.cycles) > 0:
            if not core.interrupts_updated:
                shared.apsr = core.apsr
                spent = self._fast_path(self._pointer, left)
                core.apsr = shared.apsr
                core.cycles += spent
                if spent >= left:
                    return
                if shared.faulted:
                    raise FirmwareError(
                        f"the instruction at {core.pc:#x} cannot access {shared.fault_address:#x}"
                    )
            core.execute_instruction()
