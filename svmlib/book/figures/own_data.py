"""Drawings for the chapter on your own data. Names of classes and columns stay plain text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ...plots import GREY, POSITIVE, TRUTH, figure
from ...plots._style import escaped, fonts_for, name_rows

_MOST_BARS = 10
_MOST_NAMED_CLASSES = 26


def importances(shares: ArrayLike, names: Sequence[str]) -> Axes:
    """Draw a bar for each of the most important columns."""
    ax = figure()
    shown = pd.Series(shares, names).nlargest(_MOST_BARS)
    ax.barh(range(len(shown)), shown, color=POSITIVE)
    name_rows(ax, [_shortened(name) for name in shown.index])
    rest = f" (top {len(shown)} of {len(names)})" if len(names) > len(shown) else ""
    ax.set(xlabel=f"share of the importance{rest}", axisbelow=True)
    return ax


def confusion(matrix: ArrayLike, names: Sequence[str], *, ax: Axes) -> Axes:
    """Draw counts of true class (rows) by predicted class, shaded by their share of the row."""
    matrix = np.asarray(matrix)
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if len(names) <= 6:
        for (row, column), count in np.ndenumerate(matrix):
            color = "white" if shares[row, column] > 0.6 else TRUTH
            ax.text(column, row, str(count), ha="center", va="center", color=color)
    step = -(-len(names) // _MOST_NAMED_CLASSES)
    ticks = range(0, len(names), step)
    labels = [escaped(_shortened(name)) for name in names[::step]]
    font: dict = {"fontfamily": fonts_for(labels)} | ({"fontsize": 7} if len(ticks) > 12 else {})
    upright = sum(map(len, labels)) > 24 and max(map(len, labels)) > 1
    ax.set_xticks(ticks, labels, rotation=90 * upright, **font)
    ax.set_yticks(ticks, labels, **font)
    ax.set(xlabel="predicted class", ylabel="true class")
    ax.spines[:].set(visible=True, color=GREY)
    return ax


def _shortened(name: object) -> str:
    """A long name loses its middle, since it is often the end that tells names apart."""
    text = str(name)
    return text if len(text) <= 16 else f"{text[:8]}…{text[-7:]}"
