"""Checks for the exercises on fast solvers."""

import numpy as np

from ._checking import Function, Mistake, Verdict, check
from ._formulas import random_kernel_matrix


def check_short_cg(function: Function) -> Verdict:
    """Check ``function(S, c, steps)``, the iterate of conjugate gradients from zero."""
    rng = np.random.default_rng(0)
    cases = [
        (np.eye(n) + 5 * random_kernel_matrix(rng, n, gamma=0.5), rng.normal(size=n), steps)
        for n, steps in [(2, 1), (4, 2), (8, 4)]
    ]

    def best_in_krylov_space(S: np.ndarray, c: np.ndarray, steps: int) -> np.ndarray:
        powers = [np.linalg.matrix_power(S, t) @ c for t in range(steps)]
        basis = np.linalg.qr(np.transpose(powers))[0]
        return basis @ np.linalg.solve(basis.T @ S @ basis, basis.T @ c)

    def steepest_descent(S: np.ndarray, c: np.ndarray, steps: int) -> np.ndarray:
        v = np.zeros(len(c))
        for _ in range(steps):
            e = c - S @ v
            v += (e @ e) / (e @ S @ e) * e
        return v

    mistakes = {
        "steepest descent": Mistake(
            steepest_descent,
            "This is steepest descent. Add a multiple of the last direction to the residual.",
        ),
        "solution": Mistake(
            lambda S, c, steps: np.linalg.solve(S, c),
            "This is the exact solution. Stop after the given number of steps.",
        ),
        "residual": Mistake(
            lambda S, c, steps: c - S @ best_in_krylov_space(S, c, steps),
            "This is the residual e. Return the iterate v.",
        ),
    }
    return check(function, cases, reference=best_in_krylov_space, mistakes=mistakes)


def check_ridge_leave_one_out(function: Function) -> Verdict:
    """Check ``function(K, y, lam)``, the leave-one-out scores of kernel ridge regression."""
    rng = np.random.default_rng(0)
    cases = [
        (random_kernel_matrix(rng, n, gamma=0.3), (-1) ** np.arange(n), lam)
        for n, lam in [(2, 1.0), (5, 0.1), (12, 3.0)]
    ]

    def beta(K: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
        return np.linalg.solve(K + lam * np.eye(len(y)), y)

    def refitted(K: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
        others = enumerate(~np.eye(len(y), dtype=bool))
        return np.array([K[n, keep] @ beta(K[keep][:, keep], y[keep], lam) for n, keep in others])

    mistakes = {
        "training scores": Mistake(
            lambda K, y, lam: K @ beta(K, y, lam),
            "These are the training scores. No example has been left out.",
        ),
        "errors": Mistake(
            lambda K, y, lam: y - refitted(K, y, lam),
            "These are the labels minus the scores. Return the scores.",
        ),
        "diagonal inverted": Mistake(
            lambda K, y, lam: y - beta(K, y, lam) * (K.diagonal() + lam),
            "The diagonal of an inverse is not the inverse of the diagonal.",
        ),
        "factor two": Mistake(
            lambda K, y, lam: refitted(K, y, 2 * lam),
            "Ridge regression adds lam to the diagonal, where KLR adds 2 * lam.",
        ),
    }
    return check(function, cases, reference=refitted, mistakes=mistakes)
