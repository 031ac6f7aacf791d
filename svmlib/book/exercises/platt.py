"""Checks for the exercises on Platt scaling and on judging probabilities."""

import numpy as np

from ...losses import logistic
from ...plain import theta
from ._checking import Function, Mistake, Verdict, check
from ._formulas import logit


def check_score_threshold(function: Function) -> Verdict:
    """Check ``function(A, B, p)``: the score at which ``1 / (1 + exp(A * s + B))`` equals ``p``."""
    cases = [(-2.0, 0.0, 0.9), (-2.0, 1.0, 0.5), (-0.5, -1.5, 0.2), (-3.0, 0.4, 0.99)]
    mistakes = {
        "book's signs": Mistake(
            lambda A, B, p: (logit(p) - B) / A,
            "This reads A and B with the book's signs, but they come from LIBSVM.",
        ),
        "one sign": Mistake(
            lambda A, B, p: (logit(p) - B) / -A,
            "You have changed the sign of A. What happens to B?",
        ),
        "boundary": Mistake(
            lambda A, B, p: -B / A,
            "This is the score at which the probability is one half, whatever p is.",
        ),
        "no log-odds": Mistake(
            lambda A, B, p: -(p + B) / A,
            "It is the log-odds that is linear in the score, not the probability.",
        ),
    }
    return check(function, cases, reference=lambda A, B, p: -(logit(p) + B) / A, mistakes=mistakes)


def check_platt_objective(function: Function) -> Verdict:
    """Check ``function(A, B, s, y)``: the mean log loss against the smoothed targets."""
    scores, y = np.array([-1.5, -0.4, 0.3, 0.2, 1.1]), np.array([-1, -1, -1, 1, 1])
    cases = [
        (1.0, 0.0, scores, y),
        (2.5, -0.7, scores, y),
        (-0.5, 1.0, np.array([0.5, -1.0, 2.0, 0.1]), np.array([1, -1, 1, 1])),
        (3.0, 0.5, 1000 * scores, y),
    ]
    mistakes = {
        "hard targets": Mistake(
            lambda A, B, s, y: _cross_entropy(A * s + B, (y + 1) / 2),
            "This is the loss against targets of 0 and 1. Smooth them first.",
        ),
        "all examples counted": Mistake(
            lambda A, B, s, y: _cross_entropy(
                A * s + B, np.where(y > 0, len(y) + 1, 1) / (len(y) + 2)
            ),
            "Each target depends on the size of its own class, not on the size of the sample.",
        ),
        "sum": Mistake(
            lambda A, B, s, y: len(y) * _platt_objective(A, B, s, y),
            "This is the sum over the examples; the objective is their mean.",
        ),
        "LIBSVM's signs": Mistake(
            lambda A, B, s, y: _platt_objective(-A, -B, s, y),
            "These are LIBSVM's signs. Here a large A * s + B means a probability near 1.",
        ),
    }
    return check(function, cases, reference=_platt_objective, mistakes=mistakes)


def check_calibration_error(function: Function) -> Verdict:
    """Check ``function(g, y, bins)``: the expected calibration error, with bins of equal width."""
    rng = np.random.default_rng(0)
    g = theta(rng.normal(0.5, 1.5, 200))
    y = np.where(rng.random(200) < theta(2 * logit(g)), 1, -1)
    cases = [
        (np.array([0.1, 0.2, 0.3, 0.7, 0.9]), np.array([-1, 1, 1, -1, 1]), 2),
        (g, y, 5),
        (np.array([0.05, 0.15, 0.85, 0.9]), np.array([-1, 1, 1, 1]), 4),
        (np.array([0.0, 0.3, 0.7, 1.0, 1.0]), np.array([-1, 1, 1, -1, 1]), 2),
    ]
    mistakes = {
        "unweighted": Mistake(
            lambda g, y, bins: np.abs(_gaps(g, y == 1, bins)[0]).mean(),
            "Every bin counts equally here. A bin with more examples should count for more.",
        ),
        "signed": Mistake(
            lambda g, y, bins: np.dot(*_gaps(g, y == 1, bins)),
            "Gaps above and below the diagonal are cancelling each other.",
        ),
        "mean label": Mistake(
            _weighted_gap,
            "The labels are -1 and +1, so their mean is not the share of positives.",
        ),
        "extra bin": Mistake(
            lambda g, y, bins: _weighted_gap(g, y == 1, bins, closed=False),
            "A prediction of exactly 1 belongs in the last bin, not in a bin of its own.",
        ),
    }
    return check(function, cases, reference=_calibration_error, mistakes=mistakes)


def _cross_entropy(log_odds: np.ndarray, targets: np.ndarray) -> float:
    return float(np.mean(targets * logistic(log_odds) + (1 - targets) * logistic(-log_odds)))


def _platt_objective(A: float, B: float, s: np.ndarray, y: np.ndarray) -> float:
    positives, negatives = np.sum(y > 0), np.sum(y < 0)
    targets = np.where(y > 0, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    return _cross_entropy(A * s + B, targets)


def _gaps(
    g: np.ndarray, outcomes: np.ndarray, bins: int, closed: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Mean outcome less mean prediction in each occupied bin, and its share of the examples."""
    index = np.minimum(np.floor(g * bins), bins - 1 if closed else bins)
    _, index, counts = np.unique(index, return_inverse=True, return_counts=True)
    return np.bincount(index, outcomes - g) / counts, counts / len(g)


def _weighted_gap(g: np.ndarray, outcomes: np.ndarray, bins: int, closed: bool = True) -> float:
    gaps, shares = _gaps(g, outcomes, bins, closed)
    return float(np.abs(gaps) @ shares)


def _calibration_error(g: np.ndarray, y: np.ndarray, bins: int) -> float:
    return _weighted_gap(g, y == 1, bins)
