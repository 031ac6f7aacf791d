"""The representer theorem at work: the split against the span, and two kernelized models.

These are the plain algorithms of chapter 4, for kernel matrices that fit in memory.
"""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array

from .._checks import check_count, check_positive
from ..losses import hinge
from ..solvers.svm.certificate import best_bias

__all__ = ["HingeFit", "Split", "kernel_hinge", "kernel_ridge", "split_against_span"]

_EPSILON = np.finfo(float).eps


class Split(NamedTuple):
    """A vector taken apart: ``w = parallel + perpendicular``.

    Attributes
    ----------
    parallel, perpendicular
        The part in the span of the examples, and the part at right angles to every example.
    beta
        The shortest coefficients with ``parallel = beta @ Z``.
    """

    parallel: np.ndarray
    perpendicular: np.ndarray
    beta: np.ndarray


class HingeFit(NamedTuple):
    """The scores ``K @ beta + b``, and how far from the best they may be.

    Attributes
    ----------
    beta, b
        One coefficient for each example, and the bias.
    objective
        ``beta @ K @ beta / 2 + C * sum(hinge)``.
    duality_gap
        The optimum is at least ``objective * (1 - duality_gap)``.
    n_iter, converged
        The number of steps taken, and whether ``duality_gap`` is at most ``tol``.
    """

    beta: np.ndarray
    b: float
    objective: float
    duality_gap: float
    n_iter: int
    converged: bool


def split_against_span(w: ArrayLike, Z: ArrayLike) -> Split:
    """Split ``w`` against the span of the rows of ``Z``, which need not be independent."""
    examples = check_array(Z, dtype=np.float64, input_name="Z")
    weights = _vector(w, "w", examples.shape[1], "column of Z")
    beta = np.linalg.lstsq(examples.T, weights)[0]
    parallel = beta @ examples
    return Split(parallel, weights - parallel, beta)


def kernel_ridge(K: ArrayLike, y: ArrayLike, lam: float) -> np.ndarray:
    """The ``beta`` that solves ``(K + lam * I) @ beta = y``.

    It minimizes ``lam * beta @ K @ beta + sum((y - K @ beta) ** 2)``. There is no bias, and
    ``y`` may hold any real numbers.
    """
    check_positive("lam", lam)
    gram = _kernel_matrix(K)
    targets = _vector(y, "y", len(gram), "row of K")
    if lam <= _rounding_level(gram):
        raise ValueError(f"lam={lam} is lost in the rounding of K. Raise lam or scale the data.")
    return linalg.solve(gram + lam * np.eye(len(gram)), targets, assume_a="pos")


def kernel_hinge(
    K: ArrayLike, y: ArrayLike, C: float = 1.0, *, tol: float = 1e-3, max_iter: int = 20_000
) -> HingeFit:
    """Minimize ``beta @ K @ beta / 2 + C * sum(hinge(y * (K @ beta + b)))`` by subgradients.

    The labels are -1 and +1. The steps are those of the Frank-Wolfe method on the SVM's dual, so
    each iterate has a duality gap, and the one with the smallest gap is returned. If that is above
    ``tol``, ``converged`` is false and a ``ConvergenceWarning`` is issued. The method is slow when
    ``C * K`` is large; ``SoftMarginSVM`` solves the same problem quickly.
    """
    check_positive("C", C)
    check_positive("tol", tol)
    check_count("max_iter", max_iter)
    gram = _kernel_matrix(K)
    labels = _vector(y, "y", len(gram), "row of K")
    if set(labels) != {-1, 1}:
        raise ValueError("y must hold both of the labels -1 and +1, and no other.")

    lengths = np.sqrt(np.abs(np.diag(gram)))
    beta = np.zeros(len(gram))
    best = None
    for t in range(max_iter + 1):
        scores = gram @ beta
        b = best_bias(labels, np.ones(len(labels)), labels - scores)
        primal = beta @ scores / 2 + C * hinge(labels * (scores + b)).sum()
        dual = labels @ beta - beta @ scores / 2
        # Scores that cancel to noise must not pass for a closed gap.
        rounding = 2 * C * _EPSILON * lengths.sum() * (lengths @ np.abs(beta))
        gap = float((abs(primal - dual) + rounding) / abs(primal))
        if best is None or gap < best.duality_gap:
            best = HingeFit(beta, b, float(primal), gap, t, gap <= tol)
        if best.converged:
            return best
        tau = 2 / (t + 2)
        beta = (1 - tau) * beta + tau * C * labels * _on_the_slope(labels - scores, labels)

    assert best is not None
    warnings.warn(
        f"kernel_hinge stopped after {max_iter} steps with a relative duality gap of "
        f"{best.duality_gap:.2g}, above tol={tol}. Raise max_iter, lower C, scale the data, "
        "or use SoftMarginSVM.",
        ConvergenceWarning,
        stacklevel=2,
    )
    return best._replace(n_iter=max_iter)


def _on_the_slope(kinks: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Which examples are on the hinge's slope at the best bias, given each ``y - score``.

    Ties are broken so that both classes have equally many, which keeps ``sum(beta)`` at zero.
    """
    passed = np.zeros(len(y), dtype=bool)
    passed[np.argsort(kinks, kind="stable")[: np.count_nonzero(y > 0)]] = True
    return passed != (y > 0)


def _vector(values: ArrayLike, name: str, length: int, per: str) -> np.ndarray:
    if np.shape(values) != (length,):
        raise ValueError(
            f"{name} must have shape ({length},), one entry for each {per}, not {np.shape(values)}."
        )
    return check_array(values, dtype=np.float64, ensure_2d=False, input_name=name)


def _rounding_level(gram: np.ndarray) -> float:
    return 100 * _EPSILON * float(np.abs(np.diag(gram)).sum())


def _kernel_matrix(K: ArrayLike) -> np.ndarray:
    gram = check_array(K, dtype=np.float64, input_name="K")
    if gram.shape[0] != gram.shape[1]:
        raise ValueError(f"K must be square, not of shape {gram.shape}.")
    if np.abs(gram - gram.T).max() > _rounding_level(gram):
        raise ValueError("K is not symmetric, so it is not a kernel matrix.")
    smallest = np.linalg.eigvalsh(gram)[0]
    if smallest < -_rounding_level(gram):
        raise ValueError(
            f"K is not positive semidefinite: it has the eigenvalue {smallest:.3g}. "
            "Use a valid kernel, computed in float64."
        )
    return gram
