"""Columns of codes, which are only compared for equality. They follow the columns of numbers."""

import numpy as np

from .._threads import slices
from .tables import Table, dense

_COMPARISONS_AT_ONCE = 2**16  # their results stay in the processor's cache


def split(X: Table, n_codes: int) -> tuple[Table, np.ndarray]:
    """The numbers, and the codes as a dense array."""
    n_numbers = X.shape[1] - n_codes
    if n_numbers < 0:
        raise ValueError(f"X has {X.shape[1]} columns, too few for {n_codes} code_distances.")
    return (
        (X[:, :n_numbers], dense(X[:, n_numbers:])) if n_codes else (X, np.empty((X.shape[0], 0)))
    )


def add_mismatches(result: np.ndarray, A: np.ndarray, B: np.ndarray, costs: np.ndarray) -> None:
    """Add ``Σ_j costs[j] [A[n, j] ≠ B[m, j]]`` to the result (N, M), without the compiler."""
    if B.size:
        B_T = np.ascontiguousarray(B.T)
        for rows in slices(len(A), max(_COMPARISONS_AT_ONCE // B.size, 1)):
            result[rows] += costs @ (A[rows, :, None] != B_T).astype(float)


def weighted_mismatches(H: np.ndarray, A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """``Σ H[n, m] [A[n, j] ≠ B[m, j]]`` for each column j."""
    return np.array([np.vdot(H, a[:, None] != b) for a, b in zip(A.T, B.T)])
