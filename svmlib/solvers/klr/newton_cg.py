"""``plain.fit_klr``, with each step found by conjugate gradients, so that K is only multiplied.

This is chapter 7's ``newton_cg``, with a bias and several classes. For the step ``d = W½ v``,
the system (7.5) becomes

    S v + W½ 1 d_bias = −W^−½ u,      Σ (β + d) = 0.

CG stays among the v with ``Σd = 0``, and what it projects out of its residual is ``d_bias``.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import islice

import numpy as np

from ..._budget import for_a_store, largest_system
from ..._gram import Gram
from ..._gram.triangle import Triangle
from .._common import EPSILON, TINY, Stopping, positive_solver
from ..conjugate_gradients import conjugate_gradients
from .likelihood import Curvature, LogLoss, pinned
from .newton import Point, Solution, StoppingRule, certified_newton, second_derivative
from .preconditioner import Preconditioner

_WORKING_ARRAYS = 40  # of the shape of β
# Up to so many coefficients, a step beyond tol costs milliseconds. It takes the scores from four
# digits to six.
_MOST_FOR_AN_EXTRA_STEP = 2000
# Beyond this, computing K a second time for the certificate is cheaper than storing it in double.
_MOST_ROWS_IN_DOUBLE = 1000
# Single precision's rounding, times the largest eigenvalue of S, must stay well below 1. A trace
# bounds that eigenvalue: for K that of C K, and for the preconditioner that of W K.
_LARGEST_TRACE_FOR_SINGLE, _LARGEST_TRACE_FOR_SINGLE_FACTORS = 1e8, 1e6

# Far from the optimum of a small λ, W is large on every row, so CG is slow and its step is poor.
# From β = 0 the steps therefore aim at a larger λ, at which W·K averages this, and lower it by
# this factor each time. That saves up to half of the products.
_FIRST_CURVATURE, _LAMBDA_FACTOR = 1, 3
_STRETCH = 1.3  # from one trial length to the next; so near its minimum the objective is flat
_WORTH_STRETCHING = 1e-6  # a smaller share of the objective may be single precision's rounding

# New pivots cost about six products. They are drawn once so many have gone into Newton steps
# beyond the three that good pivots would need too.
_COST_OF_PIVOTS, _USUAL_CG_STEPS = 6, 3
_LEAST_RANK = 16  # the largest eigenvalues do the most harm, whatever the memory
_LARGEST_RANK = 4000  # its factor takes a second
_ROWS_OF_A_CHEAP_PRODUCT = 2000  # with explicit features, as if K had no more columns than this
_MAX_CG_STEPS = 400  # a usual Newton step takes under 30
# Past this value of W·K, rounding leaves four digits of the I in S, or none. CG then ends in a few
# steps, if K has low rank, or never.
_ILL_CONDITIONED, _FEW_CG_STEPS = 1e-4 / EPSILON, 25


class NewtonCG:
    """``solver="cg"``. The preconditioner and the stored part of K serve a whole path of λ."""

    def __init__(self, gram: Gram, fit_intercept: bool, n_columns: int, memory: float) -> None:
        self._gram, self._fit_intercept, self._n_columns = gram, fit_intercept, n_columns
        n = gram.shape[0]
        self._stored: Triangle | None = None
        self._preconditioner: Preconditioner | None = None
        self._last_cg_steps, self._extra_cg_steps = _USUAL_CG_STEPS, 0
        self._share = 1.0  # of C, at which the next step aims
        self._memory = for_a_store(memory, gram.X) - _WORKING_ARRAYS * 8 * n * n_columns
        self._rank = self._balanced_rank()
        # The factors get this much, or a quarter of what the store leaves.
        self._reserved = min(8 * n * self._rank, memory / 4)

    def solve(self, loss: LogLoss, stopping: Stopping, start: Point) -> Solution:
        self._store_K(loss)
        self._share = 1.0 if start.beta.any() else self._first_share(loss, start)
        extra_steps = int(start.beta.size <= _MOST_FOR_AN_EXTRA_STEP)
        rule = StoppingRule(stopping, self._gram.diagonal, extra_steps)
        step = partial(self.step, rule)
        exactly = self._stored.multiply_exactly if self._stored else None
        return certified_newton(self.times_K, step, loss, self._fit_intercept, start, rule, exactly)

    def step(
        self, rule: StoppingRule, loss: LogLoss, beta: np.ndarray, scores: np.ndarray, u: np.ndarray
    ) -> Point:
        if self._share < 1:
            loss = loss.times(self._share)
            u, self._share = beta - loss.residual(scores), _LAMBDA_FACTOR * self._share
        d = self._solve_system(rule, loss.curvature(scores, u), u)
        return _stretched(loss, beta, scores, d)

    def times_K(self, V: np.ndarray) -> np.ndarray:
        return (self._stored or self._gram).multiply(V)

    def _first_share(self, loss: LogLoss, start: Point) -> float:
        W = loss.curvature(start.K_beta + start.bias)
        if self._is_ill_conditioned(W):  # the first step will tell whether there is any hope
            return 1.0
        return _FIRST_CURVATURE / max(self._trace(W) / len(start.beta), _FIRST_CURVATURE)

    def _solve_system(self, rule: StoppingRule, W: Curvature, u: np.ndarray) -> Point:
        is_ill_conditioned = self._is_ill_conditioned(W)
        woodbury = self._preconditioner_for(W).inverse(W)
        project = _projection(W) if self._fit_intercept else lambda v: 0.0
        # The step, and the direction W½ p. Keeping their products with K saves one at the end.
        d = Point(np.zeros(u.shape), np.zeros(u.shape), np.zeros(self._n_columns))
        direction, K_direction = np.zeros(u.shape), np.zeros(u.shape)

        def times_S(p: np.ndarray) -> np.ndarray:
            nonlocal direction, K_direction
            direction = W.root(p)
            K_direction = self.times_K(direction)
            return p + W.root_transposed(K_direction)  # (7.5)

        def precondition(e: np.ndarray) -> np.ndarray:
            d.bias[:] += project(e)
            result = woodbury(e)
            project(result)
            return result

        iterates = conjugate_gradients(times_S, W.solve_root(-u), precondition)
        errors, reduction = [], _reduction(rule)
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
        if min(errors[:2]) < 1e-6 * errors[0]:  # the factors hold all of K, so any λ is easy
            self._share = 1.0
        self._last_cg_steps = len(errors) - 1
        self._extra_cg_steps += max(self._last_cg_steps - _USUAL_CG_STEPS, 0)
        return d

    def _preconditioner_for(self, W: Curvature) -> Preconditioner:
        """The last one, unless CG has become slow or needs more digits."""
        dtype = np.float32 if self._trace(W) < _LARGEST_TRACE_FOR_SINGLE_FACTORS else np.float64
        is_quick = self._extra_cg_steps < _COST_OF_PIVOTS
        if self._preconditioner and is_quick and dtype in (np.float32, self._preconditioner.dtype):
            return self._preconditioner
        self._preconditioner, self._extra_cg_steps = None, 0  # makes room for the new one
        gram, stored = self._gram, self._stored
        room = max(self._reserved, (self._memory - stored.nbytes) / 4 if stored else 0)
        affordable = max(int(room / gram.shape[0] / np.dtype(dtype).itemsize), _LEAST_RANK)
        self._rank = math.isqrt(self._rank * self._balanced_rank())  # halfway, or it would swing
        rank = min(self._rank, affordable, largest_system(_LARGEST_RANK))
        rows_of_K = stored.rows if stored else None
        self._preconditioner = Preconditioner(gram, rows_of_K, W, rank, self._fit_intercept, dtype)
        return self._preconditioner

    def _balanced_rank(self) -> int:
        """The M at which forming UᵀU, for N M², takes about half as long as the last CG run.

        A product costs about N² (k + 5), where the 5 is for reading K.
        """
        n = self._gram.shape[0]
        n = min(n, _ROWS_OF_A_CHEAP_PRODUCT) if self._gram.has_cheap_products else n
        n_products = max(self._last_cg_steps, _USUAL_CG_STEPS)
        return math.isqrt(n_products * n * (self._n_columns + 5) // 2)

    def _is_ill_conditioned(self, W: Curvature) -> bool:
        return (W.diagonal * self._gram.diagonal[:, None]).max() > _ILL_CONDITIONED

    def _trace(self, W: Curvature) -> float:
        """That of W K."""
        return float((self._gram.diagonal @ W.diagonal).sum())

    def _store_K(self, loss: LogLoss) -> None:
        """In single precision if that will do: it halves the memory and the time of a product."""
        gram = self._gram
        if gram.has_cheap_products:
            return
        single = gram.allows_single_precision and gram.shape[0] > _MOST_ROWS_IN_DOUBLE
        single = single and loss.C[:, 0] @ gram.diagonal < _LARGEST_TRACE_FOR_SINGLE
        dtype = np.float32 if single else np.float64
        if self._stored is None or self._stored.dtype is not dtype:
            self._stored = Triangle(gram, self._memory - self._reserved, dtype)


def _reduction(rule: StoppingRule) -> float:
    """The share of |e|² that CG may leave. A digit of |e| is enough far from the optimum.

    Near it Newton's method can square the gap, so CG aims at that, or at a third of tol.
    """
    if rule.converged:  # the step beyond tol
        return 1e-4
    return min(max(rule.gap, rule.tol / 3 / max(rule.gap, TINY)), 1e-2)


def _projection(W: Curvature) -> Callable[[np.ndarray], np.ndarray]:
    """The function that takes ``W½ 1 b`` out of v in place, so that ``Σ W½ v = 0``, and gives b."""
    summed = W.summed()
    solve = positive_solver(pinned(summed, np.arange(len(summed))))

    def project(v: np.ndarray) -> np.ndarray:
        b = solve(np.einsum("nk->k", W.root(v)))
        v -= W.root_transposed(np.broadcast_to(b, v.shape))
        return b

    return project


def _stretched(loss: LogLoss, beta: np.ndarray, scores: np.ndarray, d: Point) -> Point:
    """The best multiple of d, roughly. Where K d is known, a trial costs no product.

    Newton's step stops short in the loss's tail, and overshoots from equal probabilities.
    """
    linear, quadratic = np.vdot(beta, d.K_beta), abs(np.vdot(d.beta, d.K_beta))

    def objective(tau: float) -> float:
        return (
            tau * linear + tau**2 * quadratic / 2 + loss.value(scores + tau * (d.K_beta + d.bias))
        )

    tau, lowest = 1.0, objective(1.0)
    for factor in (_STRETCH, 1 / _STRETCH):
        while (trial := objective(factor * tau)) < lowest - _WORTH_STRETCHING * abs(lowest):
            tau, lowest = factor * tau, trial
    return Point(tau * d.beta, tau * d.K_beta, tau * d.bias)
