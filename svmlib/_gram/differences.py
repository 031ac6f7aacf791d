"""Compiled sums over the columns of ``x − y`` or ``x ≠ y``, for all pairs of rows.

The second table is passed transposed, so that the inner loops run along memory and vectorize.
"""

import numpy as np

from .._compiled import compiled


@compiled(fastmath={"contract"})
def summed_differences(A: np.ndarray, B_T: np.ndarray, squared: bool) -> np.ndarray:
    """``Σ_j |A[n, j] − B[m, j]|``, or the sum of squares, for A (N, d) and B_T (d, M)."""
    d, width = B_T.shape
    result = np.zeros((len(A), width), A.dtype)
    for n in range(len(A)):
        total = result[n]
        for j in range(0, d - 3, 4):  # four columns for each load and store of the total
            a0, a1, a2, a3 = A[n, j], A[n, j + 1], A[n, j + 2], A[n, j + 3]
            b0, b1, b2, b3 = B_T[j], B_T[j + 1], B_T[j + 2], B_T[j + 3]
            for m in range(width):
                e0, e1, e2, e3 = a0 - b0[m], a1 - b1[m], a2 - b2[m], a3 - b3[m]
                if squared:
                    total[m] += (e0 * e0 + e1 * e1) + (e2 * e2 + e3 * e3)
                else:
                    total[m] += (abs(e0) + abs(e1)) + (abs(e2) + abs(e3))
        for j in range(d - d % 4, d):
            a0, b0 = A[n, j], B_T[j]
            for m in range(width):
                e0 = a0 - b0[m]
                total[m] += e0 * e0 if squared else abs(e0)
    return result


@compiled(fastmath={"reassoc", "nsz"})
def signed_sums(H: np.ndarray, A: np.ndarray, B_T: np.ndarray) -> np.ndarray:
    """``Σ_m H[n, m] sign(A[n, j] − B[m, j])`` with shape (N, d), for H (N, M)."""
    result, zero = np.empty_like(A), H.dtype.type(0)
    for n in range(len(A)):
        weights = H[n]
        for j in range(A.shape[1]):
            a, b, total = A[n, j], B_T[j], zero
            for m in range(len(b)):
                h = weights[m]
                total += (h if a > b[m] else zero) - (h if a < b[m] else zero)
            result[n, j] = total
    return result


@compiled()
def add_mismatches(result: np.ndarray, A: np.ndarray, B_T: np.ndarray, costs: np.ndarray) -> None:
    """Add ``Σ_j costs[j] [A[n, j] ≠ B[m, j]]`` to the result (N, M)."""
    (d, width), zero = B_T.shape, costs.dtype.type(0)
    for n in range(len(A)):
        total = result[n]
        for j in range(0, d - 3, 4):
            a0, a1, a2, a3 = A[n, j], A[n, j + 1], A[n, j + 2], A[n, j + 3]
            b0, b1, b2, b3 = B_T[j], B_T[j + 1], B_T[j + 2], B_T[j + 3]
            c0, c1, c2, c3 = costs[j], costs[j + 1], costs[j + 2], costs[j + 3]
            for m in range(width):
                e0, e1 = c0 if a0 != b0[m] else zero, c1 if a1 != b1[m] else zero
                e2, e3 = c2 if a2 != b2[m] else zero, c3 if a3 != b3[m] else zero
                total[m] += (e0 + e1) + (e2 + e3)
        for j in range(d - d % 4, d):
            a0, b0, c0 = A[n, j], B_T[j], costs[j]
            for m in range(width):
                total[m] += c0 if a0 != b0[m] else zero


@compiled(fastmath={"reassoc", "nsz"})
def mismatch_sums(H: np.ndarray, A: np.ndarray, B_T: np.ndarray) -> np.ndarray:
    """``Σ H[n, m] [A[n, j] ≠ B[m, j]]`` with shape (d,), in double precision across the rows."""
    result, zero = np.zeros(A.shape[1]), H.dtype.type(0)
    for n in range(len(A)):
        weights = H[n]
        for j in range(A.shape[1]):
            a, b, total = A[n, j], B_T[j], zero
            for m in range(len(b)):
                h = weights[m]
                total += h if a != b[m] else zero
            result[j] += total
    return result
