"""``plain.fit_klr``, with each step found by conjugate gradients, so that K is only multiplied.

This is chapter 7's ``newton_cg``, with a bias and several classes. For the step ``d = W½ v``,
the system (7.4) becomes

    S v + W½ 1 d_bias = −W^−½ u,      Σ (β + d) = 0.

The preconditioner solves this exactly for a low-rank ``K ≈ L Lᵀ``. The bias joins L as a column of
ones with no penalty, which keeps ``Σβ = 0`` in every iterate.
"""

from collections.abc import Callable
from functools import partial
from itertools import islice

import numpy as np

from ..._budget import for_a_store, largest_system
from ..._gram import Gram
from ..._gram.triangle import Triangle
from .._common import EPSILON, Stopping, positive_solver
from ..conjugate_gradients import conjugate_gradients
from ..pivoted_cholesky import pivoted_cholesky
from .likelihood import Curvature, LogLoss, penalized, with_ones
from .newton import Point, Solution, StoppingRule, certified_newton, second_derivative

_RANK = 192  # beyond this, applying the preconditioner costs what it saves
_LEAST_RANK = 16  # the largest eigenvalues do the most harm, whatever the memory
_LARGEST_INNER_SYSTEM = 1300  # of Woodbury's identity: a tenth of a second to build and factor
_WORKING_ARRAYS = 40  # of the shape of β
# Up to so many coefficients, a step beyond tol costs milliseconds. It takes the scores from four
# digits to six.
_MOST_FOR_AN_EXTRA_STEP = 2000
# Beyond this, computing K a second time for the certificate is cheaper than storing it in double.
_MOST_ROWS_IN_DOUBLE = 1000
# Single precision's rounding, times the largest eigenvalue of S, must stay well below 1.
_LARGEST_TRACE_FOR_SINGLE = 1e8
# After so many CG steps, the pivots are drawn again where W is large. With many classes and a
# small λ, that saves a third of the products.
_SLOW_CG_STEPS = 10
_MAX_CG_STEPS = 400  # a usual Newton step takes under 30
# Past this value of W·K, rounding leaves four digits of the I in S, or none. CG then ends in a few
# steps, if K has low rank, or never.
_ILL_CONDITIONED, _FEW_CG_STEPS = 1e-4 / EPSILON, 25


class NewtonCG:
    """``solver="cg"``. The factor L and the stored part of K serve a whole path of λ."""

    def __init__(self, gram: Gram, fit_intercept: bool, n_columns: int, memory: float) -> None:
        self._gram, self._fit_intercept, n = gram, fit_intercept, gram.shape[0]
        affordable = max(int(memory / 4 / (8 * n)), _LEAST_RANK)  # in a quarter of the memory
        rank = min(_RANK, largest_system(_LARGEST_INNER_SYSTEM) // n_columns, affordable, n)
        self._L = with_ones(pivoted_cholesky(gram, rank), fit_intercept)
        self._rank, self._last_cg_steps, self._has_new_pivots = rank, 0, False
        working = self._L.nbytes + _WORKING_ARRAYS * 8 * n * n_columns
        self._memory = for_a_store(memory, gram.X) - working
        self._stored: Triangle | None = None

    def solve(self, loss: LogLoss, stopping: Stopping, start: Point) -> Solution:
        self._store_K(loss)
        extra_steps = int(start.beta.size <= _MOST_FOR_AN_EXTRA_STEP)
        rule = StoppingRule(stopping, self._gram.diagonal, extra_steps)
        step = partial(self.step, rule)
        exactly = self._stored.multiply_exactly if self._stored else None
        return certified_newton(self.times_K, step, loss, self._fit_intercept, start, rule, exactly)

    def step(
        self, rule: StoppingRule, loss: LogLoss, beta: np.ndarray, scores: np.ndarray, u: np.ndarray
    ) -> Point:
        W = loss.curvature(scores, u)
        is_ill_conditioned = (W.diagonal * self._gram.diagonal[:, None]).max() > _ILL_CONDITIONED
        if self._last_cg_steps >= _SLOW_CG_STEPS and not is_ill_conditioned:
            self._draw_new_pivots(W)
        woodbury = self._woodbury(W)
        # The step, and the direction W½ p. Keeping their products with K saves one at the end.
        d = Point.zero(loss)
        direction, K_direction = np.zeros(loss.shape), np.zeros(loss.shape)

        def times_S(p: np.ndarray) -> np.ndarray:
            nonlocal direction, K_direction
            direction = W.root(p)
            K_direction = self.times_K(direction)
            return p + W.root_transposed(K_direction)  # (7.4)

        def precondition(e: np.ndarray) -> np.ndarray:
            result, d_bias = woodbury(e)
            e -= W.root_transposed(np.broadcast_to(d_bias, loss.shape))
            d.bias[:] += d_bias
            return result

        iterates = conjugate_gradients(times_S, W.solve_root(-u), precondition)
        # A digit of |e| for each Newton step is enough. The step beyond tol asks for two.
        errors, reduction = [], 1e-4 if rule.converged else 1e-2
        for iterate in islice(iterates, _FEW_CG_STEPS if is_ill_conditioned else _MAX_CG_STEPS):
            d.beta[:] += iterate.tau * direction
            d.K_beta[:] += iterate.tau * K_direction
            # As S has no eigenvalue below 1, |e|² bounds what further steps can add to this gain.
            gain = -2 * np.vdot(u, d.K_beta) - second_derivative(W, d)
            errors.append(np.vdot(iterate.e, iterate.e))
            enough = max(min(reduction * errors[0], 0.1 * gain), 1e-24 * errors[0])  # or rounding
            if errors[-1] <= enough:
                break
        else:
            rule.is_hopeless |= is_ill_conditioned  # rounding would spoil the next step too
        self._last_cg_steps = len(errors) - 1
        return d

    def times_K(self, V: np.ndarray) -> np.ndarray:
        return (self._stored or self._gram).multiply(V)

    def _woodbury(self, W: Curvature) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]:
        """The function that gives ``G⁻¹ e`` (7.14), and the change of bias (k,)."""
        L, k = self._L, W.diagonal.shape[1]
        if L.shape[1] == 0:
            return lambda e: (e, np.zeros(k))
        solve = positive_solver(penalized(W.hessian(L), k, self._fit_intercept))  # I + UᵀU

        def woodbury(e: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            weights = solve((W.root(e).T @ L).ravel()).reshape(k, -1)
            d_bias = weights[:, -1] if self._fit_intercept else np.zeros(k)
            return e - W.root_transposed(L @ weights.T), d_bias

        return woodbury

    def _draw_new_pivots(self, W: Curvature) -> None:
        """It costs several products, so it is repeated only after CG has run to its limit."""
        if self._has_new_pivots and self._last_cg_steps < _MAX_CG_STEPS - 1:
            return
        weight = W.diagonal.sum(axis=1)
        weight = weight / weight.mean() + 1e-3  # no row is ruled out
        del self._L  # makes room for the new one
        self._L = with_ones(pivoted_cholesky(self._gram, self._rank, weight), self._fit_intercept)
        self._has_new_pivots = True

    def _store_K(self, loss: LogLoss) -> None:
        """In single precision if that will do: it halves the memory and the time of a product."""
        gram = self._gram
        if gram.has_cheap_products:
            return
        single = gram.allows_single_precision and gram.shape[0] > _MOST_ROWS_IN_DOUBLE
        single = single and loss.C[:, 0] @ gram.diagonal < _LARGEST_TRACE_FOR_SINGLE
        dtype = np.float32 if single else np.float64
        if self._stored is None or self._stored.dtype is not dtype:
            self._stored = Triangle(gram, self._memory, dtype)
