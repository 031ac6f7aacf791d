"""Checks for the exercises on learning the kernel."""

import numpy as np

from ...plain import theta
from ._checking import Function, Mistake, Verdict, check


def check_softmax(function: Function) -> Verdict:
    """Check ``function(scores)``: probabilities, from a row of scores for each example."""
    scores = np.array([[1.0, 0.0, -2.0], [0.5, 0.5, 3.0]])
    far = scores + [[1000], [-1000]]

    def shifted(scores: np.ndarray, shift: np.ndarray | float) -> np.ndarray:
        powers = np.exp(scores - shift)
        return powers / powers.sum(axis=1, keepdims=True)

    def softmax(scores: np.ndarray) -> np.ndarray:
        return shifted(scores, scores.max(axis=1, keepdims=True))

    mistakes = {
        "no shift": Mistake(
            lambda scores: shifted(scores, 0),
            "The exponential overflows. Which change of a row leaves its softmax the same?",
        ),
        "one shift": Mistake(
            lambda scores: shifted(scores, scores.max()),
            "A row far below the largest score becomes 0/0. Each row needs its own shift.",
        ),
        "wrong axis": Mistake(
            lambda scores: softmax(scores.T).T,
            "Your columns sum to 1. Each row is one example, so the rows should.",
        ),
    }
    cases = [(scores,), (scores.T,), (scores + 1000,), (far,)]
    return check(function, cases, reference=softmax, mistakes=mistakes)


def check_repeated_variance(function: Function) -> Verdict:
    """Check ``function(a, N, s)``: the variance of the score at an input that occurs N times."""

    def variance(a: float, N: int, s: float) -> float:
        return 1 / (1 / a + N * float(theta(np.array([s, -s])).prod()))

    mistakes = {
        "largest curvature": Mistake(
            lambda a, N, s: variance(a, N, 0), "W is 1/4 only where the score is zero."
        ),
        "one example": Mistake(
            lambda a, N, s: variance(a, 1, s), "Each of the N examples adds to the Hessian."
        ),
        "not inverted": Mistake(
            lambda a, N, s: 1 / variance(a, N, s),
            "This is the Hessian. The variance is its inverse.",
        ),
    }
    cases = [(4.0, 10, 0.0), (4.0, 10, 2.5), (0.5, 100, -1.0), (9.0, 1, 1.0)]
    return check(function, cases, reference=variance, mistakes=mistakes)


def check_width_gradient(function: Function) -> Verdict:
    """Check ``function(G, X, widths)``: the gradient in the Laplacian kernel's log widths."""

    def gradient(G: np.ndarray, X: np.ndarray, widths: np.ndarray, power: int = 1) -> np.ndarray:
        distances = np.abs(X[:, None] - X) / widths
        return np.tensordot(G * np.exp(-distances.sum(axis=2)), distances**power)

    mistakes = {
        "sign": Mistake(
            lambda G, X, widths: -gradient(G, X, widths),
            "Check the sign: a larger width makes every kernel value larger.",
        ),
        "no logarithm": Mistake(
            lambda G, X, widths: gradient(G, X, widths) / widths,
            "This is the gradient in the widths. We want it in their logarithms.",
        ),
        "squared": Mistake(
            lambda G, X, widths: gradient(G, X, widths, power=2),
            "The square belongs to the Gaussian kernel.",
        ),
    }
    rng = np.random.default_rng(0)
    cases = [
        (rng.normal(size=(N, N)), rng.normal(size=(N, columns)), rng.uniform(0.5, 3, columns))
        for N, columns in ((2, 1), (5, 3), (8, 2))
    ]
    return check(function, cases, reference=gradient, mistakes=mistakes)
