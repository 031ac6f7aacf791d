"""Losses, calibration, convergence and spread over seeds."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.stats import binomtest

from .. import losses as loss_functions
from ._style import (
    DASHES,
    GREY,
    KLR,
    MARKERS,
    SERIES_COLORS,
    SOLVER_COLORS,
    SVM,
    TRUTH,
    axes_or_new,
    escaped,
    name_rows,
)

_LOSS_STYLES = {
    "zero_one": ("0/1 loss", TRUTH, "-"),
    "hinge": ("hinge loss", SVM, "-"),
    "scaled_logistic": ("scaled log loss", KLR, "--"),
    "logistic": ("log loss", KLR, ":"),
}


def losses(
    names: Sequence[str] = ("zero_one", "hinge", "scaled_logistic"),
    *,
    limits: tuple[float, float] = (-3, 3),
    ax: Axes | None = None,
) -> Axes:
    """Draw losses, named as in :mod:`svmlib.losses`, for margins within ``limits``."""
    if unknown := [name for name in names if name not in _LOSS_STYLES]:
        raise ValueError(f"Unknown losses {unknown}; choose from {list(_LOSS_STYLES)}.")
    corners = [margin for margin in (0, 1e-12, 1) if limits[0] < margin < limits[1]]
    margins = np.union1d(np.linspace(*limits, 301), corners)
    ax = axes_or_new(ax)
    for name in names:
        label, color, dashes = _LOSS_STYLES[name]
        values = getattr(loss_functions, name)(margins)
        ax.plot(margins, values, color=color, linestyle=dashes, label=label)
    ax.set(xlabel="margin $ys$", ylabel="loss", xlim=limits)
    ax.grid(True)
    ax.legend(loc="upper right")
    return ax


def reliability(
    y: ArrayLike,
    probability: ArrayLike,
    *,
    bins: int = 10,
    strategy: str = "uniform",
    label: str | None = None,
    color: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the observed share of positives against the mean prediction, bin by bin.

    ``y`` is ±1, 0/1 or Boolean. Bins have equal widths (``"uniform"``) or equal counts
    (``"quantile"``), and bars are 95% Wilson intervals. Call it again on the same axes to compare.
    """
    predicted, observed, counts = _bin_outcomes(y, probability, bins, strategy)
    tests = [binomtest(round(share * n), n) for share, n in zip(observed, counts.tolist())]
    low, high = np.transpose([test.proportion_ci(method="wilson") for test in tests])
    ax = axes_or_new(ax)
    earlier = len(ax.containers)
    if not earlier:
        ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1, zorder=1)
    drawn = ax.errorbar(
        predicted,
        observed,
        yerr=np.maximum([observed - low, high - observed], 0),
        color=color or SERIES_COLORS[earlier % len(SERIES_COLORS)],
        marker=MARKERS[earlier % len(MARKERS)],
        linewidth=1.5,
        elinewidth=1.2,
    )
    drawn.lines[2][0].set_alpha(0.5)
    view = (-0.03, 1.03)
    ax.set(xlabel="predicted probability", ylabel="share of positives", xlim=view, ylim=view)
    if label is not None:
        drawn.lines[0].set_label(escaped(label))
        ax.legend(loc="upper left")
    return ax


def convergence(
    curves: Mapping[str, Any],
    *,
    optimum: float = 0.0,
    floor: float = 1e-10,
    colors: Sequence[str] = SOLVER_COLORS,
    ax: Axes | None = None,
) -> Axes:
    """Draw each solver's distance above ``optimum`` on a logarithmic scale.

    ``curves`` maps a name to its values, one an iteration from 0, or to a pair (work, values).
    A curve ends where it reaches ``floor``, below which there is only rounding error to see.
    """
    ax = axes_or_new(ax)
    for (name, curve), color, dashes in zip(curves.items(), cycle(colors), cycle(DASHES)):
        curve = np.asarray(curve, dtype=float)
        work, values = curve if curve.ndim == 2 else (np.arange(len(curve)), curve)
        excess = np.maximum(values - optimum, floor)
        (finished,) = np.nonzero(excess == floor)
        shown = slice(finished[0] + 1 if len(finished) else None)
        marker = "o" if len(excess[shown]) <= 25 else ""
        style = {"color": color, "linestyle": dashes, "marker": marker, "markersize": 4}
        ax.plot(work[shown], excess[shown], label=escaped(name), **style)  # type: ignore[arg-type]
    ax.set(xlabel="iteration", ylabel="objective above its minimum", yscale="log")
    ax.grid(True)
    ax.legend()
    return ax


def band(
    x: ArrayLike,
    runs: ArrayLike,
    *,
    label: str | None = None,
    color: str | None = None,
    coverage: float = 1.0,
    ax: Axes | None = None,
) -> Axes:
    """Draw the median of several runs (one row each) against ``x``, in a band that shows spread.

    The band holds the central share ``coverage`` of the runs: by default, all of them.
    """
    x, runs = np.asarray(x), np.asarray(runs, dtype=float)
    if runs.ndim != 2 or runs.shape[1] != len(x):
        raise ValueError(f"runs must have shape (number of runs, {len(x)}); got {runs.shape}.")
    if not 0 < coverage <= 1:
        raise ValueError(f"coverage must lie in (0, 1]; got {coverage}.")
    low, median, high = np.quantile(runs, [0.5 - coverage / 2, 0.5, 0.5 + coverage / 2], axis=0)
    ax = axes_or_new(ax)
    dashes = DASHES[len(ax.collections) % len(DASHES)]
    (line,) = ax.plot(x, median, color=color, linestyle=dashes)
    ax.fill_between(x, low, high, color=line.get_color(), alpha=0.17, linewidth=0)
    ax.grid(True)
    if label is not None:
        line.set_label(escaped(label))
        ax.legend()
    return ax


def strip(
    groups: Mapping[str, ArrayLike],
    *,
    colors: Sequence[str] = SERIES_COLORS[:1],
    ax: Axes | None = None,
) -> Axes:
    """Draw a row for each named group: a dot for every run, and a bar at their mean."""
    ax = axes_or_new(ax)
    for row, (group, color) in enumerate(zip(groups.values(), cycle(colors))):
        values = np.asarray(group, dtype=float)
        offsets = 0.16 * np.sin(2.4 * np.arange(len(values)))  # scattered, but not random
        ax.scatter(values, row + offsets, s=30, color=color, alpha=0.7, linewidths=0)
        ax.plot([values.mean()] * 2, [row - 0.3, row + 0.3], color=TRUTH, linewidth=1.8)
    name_rows(ax, groups)
    return ax


def _bin_outcomes(
    y: ArrayLike, probability: ArrayLike, bins: int, strategy: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean prediction, share of positives and count of each bin that is not empty."""
    y, probability = np.asarray(y), np.asarray(probability, dtype=float)
    if y.ndim != 1 or y.shape != probability.shape or not len(y):
        raise ValueError(
            "y and probability must each have one entry an example; "
            f"got shapes {y.shape} and {probability.shape}."
        )
    labels = set(y.tolist())
    if not (labels <= {-1, 1} or labels <= {0, 1}):
        raise ValueError("y must be ±1, 0/1 or Boolean; for other labels pass y == positive_label.")
    if not np.all((probability >= 0) & (probability <= 1)):
        raise ValueError("Every probability must lie between 0 and 1.")
    if strategy not in ("uniform", "quantile"):
        raise ValueError(f"strategy must be 'uniform' or 'quantile'; got {strategy!r}.")
    if bins < 1:
        raise ValueError(f"bins must be at least 1; got {bins}.")

    edges = np.linspace(0, 1, bins + 1)
    if strategy == "quantile":
        edges = np.quantile(probability, edges)
    _, index = np.unique(np.searchsorted(edges[1:-1], probability), return_inverse=True)
    counts = np.bincount(index)
    return np.bincount(index, probability) / counts, np.bincount(index, y == 1) / counts, counts
