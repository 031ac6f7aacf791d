"""Newton's method with its equations solved by conjugate gradients, so K is only multiplied.

With the loss's Hessian ``W = R Rᵀ`` and the step ``Δβ = R u``, eq-5-newton with a bias becomes

    (I + RᵀKR) u + Rᵀ1 Δb = R⁻¹ mismatch,      1ᵀ (β + R u) = 0.

The preconditioner solves this exactly for a low-rank ``K ≈ L Lᵀ``. The bias joins L as a column of
ones with no penalty, which keeps ``Σβ = 0`` in every iterate.
"""

from collections.abc import Callable

import numpy as np

from ..._budget import for_a_store, largest_system
from ..._gram import Gram
from ..._gram.low_rank import pivoted_cholesky
from ..._gram.triangle import Triangle
from .._common import EPSILON, Stopping, positive_solver
from .descent import Descent, Point, Step
from .likelihood import Curvature, LogLoss, pinned
from .search import KLRSolution

# Beyond this rank, applying the preconditioner costs what it saves. It doubles for many rows.
_RANK, _MANY_ROWS = 192, 10_000
_LEAST_RANK = 16  # the largest eigenvalues do the most harm, whatever the memory
_LARGEST_INNER_SYSTEM = 1300  # a tenth of a second to build and factor
_FREE_FLOPS = 3e7  # about the millisecond that Python spends on a step anyway
# A step beyond tol takes the scores from four digits to six. Up to here it costs milliseconds.
_MOST_POLISHED = 2000
_WORKING_ARRAYS = 40  # of the shape of β
# After a direction of so many steps, it pays to draw the pivots again where the curvature is.
_SLOW_CG_STEPS, _LEAST_PIVOT_WEIGHT = 10, 1e-3
_MAX_CG_STEPS = 400  # a usual direction takes under 30
# Past this value of W·K, rounding leaves four digits of the I in I + RᵀKR, or none. A direction
# then comes in a few steps, if K has low rank, or never.
_ILL_CONDITIONED, _FEW_CG_STEPS = 1e-4 / EPSILON, 25
# Single precision's rounding, times the largest eigenvalue of RᵀKR, must stay well below 1.
_LARGEST_TRACE_FOR_SINGLE = 1e8
# Beyond this, computing K a second time for the certificate is cheaper than storing it in double.
_MOST_ROWS_IN_DOUBLE = 5000
_PRODUCTS_WORTH_ROUNDING = 8  # a rounded copy of K costs about as much as three products


class NewtonCG(Descent):
    def __init__(self, gram: Gram, fit_intercept: bool, n_columns: int, memory: float) -> None:
        super().__init__(gram, fit_intercept)
        n = gram.shape[0]
        affordable = max(int(memory / 4 / (8 * n)), _LEAST_RANK)  # in a quarter of the memory
        rank = _RANK if n < _MANY_ROWS else 2 * _RANK
        rank = min(rank, largest_system(_LARGEST_INNER_SYSTEM) // n_columns, affordable)
        self._rank = min(rank, n)
        self._L = pivoted_cholesky(gram, self._rank, with_ones=fit_intercept)
        working = self._L.nbytes + _WORKING_ARRAYS * 8 * n * n_columns
        self._memory = for_a_store(memory, gram.X) - working
        self.polishing_steps = int(n * n_columns <= _MOST_POLISHED)
        self._triangle: Triangle | None = None
        self._has_new_pivots = False
        self._single, self._n_products, self._last_cg_steps = False, 0, 4

    def solve(
        self, loss: LogLoss, stopping: Stopping, start: KLRSolution | None = None
    ) -> KLRSolution:
        if not self.gram.has_cheap_products:
            # Single precision only steers: `multiply_exactly` gives the scores that are certified.
            self._single = loss.C[:, 0] @ self.gram.diagonal < _LARGEST_TRACE_FOR_SINGLE
            large = self.gram.allows_single_precision and len(loss.C) > _MOST_ROWS_IN_DOUBLE
            dtype = np.float32 if self._single and large else np.float64
            if self._triangle is None or self._triangle.dtype is not dtype:
                self._triangle = Triangle(self.gram, self._memory, dtype)
        return super().solve(loss, stopping, start)

    def multiply(self, V: np.ndarray) -> np.ndarray:
        if self._triangle is None:
            return self.gram.multiply(V)
        self._n_products += 1
        if self._single and self._n_products > _PRODUCTS_WORTH_ROUNDING:
            return self._triangle.multiply_roughly(V)
        return self._triangle.multiply(V)

    def multiply_exactly(self, V: np.ndarray) -> np.ndarray:
        return self._triangle.multiply_exactly(V) if self._triangle else self.gram.multiply(V)

    def direction(self, loss: LogLoss, point: Point) -> Step:
        curvature = loss.curvature(point.scores, point.mismatch)
        doubtful = (curvature.diagonal * self.gram.diagonal[:, None]).max() > _ILL_CONDITIONED
        if self._last_cg_steps >= _SLOW_CG_STEPS and not (doubtful or self._has_new_pivots):
            weight = curvature.diagonal.sum(axis=1)
            weight = weight / weight.mean() + _LEAST_PIVOT_WEIGHT
            self._L = pivoted_cholesky(self.gram, self._rank, self.fit_intercept, weight)
            self._has_new_pivots = True
        rank = self._L.shape[1] if doubtful else self._affordable_rank(loss.n_columns)
        precondition = self._preconditioner(curvature, self._L[:, :rank])
        step, K_step = np.zeros(loss.shape), np.zeros(loss.shape)
        bias_step, search = np.zeros(loss.n_columns), np.zeros(loss.shape)
        error = curvature.solve_root(point.mismatch)
        first, previous, gain = None, np.inf, 0.0
        for n_steps in range(_FEW_CG_STEPS if doubtful else _MAX_CG_STEPS):
            self._last_cg_steps = n_steps
            improved, shift = precondition(error)
            error = error - curvature.root_transposed(np.broadcast_to(shift, loss.shape))
            bias_step += shift
            size, product = np.vdot(error, error), np.vdot(error, improved)
            first = size if first is None else first
            # `size` bounds the step's squared error in the norm in which `gain` measures progress.
            # A digit for each Newton step is enough, and twelve are all that there are.
            accurate = size <= min(0.01 * first, 0.1 * gain) or size <= 1e-24 * first
            if accurate or not product > 0:
                break
            search, previous = improved + product / previous * search, product
            move = curvature.root(search)
            K_move = self.multiply(move)
            response = search + curvature.root_transposed(K_move)
            length = product / np.vdot(search, response)
            step += length * move
            K_step += length * K_move
            error -= length * response
            change = K_step + bias_step
            bending = np.vdot(step, K_step) + np.vdot(change, curvature.times(change))
            gain = 2 * np.vdot(point.mismatch, K_step) - bending
        return Step(step, K_step, bias_step, is_last=doubtful and not accurate)

    def _affordable_rank(self, k: int) -> int:
        """The rank whose preconditioner takes half as long to build as the last products took."""
        n, ranks = len(self._L), np.arange(1.0, self._L.shape[1] + 1)
        flops = n * ranks**2 * max(k * (k - 1) / 2, 1) + (k * ranks) ** 3
        product = 4 * n**2 * k  # half of that in arithmetic, and half in waiting for memory
        allowed = max(self._last_cg_steps, 4) * product / 2 + _FREE_FLOPS
        return max(int(np.searchsorted(flops, allowed)), min(_LEAST_RANK, len(ranks)))

    def _preconditioner(
        self, curvature: Curvature, L: np.ndarray
    ) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]:
        """Woodbury's identity for ``I + RᵀL LᵀR``. It also returns the change of bias (k,)."""
        width, n_columns = L.shape[1], curvature.diagonal.shape[1]
        if width == 0:
            return lambda error: (error, np.zeros(n_columns))
        inner = curvature.hessian(L)
        penalty = np.ones((n_columns, width))
        if self.fit_intercept:
            penalty[:, 0] = 0
            pinned(inner, width * np.arange(n_columns))
        inner[np.diag_indices_from(inner)] += penalty.ravel()
        solve = positive_solver(inner)

        def precondition(error: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            weights = solve((curvature.root(error).T @ L).ravel()).reshape(n_columns, width)
            shift = weights[:, 0] if self.fit_intercept else np.zeros(n_columns)
            return error - curvature.root_transposed(L @ weights.T), shift

        return precondition
