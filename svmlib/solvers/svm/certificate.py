"""The box of the dual, and a point's bias, objective and duality gap. All arrays are (N,)."""

import math
from typing import NamedTuple

import numpy as np

from ..._compiled import compiled_when_needed
from .._common import EPSILON, WORST_SCORE_NOISE

EXACT_GAP = 1e-9  # too small to show in any digit that people print
# Sums of costs that agree to this share count as equal: it exceeds the rounding of a long sum.
_TIE = 1e-11
_ROUNDINGS = 8  # a few in each of the two slopes that make a violation


class SVMSolution(NamedTuple):
    beta: np.ndarray
    bias: float
    K_beta: np.ndarray
    objective: float
    gap: float
    n_iter: int
    converged: bool
    rounding: np.ndarray | float = 0.0
    """A bound on the error that single precision has left in each row of ``K_beta``."""


def certify(
    y: np.ndarray,
    C: np.ndarray,
    diagonal: np.ndarray,
    beta: np.ndarray,
    K_beta: np.ndarray,
    tol: float,
    n_iter: int,
) -> SVMSolution:
    """Judge a feasible point. Both the KKT violation and the relative gap must be within tol."""
    floor = rounding_floor(beta, diagonal)
    allowed = max(tol, 4 * floor)  # a solver stops at the floor, and recomputing adds to it
    trusted, box = floor <= _ROUNDINGS * WORST_SCORE_NOISE, Box.of(y, C)

    def judged(beta: np.ndarray, K_beta: np.ndarray) -> SVMSolution:
        slope = y - K_beta
        bias = best_bias(y, C, slope)
        objective, gap = objective_and_gap(y, C, beta, K_beta, bias)
        within = gap <= allowed and box.violation(beta, slope) <= allowed
        converged = within and trusted and objective > 0
        return SVMSolution(beta, bias, K_beta, objective, max(gap, 0.0), n_iter, converged)

    solution = judged(beta, K_beta)
    # A huge C multiplies the least shortfall of a hard margin. Stretch the model past it.
    if solution.gap > min(tol, EXACT_GAP):
        # Indexing by position is several times quicker than by a mask of shuffled labels.
        positive, negative = (box.high > 0).nonzero()[0], (box.low < 0).nonzero()[0]
        margin = (K_beta[positive].min() - K_beta[negative].max()) / 2
        # A model that is not even halfway to a hard margin is not falling short by rounding.
        stretch = (1 + floor) / margin if margin > 0.5 else np.inf
        if stretch < 2 and (stretch * np.abs(beta) <= C).all():
            stretched = judged(stretch * beta, stretch * K_beta)
            return best_of([solution, stretched])
    return solution


def best_of(solutions: list[SVMSolution]) -> SVMSolution:
    return min(solutions, key=lambda solution: (not solution.converged, solution.gap))


def best_bias(y: np.ndarray, C: np.ndarray, slope: np.ndarray) -> float:
    """The bias that minimizes the summed hinge loss; the middle one, if an interval does.

    The sum's derivative starts at minus the positives' total cost, and rises by ``C[n]`` at each
    ``slope[n]``. So the minimum is a weighted quantile, with or without free support vectors.
    """
    return best_bias_in_order(y, C, slope, slope.argsort())


@compiled_when_needed
def best_bias_in_order(y: np.ndarray, C: np.ndarray, slope: np.ndarray, order: np.ndarray) -> float:
    """``best_bias``, given the order of the slopes."""
    # Kept as two sums, so that a class of tiny weight is not lost in the other's rounding.
    rise, later, fall = 0.0, 0.0, np.empty(len(y))
    for k in range(len(y) - 1, -1, -1):
        fall[k] = later
        later += C[order[k]] if y[order[k]] > 0 else 0.0
    first = last = np.nan
    for k in range(len(y)):
        n = order[k]
        rise += C[n] if y[n] < 0 else 0.0
        last = slope[n]
        if math.isnan(first) and rise > fall[k] * (1 - _TIE):
            first = last
        if rise > fall[k] * (1 + _TIE):
            break
    return float(first + last) / 2


@compiled_when_needed
def objective_and_gap(
    y: np.ndarray, C: np.ndarray, beta: np.ndarray, K_beta: np.ndarray, bias: float
) -> tuple[float, float]:
    """The primal objective, and the duality gap as a share of it."""
    objective = gap = 0.0
    for n in range(len(y)):
        margin = y[n] * (K_beta[n] + bias)
        penalty = C[n] * max(1 - margin, 0.0)
        objective += beta[n] * K_beta[n] / 2 + penalty
        # Primal minus dual, as a sum of terms that are never negative (Theorem J.1).
        gap += penalty + y[n] * beta[n] * (margin - 1)
    return float(objective), float(gap / abs(objective))


@compiled_when_needed
def rounding_floor(beta: np.ndarray, diagonal: np.ndarray) -> float:
    """The violation that rounding alone can cause.

    A score is a sum of terms βₘKₙₘ, with |Kₙₘ| ≤ √(KₙₙKₘₘ), whose errors add as random steps do.
    """
    squares = longest = 0.0
    for n in range(len(beta)):
        squares += beta[n] * abs(diagonal[n]) * beta[n]
        longest = max(longest, abs(diagonal[n]) if beta[n] != 0 else 0.0)
    return _ROUNDINGS * EPSILON * (math.sqrt(squares) * math.sqrt(longest) + 1)


def tighter_goal(violation: float, gap: float, tol: float) -> float:
    """The violation to aim for next. The gap falls in proportion to it (Theorem J.1).

    It at least halves, to make progress, and falls at most a hundredfold, not to overshoot.
    """
    return violation * min(max(tol / max(gap, tol) / 2, 0.01), 0.5)


class Box(NamedTuple):
    """The range of each β (7.1)."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray, C: np.ndarray) -> "Box":
        end = y * C
        return cls(np.minimum(end, 0.0), np.maximum(end, 0.0))

    def part(self, rows: np.ndarray) -> "Box":
        return Box(self.low[rows], self.high[rows])

    def violation(self, beta: np.ndarray, slope: np.ndarray) -> float:
        """How far the KKT conditions are from holding, in units of the score (7.4)."""
        return violation(*self, beta, slope)

    def is_free(self, beta: np.ndarray) -> np.ndarray:
        return (beta > self.low) & (beta < self.high)

    def feasible(self, beta: np.ndarray, slope: np.ndarray, total: float = 0.0) -> np.ndarray:
        """A point of the box near ``beta`` with this sum.

        Few rows move: the free ones first, then those that lower the dual least.
        """
        beta = np.minimum(np.maximum(beta, self.low), self.high)
        excess = float(beta.sum()) - total
        if abs(excess) <= 4 * EPSILON * np.abs(beta).sum():  # the rounding of the sum itself
            return beta
        bound, loss = (self.low, slope) if excess > 0 else (self.high, -slope)
        rows = self.is_free(beta).nonzero()[0]  # usually enough, and far fewer to sort
        if np.abs(beta[rows] - bound[rows]).sum() <= abs(excess):
            rows = np.arange(len(beta))
        _take_away(beta, *self, bound, rows[loss[rows].argsort(kind="stable")], excess)
        return beta


@compiled_when_needed
def _take_away(
    beta: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    bound: np.ndarray,
    order: np.ndarray,
    excess: float,
) -> None:
    """Move rows to their ``bound`` in this order, the free ones first, until the excess is gone."""
    for takes_any in range(2):
        for n in order:
            if takes_any or low[n] < beta[n] < high[n]:
                if abs(beta[n] - bound[n]) > abs(excess):
                    beta[n] = min(max(beta[n] - excess, low[n]), high[n])
                    return
                excess -= beta[n] - bound[n]
                beta[n] = bound[n]


@compiled_when_needed
def violation(low: np.ndarray, high: np.ndarray, beta: np.ndarray, slope: np.ndarray) -> float:
    top, bottom = -np.inf, np.inf
    for n in range(len(beta)):
        top = max(top, slope[n] if beta[n] < high[n] else -np.inf)
        bottom = min(bottom, slope[n] if beta[n] > low[n] else np.inf)
    return float(max(top - bottom, 0.0))
