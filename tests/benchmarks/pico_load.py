"""The cycles that the emulated Pico spends on each sample of three phases at 15,360 samples/s."""

from unittest.mock import patch

import numpy as np

from mainsight.device.settings import settings_bytes
from mainsight.families.rp2040.emulator import Pico
from mainsight.model.file import choose_model
from mainsight.toolchain.image import build_image
from mainsight.workflows.emulate import tour_playback
from tests.benchmarks.chip import hostile, steady
from tests.firmware.pico_probe import PICO

MODEL = choose_model(None, 60)
TOUR = tour_playback(MODEL, 3)
CYCLES_AT_FULL_LOAD = PICO.clock_hz / (3 * MODEL.rate_hz)


def cycles(image, codes, from_s):
    """While it is awake, with its drivers, the USB link and the journal."""
    pico = Pico(PICO, image.path, iter([codes]), settings_bytes(TOUR.levels))
    pico.set_host_present(True)
    pico.serial.run(max(from_s - pico.chip.now_s, 0))
    asleep_s, seconds = pico.chip.asleep_s, codes.shape[1] / MODEL.rate_hz - pico.chip.now_s
    assert b"overrun" not in pico.serial.run(seconds)
    return round(CYCLES_AT_FULL_LOAD * (1 - (pico.chip.asleep_s - asleep_s) / seconds))


def figures(compiler):
    image = build_image(PICO, MODEL, 3, compiler=compiler)
    assert not image.left_out
    with patch("mainsight.toolchain.image.has_time_to_measure", return_value=False):
        without_meters = build_image(PICO, MODEL, 3, compiler=compiler)
    mains = np.stack([steady(MODEL, 1.6, phase / 3) for phase in range(3)])
    return {
        "Pico cycles, steady": cycles(image, mains, 0.6),
        "Pico cycles, the tour": cycles(image, *TOUR.blocks(), 0),
        "Pico cycles, hostile": max(cycles(image, codes, 0.6) for codes in hostile(mains)),
        "Pico cycles, hostile, without meters": max(
            cycles(without_meters, codes, 0.6) for codes in hostile(mains)
        ),
    }
