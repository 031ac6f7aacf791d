"""Kernels that depend only on the difference ``x - y``: Gaussian, Laplacian and Matérn."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial.distance import cdist

from .._checks import check_all_positive, check_choice, check_positive
from .._gram import Gram, RowBlock, tables
from .._gram.distance import (
    ColumnwiseGram,
    DistanceGram,
    InPlace,
    add_hamming,
    split_codes,
    weighted_hamming,
)
from .._gram.tables import Index, Table
from .._threads import slices
from .base import TiledKernel, TileGradient

_SAME_POINT = 1e-8  # a closer pair adds less to the gradient than 1 / t would add to its rounding


def rbf(X: ArrayLike, Y: ArrayLike | None = None, *, gamma: float = 1.0) -> np.ndarray:
    """The Gaussian kernel ``exp(-gamma * sum((x - y) ** 2))``."""
    return np.exp(-gamma * cdist(*tables.dense_pair(X, Y), "sqeuclidean"))


def laplacian(X: ArrayLike, Y: ArrayLike | None = None, *, gamma: float = 1.0) -> np.ndarray:
    """The Laplacian kernel ``exp(-gamma * sum(abs(x - y)))``."""
    return np.exp(-gamma * cdist(*tables.dense_pair(X, Y), "cityblock"))


class Gaussian(TiledKernel):
    """The Gaussian kernel ``exp(-gamma * sum((x - y) ** 2))``, also called RBF.

    It is ``plain.gaussian_kernel``, with a gradient, sparse rows, and a matrix that comes in tiles.
    """

    hyperparameters = ("gamma",)

    def __init__(self, gamma: float = 1.0) -> None:
        self.gamma = gamma

    def check(self) -> None:
        check_positive("gamma", self.gamma)

    def gram(self, X: Table, Y: Table, centred: bool = False) -> Gram:
        return _GaussianGram(float(self.gamma), X, Y)

    def tile_gradient(self, G: np.ndarray, X: Table, Y: Table) -> TileGradient:
        # A factor c on column j multiplies its squared difference by c², and gamma does so to all.
        columns = -2 * self.gamma * tables.weighted_squared_differences(G * self.values(X, Y), X, Y)
        return TileGradient(columns.sum(keepdims=True) / 2, columns)


class Laplacian(TiledKernel):
    """The Laplacian kernel ``exp(-gamma * sum(abs(x - y)))``.

    The last ``len(code_distances)`` columns hold the codes of categories. In each of them,
    ``abs(x - y)`` counts as 0 for equal codes, and otherwise as the column's entry of
    ``code_distances``. These are not part of ``theta``, and a width has no effect on a code.
    """

    hyperparameters = ("gamma",)
    code_distances: ArrayLike = ()  # for kernels that were saved without it

    def __init__(self, gamma: float = 1.0, code_distances: ArrayLike = ()) -> None:
        self.gamma = gamma
        self.code_distances = code_distances

    def check(self) -> None:
        check_positive("gamma", self.gamma)
        check_all_positive("code_distances", self.code_distances)

    def gram(self, X: Table, Y: Table, centred: bool = False) -> Gram:
        return ColumnwiseGram(self._formula, X, Y, self._costs(), squared=False)

    def _formula(self, distances: np.ndarray, exp: InPlace) -> np.ndarray:
        distances *= -float(self.gamma)
        return exp(distances)

    def tile_gradient(self, G: np.ndarray, X: Table, Y: Table) -> TileGradient:
        H, costs = G * self.values(X, Y), self._costs()
        (A, A_codes), (B, B_codes) = split_codes(X, len(costs)), split_codes(Y, len(costs))
        sums = [np.vdot(H, np.abs(a[:, None] - b)) for a, b in zip(A.T, B.T)]
        columns = -self.gamma * np.array(sums)
        of_codes = -self.gamma * costs @ weighted_hamming(H, A_codes, B_codes)
        return TileGradient(columns.sum(keepdims=True) + of_codes, np.pad(columns, (0, len(costs))))

    def _costs(self) -> np.ndarray:
        return np.array(self.code_distances, dtype=float)


class Matern(TiledKernel):
    """The Matérn kernel of smoothness ``nu``, which is 0.5, 1.5 or 2.5.

    With ``t = sqrt(4 * nu * gamma * sum((x - y) ** 2))``, it is ``exp(-t)`` times 1, ``1 + t`` or
    ``1 + t + t ** 2 / 3``. As ``nu`` grows, the family tends to ``Gaussian(gamma)``. The usual
    length scale is ``1 / sqrt(2 * gamma)``. ``code_distances`` is as in ``Laplacian``.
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
        return ColumnwiseGram(self._formula, X, Y, self._costs(), squared=True)

    def _formula(self, squared_distances: np.ndarray, exp: InPlace) -> np.ndarray:
        squared_distances *= 4 * float(self.nu) * float(self.gamma)
        t = np.sqrt(squared_distances, out=squared_distances)
        values = exp(-t)
        if self.nu > 0.5:
            values *= 1 + t if self.nu == 1.5 else 1 + t * (1 + t / 3)
        return values

    def tile_gradient(self, G: np.ndarray, X: Table, Y: Table) -> TileGradient:
        rate, costs = 4 * self.nu * self.gamma, self._costs()
        (A, A_codes), (B, B_codes) = split_codes(X, len(costs)), split_codes(Y, len(costs))
        squared = tables.squared_distances(A, B)
        add_hamming(squared, A_codes, B_codes, costs)
        t = np.sqrt(rate * squared)
        # −K′(t) / t, without its factor exp(−t). Equal points add nothing, whatever it is there.
        if self.nu == 0.5:
            slope = np.divide(1, t, out=np.zeros_like(t), where=t > _SAME_POINT)
        else:
            slope = np.ones_like(t) if self.nu == 1.5 else (1 + t) / 3
        H = G * slope * np.exp(-t)
        columns = -rate * tables.weighted_squared_differences(H, A, B)
        of_codes = -rate * costs @ weighted_hamming(H, A_codes, B_codes)
        by_gamma = (columns.sum(keepdims=True) + of_codes) / 2
        return TileGradient(by_gamma, np.pad(columns, (0, len(costs))))

    def _costs(self) -> np.ndarray:
        return np.array(self.code_distances, dtype=float) ** 2


class _GaussianGram(DistanceGram):
    """A tile of exponents is one matrix product, which is much faster than forming differences.

    With ``u = √gamma (x - centre)`` and ``v`` likewise from y, the exponent is
    ``-|u - v|² = [2u, -|u|², -1] . [v, 1, |v|²]``.

    Its rounding error grows with ``|u|²``. Past ``_FAR`` the differences are formed directly.
    """

    _ROWS = 8192  # at a time, so that no pass copies the whole table
    _FAR = 1e4  # the exponent's error is then 1e-12
    _NEAR = 200.0  # in single precision, the exponent's error is then 2e-5

    def __init__(self, gamma: float, X: Table, Y: Table) -> None:
        super().__init__(X, Y)
        self._gamma = gamma
        self._centre = tables.centre_of(Y)
        self._sparse = tables.is_wide_and_sparse(Y)
        self._norms = np.concatenate(
            [tables.squared_norms(self._scaled(Y[part])) for part in slices(Y.shape[0], self._ROWS)]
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
        factors = (self._right_factor(p, np.float32) for p in slices(self.shape[1], self._ROWS))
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
