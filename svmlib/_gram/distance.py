"""What the matrices of kernels that fall with distance share."""

from functools import cached_property

import numpy as np
from scipy import sparse

from . import codes
from .matrices import Gram, RowBlock
from .tables import Index, Table

_LOWEST_EXPONENT = -600  # below it, subnormal numbers would slow every later product


class DistanceGram(Gram):
    """A kernel matrix whose diagonal is 1."""

    def exp(self, exponent: np.ndarray) -> np.ndarray:
        """Overwrite a contiguous tile of exponents, which are at most 0 but for rounding."""
        if self.compiled:
            from .exponential import exp_in_place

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
    """Its distance is a sum over the columns, of which the last ``len(costs)`` hold codes."""

    squared: bool
    """Whether a column of numbers adds its squared difference, or the absolute one."""

    def __init__(self, X: Table, Y: Table, costs: np.ndarray) -> None:
        """``costs`` holds what two different codes add in each of their columns."""
        super().__init__(X, Y)
        self._costs = costs

    def row_block_of(self, points: Table, dtype: type = np.float64) -> RowBlock:
        def tile(columns: Index) -> np.ndarray:
            return self.values_at(self.distances(points, self.Y[columns]))

        return tile

    def values_at(self, distances: np.ndarray) -> np.ndarray:
        """The kernel's values. They may overwrite the distances."""
        raise NotImplementedError

    def share_of(self, column: int, points: np.ndarray) -> np.ndarray:
        """What one column adds to the distances between dense points and all of ``Y``."""
        differences = points[:, column, None] - self.Y[:, column]
        if (code := column + len(self._costs) - self.Y.shape[1]) >= 0:
            return self._costs[code] * (differences != 0)
        return differences**2 if self.squared else np.abs(differences)

    def plain_distances(self, A: Table, B: Table) -> np.ndarray:
        """The sum over columns of numbers, without the compiler."""
        raise NotImplementedError

    def distances(self, points: Table, others: Table) -> np.ndarray:
        (A, A_codes), (B, B_codes) = (codes.split(X, len(self._costs)) for X in (points, others))
        if not self.compiled or sparse.issparse(A) or sparse.issparse(B):
            total = self.plain_distances(A, B)
            codes.add_mismatches(total, A_codes, B_codes, self._costs)
            return total
        from .differences import add_mismatches, summed_differences

        packed = np.ascontiguousarray
        total = summed_differences(packed(A), packed(B.T), self.squared)
        if len(self._costs):
            add_mismatches(total, packed(A_codes), packed(B_codes.T), self._costs)
        return total
