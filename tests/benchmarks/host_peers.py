"""What a Python user would otherwise run, each set up to do no more than the job needs."""

import numpy as np
from scipy import signal

BLOCK_S = 6
"""pqopen-lib is quickest on long blocks, and its buffers hold under 8 s."""


def kurtosis_extremes(samples, design):
    """The highest and lowest sliding kurtosis of the filtered wave, in each cycle."""
    import pandas

    sections = signal.butter(
        design.order, design.corner_hz, "high", fs=design.rate_hz, output="sos"
    )
    residual = pandas.Series(signal.sosfilt(sections, samples), copy=False)
    kurtosis = residual.rolling(design.cumulant_window).kurt().to_numpy()
    frames = kurtosis.reshape(-1, design.frame_samples)
    return frames.max(axis=1), frames.min(axis=1)


def rms_events(samples, rate_hz, nominal):
    """pqopen-lib's sags and swells of 50 Hz mains, with harmonics and flicker left off."""
    from daqopen import channelbuffer as buffers
    from pqopen import eventdetector as detectors
    from pqopen.powersystem import PowerSystem

    voltage, clock = buffers.AcqBuffer(), buffers.AcqBuffer(dtype=np.int64)
    system = PowerSystem(voltage, rate_hz)
    system.add_phase(voltage)
    system._update_calc_channels()
    rms = system.output_channels["U1_1p_hp_rms"]
    controller = detectors.EventController(clock, rate_hz)
    controller.add_event_detector(detectors.EventDetectorLevelLow(0.9 * nominal, nominal / 50, rms))
    controller.add_event_detector(
        detectors.EventDetectorLevelHigh(1.1 * nominal, nominal / 50, rms)
    )
    events, step = {}, round(BLOCK_S * rate_hz)
    for start in range(0, samples.size, step):
        block = samples[start : start + step]
        voltage.put_data(block)
        clock.put_data(np.arange(start, start + block.size) * (1e6 / rate_hz))
        system.process()
        events |= {event.id: event for event in controller.process()}
    return list(events.values())


def measurements(volts, rate_hz):
    """pqopen-lib's results by name, with harmonics and flicker on. `volts` has a phase a column."""
    from daqopen import channelbuffer as buffers
    from pqopen.powersystem import PowerSystem

    phases = [buffers.AcqBuffer() for _ in volts.T]
    system = PowerSystem(phases[0], rate_hz)
    for phase in phases:
        system.add_phase(phase)
    system.enable_harmonic_calculation(40)
    clock = buffers.AcqBuffer(dtype=np.int64)
    system.enable_nper_abs_time_sync(clock)
    system.enable_fluctuation_calculation(230)
    step = round(BLOCK_S * rate_hz)
    for start in range(0, len(volts), step):
        block = volts[start : start + step]
        for phase, samples in zip(phases, block.T, strict=True):
            phase.put_data(samples)
        clock.put_data((1 + np.arange(start, start + len(block))) * (1e6 / rate_hz))
        system.process()
    channels = system.output_channels.items()
    return {name: own.read_data_by_acq_sidx(0, len(volts))[0] for name, own in channels}
