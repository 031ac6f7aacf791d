"""A start for the linear SVM, by dual coordinate descent (Hsieh and others, 2008).

With ``w = Xᵀβ`` at hand, one row's slope costs one inner product, so a row can move alone with no
kernel values. A row that moves alone breaks Σβ = 0. The augmented Lagrangian of (7.1),

    D − b Σβ − ½ ρ (Σβ)²,

restores it: after each pass the multiplier b, which is the bias, grows by ρ Σβ. The bias is
therefore not regularized, as it would be if it were the weight of a constant column.

Without this start, the benchmark ``linear-part`` takes four times as long.
"""

import numpy as np
from scipy import sparse

from ..._compiled import compiled, compiled_with_caller
from ..._gram.tables import Table
from ..._threads import checkpoint
from .certificate import Box

# ρ over the mean of K's diagonal. A larger one shortens every step; a smaller one lets b lag.
_PENALTY = 0.1
# Counted in passes over all rows. Slow convergence means flat valleys, which other methods handle.
_MOST_PASSES = 60
_LEAST_PASS = 500  # a pass counts as this many rows at least: on fewer, SMO is quicker
_PASSES_AT_ONCE = 10  # compiled code does not see Ctrl-C
# A row pressed to its bound by this share of the violation seldom leaves it again.
_SET_ASIDE = 0.25
# Rows that were set aside come back each time the others' violation has fallen by this factor.
_REVIEW = 0.1
_SPARSE_SHARE = 0.25  # an entry with an index costs about four times one without


class CoordinateDescent:
    """For the rows ``X`` (N, d), their squared lengths (N,) and their labels (N,)."""

    def __init__(self, X: Table, diagonal: np.ndarray, y: np.ndarray) -> None:
        self._X, self._diagonal, self._y = X, diagonal, y
        self._entries = _entries(X)

    def improve(self, box: Box, beta: np.ndarray, bias: float, tol: float) -> np.ndarray:
        """A point of the box that is better than ``beta`` (N,). Its sum is only nearly zero."""
        beta, w, used = beta.copy(), self._X.T @ beta, np.flatnonzero(box.low < box.high)
        penalty = _PENALTY * self._diagonal[used].mean() or 1.0
        problem = (*self._entries, self._diagonal, self._y, *box, penalty, beta, w)
        total, violation, goal, visits, active = beta.sum(), np.inf, np.inf, 0, used.copy()
        budget = _MOST_PASSES * len(used)
        while visits < budget:
            checkpoint()
            limit = min(visits + _PASSES_AT_ONCE * len(used), budget)
            state = _descend(problem, bias, total, violation, active, goal, visits, limit)
            bias, total, violation, active, visits = state
            if violation > goal and len(active):
                continue
            # Review all rows. None moves, so they can be read in the order of memory.
            active, visits = used.copy(), visits + len(used)
            n_kept, violation, _ = _one_pass(*problem, bias, total, active, violation, False)
            active, violation = active[:n_kept], max(violation, abs(penalty * total))
            if violation <= tol:
                break
            goal = max(_REVIEW * violation, tol)
        return beta


def _entries(X: Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Values, columns and row starts, as in a CSR matrix. Full rows need no columns."""
    if sparse.issparse(X):
        values, columns, starts = X.data, X.indices, X.indptr
    else:
        values, columns, starts = X.ravel(), np.empty(0), X.shape[1] * np.arange(len(X) + 1)
        if np.count_nonzero(stored := values != 0) <= _SPARSE_SHARE * X.size:
            places = np.flatnonzero(stored)
            values, columns = values[places], places % X.shape[1]
            starts = places.searchsorted(starts)
    # An unsigned index spares the compiled loop its test for a negative one.
    return values, columns.astype(np.uint32), starts.astype(np.uint64)


@compiled(error_model="numpy")
def _descend(
    problem: tuple,
    bias: float,
    total: float,
    violation: float,
    active: np.ndarray,
    goal: float,
    visits: int,
    limit: int,
) -> tuple[float, float, float, np.ndarray, int]:
    """Make passes in random order until the violation is within ``goal``, or ``limit`` visits.

    Well-separated classes leave a few active rows, on which Python's loop would cost the most.
    """
    penalty = problem[-3]
    while len(active) and visits < limit:
        _shuffle(active, visits)
        visits += max(len(active), _LEAST_PASS)
        n_kept, violation, total = _one_pass(*problem, bias, total, active, violation, True)
        bias += penalty * total
        active, violation = active[:n_kept], max(violation, abs(penalty * total))
        if violation <= goal:
            break
    return bias, total, violation, active, visits


@compiled_with_caller
def _shuffle(rows: np.ndarray, seed: int) -> None:
    """NumPy's shuffle would take as long as the pass. The numbers are Knuth's MMIX generator's."""
    state = np.uint64(seed)
    for i in range(len(rows)):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        j = (state >> np.uint64(32)) * np.uint64(i + 1) >> np.uint64(32)
        rows[i], rows[j] = rows[j], rows[i]


@compiled(error_model="numpy", fastmath={"contract", "reassoc"})
def _one_pass(
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    diagonal: np.ndarray,
    y: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    penalty: float,
    beta: np.ndarray,
    w: np.ndarray,
    bias: float,
    total: float,
    active: np.ndarray,
    last_violation: float,
    moves: bool,
) -> tuple[int, float, float]:
    """Visit each active row, and set aside those pressed to a bound. Move the rest, if ``moves``.

    Returns how many rows stay at the front of ``active``, the largest violation met, and Σβ.
    """
    n_kept, violation = 0, 0.0
    for n in active:
        first, end, score = starts[n], starts[n + 1], 0.0
        if len(columns):
            for k in range(first, end):
                score += values[k] * w[columns[k]]
        else:
            for k in range(first, end):
                score += values[k] * w[k - first]
        gradient = y[n] - score - bias - penalty * total
        held = beta[n] == (high[n] if gradient > 0 else low[n])
        if held and abs(gradient) > _SET_ASIDE * last_violation:
            continue
        active[n_kept] = n
        n_kept += 1
        if held:
            continue
        violation = max(violation, abs(gradient))
        if not moves:
            continue
        moved = min(max(beta[n] + gradient / (diagonal[n] + penalty), low[n]), high[n])
        step, beta[n] = moved - beta[n], moved
        total += step
        if len(columns):
            for k in range(first, end):
                w[columns[k]] += step * values[k]
        else:
            for k in range(first, end):
                w[k - first] += step * values[k]
    return n_kept, violation, total
