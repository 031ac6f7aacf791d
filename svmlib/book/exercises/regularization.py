"""Checks for the exercises of "The SVM as regularization"."""

from functools import partial

import numpy as np

from ...losses import hinge, hinge_slope
from ._checking import Function, Mistake, Verdict, check

_Z = np.array([[1.0, 2.0], [-1.0, 0.5], [3.0, -1.0], [0.0, -2.0]])
_Y = np.array([1, -1, 1, 1])
_MODELS = [
    (np.array([0.6, -0.3]), 0.25, _Z[:3], _Y[:3], 2.0),
    (np.array([-1.0, 0.7]), -0.5, _Z, _Y, 0.1),
    (np.array([2.0]), 0.5, np.array([[-2.0], [1.0]]), np.array([-1, 1]), 5.0),
]


def check_averaged_objective(function: Function) -> Verdict:
    """Check ``function(w, b, Z, y, C)``, the SVM's objective in its averaged form."""
    mistakes = {
        "no half": Mistake(
            lambda w, b, Z, y, C: _averaged(w, b, Z, y, C / 2),
            "Your penalty is twice too large. Did you keep the 1/2 in the SVM's objective?",
        ),
        "N in lambda": Mistake(
            lambda w, b, Z, y, C: _averaged(w, b, Z, y, C * len(y)),
            "You divide the penalty by N twice. Does N belong in the conversion from C?",
        ),
        "penalty not averaged": Mistake(
            lambda w, b, Z, y, C: _averaged(w, b, Z, y, C / len(y)),
            "You divide the losses by N, but not the penalty.",
        ),
        "summed form": Mistake(
            lambda w, b, Z, y, C: len(y) * C * _averaged(w, b, Z, y, C),
            "This is the form with C. It has the same minimizer, but another value.",
        ),
        "penalized bias": Mistake(
            lambda w, b, Z, y, C: _averaged(w, b, Z, y, C) + b**2 / (2 * C * len(y)),
            "Your penalty includes the bias. It should not.",
        ),
        "negative slack": Mistake(
            partial(_averaged, loss=lambda margins: 1 - margins),
            "An example with a margin above 1 lowers your objective. Can slack be negative?",
        ),
    }
    return check(function, _MODELS, reference=_averaged, mistakes=mistakes)


def check_squared_gradient(function: Function) -> Verdict:
    """Check ``function(w, b, Z, y, C)``: the gradient in w and in b under the squared hinge."""
    mistakes = {
        "plain hinge": Mistake(
            partial(_gradient, slope=hinge_slope),
            "This is for the plain hinge loss. The square's slope grows with the slack.",
        ),
        "no two": Mistake(
            partial(_gradient, slope=lambda margins: -hinge(margins)),
            "The loss term is half as large as it should be. Differentiate the square again.",
        ),
        "wrong sign": Mistake(
            partial(_gradient, slope=lambda margins: 2 * hinge(margins)),
            "Check the sign: does the loss rise or fall as the margin grows?",
        ),
        "every example": Mistake(
            partial(_gradient, slope=lambda margins: -2 * (1 - margins)),
            "Examples with a margin above 1 contribute to your gradient. What is their loss?",
        ),
    }
    return check(function, _MODELS, reference=_gradient, mistakes=mistakes)


def check_best_bias(function: Function) -> Verdict:
    """Check ``function(v, y)``: any b that minimizes the total hinge loss of the scores v + b."""
    cases = [
        (np.array([0.0, 0.5, 1.0, 4.0]), np.array([-1, -1, 1, 1])),
        (np.array([0.3, -1.2, 2.0, 0.8, -0.1]), np.array([-1, -1, -1, 1, -1])),
        (np.array([5.0, 7.5, 4.0, 6.0, 9.0, 6.2]), np.array([1, 1, -1, 1, 1, -1])),
    ]
    mistakes = {
        "mean": Mistake(
            lambda v, y: np.mean(y - v),
            "The mean of the kinks would suit a squared loss. Follow the slope from kink to kink.",
        ),
        "median": Mistake(
            lambda v, y: np.median(y - v),
            "The median suits classes of equal size. What is the slope left of every kink?",
        ),
    }
    return check(function, cases, reference=lambda v, y: 0.0, verify=_judge_bias, mistakes=mistakes)


def _averaged(
    w: np.ndarray, b: float, Z: np.ndarray, y: np.ndarray, C: float, loss: Function = hinge
) -> float:
    return float(w @ w / (2 * C * len(y)) + loss(y * (Z @ w + b)).mean())


def _gradient(
    w: np.ndarray,
    b: float,
    Z: np.ndarray,
    y: np.ndarray,
    C: float,
    slope: Function = lambda margins: -2 * hinge(margins),
) -> tuple[np.ndarray, float]:
    by_score = C * y * slope(y * (Z @ w + b))
    return w + by_score @ Z, by_score.sum()


def _judge_bias(b: float, v: np.ndarray, y: np.ndarray) -> str | None:
    total = hinge(y * (v + b)).sum()
    if total <= min(hinge(y * (v + kink)).sum() for kink in y - v) + 1e-9:
        return None
    return (
        f"For v = {v.tolist()} and y = {y.tolist()}, your b = {b:.4g} leaves a total loss "
        f"of {total:.4g}. Another bias leaves less."
    )
