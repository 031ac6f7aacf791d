"""Kernels that the user computes: a function, or a whole matrix."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse

from .._gram import Gram, RowBlock, tables
from .._gram.tables import Index, Table
from .base import Kernel


class Function(Kernel):
    """``function(X, Y)``, which returns the matrix for two blocks of rows.

    With ``reads_own_rows``, the blocks are cut from the user's table as it is, such as a list of
    strings or a data frame. Otherwise they are arrays of floats.
    """

    def __init__(self, function: Callable[[Any, Any], Any], reads_own_rows: bool = False) -> None:
        self.function = function
        self.reads_own_rows = reads_own_rows

    def encode(self, X: Any) -> Table:
        return X.tocsr() if sparse.issparse(X) else X  # other formats cannot be cut into rows

    def values(self, X: Table, Y: Table) -> np.ndarray:
        return self.function(X, Y)


class Precomputed(Kernel):
    """The table holds kernel values: one column for each training row."""

    is_pairwise = True

    def __call__(self, X: Any, Y: Any = None) -> np.ndarray:
        """``X`` itself."""
        return tables.dense(tables.as_numbers(X))

    def gram(self, X: Table, Y: Table, centred: bool = False) -> Gram:
        """``Y`` lists training rows by their positions."""
        return _PrecomputedGram(X, np.arange(X.shape[0]), Y)

    def gram_within(
        self, X: Table, rows: np.ndarray, columns: np.ndarray, centred: bool = False
    ) -> Gram:
        return _PrecomputedGram(X, rows, columns)


class _PrecomputedGram(Gram):
    """Chosen rows and columns of a matrix."""

    def __init__(self, K: Table, rows: np.ndarray, columns: np.ndarray) -> None:
        super().__init__(rows, columns)
        self._K = K

    def with_rows(self, X: Table) -> Self:
        return type(self)(X, np.arange(X.shape[0]), self.Y)

    def row_block_of(self, points: Table, dtype: type = np.float64) -> RowBlock:
        return lambda columns: tables.dense(points[:, self.Y[columns]])

    def row_block(self, rows: Index, dtype: type = np.float64) -> RowBlock:
        return lambda columns: tables.dense(self._K[np.ix_(self.X[rows], self.Y[columns])])
