"""Drawings for the chapter on probabilities with guarantees."""

import numpy as np
from matplotlib.axes import Axes

from ...plots import GREY, KLR, NEGATIVE, POSITIVE


def ranking_curves(
    axes: np.ndarray, false_positive_rate: np.ndarray, recall: np.ndarray, precision: np.ndarray
) -> np.ndarray:
    """Draw the ROC and precision-recall curves, from the highest threshold to the lowest."""
    left, right = axes
    base_rate = precision[-1]  # the lowest threshold accepts every example
    left.plot(np.r_[0, false_positive_rate], np.r_[0, recall], color=KLR, label="KLR")
    left.plot([0, 1], [0, 1], "--", color=GREY, label="random")
    left.set(xlabel="false positive rate", ylabel="recall", title="ROC")
    left.legend(loc="lower right")
    right.plot(recall, precision, color=KLR)
    right.plot([0, 1], [base_rate, base_rate], "--", color=GREY)
    right.set(xlabel="recall", ylabel="precision", title="precision–recall", ylim=left.get_ylim())
    return axes


def venn_abers_band(
    grid: np.ndarray, intervals: np.ndarray, scores: np.ndarray, y: np.ndarray, *, ax: Axes
) -> Axes:
    """Draw the interval (a row of ``intervals``) at each score of ``grid``, over the examples."""
    lower, upper = np.transpose(intervals)
    ax.fill_between(grid, lower, upper, color=KLR, alpha=0.2, linewidth=0)
    ax.plot(grid, upper, color=KLR, label="$g^+$")
    ax.plot(grid, lower, "--", color=KLR, label="$g^-$")
    for label, height, marker, color in ((1, 1.07, "o", POSITIVE), (-1, -0.07, "x", NEGATIVE)):
        own = scores[y == label]
        ax.plot(own, np.full(len(own), height), marker, color=color, markersize=4, alpha=0.6)
    ax.set(xlabel="score $s$", ylabel="probability", xlim=(grid[0], grid[-1]), ylim=(-0.13, 1.13))
    ax.legend(loc="center right")
    return ax
