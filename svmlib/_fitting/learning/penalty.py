"""Choosing λ for a learned kernel.

The kernel has seen the rows that are held out, so part of its gain over a constant is chance, and
their best λ is too small. ``Optimism`` says by how much.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from ..._data.folds import Fold
from ..._data.training_set import TrainingSet
from ...solvers._common import Stopping
from ...solvers.klr.evidence import Start, evidence
from ..klr_path import score_path
from ..klr_problem import Options
from ..progress import Progress
from .ascent import MODE_TOL
from .sample import Sample, pairs_of
from .terms import Term

_STEP = 2.5  # between the λs that are tried; a parabola finds the minimum between them
# Beyond these many steps from the learned scale the model is constant, or single precision ends.
_MOST_STEPS_UP, _MOST_STEPS_DOWN = 6, 7
_FOLD_TOL = 1e-4  # a held-out loss needs three digits
_LEAST_KEPT = 0.05  # of a gain that may all be chance, so that the rows still have an order


class Optimism(NamedTuple):
    factor: float = 1.0
    """The least by which the best λ is raised."""
    by_chance: float = 0.0
    """The gain in summed loss that learning can find in noise."""

    def corrected(self, loss: Callable[[int], float], best: float, last: int, step: float) -> float:
        """From the lowest point of a loss on the integers, toward the constant model at ``last``.

        Each integer multiplies λ by ``step``. A gain within chance is given up, and one of
        three times that is all but kept.
        """
        place = round(best)
        gain = loss(last) - loss(place)
        kept = max(1 - (self.by_chance / gain) ** 3, _LEAST_KEPT) if gain > 0 else 1.0
        allowed, raised = loss(last) - kept * gain, best + np.log(self.factor) / np.log(step)
        while place < last and loss(place + 1) <= allowed:
            place += 1
        if place == last:
            return max(raised, last)
        return max(raised, place + (allowed - loss(place)) / (loss(place + 1) - loss(place)))


def lam_by_leave_one_out(
    terms: list[Term], sample: Sample, optimism: Optimism, rng: np.random.Generator
) -> float:
    """By the approximate leave-one-out loss, summed over pairs of classes."""
    layout = terms[0].map.layout(sample.positions)
    K = terms[0].matrix(layout)[0]
    for term in terms[1:]:
        K += term.matrix(layout)[0]
    pairs, factor = pairs_of(sample, rng)
    last = 0

    @cache
    def loss(steps_up: int) -> float:
        nonlocal last
        if steps_up > _MOST_STEPS_UP:  # a constant, whose bias costs a nat when it is held out
            return factor * sum(pair.entropy(pair.rows.user_weight) + 1 for pair in pairs)
        total, scaled = 0.0, K / np.float32(_STEP**steps_up)
        for pair in pairs:
            if pair.start is not None:  # keep the scores as they were
                pair.start = Start(pair.start.beta * _STEP ** (steps_up - last), pair.start.bias)
            found = evidence(
                *(pair.cut(scaled), pair.labels, pair.rows.user_weight),
                count=pair.rows.counts,
                start=pair.start,
                tol=MODE_TOL / 10,
            )
            pair.start, total = Start(found.beta, found.bias), total + found.held_out_loss
        last = steps_up
        return factor * total

    # The prior is K / (2λ). The difference of two classes' scores has twice that covariance.
    at_learned_scale = 0.5 if sample.labels.max() == 1 else 1.0
    steps_up = optimism.corrected(loss, _lowest_point(loss), _MOST_STEPS_UP + 1, _STEP)
    return at_learned_scale * _STEP**steps_up


def lam_by_folds(
    data: TrainingSet,
    folds: list[Fold],
    lams: np.ndarray,
    smallest: float,
    optimism: Optimism,
    options: Options,
    progress: Progress,
) -> float:
    """By the held-out loss at ``lams``, a rising geometric sequence, and down to ``smallest``."""

    def losses(lams: np.ndarray, progress: Progress | None) -> np.ndarray:
        paths = (score_path(data, f, lams, options, Stopping(_FOLD_TOL), progress) for f in folds)
        return np.sum([path.summed_loss for path in paths], axis=0)

    summed, step = losses(lams, progress), lams[1] / lams[0]
    while summed.argmin() == 0 and lams[0] > smallest:
        lower = lams[0] / step ** np.array([2, 1])
        lams, summed = np.append(lower, lams), np.append(losses(lower, None), summed)
    best = int(summed.argmin())
    shift = _vertex(*summed[best - 1 : best + 2]) if 0 < best < len(lams) - 1 else 0.0
    return float(
        lams[0] * step ** optimism.corrected(summed.item, best + shift, len(lams) - 1, step)
    )


def _lowest_point(loss: Callable[[int], float]) -> float:
    """Walk downhill along the integers from 0."""
    direction = -1 if loss(0) > loss(-1) else 1
    best = min(direction, 0)
    while loss(best + direction) < loss(best):
        best += direction
        if best in (_MOST_STEPS_UP, -_MOST_STEPS_DOWN):
            return best
    return best + _vertex(loss(best - 1), loss(best), loss(best + 1))


def _vertex(before: float, lowest: float, after: float) -> float:
    """Where the parabola through three values at −1, 0 and 1 is lowest."""
    bend = before - 2 * lowest + after
    return (before - after) / (2 * bend) if bend > 0 else 0.0
