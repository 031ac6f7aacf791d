"""Cholesky factors in blocks, so that a large one uses svmlib's threads and yields to Ctrl-C.

Everything works in the precision of the matrix that it is given.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import LinAlgError, cho_solve, get_blas_funcs, get_lapack_funcs, solve_triangular

from .._threads import checkpoint, parallel_map, slices

_BLOCK = 256  # wide enough for a matrix product to run at full speed
_ONE_CALL = 4 * _BLOCK  # up to here LAPACK is done in milliseconds, and threads would gain nothing
# Fractions of the diagonal to add, from the rounding error of a double upwards.
_JITTERS = (0.0, *10.0 ** np.arange(-15, 6, 2))


def cholesky_in_place(A: np.ndarray) -> np.ndarray:
    """Overwrite the symmetric A (n, n) with the lower triangular L of ``A = L Lᵀ``.

    Raises ``LinAlgError`` if A is not positive definite.
    """

    def eliminate(panel: slice, rows: slice) -> None:
        A[rows, panel] -= A[rows, : panel.start] @ A[panel, : panel.start].T
        solved = solve_triangular(A[panel, panel], A[rows, panel].T, lower=True, check_finite=False)
        A[rows, panel] = solved.T

    if len(A) <= _ONE_CALL:
        A[:] = _lapack_cholesky(A)
        return A
    parts = slices(len(A), _BLOCK)
    for position, panel in enumerate(parts):
        known = A[panel, : panel.start]
        A[panel, panel] = _lapack_cholesky(A[panel, panel] - known @ known.T)
        A[panel, panel.stop :] = 0
        parallel_map(partial(eliminate, panel), parts[position + 1 :])
    return A


def forgiving_cholesky(matrix: np.ndarray, scale: np.ndarray | None = None) -> np.ndarray:
    """L for a positive semidefinite matrix (n, n), which rounding may have made indefinite.

    If so, its diagonal is raised in place by a growing fraction of ``scale`` (n,), which defaults
    to the diagonal itself.
    """
    diagonal = matrix.diagonal().copy()
    scale = np.abs(diagonal) if scale is None else scale
    scale = np.where(scale > 0, scale, scale.max(initial=0) or 1.0)
    for fraction in _JITTERS:
        np.fill_diagonal(matrix, diagonal + fraction * scale)
        try:
            return cholesky_in_place(matrix.copy())
        except LinAlgError:
            continue
    raise FloatingPointError("A linear system overflowed. Scale the features, or regularize more.")


def solver_from(L: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The function that multiplies by ``(L Lᵀ)⁻¹``."""
    trsv = get_blas_funcs("trsv", (L,))

    def solve(V: np.ndarray) -> np.ndarray:
        if V.size == len(V) > 0:  # LAPACK would first copy the factor, which takes thrice as long
            return trsv(L.T, trsv(L.T, V.ravel(), trans=1)).reshape(V.shape)
        return cho_solve((L.T, False), V.astype(L.dtype, copy=False), check_finite=False)

    return solve


def log_determinant(L: np.ndarray) -> float:
    """``ln det(L Lᵀ)``."""
    return 2 * float(np.log(L.diagonal(), dtype=float).sum())


def inverse(L: np.ndarray) -> np.ndarray:
    """``(L Lᵀ)⁻¹``, with both triangles filled."""
    result = get_lapack_funcs("potri", (L,))(L.T, lower=False)[0].T
    for part in slices(len(L), _BLOCK):
        result[part, part] += np.tril(result[part, part], -1).T
        result[part, part.stop :] = result[part.stop :, part].T
    return result


def whiten_rows(Z: np.ndarray, L: np.ndarray) -> np.ndarray:
    """``Z L⁻ᵀ`` for Z (n, d), whose rows have the squared lengths ``zᵀ (L Lᵀ)⁻¹ z``."""
    result, spans = np.empty(Z.shape, Z.dtype), slices(len(L), _BLOCK)
    invert = get_lapack_funcs("trtri", (L,))
    inverses = [invert(L[span, span], lower=True)[0].T for span in spans]

    def fill(rows: slice) -> None:
        for span, block in zip(spans, inverses):
            checkpoint()
            known = result[rows, : span.start] @ L[span, : span.start].T
            result[rows, span] = (Z[rows, span] - known) @ block

    parallel_map(fill, slices(len(Z), 3 * _BLOCK))
    return result


def _lapack_cholesky(A: np.ndarray) -> np.ndarray:
    # NumPy's routine would work in double precision whatever A is. LAPACK reads by columns.
    upper, failed = get_lapack_funcs("potrf", (A,))(A.T, lower=False)
    if failed or not np.isfinite(upper.diagonal()).all():
        raise LinAlgError("The matrix is not positive definite.")
    return upper.T
