"""Platt's sigmoid, by Newton's method with backtracking (Lin, Lin and Weng, 2007).

``plain.fit_sigmoid``, with weights, a better start, and scores of any scale.
"""

import math

import numpy as np

from .. import losses

_MOST_STEPS = 300  # ten suffice, unless a few scores lie many powers of ten from the rest
_ARMIJO = 1e-4  # the usual share of the promised decrease that a step must deliver
_LEAST_CURVATURE = 1e-100  # keeps the step finite when every probability rounds to 0 or 1


def solve_sigmoid(
    scores: np.ndarray, positive: np.ndarray, weight: np.ndarray, count: np.ndarray
) -> tuple[float, float]:
    """The A and B of (3.1) that minimize (3.2), with the targets of (3.5).

    All arrays are (N,). ``positive`` is boolean, and the weights are above zero. Row n adds
    ``count[n]`` to N₊ or N₋.
    """
    n_positive, n_negative = count @ positive, count @ ~positive
    q = np.where(positive, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    share = weight / weight.sum()
    others = 1 - q
    prior = math.log((share @ q) / (share @ others))
    # Newton's method ignores the scale of the scores, but rounding does not.
    ordered = np.sort(scores)
    centre = ordered[len(scores) // 2]
    spread = max(ordered[-1] - centre, centre - ordered[0])
    if spread == 0:
        return 0.0, prior
    x = (scores - centre) / spread

    def objective(log_odds: np.ndarray) -> float:
        return float(share @ (losses.logistic(log_odds) + others * log_odds))

    # Start from the log-odds of two Gaussians with one variance, if they beat a constant.
    means = (share * q) @ x / (share @ q), (share * others) @ x / (share @ others)
    variance = share @ (q * (x - means[0]) ** 2 + others * (x - means[1]) ** 2)
    # Between well-separated classes they would rise far beyond the targets' log-odds, to where
    # there is no curvature and each step needs hundreds of halvings.
    distance, most_rise = means[0] - means[1], math.log1p(n_positive) + math.log1p(n_negative)
    A = distance / (max(variance, distance**2 / most_rise) + _LEAST_CURVATURE)
    starts = (0.0, prior), (A, prior - A * sum(means) / 2)
    value, A, B = min((objective(A * x + B), A, B) for A, B in starts)
    log_odds = A * x + B

    for _ in range(_MOST_STEPS):
        g = losses.theta(log_odds)
        error = share * (g - q)
        curvature = share * (g * losses.theta(-log_odds) + _LEAST_CURVATURE)
        # About this point the 2 by 2 Hessian (3.6) is diagonal.
        total = curvature.sum()
        middle = curvature @ x / total
        offset = x - middle
        gradient_A, gradient_B = error @ offset, error.sum()  # (3.3)
        step_A, step_middle = -gradient_A / (curvature @ offset**2), -gradient_B / total
        step_B = step_middle - middle * step_A
        rate, tau = gradient_A * step_A + gradient_B * step_middle, 1.0
        # Newton's method doubles the digits, so after a step this small (1e-10) none is wrong.
        if -rate <= 1e-20 * value + 1e-28 * total:
            A = (A + step_A) / spread
            return float(A), float(B + step_B - A * centre)
        # Halve the step until the objective falls enough.
        allowed = value * (1 + 1e-13) + 1e-15  # the rounding error of the objective
        while True:
            log_odds = (A + tau * step_A) * x + (B + tau * step_B)
            if not (value := objective(log_odds)) > allowed + _ARMIJO * tau * rate:
                break
            tau /= 2
        A, B = A + tau * step_A, B + tau * step_B
    raise FloatingPointError(
        "The sigmoid did not converge: scores or weights span too many digits."
    )
