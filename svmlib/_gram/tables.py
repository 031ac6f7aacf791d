"""The few operations on data that differ between dense arrays and CSR matrices."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import check_pairwise_arrays
from sklearn.utils import _safe_indexing, check_array

from .._checks import refuse_masked
from .._threads import slices

Table: TypeAlias = Any  # np.ndarray or sparse.csr_array; for a kernel function, any rows
Index = slice | np.ndarray

# So few rows repay neither making a sparse matrix dense nor a product of two sparse ones.
_FEW_ROWS, _FEW_ENTRIES = 8, 2**18
_ENTRIES_AT_ONCE = 2**15  # they stay in the processor's cache
_ROWS_FOR_CENTRE = 256  # the centre only has to lie amid the rows
# Past this width, or below this share of non-zeros, BLAS spends more on zeros than it gains.
_WIDE, _SPARSE = 2048, 0.01

AS_NUMBERS: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64, "order": "C"}


def n_rows(X: Table) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def take(X: Table, rows: Index) -> Table:
    """Some rows, in the container that holds them."""
    if isinstance(X, np.ndarray) or sparse.issparse(X):
        return X[rows]
    return _safe_indexing(X, rows)


def view(X: Table, rows: Index) -> Table:
    """``X[rows]`` for reading only. SciPy would copy a sparse matrix even for ``X[:]``."""
    return X if isinstance(rows, slice) and rows == slice(None) else X[rows]


def take_unless_all(X: Table, rows: np.ndarray) -> Table:
    """``take``, with no copy if these are all the rows in order."""
    return X if np.array_equal(rows, np.arange(n_rows(X))) else take(X, rows)


def stacked(parts: list[Table]) -> Table:
    """The rows of several arrays, or of several CSR matrices."""
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)


def side_by_side(parts: list[Table]) -> Table:
    """The columns of several tables. The result is sparse if the first is."""
    if sparse.issparse(parts[0]):
        return sparse.hstack([sparse.csr_array(part) for part in parts], "csr")
    return np.hstack(parts)


def spread(X: Table, rows: np.ndarray, length: int) -> Table:
    """A table of ``length`` rows, with those of X at these places and zeros at the others."""
    if len(rows) == length:
        return X
    places = rows, np.arange(len(rows))
    return sparse.csr_array((np.ones(len(rows)), places), (length, len(rows))) @ X


def entrywise(function: Callable[[np.ndarray, np.ndarray], np.ndarray], X: Table) -> Table:
    """``function(values, columns)`` of the cells. A sparse matrix keeps its zeros."""
    if sparse.issparse(X):
        values = function(X.data, X.indices)
        result = sparse.csr_array((values, X.indices, X.indptr), X.shape, copy=True)
        result.eliminate_zeros()
        return result
    result = np.empty(X.shape)
    for rows in slices(len(X), _ENTRIES_AT_ONCE // max(X.shape[1], 1) + 1):
        result[rows] = function(X[rows], np.arange(X.shape[1]))
    return result


def n_filled(X: Table) -> np.ndarray:
    """How many cells of each column are not 0."""
    if sparse.issparse(X):
        return np.bincount(X.indices[X.data != 0], minlength=X.shape[1])
    return np.count_nonzero(X, axis=0)


def n_bytes(X: Table) -> int:
    return X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes


def as_numbers(X: Any) -> Table:
    """Any table of finite numbers as an array of floats, or a CSR array. Raises on others."""
    refuse_masked(X=X)
    return canonical(check_array(X, **AS_NUMBERS))


def dense_pair(X: Any, Y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Two validated arrays of floats with the same columns. ``Y`` may be None, for ``X`` again."""
    return check_pairwise_arrays(X, Y, dtype=np.float64, accept_sparse=False)


def canonical(X: Any) -> Table:
    """A validated array as it is, or a CSR array without repeated entries."""
    if sparse.issparse(X) and not (isinstance(X, sparse.csr_array) and X.has_canonical_format):
        X = sparse.csr_array(X, copy=not X.has_canonical_format)
        X.sum_duplicates()
    if not is_moderate(X.data if sparse.issparse(X) else X):
        raise ValueError("X holds a value beyond 1e100, so its kernel would overflow. Scale it.")
    return X


def is_moderate(values: np.ndarray) -> bool:
    """Whether all are so small that sums of their squares are finite. NaN is not."""
    return float(values.max(initial=0)) <= 1e100 and float(values.min(initial=0)) >= -1e100


def dense(X: Table) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else X


def centre_of(X: Table) -> np.ndarray:
    """A point amid the rows that can be subtracted without filling a sparse matrix.

    Only a column that is mostly non-zero can lie far from the origin for its spread. The median
    is not dragged by outliers, and is zero for the other columns.
    """
    sample = X[:: max(X.shape[0] // _ROWS_FOR_CENTRE, 1)]
    if not sparse.issparse(sample):
        columns = sample.T.copy()  # sorting along memory is several times quicker
        columns.sort()
        return (columns[:, (len(sample) - 1) // 2] + columns[:, len(sample) // 2]) / 2
    centre = np.zeros(X.shape[1])
    full = np.bincount(sample.indices, minlength=X.shape[1]) > sample.shape[0] / 2
    centre[full] = np.median(sample[:, full].toarray(), axis=0)
    return centre


def shifted(X: Table, centre: np.ndarray) -> Table:
    if not centre.any():
        return X
    if sparse.issparse(X):
        return X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(centre[None])
    return X - centre


def squared_norms(X: Table) -> np.ndarray:
    return X.multiply(X).sum(axis=1) if sparse.issparse(X) else np.einsum("ij,ij->i", X, X)


def is_wide_and_sparse(X: Table) -> bool:
    """Whether sparse products beat dense products of a few rows at a time."""
    return sparse.issparse(X) and (X.shape[1] > _WIDE or X.nnz < _SPARSE * X.shape[0] * X.shape[1])


def are_few(A: Table) -> bool:
    """Whether to multiply these rows by a sparse matrix as dense vectors."""
    return A.shape[0] <= _FEW_ROWS and A.shape[0] * A.shape[1] <= _FEW_ENTRIES


def inner_products(A: Table, B: Table) -> np.ndarray:
    if sparse.issparse(B) and are_few(A):
        return np.ascontiguousarray((B @ dense(A).T).T)
    if is_wide_and_sparse(A) or is_wide_and_sparse(B):
        return np.ascontiguousarray(dense(A @ B.T))
    return dense(A) @ dense(B).T


def squared_distances(A: Table, B: Table) -> np.ndarray:
    """From the differences themselves, so that close points keep their digits."""
    if is_wide_and_sparse(A) or is_wide_and_sparse(B):
        A, B = sparse.csr_array(A), sparse.csr_array(B)
        used = np.union1d(A.indices, B.indices)
        A, B = A[:, used], B[:, used]
    return cdist(dense(A), dense(B), "sqeuclidean")


def weighted_squared_differences(H: np.ndarray, A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """``Σ H[n, m] (A[n, j] − B[m, j])²`` for each column j, by matrix products."""
    centre = centre_of(B)
    A, B = A - centre, B - centre
    return H.sum(axis=1) @ A**2 + H.sum(axis=0) @ B**2 - 2 * np.einsum("nj,nj->j", A, H @ B)
