"""When the shape and the modulation rest, and keep their last measurements and verdicts."""

from collections.abc import Sequence

from mainsight.model.model import Model
from mainsight.model.rest import rest_of
from mainsight.model.sizes import SHAPE_CYCLES
from mainsight.reference.arithmetic import Arithmetic, per_mille


class Watch:
    """Sizes are Q12 pu."""

    def __init__(self, model: Model, math: Arithmetic) -> None:
        self._limits, self._math, self._design = rest_of(model), math, model.design
        self._window_left = model.warmup_samples // model.design.frame_samples
        self._awake = self._window_left + 1

    @property
    def shape_rests(self) -> bool:
        return bool(self._limits.change) and not self._awake and self._window_left > 1

    def modulation_rests(self, rms: Sequence[float]) -> bool:
        """Given that it is healthy. `rms` has the window's values of Urms(1/2)."""
        still = (max(rms) - min(rms)) * 4096 < min(rms) * self._limits.span
        return still and self._window_left > 1

    def see_drift(self, measured: float, now: float) -> None:
        if abs(now - measured) > self._math.divide(measured, 32) + per_mille(2):
            self._wake(SHAPE_CYCLES)

    def see_change(self, peak: float) -> None:
        if peak > self._limits.change:
            self._wake(SHAPE_CYCLES)

    def see_new_shape(self) -> None:
        self._wake(self._limits.settling_frames)

    def end_frame(self) -> None:
        self._awake = max(self._awake - 1, 0)
        self._window_left = self._window_left - 1 or self._design.window_frames

    def _wake(self, frames: int) -> None:
        self._awake = max(self._awake, frames)
