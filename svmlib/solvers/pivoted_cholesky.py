"""Randomly pivoted Cholesky: ``K ≈ L Lᵀ`` from a few rows of K.

The book's ``pivoted_cholesky``, with pivots drawn a batch at a time so that the work is done by
matrix products. ``E = K − L Lᵀ`` (J.4) is positive semidefinite.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from .._gram import Gram
from .._threads import parallel_map, slices

RowsOfK = Callable[[np.ndarray, type], np.ndarray]
"""Some rows of K in a given precision, from a store that is quicker than the kernel."""

_BATCH = 96  # enough for fast matrix products, and few of the pivots depend on each other
_ROUNDING = 100  # an E[n, n] of fewer units in the last place of K[n, n] is only rounding


def pivoted_cholesky(
    gram: Gram,
    rank: int,
    weight: np.ndarray | float = 1.0,
    dtype: type = np.float64,
    rows_of_K: RowsOfK | None = None,
) -> np.ndarray:
    """L (N, rank), with fewer columns if K has a lower rank.

    Pivots are drawn in proportion to ``E[n, n]`` times a positive ``weight`` (N,).
    """
    factor = PivotedCholesky(gram, rank, dtype, rows_of_K)
    while factor.rank < rank and factor.E_diagonal.any():
        factor.add_pivots(weight * factor.E_diagonal)
    return np.ascontiguousarray(factor.L)


class PivotedCholesky:
    """A factor that starts empty, and can grow to ``max_rank`` columns."""

    def __init__(
        self, gram: Gram, max_rank: int, dtype: type = np.float64, rows_of_K: RowsOfK | None = None
    ) -> None:
        self._rows_of_K = rows_of_K or (lambda rows, dtype: gram.block(rows, slice(None), dtype))
        self._gram, self._rng = gram, np.random.default_rng(0)
        self._rounding = _ROUNDING * float(np.finfo(dtype).eps)
        # Columns that are never written take no memory.
        self._columns: np.ndarray = np.empty((max_rank, gram.shape[0]), dtype)
        self.rank, self.E_diagonal = 0, np.maximum(gram.diagonal, 0)

    @property
    def L(self) -> np.ndarray:
        """(N, rank)"""
        return self._columns[: self.rank].T

    def add_pivots(self, chance: np.ndarray) -> None:
        """Draw a batch in proportion to ``chance`` (N,), which is 0 where ``E_diagonal`` is."""
        count = min(_BATCH, len(self._columns) - self.rank)
        # Each row waits for a random time at its own rate, and the first to arrive are taken.
        possible = np.flatnonzero(chance)
        arrival = self._rng.exponential(size=len(possible)) / chance[possible]
        pivots = possible[np.argsort(arrival)[:count]]
        E_rows = self._rows_of_E(pivots)

        # Factor E among the pivots, scaled as if K had a unit diagonal. LAPACK drops those that
        # depend on the others, so that nothing is divided by a rounding error.
        lengths = np.sqrt(self._gram.diagonal[pivots])
        among = E_rows[:, pivots] / np.outer(lengths, lengths)
        U, order, n_kept, _ = lapack.dpstrf(among, tol=self._rounding)
        if n_kept:
            kept, new = order[:n_kept] - 1, self._columns[self.rank : self.rank + n_kept]
            inverse_root = lapack.dtrtri(np.triu(U[:n_kept, :n_kept]))[0].T / lengths[kept]
            new[:] = inverse_root @ E_rows[kept]  # for one pivot i, E[i] / √E[i, i]
            self.E_diagonal -= np.einsum("ij,ij->j", new, new, dtype=float)
            self.rank += n_kept
        self.E_diagonal[pivots] = 0
        self.E_diagonal[self.E_diagonal <= self._rounding * self._gram.diagonal] = 0

    def _rows_of_E(self, pivots: np.ndarray) -> np.ndarray:
        L = self.L
        rows, at_pivots = self._rows_of_K(pivots, L.dtype.type), L[pivots]

        def subtract(part: slice) -> None:
            rows[:, part] -= at_pivots @ L[part].T

        parallel_map(subtract, slices(len(L), 1024))
        return rows
