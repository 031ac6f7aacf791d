"""``plain.descend_klr``, with a bias and a step size that suits the current scores; and SGD.

The gradient in ``w = Σ β z`` is ``Σ u z``, so gradient descent on w moves β along −u. The loop,
with its backtracking and its duality gap, is that of ``newton.py``.
"""

import numpy as np

from ..._budget import require_memory
from ..._gram import Gram
from .._common import Stopping
from .likelihood import LogLoss
from .newton import Point, Solution, Stagnation, StoppingRule, certified_newton, second_derivative

_MAX_IDLE_STEPS = 200  # the gap of these methods zigzags


class GradientDescent:
    name = "gd"
    max_iter = 20_000  # a few seconds on the problems that it suits

    def __init__(self, gram: Gram, fit_intercept: bool, memory: float) -> None:
        what = f"solver={self.name!r} on {gram.shape[0]:,} rows"
        require_memory(8 * gram.shape[0] ** 2, memory, what, "Use solver='cg'")
        self._K, self._fit_intercept = gram.whole(), fit_intercept

    def solve(self, loss: LogLoss, stopping: Stopping, start: Point) -> Solution:
        stagnation = Stagnation(_MAX_IDLE_STEPS)
        rule = StoppingRule(stopping, self._K.diagonal(), 0, self.max_iter, stagnation)
        return certified_newton(self._K.dot, self.step, loss, self._fit_intercept, start, rule)

    def step(self, loss: LogLoss, beta: np.ndarray, scores: np.ndarray, u: np.ndarray) -> Point:
        return self._scaled(loss, scores, u, -u, self._K @ -u)

    def _scaled(
        self, loss: LogLoss, scores: np.ndarray, u: np.ndarray, d: np.ndarray, K_d: np.ndarray
    ) -> Point:
        """Give d the length that is best for the local quadratic (7.6), at most 1."""
        W, d_bias = loss.curvature(scores), np.zeros(loss.n_columns)
        if self._fit_intercept:
            d_bias = -np.average(K_d, axis=0, weights=W.diagonal.sum(axis=1))
        second = second_derivative(W, Point(d, K_d, d_bias))
        tau = min(-np.vdot(u, K_d) / second, 1.0) if second > 0 else 1.0
        return Point(tau * d, tau * K_d, tau * d_bias)


class StochasticDescent(GradientDescent):
    """One iteration visits the rows in random order, and moves each β towards its own residual.

    That move is an unbiased estimate of the gradient whose variance vanishes at the optimum, so
    the step size need not decay.
    """

    name = "sgd"
    max_iter = 2000  # passes, each as slow as ten steps of gradient descent or more

    def __init__(self, gram: Gram, fit_intercept: bool, memory: float, seed: int) -> None:
        super().__init__(gram, fit_intercept, memory)
        self._rng = np.random.default_rng(seed)

    def step(self, loss: LogLoss, beta: np.ndarray, scores: np.ndarray, u: np.ndarray) -> Point:
        # With a bias, the pass works on centred features, so that it cannot shift the scores.
        mean = self._K.mean(axis=0) if self._fit_intercept else np.zeros(len(self._K))
        offset = mean - mean.mean() / 2
        # A row's step suits the curvature that it may meet: at most the loss's largest.
        nearby = 4 * (loss.curvature(scores).diagonal + np.abs(u)).max(axis=1)
        curvature = np.minimum(nearby, loss.C[:, 0] / (4 if loss.n_columns == 1 else 2))
        rate = 1 / (1 + curvature * np.abs(self._K.diagonal() - 2 * offset))
        d, change = np.zeros(loss.shape), np.zeros(loss.shape)
        for n in self._rng.permutation(len(d)):
            row = slice(n, n + 1)
            d[row] = rate[n] * (loss.residual(scores[row] + change[row], row) - beta[row])
            change += (self._K[n] - offset - offset[n])[:, None] * d[n]
        if self._fit_intercept:
            d -= d.mean(axis=0)
        K_d = self._K @ d
        if np.vdot(u, K_d) >= 0:  # an unlucky order can lead uphill
            return super().step(loss, beta, scores, u)
        return self._scaled(loss, scores, u, d, K_d)
