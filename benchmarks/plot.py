"""The plot of every peer's time over svmlib's, and its alt text."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import pyplot as plt

from svmlib import plots

from .models import INTELEX, ONNXRUNTIME, OURS
from .report import time_ratio
from .runner import Row

Jobs = list[dict[str, Any]]

_WIDTH = 4.4  # inches; a phone then shows 10-point text at about its own size
_LINE = 0.205  # inches
_SHORT_NAMES = {
    "CalibratedClassifierCV": "calibrated SVC",
    "GaussianProcessClassifier": "Gaussian process",
    "Nystroem + LogisticRegression": "Nystroem",
    "SVC, probability=True": "SVC, probability",
    ", loss=hinge": "",
    ", n_jobs=1": ", 1 job",
}


def short_name(row: Row) -> str:
    name = row["model"]
    if row["library"] == OURS:
        return name
    name = name.partition(", n_components")[0]
    for long, short in _SHORT_NAMES.items():
        name = name.replace(long, short)
    return f"Intel {name}" if row["library"] == INTELEX else name


def draw(jobs: Jobs, path: Path) -> None:
    """A heading for each job that has a peer, and under it a named dot for each peer."""
    ratios = _ratios(jobs)
    if not ratios:
        path.unlink(missing_ok=True)
        return
    every = [ratio for peers in ratios.values() for _, ratio in peers]
    n_lines = len(every) + 1.3 * len(ratios)
    plots.use_style()
    ax = plots.figure(height=1.0 + _LINE * n_lines)
    ax.figure.set_figwidth(_WIDTH)
    line, names = 0.0, {}
    for title, peers in ratios.items():
        line += 1.3
        heading = ax.annotate(
            title,
            (0.01, line),
            xycoords=("figure fraction", "data"),
            va="center",
            weight="bold",
            size=10,
            bbox={"color": "white", "pad": 1},
        )
        heading.set_in_layout(False)
        for name, ratio in peers:
            line += 1
            names[line] = name
            color = plots.POSITIVE if ratio >= 1 else plots.NEGATIVE
            ax.plot([1, ratio], [line, line], "o-", markevery=[1], color=color, linewidth=1.5)
            at = max(ratio, 1), line
            ax.annotate(_shown(ratio), at, (6, 0), textcoords="offset points", va="center", size=10)
    ax.axvline(1, color=plots.TRUTH, linewidth=1, zorder=1)
    ax.set(xscale="log", xlim=(min(*every, 1) / 1.5, max(*every, 2) * 5), ylim=(line + 0.7, 0.5))
    ax.set_yticks(list(names), list(names.values()), size=10)
    ax.tick_params(axis="y", length=0)
    ax.tick_params(which="minor", labelbottom=False)
    ax.spines["left"].set_visible(False)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.figure.suptitle("The peer's time over svmlib's.\nAbove 1, svmlib is faster.", size=11)
    ax.figure.savefig(path, dpi=200)
    plt.close(ax.figure)


def alt_text(jobs: Jobs) -> str:
    """The range of the wins, and every loss."""
    dots = [(title, *peer) for title, peers in _ratios(jobs).items() for peer in peers]
    wins = [ratio for _, _, ratio in dots if ratio >= 1]
    losses = [f"{title} ({_shown(ratio)} to {name})" for title, name, ratio in dots if ratio < 1]
    text = "Each peer's time over svmlib's, by job."
    if wins:
        text += (
            f" svmlib is faster in {len(wins)} of {len(dots)} comparisons, by factors from "
            f"{_shown(min(wins))} to {_shown(max(wins))}."
        )
    return text + (f" It is slower in these: {'; '.join(losses)}." if losses else "")


def _ratios(jobs: Jobs) -> dict[str, list[tuple[str, float]]]:
    ratios: dict[str, list[tuple[str, float]]] = {}
    for job in jobs:
        for row in job["rows"]:
            is_peer = row["library"] not in (OURS, ONNXRUNTIME)  # the latter runs our own export
            if is_peer and (ratio := time_ratio(row, job["rows"])):
                ratios.setdefault(job["title"], []).append((short_name(row), ratio))
    return ratios


def _shown(ratio: float) -> str:
    return np.format_float_positional(ratio, 2, fractional=False, trim="-")
