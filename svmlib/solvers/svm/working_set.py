"""SMO on a large problem: solve a block of the worst rows, update every slope, and repeat.

``plain.fit_svm``, with its steps confined to a block (the working set), and kernel rows in a cache.

SMO is slow in the flat valleys that a large C opens in a kernel of low rank. The active-set method
then finishes the block. If many blocks are slow and K has a thin factor (``K ≈ L Lᵀ``, for an L
with few columns), the interior-point method solves the whole problem.
"""

from functools import cached_property

import numpy as np

from ..._gram import Gram
from ..._gram.row_cache import RowCache
from ..._threads import checkpoint
from .._common import HOPELESS_NOISE, Stopping
from ..pivoted_cholesky import pivoted_cholesky
from . import active_set, interior_point, smo
from .certificate import Box, SVMSolution, certify, rounding_floor, tighter_goal
from .coordinate_descent import CoordinateDescent

_BLOCK = 512  # its kernel values fit in a core's own cache, where SMO's steps are quickest
# Long kernel rows are cheaper in bulk: on two cores, Platt in the job growth gains a fifth.
_ROWS_FOR_DOUBLE_BLOCK = 10_000
# A problem with a handful of support vectors is solved before the block has grown to its full size.
_SMALLEST_BLOCK = 96
_USUAL_BLOCKS = 200  # more than this means that the free rows do not fit in a block
_IDLE_BLOCKS = 30  # so many without a rise in the dual mean that the digits have run out
_SLOW_BLOCK_COST = 5  # in ordinary blocks
_FEW_SLOW_BLOCKS = 8  # they cost about as much as looking for a thin factor
_THIN = 600  # with more columns, an interior-point iteration costs more than a sweep of blocks
# Kernel rows in single precision make the benchmark ``svm-magic`` 1.5 times as fast, and ``growth``
# 3 times. On fewer rows they save less than checking them costs.
_ROWS_FOR_SINGLE_PRECISION = 4000
_BLOCKS_PER_CHECK, _ROWS_PER_CHECK = 64, 128  # such a check costs about as much as one block


class WorkingSetSMO:
    """Solves the dual (7.1) on one kernel matrix (N, N) with labels y (N,), for any costs.

    Kernel rows are kept between calls.
    """

    def __init__(self, gram: Gram, y: np.ndarray, memory: float) -> None:
        self.gram, self.y, self._memory = gram, y, memory
        single = len(y) >= _ROWS_FOR_SINGLE_PRECISION and gram.single_precision_error is not None
        self._dtype: type = np.float32 if single else np.float64
        self._cache: RowCache | None = None
        self._features = gram.features
        self._descent = None
        if self._features is not None:
            self._descent = CoordinateDescent(self._features, gram.diagonal, y)

    def solve(
        self, C: np.ndarray, stopping: Stopping, start: SVMSolution | None = None
    ) -> SVMSolution:
        """Rows where ``C`` (N,) is 0 are left out, but get scores. ``start`` may be infeasible."""
        run = self._started(C, stopping.tol, start)
        goal = stopping.tol  # for the violation; tightened until the gap is within tol too
        while True:
            checkpoint()
            violation = run.box.violation(run.beta, run.slope)
            stopping.report(violation)
            floor = rounding_floor(run.beta, self.gram.diagonal)
            out_of_digits = violation <= floor or floor > HOPELESS_NOISE or run.idle > _IDLE_BLOCKS
            must_stop = out_of_digits or run.is_out_of_iterations(stopping.max_iter)
            if must_stop or violation <= goal:
                if run.rounding.any() and self._single_precision_fails(run, run.rows_in_doubt()):
                    continue
                if self.gram.has_cheap_products:
                    run.K_beta = self.gram.multiply(run.beta)
                state = run.beta, run.K_beta, run.tol, run.n_iter
                solution = certify(self.y, C, self.gram.diagonal, *state)
                if solution.converged or must_stop or goal < floor:
                    return solution._replace(rounding=run.rounding)
                goal = tighter_goal(violation, solution.gap, run.tol)
            elif (run.n_iter + 1) % _BLOCKS_PER_CHECK == 0:
                support = np.flatnonzero(run.beta)
                self._single_precision_fails(run, support[:: len(support) // _ROWS_PER_CHECK + 1])

            run.n_iter += 1
            if (L := self._factor_worth_using(run)) is not None:
                self._solve_with_factor(run, L)
            else:
                run.block = _choose_block(run)
                self._solve_block(run, max(goal / 2, violation / smo.PARTIAL_GAIN, floor))

    def _started(self, C: np.ndarray, tol: float, start: SVMSolution | None) -> "_Run":
        """A feasible point near ``start``. For the linear kernel, it is also nearly optimal."""
        run = _Run(self.y, C, tol)
        if start is not None:
            run.beta, run.K_beta = start.beta, start.K_beta
            run.rounding += start.rounding
            self._move(run, run.box.feasible(run.beta, run.slope))
        if self._descent is not None:
            beta = self._descent.improve(run.box, run.beta, start.bias if start else 0.0, tol / 4)
            self._move(run, run.box.feasible(beta, self.y - self.gram.multiply(beta)))
            run.block, run.n_iter = np.flatnonzero(run.box.is_free(run.beta)), 1
        return run

    def _solve_block(self, run: "_Run", tol: float) -> None:
        """Optimize the block's rows, and hold the others still."""
        rows = run.block
        K = self.gram.block(rows, rows, self._dtype)
        box, beta, slope = run.box.part(rows), run.beta[rows], run.slope[rows]
        problem = K, np.arange(len(K)), K.diagonal().astype(float), *box, beta, slope
        limit = smo.STEPS_PER_ROW * len(rows)
        too_slow = smo.take_steps(*problem, tol, limit) == limit
        if too_slow and (limit := smo.extra_steps(self.gram, rows[box.is_free(beta)])):
            too_slow = smo.take_steps(*problem, tol, limit) == limit
        if too_slow:
            run.n_slow += 1
            K = K if self._dtype is np.float64 else self.gram.block(rows, rows)
            active_set.finish(K, box, beta, slope, tol)
        moved = run.beta.copy()
        moved[rows] = beta
        self._move(run, moved)

    def _move(self, run: "_Run", beta: np.ndarray) -> None:
        """Go to ``beta``, and update every score from the rows of K whose β has changed."""
        change = beta - run.beta
        if self.gram.has_cheap_products:
            run.K_beta = run.K_beta + self.gram.multiply(change)
        else:
            if self._cache is None:
                factor = vars(self).get("_thin_factor")
                reserved = 0 if factor is None else 4 * factor.nbytes  # with its working copies
                self._cache = RowCache(self.gram, self._memory - reserved, self._dtype)
            rows = np.flatnonzero(change)
            product, error = self._cache.combine(rows, change[rows], run.box.is_free(beta)[rows])
            run.K_beta, run.rounding = run.K_beta + product, run.rounding + error
        run.beta = beta
        run.idle = 0 if run.dual > run.best_dual else run.idle + 1
        run.best_dual = max(run.best_dual, run.dual)

    def _factor_worth_using(self, run: "_Run") -> np.ndarray | None:
        """The thin factor, once the blocks have cost what the interior-point method would."""
        # Ten visits to every row, and some blocks to settle, are more than ordinary problems need.
        many_blocks = run.n_iter > 100 + 10 * len(self.y) // _BLOCK
        if run.used_factor or not (many_blocks or run.n_slow > _FEW_SLOW_BLOCKS):
            return None
        L = self._thin_factor
        # The interior-point method costs one slow block for every two columns of the factor.
        return L if L is None or many_blocks or run.n_slow > L.shape[1] / 2 else None

    def _solve_with_factor(self, run: "_Run", L: np.ndarray) -> None:
        used, moved = np.flatnonzero(run.C), run.beta.copy()
        state = run.box.part(used), run.beta[used], run.slope[used]
        moved[used] = interior_point.improve(interior_point.Factored(L[used]), *state)[0]
        run.beta, run.used_factor = moved, True
        run.block = np.flatnonzero(run.box.is_free(moved))
        self._use_double_precision(run)

    @cached_property
    def _thin_factor(self) -> np.ndarray | None:
        """``L`` (N, rank) with ``L Lᵀ`` equal to K up to rounding, if there is a thin one."""
        self._cache = None  # its memory is needed
        # The interior-point method holds up to eight arrays of L's size.
        width = min(_THIN, len(self.y) // 4, int(self._memory / (8 * 8 * len(self.y))))
        if len(self.y) <= _BLOCK or width < 1:
            return None
        if isinstance(self._features, np.ndarray) and self._features.shape[1] <= width:
            return self._features
        L = pivoted_cholesky(self.gram, width)
        missed = 1 - np.einsum("ij,ij->", L, L) / self.gram.diagonal.sum()
        return L if missed < 1e-7 else None  # a few blocks mend an error of this size

    def _single_precision_fails(self, run: "_Run", rows: np.ndarray) -> bool:
        """Make these rows' scores exact. If they were far out, give single precision up."""
        rows = rows[run.rounding[rows] > 0]
        if len(rows) == 0:
            return False
        exact = self.gram.multiply(run.beta, rows)
        fails = bool(np.abs(exact - run.K_beta[rows]).max() > run.tol / 2)
        run.K_beta = run.K_beta.copy()
        run.K_beta[rows], run.rounding[rows], run.best_dual = exact, 0.0, -np.inf
        if fails:
            self._use_double_precision(run)
        return fails

    def _use_double_precision(self, run: "_Run") -> None:
        if self._dtype is not np.float64:
            self._dtype, self._cache = np.float64, None
        run.K_beta, run.best_dual, run.idle = self.gram.multiply(run.beta), -np.inf, 0
        run.rounding = np.zeros(len(self.y))


class _Run:
    """The state of one call to ``solve``."""

    def __init__(self, y: np.ndarray, C: np.ndarray, tol: float) -> None:
        self.y, self.C, self.box, self.tol = y, C, Box.of(y, C), tol
        self.beta, self.K_beta, self.rounding = np.zeros((3, len(y)))
        self.block: np.ndarray = np.empty(0, dtype=int)
        self.n_iter = 0
        self.n_slow = 0  # blocks that the active-set method had to finish
        self.idle = 0  # blocks since the dual last rose
        self.best_dual, self.used_factor = -np.inf, False

    @property
    def slope(self) -> np.ndarray:
        return self.y - self.K_beta

    @property
    def dual(self) -> float:
        return float(self.beta @ (self.y - self.K_beta / 2))

    def is_out_of_iterations(self, max_iter: int | None) -> bool:
        if max_iter is not None:
            return self.n_iter >= max_iter
        # Ordinary problems need far fewer blocks than rows.
        return self.n_iter + _SLOW_BLOCK_COST * self.n_slow >= 3000 + len(self.y)

    def rows_in_doubt(self) -> np.ndarray:
        """The rows whose error, of at most ``rounding``, could change the violation or the gap.

        Any other row is at a bound and on the right side of its margin whatever its error, so it
        adds exactly nothing to either. The bias lies between the two extremes of (7.4),
        and they move by at most tol / 2 unless single precision is given up.
        """
        slope, rises, falls = self.slope, self.beta < self.box.high, self.beta > self.box.low
        extremes = slope[rises.nonzero()].max(), slope[falls.nonzero()].min()
        above = rises & (slope + self.rounding >= min(extremes) - self.tol / 2)
        below = falls & (slope - self.rounding <= max(extremes) + self.tol / 2)
        return np.flatnonzero(above | below)


def _choose_block(run: _Run) -> np.ndarray:
    """The worst violators on both sides, then the newest rows that the last block left free.

    Keeping those stops the zigzag between blocks. The block grows if convergence is slow.
    """
    box, beta, slope = run.box, run.beta, run.slope
    usual = _BLOCK if len(beta) < _ROWS_FOR_DOUBLE_BLOCK else 2 * _BLOCK
    size = min(
        usual + 2 * max(run.n_iter - _USUAL_BLOCKS, 0),
        max(_SMALLEST_BLOCK, smo.ROWS_PER_SUPPORT_VECTOR * int(np.count_nonzero(beta))),
        smo.MOST_ROWS,
    )
    free = run.block[box.is_free(beta)[run.block]]
    kept = free[: size // 2 if size <= usual else 3 * size // 4]
    count = (size - len(kept)) // 2
    chosen = np.zeros(len(beta), bool)
    for can_move, rank in ((beta < box.high, -slope), (beta > box.low, slope)):
        can_move[kept] = False
        rows = np.flatnonzero(can_move)
        chosen[rows if len(rows) <= count else rows[rank[rows].argpartition(count)[:count]]] = True
    return np.concatenate([chosen.nonzero()[0], kept])
