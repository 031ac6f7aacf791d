"""Sums over the columns of a table that is mostly zeros, in a time that follows its other cells.

Two rows need comparing only in the columns where neither is 0, since the rest of their distance
follows from their norms: ``(a − b)² = a² + b² − 2 a b`` and ``|a − b| = |a| + |b| − 2 overlap``.
That is a product of sparse matrices. It serves the *thin* columns, and the *full* ones stay dense.
A table without zeros is the case of no thin columns.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from .._threads import slices
from . import tables
from .tables import Table

# A pair of stored entries costs as much as some fifty pairs of cells in a dense column.
_THIN = 1 / 8
_FEWEST_THIN = 64  # fewer columns do not repay a second pass over the pairs
_CANCELLED = 1e-4  # of two rows' norms; a smaller distance has lost four digits


def thin_columns(X: Table) -> np.ndarray:
    """Whether each column is worth keeping sparse. It depends on the values alone."""
    is_thin = tables.n_filled(X) <= _THIN * X.shape[0]
    return is_thin & (is_thin.sum() >= _FEWEST_THIN)


class Split:
    """Rows, as a dense array of their full columns and a sparse matrix of their thin ones."""

    def __init__(self, full: np.ndarray, thin: sparse.csr_array) -> None:
        self.full, self.thin = full, thin

    @classmethod
    def of(cls, X: Table, is_thin: np.ndarray) -> "Split":
        full, thin = X[:, np.flatnonzero(~is_thin)], X[:, np.flatnonzero(is_thin)]
        return cls(np.ascontiguousarray(tables.dense(full)), sparse.csr_array(thin))

    @property
    def entries(self) -> np.ndarray:
        """The cells of ``full``, row after row, and then those that ``thin`` stores."""
        return np.concatenate([self.full.ravel(), self.thin.data])

    def with_entries(self, entries: np.ndarray) -> "Split":
        full, thin = np.split(entries, [self.full.size])
        pattern = self.thin.indices, self.thin.indptr
        return Split(
            full.reshape(self.full.shape), sparse.csr_array((thin, *pattern), self.thin.shape)
        )

    def per_entry(self, of_rows: np.ndarray) -> np.ndarray:
        """For each of the ``entries``, the number of its row in ``of_rows`` (N,)."""
        counts = self.full.shape[1], np.diff(self.thin.indptr)
        return np.concatenate([np.repeat(of_rows, count) for count in counts])

    def distances(self, other: "Split", squared: bool) -> np.ndarray:
        """``Σ_j |A[n, j] − B[m, j]|``, or the sum of squares, with these rows as A."""
        from .loops import add_shared, summed_differences

        total = summed_differences(self.full, other._full_T, squared)
        if self.thin.nnz or other.thin.nnz:
            total += self._norms(squared)[:, None]
            total += other._norms(squared)
            add_shared(total, self._by_row, other._by_column, total.dtype.type(-2), squared)
            np.abs(total, out=total)  # rounding can pass 0
        return total

    def inner_products(self) -> np.ndarray:
        """Of each row with each."""
        from .loops import add_shared

        total = self.full @ self.full.T
        if self.thin.nnz:
            add_shared(total, self._by_row, self._by_column, total.dtype.type(1), True)
        return total

    def weighted_sums(self, H: np.ndarray) -> np.ndarray:
        """``Σ_m H[n, m] A[m, j]``, for each of the ``entries`` (n, j)."""
        return np.concatenate([(H @ self.full).ravel(), self._shared_sums(H, True)])

    def signed_sums(self, H: np.ndarray) -> np.ndarray:
        """``Σ_m H[n, m] sign(A[n, j] − A[m, j])``, for each of the ``entries`` (n, j)."""
        from .loops import signed_sums

        of_thin = self._shared_sums(H, False)
        if self.thin.nnz:  # as if all other rows were 0
            of_thin += np.sign(self.thin.data) * np.repeat(H.sum(axis=1), np.diff(self.thin.indptr))
        return np.concatenate([signed_sums(H, self.full, self._full_T).ravel(), of_thin])

    def _shared_sums(self, H: np.ndarray, products: bool) -> np.ndarray:
        from .loops import shared_sums

        if not self.thin.nnz:  # a dense table need not wait for the loop to compile
            return self.thin.data
        return shared_sums(H, self._by_row, self._by_column, products)

    def _norms(self, squared: bool) -> np.ndarray:
        return (self.thin.power(2) if squared else abs(self.thin)).sum(axis=1)

    @cached_property
    def _full_T(self) -> np.ndarray:
        return np.ascontiguousarray(self.full.T)

    @cached_property
    def _by_row(self) -> tuple[np.ndarray, ...]:
        return _arrays(self.thin)

    @cached_property
    def _by_column(self) -> tuple[np.ndarray, ...]:
        return _arrays(self.thin.tocsc())


def _arrays(X: sparse.csr_array | sparse.csc_array) -> tuple[np.ndarray, ...]:
    """For the loops. An index without a sign spares them a test for one."""
    return X.indptr.astype(np.uint64), X.indices.astype(np.uint32), X.data


def sparse_distances(A: Table, B: Table, squared: bool) -> np.ndarray:
    """As ``Split.distances``, for any two tables. Close points keep their digits."""
    A, B = sparse.csr_array(A), sparse.csr_array(B)
    is_thin = thin_columns(A if A.shape[0] > B.shape[0] else B)
    left, right = Split.of(A, is_thin), Split.of(B, is_thin)
    total = left.distances(right, squared)
    n, m = np.nonzero(total < _CANCELLED * left._norms(squared)[:, None])
    for pairs in slices(len(n), max(A.shape[0], B.shape[0])):
        steps = A[n[pairs]] - B[m[pairs]]
        total[n[pairs], m[pairs]] = (steps.power(2) if squared else abs(steps)).sum(axis=1)
    return total
