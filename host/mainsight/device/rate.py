"""Notices that a user's firmware does not sample at its model's rate.

The host's clock alone cannot say so, as an emulator or a replay may run at any speed. Their mains
still has its usual count of samples in a cycle, so the rate is wrong only if it explains that too.
"""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from mainsight.device.front_end import InputSignal, measure
from mainsight.device.link import Link
from mainsight.device.protocol import Hello, Status
from mainsight.device.waveforms import read_waveform

_BUFFER_S = 0.25  # samples may wait this long in the firmware; any longer is a stall
_TOLERANCE = 0.005
_ROUGH_TOLERANCE = 0.015
_MAINS_TOLERANCE = 0.03
_LOWEST_SNR_DB = 20
_SHORTEST_S, _LONGEST_WAIT_S = 2, 20
_POLL_S = 0.2
_RETRY_S = 60


@dataclass(frozen=True)
class _Reading:
    status: Status
    asked_s: float
    heard_s: float


class RateCheck:
    """Times a board's count of samples. Our own images are built only for rates that are exact."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._first: _Reading | None = None
        self._quiet_until_s = float("-inf" if link.hello.is_own_firmware else "inf")

    def observe(self, status: Status, asked_s: float, heard_s: float) -> str | None:
        """Takes a status, and time.monotonic() on each side of it. Gives a fault only once."""
        if heard_s < self._quiet_until_s:
            return None
        first, now = self._first, _Reading(status, asked_s, heard_s)
        if not (first and status.sensing and first.status.resumed == status.resumed):
            self._first = now if status.sensing and status.samples else None
            return None
        hello, samples = self._link.hello, status.samples - first.status.samples
        nominal_s, tolerance = samples / hello.rate_hz, _tolerance(hello)
        shortest_s, longest_s = asked_s - first.heard_s, heard_s - first.asked_s
        slow = nominal_s < (shortest_s - _BUFFER_S) * (1 - tolerance)
        fast = nominal_s > (longest_s + _BUFFER_S) * (1 + tolerance)
        if shortest_s < _SHORTEST_S or not (slow or fast):
            return None
        speed = 2 * nominal_s / (shortest_s + longest_s)
        slack = _MAINS_TOLERANCE + _BUFFER_S / shortest_s
        if not any(_explains(speed, slack, signal, hello) for signal in self._signals(status)):
            self._quiet_until_s = heard_s + _RETRY_S
            return None
        self._quiet_until_s = float("inf")
        return (
            f"the firmware gives about {float(f'{speed * hello.rate_hz:.3g}'):,.0f} samples/s, and "
            f"its model is for {hello.rate_hz:,}, so every frequency and time is wrong. Set the "
            "ADC to that rate, or make a model for the ADC's exact one with mainsight train --rate."
        )

    def _signals(self, status: Status) -> Iterable[InputSignal]:
        hello = self._link.hello
        start = max(status.samples - hello.window, 0)
        for phase in range(hello.phases):
            if waveform := read_waveform(self._link, phase, start, hello.window):
                yield measure(waveform.codes, hello.rate_hz)


def rate_fault(link: Link, signals: Iterable[InputSignal]) -> str | None:
    """If the signals are far off the line frequency, waits to see whether the rate is why."""
    hello = link.hello
    errors = [abs(hello.line_hz / one.frequency_hz - 1) for one in signals if _is_a_wave(one)]
    margin = max(errors, default=0) - _tolerance(hello)
    if not hello.is_own_firmware or margin * _LONGEST_WAIT_S < 1.25 * _BUFFER_S:
        return None
    wait_s = max(1.25 * _BUFFER_S / margin, _SHORTEST_S + 1)
    check, deadline_s = RateCheck(link), time.monotonic() + wait_s
    while (asked_s := time.monotonic()) < deadline_s:
        if fault := check.observe(link.status(), asked_s, time.monotonic()):
            return fault
        time.sleep(_POLL_S)
    return None


def _tolerance(hello: Hello) -> float:
    return _TOLERANCE if hello.crystal else _ROUGH_TOLERANCE


def _is_a_wave(signal: InputSignal) -> bool:
    return signal.snr_db > _LOWEST_SNR_DB and signal.frequency_hz > 0


def _explains(speed: float, slack: float, signal: InputSignal, hello: Hello) -> bool:
    """Whether the signal is mains by the host's clock, and much less so by the board's."""
    read = signal.frequency_hz / hello.line_hz
    return _is_a_wave(signal) and abs(read * speed - 1) < min(abs(read - 1) / 2, slack)
