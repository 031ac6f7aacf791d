"""Figures for the chapter on losses."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...plots import GREY, KLR, NEGATIVE, POSITIVE, SVM, TRUTH, band, figure, losses, points
from ...plots._style import WINE

Curve = Callable[[np.ndarray], np.ndarray]
Line = tuple[np.ndarray, float]

_STYLES: dict[str, dict[str, Any]] = {
    "0/1": {"color": TRUTH, "linestyle": "-."},
    "hinge": {"color": SVM, "linestyle": "-"},
    "logistic": {"color": KLR, "linestyle": "--"},
}
_LABELS = {"0/1": "0/1 loss", "hinge": "hinge loss", "logistic": "log loss"}


def two_models(X: np.ndarray, y: np.ndarray, svm: Any, logistic: Any) -> np.ndarray:
    """Each model's boundary, beside one model's scores against the other's."""
    plane, scores = axes = figure(2)
    points(X, y, size=18, legend=False, ax=plane)
    bottom, top = plane.get_ylim()
    plane.set(xlim=plane.get_xlim(), ylim=(bottom, top + 0.12 * (top - bottom)))  # legend on top
    for model, name, label in [(svm, "hinge", "SVM"), (logistic, "logistic", "logistic")]:
        _boundary(plane, (model.coef_[0], model.intercept_[0]), label=label, **_STYLES[name])
    plane.legend(handles=list(plane.lines), loc="upper center", ncols=2, borderaxespad=0)
    plane.set_title("boundaries")
    pairs = np.c_[svm.decision_function(X), logistic.decision_function(X)]
    points(pairs, y, size=18, legend=False, ax=scores)
    scores.set(xlabel="SVM score", ylabel="logistic score", title="scores")
    scores.grid(True)
    scores.legend(loc="upper left", handlelength=1)
    return axes


def failing_bound(left_end: float) -> Axes:
    """The log loss in both bases, shaded where the natural one is below the 0/1 loss."""
    ax = losses(("zero_one", "scaled_logistic", "logistic"), limits=(-1.5, 1.5))
    margins, errors = np.asarray(ax.lines[-1].get_data())
    failing = (left_end < margins) & (margins <= 0)
    ax.fill_between(margins[failing], errors[failing], 1, color=NEGATIVE, alpha=0.45, linewidth=0)
    arrow = {"arrowstyle": "->", "color": GREY}
    ax.annotate("not a bound here", (-0.12, 0.88), (-1.3, 0.35), arrowprops=arrow)
    return ax


def far_view(hinge_pull: Curve, logistic_pull: Curve) -> np.ndarray:
    """The losses over a wide range of margins, beside the sizes of their residuals."""
    values, residuals = axes = figure(2)
    losses(("hinge", "scaled_logistic", "logistic"), limits=(-15, 6), ax=values)
    values.set_title("losses")
    margins = np.linspace(-6, 6, 1201)
    residuals.plot(margins, hinge_pull(margins), color=SVM)
    residuals.plot(margins, logistic_pull(margins), color=KLR, linestyle=":")
    residuals.set(xlabel="margin $ys$", ylabel="size of the residual", title="residuals")
    residuals.grid(True)
    return axes


def outlier(
    axes: Sequence[Axes],
    position: float,
    *,
    X: np.ndarray,
    y: np.ndarray,
    lines: Mapping[float, Mapping[str, Line]],
    errors: Mapping[float, Mapping[str, float]],
) -> None:
    """One frame: the boundaries with a negative example at ``(position, 0)``, and test errors.

    ``lines`` and ``errors`` hold every position's results, by the name of the loss.
    """
    plane, curves = axes
    positions = list(lines)
    view = (X[:, 0].min() - 0.5, max(positions) + 1)
    points(X, y, size=14, legend=False, ax=plane)
    plane.scatter(position, 0, s=70, marker="s", color=NEGATIVE, edgecolors=TRUTH, zorder=5)
    plane.annotate("outlier", (position, 0), (0, 9), textcoords="offset points", ha="center")
    plane.set(xlim=view, ylim=(X[:, 1].min() - 0.5, X[:, 1].max() + 0.5))
    for name, line in lines[position].items():
        _boundary(plane, line, **_STYLES[name])
        label = _LABELS[name]
        curves.plot(positions, [errors[p][name] for p in positions], label=label, **_STYLES[name])
        curves.plot(position, errors[position][name], "o", color=_STYLES[name]["color"])
    curves.axvline(position, color=GREY, linewidth=1)
    curves.set(xlim=view, xlabel="position of the outlier", ylabel="test error")
    curves.grid(True)
    curves.legend(loc="upper left")


def pocket(walk: np.ndarray, kept: np.ndarray) -> Axes:
    """The training error of the perceptron and of the pocket, update by update."""
    ax = figure()
    ax.plot(walk, color=GREY, linewidth=0.9, label="PLA")
    ax.plot(kept, color=POSITIVE, drawstyle="steps-post", label="pocket")
    ax.set(xlabel="update", ylabel="training error", ylim=(0, 0.65))
    ax.legend(loc="upper right", ncols=2)
    return ax


def descent(gd: np.ndarray, sgd: np.ndarray) -> Axes:
    """The excess objective after each pass, for one run of GD and several of SGD."""
    ax = figure()
    passes = np.arange(1, len(gd) + 1)
    band(passes, sgd, label="SGD", color=WINE, ax=ax)
    ax.plot(passes, gd, color=GREY, linestyle="--", label="GD")
    ax.set(xscale="log", yscale="log", xlabel="passes over the data")
    ax.set_ylabel("objective above its minimum")
    ax.legend(loc="lower left")
    return ax


def along_c(Cs: np.ndarray, angles: np.ndarray, agreement: np.ndarray) -> np.ndarray:
    """How two models' directions and predictions differ, with one row of results a split."""
    left, right = axes = figure(2)
    band(Cs, angles, color=POSITIVE, ax=left)
    left.set(xscale="log", xlabel="$C$", ylabel="angle in degrees", ylim=(0, 90))
    left.set(title="directions", yticks=[0, 30, 60, 90])
    band(Cs, agreement, color=POSITIVE, ax=right)
    right.set(xscale="log", xlabel="$C$", ylabel="share of equal labels", title="predictions")
    return axes


def risks(
    risk: Callable[..., np.ndarray], hinge: Curve, logistic: Curve, etas: Sequence[float]
) -> np.ndarray:
    """``risk(loss, eta, score)`` against the score, with a dot at each lowest point."""
    axes = figure(2, sharey=True)
    scores = np.linspace(-2, 4, 601)
    for ax, loss, name in zip(axes, (hinge, logistic), ("hinge", "logistic")):
        color = _STYLES[name]["color"]
        for eta, dashes in zip(etas, (":", "--", "-")):
            values = risk(loss, eta, scores)
            ax.plot(scores, values, color=color, linestyle=dashes, label=rf"$\eta = {eta}$")
            ax.plot(scores[values.argmin()], values.min(), "o", color=TRUTH, zorder=3)
        ax.set(xlabel="score $s$", title=_LABELS[name], ylim=(0, 2.5))
        ax.grid(True)
    axes[0].set_ylabel("expected loss")
    axes[1].legend(loc="upper right")
    return axes


def group_scores(etas: np.ndarray, svm: np.ndarray, logistic: np.ndarray) -> Axes:
    """Fitted scores against the true posterior, over the curves that theory predicts."""
    ax = figure()
    grid = np.linspace(0.03, 0.97, 200)
    ax.plot(grid, np.log(grid / (1 - grid)), color=KLR, linewidth=1, linestyle="--")
    ax.hlines([-1, 1], [0, 0.5], [0.5, 1], color=SVM, linewidth=1)
    ax.plot(etas, svm, "s", color=SVM, markersize=7, label="SVM")
    ax.plot(etas, logistic, "o", color=KLR, markersize=7, label="logistic regression")
    ax.set(xlabel=r"share of positives in the group, $\eta$", ylabel="fitted score", xlim=(0, 1))
    ax.grid(True)
    ax.legend(loc="upper left")
    return ax


def _boundary(ax: Axes, line: Line, **style: Any) -> None:
    w, b = line
    nearest = -b * w / (w @ w)
    ax.axline(tuple(nearest), tuple(nearest + [-w[1], w[0]]), zorder=4, **style)
