"""An active-set method, which turns a nearly optimal dual point into an exact one.

It moves a set of m rows, the basis, to where their slopes are equal (the KKT conditions of the free
support vectors), and holds the others still. A row that meets its bound leaves the basis, and the
worst violator enters. The basis has a Cholesky factor that is updated, never recomputed, so a step
costs O(nm). Rows that depend on the basis stay outside it even if they are free, so m stays near
the rank of K. That is what makes the method quick where SMO is slow.

The factor is the upper triangular U with ``UᵀU = K + shift``, where one number is added to every
entry. This changes no curvature along a direction that keeps Σβ, and is singular only if such a
direction is flat.
"""

import math

import numpy as np

from ..._compiled import add_multiple, compiled_when_needed, compiled_with_caller
from .._common import EPSILON
from .certificate import Box

# From a cold start a row enters the basis once or twice. Far beyond that, rounding makes it cycle.
STEPS_PER_ROW = 10
# A free row starts in the basis only if the basis leaves this share of its length unexplained.
INDEPENDENT = 1e-9
# Below this share, a pivot is rounding error. Raised to it, the step runs along the flat direction.
_LEAST_PIVOT = 16 * EPSILON
# The basis counts as solved once its slopes differ by this share of the violation.
_SOLVED = 1e-3
# Solving one basis more often than this gains no digit.
_MOST_REFINEMENTS = 4


def finish(
    K: np.ndarray,
    box: Box,
    beta: np.ndarray,
    slope: np.ndarray,
    tol: float,
    max_steps: int | None = None,
) -> int:
    """Step until the violation is within ``tol`` or the digits run out, and count the steps.

    ``K`` is (n, n) in double precision. The other arrays are (n,), and ``beta`` and ``slope`` are
    updated in place.
    """
    limit = STEPS_PER_ROW * len(beta) if max_steps is None else max_steps
    return take_steps(K, *box, beta, slope, tol, limit, shift_for(K))


def shift_for(K: np.ndarray) -> float:
    """A shift far from the usual entry would round K away, or be rounded away itself."""
    diagonal = np.sort(K.diagonal())
    median = diagonal[len(diagonal) // 2]
    return float(median if median > 0 else abs(diagonal[-1])) or 1.0


@compiled_when_needed
def take_steps(
    K: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    beta: np.ndarray,
    slope: np.ndarray,
    tol: float,
    max_steps: int,
    shift: float,
) -> int:
    """The loop of ``finish``. The basis is ``basis[:m]``, and its factor is ``U[:m, :m]``."""
    size, m = len(beta), np.int64(0)
    U, basis = np.empty((size, size)), np.empty(size, np.int64)  # pages cost nothing until used
    direction, scratch = np.empty(size), np.empty(size)
    refinements, solved = 0, False
    for step in range(max_steps):
        # Find the worst violators on both sides (7.4).
        top, bottom, rising, falling = -np.inf, np.inf, 0, 0
        for n in range(size):
            if slope[n] > top and beta[n] < high[n]:
                top, rising = slope[n], n
            if slope[n] < bottom and beta[n] > low[n]:
                bottom, falling = slope[n], n
        if not top - bottom > tol:
            return step

        # The basis starts with the independent free rows, and is never empty.
        if step == 0:
            for n in range(size):
                if low[n] < beta[n] < high[n]:
                    m += _append(K, shift, U, basis, m, n, scratch) > INDEPENDENT
        if m == 0:
            _append(K, shift, U, basis, m, rising, scratch)
            m += 1

        # Once its slopes agree on the bias, the row that is farthest from that bias enters.
        bias, spread, is_new = slope[basis[0]], 0.0, True
        entering = rising if top - bias > bias - bottom else falling
        for k in range(m):
            spread = max(spread, abs(slope[basis[k]] - bias))
            is_new &= basis[k] != entering
        if is_new and (solved or spread <= _SOLVED * (top - bottom)):
            _append(K, shift, U, basis, m, entering, scratch)
            m += 1
        elif solved:
            refinements += 1
            if refinements > _MOST_REFINEMENTS:
                return step

        # Take a Newton step on the basis. A row whose bound cuts the step short leaves.
        for k in range(m):
            direction[k] = slope[basis[k]] - bias
        _newton_direction(U, m, direction, scratch)
        blocked = _line_search(K, low, high, beta, slope, basis, m, direction, scratch)
        solved = blocked < 0
        if not solved:
            _remove(U, basis, m, blocked)
            m -= 1
            refinements = 0
    return max_steps


@compiled_with_caller
def _append(
    K: np.ndarray,
    shift: float,
    U: np.ndarray,
    basis: np.ndarray,
    m: int,
    row: int,
    column: np.ndarray,
) -> float:
    """Write ``row`` into place m. Returns the share of it that the basis leaves unexplained."""
    basis[m] = row
    for k in range(m):
        column[k] = K[row, basis[k]] + shift
    _forward_substitution(U, m, column)
    own, explained = abs(K[row, row]) + shift, 0.0
    for k in range(m):
        U[k, m] = column[k]
        explained += column[k] * column[k]
    share = 1 - explained / own
    U[m, m] = math.sqrt((share if share > _LEAST_PIVOT else _LEAST_PIVOT) * own)
    return share


@compiled_with_caller
def _forward_substitution(U: np.ndarray, m: int, x: np.ndarray) -> None:
    """Replace x by ``U⁻ᵀx``."""
    for k in range(m):
        x[k] /= U[k, k]
        add_multiple(x[k + 1 : m], -x[k], U[k][k + 1 : m])


@compiled_with_caller
def _newton_direction(U: np.ndarray, m: int, x: np.ndarray, ones: np.ndarray) -> None:
    """Replace the slopes x by ``(UᵀU)⁻¹(x − b)``, with the b that makes the result sum to zero."""
    for k in range(m):
        ones[k] = 1.0
    _forward_substitution(U, m, x)
    _forward_substitution(U, m, ones)
    along = length = 0.0
    for k in range(m):
        along += x[k] * ones[k]
        length += ones[k] * ones[k]
    total, largest = 0.0, m - 1
    for k in range(m - 1, -1, -1):  # back substitution
        value, row = x[k] - along / length * ones[k], U[k]
        for j in range(m - 1, k, -1):
            value -= row[j] * x[j]
        x[k] = value / row[k]
        total += x[k]
        largest = k if abs(x[k]) > abs(x[largest]) else largest
    x[largest] -= total  # rounding must not move Σβ


@compiled_with_caller
def _line_search(
    K: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    beta: np.ndarray,
    slope: np.ndarray,
    basis: np.ndarray,
    m: int,
    direction: np.ndarray,
    K_direction: np.ndarray,
) -> int:
    """Go to the best feasible point along ``direction``. Returns the place that blocks, or −1."""
    for n in range(len(beta)):
        K_direction[n] = 0.0
    for k in range(m):
        add_multiple(K_direction, direction[k], K[basis[k]])
    rise = curvature = 0.0
    for k in range(m):
        rise += direction[k] * (slope[basis[k]] - slope[basis[0]])
        curvature += direction[k] * K_direction[basis[k]]
    if not rise > 0:
        return -1
    length, blocked = rise / curvature if curvature > 0 else np.inf, -1
    for k in range(m):
        n = basis[k]
        room = ((high[n] if direction[k] > 0 else low[n]) - beta[n]) / direction[k]
        if direction[k] != 0 and room <= length:
            length, blocked = room, k
    for k in range(m):
        n, move = basis[k], length * direction[k]
        bound = high[n] if move > 0 else low[n]
        # Rows that reach their bounds together, but for rounding, must all land on them.
        arrives = move != 0 and abs(bound - beta[n]) <= abs(move) * (1 + 1e-13)
        beta[n] = bound if arrives else beta[n] + move
    add_multiple(slope, -length, K_direction)
    return blocked


@compiled_with_caller
def _remove(U: np.ndarray, basis: np.ndarray, m: int, place: int) -> None:
    """Delete a column of U, and make the rest triangular again by Givens rotations."""
    for k in range(m):
        row = U[k][max(place, k - 1) : m]
        for j in range(len(row) - 1):
            row[j] = row[j + 1]
    for k in range(place, m - 1):
        basis[k] = basis[k + 1]
        upper, lower = U[k][k : m - 1], U[k + 1][k : m - 1]
        norm = math.sqrt(upper[0] * upper[0] + lower[0] * lower[0])
        cos, sin = upper[0] / norm, lower[0] / norm
        for j in range(len(upper)):
            upper[j], lower[j] = cos * upper[j] + sin * lower[j], cos * lower[j] - sin * upper[j]
