"""How fast the emulated Pico runs, and how busy its processor is."""

import pytest

from mainsight.device.settings import settings_bytes
from mainsight.families.rp2040.emulator import Pico
from mainsight.model.file import choose_model
from mainsight.toolchain.compiler import Compiler
from mainsight.toolchain.image import build_image
from mainsight.workflows.emulate import tour_playback
from tests.benchmarks.pico_load import CYCLES_AT_FULL_LOAD, figures
from tests.benchmarks.test_chip import show
from tests.firmware.pico_probe import PICO
from tests.tools import need

pytestmark = pytest.mark.bench


@pytest.mark.parametrize("compiler", Compiler)
@pytest.mark.parametrize(("line_hz", "phases"), [(50, 1), (60, 3)])
def test_the_tour_on_the_pico(benchmark, line_hz, phases, compiler):
    if compiler is Compiler.GCC:
        need("arm-none-eabi-gcc")
    playback = tour_playback(choose_model(None, line_hz), phases)
    image = build_image(PICO, playback.model, phases, compiler=compiler)
    pico = Pico(PICO, image.path, iter(playback.blocks()), settings_bytes(playback.levels))
    pico.set_host_present(True)
    seconds = playback.duration_s - pico.chip.now_s

    sent = benchmark.pedantic(pico.serial.run, [seconds])

    assert sent.count(b'"is":"event"') >= 7 * phases
    print(f"\n{seconds / benchmark.stats['mean']:.1f} times real time")


@pytest.mark.parametrize("compiler", Compiler)
def test_the_load_on_the_pico(benchmark, compiler):
    need("arm-none-eabi-gcc")
    benchmark.extra_info |= (found := benchmark.pedantic(figures, [compiler]))
    loads = {name: f"{n:5} {n / CYCLES_AT_FULL_LOAD:6.1%}" for name, n in found.items()}
    show(f"Cycles a sample and load, {compiler}", loads)
    assert found["Pico cycles, steady"] <= 0.3 * CYCLES_AT_FULL_LOAD
