"""The SVM by sequential minimal optimization: Algorithm 7.1, in beta = y * alpha.

``solvers/svm/smo.py`` is the fast version.
"""

from collections.abc import Callable, Iterator

import numpy as np


def rooms(beta: np.ndarray, y: np.ndarray, C: float) -> tuple[np.ndarray, np.ndarray]:
    """How far each coefficient can rise, and how far it can fall."""
    return np.maximum(y * C, 0) - beta, beta - np.minimum(y * C, 0)  # (7.1)


def best(values: np.ndarray, allowed: np.ndarray) -> int:
    """The first allowed index with the largest value, up to rounding error."""
    values = np.where(allowed, values, -np.inf)
    return int(np.argmax(values >= values.max() - 1e-12))


def smo(
    row: Callable[[int], np.ndarray],
    diagonal: np.ndarray,
    y: np.ndarray,
    C: float,
    tol: float = 1e-3,
) -> Iterator[tuple[np.ndarray, float, float]]:
    """Yield beta, the bias and the violation, at the start and after each step."""
    assert set(y) == {-1, 1}, "y must hold both labels, -1 and +1"
    beta, b_n = np.zeros(len(y)), y.astype(float)
    while True:
        up, down = rooms(beta, y, C)
        i, can_fall = best(b_n, up > 1e-10), down > 1e-10
        difference = b_n[i] - b_n
        violation = difference[can_fall].max()  # (7.4)
        yield beta.copy(), b_n[i] - violation / 2, violation
        if not violation > tol:
            return
        q = np.maximum(diagonal[i] + diagonal - 2 * row(i), 1e-12)
        j = best(difference / np.sqrt(q), can_fall)  # (7.3)
        tau = min(difference[j] / q[j], up[i], down[j])
        beta[[i, j]] += tau, -tau
        b_n -= tau * (row(i) - row(j))


def fit_svm(
    K: np.ndarray, y: np.ndarray, C: float, tol: float = 1e-6
) -> tuple[np.ndarray, float]:
    """The SVM's alpha and b. Its scores are K @ (alpha * y) + b."""
    for state in smo(lambda n: K[n], K.diagonal(), y, C, tol):
        beta, b, _ = state
    return y * beta, b
