"""The logistic function and the residual, which the other files build on."""

import numpy as np


def theta(s: np.ndarray) -> np.ndarray:
    """The logistic function 1 / (1 + exp(-s)), without overflow."""
    return np.exp(-np.logaddexp(0, -s))  # logaddexp(0, v) is ln(1 + e^v)


def residual(s: np.ndarray, y: np.ndarray) -> np.ndarray:
    return y * theta(-y * s)  # (5.4)
