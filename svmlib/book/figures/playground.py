"""The playground's picture, for where it cannot move."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.interpolate import RegularGridInterpolator

from ...plain import theta
from ...plots import KLR, SVM, decision_regions, figure, probability_map
from ..playground import EDGE

LIMITS = (-EDGE, EDGE, -EDGE, EDGE)


def four_models(points: list[list[float]], picture: dict[str, Any]) -> np.ndarray:
    """The four panels of a ``playground.picture`` in which every model could be fitted."""
    X, y = np.array(points)[:, :2], np.array(points)[:, 2]
    svm, klr, platt = picture["svm"], picture["klr"], picture["platt"]
    s = np.array(svm["scores"])
    axes = figure(2, 2, height=6.6, sharex=True, sharey=True)
    first, *others = axes.flat

    decision_regions(_between_nodes(s), X, y, margins=True, limits=LIMITS, legend=False, ax=first)
    first.set_title(f"SVM\n{np.count_nonzero(svm['beta'])} support vectors")
    log_odds = {
        "theta": ("θ(score)", s),
        "platt": ("Platt scaling", platt["A"] * s + platt["B"]),
        "klr": ("KLR", np.array(klr["scores"])),
    }
    for ax, (model, (title, values)) in zip(others, log_odds.items()):
        probability = _between_nodes(theta(values))
        probability_map(probability, X, y, colorbar=model == "klr", limits=LIMITS, ax=ax)
        if model in picture["distances"]:
            title += f"\ndistance to η: {picture['distances'][model]:.3f}"
        ax.set_title(title)

    largest = np.abs([svm["beta"], klr["beta"]]).max()
    _rings(first, X, np.abs(svm["beta"]) / largest, SVM)
    _rings(others[-1], X, np.abs(klr["beta"]) / largest, KLR)
    for ax in axes.flat:
        ax.set_aspect("equal")
        ax.label_outer()
    return axes


def _rings(ax: Axes, X: np.ndarray, sizes: np.ndarray, color: str) -> None:
    ringed = sizes > 0
    (x1, x2), areas = X[ringed].T, 55 + 150 * sizes[ringed]
    ax.scatter(x1, x2, s=areas, facecolors="none", edgecolors=color, linewidths=0.8, zorder=4)


def _between_nodes(values: np.ndarray) -> Any:
    """Interpolate values on the playground's grid."""
    side = round(len(values) ** 0.5)
    ticks = np.linspace(-EDGE, EDGE, side)
    interpolate = RegularGridInterpolator((ticks, ticks), values.reshape(side, side).T)
    return lambda rows: interpolate(rows).clip(values.min(), values.max())
