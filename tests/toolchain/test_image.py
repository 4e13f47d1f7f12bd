import struct
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from mainsight.errors import InputError
from mainsight.families.rp2040 import seal_boot2
from mainsight.model.design import Design
from mainsight.model.file import choose_model
from mainsight.toolchain.boards import load_board
from mainsight.toolchain.compiler import Compiler
from mainsight.toolchain.image import build_image
from mainsight.toolchain.uf2 import decode_uf2, encode_uf2
from tests.firmware.pico_probe import probe_image
from tests.tools import need
from tests.verification.models import designed

PICO = load_board("pico")


def crc32_mpeg2(data):
    crc = 0xFFFF_FFFF
    for byte in data:
        crc ^= byte << 24
        for _ in range(8):
            crc = crc << 1 ^ (0x1_04C1_1DB7 if crc >> 31 else 0)
    return crc


@given(st.binary(min_size=256, max_size=300))
def test_the_boot_stage_is_sealed_with_crc32_mpeg2(contents):
    assert crc32_mpeg2(b"123456789") == 0x0376_E6E7  # the catalogued check value
    seal = struct.pack("<I", crc32_mpeg2(contents[:252]))
    assert seal_boot2(contents) == contents[:252] + seal + contents[256:]


@given(st.binary(min_size=1, max_size=1000))
def test_uf2_blocks_are_numbered_whole_pages_of_their_family(contents):
    uf2 = encode_uf2(contents, 0x1000_0000, 0xE48B_FF56)
    count = -(-len(contents) // 256)
    for number in range(count):
        block = uf2[512 * number :][:512]
        assert (block[:8], block[-4:]) == (b"UF2\nWQ]\x9e", b"0o\xb1\n")
        fields = 0x2000, 0x1000_0000 + 256 * number, 256, number, count, 0xE48B_FF56
        assert struct.unpack_from("<6I", block, 8) == fields
    assert b"".join(decode_uf2(uf2).values()) == contents.ljust(256 * count, b"\xff")


def test_flash_and_ram_use_are_what_binutils_finds(tmp_path):
    image = build_image(PICO, choose_model(None, 50))
    objcopy = [need("arm-none-eabi-objcopy"), "-Obinary", "--gap-fill=0xff"]
    subprocess.run([*objcopy, image.elf, tmp_path / "flat"], check=True)
    flat = (tmp_path / "flat").read_bytes()
    assert image.flash_bytes == len(flat)
    assert b"".join(decode_uf2(image.path.read_bytes()).values()).startswith(seal_boot2(flat))
    sizes = subprocess.check_output([need("arm-none-eabi-size"), image.elf], text=True)
    total = int(sizes.splitlines()[1].split()[3])  # it includes the boot stage, and no stack
    assert image.ram_bytes - PICO.memory.stack_bytes == pytest.approx(total, abs=256)


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"journal_bytes": PICO.memory.flash_bytes - 4096}, "flash"),
        ({"memory": replace(PICO.memory, ram_bytes=4096)}, "RAM"),
    ],
)
def test_an_image_that_does_not_fit_is_refused(change, part):
    with pytest.raises(InputError, match=f"bytes of {part}, and the Raspberry Pi Pico has 4,096"):
        probe_image(board=replace(PICO, **change))


@pytest.mark.parametrize("compiler", Compiler)
def test_a_rate_too_high_for_the_waveforms_is_refused_in_words(compiler):
    if compiler is Compiler.GCC:
        need("arm-none-eabi-gcc")
    model = designed(Design(rate_hz=38_400))
    with pytest.raises(InputError, match=r"too little RAM to keep waveforms.*lower --rate\.$"):
        build_image(replace(load_board("nucleo-f401re"), clock_hz=10**9), model, compiler=compiler)


@pytest.mark.soak
def test_a_little_less_ram_costs_waveforms_and_not_the_meter():
    model = choose_model(None, 50)
    ram_bytes = build_image(PICO, model).ram_bytes - 9000
    image = build_image(replace(PICO, memory=replace(PICO.memory, ram_bytes=ram_bytes)), model)
    assert image.left_out is None
    assert ram_bytes - 4096 < image.ram_bytes <= ram_bytes
