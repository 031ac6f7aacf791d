"""Kernel logistic regression by gradient descent and by SGD, from chapter 5.

The solvers "gd" and "sgd" of ``KernelLogisticRegression`` add a bias, and adapt the
step size.
"""

import numpy as np

from .logistic import residual


def descend_klr(K: np.ndarray, y: np.ndarray, lam: float, steps: int) -> np.ndarray:
    """beta after so many steps of gradient descent in w, without a bias."""
    assert set(y) <= {-1, 1}, "the labels must be -1 and +1"
    tau = 1 / (2 * lam + np.linalg.eigvalsh(K)[-1] / 4)
    beta = np.zeros(len(y))
    for _ in range(steps):
        u = 2 * lam * beta - residual(K @ beta, y)  # (5.5), without the factor K / N
        beta = beta - tau * u
    return beta


def sgd_klr(K: np.ndarray, y: np.ndarray, lam: float, passes: int) -> np.ndarray:
    """KLR by SGD. A pass takes each example once, in a random order."""
    assert set(y) <= {-1, 1}, "the labels must be -1 and +1"
    tau = 1 / (2 * lam + K.diagonal().max() / 4)
    beta, rng = np.zeros(len(y)), np.random.default_rng(0)
    for _ in range(passes):
        for n in rng.permutation(len(y)):
            beta[n] -= tau * (2 * lam * beta[n] - residual(K[n] @ beta, y[n]))
    return beta
