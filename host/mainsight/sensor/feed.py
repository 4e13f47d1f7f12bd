"""Turns a recording's channel into the ADC codes that a board would have seen."""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np

from mainsight.adc import LEVEL_ONE
from mainsight.arrays import Codes, Floats
from mainsight.model.model import Model
from mainsight.recordings.lead_in import CYCLES, lead_in
from mainsight.recordings.recording import BLOCK_SAMPLES
from mainsight.recordings.resampling import resampled
from mainsight.recordings.survey import ChannelSurvey
from mainsight.sensor.host import quantise

HIGHEST_PU = 16
"""A recording is scaled down until its peaks fit the ADC. A higher peak is clipped instead."""

WAVEFORM_RATE_HZ = 3000
"""Under this, a spike and a ring look alike, so only the RMS is judged."""

_KEPT_S = 4
_OVERSHOOT = 1.02  # room for the rounding of codes; resampling gets more
_RESAMPLED_OVERSHOOT = 1.2


class Feed:
    """Resampled to the model's rate, and scaled so that `level` is the channel's nominal RMS.

    The gain is `fitted` to the recording's peaks, or else is the one that a board has.
    """

    def __init__(
        self, survey: ChannelSurvey, rate_hz: float, model: Model, *, fitted: bool = True
    ) -> None:
        self.survey = survey
        self.rate_hz = rate_hz
        self.model = model
        self._period = rate_hz / (survey.frequency_hz or model.line_hz)
        self._peak = survey.nominal * math.sqrt(2)
        of_a_board = model.nominal_peak_codes / self._peak, float(model.design.mid_code)
        self._gain, self._bias = self._scale() if fitted or survey.clipped else of_a_board
        self.level = round(self._gain * survey.nominal * LEVEL_ONE)
        self._kept: tuple[range, Codes] | None = None

    @property
    def stretches(self) -> list[range]:
        """The unbroken runs of samples that are long enough to measure."""
        return [run for run in self.survey.stretches if len(run) > 2 * self._period]

    def blocks(self, stretch: range) -> Iterator[Codes]:
        """One warm-up of made-up steady wave, so that the sensor is ready, and then the stretch."""
        if len(stretch) > _KEPT_S * self.rate_hz:
            return self._blocks(stretch)
        # A short one costs more to lead in than to judge, and three phases are played twice.
        if not self._kept or self._kept[0] != stretch:
            self._kept = stretch, np.concatenate(list(self._blocks(stretch)))
        return iter([self._kept[1]])

    def _blocks(self, stretch: range) -> Iterator[Codes]:
        survey, ratio = self.survey, self.model.rate_hz / self.rate_hz
        pieces = survey.channel.blocks(stretch.start, stretch.stop)
        if survey.silence and stretch == survey.stretches[0]:
            # A lead-in also takes the place of a sound card's first, silent samples.
            sound = _at_least(pieces, _looked_at(self._period))[survey.silence :]
            pieces = chain([np.concatenate([self._lead(sound, survey.silence, 1), sound])], pieces)
        if ratio != 1:
            peak = self._peak if self.rate_hz >= WAVEFORM_RATE_HZ else None
            pieces = resampled(pieces, len(stretch), ratio, peak)
        opening = _at_least(pieces, _looked_at(self._period * ratio))
        lead = self._lead(opening, self.model.warmup_samples, ratio)
        bias = self._bias + 0.5 - survey.offset * self._gain
        for piece in chain([lead, opening], pieces):
            if len(piece):
                yield quantise(self.model, piece, self._gain, bias)

    def _lead(self, opening: Floats, count: int, ratio: float) -> Floats:
        """`opening` is at `ratio` times the recording's rate."""
        period = self._period * ratio
        first = opening[: _looked_at(period)]
        return lead_in(first, count, period, self.survey.offset, self._peak, max(1, ratio))

    def _scale(self) -> tuple[float, float]:
        """Codes for one of the file's units, and the code of the wave's middle."""
        survey, mid, peak = self.survey, self.model.design.mid_code, self._peak
        above, below = survey.highest - survey.offset, survey.offset - survey.lowest
        usual = self.model.nominal_peak_codes / peak
        # Making room for a rail that only a spike reaches would spoil every other cycle.
        lasting = max(mid / usual, 1.5 * math.sqrt(2) * survey.top)
        rails = [above] * survey.clipped_high + [below] * survey.clipped_low
        if rails and 0.75 * peak < max(above, below) <= lasting:
            # The recorder's rail goes just past the ADC's, so the sensor sees it for what it is.
            if len(rails) == 2:
                gain = 2.01 * mid / (above + below)
                return gain, below * gain - 0.005 * mid
            gain = 1.8 * mid / (above + below)
            return gain, 2.005 * mid - above * gain if survey.clipped_high else below * gain - 2
        limit = min([HIGHEST_PU * peak, *(0.99 * rail for rail in rails if rail > lasting)])
        largest = max(above, below) if max(above, below) <= limit else self._largest_under(limit)
        room = _OVERSHOOT if self.rate_hz == self.model.rate_hz else _RESAMPLED_OVERSHOOT
        largest = max(largest, peak, math.sqrt(2) * survey.top)
        return min(usual, mid / min(room * largest, limit)), mid

    def _largest_under(self, limit: float) -> float:
        """The highest peak, leaving out the cycles that pass `limit` and those beside them."""
        channel, length, largest = self.survey.channel, round(self._period), 0.0
        for place in channel.places(max(1, BLOCK_SAMPLES // length) * length):
            sizes = np.abs(channel.fetch(place.start, place.stop) - self.survey.offset)
            peaks = np.fmax.reduceat(sizes, np.arange(0, len(sizes), length))
            spoilt = np.convolve(peaks > limit, np.ones(3))[1:-1] > 0
            largest = np.fmax.reduce(peaks[~spoilt], initial=largest)
        return float(largest)


def _looked_at(period: float) -> int:
    """The samples that a lead-in needs, with room for a supply that is slow at first."""
    return math.ceil(1.2 * CYCLES * period)


def _at_least(pieces: Iterator[Floats], count: int) -> Floats:
    """Joins the first pieces, until they hold `count` samples or there are no more."""
    taken = []
    for piece in pieces:
        taken.append(piece)
        if sum(map(len, taken)) >= count:
            break
    return taken[0] if len(taken) == 1 else np.concatenate(taken)
