"""``plain.fit_klr``, with weights, several classes, and a duality gap that survives rounding.

``newton`` is the loop of Algorithm 5.1, and ``NewtonSystem`` solves for its step with a Cholesky
factor. ``newton_cg.py`` and ``first_order.py`` run the same loop with other steps. The notation is
in ``klr/__init__.py``.
"""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from ..._budget import require_memory
from ..._gram import Gram
from ..._threads import checkpoint
from .._cholesky import forgiving_cholesky, inverse, solver_from
from .._common import HOPELESS_NOISE, TINY, WORST_SCORE_NOISE, Stopping, score_noise
from ..conjugate_gradients import Product
from .likelihood import ARMIJO, HALVINGS, ROUNDING, Curvature, LogLoss, best_bias, pinned

MAX_ITER = 500  # Newton's method needs under 60, even at λ = 1e-10


class Point(NamedTuple):
    """A model, or the step from one to another."""

    beta: np.ndarray
    """(N, k)"""
    K_beta: np.ndarray
    """(N, k)"""
    bias: np.ndarray
    """(k,)"""

    @classmethod
    def zero(cls, loss: LogLoss) -> "Point":
        return cls(np.zeros(loss.shape), np.zeros(loss.shape), np.zeros(loss.n_columns))


class Solution(NamedTuple):
    point: Point
    history: list[float]
    """The objective at the start and after each iteration."""
    gap: float
    """The duality gap, relative to the objective."""
    converged: bool


Step = Callable[[LogLoss, np.ndarray, np.ndarray, np.ndarray], Point]
"""From the loss, β, the scores and u to the step d."""


def newton(
    times_K: Product,
    step: Step,
    loss: LogLoss,
    fit_intercept: bool,
    start: Point,
    should_stop: Callable[[np.ndarray, float, Callable[[], float]], bool],
) -> Point:
    """Take steps from ``start`` until ``should_stop(β, objective, gap)``; ``gap`` is a function."""
    beta, K_beta, bias = start
    while True:
        checkpoint()
        if fit_intercept:
            bias = best_bias(loss, K_beta, bias)  # then Σr = 0, which the gap needs
        scores = K_beta + bias
        u = beta - loss.residual(scores)  # r is (5.4)
        objective = float(np.vdot(beta, K_beta)) / 2 + loss.value(scores)  # (5.2)
        if should_stop(beta, objective, partial(duality_gap, times_K, u)):
            return Point(beta, K_beta, bias)

        d = step(loss, beta, scores, u)  # (5.7)
        tau = backtrack(loss, beta, scores, d)
        if tau > 0:
            beta, K_beta, bias = beta + tau * d.beta, K_beta + tau * d.K_beta, bias + tau * d.bias


def duality_gap(times_K: Product, u: np.ndarray) -> float:
    return abs(float(np.vdot(u, times_K(u)))) / 2  # (7.8)


class DenseNewton:
    """``solver="newton"``: K is stored whole, and each step factors S."""

    def __init__(self, gram: Gram, fit_intercept: bool, n_columns: int, memory: float) -> None:
        what = f"solver='newton' on {gram.shape[0]:,} rows"
        require_memory(bytes_needed(gram.shape[0], n_columns), memory, what, "Use solver='cg'")
        self._K, self._fit_intercept = gram.whole(), fit_intercept

    def solve(self, loss: LogLoss, stopping: Stopping, start: Point) -> Solution:
        # Convergence is quadratic, so one step beyond tol doubles the digits.
        rule = StoppingRule(stopping, self._K.diagonal(), extra_steps=1)
        return certified_newton(self._K.dot, self.step, loss, self._fit_intercept, start, rule)

    def step(self, loss: LogLoss, beta: np.ndarray, scores: np.ndarray, u: np.ndarray) -> Point:
        system = NewtonSystem(self._K, loss.curvature(scores, u), self._fit_intercept)
        d, d_bias = system.solve(beta, u)  # (5.8)
        return Point(d, self._K @ d, d_bias)


class Factor:
    """``L Lᵀ = S = I + W½ K W½`` for K (N, N) and a diagonal W (N,), in the precision of K.

    S has no eigenvalue below 1, so K may be singular (Proposition 5.4). Everything else is
    written with ``R = W½ S⁻¹ W½ = (K + W⁻¹)⁻¹``, which chapter 9 uses too.
    """

    def __init__(self, K: np.ndarray, W: np.ndarray) -> None:
        self.root_W = np.sqrt(W)[:, None]
        root_W = self.root_W.astype(K.dtype)
        S = K * root_W
        S *= root_W.T
        S.flat[:: len(S) + 1] += 1
        self.L = forgiving_cholesky(S)

    def times_R(self, V: np.ndarray) -> np.ndarray:
        """``R V`` for V (N, M)."""
        return self.root_W * solver_from(self.L)(self.root_W * V)

    def R(self) -> np.ndarray:
        """R (N, N) as a new array."""
        R, root_W = inverse(self.L), self.root_W.astype(self.L.dtype)
        R *= root_W
        R *= root_W.T
        return R


class NewtonSystem:
    """Newton's system (5.7) with a bias (Exercise 5.8), factored:

        (I + WK) d + W d_bias = −u,      Σ (β + d) = 0.

    Two classes need one ``Factor``. With more, ``W = D − C p pᵀ`` for each row, where
    ``D = diag(C p)``. Each class then has a factor with its own part of D, and one more factor
    couples them (R&W, algorithm 3.3).
    """

    def __init__(self, K: np.ndarray, curvature: Curvature, fit_intercept: bool) -> None:
        self._D, self._fit_intercept = curvature.separable_part, fit_intercept
        self._factors = [Factor(K, own) for own in self._D.T]
        self._coupling: np.ndarray | None = None
        n, k = self._D.shape
        if k > 1:
            summed = reduce(operator.iadd, (factor.R() for factor in self._factors))
            self._coupling = forgiving_cholesky(summed)
        if fit_intercept:
            # R1 (k, N, k), where 1 is what each bias adds to the scores, and the factor of 1ᵀR1.
            # For two classes, R1 is minus chapter 5's e.
            ones = (np.broadcast_to(unit, (n, k)) for unit in np.eye(k))
            self._R_ones = np.array([self._times_R(one) for one in ones])
            self._bias_root = forgiving_cholesky(pinned(self._R_ones.sum(axis=1), np.arange(k)))

    def solve(self, beta: np.ndarray, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """d (N, k) and d_bias (k,). With several classes, each row of β and u sums to zero."""
        # (5.8) as −W½ S⁻¹ W^−½ u (7.5), which loses no digits to a subtraction.
        d = self._times_R(-u / self._D)
        if not self._fit_intercept:
            return d, np.zeros(d.shape[1])
        # A step in the bias adds −R1 d_bias to d, so choose it to make Σ (β + d) = 0 (5.9).
        d_bias = solver_from(self._bias_root)((beta + d).sum(axis=0))
        return d - np.tensordot(d_bias, self._R_ones, 1), d_bias

    def _times_R(self, V: np.ndarray) -> np.ndarray:
        if self._coupling is None:
            return self._factors[0].times_R(V)
        shared = solver_from(self._coupling)(self._by_class(V).sum(axis=1, keepdims=True))
        return self._by_class(V - shared)

    def _by_class(self, V: np.ndarray) -> np.ndarray:
        return np.hstack([factor.times_R(own[:, None]) for factor, own in zip(self._factors, V.T)])


def bytes_needed(n_rows: int, n_columns: int) -> int:
    """K, a factor for each column of scores and its working copy, and those that couple them."""
    return 8 * n_rows**2 * (3 if n_columns == 1 else n_columns + 4)


def backtrack(loss: LogLoss, beta: np.ndarray, scores: np.ndarray, d: Point) -> float:
    """The first τ of 1, ½, ¼, … that meets the Armijo condition, or 0."""
    # The penalty grows by τ βᵀKd + ½ τ² dᵀKd. With Kd in both, and not Kβ, the rounding in Kd
    # cancels between the penalty and the loss.
    linear, quadratic = np.vdot(beta, d.K_beta), abs(np.vdot(d.beta, d.K_beta))
    before, change = loss.value(scores), d.K_beta + d.bias
    slope = min(linear - np.vdot(loss.residual(scores), change), 0.0)
    rounding = ROUNDING * (before + abs(linear))
    for tau in HALVINGS:
        after = tau * linear + tau**2 * quadratic / 2 + loss.value(scores + tau * change)
        if after <= before + ARMIJO * tau * slope + rounding:
            return float(tau)
    return 0.0


def second_derivative(W: Curvature, d: Point) -> float:
    """That of the objective along d (Theorem 5.2)."""
    change = d.K_beta + d.bias
    return float(np.vdot(d.beta, d.K_beta) + np.vdot(change, W.times(change)))


def certified_newton(
    times_K: Product,
    step: Step,
    loss: LogLoss,
    fit_intercept: bool,
    start: Point,
    rule: "StoppingRule",
    exact_times_K: Product | None = None,
) -> Solution:
    """``newton``, with a gap that holds for the model as it will predict.

    The loop's Kβ is a sum of rounded steps. So compute it afresh, and enter the loop again, until
    that takes no step. If ``times_K`` is in single precision, ``exact_times_K`` is in double.
    """
    exact_times_K = exact_times_K or times_K

    def exact(point: Point) -> Point:
        return point._replace(K_beta=exact_times_K(point.beta))

    def exact_step(*arguments: Any) -> Point:
        return exact(step(*arguments))

    point = newton(times_K, step, loss, fit_intercept, start, rule)
    rule.stagnation.reset()  # exact steps may succeed where rounded ones did not
    while True:
        rule.history.pop()  # the loop records this point again
        n_steps = len(rule.history)
        point = newton(times_K, exact_step, loss, fit_intercept, exact(point), rule)
        if len(rule.history) == n_steps + 1:
            return Solution(point, rule.history, rule.gap, rule.converged)


class StoppingRule:
    """Stop ``extra_steps`` after the relative gap reaches ``tol``, or once it never will.

    ``diagonal`` (N,) is that of K. ``max_iter`` serves if ``stopping`` has no limit.
    """

    def __init__(
        self,
        stopping: Stopping,
        diagonal: np.ndarray,
        extra_steps: int = 0,
        max_iter: int = MAX_ITER,
        stagnation: "Stagnation | None" = None,
    ) -> None:
        self._stopping, self._max_iter = stopping, stopping.limit(max_iter)
        self._diagonal, self._extra_steps = diagonal, extra_steps
        self.stagnation = stagnation or Stagnation()
        self.tol = stopping.tol
        self.history: list[float] = []
        self.gap, self.converged, self.is_hopeless = np.inf, False, False

    def __call__(self, beta: np.ndarray, objective: float, gap: Callable[[], float]) -> bool:
        # Always take a step: if K is singular, it picks β = r among the optima (Theorem 5.3).
        fall = self.history[-1] / max(objective, TINY) - 1 if self.history else np.inf
        self.history.append(objective)
        noise = score_noise(beta, self._diagonal)
        self.is_hopeless |= noise > HOPELESS_NOISE
        must_stop = self.is_hopeless or len(self.history) > self._max_iter
        # The gap costs a product with K, so it waits while the objective falls fast. Where K does
        # not fit in memory, as in the job memory-a9a, that saves a fifth of the time.
        if fall > max(10 * self.tol**0.5, 1e-3) and not must_stop:
            self._stopping.report(fall)
            return False

        self.gap = gap() / max(objective, TINY)
        self._stopping.report(self.gap)
        reached = self.gap <= self.tol
        self.converged = reached and objective > 0 and noise <= WORST_SCORE_NOISE
        if self.stagnation.update(objective, self.gap) or must_stop:
            return True
        if not reached:
            return False
        self._extra_steps -= 1
        return self._extra_steps < 0


class Stagnation:
    """Notices when neither the objective nor the gap falls. A sound Newton step lowers one."""

    def __init__(self, max_idle_steps: int = 5) -> None:
        self._max_idle_steps = max_idle_steps
        self.reset()

    def reset(self) -> None:
        self._idle_steps, self._objective, self._gap = 0, np.inf, np.inf

    def update(self, objective: float, gap: float) -> bool:
        """Record a step, and say whether too many in a row have gained nothing."""
        # A fall that rounding could not make, or a tenth off the gap.
        better = objective < self._objective * (1 - 1e-12) or gap < 0.9 * self._gap
        self._idle_steps = 0 if better else self._idle_steps + 1
        self._objective, self._gap = min(self._objective, objective), min(self._gap, gap)
        return self._idle_steps >= self._max_idle_steps
