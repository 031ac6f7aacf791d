"""The Laplacian kernel."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import manhattan_distances

from .._checks import check_all_positive, check_positive
from .._gram import Gram, codes, tables
from .._gram.distance import ColumnwiseGram
from .._gram.tables import Table
from ._base import TiledKernel, TileGradient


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
        return _LaplacianGram(float(self.gamma), X, Y, np.array(self.code_distances, dtype=float))

    def tile_gradient(self, G: np.ndarray, X: Table, Y: Table) -> TileGradient:
        H, costs = G * self.values(X, Y), np.array(self.code_distances, dtype=float)
        (A, A_codes), (B, B_codes) = codes.split(X, len(costs)), codes.split(Y, len(costs))
        sums = [np.vdot(H, np.abs(a[:, None] - b)) for a, b in zip(A.T, B.T)]
        columns = -self.gamma * np.array(sums)
        of_codes = -self.gamma * costs @ codes.weighted_mismatches(H, A_codes, B_codes)
        return TileGradient(columns.sum(keepdims=True) + of_codes, np.pad(columns, (0, len(costs))))


class _LaplacianGram(ColumnwiseGram):
    squared = False

    def __init__(self, gamma: float, X: Table, Y: Table, costs: np.ndarray) -> None:
        super().__init__(X, Y, costs)
        self._gamma = gamma

    def values_at(self, distances: np.ndarray) -> np.ndarray:
        distances *= -self._gamma
        return self.exp(distances)

    def plain_distances(self, A: Table, B: Table) -> np.ndarray:
        if tables.is_wide_and_sparse(A) or tables.is_wide_and_sparse(B):
            return manhattan_distances(_with_short_indices(A), _with_short_indices(B))
        return cdist(tables.dense(A), tables.dense(B), "cityblock")


def _with_short_indices(X: Table) -> sparse.csr_array:
    """scikit-learn's sparse distances refuse 64-bit indices."""
    X = sparse.csr_array(X)
    return sparse.csr_array((X.data, X.indices.astype("i4"), X.indptr.astype("i4")), X.shape)
