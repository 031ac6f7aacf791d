"""The usual course of ``WholeSMO`` on one small pair of classes, as a single compiled call.

Ten classes make 45 pairs. On a few dozen rows each, Python's share of a pair is several times
the solver's: without this, such problems in ``benchmarks/sweep.py`` take up to four times as
long. A pair that this cannot certify as exact goes to ``WholeSMO``.
"""

import numpy as np

from ..._compiled import compiled
from . import active_set, certificate, smo
from .certificate import EXACT_GAP, rounding_floor


@compiled(error_model="numpy")
def solve_pair(
    K_all: np.ndarray,
    labels: np.ndarray,
    C_all: np.ndarray,
    first: int,
    second: int,
    shift: float,
    tol: float,
) -> tuple[bool, np.ndarray, np.ndarray, float, float, float]:
    """Solve (7.1) on the rows of two classes, with ``first`` as the positive one.

    ``K_all`` is (N, N); ``labels`` and ``C_all`` are (N,). Returns whether the solution is exact,
    the positions and β of its support vectors, the bias, the objective and the relative gap.
    """
    rows, n = np.empty(len(labels), np.int64), 0
    for row in range(len(labels)):
        rows[n] = row
        n += labels[row] == first or labels[row] == second
    if n > smo.MOST_ROWS_FOR_EXACT:
        return False, rows, np.empty(0), 0.0, 0.0, 0.0
    K, slots = np.empty((n, n)), np.empty(n, np.int64)
    y, C, low, high, beta, slope, diagonal, K_beta = np.empty((8, n))
    for i in range(n):
        for j in range(n):
            K[i, j] = K_all[rows[i], rows[j]]
        y[i] = slope[i] = 1.0 if labels[rows[i]] == first else -1.0
        C[i], diagonal[i], slots[i], beta[i] = C_all[rows[i]], K[i, i], i, 0.0
        low[i], high[i] = min(y[i] * C[i], 0.0), max(y[i] * C[i], 0.0)

    smo.take_steps(K, slots, diagonal, low, high, beta, slope, smo.ROUGH_TOL, smo.STEPS_PER_ROW * n)
    aim, limit = rounding_floor(beta, diagonal), active_set.STEPS_PER_ROW * n
    active_set.take_steps(K, low, high, beta, slope, aim, limit, shift)

    # The certificate rests on fresh scores, not on a sum of rounded steps.
    for i in range(n):
        K_beta[i] = 0.0
        for j in range(n):
            K_beta[i] += K[i, j] * beta[j]
        slope[i] = y[i] - K_beta[i]
    bias = certificate.best_bias_in_order(y, C, slope, slope.argsort())
    objective, gap = certificate.objective_and_gap(y, C, beta, K_beta, bias)
    violation, floor = certificate.violation(low, high, beta, slope), rounding_floor(beta, diagonal)
    allowed = min(tol, EXACT_GAP)
    exact = objective > 0 and gap <= allowed and violation <= allowed and floor <= allowed

    count = 0
    for i in range(n):
        rows[count], beta[count] = rows[i], beta[i]
        count += beta[i] != 0
    return exact, rows[:count], beta[:count], bias, objective, max(gap, 0.0)
