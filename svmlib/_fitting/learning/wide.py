"""Learning the kernel of a wide table, where thousands of widths can fit any labels.

After a few steps of ``ascent.py``, leave-one-out says nothing about new rows: the kernel has seen
the row that is left out. So the ascent runs within each fold, and rows that it has never seen
choose how many steps it takes, whether the linear term joins or replaces its terms, and λ.

The number of steps acts as the prior on the widths. With none, all columns matter a little, and
with many, a few columns matter a lot.
"""

import copy
from collections.abc import Iterator
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from ..._data.training_set import TrainingSet
from ..._gram import tables
from ..._model import links
from ...kernels import Precomputed
from ...learned_kernel.encoder import Encoder
from ...solvers._common import Stopping
from ..klr_problem import ExactProblem, Options
from ..progress import Progress
from .ascent import MOST_ROWS, Ascent, Learned, Method, learn_kernel, table_kernel
from .linear import linear_term
from .penalty import MOST_STEPS_UP, Optimism, lowest_point
from .sample import Sample
from .terms import Term

_FEWEST_VARIABLES, _MOST_ROWS_FOR_EACH = 50, 10  # of a wide table
_MOST_ROWS = 3000  # each candidate is fitted to four fifths of them, at several λs
_FOLDS, _ENOUGH_HELD_OUT = 5, 400  # further folds are skipped once so many rows are held out
_STOPS = (0, 1 / 8, 1 / 4, 1 / 2, 1)  # the shares of the ascent's steps that are compared
_HOPELESS = 1.25  # times the best loss; further steps would only overfit more
_STEP, _TOL = 4.0, 1e-3  # between λs, and of each fit
_DOUBT = 0.5  # so many held-out labels count as random, or separate classes would drive λ to 0
_BY_CHANCE = 2.0  # nats that the best of the candidates gains on noise


class Candidate(NamedTuple):
    loss: float
    """Summed over the held-out rows, at the best λ."""
    lam: float
    terms: list[Term]
    has_linear: bool


def is_wide(rows: Sample) -> bool:
    n_rows, n_variables = rows.positions.shape
    return n_variables >= max(_FEWEST_VARIABLES, min(n_rows, MOST_ROWS) / _MOST_ROWS_FOR_EACH)


def learn_wide_kernel(
    encoder: Encoder,
    rows: Sample,
    fold_weight: float,
    method: Method,
    options: Options,
    progress: Progress,
) -> Learned:
    """As ``learn_kernel``, and with λ."""
    rng = np.random.default_rng(options.seed)
    # Half the rows leave room for the matrices of all folds.
    sample = rows.at_most(min(_MOST_ROWS, max(rows.rows_within(options.memory) // 2, 100)), rng)
    folds = list(_folds(sample, rng))
    if not folds:
        return learn_kernel(encoder, rows, fold_weight, method, options, progress)

    linear = linear_term(encoder, sample)
    features = table_kernel(encoder, [linear]).features(sample.positions)
    K_linear = linear.scale * tables.inner_products(features, features)
    del features

    def judged(matrices: list[np.ndarray], terms: list[Term], has_linear: bool) -> Candidate:
        return Candidate(*_held_out(matrices, sample, folds, options), terms, has_linear)

    best = judged([K_linear] * len(folds), [], has_linear=True)

    start = [kind(encoder.variables, sample, method.warp_sd) for kind in method.terms]
    layout, independent = (
        start[0].layout(sample.positions),
        sample._replace(roles=sample.roles[:, :0]),
    )
    ascents = [
        Ascent(
            _mean([start]), independent.part(np.flatnonzero(role < 0)), 1.0, method, options, rng
        )
        for role in folds
    ]
    left = 1.0
    for stop in _STOPS:
        for ascent in ascents:
            while ascent.n_steps < stop * method.steps:
                ascent.step()
                progress.advance(share := 1 / (method.steps * len(folds)))
                left -= share
        K = [reduce(np.add, (term.matrix(layout)[0] for term in each.terms)) for each in ascents]
        terms = _mean([ascent.terms for ascent in ascents])
        alone = judged(K, terms, has_linear=False)
        both = judged([own + K_linear for own in K], terms, has_linear=True)
        best = min(best, alone, both, key=lambda candidate: candidate.loss)
        if stop and min(alone.loss, both.loss) > _HOPELESS * best.loss:
            break
    progress.advance(max(left, 0))
    parts = [term.part() for term in best.terms] + [linear] * best.has_linear
    return Learned(table_kernel(encoder, parts), [], sample, lam=best.lam)


def _folds(sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Each row's role in each fold that is needed, as in ``Sample.roles``."""
    roles = sample.roles.T
    if not len(roles):
        roles = np.where(sample.turns(rng) % _FOLDS == np.arange(_FOLDS)[:, None], 1, -1)
        roles[:, np.bincount(sample.labels)[sample.labels] == 1] = -1  # its class needs that row
    held_out, n_classes = 0, sample.labels.max() + 1
    for role in roles[::-1]:  # in order of time, the last fold trains on the most rows
        has_every_class = len(np.unique(sample.labels[role < 0])) == n_classes
        if has_every_class and (role > 0).any() and held_out < _ENOUGH_HELD_OUT:
            held_out += (role > 0).sum()
            yield role


def _held_out(
    matrices: list[np.ndarray],
    sample: Sample,
    folds: list[np.ndarray],
    options: Options,
) -> tuple[float, float]:
    """The least summed loss of the folds, each with its own kernel matrix, and the λ to use."""
    classes = np.arange(sample.labels.max() + 1)
    doubt = _DOUBT / sample.counts.sum()
    targets = (1 - doubt) * (sample.labels[:, None] == classes) + doubt / len(classes)
    targets *= sample.user_weight[:, None]
    problems = []
    for matrix, role in zip(matrices, folds):
        K, train = matrix.astype(float, copy=False), np.flatnonzero(role < 0)
        labels, weight = sample.labels[train], sample.user_weight[train]
        data = TrainingSet(K, Precomputed(), classes, np.ones(len(classes)), train, labels, weight)
        problems.append(
            (ExactProblem(data, options), K[np.ix_(role > 0, train)], targets[role > 0])
        )

    @cache
    def loss(steps_up: int) -> float:
        total = 0.0
        for problem, across, own_targets in problems:
            fit = problem.solve(0.5 * _STEP**steps_up, Stopping(_TOL))
            scores = across @ fit.beta + fit.bias
            total -= np.vdot(own_targets, links.log_probabilities(links.with_exact_ties(scores)))
        return total

    lowest = lowest_point(loss)
    steps_up = Optimism(1.0, _BY_CHANCE).corrected(loss, lowest, MOST_STEPS_UP, _STEP)
    return loss(round(lowest)), 0.5 * _STEP**steps_up


def _mean(runs: list[list[Term]]) -> list[Term]:
    """New terms with the mean parameters of several runs, which has less of each run's noise."""
    terms = [copy.copy(term) for term in runs[0]]
    for term, *same in zip(terms, *runs):
        term.parameters = {
            name: np.mean([each.parameters[name] for each in same], axis=0)
            for name in term.parameters
        }
        term.update()
    return terms
