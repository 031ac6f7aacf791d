"""The leave-one-out log loss by one Newton step, as a differentiable function of K.

A row may count as several observations, of which one is left out. Leaving out the share φ of a row
moves its score by ``−r h``, where r is its residual, v the variance of its score, and
``h = φ v / (1 − φ W v)``.
"""

import numpy as np

from ... import losses
from .likelihood import LogLoss

_LEAST_KEPT = 1e-4  # of 1 − φWv; single precision has three digits of it left there


class OneStep:
    """From the mode's ``scores`` (N, 1), curvature W (N,), variances (N,) and counts (N,)."""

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

    def gradient(self, P: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """T (N, N) and m (N,) such that the loss changes by ``Σ T · dK − mᵀ P dK β``.

        The first term is that of the variances, which change by ``W⁻¹ P dK P W⁻¹`` at a fixed W.
        The second is that of the mode, which moves by ``W⁻¹ P dK β`` and changes r and W.
        """
        W, h, pushed = self._W, self._h, self._moved_residual * self._residual
        by_variance = pushed * self._share / self._kept**2  # both residuals have the label's sign
        scaled = P * (np.sqrt(by_variance) / W).astype(P.dtype)
        T = scaled @ scaled.T
        # A larger W[n] lowers the variance of row m by Σ[m, n]², where Σ = W⁻¹ − W⁻¹ P W⁻¹.
        own = P.diagonal() / W
        from_others = np.maximum(T.diagonal() - by_variance * own**2, 0) / W**2
        by_W = pushed * h**2 - by_variance * self._variance**2 - from_others
        by_score = self._moved_residual * (1 + W * h) / W
        return T, by_score - by_W * (1 - 2 * losses.theta(self._scores))
