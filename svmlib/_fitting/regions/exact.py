"""Exact KLR in each region.

A region has no bias of its own, since that would be infinite for a class that it lacks. Its scores
start from those of the classes' rates in the whole table.
"""

import numpy as np

from ..._data.training_set import TrainingSet
from ..._gram import TILE, tables
from ..._model.regions import RegionFit, shared_base
from ..._threads import parallel_map
from ...solvers._common import Stopping
from ...solvers.klr.likelihood import LogLoss
from ...solvers.klr.newton import Point
from ...solvers.klr.newton_cg import NewtonCG
from ..progress import Progress

_ARRAYS_OF_SCORES = 60  # that the solver holds at once


def base_scores(data: TrainingSet) -> np.ndarray:
    """Those (k,) of the best constant model."""
    logarithms = np.log(np.bincount(data.labels, data.weight))
    return np.diff(logarithms) if len(logarithms) == 2 else logarithms - logarithms.mean()


def fit_each(
    data: TrainingSet,
    members: list[np.ndarray],
    lam: float,
    stopping: Stopping,
    memory: float,
    progress: Progress,
) -> list[RegionFit]:
    """One fit for each list of positions in ``data``."""
    base = base_scores(data)

    def fit(rows: np.ndarray) -> RegionFit:
        progress.advance(1 / len(members))
        return RegionProblem(data, rows, base, memory).solve(lam, stopping)

    return parallel_map(fit, members, bytes_held(data, members))


def bytes_held(data: TrainingSet, members: list[np.ndarray]) -> int:
    """By the largest ``RegionProblem``: its rows, K and as much again, and arrays of scores."""
    n_rows = max(map(len, members))
    of_rows = n_rows * tables.n_bytes(data.X) // data.X.shape[0]
    return 2 * of_rows + 8 * n_rows * (
        2 * max(n_rows, TILE) + _ARRAYS_OF_SCORES * len(data.classes)
    )


class RegionProblem:
    """Each ``solve`` starts from the last solution."""

    def __init__(
        self, data: TrainingSet, rows: np.ndarray, base: np.ndarray, memory: float
    ) -> None:
        self._rows, self._data = rows, data.part(rows)
        self._score_of_class, self._labels = _scores_of_classes(
            self._data.labels, len(data.classes)
        )
        bias = shared_base(base, self._score_of_class)
        shape = len(rows), len(bias)
        self._last = Point(np.zeros(shape), np.zeros(shape), bias)
        gram = self._data.gram()
        gram.compiled = True  # learning has loaded Numba
        self._solver = NewtonCG(gram, False, len(bias), memory)

    def solve(self, lam: float, stopping: Stopping) -> RegionFit:
        n_classes = max(len(self._last.bias), 2)
        loss = LogLoss(self._labels, n_classes, self._data.weight / (2 * lam))
        self._last, _, gap, converged = self._solver.solve(loss, stopping, self._last)
        return RegionFit(self._rows, self._last.beta.T.copy(), self._score_of_class, gap, converged)


def _scores_of_classes(labels: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The score of each class, and the labels in those terms. Absent classes share the last."""
    if n_classes == 2:
        return np.zeros(1, int), labels
    is_absent = np.bincount(labels, minlength=n_classes) == 0
    place = np.argsort(np.argsort(is_absent, kind="stable"))  # present classes first
    # At least three scores, because two classes would have one score between them.
    score_of_class = np.minimum(place, max(n_classes - is_absent.sum(), 2))
    return score_of_class, score_of_class[labels]
