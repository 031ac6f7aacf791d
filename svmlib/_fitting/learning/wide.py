"""Learning the kernel of a wide table, where thousands of widths can fit any labels.

After a few steps of ``ascent.py``, leave-one-out says nothing about new rows: the kernel has seen
the row that is left out. So the ascent runs within each fold, under a prior that widens in stages.
At first all columns matter a little. In the end a few matter a lot, through sharp warps. The
held-out rows choose the stage, whether the linear term joins or replaces the others, and λ.
"""

import copy
from collections.abc import Iterator
from functools import cache, reduce
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ..._budget import at_once
from ..._data.training_set import TrainingSet
from ..._gram import tables
from ..._gram.split import thin_columns
from ..._model import links
from ...kernels import Precomputed
from ...learned_kernel.encoder import Encoder
from ...solvers._common import Stopping
from ..klr_problem import ExactProblem, Options
from ..progress import Progress
from .ascent import MOST_ROWS, Ascent, Learned, Method, learn_kernel, table_kernel
from .linear import linear_term, with_margins
from .penalty import MOST_STEPS_UP, Optimism, lowest_point
from .sample import Sample
from .terms import Term

# Of a wide table. On 400 rows of up to 60 columns, folds take six times as long and gain little.
_FEWEST_VARIABLES, _MOST_ROWS_FOR_EACH = 64, 10
_MOST_ROWS = 3000  # each candidate is fitted to four fifths of them, at several λs
_ENOUGH_HELD_OUT = 400  # further folds are skipped once so many rows are held out
_BYTES_OF_A_VARIABLE = 1000  # in the terms of one fold, with their optimizers
_BYTES_OF_A_CELL = 80  # in a layout, with its features and their gradients
# Each stage ends after this share of the ascent's steps, and has this spread of the prior.
_STAGES = {0: 0.5, 1 / 8: 0.5, 1 / 4: 1.0, 1 / 2: 1.5, 1: 2.5}
_HOPELESS = 1.25  # times the best loss; further stages would only overfit more
_OWN_LAM = 0.5  # at which the kernel itself is the prior covariance
_STEP = 4.0  # between λs; a parabola finds the minimum between them
_TOL = 1e-2  # of each fit, which moves its held-out loss far less than the choice of rows does
_DOUBT = 0.5  # so many held-out labels count as random, or separate classes would drive λ to 0
_BY_CHANCE = 2.0  # nats, about what the best of the candidates gains on noise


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
    sample = rows.at_most(_affordable_rows(rows, options.memory), rng)
    folds = list(_folds(sample, method.n_folds, rng))
    folds = folds[: max(at_once(len(folds), _BYTES_OF_A_VARIABLE * len(encoder.variables)), 2)]
    if not folds:  # too few rows to hold any out
        return learn_kernel(encoder, rows, fold_weight, method, options, progress)

    # The first candidate is logistic regression. All rows set its units, since a sample may hold
    # only the small values of a rare column, whose other values would then swamp the scores.
    linear = linear_term(encoder, rows)
    features = table_kernel(encoder, [linear]).features(sample.positions)
    K_linear = linear.scale * tables.inner_products(features, features)
    del features
    best = latest = Candidate(*_held_out([K_linear] * len(folds), sample, folds, options), [], True)

    # Each stage gives two more: its terms with the linear one, and without.
    terms = [kind(encoder, sample, method.warp_sd) for kind in method.terms]
    without_folds = sample._replace(roles=sample.roles[:, :0])
    parts = (without_folds.part(np.flatnonzero(role < 0)) for role in folds)
    ascents = [Ascent(_mean([terms]), part, 1.0, method, options, rng) for part in parts]
    for end, spread in _STAGES.items():
        n_steps = round(end * method.steps) - ascents[0].n_steps
        for ascent in ascents:
            ascent.climb(n_steps, progress, 1 / len(folds), spread)
        K = _matrices(ascents, sample)
        terms = _mean([ascent.terms for ascent in ascents])
        both = _held_out([own + K_linear for own in K], sample, folds, options, latest.lam)
        alone = _held_out(K, sample, folds, options, near=both[1])
        latest = min(
            Candidate(*alone, terms, False), Candidate(*both, terms, True), key=attrgetter("loss")
        )
        best = min(best, latest, key=attrgetter("loss"))
        if end and latest.loss > _HOPELESS * best.loss:
            progress.advance(1 - ascents[0].n_steps / method.steps)
            break

    chosen = [term.part() for term in best.terms]
    if best.has_linear:
        encoder, chosen = with_margins(encoder, chosen, linear, thin_columns(rows.positions))
    return Learned(table_kernel(encoder, chosen), [], sample, lam=best.lam)


def _affordable_rows(rows: Sample, memory: float) -> int:
    """With room for their layout and the matrices of all folds, but at least 100."""
    filled = tables.n_filled(rows.positions) / len(rows.labels)
    cells = np.where(thin_columns(rows.positions), filled, 1).sum()
    most = min(at_once(_MOST_ROWS, _BYTES_OF_A_CELL * cells), rows.rows_within(memory) // 2)
    return max(most, 100)


def _folds(sample: Sample, n_folds: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Each row's role in each fold that is needed, as in ``Sample.roles``."""
    roles = sample.roles.T
    if not len(roles):
        roles = np.where(sample.turns(rng) % n_folds == np.arange(n_folds)[:, None], 1, -1)
        roles[:, np.bincount(sample.labels)[sample.labels] == 1] = -1  # its class needs that row
    held_out, n_classes = 0, sample.labels.max() + 1
    for role in roles[::-1]:  # in order of time, the last fold trains on the most rows
        has_every_class = len(np.unique(sample.labels[role < 0])) == n_classes
        if has_every_class and (role > 0).any() and held_out < _ENOUGH_HELD_OUT:
            held_out += (role > 0).sum()
            yield role


def _matrices(ascents: list[Ascent], sample: Sample) -> list[np.ndarray]:
    """Each fold's kernel on all rows."""
    layout = ascents[0].terms[0].layout(sample.positions)
    return [reduce(np.add, (term.matrix(layout)[0] for term in each.terms)) for each in ascents]


def _held_out(
    matrices: list[np.ndarray],
    sample: Sample,
    folds: list[np.ndarray],
    options: Options,
    near: float = _OWN_LAM,
) -> tuple[float, float]:
    """The least summed loss of the folds, each with its own kernel matrix, and the λ to use.

    The search starts ``near`` a λ.
    """
    classes = np.arange(sample.labels.max() + 1)
    doubt = _DOUBT / sample.counts.sum()
    targets = (1 - doubt) * (sample.labels[:, None] == classes) + doubt / len(classes)
    targets *= sample.user_weight[:, None]
    problems = []
    for matrix, role in zip(matrices, folds):
        K, train = matrix.astype(float, copy=False), np.flatnonzero(role < 0)
        labels, weight = sample.labels[train], sample.user_weight[train]
        data = TrainingSet(K, Precomputed(), classes, np.ones(len(classes)), train, labels, weight)
        across = K[np.ix_(role > 0, train)]
        problems.append((ExactProblem(data, options), across, targets[role > 0]))

    @cache
    def loss(steps_up: int) -> float:
        total = 0.0
        for problem, across, own_targets in problems:
            fit = problem.solve(_OWN_LAM * _STEP**steps_up, Stopping(_TOL))
            scores = across @ fit.beta + fit.bias
            total -= np.vdot(own_targets, links.log_probabilities(links.with_exact_ties(scores)))
        return total

    lowest = lowest_point(loss, start=round(np.log(near / _OWN_LAM) / np.log(_STEP)))
    steps_up = Optimism(1.0, _BY_CHANCE).corrected(loss, lowest, MOST_STEPS_UP, _STEP)
    return loss(round(lowest)), _OWN_LAM * _STEP**steps_up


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
