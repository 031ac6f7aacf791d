"""The polynomial kernel."""

from functools import cached_property

import numpy as np

from .._checks import check_count, check_finite, check_positive
from .._gram import Gram, RowBlock, tables
from .._gram.tables import Table
from ._base import TiledKernel, TileGradient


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
