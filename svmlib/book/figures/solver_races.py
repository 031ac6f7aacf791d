"""Drawings for the page on solver races."""

from collections.abc import Sequence

import numpy as np

from ...plots import GREY, TRUTH, figure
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
