"""The Gaussian kernel of the primer. ``kernels.Gaussian`` is the fast version."""

import numpy as np


def gaussian_kernel(X: np.ndarray, Y: np.ndarray, gamma: float) -> np.ndarray:
    """The matrix with K(X[n], Y[m]) in row n and column m."""
    Y = np.asarray(Y, float)  # integers could overflow
    squared_distances = np.array([((Y - x) ** 2).sum(axis=1) for x in X])
    return np.exp(-gamma * squared_distances)
