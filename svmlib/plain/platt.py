"""Platt scaling, from chapter 3: held-out scores, smoothed targets and Newton's method.

``PlattSVM`` is the fast version.
"""

import numpy as np

from .logistic import theta
from .svm import fit_svm


def held_out_scores(K: np.ndarray, y: np.ndarray, C: float, folds: list) -> np.ndarray:
    """Score each fold, an array of indices, by an SVM that was trained without it."""
    s = np.full(len(y), np.nan)
    for fold in folds:
        rest = np.delete(np.arange(len(y)), fold)
        alpha, b = fit_svm(K[np.ix_(rest, rest)], y[rest], C)
        s[fold] = K[np.ix_(fold, rest)] @ (alpha * y[rest]) + b
    return s


def smoothed_targets(y: np.ndarray) -> np.ndarray:
    assert set(y) <= {-1, 1}, "the labels must be -1 and +1"
    positive = np.equal(y, 1)
    N_pos, N_neg = np.sum(positive), np.sum(~positive)
    return np.where(positive, (N_pos + 1) / (N_pos + 2), 1 / (N_neg + 2))  # (3.5)


def objective(AB: np.ndarray, s: np.ndarray, q: np.ndarray) -> float:
    log_odds = AB[0] * s + AB[1]
    if_positive, if_negative = np.logaddexp(0, -log_odds), np.logaddexp(0, log_odds)
    return np.mean(q * if_positive + (1 - q) * if_negative)  # (3.2)


def gradient(AB: np.ndarray, s: np.ndarray, q: np.ndarray) -> np.ndarray:
    g = theta(AB[0] * s + AB[1])  # (3.1)
    return np.array([np.mean((g - q) * s), np.mean(g - q)])  # (3.3)


def fit_sigmoid(s: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A and B, for the probability theta(A * s + B)."""
    q, AB = smoothed_targets(y), np.zeros(2)
    V = np.c_[s, np.ones(len(s))]
    while True:
        g = theta(V @ AB)
        H = (V.T * g * (1 - g)) @ V / len(s)  # (3.6)
        d = -np.linalg.pinv(H) @ gradient(AB, s, q)  # pinv: H may have no inverse
        tau, F, rate = 1.0, objective(AB, s, q), d @ gradient(AB, s, q)
        if not rate < -1e-14:  # only rounding error is left to gain
            return AB + d
        while objective(AB + tau * d, s, q) > F + 1e-4 * tau * rate:
            tau /= 2
        AB = AB + tau * d
