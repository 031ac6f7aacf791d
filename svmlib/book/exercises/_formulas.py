"""The formulas that the checks share. ``svmlib.losses`` needs SciPy, which a browser lacks."""

import numpy as np
from numpy.typing import ArrayLike

from ...plain import gaussian_kernel


def hinge(margin: np.ndarray) -> np.ndarray:
    return np.maximum(1.0 - margin, 0.0)


def hinge_slope(margin: np.ndarray) -> np.ndarray:
    return np.where(margin < 1, -1.0, 0.0)


def logistic(margin: ArrayLike) -> np.ndarray:
    return np.logaddexp(0.0, np.negative(margin))


def logit(p: np.ndarray | float) -> np.ndarray:
    return np.log(p / (1 - p))


def random_kernel_matrix(rng: np.random.Generator, n: int, gamma: float) -> np.ndarray:
    X = rng.normal(size=(n, 2))
    return gaussian_kernel(X, X, gamma)
