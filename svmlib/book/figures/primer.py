"""Drawings for the primer and its page on strong duality."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ...plots import GREY, NEGATIVE, POSITIVE, decision_regions, figure, points, probability_map


def clearance(
    w: ArrayLike, b: float, X: np.ndarray, y: np.ndarray, *, ax: Axes | None = None
) -> Axes:
    """Draw a line with the empty band around it, and ring the points that the band touches."""
    w = np.asarray(w, dtype=float)
    distances = np.abs(X @ w + b) / np.linalg.norm(w)
    room = distances.min()
    reach = 1.15 * np.abs(X).max()
    ax = decision_regions(
        lambda rows: rows @ w + b,
        X,
        y,
        support=distances < 1.001 * room,
        fill=False,
        limits=(-reach, reach, -reach, reach),
        legend=False,
        ax=ax,
    )
    normal = w / np.linalg.norm(w)
    centre = -b * w / (w @ w)
    along = 2 * reach * np.array([-normal[1], normal[0]])
    corners = [along + room * normal, along - room * normal]
    band = centre + np.vstack([corners, np.negative(corners)])
    ax.fill(*band.T, color=GREY, alpha=0.25, linewidth=0, zorder=1)
    ax.set(aspect="equal", title=f"nearest point at {room:.2f}")
    return ax


def multipliers(
    margins: np.ndarray, alpha: np.ndarray, y: np.ndarray, C: float, *, ax: Axes
) -> Axes:
    """Draw each multiplier against its margin, over the step that the KKT conditions allow."""
    ax.set(xlabel="margin $y_n s_n$", ylabel=r"multiplier $\alpha_n$", ylim=(-0.08 * C, 1.2 * C))
    ax.plot([margins.min(), 1, 1, margins.max()], [C, C, 0, 0], color=GREY, linewidth=1)
    points(np.c_[margins, alpha], y, legend=False, ax=ax)
    ax.set_yticks([0, C], ["0", "$C$"])
    ax.set_xticks(np.arange(2 * np.ceil((margins.min() - 1) / 2) + 1, margins.max(), 2))
    for name, spot, offset, align in [
        ("bound", (1, C), (0, 8), "right"),
        ("free", (1, C / 2), (9, 0), "left"),
        ("not support\nvectors", (margins.max(), 0), (0, 9), "right"),
    ]:
        ax.annotate(name, spot, xytext=offset, textcoords="offset points", ha=align)
    return ax


def bias_limits(
    limits: np.ndarray, is_lower: np.ndarray, is_upper: np.ndarray, y: np.ndarray, *, ax: Axes
) -> Axes:
    """Draw each limit as a ray over the biases it allows, and shade any that all of them allow."""
    reach = np.abs(limits).max() + 2
    examples, sides = np.nonzero(np.c_[is_lower, is_upper])
    rows, names = np.arange(len(examples)), []
    for row, n, is_upper_limit in zip(rows, examples, sides):
        end, relation = (-reach, r"\leq") if is_upper_limit else (reach, r"\geq")
        ax.plot([limits[n], end], [row, row], color=POSITIVE if y[n] > 0 else NEGATIVE)
        names.append(f"$b {relation} b_{{{n + 1}}}$")
    points(np.c_[limits[examples], rows], y[examples], size=60, legend=False, ax=ax)
    low, high = limits[is_lower].max(), limits[is_upper].min()
    if low <= high:
        ax.axvspan(low, high, color=GREY, linewidth=1.5, zorder=0)
    ax.set_yticks(rows, names)
    ax.set(xlabel="bias $b$", ylabel="limit", ylim=(len(rows) - 0.5, -0.5))
    ax.set_xlim(limits.min() - 0.4, limits.max() + 0.4)
    return ax


def labels_and_probabilities(
    svm: Any,
    logistic: Any,
    posterior: Callable[[np.ndarray], np.ndarray],
    X: np.ndarray,
    y: np.ndarray,
) -> np.ndarray:
    """Draw a sample, an SVM's labels, a logistic regression's probabilities and the true ones."""
    axes = figure(2, 2, sharex=True, sharey=True)
    points(X, y, ax=axes[0, 0])
    decision_regions(svm, X, ax=axes[0, 1])
    probability_map(logistic, X, colorbar=False, ax=axes[1, 0])
    probability_map(posterior, X, ax=axes[1, 1])
    titles = ["the sample", "Gaussian SVM", "logistic regression", "true posterior"]
    for ax, title in zip(axes.flat, titles):
        ax.set_title(title)
        ax.label_outer()
    return axes
