"""The matrix of ``K(X[i], Y[j])``, as the solvers see it.

A tile is a part of the matrix that is small enough for the processor's cache. A row block is a
function from some columns to the tile of its rows, which it has prepared once for all its tiles.
"""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._threads import checkpoint, own_threads, parallel_map, slices
from . import tables
from .tables import Index, Table

TILE = 512  # a tile of this side stays in the processor's cache
RowBlock = Callable[[Index], np.ndarray]

_VALUES_WORTH_COMPILING = 3e7  # NumPy computes fewer before Numba has loaded
# Single precision ends near 1e±38, and the smallest kernel value that is kept is 1e-20.
_WIDEST_SINGLE_SCALE = 1e12


class Gram:
    """A kernel matrix. A subclass prepares ``Y`` once, and says how to evaluate a block of rows."""

    allows_single_precision = False
    """Whether tiles in single precision are accurate enough for a solver to start with."""
    has_cheap_products = False
    """Whether ``multiply`` is much faster than forming the matrix."""
    compiled: bool
    """Whether to use Numba's loops. A solver that has loaded Numba anyway may set it."""
    features: Table | None = None
    """Z with ``K = Z Zᵀ``, if the kernel has explicit features. They are taken about ``centre``."""
    centre: np.ndarray

    def __init__(self, X: Table, Y: Table) -> None:
        self.Y = Y
        self._set_rows(X)

    def _set_rows(self, X: Table) -> None:
        self.X, self.shape = X, (tables.n_rows(X), tables.n_rows(self.Y))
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


def _listed(index: Index, length: int) -> np.ndarray:
    return np.arange(*index.indices(length)) if isinstance(index, slice) else index


def _as_slice_if_possible(index: np.ndarray) -> Index:
    """A slice takes a view where a list would take a copy."""
    return slice(index[0], index[-1] + 1) if (np.diff(index) == 1).all() else index


class FunctionGram(Gram):
    """The matrix of a kernel that is only known as a function of two blocks of rows."""

    def __init__(self, function: Callable[[Table, Table], Any], X: Table, Y: Table) -> None:
        super().__init__(X, Y)
        self._function = function

    def row_block_of(self, points: Table, dtype: type = np.float64) -> RowBlock:
        def tile(columns: Index) -> np.ndarray:
            right = tables.take(self.Y, columns)
            values = np.array(tables.dense(self._function(points, right)), dtype=float, order="C")
            shape = tables.n_rows(points), tables.n_rows(right)
            if values.shape != shape:
                raise ValueError(
                    f"The kernel function returned shape {values.shape} for {shape[0]} and "
                    f"{shape[1]} rows. It must return one value for each pair of rows."
                )
            if not np.isfinite(values).all():
                raise ValueError("The kernel function returned NaN or infinity.")
            return values

        return tile


def _unchanged(X: Table) -> Table:
    return X


class CombinedGram(Gram):
    """``scale`` times the sum of some kernel matrices, each of the transformed points."""

    def __init__(
        self,
        terms: Sequence[Callable[[Table, Table], Gram]],
        X: Table,
        Y: Table,
        scale: float = 1.0,
        transform: Callable[[Table], Table] = _unchanged,
    ) -> None:
        right = transform(Y)
        left = right if X is Y else transform(X)
        self._terms = [term(left, right) for term in terms]
        self._scale, self._transform = scale, transform
        self.allows_single_precision = 1 / _WIDEST_SINGLE_SCALE < scale < _WIDEST_SINGLE_SCALE
        self.allows_single_precision &= all(term.allows_single_precision for term in self._terms)
        super().__init__(X, Y)

    @property
    def compiled(self) -> bool:
        return self._terms[0].compiled

    @compiled.setter
    def compiled(self, value: bool) -> None:
        for term in self._terms:
            term.compiled = value

    def with_rows(self, X: Table) -> Self:
        other, moved = copy.copy(self), self._transform(X)
        other._terms = [term.with_rows(moved) for term in self._terms]
        return Gram.with_rows(other, X)

    def row_block_of(self, points: Table, dtype: type = np.float64) -> RowBlock:
        moved = self._transform(points)
        return self._combined([term.row_block_of(moved, dtype) for term in self._terms])

    def row_block(self, rows: Index, dtype: type = np.float64) -> RowBlock:
        return self._combined([term.row_block(rows, dtype) for term in self._terms])

    def _combined(self, row_blocks: list[RowBlock]) -> RowBlock:
        def tile(columns: Index) -> np.ndarray:
            total = row_blocks[0](columns)
            for row_block in row_blocks[1:]:
                total += row_block(columns)
            if self._scale != 1:
                total *= self._scale
            return total

        return tile

    @cached_property
    def diagonal(self) -> np.ndarray:
        return self._scale * np.sum([term.diagonal for term in self._terms], axis=0)
