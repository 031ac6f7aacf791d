"""Compiled loops for kernels of distances: sums over the columns, and the exponential.

Importing this module loads Numba, so a small problem never does. The second table is passed
transposed, so that the inner loops run along memory and vectorize.
"""

import math

import numpy as np

from .._compiled import compiled

# Taylor's coefficients, the highest first: as many as the precision needs for |r| ≤ ln 2 / 2.
_SERIES_64 = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_SERIES_32 = tuple(np.float32(term) for term in _SERIES_64[-8:])
# ln 2 in two parts, the first so short that its product with k is exact.
_LN2_HEAD, _LN2_TAIL = 0.693359375, -2.1219444005469058e-4
_LOG2_E = 1 / math.log(2)

Sparse = tuple[np.ndarray, ...]
"""A CSR matrix: where each row starts, and the column and the value of each stored entry."""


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


@compiled(fastmath={"contract", "nnan", "nsz"})
def subtract_shared(result: np.ndarray, A: Sparse, B_T: Sparse, products: bool) -> None:
    """Subtract ``2 Σ_j A[n, j] B[m, j]`` from the result (N, M), or the same with overlaps.

    Two numbers of one sign overlap by the smaller of their sizes, and others by 0.
    """
    (starts, columns, values), (their_starts, their_rows, their_values) = A, B_T
    zero, two = result.dtype.type(0), result.dtype.type(2)
    for n in range(len(result)):
        total = result[n]
        for entry in range(starts[n], starts[n + 1]):
            a, j = values[entry], columns[entry]
            low, high, step = min(a, zero), max(a, zero), -two if a < 0 else two
            for theirs in range(their_starts[j], their_starts[j + 1]):
                b = their_values[theirs]
                share = two * a * b if products else step * min(max(b, low), high)
                total[their_rows[theirs]] -= share


@compiled(fastmath={"reassoc", "nsz"})
def shared_sums(H: np.ndarray, A: Sparse, B_T: Sparse, products: bool) -> np.ndarray:
    """For each stored ``a = A[n, j]``, the sum of ``H[n, m] b`` over the stored ``b = B[m, j]``.

    If not ``products``, b gives way to ``sign(a − b) − sign(a)``.
    """
    (starts, columns, values), (their_starts, their_rows, their_values) = A, B_T
    result, zero = np.empty_like(values), H.dtype.type(0)
    for n in range(len(H)):
        weights = H[n]
        for entry in range(starts[n], starts[n + 1]):
            a, j, total = values[entry], columns[entry], zero
            sign = np.sign(a)
            for theirs in range(their_starts[j], their_starts[j + 1]):
                h, b = weights[their_rows[theirs]], their_values[theirs]
                if products:
                    total += h * b
                else:
                    total += (h if a > b else zero) - (h if a < b else zero) - h * sign
            result[entry] = total
    return result


@compiled()
def add_hamming(result: np.ndarray, A: np.ndarray, B_T: np.ndarray, costs: np.ndarray) -> None:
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
def hamming_sums(H: np.ndarray, A: np.ndarray, B_T: np.ndarray) -> np.ndarray:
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


@compiled()
def replace_shares(
    total: np.ndarray,
    old: np.ndarray,
    new: np.ndarray,
    B: np.ndarray,
    costs: np.ndarray,
    squared: bool,
) -> None:
    """In the distances ``total[s]``, a point's cell goes from ``old[s]`` to ``new[s]``.

    ``B[s]`` has the others' cells. They are codes that cost ``costs[s]``, or numbers if it is −1.
    """
    for s in range(len(total)):
        own, b, before, after, cost = total[s], B[s], old[s], new[s], costs[s]
        for m in range(len(own)):
            e0, e1 = before - b[m], after - b[m]
            if cost >= 0:
                change = (cost if e1 else 0.0) - (cost if e0 else 0.0)
            else:
                change = e1 * e1 - e0 * e0 if squared else abs(e1) - abs(e0)
            own[m] = abs(own[m] + change)  # rounding can pass 0


def exp_in_place(tile: np.ndarray) -> None:
    """``exp`` of a contiguous tile of arguments that are at most 0, in loops that vectorize.

    It writes ``x = k ln 2 + r``, sums the series of ``exp(r)`` and builds ``2 ** k`` from its bits.
    Results too small to matter become zero, because subnormal numbers slow every later product.

    Against NumPy's ``exp``, single precision makes the benchmark job svm-magic 1.3 times as fast,
    and double precision the SVM on 2,000 rows of the job growth 1.2 times. NumPy is much slower on
    a processor without AVX-512, where double precision makes predict-a9a 1.5 times as fast.
    """
    (_exp_32 if tile.dtype == np.float32 else _exp_64)(tile.reshape(-1, copy=False))


@compiled(fastmath={"contract"})
def _exp_64(values: np.ndarray) -> None:
    for n in range(len(values)):
        x = min(max(values[n], -600.0), 0.0)
        k = np.rint(x * _LOG2_E)
        r = x - k * _LN2_HEAD - k * _LN2_TAIL
        series = 0.0
        for term in _SERIES_64:
            series = series * r + term
        # Adding 2⁵² leaves k + 1023 in the lowest bits, and the shift makes that the exponent.
        power = np.int64(np.float64(k + (2.0**52 + 1023)).view(np.int64) << 52).view(np.float64)
        values[n] = series * power if x > -600.0 else 0.0


@compiled(fastmath={"contract"})
def _exp_32(values: np.ndarray) -> None:
    zero, floor = np.float32(0), np.float32(-45)
    for n in range(len(values)):
        x = min(max(values[n], floor), zero)
        k = np.rint(x * np.float32(_LOG2_E))
        r = x - k * np.float32(_LN2_HEAD) - k * np.float32(_LN2_TAIL)
        series = zero
        for term in _SERIES_32:
            series = series * r + term
        biased = np.float32(k + np.float32(2**23 + 127)).view(np.int32)
        power = np.int32(biased << 23).view(np.float32)
        values[n] = series * power if x > floor else zero
