"""Examples, scores and probabilities over two features."""

from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import ArrayLike

from ._style import MARKERS, NEGATIVE, POSITIVE, SERIES_COLORS, TRUTH, axes_or_new, escaped

# Pale, so that points in the full class colours stand out against it.
PROBABILITY_COLORS = LinearSegmentedColormap.from_list(
    "probability", ["#f3b96f", "#fbe3c2", "#ffffff", "#cfe3f4", "#85b7e0"]
)
_REGION_COLORS = ("#fdf0de", "#e3eff9")
_GRID_SIDE = 120

Limits = tuple[float, float, float, float]


def points(
    X: ArrayLike,
    y: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    size: float | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw labelled points, each class with its own colour and marker.

    Of two classes, the greater label is the positive one: blue circles, against orange squares.
    ``names`` replaces the sorted labels in the legend. ``size`` is a marker's area.
    """
    X, y = _two_features(X), np.asarray(y)
    if y.shape != (len(X),):
        raise ValueError(f"y must have one label for each of {len(X)} rows; got shape {y.shape}.")
    classes = np.unique(y)
    signed = set(classes.tolist()) <= {-1, 1}
    if names is None:
        names = [("+1" if c == 1 else "−1") if signed else c for c in classes]
    if len(names) != len(classes):
        raise ValueError(f"y has {len(classes)} classes, but there are {len(names)} names.")

    styles: Any = zip(cycle(SERIES_COLORS), cycle(MARKERS))
    if signed or len(classes) == 2:
        positive = classes == (1 if signed else classes[1])
        styles = [(POSITIVE, "o") if is_positive else (NEGATIVE, "s") for is_positive in positive]
    ax = axes_or_new(ax)
    area = _marker_area(len(X)) if size is None else size
    for label, name, (color, marker) in zip(classes, names, styles):
        ax.scatter(
            X[y == label, 0],
            X[y == label, 1],
            s=area * (0.85 if marker == "s" else 1),  # a square looks larger than a circle
            color=color,
            marker=marker,
            edgecolors="white",
            linewidths=0.5,
            label=escaped(name),
            zorder=3,
        )
    _label_features(ax)
    if legend:
        ax.legend(loc="upper right", handlelength=1)
    return ax


def decision_regions(
    model: Any,
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    margins: bool = False,
    support: ArrayLike | None = None,
    color: str = TRUTH,
    fill: bool = True,
    label: str | None = None,
    limits: Limits | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw where a score is positive and negative, and the boundary between.

    ``model`` is a fitted two-class estimator, or a function from rows to scores. The view covers
    ``X`` unless ``limits`` gives (left, right, bottom, top); with ``y`` the points are drawn too.
    ``margins`` dashes the scores ±1, and ``support`` (indices or a mask) rings rows of ``X``.
    To lay one boundary over another, give ``fill=False`` with a ``color`` and a ``label``.
    """
    X = _two_features(X)
    grid = _grid(X, limits)
    scores = _on_grid(getattr(model, "decision_function", model), grid)
    ax = axes_or_new(ax)
    if fill:
        reach = np.abs(scores).max() + 1
        ax.contourf(*grid, scores, [-reach, 0, reach], colors=_REGION_COLORS, zorder=0)
    _level(ax, grid, scores, 0, color, "-", 1.8, label)
    if margins:
        for level in (-1, 1):
            _level(ax, grid, scores, level, color, "--", 1)
    if y is not None:
        points(X, y, legend=False, ax=ax)
    if support is not None and np.size(support):
        (x1, x2), area = X[np.asarray(support)].T, 3.2 * _marker_area(len(X))
        ax.scatter(x1, x2, s=area, facecolors="none", edgecolors=TRUTH, linewidths=0.8, zorder=4)
    return _finish(ax, grid, legend)


def probability_map(
    model: Any,
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    truth: Callable[[np.ndarray], ArrayLike] | None = None,
    color: str = TRUTH,
    colorbar: bool = True,
    limits: Limits | None = None,
    legend: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Shade the probability of the positive class in steps of 0.1, with a line at one half.

    ``model`` is a fitted two-class estimator, or a function from rows to probabilities. ``truth``
    is the true posterior, whose one-half contour is dashed. ``X``, ``y`` and ``limits`` are as in
    :func:`decision_regions`.
    """
    X = _two_features(X)
    grid = _grid(X, limits)
    probability = _on_grid(_positive_probability(model), grid)
    if probability.min() < 0 or probability.max() > 1:
        raise ValueError("The model must give probabilities, between 0 and 1.")
    ax = axes_or_new(ax)
    steps = np.linspace(0, 1, 11)
    shading = ax.contourf(*grid, probability, steps, cmap=PROBABILITY_COLORS, zorder=0)
    _level(ax, grid, probability, 0.5, color, "-", 1.8)
    if truth is not None:
        _level(ax, grid, _on_grid(truth, grid), 0.5, TRUTH, "--", 1.3, "true boundary")
    if y is not None:
        points(X, y, legend=False, ax=ax)
    if colorbar:
        beside = ax.inset_axes((1.03, 0, 0.04, 1))
        bar = ax.figure.colorbar(shading, cax=beside, ticks=[0, 0.5, 1], format="%g")
        bar.set_label(r"$\Pr(y = +1 \mid \mathbf{x})$")
        beside.spines[:].set_visible(False)
    return _finish(ax, grid, legend)


def _two_features(X: ArrayLike) -> np.ndarray:
    X = np.asarray(X, dtype=float)
    if X.ndim != 2 or X.shape[1] != 2 or len(X) == 0:
        raise ValueError(f"X must have two columns and at least one row; got shape {X.shape}.")
    if not np.isfinite(X).all():
        raise ValueError("X contains NaN or infinity.")
    return X


def _marker_area(n_points: int) -> float:
    return float(np.clip(260 / np.sqrt(n_points), 8, 48))


def _grid(X: np.ndarray, limits: Limits | None) -> Sequence[np.ndarray]:
    if limits is None:
        extent = np.ptp(X, axis=0)
        padding = np.where(extent > 0, 0.08 * extent, 1)
        (left, bottom), (right, top) = X.min(axis=0) - padding, X.max(axis=0) + padding
    else:
        left, right, bottom, top = limits
    return np.meshgrid(np.linspace(left, right, _GRID_SIDE), np.linspace(bottom, top, _GRID_SIDE))


def _positive_probability(model: Any) -> Callable[[np.ndarray], ArrayLike]:
    if not hasattr(model, "predict_proba"):
        return model
    return lambda rows: model.predict_proba(rows)[:, 1:].squeeze()


def _on_grid(function: Any, grid: Sequence[np.ndarray]) -> np.ndarray:
    if not callable(function):
        raise TypeError(f"{type(function).__name__} does not give the values that this plot shows.")
    rows = np.column_stack([coordinate.ravel() for coordinate in grid])
    values = np.asarray(function(rows), dtype=float)
    if values.shape != (len(rows),):
        raise ValueError(
            f"This plot needs two classes and one value a row; got shape {values.shape} "
            f"for {len(rows)} rows."
        )
    if not np.isfinite(values).all():
        raise ValueError("The model gives NaN or infinity within the view.")
    return values.reshape(grid[0].shape)


def _level(
    ax: Axes,
    grid: Sequence[np.ndarray],
    values: np.ndarray,
    level: float,
    color: str,
    dashes: str,
    width: float,
    label: str | None = None,
) -> None:
    if values.min() < level < values.max():
        ax.contour(*grid, values, [level], colors=color, linestyles=dashes, linewidths=width)
    if label is not None:  # legends leave contours out
        ax.plot([], [], color=color, linestyle=dashes, linewidth=width, label=escaped(label))


def _label_features(ax: Axes) -> None:
    ax.set(xlabel=ax.get_xlabel() or "$x_1$", ylabel=ax.get_ylabel() or "$x_2$")


def _finish(ax: Axes, grid: Sequence[np.ndarray], legend: bool) -> Axes:
    ax.set(xlim=(grid[0].min(), grid[0].max()), ylim=(grid[1].min(), grid[1].max()))
    _label_features(ax)
    if legend and ax.get_legend_handles_labels()[0]:
        ax.legend(loc="upper right")
    return ax
