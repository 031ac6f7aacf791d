"""From an expansion's scores to decision values, labels and probabilities."""

from functools import lru_cache

import numpy as np

from .. import losses
from ..solvers.coupling import couple

TIE = 1e-14  # a smaller difference of scores does not show in a probability


@lru_cache(maxsize=8)
def pair_indices(n_classes: int) -> tuple[np.ndarray, ...]:
    """The first and the second class of each pair, in the order of ``SVC``."""
    return np.triu_indices(n_classes, 1)


def votes(scores: np.ndarray, n_classes: int) -> np.ndarray:
    """From (rows, pairs) to (rows, classes): pairs won, plus a fraction that breaks ties."""
    if n_classes == 2:
        return scores[:, 0]
    first, second = pair_indices(n_classes)
    table = np.zeros((len(scores), n_classes, n_classes))
    table[:, first, second] = scores
    confidence = table.sum(axis=2) - table.sum(axis=1)
    lost = table < 0  # by the first class of the pair
    won = np.arange(n_classes)[::-1] - lost.sum(axis=2) + lost.sum(axis=1)
    return won + confidence / (3 * (np.abs(confidence) + 1))


def calibrated(scores: np.ndarray, A: np.ndarray, B: np.ndarray, n_classes: int) -> np.ndarray:
    """From (rows, pairs) to Platt's log-odds, or to log-probabilities for several classes."""
    log_odds = A * scores + B
    return with_exact_ties(log_odds if n_classes == 2 else np.log(couple(log_odds, n_classes)))


def with_exact_ties(scores: np.ndarray) -> np.ndarray:
    """Close the gaps too small to show in a probability, so that every argmax agrees."""
    if scores.shape[1] == 1:
        return np.where(np.abs(scores[:, 0]) < TIE, 0.0, scores[:, 0])
    best = scores.max(axis=1, keepdims=True)
    return np.where(scores > best - TIE, best, scores)


def best_class(decision: np.ndarray) -> np.ndarray:
    """Its position in ``classes_``. Of two classes, a score of exactly 0 gives the first."""
    return (decision > 0).astype(int) if decision.ndim == 1 else decision.argmax(axis=1)


def log_probabilities(decision: np.ndarray) -> np.ndarray:
    """From log-odds, or from log-probabilities up to a constant."""
    if decision.ndim == 1:
        return -losses.logistic(decision[:, None] * [-1.0, 1.0])
    shifted = decision - decision.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
