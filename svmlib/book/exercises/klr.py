"""Checks for the exercises on kernel logistic regression."""

import numpy as np

from ...plain import theta
from ._checking import Function, Mistake, Verdict, check
from ._formulas import logit, random_kernel_matrix


def check_plain_penalty_gradient(function: Function) -> Verdict:
    """Check ``function(beta, K, y, lam)``, the gradient when the penalty is ``beta @ beta``."""
    rng = np.random.default_rng(0)
    cases = [
        (rng.normal(size=n), random_kernel_matrix(rng, n, gamma=0.3), (-1) ** np.arange(n), lam)
        for n, lam in [(2, 0.5), (5, 0.1), (12, 3.0)]
    ]

    def residual(beta: np.ndarray, K: np.ndarray, y: np.ndarray) -> np.ndarray:
        return y * theta(-y * (K @ beta))

    def gradient(beta: np.ndarray, K: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
        return (2 * lam * beta - K @ residual(beta, K, y)) / len(y)

    mistakes = {
        "kernel penalty": Mistake(
            lambda beta, K, y, lam: K @ (2 * lam * beta - residual(beta, K, y)) / len(y),
            "This is the gradient of KLR itself. Here the penalty has no K in it.",
        ),
        "no chain rule": Mistake(
            lambda beta, K, y, lam: (2 * lam * beta - residual(beta, K, y)) / len(y),
            "One coefficient moves every score. Apply the chain rule to the loss term.",
        ),
        "no factor two": Mistake(
            lambda beta, K, y, lam: gradient(beta, K, y, lam / 2),
            "The penalty's share is too small. What is the derivative of a square?",
        ),
        "sum": Mistake(
            lambda beta, K, y, lam: len(y) * gradient(beta, K, y, lam),
            "The direction is right, but the objective is an average over the examples.",
        ),
        "sign": Mistake(
            lambda beta, K, y, lam: (2 * lam * beta + K @ residual(beta, K, y)) / len(y),
            "Check the sign of the loss term: the loss falls as the margin grows.",
        ),
    }
    return check(function, cases, reference=gradient, mistakes=mistakes)


def check_coefficients(function: Function) -> Verdict:
    """Check ``function(g, y, lam)``, which recovers beta from the fitted probabilities ``g``."""
    cases = [
        (np.array([0.9, 0.3]), np.array([1, -1]), 0.5),
        (np.array([0.2, 0.6, 0.75, 0.05]), np.array([1, -1, 1, -1]), 0.1),
        (np.array([0.5, 0.99, 0.01]), np.array([-1, -1, 1]), 4.0),
    ]

    def coefficients(g: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
        return ((y > 0) - g) / (2 * lam)

    mistakes = {
        "unsigned": Mistake(
            lambda g, y, lam: y * coefficients(g, y, lam),
            "These are the sizes of the coefficients. Each also has a sign.",
        ),
        "no factor two": Mistake(
            lambda g, y, lam: coefficients(g, y, lam / 2),
            "Every coefficient is twice too large. How are C and lam related?",
        ),
        "signed labels": Mistake(
            lambda g, y, lam: (y - g) / (2 * lam),
            "The negative examples are wrong: a label of -1 is not a probability.",
        ),
        "all positive": Mistake(
            lambda g, y, lam: y * (1 - g) / (2 * lam),
            "g is the probability of +1. For a negative example, which label is the wrong one?",
        ),
        "right label": Mistake(
            lambda g, y, lam: y * np.where(y > 0, g, 1 - g) / (2 * lam),
            "This gives the most weight to the examples that are fitted best. Should it?",
        ),
    }
    return check(function, cases, reference=coefficients, mistakes=mistakes)


def check_best_bias(function: Function) -> Verdict:
    """Check ``function(scores, y)``, the shift of the scores with the least log loss."""
    cases = [
        (np.zeros(4), np.array([1, 1, 1, -1])),
        (np.array([-2.0, 0.5, 1.0, 4.0, 3.0]), np.array([-1, 1, -1, 1, 1])),
        (np.array([6.0, 7.0, 12.0]), np.array([1, -1, 1])),
    ]

    def shift_to(share: float, scores: np.ndarray) -> float:
        """By bisection, since the mean probability rises with the bias."""
        low, high = -50.0, 50.0
        while high - low > 1e-12:
            b = (low + high) / 2
            low, high = (b, high) if theta(scores + b).mean() < share else (low, b)
        return low

    def best_bias(scores: np.ndarray, y: np.ndarray) -> float:
        return shift_to(float(np.mean(y > 0)), scores)

    mistakes = {
        "scores ignored": Mistake(
            lambda scores, y: logit(np.mean(y > 0)),
            "This is right only when every score is zero.",
        ),
        "mean score": Mistake(
            lambda scores, y: logit(np.mean(y > 0)) - scores.mean(),
            "The mean of the probabilities is not the probability at the mean score.",
        ),
        "signed labels": Mistake(
            lambda scores, y: shift_to(y.mean(), scores),
            "With labels -1 and +1, the mean of y is not the share of positives.",
        ),
        "sign": Mistake(
            lambda scores, y: -best_bias(scores, y),
            "The sign is reversed: the bias is added to the scores.",
        ),
    }
    return check(function, cases, reference=best_bias, mistakes=mistakes, atol=1e-4)
