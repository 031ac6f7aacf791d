"""Checks for the exercises on the spam filter."""

import numpy as np

from ._checking import Function, Mistake, Verdict, check


def check_threshold(function: Function) -> Verdict:
    """Check ``function(costs)``, the probability of spam above which blocking costs less.

    The rows of ``costs`` are deliver and block, and its columns are good mail and spam.
    """
    tables = [[[0, 1], [4, 0]], [[-1, 2], [6, 0.5]], [[1, 7], [3, -2]]]
    cases = [(np.array(table, dtype=float),) for table in tables]

    def threshold(costs: np.ndarray) -> float:
        if_good, if_spam = costs[1] - costs[0]
        return float(if_good / (if_good - if_spam))

    mistakes = {
        "mistakes only": Mistake(
            lambda costs: costs[1, 0] / (costs[1, 0] + costs[0, 1]),
            "This is right only when correct decisions cost nothing.",
        ),
        "complement": Mistake(
            lambda costs: 1 - threshold(costs),
            "If blocking good mail costs more, should the threshold rise or fall?",
        ),
        "transposed": Mistake(
            lambda costs: threshold(costs.T),
            "Each row of the table is an action, and each column a label.",
        ),
    }
    return check(function, cases, reference=threshold, mistakes=mistakes)


def check_reviews(function: Function) -> Verdict:
    """Check ``function(g, c_good, c_spam, count)``, a mask of the best messages to review."""
    rng = np.random.default_rng(0)
    cases = [
        (np.array([0.1, 0.5, 0.7, 0.95]), 9, 1, 1),
        (rng.uniform(size=20), 4, 1, 5),
        (rng.uniform(size=30), 2, 5, 8),
    ]

    def largest(values: np.ndarray, count: int) -> np.ndarray:
        return values >= np.sort(values)[-count]

    def reviews(g: np.ndarray, c_good: float, c_spam: float, count: int) -> np.ndarray:
        return largest(np.minimum(g * c_spam, (1 - g) * c_good), count)

    mistakes = {
        "nearest one half": Mistake(
            lambda g, c_good, c_spam, count: reviews(g, 1, 1, count),
            "These have the most uncertain labels. What does a review save on each message?",
        ),
        "nearest the threshold": Mistake(
            lambda g, c_good, c_spam, count: largest(-abs(g - c_good / (c_good + c_spam)), count),
            "The expected cost falls at different rates on the two sides of the threshold.",
        ),
        "costs exchanged": Mistake(
            lambda g, c_good, c_spam, count: reviews(g, c_spam, c_good, count),
            "c_good is the cost of blocking a good message, and g the probability of spam.",
        ),
    }
    return check(function, cases, reference=reviews, mistakes=mistakes)
