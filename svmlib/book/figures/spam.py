"""Drawings for the chapter on the spam filter."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from scipy.special import logit

from ...plots import GREY, NEGATIVE, POSITIVE, TRUTH
from ...plots._style import DASHES, escaped, name_rows

_REACH = 9.0  # log-odds beyond this share the outermost bins
_TICKS = (0.001, 0.1, 0.5, 0.9, 0.999)


def mail_by_probability(
    probability: np.ndarray, y: np.ndarray, *, cuts: Sequence[float], ax: Axes
) -> Axes:
    """Draw a histogram of each class on a log-odds axis, with a line at each cut."""
    log_odds = np.clip(logit(probability), -_REACH, _REACH)
    edges = np.linspace(-_REACH, _REACH, 25)
    for label, name, color, dashes in ((-1, "good", NEGATIVE, "--"), (1, "spam", POSITIVE, "-")):
        counts, _ = np.histogram(log_odds[y == label], edges)
        ax.stairs(counts, edges, color=color, fill=True, alpha=0.2)
        ax.stairs(counts, edges, color=color, linestyle=dashes, linewidth=1.8, label=name)
    for cut in cuts:
        ax.axvline(logit(cut), ymax=0.86, color=TRUTH, linewidth=1.3)
    ax.set(xlabel="probability of spam", ylabel="messages", yscale="log", ylim=(0.7, len(y) / 2))
    ax.set_xticks(logit(_TICKS), [f"{tick:g}" for tick in _TICKS])
    ax.legend(loc="upper center", ncols=2, borderaxespad=0)
    return ax


def action_costs(costs: np.ndarray, names: Sequence[str], *, top: float = 1.5, ax: Axes) -> Axes:
    """Draw each action's expected cost against the posterior, and shade the least of them.

    ``costs`` has a row for each action: its cost for good mail, then for spam.
    """
    eta = np.linspace(0, 1, 1001)
    lines = costs @ [1 - eta, eta]
    for line, name, color, dashes in zip(lines, names, (NEGATIVE, POSITIVE, TRUTH), DASHES):
        ax.plot(eta, line, color=color, linestyle=dashes, label=escaped(name))
    ax.fill_between(eta, lines.min(axis=0), color=GREY, alpha=0.2, linewidth=0)
    ax.set(xlabel=r"posterior $\eta$", ylabel="expected cost", xlim=(0, 1), ylim=(0, top))
    ax.legend(loc="upper left")
    return ax


def cost_by_threshold(
    thresholds: np.ndarray, costs: np.ndarray, derived: float, *, ax: Axes
) -> Axes:
    """Draw the cost of each threshold on a log-odds axis, with a line at the derived one."""
    ticks = (0.1, 0.5, 0.9, 0.99)
    ax.plot(logit(thresholds), costs, color=TRUTH)
    ax.axvline(logit(derived), color=GREY, linestyle="--", linewidth=1.3)
    ax.set(xlabel="threshold", ylabel="cost per message", ylim=(0, None))
    ax.set_xticks(logit(ticks), [f"{tick:g}" for tick in ticks])
    ax.grid(True)
    return ax


def intervals(rows: Mapping[str, Sequence[float]], *, colors: Sequence[str], ax: Axes) -> Axes:
    """Draw a row for each named (estimate, low, high), against a line at zero."""
    ax.axvline(0, color=TRUTH, linewidth=1)
    for row, ((estimate, low, high), color) in enumerate(zip(rows.values(), colors, strict=True)):
        ax.plot([low, high], [row, row], color=color)
        ax.plot(estimate, row, "o", color=color, markersize=7)
    name_rows(ax, rows)
    return ax
