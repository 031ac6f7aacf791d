"""Drawings for "The SVM as regularization" and "Margins and capacity"."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle
from matplotlib.ticker import NullFormatter

from ...plots import GREY, NEGATIVE, POSITIVE, SVM, TRUTH, decision_regions, figure, losses, points
from ...plots._plane import Limits


def slack_in_plane(X: np.ndarray, y: np.ndarray, w: np.ndarray, b: float, *, ax: Axes) -> Axes:
    """Draw a boundary and its margins, and join each example that falls short to its margin."""
    decision_regions(lambda rows: rows @ w + b, X, y, margins=True, legend=False, ax=ax)
    shortfall = 1 - y * (X @ w + b)
    ends = X + np.outer(y * shortfall, w) / (w @ w)
    segments = np.stack([X, ends], axis=1)[shortfall > 0]
    ax.add_collection(LineCollection(list(segments), colors=SVM, linewidths=1.2), autolim=False)
    ax.set_aspect("equal")
    return ax


def slack_against_margin(
    margins: np.ndarray, slack: np.ndarray, y: np.ndarray, *, ax: Axes
) -> Axes:
    """Draw each example's slack against its margin, over the hinge loss."""
    losses(["hinge"], limits=(margins.min() - 0.5, margins.max() + 0.5), ax=ax)
    points(np.c_[margins, slack], y, ax=ax)
    ax.set(ylabel=r"slack $\xi$")
    return ax


def trade_off(
    widths: np.ndarray, errors: np.ndarray, width: float, error: float, *, ax: Axes
) -> Axes:
    """Draw total slack against margin width along a path, and mark one classifier on it."""
    ax.plot(widths, errors, color=GREY, marker=".", linewidth=1.2)
    ax.plot(width, error, "o", color=SVM, markersize=10)
    ax.set(xlabel="margin width", ylabel="total slack", xscale="log")
    ax.set_xticks([0.5, 1, 2], ["0.5", "1", "2"])
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.grid(True)
    return ax


def budget(
    grid: np.ndarray, errors: np.ndarray, path: np.ndarray, w: np.ndarray, level: float
) -> Axes:
    """Draw contours of the loss over a grid of weights, the path, and the disc that reaches w.

    ``grid`` has shape (rows, columns, 2), and ``level`` is the loss at ``w``.
    """
    ax = figure()
    first, second = grid[..., 0], grid[..., 1]
    radius = float(np.linalg.norm(w))
    ax.add_patch(Circle((0, 0), radius, color=GREY, alpha=0.25, label=r"$\|\mathbf{w}\| \leq r$"))
    others = ax.contour(first, second, errors, [9, 10, 18, 26], colors=GREY, linewidths=0.8)
    # Automatic places for the labels would hang on rounding.
    ax.clabel(others, fontsize=10, manual=[(2.0, 1.45), (2.0, 1.1), (2.0, 0.1), (2.0, -0.5)])
    ax.contour(first, second, errors, [level], colors=TRUTH, linewidths=1.5)
    ax.plot(*path.T, color=SVM, marker=".", label="path as $C$ grows")
    ax.plot(*w, "o", color=TRUTH, markersize=8, label=r"$\mathbf{w}_C$")
    ax.set(xlabel="$w_1$", ylabel="$w_2$", aspect="equal")
    ax.set(xlim=(first.min(), first.max()), ylim=(second.min(), second.max()))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def discs(
    X: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    b: float,
    radius: float,
    *,
    limits: Limits,
    ax: Axes,
) -> Axes:
    """Draw a boundary among points, each in a disc that the boundary should not enter."""
    decision_regions(lambda rows: rows @ w + b, X, y, limits=limits, legend=False, ax=ax)
    for centre, label in zip(X, y):
        ax.add_patch(Circle(centre, radius, color=POSITIVE if label > 0 else NEGATIVE, alpha=0.3))
    ax.set_aspect("equal")
    return ax


def class_means(X: np.ndarray, labellings: np.ndarray) -> np.ndarray:
    """Join the class means under each of three labellings, and compare their squared distances."""
    axes = figure(2, 2, height=4.8)
    *planes, bars = axes.flat
    squared = []
    for ax, name, y in zip(planes, "abc", labellings, strict=True):
        means = np.array([X[y > 0].mean(axis=0), X[y < 0].mean(axis=0)])
        distance = np.linalg.norm(means[0] - means[1])
        squared.append(distance**2)
        points(X, y, size=70, legend=False, ax=ax)
        ax.plot(*means.T, color=TRUTH, marker="x", markersize=9, markeredgewidth=2)
        ax.set(title=f"({name}) distance {distance:g}", aspect="equal")
        ax.set(xlim=1.3 * np.sort(X[:, 0])[[0, -1]], ylim=1.5 * np.sort(X[:, 1])[[0, -1]])
    bars.bar(["(a)", "(b)", "(c)"], squared, color=GREY)
    bars.axhline(np.mean(squared), color=TRUTH, linestyle="--", label="average")
    bars.set_title("squared distance")
    bars.legend(loc="upper right")
    return axes
