"""Colours, sizes and fonts shared by every figure."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

import matplotlib.pyplot as plt
from IPython import get_ipython
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font

from ._images import display_png

POSITIVE = "#1f72b8"
NEGATIVE = "#e58614"
SVM = "#11794a"
PLATT = "#dd6b8f"
KLR = "#5b3fb0"
TRUTH = "#1b1f24"
GREY = "#7d8691"

WINE, TEAL, OLIVE = "#882255", "#44aa99", "#999933"

# Series with no fixed meaning start from the colours that claim no model.
SERIES_COLORS = (POSITIVE, NEGATIVE, GREY, WINE, TEAL, OLIVE, "#6cbbe6")
# Newton's method, gradient descent, SGD, and their variants.
SOLVER_COLORS = (KLR, GREY, WINE, TEAL, OLIVE)
MARKERS = ("o", "s", "^", "D", "v", "P")  # one fewer than the colours, so pairs repeat late
DASHES = ("-", "--", "-.", ":")

# Width and height of a row in inches, by the number of columns.
_ROW_SIZES = {1: (5.4, 3.6), 2: (7.0, 3.3)}

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.facecolor": "white",
    "axes.labelcolor": TRUTH,
    "axes.labelsize": 11.5,
    "axes.prop_cycle": plt.cycler(color=SERIES_COLORS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11.5,
    "figure.constrained_layout.use": True,
    "figure.dpi": 100,
    "figure.facecolor": "white",
    "figure.figsize": _ROW_SIZES[1],
    "font.family": "DejaVu Sans",  # ships with matplotlib, so every machine draws the same
    "font.size": 11,
    "grid.color": "#e4e7eb",
    "legend.borderpad": 0.35,
    "legend.columnspacing": 1.2,
    "legend.edgecolor": "none",
    "legend.fontsize": 10.5,
    "legend.framealpha": 0.85,
    "legend.handlelength": 1.7,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.3,
    "lines.linewidth": 2,
    "lines.markersize": 5,
    "text.color": TRUTH,
    "xtick.color": GREY,
    "xtick.labelcolor": "#3d444d",
    "xtick.labelsize": 10.5,
    "ytick.color": GREY,
    "ytick.labelcolor": "#3d444d",
    "ytick.labelsize": 10.5,
}


def use_style() -> None:
    """Give later figures the book's look and, in a notebook, show them as small, sharp PNGs."""
    # The first figure starts the notebook's backend, which would undo the settings below.
    plt.close(plt.figure())
    plt.rcParams.update(_STYLE)
    if shell := get_ipython():
        shell.display_formatter.formatters["image/png"].for_type(Figure, display_png)


def figure_size(columns: int, rows: int, height: float | None) -> tuple[float, float]:
    if columns not in _ROW_SIZES:
        raise ValueError(f"columns must be 1 or 2, to stay legible on a phone; got {columns}.")
    width, row_height = _ROW_SIZES[columns]
    if height is None:
        height = row_height * (1 + 0.85 * (rows - 1))
    return width, height


def figure(columns: int = 1, rows: int = 1, *, height: float | None = None, **options: Any) -> Any:
    """Start a figure of a standard width, and return its axes: one, or an array of them.

    ``height`` is in inches. Other options, such as ``sharey``, go to ``pyplot.subplots``.
    """
    size = figure_size(columns, rows, height)
    return plt.subplots(rows, columns, figsize=size, layout="constrained", **options)[1]


def axes_or_new(ax: Axes | None) -> Axes:
    return figure() if ax is None else ax


def name_rows(ax: Axes, names: Collection[str]) -> None:
    """Label rows 0, 1, … from the top down, for a plot that is read along x."""
    labels = [escaped(name) for name in names]
    ax.set_yticks(range(len(names)), labels, fontfamily=fonts_for(labels))
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(True, axis="x")


def escaped(name: object) -> str:
    """Escape a name, so that matplotlib neither reads it as maths nor drops it from a legend."""
    text = str(name).replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" + text if text.startswith("_") else text


def fonts_for(names: Iterable[str]) -> list[str]:
    """The current font families, then the system's for characters they lack, such as Chinese."""
    families = list(plt.rcParams["font.family"])
    usual = FT2Font(font_manager.findfont(font_manager.FontProperties()))
    missing = _lacked_by(usual, {own for name in names for own in name if own.isprintable()})
    # matplotlib's own list of fonts lacks those that were installed after it was made.
    for path in sorted(font_manager.findSystemFonts() if missing else [], key=_plainest_first):
        with suppress(OSError, RuntimeError):  # a file that matplotlib cannot draw with
            if missing and (left := _lacked_by(font := FT2Font(path), missing)) < missing:
                font_manager.fontManager.addfont(path)
                families, missing = [*families, font.family_name], left
    return families


def _lacked_by(font: FT2Font, characters: set[str]) -> set[str]:
    return {character for character in characters if not font.get_char_index(ord(character))}


def _plainest_first(path: str) -> tuple[bool, bool, bool, str]:
    return "LastResort" in path, "Sans" not in path, "Regular" not in path, path
