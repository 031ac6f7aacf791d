"""The matrices of kernels that fall with distance.

The last columns of a table may hold the codes of categories, which are only compared for equality.
Their part of a distance is a Hamming distance, with a cost for each column.
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from .._threads import slices
from . import tables
from .matrices import Gram, RowBlock
from .split import is_worth_splitting, split_distances
from .tables import Table

InPlace = Callable[[np.ndarray], np.ndarray]
Cells = tuple[np.ndarray, np.ndarray, np.ndarray]
"""For each of some changes to a table: the column, the old value and the new value."""

_LOWEST_EXPONENT = -600  # below it, subnormal numbers would slow every later product
_COMPARISONS_AT_ONCE = 2**16  # their results stay in the processor's cache
_DIFFERENCES_WORTH_COMPILING = 1e9  # SciPy forms fewer before Numba has loaded


class DistanceGram(Gram):
    """A kernel matrix whose diagonal is 1."""

    def exp(self, exponent: np.ndarray) -> np.ndarray:
        """Overwrite a contiguous tile of exponents, which are at most 0 but for rounding."""
        if self.compiled:
            from .loops import exp_in_place

            exp_in_place(exponent)
            return exponent
        if exponent.min(initial=0) < _LOWEST_EXPONENT:
            exponent[exponent < _LOWEST_EXPONENT] = -np.inf
        exponent[exponent > 0] = 0
        return np.exp(exponent, out=exponent)

    @cached_property
    def diagonal(self) -> np.ndarray:
        return np.ones(self.shape[0])


class ColumnwiseGram(DistanceGram):
    """A function of a distance that is a sum over the columns.

    A column of numbers adds its difference, ``squared`` or absolute. The last ``len(costs)``
    columns hold codes, and each adds its cost if they differ. ``formula(distances, exp)`` gives the
    kernel's values, and may overwrite the distances.
    """

    def __init__(
        self,
        formula: Callable[[np.ndarray, InPlace], np.ndarray],
        X: Table,
        Y: Table,
        costs: np.ndarray,
        squared: bool,
    ) -> None:
        super().__init__(X, Y)
        self._formula, self._costs, self._squared = formula, costs, squared

    def row_block_of(self, points: Table, dtype: type = np.float64) -> RowBlock:
        return lambda columns: self.values_at(self.distances(points, self.Y[columns]))

    def values_at(self, distances: np.ndarray) -> np.ndarray:
        """The kernel's values. They may overwrite the distances."""
        return self._formula(distances, self.exp)

    def distances(self, points: Table, others: Table) -> np.ndarray:
        (A, A_codes), (B, B_codes) = (split_codes(X, len(self._costs)) for X in (points, others))
        is_sparse = sparse.issparse(A) or sparse.issparse(B)
        is_long = math.prod(self.shape) * A.shape[1] > _DIFFERENCES_WORTH_COMPILING
        if not (self.compiled or is_sparse or is_long):
            total = cdist(A, B, "sqeuclidean" if self._squared else "cityblock")
            add_hamming(total, A_codes, B_codes, self._costs)
            return total
        from . import loops

        packed = np.ascontiguousarray
        if is_sparse or is_worth_splitting(A):
            total = split_distances(A, B, self._squared)
        else:
            total = loops.summed_differences(packed(A), packed(B.T), self._squared)
        if len(self._costs):
            loops.add_hamming(total, packed(A_codes), packed(B_codes.T), self._costs)
        return total

    def move(self, distances: np.ndarray, cells: Cells, others: np.ndarray) -> None:
        """Update row s of the distances for a change of one cell of its point.

        ``others[s]`` holds the values of ``Y`` in that cell's column.
        """
        from .loops import replace_shares

        codes = cells[0] + len(self._costs) - self.Y.shape[1]
        costs = np.append(self._costs, -1)[np.maximum(codes, -1)]
        replace_shares(distances, cells[1], cells[2], others, costs, self._squared)


def split_codes(X: Table, n_codes: int) -> tuple[Table, np.ndarray]:
    """The numbers, and the codes as a dense array."""
    n_numbers = X.shape[1] - n_codes
    if n_numbers < 0:
        raise ValueError(f"X has {X.shape[1]} columns, too few for {n_codes} code_distances.")
    if n_codes == 0:
        return X, np.empty((X.shape[0], 0))
    return X[:, :n_numbers], tables.dense(X[:, n_numbers:])


def add_hamming(result: np.ndarray, A: np.ndarray, B: np.ndarray, costs: np.ndarray) -> None:
    """Add ``Σ_j costs[j] [A[n, j] ≠ B[m, j]]`` to the result (N, M), without the compiler."""
    if B.size:
        B_T = np.ascontiguousarray(B.T)
        for rows in slices(len(A), max(_COMPARISONS_AT_ONCE // B.size, 1)):
            result[rows] += costs @ (A[rows, :, None] != B_T).astype(float)


def weighted_hamming(H: np.ndarray, A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """``Σ H[n, m] [A[n, j] ≠ B[m, j]]`` for each column j."""
    return np.array([np.vdot(H, a[:, None] != b) for a, b in zip(A.T, B.T)])
