"""Firmware whose ADC is not at its model's rate, on a simulated clock."""

from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

from mainsight.device import rate
from mainsight.device.front_end import measure
from mainsight.device.link import Link
from mainsight.device.protocol import OWN_FIRMWARE
from mainsight.device.waveforms import Waveform
from tests.device.native import native_board


@pytest.fixture(scope="module")
def lines():
    with native_board() as board, Link(board.port) as link:
        return link.hello, link.status()


@pytest.fixture
def firmware(lines, monkeypatch):
    """It gives `rate_hz` samples a second, `buffer` at a time. A cycle has `cycle` of them."""

    def make(rate_hz, cycle, buffer=64, peak=900, **hello):
        rng, own = np.random.default_rng(0), SimpleNamespace(now_s=0.0)
        wave = peak * np.sin(2 * np.pi * np.arange(2560) / cycle) + rng.normal(2048, 2, 2560)

        def sleep(seconds):
            own.now_s += seconds

        def status():
            samples = int((own.now_s + 5) * rate_hz) // buffer * buffer
            sleep(rng.choice([0.002, 0.003, 0.05]))
            return replace(lines[1], samples=samples, sensing=True)

        own.hello = replace(lines[0], **{"board": OWN_FIRMWARE, "crystal": True} | hello)
        own.status, own.codes = status, wave.astype(np.uint16)
        monkeypatch.setattr(rate, "time", SimpleNamespace(monotonic=lambda: own.now_s, sleep=sleep))
        monkeypatch.setattr(rate, "read_waveform", lambda *_: Waveform(0, 0, own.codes))
        return own

    return make


def faults_in(link, seconds):
    """As `collect` polls. Each comes with its time."""
    check, found = rate.RateCheck(link), []
    while (asked_s := link.now_s) < seconds:
        if fault := check.observe(link.status(), asked_s, link.now_s):
            found.append((link.now_s, fault))
        link.now_s += 0.5
    return found


@pytest.mark.parametrize(
    ("rate_hz", "within_s"), [(12_500, 16), (12_700, 120), (13_000, 30), (4270, 3), (25_600, 3)]
)
def test_a_wrong_rate_is_told_once(firmware, rate_hz, within_s):
    [(time_s, fault)] = faults_in(firmware(rate_hz, rate_hz / 50), 600)
    said_hz = int(fault.split()[4].replace(",", ""))
    assert time_s < within_s and said_hz == pytest.approx(rate_hz, rel=0.01)
    assert "its model is for 12,800" in fault


@pytest.mark.parametrize("rate_hz", [6400, 12_500, 25_600])
def test_a_long_buffer_does_not_hide_it(firmware, rate_hz):
    assert len(faults_in(firmware(rate_hz, rate_hz / 50, buffer=rate_hz // 6), 120)) == 1


INNOCENT = {
    "a generator, and long buffers": {"rate_hz": 12_800, "cycle": 12_800 / 51.5, "buffer": 3000},
    "a slow emulator": {"rate_hz": 12_500, "cycle": 256},
    "a fast replay": {"rate_hz": 250_000, "cycle": 256},
    "a fast replay of a supply that is off": {"rate_hz": 30_000, "cycle": 12_800 / 47},
    "a replay of a dead line": {"rate_hz": 3000, "cycle": 256, "peak": 0},
    "a rough clock": {"rate_hz": 12_680, "cycle": 12_680 / 50, "crystal": False},
    "one of our boards in an emulator": {"rate_hz": 12_500, "cycle": 250, "board": "pico"},
}


@pytest.mark.parametrize("case", INNOCENT.values(), ids=INNOCENT)
def test_a_right_rate_at_any_speed_raises_no_alarm(firmware, case):
    link = firmware(**case)
    assert rate.rate_fault(link, [measure(link.codes, 12_800)]) is None
    assert faults_in(link, 1200) == []


@pytest.mark.parametrize(("rate_hz", "within_s"), [(12_800, 0), (12_500, 16), (16_000, 3)])
def test_calibrating_waits_only_for_a_signal_that_is_off(firmware, rate_hz, within_s):
    link = firmware(rate_hz, rate_hz / 50)
    fault = rate.rate_fault(link, [measure(link.codes, 12_800)])
    assert (fault is None) == (rate_hz == 12_800) and link.now_s <= within_s
