"""A kernel given as a matrix."""

from typing import Any, Self

import numpy as np

from .._gram import Gram, RowBlock, tables
from .._gram.tables import Index, Table
from ._base import Kernel


class Precomputed(Kernel):
    """The table holds kernel values: one column for each training row."""

    is_pairwise = True

    def __call__(self, X: Any, Y: Any = None) -> np.ndarray:
        """``X`` itself."""
        return tables.dense(tables.as_numbers(X))

    def gram(self, X: Table, Y: Table, centred: bool = False) -> Gram:
        """``Y`` lists training rows by their positions."""
        return _StoredGram(X, np.arange(X.shape[0]), Y)

    def gram_within(
        self, X: Table, rows: np.ndarray, columns: np.ndarray, centred: bool = False
    ) -> Gram:
        return _StoredGram(X, rows, columns)


class _StoredGram(Gram):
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
