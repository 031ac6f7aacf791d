"""The Laplace evidence of a kernel matrix for two classes, and its gradient in that matrix.

The prior covariance is K itself, which is λ = ½: a scale belongs in the kernel.
"""

from typing import NamedTuple

import numpy as np

from ... import losses
from .._common import TINY
from .laplace import Laplace
from .likelihood import LogLoss
from .one_step import OneStep
from .search import backtrack, best_bias

_MAX_STEPS = 100  # Newton's method needs about ten from a cold start
# A step that shrinks the gap this much was Newton's in all but name, so its factor is used again.
_GOOD_CONTRACTION = 0.25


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
    """Find the mode, and differentiate through it (Rasmussen and Williams, algorithm 5.1).

    K (N, N) may be in single precision. ``labels`` (N,) are 0 or 1, and ``weight`` (N,) is
    positive. Leave-one-out takes one of a row's ``count`` (N,) observations, by default one unit
    of its weight. ``start`` is the result for the same rows and a nearby kernel. ``tol`` bounds
    the duality gap at the mode, in nats. With a ``held_out_share`` ρ, the gradient is that of
    ``(1 − ρ) value − ρ held_out_loss``.
    """
    loss = LogLoss(labels.astype(int), 2, np.ones(len(K)) if weight is None else weight)
    beta, K_beta, bias = mode(K, loss, fit_intercept, start, tol)
    scores = K_beta + bias
    curvature = loss.curvature(scores)
    laplace = Laplace(K, curvature, fit_intercept)
    value = laplace.log_volume(lam=0.5) - float(np.vdot(beta, K_beta)) / 2 - loss.value(scores)

    # The mode moves by W⁻¹ P (∂K) β, and −½ ln det B feels that through ∂W/∂s = W (1 − 2p).
    P, W = laplace.precision(), curvature.diagonal[:, 0]
    variance = np.clip((1 - P.diagonal() / W) / W, 0, _largest_variance(K, W))
    by_mode = variance * (losses.theta(scores[:, 0]) - 0.5)
    held_out = OneStep(loss, scores, W, variance, loss.C[:, 0] if count is None else count)
    if held_out_share:
        direct, held_out_by_mode = held_out.gradient(P)
        by_mode += held_out_share * (held_out_by_mode - by_mode)
    implicit = times(P, by_mode)
    if held_out_share:
        P *= 1 - held_out_share
        direct *= 2 * held_out_share
        P += direct
    # G = ½ (ββᵀ − P), equation 5.22, plus the symmetric part of implicit βᵀ, equation 5.24.
    pair = np.column_stack([beta, (1 - held_out_share) * beta[:, 0] / 2 + implicit]).astype(K.dtype)
    P -= pair @ pair[:, ::-1].T
    P *= -0.5
    return Evidence(value, P, beta[:, 0], float(bias[0]), scores[:, 0], held_out.loss)


def _largest_variance(K: np.ndarray, W: np.ndarray) -> float:
    """A bound on any score's variance, for rows whose W is so small that rounding hides theirs."""
    return 4 * float(K.diagonal().max()) + 1 / W.sum()


def times(matrix: np.ndarray, V: np.ndarray) -> np.ndarray:
    """A product that leaves the matrix in its own precision."""
    return (matrix @ V.astype(matrix.dtype)).astype(float)


def mode(
    K: np.ndarray, loss: LogLoss, fit_intercept: bool, start: Evidence | Start | None, tol: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """β, Kβ and the bias, by Newton's method with each factor kept for as long as it serves."""
    beta, K_beta, bias = np.zeros(loss.shape), np.zeros(loss.shape), np.zeros(1)
    if start is not None:
        beta, bias = start.beta[:, None], np.array([start.bias])
        K_beta = times(K, beta)
    laplace, previous, fresh = None, np.inf, False
    for _ in range(_MAX_STEPS):
        if fit_intercept:
            bias = best_bias(loss, K_beta, bias)
        scores = K_beta + bias
        mismatch = loss.residual(scores) - beta
        gap = abs(float(np.vdot(mismatch, times(K, mismatch)))) / 2
        at_rounding = fresh and previous <= gap < 1 and laplace is not None
        if (gap <= tol and laplace is not None) or gap <= TINY or at_rounding:
            break
        fresh = laplace is None or gap > _GOOD_CONTRACTION * previous
        if laplace is None or fresh:
            laplace = Laplace(K, loss.curvature(scores, mismatch), fit_intercept)
        step, bias_step = laplace.newton_step(beta, mismatch)
        K_step, previous = times(K, step), gap
        penalty = np.vdot(beta, K_step), abs(np.vdot(step, K_step))
        length = backtrack(loss, scores, K_step + bias_step, *penalty)
        beta, K_beta = beta + length * step, K_beta + length * K_step
        bias = bias + length * bias_step
    return beta, K_beta, bias
