"""Figures for the chapter on kernel logistic regression."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...losses import theta
from ...plots import convergence, probability_map, strip
from ...plots._style import (
    DASHES,
    GREY,
    KLR,
    NEGATIVE,
    PLATT,
    POSITIVE,
    SVM,
    TEAL,
    TRUTH,
    WINE,
    figure,
)

Posterior = Callable[[np.ndarray], np.ndarray]


def maps(models: Mapping[str, Any], X: np.ndarray, y: np.ndarray, eta: Any = None) -> np.ndarray:
    """The probability maps of two models, under their names. ``eta`` is the true posterior."""
    axes = figure(2, sharey=True)
    for ax, (name, model) in zip(axes, models.items()):
        probability_map(model, X, y, truth=eta, colorbar=ax is axes[-1], ax=ax)
        ax.set_title(name)
        ax.label_outer()
    return axes


def against_truth(
    axes: Sequence[Axes],
    model: Any,
    X: np.ndarray,
    y: np.ndarray,
    eta: Posterior,
    X_new: np.ndarray,
) -> Sequence[Axes]:
    """A model's probability map, and its probabilities against the true ones at ``X_new``."""
    left, right = axes
    probability_map(model, X, y, truth=eta, colorbar=False, ax=left)
    left.set(xticks=[-2, 0, 2], yticks=[-1, 0, 1])
    _against_diagonal(right, eta(X_new), model.predict_proba(X_new)[:, 1])
    right.set(xlabel=r"true $\eta$", ylabel="estimate $g$")
    return axes


def basis_functions(
    line: np.ndarray, x: np.ndarray, y: np.ndarray, terms: Mapping[str, np.ndarray]
) -> np.ndarray:
    """The terms of KLR and of an SVM along ``line`` (a column for each example), and their sum."""
    axes = figure(2, sharey=True)
    for ax, (name, columns), color in zip(axes, terms.items(), (KLR, SVM)):
        ax.axhline(0, color=GREY, linewidth=0.8)
        for column, label in zip(columns.T, y):
            if column.any():
                ax.plot(line, column, color=POSITIVE if label > 0 else NEGATIVE, linewidth=1)
        ax.plot(line, columns.sum(axis=1), color=color, linewidth=3)
        _examples(ax, x, y, np.zeros(len(y)))
        ax.set(title=name, xlabel="$x$")
    axes[0].set_ylabel("terms and their sum")
    return axes


def race(panels: Mapping[str, Mapping[str, Any]], budget: float) -> np.ndarray:
    """Each solver's excess objective against work, one panel for each problem."""
    axes = figure(2, height=3.5, sharey=True)
    for ax, (title, curves) in zip(axes, panels.items()):
        convergence(curves, colors=(GREY, TEAL, WINE, KLR), ax=ax)
        ax.set(title=title, xlabel="work (products with $K$)", xlim=(0, budget), ylim=(5e-11, 1))
        ax.set_xticks(np.arange(4) * budget / 4)  # a label at the end would touch the next panel
        ax.label_outer()
        if legend := ax.get_legend():
            legend.remove()
    axes[0].figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return axes


def coefficients(y: np.ndarray, fits: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """The (margins, coefficients over C) of an SVM and of KLR, on the curves they must follow."""
    axes = figure(2, height=3.0, sharey=True)
    reach = np.concatenate([margins for margins, _ in fits.values()])
    line = np.linspace(reach.min() - 0.3, reach.max() + 0.3, 200)
    axes[0].plot([line[0], 1, 1, line[-1]], [1, 1, 0, 0], color=SVM, linewidth=1.2)
    axes[1].plot(line, theta(-line), color=KLR, linewidth=1.2)
    for ax, (name, (margins, sizes)) in zip(axes, fits.items()):
        _examples(ax, margins, y, sizes, size=24)
        ax.set(title=name, xlabel="margin $y_n s_n$")
    axes[0].set_ylabel(r"$y_n \beta_n \, / \, C$")
    return axes


def far_field(line: np.ndarray, curves: Mapping[str, np.ndarray], x: np.ndarray) -> Axes:
    """Probabilities along a line that leaves the data, whose extent ``x`` is shaded."""
    ax = figure(height=3.2)
    ax.axvspan(x.min(), x.max(), color=GREY, alpha=0.12, linewidth=0)
    for (name, curve), color, dashes in zip(curves.items(), (GREY, KLR, POSITIVE), DASHES):
        ax.plot(line, curve, color=color, linestyle=dashes, label=name)
    ax.set(xlabel="$x_1$", ylabel="estimate $g$", ylim=(0, 1), xlim=(line[0], line[-1]))
    ax.legend(loc="upper left")
    return ax


def tangents(slopes: Sequence[float], heights: Sequence[float] | np.ndarray) -> Axes:
    """The log loss above the lines ``height - slope * margin``."""
    ax = figure(height=3.2)
    margins = np.linspace(-4, 4, 200)
    ax.plot(margins, np.logaddexp(0, -margins), color=KLR, linewidth=3, label="log loss")
    for slope, height, dashes in zip(slopes, heights, DASHES[1:]):
        line = height - slope * margins
        ax.plot(margins, line, color=TRUTH, linestyle=dashes, linewidth=1.2, label=f"$a={slope}$")
        touch = np.log((1 - slope) / slope)
        ax.plot(touch, height - slope * touch, "o", color=TRUTH)
    ax.set(xlabel="margin $ys$", ylabel="loss", xlim=(-4, 4), ylim=(-0.5, 4))
    ax.legend()
    return ax


def certificate(primal: np.ndarray, dual: np.ndarray) -> np.ndarray:
    """Primal and dual values closing in, and their gap beside the true distance to the end."""
    left, right = axes = figure(2, height=3.0)
    left.plot(primal, "o-", color=KLR, label="primal $P$")
    left.plot(dual, "s--", color=GREY, label="dual $D$")
    left.set(xlabel="Newton step", ylabel="value", ylim=(0, 1.08 * primal.max()))
    left.legend()
    curves = {"gap": primal - dual, "true excess": primal - primal[-1]}
    convergence(curves, colors=(GREY, KLR), ax=right)
    right.set(xlabel="Newton step", ylabel="objective above its minimum")
    for ax in axes:
        ax.locator_params(axis="x", integer=True)
    return axes


def process(
    line: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    mode: np.ndarray,
    *,
    prior: np.ndarray,
    posterior: np.ndarray,
) -> np.ndarray:
    """Scores drawn from a prior and from its posterior (one a column), and the mode, through θ."""
    left, right = axes = figure(2, height=3.0, sharey=True)
    left.plot(line, theta(prior), color=GREY, linewidth=0.7)
    left.set(title="before the data", xlabel="$x$", ylabel=r"$\theta(s(x))$")
    right.plot(line, theta(posterior), color=GREY, linewidth=0.7)
    right.plot(line, theta(mode), color=KLR, linewidth=2.5)
    _examples(right, x, y, (y + 1) / 2)
    right.set(title="after the data", xlabel="$x$")
    return axes


def contest(results: Mapping[str, np.ndarray], names: Sequence[str], measure: str) -> np.ndarray:
    """One panel for each problem, whose results have a row for each run and a column a model."""
    axes = figure(1, len(results), height=1.4 * len(results) + 0.3, sharex=True, squeeze=False)
    for ax, (problem, runs) in zip(axes.flat, results.items()):
        strip(dict(zip(names, runs.T)), colors=(SVM, PLATT, KLR), ax=ax)
        ax.set_title(problem)
    axes.flat[-1].set(xlabel=measure, xlim=(0, None))
    return axes


def _against_diagonal(ax: Axes, across: np.ndarray, up: np.ndarray) -> None:
    ax.plot([0, 1], [0, 1], color=TRUTH, linestyle="--", linewidth=1)
    ax.scatter(across, up, s=9, color=KLR, alpha=0.5, linewidths=0)
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])


def _examples(ax: Axes, x: np.ndarray, y: np.ndarray, height: np.ndarray, size: int = 40) -> None:
    # Smaller circles go on top of the squares, so that both show where the classes coincide.
    for chosen, color, marker, area in ((y < 0, NEGATIVE, "s", 1.2), (y > 0, POSITIVE, "o", 0.8)):
        style: dict[str, Any] = {"edgecolors": "white", "linewidths": 0.5, "zorder": 3}
        ax.scatter(x[chosen], height[chosen], s=area * size, color=color, marker=marker, **style)
