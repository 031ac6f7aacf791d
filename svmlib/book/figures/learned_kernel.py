"""Drawings for the chapter on learning the kernel."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...losses import theta
from ...plots import GREY, KLR, TRUTH, figure
from ...plots._style import name_rows
from .klr import Posterior, _examples, maps


def slices(models: Mapping[str, Any], X: np.ndarray, y: np.ndarray, eta: Posterior) -> np.ndarray:
    """Two models' probabilities over the first two columns, with all other columns at zero."""

    def on_plane(model: Any) -> Posterior:
        others = ((0, 0), (0, X.shape[1] - 2))
        return lambda plane: model.predict_proba(np.pad(plane, others))[:, 1]

    return maps({name: on_plane(model) for name, model in models.items()}, X[:, :2], y, eta)


def posterior_band(
    ax: Axes, line: np.ndarray, mean: np.ndarray, variance: np.ndarray, x: np.ndarray, y: np.ndarray
) -> Axes:
    """The mean score and two standard deviations on each side, through θ, over the examples."""
    reach = 2 * np.sqrt(variance)
    low, high = theta(mean - reach), theta(mean + reach)
    ax.fill_between(line.ravel(), low, high, color=KLR, alpha=0.17, linewidth=0)
    ax.plot(line.ravel(), theta(mean), color=KLR)
    _examples(ax, x.ravel(), y, (y + 1) / 2)
    ax.set(xlabel="$x$", ylabel="probability")
    return ax


def evidence_curve(ax: Axes, widths: Sequence[float], values: np.ndarray, width: float) -> Axes:
    """The log marginal likelihood at each width, with a dot at the current one."""
    ax.semilogx(widths, values, color=GREY)
    ax.plot(width, np.interp(width, widths, values), "o", color=KLR)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set(xlabel=r"width $\ell$", ylabel="log marginal likelihood")
    return ax


def suite_ratios(ratios: pd.DataFrame) -> Axes:
    """A row for each table, the best first, from the columns "auto" and "klr" of the ratios."""
    ordered = ratios.sort_values("auto")
    rows = np.arange(len(ordered))
    ax = figure(height=1.2 + 0.2 * len(rows))
    ax.plot(ordered["auto"], rows, "o", color=KLR, label="learned kernel", zorder=3)
    ax.plot(ordered["klr"], rows, "x", color=GREY, label="one width")
    ax.axvline(1, color=TRUTH, linewidth=1)
    name_rows(ax, ordered.index)
    ax.set_xlabel("log loss ÷ that of the better library")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax
