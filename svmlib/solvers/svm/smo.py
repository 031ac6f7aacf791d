"""Sequential minimal optimization (Algorithm 7.1).

``plain.fit_svm``, with a compiled loop, a cost for each row, and a start from an earlier solution.
``take_steps`` is the algorithm. ``WholeSMO`` gives it the rows of K as it needs them, and lets the
active-set method finish a problem that is small, or on which SMO is slow.
"""

import numpy as np
from scipy.linalg import lapack

from ..._compiled import compiled, compiled_with_caller
from ..._gram import Gram
from ..._gram.stored import LazyRows, StoredPart
from ..._threads import checkpoint
from .._common import HOPELESS_NOISE, Stopping
from . import active_set
from .certificate import EXACT_GAP, Box, SVMSolution, best_of, certify, rounding_floor, tighter_goal

STEPS_PER_ROW = 10  # SMO usually needs one to five
MOST_ROWS = 1536  # K then takes 18 MB, which a processor's cache still holds
# Up to here the solution is exact whatever tol says, since that costs less than checking the input.
MOST_ROWS_FOR_EXACT = 300
# SMO gets this far quickly, and from here the active-set method needs only a few steps.
ROUGH_TOL = 1e-3
# On some of the rows, SMO lowers the violation by this factor. The others would undo any more.
PARTIAL_GAIN = 10
# Rows join in proportion to the support vectors so far, since well-separated classes need few.
ROWS_PER_SUPPORT_VECTOR = 8

_BARRED = 1e100  # subtracted from a row that cannot move, so that it loses every search
_FLAT = 1e-100  # stands for a curvature of zero: the step then runs to a bound
_POSITION = 2**12 - 1  # a key's bits for up to 4,096 rows, which leaves 12 digits of the value
_MOST_ROUNDS = 6  # a round after the first only removes the rounding error of the one before
# Fewer new rows would cost as much, in Python's overhead. More would mostly never be used.
_FIRST_BATCH, _LARGEST_BATCH = 32, 96
_LOW_RANK = 200  # below it, all the active-set method's steps cost less than SMO's so far


@compiled(error_model="numpy", fastmath={"contract"}, no_cfunc_wrapper=True)
def take_steps(
    K: np.ndarray,
    slots: np.ndarray,
    diagonal: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    beta: np.ndarray,
    slope: np.ndarray,
    tol: float,
    max_steps: int,
) -> int:
    """Take the steps of Algorithm 7.1 until the violation is within ``tol``, and count them.

    Row i of the kernel matrix is ``K[slots[i]]``. It and the other arrays are (n,), with n at most
    4,096, and ``beta`` and ``slope`` are updated in place. A row whose slot is −1 does not move,
    but its slope is kept up to date.
    """
    cannot_rise, cannot_fall = np.empty(len(beta)), np.empty(len(beta))
    for n in range(len(beta)):
        cannot_rise[n] = 0.0 if beta[n] < high[n] and slots[n] >= 0 else _BARRED
        cannot_fall[n] = 0.0 if beta[n] > low[n] and slots[n] >= 0 else _BARRED

    top = np.float64(0)
    for step in range(max_steps):
        # 1 and 2. Select the pair.
        i = _largest_slope(slope, cannot_rise, top)
        K_i, top = K[slots[i]], slope[i] - cannot_rise[i]
        j = _largest_gain(K_i, diagonal[i], diagonal, top, slope, cannot_fall, tol)
        if j < 0:
            return step

        # 3. Move tau from β_j to β_i: to the top of the parabola, or to a bound (Lemma 7.1).
        room_i, room_j = high[i] - beta[i], beta[j] - low[j]
        curvature = max(diagonal[i] + diagonal[j] - 2.0 * K_i[j], _FLAT)  # the book's q
        tau = min((top - slope[j]) / curvature, min(room_i, room_j))
        beta[i] = high[i] if tau == room_i else beta[i] + tau
        beta[j] = low[j] if tau == room_j else beta[j] - tau
        for n in (i, j):
            cannot_rise[n] = 0.0 if beta[n] < high[n] else _BARRED
            cannot_fall[n] = 0.0 if beta[n] > low[n] else _BARRED

        # 4. Update every slope, in double precision even if K is in single.
        K_j = K[slots[j]]
        for n in range(len(beta)):
            slope[n] -= tau * (np.float64(K_i[n]) - np.float64(K_j[n]))
    return max_steps


@compiled_with_caller
def _largest_slope(slope: np.ndarray, cannot_rise: np.ndarray, last_top: float) -> int:
    """The row with the largest slope, among those that can rise."""
    best = -(2**63 - 1)
    for n in range(len(slope)):
        # Measured from the last maximum, the 12 digits of a key are those that differ.
        best = max(best, _key(slope[n] - last_top - cannot_rise[n], n))
    return best & _POSITION


@compiled_with_caller
def _largest_gain(
    K_i: np.ndarray,
    K_ii: float,
    diagonal: np.ndarray,
    slope_i: float,
    slope: np.ndarray,
    cannot_fall: np.ndarray,
    tol: float,
) -> int:
    """The best partner for row i (Fan, Chen and Lin, 2005), or −1 if the violation is in tol."""
    best = n_violators = 0
    for n in range(len(slope)):
        difference = max(slope_i - slope[n] - cannot_fall[n], 0.0)
        curvature = max(K_ii + diagonal[n] - 2.0 * K_i[n], _FLAT)
        best = max(best, _key(difference * difference / curvature, n))  # (7.3)
        n_violators += difference > tol  # (7.4)
    return best & _POSITION if n_violators else -1


@compiled_with_caller
def _key(value: float, position: int) -> np.int64:
    """An integer that sorts as the value does, with the position in its lowest bits.

    A search for the largest value and its position does not vectorize, but an integer maximum does.
    """
    bits = np.float64(value).view(np.int64)
    ordered = bits ^ (2**63 - 1) if bits < 0 else bits
    return (ordered & ~_POSITION) | position


class WholeSMO:
    """Solves the dual (7.1) on a kernel matrix (N, N) small enough to hold whole.

    The labels y are (N,). Kernel rows are kept between calls, which may have any costs.
    """

    def __init__(self, gram: Gram | StoredPart, y: np.ndarray) -> None:
        self._exact = len(y) <= MOST_ROWS_FOR_EXACT
        self.gram, self.y, self._K = gram, y, LazyRows(gram)
        if self._exact or isinstance(gram, StoredPart):
            self._K.whole()

    @staticmethod
    def fits(n_rows: int, memory: float) -> bool:
        """Whether K is small enough, and ``memory`` holds it and the active-set method's factor."""
        return n_rows <= MOST_ROWS and 2 * 8 * n_rows**2 <= memory

    def solve(
        self, C: np.ndarray, stopping: Stopping, start: SVMSolution | None = None
    ) -> SVMSolution:
        """Rows where ``C`` (N,) is 0 are left out, but get scores. ``start`` may be infeasible."""
        y, diagonal, box = self.y, self.gram.diagonal, Box.of(self.y, C)
        beta = np.zeros(len(y)) if start is None else box.feasible(start.beta, y - start.K_beta)
        K_beta = beta if start is None else self._K.times(beta)
        goal, solutions = stopping.tol, []
        for n_iter in range(1, min(stopping.limit(_MOST_ROUNDS), _MOST_ROUNDS) + 1):
            checkpoint()
            beta, slope = beta.copy(), y - K_beta

            # Take SMO's steps, for as long as they are the quickest way.
            aim = ROUGH_TOL if self._exact else goal / 2
            tol, limit = max(aim, rounding_floor(beta, diagonal)), STEPS_PER_ROW * len(y)
            too_slow = self._take_steps(box, beta, slope, tol, limit) == limit
            if too_slow and (limit := extra_steps(self.gram, np.flatnonzero(box.is_free(beta)))):
                too_slow = self._take_steps(box, beta, slope, tol, limit) == limit

            # Finish by the active-set method.
            floor = rounding_floor(beta, diagonal)
            if self._exact or too_slow or aim < floor:
                # The floor is that of the worst row, so later rounds go up to three digits below.
                tol = max(0.0 if self._exact else aim, floor / 4 ** (n_iter - 1))
                active_set.finish(self._K.whole(), box, beta, slope, tol)

            # Certify the result on fresh scores, not on a sum of rounded steps.
            K_beta = self._K.times(beta)
            solution = certify(y, C, diagonal, beta, K_beta, stopping.tol, n_iter)
            if solution.converged and (solution.gap <= EXACT_GAP or not self._exact):
                return solution
            solutions.append(solution)
            if floor > HOPELESS_NOISE:
                break
            violation = box.violation(beta, y - K_beta)
            stopping.report(violation)
            goal = min(goal, tighter_goal(violation, solution.gap, stopping.tol))
        return best_of(solutions)._replace(n_iter=len(solutions))

    def _take_steps(
        self, box: Box, beta: np.ndarray, slope: np.ndarray, tol: float, max_steps: int
    ) -> int:
        """``take_steps`` on the known rows of K, which the worst violators join in batches."""
        K, steps = self._K, 0
        problem = K.values, K.slots, self.gram.diagonal, *box, beta, slope
        if K.is_whole:
            return take_steps(*problem, tol, max_steps)
        while steps < max_steps:
            rising = np.where(beta < box.high, slope, -np.inf)
            falling = np.where(beta > box.low, slope, np.inf)
            if not (violation := rising.max() - falling.min()) > tol:
                break
            # Once the known rows have moved, they nearly agree on the bias.
            is_known = K.slots >= 0
            among = is_known if beta.min() < 0 < beta.max() else slice(None)
            bias = (rising[among].max() + falling[among].min()) / 2
            wanted = ROWS_PER_SUPPORT_VECTOR * int(np.count_nonzero(beta))
            count = min(max(wanted, _FIRST_BATCH), _LARGEST_BATCH) // 2  # on each side
            sides = [_worst(excess, is_known, count) for excess in (rising - bias, bias - falling)]
            rows = np.concatenate(sides)
            K.compute(rows)
            aim, limit = tol, max_steps - steps
            if len(rows) >= count:  # more are waiting, so a rough value for each is enough
                aim, limit = max(tol, violation / PARTIAL_GAIN), min(2 * len(rows), limit)
            taken = take_steps(*problem, aim, limit)
            steps += taken
            if taken == 0 and len(rows) == 0:  # rounding hides the last violator
                break
        return steps


def _worst(excess: np.ndarray, is_known: np.ndarray, count: int) -> np.ndarray:
    """At most ``count`` rows that are not yet known: those with the largest positive excess."""
    rows = ((excess > 0) & ~is_known).nonzero()[0]
    return rows if len(rows) <= count else rows[excess[rows].argpartition(-count)[-count:]]


def extra_steps(gram: Gram | StoredPart, free: np.ndarray) -> int:
    """The steps of SMO that would cost as much as the active-set method on these free rows.

    If they are few or of low rank, that method is cheap and the answer is 0. Otherwise it takes
    a step for each free row, which reads every free row of K at a quarter of an SMO step each.
    """
    if len(free) <= _LOW_RANK:
        return 0
    K = gram.block(free[:_LOW_RANK], free[:_LOW_RANK])
    rank = lapack.dpstrf(K, tol=active_set.INDEPENDENT * np.median(K.diagonal()))[2]
    return 0 if rank < _LOW_RANK else len(free) ** 2 // 4
