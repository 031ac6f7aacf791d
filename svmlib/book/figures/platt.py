"""Drawings for the chapter on Platt scaling."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from ...losses import theta
from ...plots import GREY, NEGATIVE, PLATT, POSITIVE, SVM, TRUTH, reliability
from ...plots._style import DASHES, escaped

_SCORE = "SVM score $s$"


def shares_by_score(scores: np.ndarray, y: np.ndarray, *, ax: Axes) -> Axes:
    """Draw the share of positives against the mean score, in 20 groups of equal size."""
    groups = np.array_split(np.argsort(scores), 20)
    centres = [scores[group].mean() for group in groups]
    shares = [np.mean(y[group] == 1) for group in groups]
    ax.plot(centres, shares, "o", color=TRUTH, markersize=4, label="observed", zorder=3)
    ax.set(xlabel=_SCORE, ylabel="share of positives", ylim=(-0.03, 1.03))
    return ax


def sigmoid(
    A: float,
    B: float,
    *,
    label: str,
    color: str = PLATT,
    dashes: str = "-",
    reach: float = 2.5,
    ax: Axes,
) -> Axes:
    """Draw ``theta(A * s + B)`` for scores within ``reach`` of zero. ``label`` may hold maths."""
    scores = np.linspace(-reach, reach, 201)
    ax.plot(scores, theta(A * scores + B), color=color, linestyle=dashes, label=label)
    ax.set_xlim(-reach, reach)
    ax.legend(loc="upper left", handlelength=1.3, borderaxespad=0.1)
    return ax


def weight_paths(paths: Mapping[str, np.ndarray], *, ax: Axes) -> Axes:
    """Draw the first two coordinates of each named run of an optimizer, from start to end."""
    for (name, path), color, dashes in zip(paths.items(), (SVM, GREY, POSITIVE), DASHES):
        ax.plot(*path[:, :2].T, color=color, linestyle=dashes, label=escaped(name))
        ax.plot(*path[0, :2], "o", color=color, markersize=8)
        ax.plot(*path[-1, :2], "*", color=TRUTH, markersize=14, zorder=3)
    ax.set(xlabel="$w_1$", ylabel="$w_2$")
    ax.grid(True)
    ax.legend()
    return ax


def sigmoid_and_reliability(
    axes: np.ndarray, scores: np.ndarray, y: np.ndarray, A: float, B: float, loss: float
) -> np.ndarray:
    """Draw one choice of ``A`` and ``B`` over the data, and beside it its reliability diagram."""
    left, right = axes
    shares_by_score(scores, y, ax=left)
    sigmoid(A, B, label=r"$\theta(As + B)$", ax=left)
    left.set_title(f"$A = {A:g}$, $B = {B:g}$")
    reliability(y, theta(A * scores + B), color=PLATT, ax=right)
    right.set_title(f"log loss {loss:.3f}")
    return axes


def score_histogram(scores: np.ndarray, y: np.ndarray, *, title: str, ax: Axes) -> Axes:
    """Count positives upwards and negatives downwards, in bars centred on multiples of 0.2."""
    reach = np.ceil(5 * np.abs(scores).max())
    edges = (np.arange(-reach, reach + 2) - 0.5) / 5
    for label, name, color in ((1, "+1", POSITIVE), (-1, "−1", NEGATIVE)):
        counts, _ = np.histogram(scores[y == label], edges)
        ax.bar(edges[:-1] + 0.1, label * counts, width=0.18, color=color, label=name)
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.yaxis.set_major_formatter(lambda count, _: f"{abs(count):g}")
    ax.set(xlabel=_SCORE, ylabel="examples", title=title)
    ax.legend(loc="upper left", handlelength=1)
    return ax


def posterior_by_score(scores: np.ndarray, posterior: np.ndarray, *, ax: Axes) -> Axes:
    """Draw a dot for each point: its true posterior against its score."""
    ax.scatter(scores, posterior, s=5, color=TRUTH, alpha=0.35, linewidths=0)
    ax.set(xlabel="score $s$", ylabel=r"true posterior $\eta$")
    return ax
