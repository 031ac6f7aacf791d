"""Figures for the chapter on fast solvers, and for their analysis."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...kernels import rbf
from ...plots import band, convergence, decision_regions, probability_map
from ...plots._style import DASHES, GREY, KLR, SVM, TEAL, TRUTH, WINE, figure
from .klr import _against_diagonal


def savings(svm: Any, X: np.ndarray, y: np.ndarray, eigenvalues: np.ndarray) -> np.ndarray:
    """An SVM's support vectors, beside the largest eigenvalues of its kernel matrix."""
    left, right = axes = figure(2)
    decision_regions(svm, X, y, support=svm.support_, legend=False, ax=left)
    left.set_title(f"{len(svm.support_)} of {len(y)} are support vectors")
    right.semilogy(np.arange(1, len(eigenvalues) + 1), eigenvalues, color=KLR)
    right.set(title="Few eigenvalues are large", xlabel="position $j$", ylabel="eigenvalue of $K$")
    right.grid(True)
    return axes


def expansion(
    X: np.ndarray, y: np.ndarray, beta: np.ndarray, b: float, gamma: float, ax: Axes
) -> Axes:
    """The classifier with these Gaussian coefficients, with rings on the nonzero ones."""
    used = np.abs(beta) > 1e-10

    def score(points: np.ndarray) -> np.ndarray:
        return rbf(points, X[used], gamma=gamma) @ beta[used] + b

    decision_regions(score, X, y, support=used, legend=False, ax=ax)
    return ax


def wishes(wanted: np.ndarray, can_rise: np.ndarray, can_fall: np.ndarray, ax: Axes) -> Axes:
    """Each example's b_n, in a row for each way that its coefficient can move."""
    rows = {"rise": can_rise & ~can_fall, "both": can_rise & can_fall, "fall": ~can_rise}
    offsets = 0.28 * np.sin(2.4 * np.arange(len(wanted)))
    for row, (chosen, marker) in enumerate(zip(rows.values(), "^Dv")):
        ax.scatter(wanted[chosen], offsets[chosen] - row, s=14, color=SVM, marker=marker, lw=0)
    low, high = wanted[can_fall].min(), wanted[can_rise].max()
    ax.axvspan(low, high, facecolor="#e4e7eb", edgecolor=GREY, zorder=0)
    ax.set_yticks([0, -1, -2], list(rows))
    ax.set(xlabel="$b_n$", ylabel="can move", ylim=(-2.5, 0.5))
    return ax


def valley(S: np.ndarray, solution: np.ndarray, paths: Mapping[str, np.ndarray]) -> Axes:
    """Paths (a point to a row) over the contours of a quadratic in the plane."""
    ax = figure(height=3.0)
    grid = np.stack(np.meshgrid(np.linspace(-0.6, 5.4, 150), np.linspace(-0.5, 2.3, 150)), axis=-1)
    height = np.sqrt(np.einsum("...i,ij,...j", grid - solution, S, grid - solution))
    ax.contour(*grid.transpose(2, 0, 1), height, levels=9, colors="#c9ced6", linewidths=0.8)
    for (name, path), color, style in zip(paths.items(), (GREY, KLR), ("o--", "s-")):
        ax.plot(*path.T, style, color=color, markersize=4, linewidth=1.6, label=name)
    ax.set(xlabel="$v_1$", ylabel="$v_2$", aspect="equal")
    ax.legend(loc="upper right")
    return ax


def polynomials(
    sigma: np.ndarray,
    spread: Mapping[str, np.ndarray],
    clustered: np.ndarray,
    limits: tuple[float, float, float],
) -> np.ndarray:
    """Error polynomials for eigenvalues that fill an interval, and for a cluster and one more.

    ``limits`` holds the smallest eigenvalue, the top of the cluster and the largest eigenvalue.
    """
    low, middle, high = limits
    left, right = axes = figure(2, sharey=True)
    for (name, values), color, dashes in zip(spread.items(), (GREY, KLR), ("--", "-")):
        left.plot(sigma, values, color=color, linestyle=dashes, label=name)
    right.plot(sigma, clustered, color=KLR)
    right.plot(high, 0, "o", color=TRUTH)
    for ax, top in zip(axes, (high, middle)):
        ax.axvspan(low, top, color=GREY, alpha=0.15, linewidth=0)
        ax.axhline(0, color=TRUTH, linewidth=0.8)
        ax.set(xlabel="eigenvalue $\\sigma$", xticks=[0, *limits])
    left.set(ylabel="$f(\\sigma)$", ylim=(-1.2, 1.05))
    left.legend(loc="lower center")
    return axes


def preconditioning(
    spectra: Mapping[str, np.ndarray], residuals: Mapping[str, np.ndarray], floor: float
) -> np.ndarray:
    """The leading eigenvalues of several systems, and how fast each residual falls."""
    left, right = axes = figure(2)
    colors = (GREY, TEAL, WINE, KLR)
    for (name, values), color, dashes in zip(spectra.items(), colors, DASHES):
        positions = np.arange(1, len(values) + 1)
        left.semilogy(positions, values, color=color, linestyle=dashes, label=name)
    left.set(xlabel="position $j$", ylabel="eigenvalue")
    left.grid(True)
    left.legend()
    convergence(residuals, floor=floor, colors=colors, ax=right)
    right.set(xlabel="products with $K$", ylabel="relative residual")
    if legend := right.get_legend():
        legend.remove()
    return axes


def left_out(
    lams: np.ndarray, refitted: np.ndarray, estimates: Mapping[str, np.ndarray], shown: int
) -> np.ndarray:
    """Training and one-step margins against those of real refits. Each has a row for each λ."""
    left, right = axes = figure(2)
    left.axline((0, 0), slope=1, color=TRUTH, linestyle="--", linewidth=1)
    for (name, margins), color, marker, dashes in zip(estimates.items(), (GREY, KLR), "xo", ":-"):
        left.plot(refitted[shown], margins[shown], marker, color=color, markersize=4, label=name)
        losses = np.logaddexp(0, -margins).mean(axis=1)
        right.semilogx(lams, losses, color=color, linestyle=dashes, label=name)
    losses = np.logaddexp(0, -refitted).mean(axis=1)
    right.semilogx(lams, losses, "D", color=TRUTH, markerfacecolor="none", label="refits")
    left.set(title=f"λ = {lams[shown]:.2g}", xlabel="margin after a refit", ylabel="margin")
    right.set(xlabel="λ", ylabel="log loss")
    left.legend(loc="upper left")
    right.legend(loc="upper right", bbox_to_anchor=(0.85, 1))
    return axes


def landmarks(
    axes: Sequence[Axes],
    model: Any,
    X: np.ndarray,
    chosen: np.ndarray,
    exact: np.ndarray,
    approximate: np.ndarray,
) -> Sequence[Axes]:
    """A model's landmarks on its map, and its probabilities against those of the exact model."""
    left, right = axes
    probability_map(model, X, colorbar=False, ax=left)
    left.plot(*chosen.T, "*", color=TRUTH, markersize=13, markeredgecolor="white")
    _against_diagonal(right, exact, approximate)
    right.set(xlabel="$g$ of exact KLR", ylabel="$g$ with landmarks")
    right.set_title(f"mean difference {np.abs(approximate - exact).mean():.3f}")
    return axes


def budgets(sizes: Sequence[int], losses: Mapping[str, np.ndarray], exact: float) -> Axes:
    """Test losses (a row for each run) against the size of the model, above that of exact KLR."""
    ax = figure()
    for (name, runs), color in zip(losses.items(), (KLR, GREY)):
        band(sizes, runs, label=name, color=color, ax=ax)
    ax.axhline(exact, color=TRUTH, linestyle=":", linewidth=1.5, label="exact KLR")
    ax.set(xscale="log", xlabel="examples kept for prediction, $M$", ylabel="test log loss")
    ax.set_xticks(sizes, [str(size) for size in sizes])
    ax.minorticks_off()
    ax.legend()
    return ax
