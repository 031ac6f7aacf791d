"""Drawings for the page on solver races."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes

from ...plots import GREY, KLR, TRUTH, figure
from ...plots._style import WINE


def parabola_steps(step_sizes: Sequence[float]) -> np.ndarray:
    """Draw three steps of gradient descent on ``v**2 / 2`` from 1, a panel for each step size."""
    axes = figure(len(step_sizes), height=2.6, sharey=True)
    line = np.linspace(-2, 2, 101)
    for ax, tau in zip(axes, step_sizes):
        path = (1 - tau) ** np.arange(4)
        ax.plot(line, line**2 / 2, color=GREY)
        ax.plot(path, path**2 / 2, "o-", color=WINE, linewidth=1.2)
        ax.plot(1, 0.5, "s", color=TRUTH)
        ax.set(title=rf"$\tau = {tau:g}$", xlabel="$v$", xticks=[-1, 0, 1])
    axes[0].set_ylabel("objective")
    return axes


def steps_to_zero(
    function: Callable[[np.ndarray], np.ndarray], path: np.ndarray, *, ax: Axes
) -> Axes:
    """Draw ``function``, and each step of ``path`` as a line from the curve to the axis."""
    line = np.linspace(path.min(), path.max() + np.ptp(path) / 2, 101)
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.plot(line, function(line), color=KLR, label=r"$\delta(\beta)$")
    heights = np.column_stack([np.zeros(len(path)), function(path)])
    ax.plot(np.repeat(path, 2), heights.ravel(), "--", color=WINE, linewidth=1.3, label="steps")
    ax.plot(path, function(path), "o", color=WINE)
    ax.set(xlabel=r"coefficient $\beta$", ylabel=r"$\delta$")
    ax.legend(loc="lower right")
    return ax
