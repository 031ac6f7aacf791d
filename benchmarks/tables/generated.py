"""Generated tables, whose rows depend on each other in one way each."""

import numpy as np
from scipy.signal import lfilter
from scipy.spatial.distance import cdist
from scipy.special import expit

Rows = tuple[np.ndarray, np.ndarray]


def independent(n_rows: int, seed: int, bias: float = 0.0) -> Rows:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 6))
    return X, (rng.random(n_rows) < expit(1.2 * X[:, 0] - 0.8 * X[:, 1] + bias)).astype(int)


def copied(X: np.ndarray, y: np.ndarray, noise: float) -> Rows:
    """Each row three times."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(3 * len(y)) // 3
    return X[rows] + noise * rng.normal(size=X[rows].shape), y[rows]


def subjects(
    n_rows: int, seed: int, spread: float = 0.3, shuffled: bool = True, with_age: bool = False
) -> Rows:
    """Five rows of each, with one label."""
    rng, (X, y) = np.random.default_rng(seed + 10), independent(n_rows // 5, seed)
    subject = (rng.permutation(n_rows) if shuffled else np.arange(n_rows)) // 5
    rows = X[subject] + spread * rng.normal(size=(n_rows, 6))
    if with_age:
        rows[:, -1] = X[subject, -1]
    return rows, y[subject]


def days(n_rows: int, seed: int) -> Rows:
    """The inputs and the label all change slowly, and have nothing to do with each other."""
    series = lfilter([0.3], [1, -0.95], np.random.default_rng(seed).normal(size=(n_rows, 5)), 0)
    return series[:, 1:], (series[:, 0] > 0).astype(int)


def balanced(X: np.ndarray, y: np.ndarray, way: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, labels and weights in which class 1 is as common as class 0."""
    if way == "weights":
        return X, y, len(y) / 2 / np.bincount(y)[y]
    rng, rare = np.random.default_rng(0), X[y == 1]
    first = rng.integers(len(rare), size=len(y) - 2 * len(rare))
    added = rare[first]
    if way == "interpolation":
        second = cdist(rare, rare).argsort()[first, rng.integers(1, 6, len(first))]
        added = added + rng.random((len(first), 1)) * (rare[second] - added)
    return (
        np.vstack([X, added]),
        np.append(y, np.ones(len(added), int)),
        np.ones(len(y) + len(added)),
    )
