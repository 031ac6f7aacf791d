"""What several checks share."""

import numpy as np

from ...plain import gaussian_kernel


def logit(p: np.ndarray | float) -> np.ndarray:
    return np.log(p / (1 - p))


def random_kernel_matrix(rng: np.random.Generator, n: int, gamma: float) -> np.ndarray:
    X = rng.normal(size=(n, 2))
    return gaussian_kernel(X, X, gamma)
