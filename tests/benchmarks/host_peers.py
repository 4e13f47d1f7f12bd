"""What a Python user would otherwise run, each set up to do no more than the job needs."""

import numpy as np
import pytest
from scipy import signal


def kurtosis_extremes(samples, design):
    """The highest and lowest sliding kurtosis of the filtered wave, in each cycle."""
    pandas = pytest.importorskip("pandas")
    sections = signal.butter(
        design.order, design.corner_hz, "high", fs=design.rate_hz, output="sos"
    )
    residual = pandas.Series(signal.sosfilt(sections, samples), copy=False)
    kurtosis = residual.rolling(design.cumulant_window).kurt().to_numpy()
    frames = kurtosis.reshape(-1, design.frame_samples)
    return frames.max(axis=1), frames.min(axis=1)


def rms_events(samples, rate_hz, nominal, block_s=1):
    """pqopen-lib's sags and swells of 50 Hz mains, with harmonics and flicker left off."""
    buffers = pytest.importorskip("daqopen.channelbuffer")
    detectors = pytest.importorskip("pqopen.eventdetector")
    voltage, clock = buffers.AcqBuffer(), buffers.AcqBuffer(dtype=np.int64)
    system = pytest.importorskip("pqopen.powersystem").PowerSystem(voltage, rate_hz)
    system.add_phase(voltage)
    system._update_calc_channels()
    rms = system.output_channels["U1_1p_hp_rms"]
    controller = detectors.EventController(clock, rate_hz)
    controller.add_event_detector(detectors.EventDetectorLevelLow(0.9 * nominal, nominal / 50, rms))
    controller.add_event_detector(
        detectors.EventDetectorLevelHigh(1.1 * nominal, nominal / 50, rms)
    )
    events, step = {}, round(block_s * rate_hz)
    for start in range(0, samples.size, step):
        block = samples[start : start + step]
        voltage.put_data(block)
        clock.put_data(np.arange(start, start + block.size) * (1e6 / rate_hz))
        system.process()
        events |= {event.id: event for event in controller.process()}
    return list(events.values())


def measurements(volts, rate_hz, block_s=1):
    """pqopen-lib's results by name, with harmonics and flicker on. `volts` has a phase a column."""
    buffers = pytest.importorskip("daqopen.channelbuffer")
    phases = [buffers.AcqBuffer() for _ in volts.T]
    system = pytest.importorskip("pqopen.powersystem").PowerSystem(phases[0], rate_hz)
    for phase in phases:
        system.add_phase(phase)
    system.enable_harmonic_calculation(40)
    clock = buffers.AcqBuffer(dtype=np.int64)
    system.enable_nper_abs_time_sync(clock)
    system.enable_fluctuation_calculation(230)
    step = round(block_s * rate_hz)
    for start in range(0, len(volts), step):
        block = volts[start : start + step]
        for phase, samples in zip(phases, block.T, strict=True):
            phase.put_data(samples)
        clock.put_data((1 + np.arange(start, start + len(block))) * (1e6 / rate_hz))
        system.process()
    channels = system.output_channels.items()
    return {name: own.read_data_by_acq_sidx(0, len(volts))[0] for name, own in channels}
