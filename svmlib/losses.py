"""Losses as functions of the margin ``y * s``. Each works element by element."""

import numpy as np
from numpy.typing import ArrayLike

__all__ = [
    "hinge",
    "hinge_slope",
    "logistic",
    "logistic_curvature",
    "logistic_slope",
    "scaled_logistic",
    "theta",
    "zero_one",
]


def theta(score: ArrayLike) -> np.ndarray:
    """The logistic function ``1 / (1 + exp(-score))``, free of overflow."""
    with np.errstate(over="ignore"):  # 1 / inf is the right answer, 0
        return 1.0 / (1.0 + np.exp(-np.asarray(score, dtype=float)))


def zero_one(margin: ArrayLike) -> np.ndarray:
    """The 0/1 loss. A margin of zero counts as an error."""
    return np.heaviside(-np.asarray(margin, dtype=float), 1.0)


def hinge(margin: ArrayLike) -> np.ndarray:
    """The SVM's hinge loss, ``max(1 - margin, 0)``."""
    return np.maximum(1.0 - np.asarray(margin, dtype=float), 0.0)


def hinge_slope(margin: ArrayLike) -> np.ndarray:
    """A subgradient of the hinge loss: -1 left of the kink, 0 from the kink on."""
    return np.heaviside(np.asarray(margin, dtype=float) - 1.0, 1.0) - 1.0


def logistic(margin: ArrayLike) -> np.ndarray:
    """The log loss (cross-entropy) ``ln(1 + exp(-margin))``, free of overflow."""
    return np.logaddexp(0.0, -np.asarray(margin, dtype=float))


def scaled_logistic(margin: ArrayLike) -> np.ndarray:
    """The log loss in base 2, which bounds the 0/1 loss from above."""
    return logistic(margin) / np.log(2.0)


def logistic_slope(margin: ArrayLike) -> np.ndarray:
    """The derivative of the log loss, ``-theta(-margin)``."""
    return -theta(-np.asarray(margin, dtype=float))


def logistic_curvature(margin: ArrayLike) -> np.ndarray:
    """The second derivative of the log loss, ``theta(margin) * theta(-margin)``."""
    return -theta(margin) * logistic_slope(margin)
