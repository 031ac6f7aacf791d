"""Kernels that depend only on the inner product ``x . y``: linear and polynomial."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._checks import check_count, check_finite, check_positive
from .._gram import Gram, RowBlock, tables
from .._gram.tables import Index, Table
from .base import TiledKernel, TileGradient


def linear(X: ArrayLike, Y: ArrayLike | None = None) -> np.ndarray:
    """The inner product ``x . y``."""
    left, right = tables.dense_pair(X, Y)
    return left @ right.T


def polynomial(
    X: ArrayLike,
    Y: ArrayLike | None = None,
    *,
    degree: int = 3,
    gamma: float = 1.0,
    coef0: float = 0.0,
) -> np.ndarray:
    """The polynomial kernel ``(gamma * x . y + coef0) ** degree``."""
    return (gamma * linear(X, Y) + coef0) ** degree


class Linear(TiledKernel):
    """The inner product ``x . y``."""

    def gram(self, X: Table, Y: Table, centred: bool = False) -> Gram:
        return _LinearGram(X, Y, centred)

    def tile_gradient(self, G: np.ndarray, X: Table, Y: Table) -> TileGradient:
        return TileGradient(np.empty(0), 2 * np.einsum("nj,nj->j", X, G @ Y))


class Polynomial(TiledKernel):
    """The polynomial kernel ``(gamma * x . y + coef0) ** degree``.

    ``theta`` holds ``gamma`` alone, because ``coef0`` need not be positive.
    """

    hyperparameters = ("gamma",)

    def __init__(self, gamma: float = 1.0, degree: int = 3, coef0: float = 0.0) -> None:
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0

    def check(self) -> None:
        check_positive("gamma", self.gamma)
        check_count("degree", self.degree, 0)
        check_finite("coef0", self.coef0)

    @property
    def is_surely_valid(self) -> bool:
        return self.coef0 >= 0

    def gram(self, X: Table, Y: Table, centred: bool = False) -> Gram:
        return _PolynomialGram(float(self.gamma), int(self.degree), float(self.coef0), X, Y)

    def tile_gradient(self, G: np.ndarray, X: Table, Y: Table) -> TileGradient:
        lower = Polynomial(self.gamma, max(self.degree - 1, 0), self.coef0).values(X, Y)
        columns = 2 * self.gamma * self.degree * np.einsum("nj,nj->j", X, (G * lower) @ Y)
        return TileGradient(columns.sum(keepdims=True) / 2, columns)


class _LinearGram(Gram):
    """Inner products about ``centre``. A free bias absorbs the shift, which saves digits."""

    has_cheap_products = True

    def __init__(self, X: Table, Y: Table, centred: bool) -> None:
        self.centre = tables.centre_of(Y) if centred else np.zeros(Y.shape[1])
        self.features = moved = tables.shifted(Y, self.centre)
        super().__init__(moved if X is Y else tables.shifted(X, self.centre), moved)

    def with_rows(self, X: Table) -> Self:
        return super().with_rows(tables.shifted(X, self.centre))

    def row_block_of(self, points: Table, dtype: type = np.float64) -> RowBlock:
        """The points are taken about ``centre`` already, as ``X`` is."""
        return lambda columns: tables.inner_products(points, self.Y[columns])

    def multiply(self, V: np.ndarray, rows: Index = slice(None)) -> np.ndarray:
        """``K V = X (Yᵀ V)``. Picking the used rows of Y pays only if they are few."""
        used = np.flatnonzero(V.reshape(len(V), -1).any(axis=1))
        weights = self.Y.T @ V if 4 * len(used) > len(V) else self.Y[used].T @ V[used]
        return (self.X @ weights)[rows]

    @cached_property
    def diagonal(self) -> np.ndarray:
        return tables.squared_norms(self.X)


class _PolynomialGram(Gram):
    def __init__(self, gamma: float, degree: int, coef0: float, X: Table, Y: Table) -> None:
        super().__init__(X, Y)
        self._arguments = gamma, degree, coef0

    def row_block_of(self, points: Table, dtype: type = np.float64) -> RowBlock:
        return lambda columns: self._of(tables.inner_products(points, tables.view(self.Y, columns)))

    @cached_property
    def diagonal(self) -> np.ndarray:
        return self._of(tables.squared_norms(self.X))

    def _of(self, base: np.ndarray) -> np.ndarray:
        """The kernel's values from inner products, which it overwrites."""
        gamma, degree, coef0 = self._arguments
        with np.errstate(over="ignore"):
            base *= gamma
            base += coef0
            power = base.copy() if degree else np.ones_like(base)
            for bit in f"{degree:b}"[1:]:  # many times faster than NumPy's general power
                power *= power
                if bit == "1":
                    power *= base
        if not max(power.max(), -power.min()) < 1e290:  # leave room for sums
            raise ValueError(
                f"The polynomial kernel overflows at degree={degree} and gamma={gamma:g}. "
                "Scale the features, or lower degree or gamma."
            )
        return power
