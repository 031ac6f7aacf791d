"""The Gaussian kernel."""

import math
from functools import cached_property

import numpy as np
from scipy import sparse

from .._checks import check_positive
from .._gram import Gram, RowBlock, tables
from .._gram.distance import DistanceGram
from .._gram.tables import Index, Table
from .._threads import slices
from ._base import TiledKernel, TileGradient


class Gaussian(TiledKernel):
    """The Gaussian kernel ``exp(-gamma * sum((x - y) ** 2))``, also called RBF."""

    hyperparameters = ("gamma",)

    def __init__(self, gamma: float = 1.0) -> None:
        self.gamma = gamma

    def check(self) -> None:
        check_positive("gamma", self.gamma)

    def gram(self, X: Table, Y: Table, centred: bool = False) -> Gram:
        return _GaussianGram(float(self.gamma), X, Y)

    def tile_gradient(self, G: np.ndarray, X: Table, Y: Table) -> TileGradient:
        columns = -2 * self.gamma * tables.weighted_squared_differences(G * self.values(X, Y), X, Y)
        return TileGradient(columns.sum(keepdims=True) / 2, columns)


class _GaussianGram(DistanceGram):
    """The exponent ``2 u.v - |u|² - |v|²``, with ``u = √gamma (x - centre)``, is one product.

    Its rounding error grows with ``|u|²``. Past ``_FAR`` the differences are formed directly.
    """

    _FAR = 1e4  # the exponent's error is then 1e-12
    _NEAR = 200.0  # in single precision, the exponent's error is then 2e-5

    def __init__(self, gamma: float, X: Table, Y: Table) -> None:
        super().__init__(X, Y)
        self._gamma = gamma
        self._centre = tables.centre_of(Y)
        self._sparse = tables.is_wide_and_sparse(Y)
        self._norms = np.concatenate(
            [tables.squared_norms(self._scaled(Y[part])) for part in slices(Y.shape[0], 8192)]
        )
        self.allows_single_precision = not self._sparse and self._norms.max() < self._NEAR
        self._prepared: dict[type, Table] = {}

    @cached_property
    def single_precision_error(self) -> np.ndarray | None:
        """The exponent is a sum of k non-zero products whose sizes add up to at most (|u| + |v|)².

        So it errs by k + 2 roundings of that, and the exponential adds four roundings. With
        ρ = (k + 2) |u|² + 1 that makes at most (√ρᵢ + √ρⱼ)², which is at most (s + ρᵢ)(s + ρⱼ) / s
        for any s > 0. The median ρ makes this tight for typical rows.
        """
        if not self.allows_single_precision:
            return None
        factors = (self._right_factor(p, np.float32, False) for p in slices(self.shape[1], 8192))
        terms = max((factor != 0).sum(axis=1).max() for factor in factors)
        rho = (terms + 2) * self._norms + 1
        typical = np.median(rho)
        return (typical + rho) * np.sqrt(np.finfo(np.float32).epsneg / typical)

    def _scaled(self, points: Table) -> Table:
        return math.sqrt(self._gamma) * tables.shifted(points, self._centre)

    def _right_factor(self, columns: Index, dtype: type, for_few_rows: bool = False) -> Table:
        """Rows of ``[v, 1, |v|²]``. They are kept, unless that would make sparse data dense."""
        if sparse.issparse(self.Y) and not self._sparse and not for_few_rows:
            return self._extended(tables.dense(self.Y[columns]), self._norms[columns], dtype)
        if dtype not in self._prepared:
            self._prepared[dtype] = self._extended(self.Y, self._norms, dtype)
        return tables.view(self._prepared[dtype], columns)

    def _extended(self, points: Table, norms: np.ndarray, dtype: type) -> Table:
        return _side_by_side(self._scaled(points), np.ones_like(norms), norms, dtype)

    def row_block_of(self, points: Table, dtype: type = np.float64) -> RowBlock:
        few = dtype is np.float64 and sparse.issparse(self.Y) and tables.are_few(points)
        points = sparse.csr_array(points) if self._sparse and not few else tables.dense(points)
        scaled = self._scaled(points)
        norms = tables.squared_norms(scaled)
        left = _side_by_side(2 * scaled, -norms, -np.ones_like(norms), dtype)
        far_rows = (norms > self._FAR).nonzero()[0]

        def tile(columns: Index) -> np.ndarray:
            right = self._right_factor(columns, dtype, few)
            # This way round, SciPy need not convert a sparse factor.
            exponent = tables.dense((right @ left.T).T if few else left @ right.T)
            if len(far_rows):
                # A far point and a point near the centre have a kernel value of zero anyway.
                far = np.flatnonzero(self._norms[columns] > self._FAR / 2)
                distance = tables.squared_distances(points[far_rows], self.Y[columns][far])
                exponent[np.ix_(far_rows, far)] = -self._gamma * distance
            return self.exp(np.ascontiguousarray(exponent))

        return tile


def _side_by_side(points: Table, first: np.ndarray, second: np.ndarray, dtype: type) -> Table:
    if sparse.issparse(points):
        extra = sparse.csr_array(np.column_stack([first, second]))
        return sparse.hstack([points, extra], format="csr")
    return np.concatenate([points, first[:, None], second[:, None]], axis=1, dtype=dtype)
