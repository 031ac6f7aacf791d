"""The leave-one-out log loss for two classes, without N fits.

1. One Newton step from the full fit lowers the margin of a left-out row by ``|r| v``, where v is
   the variance of its score without the row. That is (7.9).
2. One step is enough while W changes little. At a small λ a few rows move far and carry most of
   the loss, and it can be wrong several times over. Those rows are refitted.

Both need Σ (N, N), the covariance of the training scores in the Laplace approximation.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import expit

from ... import losses
from ..._gram import Gram
from ..._threads import checkpoint
from .._cholesky import forgiving_cholesky, whiten_rows
from ..pivoted_cholesky import PivotedCholesky
from .likelihood import ARMIJO, Curvature, LogLoss, penalized, with_ones

# Σ loses as many digits as W·K has zeros. This leaves eight, and is too little to move a score.
_LEAST_CURVATURE = 1e-8
_MOST_CURVATURE_FOR_SINGLE = 1e4  # of W·K; single precision then still has three digits
# K's factor grows until the degrees of freedom that it leaves out are this share of its rank. The
# diagonal stands in for them, and the leave-one-out loss then errs by a few parts in a thousand.
_SHARE_LEFT_OUT = 0.1
# Up to here a complete factor takes milliseconds, and no random pivot affects the result.
_MOST_ROWS_AT_FULL_RANK = 600

_SAFE_MOVE = 0.25  # a move this short changes a row's curvature by about a quarter
_SHARE_WORTH_A_REFIT = 0.001  # a row that can change the loss by this share is always refitted
_MOST_REFITS = 144  # beyond this, a sample of the rows stands for them all
_ACTIVE_SET_SIZES = (24, 64, 160, 400)  # the last takes milliseconds for each Newton step
_NEGLIGIBLE = 0.01  # the error, relative to its move, that the other rows may leave in a score
_CAUTION = 100  # a round that doubled the move must leave fifty times less than that
_LAST_STEP = 0.1  # convergence is quadratic, so the next would move no score by more than 0.01
_MAX_STEPS = 60  # in the loss's exponential tail a step gains one unit of score


class Fit(NamedTuple):
    """The fit to all rows. Each array is (N,)."""

    sign: np.ndarray
    C: np.ndarray
    scores: np.ndarray
    residual: np.ndarray
    W: np.ndarray


class LeaveOneOut:
    """Serves a path of λ on one kernel matrix. ``largest_C`` is that of its smallest λ."""

    def __init__(self, gram: Gram, fit_intercept: bool, largest_C: float) -> None:
        self._fit_intercept, self._scale = fit_intercept, gram.diagonal.mean() or 1.0
        is_large = gram.shape[0] > _MOST_ROWS_AT_FULL_RANK
        single = is_large and largest_C / 4 * gram.diagonal.max() <= _MOST_CURVATURE_FOR_SINGLE
        self._share_left_out = _SHARE_LEFT_OUT if is_large else 0.0
        self.factor = PivotedCholesky(gram, gram.shape[0], np.float32 if single else np.float64)

    def summed_loss(self, loss: LogLoss, scores: np.ndarray, weight: np.ndarray) -> float:
        """From the fit's ``scores`` (N, 1), with each row's loss times its ``weight`` (N,)."""
        least = _LEAST_CURVATURE * np.minimum(1 / self._scale, loss.C)
        W = np.maximum(loss.curvature(scores).diagonal, least)[:, 0]
        fit = Fit(loss.sign[:, 0], loss.C[:, 0], scores[:, 0], loss.residual(scores)[:, 0], W)
        covariance = self.covariance(W)

        move = np.abs(fit.residual * covariance.held_out)
        margin = fit.sign * fit.scores - move  # (7.9)
        one_step = weight * losses.logistic(margin)

        # How much the loss would change if the move were longer by up to a half.
        longer = move * np.minimum(move / 4, 0.5)
        possible_error = (weight * losses.logistic(margin - longer) - one_step) * (
            move > _SAFE_MOVE
        )
        rows, chance = _sample(possible_error, _SHARE_WORTH_A_REFIT * one_step.sum())
        if not len(rows):
            return float(one_step.sum())
        refitted = fit.sign[rows] * _refitted_scores(fit, covariance, rows)
        correction = weight[rows] * losses.logistic(refitted) - one_step[rows]
        return float(one_step.sum() + np.sum(correction / chance))

    def covariance(self, W: np.ndarray) -> "ScoreCovariance":
        """Σ for the curvature W (N,), from a factor of K that has grown as far as W asks."""
        factor = self.factor
        # Weighting the pivots by W spends none on rows of which the model is sure.
        while (left_out := W * factor.E_diagonal).any():
            degrees_of_freedom = np.sum(left_out / (1 + left_out))
            if factor.rank and degrees_of_freedom <= self._share_left_out * factor.rank:
                break
            factor.add_pivots(left_out)
        return ScoreCovariance(factor.L, factor.E_diagonal, W, self._fit_intercept)


def bytes_needed(n_rows: int) -> int:
    """The kernel's factor, the covariance and the solver's own triangle, at full rank."""
    return 20 * n_rows**2


class ScoreCovariance:
    """``Σ = F Fᵀ + diag(own)`` for ``K = L Lᵀ + diag(E)``, bias included, in time ``N rank²``.

    A row's E acts as noise on its label, which lowers its curvature.
    """

    held_out: np.ndarray
    """The variance (N,) of each score without its own row: ``Σ[n, n] / (1 − W[n] Σ[n, n])``."""

    def __init__(self, L: np.ndarray, E: np.ndarray, W: np.ndarray, fit_intercept: bool) -> None:
        share = 1 / (1 + W * E)
        lowered, Z = W * share, with_ones(L, fit_intercept)
        hessian = Curvature(lowered[:, None].astype(L.dtype)).hessian(Z)
        self._F = whiten_rows(Z, forgiving_cholesky(penalized(hessian, 1, fit_intercept)))
        variance = np.einsum("ij,ij->i", self._F, self._F, dtype=float)
        self._F *= share[:, None].astype(L.dtype)
        self._own = share * E
        # The denominator is positive, unless rounding error has swallowed it.
        self.held_out = E + variance / np.maximum(1 - lowered * variance, np.finfo(L.dtype).eps)

    def times(self, V: np.ndarray) -> np.ndarray:
        """``V Σ`` for V (M, N)."""
        used = np.flatnonzero(V.any(axis=0))
        return V[:, used].astype(self._F.dtype) @ self._F[used] @ self._F.T + V * self._own

    def block(self, rows: np.ndarray) -> np.ndarray:
        """``Σ[rows][:, rows]``."""
        F = self._F[rows]
        return F @ F.T + np.diag(self._own[rows])


def _sample(size: np.ndarray, unit: float) -> tuple[np.ndarray, np.ndarray]:
    """Positions drawn with chance ``min(size / unit, 1)``, and those chances.

    The draw is systematic along the sorted sizes, so it does not depend on the order of the rows.
    """
    order = np.argsort(-size)
    order = order[size[order] > 0]
    while (chance := np.minimum(size[order] / unit, 1)).sum() > _MOST_REFITS:
        unit *= 1.1
    drawn = np.diff(np.floor(np.cumsum(chance) + 0.5), prepend=0) > 0
    return order[drawn], chance[drawn]


def _refitted_scores(fit: Fit, covariance: ScoreCovariance, rows: np.ndarray) -> np.ndarray:
    """The score (M,) of each of ``rows`` (M,) when it alone is left out.

    Taking out a row moves the scores by ``δ = Σ g``, where

        g = r(s + δ) − r(s) + W δ,      with r(s + δ) = 0 on the row that is left out.

    So g is what the quadratic approximation of each row's loss misses. One Newton step keeps it on
    the left-out row alone. Here it is kept on an active set of the rows where it matters most,
    which grows until the rest are negligible.
    """
    each = np.arange(len(rows))
    g = np.zeros((len(rows), len(fit.scores)))
    g[each, rows] = -fit.residual[rows] * (1 + fit.W[rows] * covariance.held_out[rows])
    moves, unsettled = covariance.times(g), each
    before = moves[each, rows]
    for size in _ACTIVE_SET_SIZES:
        still = []
        for i in unsettled:
            checkpoint()
            row, move = rows[i], moves[i]
            residual = fit.C * fit.sign * expit(-fit.sign * (fit.scores + move))
            # To first order, each row's g moves the left-out score by this, over its residual.
            effect = np.abs(move * (residual - fit.residual + fit.W * move))
            effect[g[i] != 0] = 0
            # The first order understates it where the last round changed the answer greatly.
            caution = 1 + _CAUTION * abs(move[row] - before[i]) / abs(move[row])
            before[i] = move[row]
            if caution * effect.sum() > _NEGLIGIBLE * abs(fit.residual[row] * move[row]):
                effect[g[i] != 0] = np.inf
                active = np.argsort(-effect)[:size]
                part = Fit(*(values[active] for values in fit))
                kept = part._replace(C=np.where(active == row, 0, part.C))
                g[i, active] = _solve_for_g(kept, covariance.block(active), g[i, active])
                still.append(i)
        if not still:
            break
        unsettled = np.array(still)
        moves[unsettled] = covariance.times(g[unsettled])
    return fit.scores[rows] + moves[each, rows]


def _solve_for_g(fit: Fit, covariance: np.ndarray, g: np.ndarray) -> np.ndarray:
    """Newton's method for g on a few rows, from the given g or from zero, whichever is better."""

    def objective(g: np.ndarray, move: np.ndarray) -> float:
        loss = fit.C @ np.logaddexp(0, -fit.sign * (fit.scores + move))
        return loss + move @ (fit.residual + (g - fit.W * move) / 2)

    move = covariance @ g
    value, g, move = min(
        ((objective(t * g, t * move), t * g, t * move) for t in (1, 0.75, 0.5, 0)),
        key=lambda candidate: candidate[0],
    )
    for _ in range(_MAX_STEPS):
        wrong = expit(-fit.sign * (fit.scores + move))
        error = fit.C * fit.sign * wrong - fit.residual + fit.W * move - g
        system = covariance * (fit.C * wrong * (1 - wrong) - fit.W)
        system.flat[:: len(g) + 1] += 1
        step = lapack.dgesv(system.T, error, overwrite_a=True)[2]
        change = covariance @ step
        gain = change @ error
        for tau in 0.5 ** np.arange(30):
            new = objective(g + tau * step, move + tau * change)
            if new <= value - ARMIJO * tau * abs(gain):
                break
        else:
            return g
        value, g, move = new, g + tau * step, move + tau * change
        if np.abs(change).max() <= _LAST_STEP:
            break
    return g
