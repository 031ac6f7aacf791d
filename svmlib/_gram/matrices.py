"""The matrix of ``K(X[i], Y[j])``, as the solvers see it."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np

from .._threads import checkpoint, own_threads, parallel_map, slices
from . import tables
from .tables import Index, Table

TILE = 512  # a tile of this side stays in the processor's cache
RowBlock = Callable[[Index], np.ndarray]

_VALUES_WORTH_COMPILING = 3e7  # NumPy computes fewer before Numba has loaded


class Gram:
    """A kernel matrix. A subclass prepares ``Y`` once, and says how to evaluate a block of rows."""

    allows_single_precision = False
    has_cheap_products = False
    features: Table | None = None
    """Z with ``K = Z Zᵀ``, if the kernel has explicit features. They are taken about ``centre``."""
    centre: np.ndarray

    def __init__(self, X: Table, Y: Table) -> None:
        self.Y = Y
        self._set_rows(X)

    def _set_rows(self, X: Table) -> None:
        self.X, self.shape = X, (tables.n_rows(X), tables.n_rows(self.Y))
        # A solver that needs the compiler anyway sets this.
        self.compiled = self.shape[0] * self.shape[1] > _VALUES_WORTH_COMPILING

    def with_rows(self, X: Table) -> Self:
        """The matrix of other rows against the same ``Y``, which is not prepared again."""
        other = copy.copy(self)
        vars(other).pop("diagonal", None)
        other._set_rows(X)
        return other

    def row_block_of(self, points: Table, dtype: type = np.float64) -> RowBlock:
        """Prepare any points, and return the function that gives their tile for some columns.

        A tile is a new array, which the caller may overwrite. ``dtype`` is a wish: a tile may
        come in double precision all the same.
        """
        raise NotImplementedError

    def row_block(self, rows: Index, dtype: type = np.float64) -> RowBlock:
        """``row_block_of`` some rows of ``X``."""
        return self.row_block_of(tables.take(self.X, rows), dtype)

    def block(self, rows: Index, columns: Index, dtype: type = np.float64) -> np.ndarray:
        """Any part of the matrix as one array."""
        row_list, column_list = _listed(rows, self.shape[0]), _listed(columns, self.shape[1])
        if 0 < len(row_list) <= TILE // 2 and 0 < len(column_list) <= TILE:
            with own_threads():
                return np.ascontiguousarray(self.row_block(rows, dtype)(columns), dtype)
        result: np.ndarray = np.empty((len(row_list), len(column_list)), dtype)

        def fill(part: slice) -> None:
            tile = self.row_block(row_list[part], dtype)
            for span in slices(len(column_list), TILE):
                result[part, span] = tile(_as_slice_if_possible(column_list[span]))

        parallel_map(fill, slices(len(row_list), TILE // 2))
        return result

    def whole(self) -> np.ndarray:
        return self.block(slice(None), slice(None))

    def multiply(self, V: np.ndarray, rows: Index = slice(None)) -> np.ndarray:
        """``K[rows] @ V`` in double precision, skipping the columns where ``V`` is zero."""
        used = np.flatnonzero(V.reshape(len(V), -1).any(axis=1))
        spans = [_as_slice_if_possible(used[span]) for span in slices(len(used), TILE)]
        row_list = _listed(rows, self.shape[0])
        result = np.zeros((len(row_list), *V.shape[1:]))

        def fill(part: slice) -> None:
            tile = self.row_block(row_list[part])
            for span in spans:
                checkpoint()
                result[part] += tile(span) @ V[span]

        parallel_map(fill, slices(len(row_list), TILE))
        return result

    @cached_property
    def single_precision_error(self) -> np.ndarray | None:
        """If known, r (N,) such that single precision errs by at most ``r[i] r[j] K[i, j]``."""
        return None

    @cached_property
    def diagonal(self) -> np.ndarray:
        return np.concatenate([self.row_block(s)(s).diagonal() for s in slices(self.shape[0], 64)])


class LinearGram(Gram):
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
        used = np.flatnonzero(V.reshape(len(V), -1).any(axis=1))
        weights = self.Y.T @ V if 4 * len(used) > len(V) else self.Y[used].T @ V[used]
        return (self.X @ weights)[rows]

    @cached_property
    def diagonal(self) -> np.ndarray:
        return tables.squared_norms(self.X)


def _listed(index: Index, length: int) -> np.ndarray:
    return np.arange(*index.indices(length)) if isinstance(index, slice) else index


def _as_slice_if_possible(index: np.ndarray) -> Index:
    """A slice takes a view where a list would take a copy."""
    return slice(index[0], index[-1] + 1) if (np.diff(index) == 1).all() else index
