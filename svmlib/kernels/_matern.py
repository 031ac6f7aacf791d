"""The Matérn kernels."""

import numpy as np
from numpy.typing import ArrayLike

from .._checks import check_all_positive, check_choice, check_positive
from .._gram import Gram, codes, tables
from .._gram.distance import ColumnwiseGram
from .._gram.tables import Table
from ._base import TiledKernel, TileGradient

_SAME_POINT = 1e-8  # a closer pair adds less to the gradient than 1 / t would add to its rounding


class Matern(TiledKernel):
    """The Matérn kernel of smoothness ``nu``, which is 0.5, 1.5 or 2.5.

    With ``t = sqrt(4 * nu * gamma * sum((x - y) ** 2))``, it is ``exp(-t)`` times 1, ``1 + t`` or
    ``1 + t + t ** 2 / 3``. As ``nu`` grows, the family tends to ``Gaussian(gamma)``. The usual
    length scale is ``1 / sqrt(2 * gamma)``.

    The last ``len(code_distances)`` columns hold the codes of categories. In each of them,
    ``abs(x - y)`` counts as 0 for equal codes, and otherwise as the column's entry of
    ``code_distances``. These are not part of ``theta``, and a width has no effect on a code.
    """

    hyperparameters = ("gamma",)
    code_distances: ArrayLike = ()  # for kernels that were saved without it

    def __init__(self, gamma: float = 1.0, nu: float = 2.5, code_distances: ArrayLike = ()) -> None:
        self.gamma = gamma
        self.nu = nu
        self.code_distances = code_distances

    def check(self) -> None:
        check_positive("gamma", self.gamma)
        check_choice("nu", self.nu, (0.5, 1.5, 2.5))
        check_all_positive("code_distances", self.code_distances)

    def gram(self, X: Table, Y: Table, centred: bool = False) -> Gram:
        return _MaternGram(float(self.gamma), float(self.nu), X, Y, self._costs())

    def tile_gradient(self, G: np.ndarray, X: Table, Y: Table) -> TileGradient:
        rate, costs = 4 * self.nu * self.gamma, self._costs()
        (A, A_codes), (B, B_codes) = codes.split(X, len(costs)), codes.split(Y, len(costs))
        squared = tables.squared_distances(A, B)
        codes.add_mismatches(squared, A_codes, B_codes, costs)
        t = np.sqrt(rate * squared)
        # −K′(t) / t, without its factor exp(−t). Equal points add nothing, whatever it is there.
        if self.nu == 0.5:
            slope = np.divide(1, t, out=np.zeros_like(t), where=t > _SAME_POINT)
        else:
            slope = np.ones_like(t) if self.nu == 1.5 else (1 + t) / 3
        H = G * slope * np.exp(-t)
        columns = -rate * tables.weighted_squared_differences(H, A, B)
        of_codes = -rate * costs @ codes.weighted_mismatches(H, A_codes, B_codes)
        by_gamma = (columns.sum(keepdims=True) + of_codes) / 2
        return TileGradient(by_gamma, np.pad(columns, (0, len(costs))))

    def _costs(self) -> np.ndarray:
        return np.array(self.code_distances, dtype=float) ** 2


class _MaternGram(ColumnwiseGram):
    squared = True

    def __init__(self, gamma: float, nu: float, X: Table, Y: Table, costs: np.ndarray) -> None:
        super().__init__(X, Y, costs)
        self._rate, self._nu = 4 * nu * gamma, nu

    def values_at(self, distances: np.ndarray) -> np.ndarray:
        distances *= self._rate
        t = np.sqrt(distances, out=distances)
        values = self.exp(-t)
        if self._nu > 0.5:
            values *= 1 + t if self._nu == 1.5 else 1 + t * (1 + t / 3)
        return values

    def plain_distances(self, A: Table, B: Table) -> np.ndarray:
        return tables.squared_distances(A, B)
