"""Calibrates a board from one meter reading for each phase, once its front end looks right."""

from collections.abc import Sequence

from mainsight.adc import LEVEL_ONE
from mainsight.device.front_end import Calibration, doubts_of, fault_of, measure
from mainsight.device.link import Link
from mainsight.device.rate import rate_fault
from mainsight.device.waveforms import snapshot
from mainsight.device.wiring import wiring_doubts
from mainsight.errors import InputError, MainsightError
from mainsight.sensor.results import PHASES


def calibrate(
    link: Link, volts: Sequence[float], nominal: float
) -> tuple[list[Calibration], list[str]]:
    """Returns each phase's calibration, and warnings. If any phase is refused, none is changed."""
    hello = link.hello
    _check_readings(volts, nominal, hello.phases)
    signals = [measure(own.codes, hello.rate_hz) for own in snapshot(link, or_a_window=True)]
    if fault := rate_fault(link, signals):
        raise MainsightError(f"the calibration was not changed: {fault}")
    phases = [
        Calibration(channel, reading, nominal, signal, hello.adc_bits)
        for channel, reading, signal in zip(PHASES, volts, signals, strict=False)
    ]
    faults = [f"{one.channel}: {fault}" for one in phases if (fault := fault_of(one, hello))]
    if faults:
        raise MainsightError("\n  ".join(["the calibration was not changed.", *faults]))
    link.calibrate([round(one.level * LEVEL_ONE) for one in phases], round(nominal * 1000))
    doubts = [f"{one.channel}: {doubt}" for one in phases for doubt in doubts_of(one, hello)]
    return phases, doubts + wiring_doubts(phases)


def _check_readings(volts: Sequence[float], nominal: float, phases: int) -> None:
    if not 1 <= nominal <= 1e6:
        raise InputError("--nominal is the declared voltage in volts, such as 230 or 120.")
    if len(volts) != phases:
        raise InputError(
            f"The board senses {', '.join(PHASES[:phases])}. Give one --volts for each, in that "
            f"order, not {len(volts)}."
        )
    for reading in volts:
        if not 0.7 <= reading / nominal <= 1.3:
            raise InputError(
                f"A reading of {reading:g} V is too far from the declared {nominal:g} V. Both are "
                "RMS volts from line to neutral: a 400 V three-phase supply is --nominal 230."
            )
