"""How good a kernel matrix is for two classes, and the gradient of that in the matrix.

``evidence`` judges it by the Laplace evidence (chapter 9), mixed with leave-one-out if asked, and
``held_out_fit`` by the loss on a fold. The prior covariance is K itself, which is λ = ½: a scale
belongs in the kernel.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ... import losses
from .._common import TINY
from .laplace import Laplace
from .likelihood import LogLoss, best_bias
from .newton import NewtonSystem, Point, newton

_MAX_STEPS = 100  # Newton's method needs about ten from a cold start
# A step that shrinks the gap this much was Newton's in all but name, so its factor is used again.
_GOOD_CONTRACTION = 0.25
_LEAST_KEPT = 1e-4  # of 1 − φWv in `_OneStep`; single precision has three digits of it left there


class Start(NamedTuple):
    """All that a warm start needs of an ``Evidence``."""

    beta: np.ndarray
    bias: float


class Evidence(NamedTuple):
    value: float
    """The log marginal likelihood."""
    gradient: np.ndarray
    """G (N, N), symmetric and in the precision of K: ``∂value/∂θ = Σ G · ∂K/∂θ``."""
    beta: np.ndarray
    """The mode (N,)."""
    bias: float
    scores: np.ndarray
    """``K β + b`` (N,)."""
    held_out_loss: float
    """The summed log loss of approximate leave-one-out."""


def evidence(
    K: np.ndarray,
    labels: np.ndarray,
    weight: np.ndarray | None = None,
    *,
    count: np.ndarray | None = None,
    fit_intercept: bool = True,
    start: Evidence | Start | None = None,
    tol: float = 1e-4,
    held_out_share: float = 0.0,
) -> Evidence:
    """Find the mode, and differentiate through it (Theorem 9.3; R&W, algorithm 5.1).

    K (N, N) may be in single precision. ``labels`` (N,) are 0 or 1, and ``weight`` (N,) is
    positive. Leave-one-out takes one of a row's ``count`` (N,) observations, by default one unit
    of its weight. ``start`` is the result for the same rows and a nearby kernel. ``tol`` bounds
    the duality gap at the mode, in nats. With a ``held_out_share`` ρ, the gradient is that of
    ``(1 − ρ) value − ρ held_out_loss``.
    """
    loss = LogLoss(labels.astype(int), 2, np.ones(len(K)) if weight is None else weight)
    beta, K_beta, bias = _mode(K, loss, fit_intercept, start, tol)
    scores = K_beta + bias
    curvature = loss.curvature(scores)
    laplace = Laplace(K, curvature, fit_intercept)
    penalty = float(np.vdot(beta, K_beta)) / 2
    value = laplace.log_volume(lam=0.5) - penalty - loss.value(scores)  # (9.4)

    # The mode moves by W⁻¹ R (∂K) β, and −½ ln det S feels that through ∂W/∂s = W (1 − 2p).
    R, W = laplace.R(), curvature.diagonal[:, 0]
    variance = np.clip((1 - R.diagonal() / W) / W, 0, _largest_variance(K, W))
    by_mode = variance * (losses.theta(scores[:, 0]) - 0.5)  # chapter 9's t, over W
    held_out = _OneStep(loss, scores, W, variance, loss.C[:, 0] if count is None else count)
    if held_out_share:
        direct, held_out_by_mode = held_out.gradient(R)
        by_mode += held_out_share * (held_out_by_mode - by_mode)
    implicit = _times(R, by_mode)
    if held_out_share:
        R *= 1 - held_out_share
        direct *= 2 * held_out_share
        R += direct
    # (9.5), in R's place: G = ½ (ββᵀ − R), plus the symmetric part of implicit βᵀ.
    pair = np.column_stack([beta, (1 - held_out_share) * beta[:, 0] / 2 + implicit]).astype(K.dtype)
    R -= pair @ pair[:, ::-1].T
    R *= -0.5
    return Evidence(value, R, beta[:, 0], float(bias[0]), scores[:, 0], held_out.loss)


def _largest_variance(K: np.ndarray, W: np.ndarray) -> float:
    """A bound on any score's variance, for rows whose W is so small that rounding hides theirs."""
    return 4 * float(K.diagonal().max()) + 1 / W.sum()


class HeldOutFit(NamedTuple):
    gain: float
    """The summed held-out loss of the best constant for the training rows, less that of the fit."""
    factors: np.ndarray
    """F (N, 2): the gain changes by ``F[:, 0]ᵀ dK F[:, 1]``."""
    start: Start


def held_out_fit(
    K: np.ndarray,
    labels: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    start: Start | None,
    tol: float,
) -> HeldOutFit:
    """Fit the rows with the weights ``train`` (N,), and score them with the weights ``test`` (N,).

    The other arguments are as in ``evidence``.
    """
    fitted, scored = np.flatnonzero(train), np.flatnonzero(test)
    loss = LogLoss(labels[fitted], 2, train[fitted])
    held_out = LogLoss(labels[scored], 2, test[scored])
    columns = K[:, fitted]
    own, across = columns[fitted], columns[scored]
    beta, K_beta, bias = _mode(own, loss, True, start, tol)
    scores = _times(across, beta) + bias
    constant = np.zeros_like(scores) + best_bias(loss, np.zeros_like(beta), bias)

    # K moves the held-out scores directly, and through β and the bias. Newton's system says how
    # those two move, and since it is symmetric, one solve serves every change in K.
    residual, curvature = held_out.residual(scores), loss.curvature(K_beta + bias)
    for_beta, for_bias = curvature.times(_times(across.T, residual)), residual.sum(keepdims=True)
    through_mode = NewtonSystem(own, curvature, True).solve(-for_bias / len(beta), -for_beta)[0]
    factors = np.zeros((len(K), 2))
    factors[fitted] = np.column_stack([-through_mode, beta])
    factors[scored, 0] += residual[:, 0]
    gain = held_out.value(constant) - held_out.value(scores)
    return HeldOutFit(gain, factors, Start(beta[:, 0], float(bias[0])))


def _mode(
    K: np.ndarray, loss: LogLoss, fit_intercept: bool, start: Evidence | Start | None, tol: float
) -> Point:
    """Newton's method, with each factor kept for as long as it shrinks the gap quickly."""
    point = Point.zero(loss)
    if start is not None:
        beta = start.beta[:, None]
        point = Point(beta, _times(K, beta), np.array([start.bias]))
    gaps: list[float] = []
    system: NewtonSystem | None = None
    is_new = False

    def step(loss: LogLoss, beta: np.ndarray, scores: np.ndarray, u: np.ndarray) -> Point:
        nonlocal system, is_new
        is_new = system is None or gaps[-1] > _GOOD_CONTRACTION * gaps[-2]
        if system is None or is_new:
            system = NewtonSystem(K, loss.curvature(scores, u), fit_intercept)
        d, d_bias = system.solve(beta, u)
        return Point(d, _times(K, d), d_bias)

    def should_stop(beta: np.ndarray, objective: float, find_gap: Callable[[], float]) -> bool:
        gaps.append(gap := find_gap())
        at_rounding = is_new and gaps[-2] <= gap < 1  # even a new factor gained nothing
        reached = gap <= (TINY if system is None else tol)  # take a step if there is one
        return reached or at_rounding or len(gaps) > _MAX_STEPS

    return newton(partial(_times, K), step, loss, fit_intercept, point, should_stop)


class _OneStep:
    """The leave-one-out log loss of (7.9), as a differentiable function of K.

    It takes the mode's ``scores`` (N, 1), curvature W (N,), variances v (N,) and counts (N,). A row
    may count as several observations, of which one is left out. Leaving out the share φ of a row
    moves its score by ``−r h``, where ``h = φ v / (1 − φ W v)``.
    """

    def __init__(
        self,
        loss: LogLoss,
        scores: np.ndarray,
        W: np.ndarray,
        variance: np.ndarray,
        count: np.ndarray,
    ) -> None:
        self._W, self._variance, self._scores = W, variance, scores[:, 0]
        self._residual, self._share = loss.residual(scores)[:, 0], np.minimum(1 / count, 1)
        self._kept = np.maximum(1 - self._share * W * variance, _LEAST_KEPT)
        self._h = self._share * variance / self._kept
        moved = (self._scores - self._residual * self._h)[:, None]
        self.loss, self._moved_residual = loss.value(moved), loss.residual(moved)[:, 0]

    def gradient(self, R: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """T (N, N) and m (N,) such that the loss changes by ``Σ T · dK − mᵀ R dK β``.

        The first term is that of the variances, which change by ``W⁻¹ R dK R W⁻¹`` at a fixed W.
        The second is that of the mode, which moves by ``W⁻¹ R dK β`` and changes r and W.
        """
        W, h, pushed = self._W, self._h, self._moved_residual * self._residual
        by_variance = pushed * self._share / self._kept**2  # both residuals have the label's sign
        scaled = R * (np.sqrt(by_variance) / W).astype(R.dtype)
        T = scaled @ scaled.T
        # A larger W[n] lowers the variance of row m by Σ[m, n]², where Σ = W⁻¹ − W⁻¹ R W⁻¹.
        own = R.diagonal() / W
        from_others = np.maximum(T.diagonal() - by_variance * own**2, 0) / W**2
        by_W = pushed * h**2 - by_variance * self._variance**2 - from_others
        by_score = self._moved_residual * (1 + W * h) / W
        return T, by_score - by_W * (1 - 2 * losses.theta(self._scores))


def _times(matrix: np.ndarray, V: np.ndarray) -> np.ndarray:
    """A product that leaves the matrix in its own precision."""
    return (matrix @ V.astype(matrix.dtype)).astype(float)
