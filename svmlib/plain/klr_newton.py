"""Kernel logistic regression by Newton's method: Algorithm 5.1.

``solvers/klr/newton.py`` is the fast version.
"""

from functools import partial

import numpy as np

from .logistic import residual, theta


def objective(
    beta: np.ndarray, K: np.ndarray, y: np.ndarray, lam: float, b: float = 0.0
) -> float:
    log_loss = np.logaddexp(0, -y * (K @ beta + b))
    return (lam * beta @ K @ beta + log_loss.sum()) / len(y)  # (5.2)


def newton_step(K: np.ndarray, W: np.ndarray, lam: float, u: np.ndarray) -> np.ndarray:
    """The d that solves (5.7). W holds the diagonal only."""
    root_W = np.sqrt(W)
    S = 2 * lam * np.eye(len(u)) + root_W[:, None] * K * root_W
    return (root_W * np.linalg.solve(S, root_W * (K @ u)) - u) / (2 * lam)  # (5.8)


def fit_klr(
    K: np.ndarray, y: np.ndarray, lam: float, bias: bool = True, steps: int = 100
) -> tuple[np.ndarray, float]:
    """beta and b, for the probability theta(K @ beta + b)."""
    assert set(y) <= {-1, 1}, "the labels must be -1 and +1"
    P = partial(objective, K=K, y=y, lam=lam)
    beta, b = np.zeros(len(y)), 0.0
    for _ in range(steps):
        s = K @ beta + b
        u, W = 2 * lam * beta - residual(s, y), theta(s) * theta(-s)  # (5.4)
        d, d_b = newton_step(K, W, lam, u), 0.0
        if bias:
            e = newton_step(K, W, lam, W)
            d_b = -d.sum() / e.sum()  # (5.9)
            d = d + d_b * e
        tau, slope = 1.0, np.mean(u * (K @ d + d_b))
        if slope > -1e-14:  # only rounding error is left to gain
            return beta + d, b + d_b
        while P(beta + tau * d, b=b + tau * d_b) > P(beta, b=b) + 1e-4 * tau * slope:
            tau /= 2
        beta, b = beta + tau * d, b + tau * d_b
    return beta, b
