"""The log loss of one fold's held-out rows for two classes, and its gradient in the kernel matrix.

As in ``evidence.py``, the prior covariance is K itself.
"""

from typing import NamedTuple

import numpy as np

from .evidence import Start, mode, times
from .laplace import Laplace
from .likelihood import LogLoss
from .search import best_bias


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
    """``train`` and ``test`` (N,) weight the rows. The rest is as in ``evidence``."""
    fitted, scored = np.flatnonzero(train), np.flatnonzero(test)
    loss = LogLoss(labels[fitted], 2, train[fitted])
    held_out = LogLoss(labels[scored], 2, test[scored])
    columns = K[:, fitted]
    own, across = columns[fitted], columns[scored]
    beta, K_beta, bias = mode(own, loss, True, start, tol)
    scores = times(across, beta) + bias
    constant = np.zeros_like(scores) + best_bias(loss, np.zeros_like(beta), bias)

    # K moves the held-out scores directly, and through β and the bias. Newton's system says how
    # those two move, and since it is symmetric, one solve serves every change in K.
    residual, curvature = held_out.residual(scores), loss.curvature(K_beta + bias)
    for_beta, for_bias = curvature.times(times(across.T, residual)), residual.sum(keepdims=True)
    through_mode = Laplace(own, curvature, True).newton_step(-for_bias / len(beta), for_beta)[0]
    factors = np.zeros((len(K), 2))
    factors[fitted] = np.column_stack([-through_mode, beta])
    factors[scored, 0] += residual[:, 0]
    gain = held_out.value(constant) - held_out.value(scores)
    return HeldOutFit(gain, factors, Start(beta[:, 0], float(bias[0])))
