"""One look for every plot. Figures are made without pyplot, so they need no screen."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib import figure, style

from mainsight.errors import InputError

# Okabe and Ito's palette and a marker for each colour: classes stay apart in any vision or print.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#999933", "#777777")
MARKERS = ("o", "s", "^", "D", "v", "P", "<", ">", "p")
INK = "#222222"
FAINT = "#999999"
WIDTH_IN = 7.5

_DPI = 110
_SETTINGS = {
    "axes.edgecolor": FAINT,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "legend.frameon": False,
    "lines.color": COLOURS[0],
    "lines.linewidth": 1.0,
    "text.parse_math": False,  # a $ in a label or file name is a dollar sign
}


class Figure(figure.Figure):
    """A notebook shows it even if pyplot was never started."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=_DPI)
        return image.getvalue()


@contextmanager
def styled() -> Iterator[None]:
    """Also a decorator. The user's own Matplotlib settings come back afterwards."""
    with style.context(["default", _SETTINGS]):
        yield


def printable(name: str) -> str:
    """A file's name may hold bytes that are not text, which Matplotlib cannot draw."""
    return name.encode(errors="replace").decode()


def check_image(path: Path) -> None:
    """Call it before long work, so that `save` does not fail after it."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: give the image a name that ends in .png, .svg or .pdf.")


@styled()
def save(drawn: figure.Figure, path: Path) -> None:
    """In the format that the suffix names."""
    drawn.savefig(path, dpi=_DPI)
