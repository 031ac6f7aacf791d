"""Seeded toy problems with their true posterior, and real data that needs no download.

The labels are -1 and +1. Real data comes as ``(X, y)``, unscaled.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._checks import check_count, check_positive
from ..plain import theta

# scikit-learn is imported where it is used, so that a toy problem needs only NumPy.

__all__ = [
    "ToyProblem",
    "load_breast_cancer",
    "load_digits",
    "load_spambase",
    "make_blobs",
    "make_fan",
    "make_moons",
    "make_rings",
    "make_separable",
    "spambase_feature_names",
]

_SPAMBASE = Path(__file__).with_name("spambase.csv.gz")


class ToyProblem(NamedTuple):
    """A sample and the truth behind it. Unpack it as ``X, y, eta``.

    Attributes
    ----------
    X, y
        The points, one to a row, and their labels, -1 or +1.
    posterior
        The function that gives ``P(y = +1 | x)`` for each row of an array of points.
    """

    X: np.ndarray
    y: np.ndarray
    posterior: Callable[[np.ndarray], np.ndarray]


def make_blobs(
    n: int = 200, *, separation: float = 2.5, positive_rate: float = 0.5, seed: int = 0
) -> ToyProblem:
    """Two unit Gaussians, ``separation`` apart along the diagonal. The log-odds is linear."""
    centre = np.full((1, 2), separation / np.sqrt(8))
    return _mixture(n, -centre, centre, 1.0, positive_rate, seed)


def make_moons(
    n: int = 200, *, noise: float = 0.3, positive_rate: float = 0.5, seed: int = 0
) -> ToyProblem:
    """Two interlocking half circles, blurred by Gaussian noise."""
    upper = _arc(np.linspace(0, np.pi, 40)) - [0.5, 0.25]
    return _mixture(n, upper, -upper, noise, positive_rate, seed)


def make_rings(
    n: int = 200, *, noise: float = 0.4, positive_rate: float = 0.5, seed: int = 0
) -> ToyProblem:
    """A positive ring of radius 0.75 inside a negative one of radius 1.75, both blurred."""
    circle = _arc(np.linspace(0, 2 * np.pi, 60, endpoint=False))
    return _mixture(n, 1.75 * circle, 0.75 * circle, noise, positive_rate, seed)


def make_fan(n: int = 200, *, seed: int = 0) -> ToyProblem:
    """Uniform points in ``[-2, 2]²`` with log-odds ``2 * x2 * exp(x1)``.

    The best boundary is the line ``x2 = 0``, but it is blurred on the left and sharp on the
    right, so the other contours of the posterior fan out.
    """
    n, rng = check_count("n", n, least=2), np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (n, 2))
    is_positive = rng.random(n) < 1 / (1 + np.exp(-_fan_log_odds(X)))
    return ToyProblem(X, np.where(is_positive, 1, -1), _fan_posterior)


def make_separable(n: int = 40, *, margin: float = 0.3, seed: int = 0) -> ToyProblem:
    """Two classes, each at least ``margin`` from the line ``x1 + x2 = 0``."""
    check_positive("margin", margin)
    n, rng = check_count("n", n, least=2), np.random.default_rng(seed)
    y = _labels(n, 0.5, rng)
    across, along = y * (margin + rng.uniform(0, 1.5, n)), rng.uniform(-2, 2, n)
    return ToyProblem(np.c_[across + along, across - along] / np.sqrt(2), y, _side_of_diagonal)


def load_breast_cancer() -> tuple[np.ndarray, np.ndarray]:
    """The Wisconsin diagnostic data: 569 tumours, 30 measurements, +1 for malignant.

    This is scikit-learn's copy of the data of Wolberg, Street and Mangasarian.
    """
    from sklearn import datasets

    X, benign = datasets.load_breast_cancer(return_X_y=True)
    return X, np.where(benign, -1, 1)


def load_digits(negative: int = 3, positive: int = 8) -> tuple[np.ndarray, np.ndarray]:
    """Two handwritten digits: about 360 images of 8 by 8 pixels, each from 0 to 16.

    This is scikit-learn's copy of the data of Alpaydin and Kaynak.
    """
    from sklearn import datasets

    if negative == positive or not {negative, positive} <= set(range(10)):
        raise ValueError(f"Choose two different digits from 0 to 9, not {negative} and {positive}.")
    X, digit = datasets.load_digits(return_X_y=True)
    chosen = np.isin(digit, [negative, positive])
    return X[chosen], np.where(digit[chosen] == positive, 1, -1)


def load_spambase() -> tuple[np.ndarray, np.ndarray]:
    """Spambase: 4,601 e-mails, 57 features, +1 for spam. The spam comes first, so shuffle.

    Created by Hopkins, Reeber, Forman and Suermondt; UCI Machine Learning Repository,
    doi:10.24432/C53G6X, CC BY 4.0.
    """
    table = np.loadtxt(_SPAMBASE, delimiter=",", skiprows=1, dtype=str)
    return table[:, :-1].astype(float), np.where(table[:, -1] == "spam", 1, -1)


def spambase_feature_names() -> list[str]:
    """The names of Spambase's columns: 48 words, 6 characters and 3 measures of capital runs."""
    return np.loadtxt(_SPAMBASE, delimiter=",", max_rows=1, dtype=str)[:-1].tolist()


def _mixture(
    n: int, negative: np.ndarray, positive: np.ndarray, noise: float, rate: float, seed: int
) -> ToyProblem:
    """Each class is an even mixture of round Gaussians, with equally many centres."""
    check_positive("noise", noise)
    if check_positive("positive_rate", rate) >= 1:
        raise ValueError(f"positive_rate must be below 1, not {rate!r}.")
    n, rng = check_count("n", n, least=2), np.random.default_rng(seed)
    y = _labels(n, rate, rng)
    pick = rng.integers(len(positive), size=n)
    centres = np.where(y[:, None] > 0, positive[pick], negative[pick])
    X = centres + noise * rng.standard_normal((n, 2))
    return ToyProblem(X, y, partial(_mixture_posterior, negative, positive, noise, rate))


def _labels(n: int, positive_rate: float, rng: np.random.Generator) -> np.ndarray:
    positives = np.clip(round(n * positive_rate), 1, n - 1)
    return rng.permutation(np.where(np.arange(n) < positives, 1, -1))


def _arc(angles: np.ndarray) -> np.ndarray:
    return np.c_[np.cos(angles), np.sin(angles)]


def _mixture_posterior(
    negative: np.ndarray, positive: np.ndarray, noise: float, rate: float, X: np.ndarray
) -> np.ndarray:
    x1, x2 = np.asarray(X, dtype=float).T

    def log_density(centres: np.ndarray) -> np.ndarray:
        exponents = -((x1 - centres[:, :1]) ** 2 + (x2 - centres[:, 1:]) ** 2) / (2 * noise**2)
        largest = exponents.max(axis=0)  # taken out, or far from the centres every term is 0
        return largest + np.log(np.exp(exponents - largest).sum(axis=0))

    return theta(log_density(positive) - log_density(negative) + np.log(rate / (1 - rate)))


def _fan_posterior(X: np.ndarray) -> np.ndarray:
    return theta(_fan_log_odds(X))


def _fan_log_odds(X: np.ndarray) -> np.ndarray:
    x1, x2 = np.transpose(X)
    return 2 * x2 * np.exp(x1)


def _side_of_diagonal(X: np.ndarray) -> np.ndarray:
    return np.heaviside(np.sum(X, axis=1), 0.5)
