"""Drawings for chapter 4, the representer theorem."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from ...losses import hinge
from ...plots import GREY, KLR, NEGATIVE, POSITIVE, SVM, TRUTH, figure, points
from ...plots._style import DASHES, SERIES_COLORS, escaped

_PARALLEL, _PERPENDICULAR = "#2a9384", SERIES_COLORS[3]
_WEIGHT_COLORS = LinearSegmentedColormap.from_list("weights", [NEGATIVE, "white", POSITIVE])
_PERPENDICULAR_LENGTH = r"$\Vert \mathbf{w}_\perp \Vert$"


def weighted_digits(Z: np.ndarray, beta: np.ndarray, w: np.ndarray) -> np.ndarray:
    """Images of 8 by 8 pixels in two rows, each under its coefficient, and the weights."""
    axes = left, right = figure(2, height=2.5, width_ratios=[2.4, 1])
    columns = -(-len(Z) // 2)
    for n, (image, coefficient) in enumerate(zip(Z, beta)):
        x, top = 9 * (n % columns), -12 * (n // columns)
        left.imshow(image.reshape(8, 8), cmap="gray_r", extent=(x, x + 8, top - 8, top))
        left.text(x + 4, top + 0.8, f"{coefficient:+.2f}".replace("-", "−"), ha="center")
    left.set(xlim=(0, 9 * columns), ylim=(-20, 3.5), title="each image times its number, added up")
    left.set_axis_off()
    _weights(right, w, np.abs(w).max())
    right.set_title(r"gives $\mathbf{w}$")
    return axes


def split_sketch() -> Axes:
    """A weight vector above the plane that two examples span."""
    ax = figure(height=2.9)
    origin, foot, tip = (0.0, 0.0), (3.0, 0.25), (3.0, 2.5)
    ax.fill([-1.3, 4.0, 5.6, 0.3], [-1.0, -1.0, 1.1, 1.1], color="#e9edf1")
    ax.plot([2.74, 2.74, 3.0], [0.23, 0.49, 0.51], color=GREY, linewidth=1)
    for start, end, color, name, place in [
        (origin, (1.5, -0.7), GREY, r"$\mathbf{z}_1$", (1.6, -0.8)),
        (origin, (2.0, 0.8), GREY, r"$\mathbf{z}_2$", (2.05, 0.75)),
        (origin, foot, _PARALLEL, r"$\mathbf{w}_\parallel$", (2.1, -0.17)),
        (foot, tip, _PERPENDICULAR, r"$\mathbf{w}_\perp$", (3.12, 1.5)),
        (origin, tip, TRUTH, r"$\mathbf{w}$", (1.45, 1.6)),
    ]:
        arrow = {"arrowstyle": "-|>", "color": color, "lw": 2, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", end, start, arrowprops=arrow)
        ax.text(*place, name, color=color, fontsize=14)
    ax.text(3.2, -0.45, "the span")
    ax.text(-0.25, -0.2, "0")
    ax.set(xlim=(-1.4, 5.7), ylim=(-1.1, 2.6), aspect="equal")
    ax.set_axis_off()
    return ax


def weights_and_objective(
    axes: Sequence[Axes], w: np.ndarray, length: float, lengths: np.ndarray, terms: np.ndarray
) -> None:
    """The weights, and the rows (penalty, loss) of ``terms`` with a mark at ``length``."""
    left, right = axes
    _weights(left, w, 1.5)
    left.set_title(f"weights, {_PERPENDICULAR_LENGTH} = {length:.1f}")
    penalty, loss = terms.T
    for values, name, color, dashes in [
        (penalty + loss, "objective", _PERPENDICULAR, "-"),
        (loss, "training loss", _PARALLEL, "--"),
    ]:
        right.plot(lengths, values, color=color, linestyle=dashes, label=name)
        right.plot(length, np.interp(length, lengths, values), "o", color=color, markersize=8)
    right.set(xlabel=_PERPENDICULAR_LENGTH, ylabel="value")
    right.legend(loc="upper left")


def moved_scores(
    ax: Axes, before: np.ndarray, after: np.ndarray, y: np.ndarray, title: str
) -> Axes:
    """Scores with a perpendicular part against scores without it."""
    ax.axline((0, 0), slope=1, color=GREY, linewidth=1)
    ax.axhline(0, color=GREY, linewidth=1, linestyle=":")
    points(np.c_[before, after], y, names=["3", "8"], legend=False, ax=ax)
    ax.set(xlim=(-3, 3), ylim=(-5, 5), title=f"{title}: {np.sum(y * after <= 0)} wrong")
    ax.set(xlabel=r"score of $\mathbf{w}_\parallel$", ylabel=r"score of $\mathbf{w}$")
    ax.legend(loc="upper left", handlelength=1)
    return ax


def decay(steps: np.ndarray, runs: Mapping[str, np.ndarray], unpenalized: np.ndarray) -> np.ndarray:
    """The lengths of both parts. ``runs`` holds arrays indexed by start, step and part."""
    axes = left, right = figure(2)
    colors = (KLR, SVM, SERIES_COLORS[5], _PERPENDICULAR)
    for k, ((name, lengths), color, dashes) in enumerate(zip(runs.items(), colors, DASHES)):
        left.plot(steps, lengths[:, :, 0].T, color=color, linestyle=dashes, linewidth=1.3)
        median = np.median(lengths[:, :, 1], axis=0)
        right.plot(steps, median, color=color, linestyle=dashes, label=escaped(name))
        right.plot(steps[1 + 2 * k :: 8], median[1 + 2 * k :: 8], "o", color=color)
    right.plot(steps, unpenalized[:, 1], color=GREY)
    right.text(steps[-1], unpenalized[-1, 1] / 2.2, r"$\lambda = 0$", ha="right")
    left.set(xlabel="step", ylabel=r"$\Vert \mathbf{w}_\parallel \Vert$", title="in the span")
    right.set(xlabel="step", ylabel=_PERPENDICULAR_LENGTH, yscale="log", title="outside it")
    left.grid(True)
    right.grid(True)
    right.legend(loc="lower left")
    return axes


def penalty_balls(z: np.ndarray, w_l2: np.ndarray, w_l1: np.ndarray) -> np.ndarray:
    """The level set of each penalty through its solution, for the single example ``z``."""
    axes = figure(2, height=3.6, sharey=True)
    angles = np.linspace(0, 2 * np.pi, 201)
    circle, across = np.c_[np.cos(angles), np.sin(angles)], np.array([-0.6, 0.9])
    for ax, w, order in zip(axes, (w_l2, w_l1), (2, 1)):
        ball = circle / np.linalg.norm(circle, order, axis=1)[:, None] * np.linalg.norm(w, order)
        ax.fill(*ball.T, facecolor="#e9edf1", edgecolor=GREY)
        ax.plot(across, across * z[1] / z[0], color=_PARALLEL)
        ax.plot(across, (1 - z[0] * across) / z[1], color=TRUTH, linestyle="--", linewidth=1.3)
        ax.plot(*w, "o", color=_PERPENDICULAR, markersize=9)
        ax.text(0.62, 0.18, "span", color=_PARALLEL)
        ax.text(0.24, 0.6, "margin 1")
        ax.set(xlim=across, ylim=(-0.6, 0.75), aspect="equal")
        ax.set(xlabel="$w_1$", xticks=[-0.5, 0, 0.5], yticks=[-0.5, 0, 0.5])
        ax.set_title(f"L{order} penalty")
    axes[0].set_ylabel("$w_2$")
    return axes


def basis_functions(
    ax: Axes, x: np.ndarray, terms: np.ndarray, centres: np.ndarray, norm: float
) -> Axes:
    """The columns of ``terms`` as functions of ``x``, and their sum, marked at ``centres``."""
    ax.axhline(0, color=GREY, linewidth=0.6)
    ax.plot(x, terms, color=GREY, linewidth=1.2, linestyle="--")
    ax.plot(x, terms.sum(axis=1), color=TRUTH)
    ax.plot(centres, np.interp(centres, x.ravel(), terms.sum(axis=1)), "o", color=TRUTH)
    ax.set(xlabel="$x$", ylabel="$f(x)$", title=rf"$\Vert f \Vert = {norm:.2f}$")
    return ax


def function_split(x: np.ndarray, f: np.ndarray, parallel: np.ndarray, inputs: np.ndarray) -> Axes:
    """A function and its two parts over ``x``, with the training ``inputs`` marked."""
    ax = figure()
    ax.axhline(0, color=GREY, linewidth=0.6)
    for position in inputs.ravel():
        ax.axvline(position, color=GREY, linewidth=0.8, linestyle=":")
    for values, name, color, dashes in [
        (f, "$f$", TRUTH, "-"),
        (parallel, r"$f_\parallel$", _PARALLEL, "--"),
        (f - parallel, r"$f_\perp$", _PERPENDICULAR, "-."),
    ]:
        ax.plot(x, values, color=color, linestyle=dashes, label=name)
        ax.plot(inputs, np.interp(inputs, x.ravel(), values), "o", color=color)
    ax.set(xlabel="$x$", ylabel="value")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, fontsize=12)
    return ax


def hinge_against_bias(scores: np.ndarray, y: np.ndarray) -> Axes:
    """Each example's hinge loss as a function of the bias, and their total with its slopes."""
    ax = figure(height=3.6)
    kinks = y - scores
    corners = np.r_[kinks.min() - 1, np.unique(kinks), kinks.max() + 1]
    each = hinge(y * (scores + corners[:, None]))
    for chosen, color, marker in ((y > 0, POSITIVE, "o"), (y < 0, NEGATIVE, "s")):
        ax.plot(corners, each[:, chosen], color=color, linewidth=1.2)
        ax.plot(kinks[chosen], np.zeros(chosen.sum()), marker, color=color, markersize=9)
    total = each.sum(axis=1)
    ax.plot(corners, total, "o-", color=TRUTH, linewidth=2.5)
    for middle, slope in zip((corners[:-1] + corners[1:]) / 2, np.diff(total) / np.diff(corners)):
        place = middle, np.interp(middle, corners, total)
        label = f"{round(slope)}".replace("-", "−")
        ax.annotate(label, place, (0, 12), textcoords="offset points", ha="center", fontsize=13)
    ax.set(xlabel="bias $b$", ylabel="hinge loss")
    return ax


def _weights(ax: Axes, w: np.ndarray, reach: float) -> None:
    ax.imshow(w.reshape(8, 8), cmap=_WEIGHT_COLORS, vmin=-reach, vmax=reach)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(True)
