"""Choosing λ for a learned kernel: the least held-out loss, corrected for optimism.

The kernel has seen the rows that are held out, so their loss is optimistic: part of its gain over a
constant is chance, and their best λ is too small.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from ..._data.dependence import Worth
from ..._data.folds import Fold
from ..._data.training_set import TrainingSet
from ...solvers._common import Stopping
from ...solvers.klr.evidence import Start, evidence
from ..klr_path import score_path
from ..klr_problem import Options
from ..progress import Progress
from .ascent import Learned
from .sample import Sample, pairs_of
from .terms import Term

# Rows; the cost of leave-one-out is cubic in them. Twice as many change the best λ little.
_MOST_LEFT_OUT = 3000
_STEP = 2.5  # between the λs of leave-one-out; a parabola finds the minimum between them
# Beyond these many steps from the learned scale the model is constant, or single precision ends.
MOST_STEPS_UP, _MOST_STEPS_DOWN = 6, 7
_FOLD_STEP = 4.0  # between the λs of folds, each of which costs several fits
_LARGEST_LAM = 800.0  # for independent rows; it leaves the model all but constant
_USUAL_LAM, _SMALLEST_LAM = 0.05, 1e-4  # folds go below the first only while their loss falls
_MODE_TOL, _FOLD_TOL = 0.03, 1e-4  # in nats, and relative: a held-out loss needs three digits


def choose_lam(
    learned: Learned,
    rows: Sample,
    data: TrainingSet,
    worth: Worth,
    folds: list[Fold],
    options: Options,
    progress: Progress,
) -> float:
    """By the folds if there are any, and otherwise by leave-one-out on the distinct ``rows``."""
    unit = worth.unit  # λ is proportional to the weights
    if learned.lam is not None:
        progress.advance(max(len(folds), 1))
        return unit * learned.lam
    optimism = _optimism(learned, rows, worth.share_of_evidence)

    if folds:
        span = _LARGEST_LAM * worth.design_effect / _USUAL_LAM
        lams = unit * _USUAL_LAM * _FOLD_STEP ** np.arange(np.log(span) / np.log(_FOLD_STEP) + 0.5)
        optimism = optimism._replace(by_chance=unit * optimism.by_chance)
        return _by_folds(data, folds, lams, unit * _SMALLEST_LAM, optimism, options, progress)

    rng = np.random.default_rng(options.seed)
    left_out = learned.sample.at_most(min(_MOST_LEFT_OUT, rows.rows_within(options.memory)), rng)
    lam = unit * _by_leave_one_out(learned.terms, left_out, optimism, rng)
    progress.advance(1.0)
    return lam


class Optimism(NamedTuple):
    factor: float
    """The least by which the best λ is raised."""
    by_chance: float
    """The gain in summed loss that learning can find in noise."""

    def corrected(self, loss: Callable[[int], float], best: float, last: int, step: float) -> float:
        """From the lowest point of a loss on the integers, toward the constant model at ``last``.

        Each integer multiplies λ by ``step``. A gain within chance is given up, and one of
        three times that is all but kept.
        """
        place = round(best)
        gain = loss(last) - loss(place)
        # A twentieth is always kept, so that the scores still rank the rows.
        kept = max(1 - (self.by_chance / gain) ** 3, 0.05) if gain > 0 else 1.0
        allowed, raised = loss(last) - kept * gain, best + np.log(self.factor) / np.log(step)
        while place < last and loss(place + 1) <= allowed:
            place += 1
        if place == last:
            return max(raised, last)
        return max(raised, place + (allowed - loss(place)) / (loss(place + 1) - loss(place)))


def _optimism(learned: Learned, rows: Sample, fold_weight: float) -> Optimism:
    # Up to 3, for two classes and clear labels, where leave-one-out itself has guided the kernel.
    # Without it, the validation log loss is 1.2% higher over the table suite, and 7% on one table.
    factor = 1.3 * (1 + 1.3 * learned.signal / rows.labels.max())
    share_seen = len(learned.sample.labels) / len(rows.labels)
    # In nats, as found on noise. Without it, 20 rows of noise give a log loss above 0.8 in 12
    # samples of 100, and not in 1. It costs 1.4% on tables of 150 rows, and nothing on 1,000.
    by_chance = 2.0 + 2.5 * np.log(len(learned.kernel.encoder.variables))
    return Optimism(float(factor**share_seen), float(by_chance * fold_weight**0.5))


def _by_leave_one_out(
    terms: list[Term], sample: Sample, optimism: Optimism, rng: np.random.Generator
) -> float:
    """By the approximate leave-one-out loss, summed over pairs of classes."""
    layout = terms[0].layout(sample.positions)
    K = terms[0].matrix(layout)[0]
    for term in terms[1:]:
        K += term.matrix(layout)[0]
    pairs, factor = pairs_of(sample, rng)
    last = 0

    @cache
    def loss(steps_up: int) -> float:
        nonlocal last
        if steps_up > MOST_STEPS_UP:  # a constant, whose bias costs a nat when it is held out
            return factor * sum(pair.entropy(pair.rows.user_weight) + 1 for pair in pairs)
        total, scaled = 0.0, K / np.float32(_STEP**steps_up)
        for pair in pairs:
            if pair.start is not None:  # keep the scores as they were
                pair.start = Start(pair.start.beta * _STEP ** (steps_up - last), pair.start.bias)
            found = evidence(
                *(pair.cut(scaled), pair.labels, pair.rows.user_weight),
                count=pair.rows.counts,
                start=pair.start,
                tol=_MODE_TOL,
            )
            pair.start, total = Start(found.beta, found.bias), total + found.held_out_loss
        last = steps_up
        return factor * total

    # The prior is K / (2λ). The difference of two classes' scores has twice that covariance.
    at_learned_scale = 0.5 if sample.labels.max() == 1 else 1.0
    steps_up = optimism.corrected(loss, lowest_point(loss), MOST_STEPS_UP + 1, _STEP)
    return at_learned_scale * _STEP**steps_up


def _by_folds(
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


def lowest_point(loss: Callable[[int], float], start: int = 0) -> float:
    """Walk downhill along the integers."""
    start = min(max(start, 2 - _MOST_STEPS_DOWN), MOST_STEPS_UP - 1)
    direction = -1 if loss(start) > loss(start - 1) else 1
    best = start + min(direction, 0)
    while loss(best + direction) < loss(best):
        best += direction
        if best in (MOST_STEPS_UP, -_MOST_STEPS_DOWN):
            return best
    return best + _vertex(loss(best - 1), loss(best), loss(best + 1))


def _vertex(before: float, lowest: float, after: float) -> float:
    """Where the parabola through three values at −1, 0 and 1 is lowest."""
    bend = before - 2 * lowest + after
    return (before - after) / (2 * bend) if bend > 0 else 0.0
