"""Choosing λ, and the shares of the smooth fit and of the regions, on held-out rows.

A region sees fine detail, but only a few rows. The smooth fit sees all rows, which noisy labels
need. Their shares are the weights of a logistic regression on their held-out scores. This is
stacking, and it is Platt scaling with two scores: it also tempers regions that are too sure.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import entr

from ..._data.dependence import Worth
from ..._data.folds import Fold
from ..._data.training_set import TrainingSet
from ..._model.regions import ALL, scorer_of
from ..._threads import parallel_map
from ...solvers._common import TINY, Stopping
from ...solvers.klr.likelihood import LogLoss, n_score_columns
from ..klr_problem import Options, klr_problem
from ..progress import Progress
from .exact import RegionProblem, base_scores, bytes_held
from .partition import Cover

_FIRST_LAM, _STEP = 0.1, 4.0  # the shares make up for a λ that is off by a step
_MOST_STEPS = 5
_LEAST_GAIN = {-1: 0.005, 1: 0.0005}  # of the loss, for a further step; smaller λs take longer
_ENOUGH_EVENTS = 50  # held out; then their rate is known to a seventh
_TOL = 1e-3  # a held-out loss needs three digits
# So many regions are tried, or fewer with many classes. Two shares need a few thousand rows.
_MOST_TRIED, _FEWEST_TRIED = 30, 12
_PRIOR_SD = 0.5  # of each share about ½; without it, separable rows would make the shares infinite
_LEAST_SHARE = 0.01  # so that the scores still rank the rows, whatever chance did to the shares


class Choice(NamedTuple):
    loss: float
    lam: float
    shares: np.ndarray


def enough_folds(folds: list[Fold], data: TrainingSet) -> list[Fold]:
    """One fold is usually enough, but a rare class needs more."""
    return folds[: int(np.ceil(len(folds) * _ENOUGH_EVENTS / _n_events(data.labels, data.weight)))]


def _n_events(labels: np.ndarray, weight: np.ndarray) -> float:
    """The rows outside the largest class, as Kish's effective number. At least 1."""
    weight = weight / weight.max()
    counts = np.bincount(labels, weight) ** 2 / np.maximum(np.bincount(labels, weight**2), TINY)
    return max(counts.sum() - counts.max(), 1.0)


def choose(
    data: TrainingSet,
    folds: list[Fold],
    worth: Worth,
    cover: Cover,
    options: Options,
    progress: Progress,
) -> Choice:
    """Walk along λ while the held-out loss of the stacked model falls."""
    n_tried = max(_MOST_TRIED / np.sqrt(n_score_columns(len(data.classes))), _FEWEST_TRIED)
    n_tried = int(np.ceil(n_tried / np.sqrt(len(folds))))
    trials = [_Trial(data, fold, cover, n_tried, options) for fold in folds]
    keeps, base = sum(trial.n_bytes for trial in trials) <= options.memory / 2, base_scores(data)
    labels, weight = (
        np.concatenate([getattr(trial.test, name) for trial in trials])
        for name in ("labels", "weight")
    )
    loss = LogLoss(labels, len(data.classes), weight * worth.share_of_evidence / worth.unit)

    @cache
    def choice(steps: int) -> Choice:
        lam = worth.unit * worth.design_effect * _FIRST_LAM * _STEP**steps
        scores = np.concatenate([trial.scores(lam, keeps) for trial in trials], axis=1)
        shares = stacked_shares(scores, base, loss)
        progress.advance(2.0 ** -(choice.cache_info().currsize + 1))
        return Choice(loss.value(base + np.tensordot(shares, scores, 1)), lam, shares)

    # A few events can be separable by luck, which must not lead to a λ that makes the model sure.
    lowest = -min(int(np.log(_n_events(labels, weight)) / np.log(_STEP)), _MOST_STEPS)
    direction = -1 if lowest < 0 and choice(0).loss > choice(-1).loss else 1
    best, enough = min(direction, 0), 1 - _LEAST_GAIN[direction]
    while (
        lowest <= best + direction <= _MOST_STEPS
        and choice(best).loss < enough * choice(best - direction).loss
        and choice(best + direction).loss < choice(best).loss
    ):
        best += direction
    progress.advance(2.0 ** -choice.cache_info().currsize)
    return choice(best)


def stacked_shares(scores: np.ndarray, base: np.ndarray, loss: LogLoss) -> np.ndarray:
    """The shares (2,) of ``scores`` (2, n, k) that, added to ``base``, have the least loss."""

    def objective(shares: np.ndarray) -> tuple[float, np.ndarray]:
        stacked, z = base + np.tensordot(shares, scores, 1), (shares - 0.5) / _PRIOR_SD
        gradient = z / _PRIOR_SD - np.tensordot(scores, loss.residual(stacked), 2)
        return loss.value(stacked) + z @ z / 2, gradient

    bounds = [(_LEAST_SHARE, None)] * 2
    return minimize(objective, np.full(2, 0.5), jac=True, bounds=bounds, tol=1e-12).x


class _Trial:
    """The smooth fit and some regions, trained without a fold, and that fold's rows in them."""

    def __init__(
        self, data: TrainingSet, fold: Fold, cover: Cover, n_tried: int, options: Options
    ) -> None:
        tried = _most_telling(data, fold, cover, n_tried, np.random.default_rng(options.seed))
        self.test = data.counted(fold.test * np.isin(cover.home, tried))
        closeness = scorer_of(self.test.points(), in_fit=True)(
            cover.partition.closeness(data.kernel), ALL
        )
        weights = cover.partition.weights(closeness)[:, tried]
        self._weights = weights / weights.sum(axis=1, keepdims=True)

        self._train, self._options = data.counted(fold.train), options
        place = np.cumsum(fold.train > 0) - 1  # of each row among those that are trained on
        members = (cover.members[region] for region in tried)
        self._members = [place[rows[fold.train[rows] > 0]] for rows in members]
        self._bytes_each = bytes_held(self._train, self._members)
        self.n_bytes = len(tried) * self._bytes_each
        self.n_bytes += 2 * 8 * len(self._train.rows) * (options.n_landmarks or 0)
        self._kept: dict[int, Any] = {}

    def scores(self, lam: float, keeps: bool) -> np.ndarray:
        """(2, n, k): what the smooth fit and the regions add to the base, on the held-out rows.

        If it ``keeps`` the problems, the next λ has their kernel values and a warm start.
        """
        train, scorer = self._train, scorer_of(self.test.points(), in_fit=True)
        base, kept = base_scores(train), self._kept

        def of_smooth() -> np.ndarray:
            problem = kept.get(-1) or klr_problem(train, self._options)
            kept[-1] = problem if keeps else None
            return scorer(problem.solve(lam, Stopping(_TOL)).expansion(train.kernel), ALL) - base

        def of_region(index: int) -> tuple[np.ndarray, np.ndarray]:
            rows, memory = self._members[index], self._options.memory
            problem = kept.get(index) or RegionProblem(train, rows, base, memory)
            kept[index] = problem if keeps else None
            fit = problem.solve(lam, Stopping(_TOL))._replace(rows=train.rows[rows])
            near = np.flatnonzero(self._weights[:, index])
            scores = scorer(fit.expansion(train.kernel, train.X), near)
            return near, self._weights[near, index, None] * scores

        result = np.zeros((2, len(self.test.rows), len(base)))
        result[0] = of_smooth()
        trained = [index for index, rows in enumerate(self._members) if len(rows)]
        for near, scores in parallel_map(of_region, trained, self._bytes_each):
            result[1, near] += scores
        return result


def _most_telling(
    data: TrainingSet, fold: Fold, cover: Cover, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Random regions, drawn by their held-out rows and by how mixed their labels are."""
    totals = (np.bincount(data.labels[rows], data.weight[rows]) for rows in cover.members)
    entropy = np.array([entr(total / total.sum()).sum() for total in totals])
    chance = np.bincount(cover.home, fold.test, len(entropy)) * (entropy + 1e-3)
    regions = np.flatnonzero(chance)
    return regions[np.argsort(rng.exponential(size=len(regions)) / chance[regions])[:count]]
