"""What the user asks of a new image, and what it keeps from the old one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from mainsight.device.protocol import Hello
from mainsight.model.file import choose_model
from mainsight.model.model import Model
from mainsight.model.thresholds import PU, STANDARD, Thresholds
from mainsight.toolchain.compiler import Compiler


@dataclass(frozen=True)
class Request:
    """What is left out stays as it is on a running board, and is the default on a new one."""

    model: Model | None = None
    """Without one, the shipped model: a board cannot give its own back."""
    line_hz: int | None = None
    phases: int | None = None
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """By the field names of Thresholds."""
    compiler: Compiler = Compiler.ZIG

    def settle(self, old: Hello | None) -> tuple[Model, int, Thresholds]:
        kept = Thresholds(*(value / PU for value in old.all_thresholds)) if old else STANDARD
        return (
            self.model or choose_model(None, self.line_hz or (old.line_hz if old else None)),
            self.phases if self.phases is not None else old.phases if old else 1,
            replace(kept, **self.thresholds),
        )
