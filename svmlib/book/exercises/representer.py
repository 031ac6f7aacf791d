"""Checks for the exercises of chapter 4, the representer theorem."""

from functools import partial

import numpy as np

from ...plain import gaussian_kernel
from ._checking import Function, Mistake, Verdict, check


def check_kernel_perceptron(function: Function) -> Verdict:
    """Check ``function(K, y, passes)``, which returns the perceptron's ``beta``."""
    cases = [
        (*_problem(n, seed), passes) for n, seed, passes in [(6, 0, 1), (30, 1, 2), (40, 2, 7)]
    ]
    mistakes = {
        "zero margin": Mistake(
            lambda K, y, passes: np.zeros(len(y)),
            "Nothing was ever updated. At the start every margin is zero: is that a mistake?",
        ),
        "counts": Mistake(
            lambda K, y, passes: np.abs(_perceptron(K, y, passes)),
            "These are the numbers of mistakes. A coefficient also carries a sign.",
        ),
        "stale scores": Mistake(
            partial(_perceptron, fresh_scores=False),
            "Your scores date from the start of the pass. Each update changes them.",
        ),
        "one pass": Mistake(
            lambda K, y, passes: _perceptron(K, y, 1),
            "This is the result of a single pass. Carry beta from each pass to the next.",
        ),
    }
    return check(function, cases, reference=_perceptron, mistakes=mistakes)


def check_ridge_with_bias(function: Function) -> Verdict:
    """Check ``function(K, y, lam)``, which returns ``beta`` and a bias that is not penalized."""
    cases = [(*_problem(n, seed), lam) for n, seed, lam in [(5, 0, 1.0), (8, 1, 0.1), (12, 2, 3.0)]]
    mistakes = {
        "no bias": Mistake(
            lambda K, y, lam: (_ridge(K, y, lam), 0.0),
            "This is the fit without a bias. Set the derivative in b to zero as well.",
        ),
        "mean label": Mistake(
            lambda K, y, lam: (_ridge(K, y - y.mean(), lam), y.mean()),
            "The mean label is the best bias only if K @ beta averages zero. "
            "Solve for beta and b together.",
        ),
        "penalized bias": Mistake(
            lambda K, y, lam: (_ridge(K + 1, y, lam), _ridge(K + 1, y, lam).sum()),
            "Adding 1 to the kernel makes the bias a weight, and so penalizes it. It must be free.",
        ),
        "lam times N": Mistake(
            lambda K, y, lam: _ridge_with_bias(K, y, lam * len(y)),
            "Your penalty is N times too strong. Both terms of the objective are divided by N.",
        ),
    }
    return check(function, cases, reference=_ridge_with_bias, mistakes=mistakes)


def _problem(n: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The kernel matrix and the labels of two noisy moons, of which 35% are positive."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.where(np.arange(n) < round(0.35 * n), 1, -1))
    angles = rng.choice(np.linspace(0, np.pi, 40), n)
    X = y[:, None] * np.c_[0.5 - np.cos(angles), 0.25 - np.sin(angles)] + rng.normal(0, 0.5, (n, 2))
    return gaussian_kernel(X, X, 1.0), y


def _perceptron(K: np.ndarray, y: np.ndarray, passes: int, fresh_scores: bool = True) -> np.ndarray:
    beta = np.zeros(len(y))
    for _ in range(passes):
        scoring = beta if fresh_scores else beta.copy()
        for n, label in enumerate(y):
            if label * (K[n] @ scoring) <= 0:
                beta[n] += label
    return beta


def _ridge(K: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    return np.linalg.solve(K + lam * np.eye(len(y)), y)


def _ridge_with_bias(K: np.ndarray, y: np.ndarray, lam: float) -> tuple[np.ndarray, float]:
    b = _ridge(K, y, lam).sum() / _ridge(K, np.ones(len(y)), lam).sum()
    return _ridge(K, y - b, lam), b
