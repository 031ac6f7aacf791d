"""Sums over the columns of a table with many zeros, by matrix products.

Two rows need comparing only in the columns where neither is 0, since the rest of their distance
follows from their norms: ``(a − b)² = a² + b² − 2 a b`` and ``|a − b| = |a| + |b| − 2 overlap``.
For *thin* columns, which are mostly 0, that is a product of sparse matrices. For *flags*, which
have one value beside 0, the overlap is ``a sign(b)``: a product of dense ones. Other columns are
*full*, and their differences are formed one by one.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from .._threads import slices
from . import tables
from .tables import Table

_THIN = 1 / 8  # a pair of stored entries costs as much as some fifty pairs of cells in an array
_FEWEST_COLUMNS = 64  # of a kind; fewer do not repay another pass over the pairs
_FEWEST_ROWS = 64  # against fewer, it takes longer to split a table than to form the differences
_CANCELLED = 1e-4  # of a row's norm; a smaller distance has lost four digits


class Split:
    """Some rows, with their columns sorted by kind. ``split_up`` makes it."""

    def __init__(self, full: np.ndarray, flags: np.ndarray, thin: sparse.csr_array) -> None:
        self.full, self.flags, self.thin = full, flags, thin

    @property
    def entries(self) -> np.ndarray:
        """The cells of ``full`` and of ``flags``, row after row, and those that ``thin`` stores."""
        return _joined(self.full, self.flags, self.thin.data)

    def with_entries(self, entries: np.ndarray) -> "Split":
        """Zeros must stay zeros, and flags must stay flags."""
        full, flags, thin = np.split(entries, np.cumsum([self.full.size, self.flags.size]))
        matrix = sparse.csr_array((thin, self.thin.indices, self.thin.indptr), self.thin.shape)
        return Split(full.reshape(self.full.shape), flags.reshape(self.flags.shape), matrix)

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """For each of the ``entries``, the value of its row."""
        counts = self.full.shape[1], self.flags.shape[1], np.diff(self.thin.indptr)
        return _joined(*(np.repeat(values, count) for count in counts))

    def by_column(self, values: np.ndarray) -> np.ndarray:
        """For each of the ``entries``, the value of its column."""
        full, flags, thin = np.split(values, np.cumsum([self.full.shape[1], self.flags.shape[1]]))
        n_rows = len(self.full)
        return _joined(np.tile(full, n_rows), np.tile(flags, n_rows), thin[self.thin.indices])

    def distances(self, other: "Split", squared: bool) -> np.ndarray:
        """``Σ_j |A[n, j] − B[m, j]|``, or the sum of squares, with these rows as A."""
        from .loops import subtract_shared, summed_differences

        total = summed_differences(self.full, other._full_T, squared)
        if not (self.flags.size or self.thin.shape[1]):
            return total
        total += self.norms(squared)[:, None]
        total += other.norms(squared)
        if self.flags.size:
            total -= 2 * (self.flags @ (other.flags if squared else np.sign(other.flags)).T)
        if self.thin.nnz:
            subtract_shared(total, self._rows, other._columns, squared)
        return np.abs(total, out=total)  # rounding can pass 0

    def norms(self, squared: bool) -> np.ndarray:
        """Each row's distance from 0 in the flags and the thin columns."""
        flags, thin = (part**2 if squared else abs(part) for part in (self.flags, self.thin))
        return flags.sum(axis=1) + thin.sum(axis=1)

    def weighted_sums(self, H: np.ndarray) -> np.ndarray:
        """``Σ_m H[n, m] A[m, j]``, for each of the ``entries`` (n, j)."""
        return _joined(H @ self.full, H @ self.flags, self._shared_sums(H, products=True))

    def signed_sums(self, H: np.ndarray) -> np.ndarray:
        """``Σ_m H[n, m] sign(A[n, j] − A[m, j])``, for each of the ``entries`` (n, j)."""
        from .loops import signed_sums

        # The sum as if all other rows were 0, and then what their entries change in it.
        signs, totals = np.sign(self.flags), H @ np.ones(len(H), H.dtype)
        of_flags = totals[:, None] * signs - H @ signs
        of_thin = np.repeat(totals, np.diff(self.thin.indptr)) * np.sign(self.thin.data)
        of_thin += self._shared_sums(H, products=False)
        return _joined(signed_sums(H, self.full, self._full_T), of_flags, of_thin)

    def _shared_sums(self, H: np.ndarray, products: bool) -> np.ndarray:
        from .loops import shared_sums

        # Without entries, there is no need to wait for the loop to compile.
        return shared_sums(H, self._rows, self._columns, products) if self.thin.nnz else H[0, :0]

    @cached_property
    def _full_T(self) -> np.ndarray:
        return np.ascontiguousarray(self.full.T)

    @cached_property
    def _rows(self) -> tuple[np.ndarray, ...]:
        return _arrays(self.thin)

    @cached_property
    def _columns(self) -> tuple[np.ndarray, ...]:
        return _arrays(self.thin.tocsc())


def _joined(*parts: np.ndarray) -> np.ndarray:
    return np.concatenate(parts, axis=None)


def _arrays(X: sparse.csr_array | sparse.csc_array) -> tuple[np.ndarray, ...]:
    """For the loops. An index without a sign spares them a test for one."""
    return X.indptr.astype(np.uint64), X.indices.astype(np.uint32), X.data


def thin_columns(X: Table) -> np.ndarray:
    """Whether each column is worth keeping sparse. It depends on the values alone."""
    return _if_many(tables.n_filled(X) <= _THIN * X.shape[0])


def _if_many(chosen: np.ndarray) -> np.ndarray:
    return chosen & (chosen.sum() >= _FEWEST_COLUMNS)


def is_worth_splitting(X: np.ndarray) -> bool:
    """Whether it has the zeros for that, and the rows to repay a search of another table."""
    n_zeros = int(np.count_nonzero(X == 0))
    return len(X) >= _FEWEST_ROWS and n_zeros >= len(X) * _FEWEST_COLUMNS / 2


def split_up(*parts: Table) -> tuple[list[Split], np.ndarray]:
    """Dense or sparse tables, all split alike, and the new order of their columns."""
    is_thin = thin_columns(max(parts, key=tables.n_rows))
    others, thin = np.flatnonzero(~is_thin), np.flatnonzero(is_thin)
    arrays = [tables.dense(_with_columns(X, others)) for X in parts]
    value = arrays[0].max(axis=0) + arrays[0].min(axis=0)
    for A in arrays[1:]:
        value = np.where(value != 0, value, A.max(axis=0) + A.min(axis=0))
    is_flag = _if_many(np.all([((X == 0) | (value == X)).all(axis=0) for X in arrays], axis=0))
    full, flags = np.flatnonzero(~is_flag), np.flatnonzero(is_flag)
    splits = [
        Split(A.take(full, axis=1), A.take(flags, axis=1), sparse.csr_array(_with_columns(X, thin)))
        for X, A in zip(parts, arrays)
    ]
    return splits, np.concatenate([others[full], others[flags], thin])


def _with_columns(X: Table, columns: np.ndarray) -> Table:
    return X if len(columns) == X.shape[1] else X[:, columns]


def split_distances(A: Table, B: Table, squared: bool) -> np.ndarray:
    """As ``Split.distances``, for any two tables. Close points keep their digits."""
    left, right = split_up(A, B)[0]
    total = left.distances(right, squared)
    n, m = np.divmod(np.flatnonzero(total < _CANCELLED * left.norms(squared)[:, None]), B.shape[0])
    for pairs in slices(len(n), max(total.shape)):
        steps = abs(sparse.csr_array(A[n[pairs]]) - sparse.csr_array(B[m[pairs]]))
        total[n[pairs], m[pairs]] = (steps**2 if squared else steps).sum(axis=1)
    return total
