"""Drawings for the lecture page."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...plots import GREY, KLR, PLATT, SVM, decision_regions, figure, losses, probability_map
from .platt import shares_by_score, sigmoid

_LECTURE_NAMES = {
    "zero_one": r"$\mathrm{err}_{0/1}$, the 0/1 loss",
    "hinge": r"$\mathrm{err}_\mathrm{SVM}$, the hinge loss",
    "scaled_logistic": r"$\mathrm{err}_\mathrm{SCE}$, the scaled log loss",
}


def margins(svms: Mapping[str, Any], X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The boundaries and margins of two SVMs, under their names."""
    axes = figure(2, height=2.9, sharey=True)
    for ax, (name, svm) in zip(axes, svms.items()):
        decision_regions(svm, X, y, margins=True, legend=False, ax=ax).set_title(name)
    axes[1].set_ylabel("")
    return axes


def three_losses() -> Axes:
    """The lecture's three losses, under the lecture's symbols."""
    ax = losses(list(_LECTURE_NAMES), ax=figure(height=3.2))
    ax.legend(ax.lines, _LECTURE_NAMES.values(), loc="upper right")
    ax.set_ylabel("loss")
    return ax


def two_sigmoids(scores: np.ndarray, y: np.ndarray, A: float, B: float) -> Axes:
    """The observed share of positives by score, against the plain and the fitted sigmoid."""
    ax = shares_by_score(scores, y, ax=figure(height=3.2))
    sigmoid(1, 0, color=GREY, dashes="--", label=r"$\theta(s)$", ax=ax)
    sigmoid(A, B, color=PLATT, label=r"$\theta(As + B)$", ax=ax)
    ax.legend(loc="upper left")
    return ax


def estimate_and_truth(klr: Any, eta: Any, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """KLR's probabilities beside the true ones."""
    left, right = axes = figure(2, height=2.9, sharey=True)
    probability_map(klr, X, y, colorbar=False, ax=left).set_title("KLR")
    probability_map(eta, X, ax=right).set(title="true probability", ylabel="")
    return axes


def coefficients(svm_beta: np.ndarray, klr_beta: np.ndarray) -> Axes:
    """The sizes of both models' coefficients, each in falling order."""
    ax = figure(height=3.0)
    for name, beta, color, dashes in (("SVM", svm_beta, SVM, "-"), ("KLR", klr_beta, KLR, "--")):
        sizes = np.sort(np.abs(beta))[::-1]
        ax.plot(np.arange(len(sizes)) + 1, sizes, color=color, linestyle=dashes, label=name)
    ax.set(xlabel="examples, from the largest coefficient down", ylabel=r"$|\beta_n|$")
    ax.set_yscale("symlog", linthresh=1e-3, linscale=0.5)  # a logarithmic axis that shows zero
    ax.legend(loc="upper right")
    return ax
