"""Checks for the exercises of the chapter on losses."""

from functools import partial

import numpy as np

from ...losses import hinge, hinge_slope, logistic
from ...plain import theta
from ._checking import Function, Mistake, Verdict, check


def check_logistic_bound(function: Function) -> Verdict:
    """Check ``function(y, s)``: the log loss's bound on the number of mistakes."""
    cases = [
        (np.array([1, -1, 1]), np.array([2.0, -0.5, 0.3])),
        (np.array([1, -1]), np.array([0.0, 0.0])),
        (np.array([-1, 1, -1, 1]), np.array([0.2, -3.0, -1.0, 4.0])),
        (np.array([1, -1]), np.array([1000.0, 1000.0])),
    ]

    def bound(y: np.ndarray, s: np.ndarray) -> float:
        return logistic(y * s).sum() / np.log(2)

    mistakes = {
        "natural log": Mistake(
            lambda y, s: logistic(y * s).sum(),
            "This is the natural log; the bound needs base 2.",
        ),
        "mean": Mistake(
            lambda y, s: bound(y, s) / len(y),
            "This bounds the share of mistakes. The exercise asks for their number.",
        ),
        "sign": Mistake(
            lambda y, s: bound(-y, s),
            "This gives the largest loss to the best predictions. Check the sign.",
        ),
        "no labels": Mistake(
            lambda y, s: bound(np.ones(len(y)), s),
            "This ignores the labels. A loss is a function of the margin.",
        ),
        "times ln 2": Mistake(
            lambda y, s: logistic(y * s).sum() * np.log(2),
            "The change of base goes the wrong way. At a margin of zero the loss must be 1.",
        ),
    }
    return check(function, cases, reference=bound, mistakes=mistakes)


def check_squared_hinge_gradient(function: Function) -> Verdict:
    """Check ``function(w, X, y, lam)``: the gradient of the regularized squared hinge."""
    X = np.array([[1.0, 2.0], [-1.0, 0.5], [0.5, -1.5], [2.0, 1.0]])
    y = np.array([1, -1, 1, -1])
    cases = [
        (np.zeros(2), X, y, 0.5),
        (np.array([1.0, 0.5]), X, y, 0.5),
        (np.array([-2.0, 1.25]), X[:3], y[:3], 3.0),
    ]
    mistakes = {
        "not clipped": Mistake(
            partial(_gradient, slope=lambda margin: -2 * (1 - margin)),
            "Examples with a margin above 1 contribute to your gradient. What is their loss?",
        ),
        "plain hinge": Mistake(
            partial(_gradient, slope=hinge_slope),
            "This is a subgradient of the plain hinge. Square it before you differentiate.",
        ),
        "sign": Mistake(
            partial(_gradient, slope=lambda margin: 2 * hinge(margin)),
            "The loss term has the wrong sign: the loss falls as the margin grows.",
        ),
        "no factor 2": Mistake(
            partial(_gradient, slope=lambda margin: -hinge(margin)),
            "The loss term is half as large as it should be. Differentiate the square again.",
        ),
        "no penalty": Mistake(
            lambda w, X, y, lam: _gradient(w, X, y, 0.0), "The penalty's gradient is missing."
        ),
        "penalty not averaged": Mistake(
            lambda w, X, y, lam: _gradient(w, X, y, lam * len(y)),
            "In this book the penalty is divided by N, like the sum of the losses.",
        ),
    }
    return check(function, cases, reference=_gradient, mistakes=mistakes)


def check_posterior_from_score(function: Function) -> Verdict:
    """Check ``function(s)``: the posterior whose best score under ``exp(-y * s)`` is ``s``."""
    cases = [(0.0,), (0.5,), (-1.2,), (3.0,)]
    mistakes = {
        "logistic": Mistake(
            theta,
            "That is the answer for the log loss. The exponential loss has another best score.",
        ),
        "halved": Mistake(lambda s: theta(s / 2), "The constant factor is on the wrong side."),
        "other class": Mistake(lambda s: theta(-2 * s), "This is the probability of the label -1."),
    }
    return check(function, cases, reference=lambda s: theta(2 * s), mistakes=mistakes)


def _gradient(
    w: np.ndarray,
    X: np.ndarray,
    y: np.ndarray,
    lam: float,
    slope: Function = lambda margin: -2 * hinge(margin),
) -> np.ndarray:
    return (2 * lam * w + (slope(y * (X @ w)) * y) @ X) / len(y)
