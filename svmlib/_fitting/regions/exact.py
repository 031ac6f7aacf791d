"""Exact KLR in each region.

A region has no bias of its own, since that would be infinite for a class that it lacks. Its scores
start from those of the classes' rates in the whole table.
"""

from math import isqrt

import numpy as np

from ..._budget import at_once
from ..._data.training_set import TrainingSet
from ..._model.regions import RegionFit, shared_base
from ..._threads import parallel_map
from ...solvers._common import Stopping
from ...solvers.klr import newton
from ...solvers.klr.likelihood import LogLoss, n_score_columns
from ...solvers.klr.newton_cg import NewtonCG
from ..progress import Progress

_ROWS = 1000  # of a region; on validation rows 2,000 gain under 1%, in twice the time


def region_size(n_classes: int, memory: float) -> int:
    """Fewer rows, if the variances of a region of twice the size would not have room."""
    return min(_ROWS, isqrt(int(memory / newton.bytes_needed(1, n_score_columns(n_classes)))) // 2)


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
    starts: list[RegionFit] | None = None,
    progress: Progress | None = None,
) -> list[RegionFit]:
    """One fit for each list of positions in ``data``. ``starts`` are the fits at another λ."""
    base, n_classes = base_scores(data), len(data.classes)
    bytes_each = 3 * 8 * max(map(len, members), default=0) ** 2
    memory /= at_once(len(members), bytes_each)  # so many threads may share it

    def fit(region: int) -> RegionFit:
        own = data.part(members[region])
        score_of_class, labels = _scores_of_classes(own.labels, n_classes)
        loss = LogLoss(labels, max(score_of_class.max() + 1, 2), own.weight / (2 * lam))
        gram = own.gram()
        gram.compiled = True  # learning has loaded Numba
        solver = NewtonCG(gram, False, loss.n_columns, memory)
        start = newton.Point.zero(loss)._replace(bias=shared_base(base, score_of_class))
        if starts is not None:
            beta = starts[region].beta.T
            start = newton.Point(beta, gram.multiply(beta), start.bias)
        point, _, gap, converged = solver.solve(loss, stopping, start)
        (progress or Progress()).advance(1 / len(members))
        return RegionFit(members[region], point.beta.T.copy(), score_of_class, gap, converged)

    return parallel_map(fit, range(len(members)), bytes_each)


def _scores_of_classes(labels: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The score of each class, and the labels in those terms. Absent classes share the last."""
    if n_classes == 2:
        return np.zeros(1, int), labels
    is_absent = np.bincount(labels, minlength=n_classes) == 0
    place = np.argsort(np.argsort(is_absent, kind="stable"))
    # At least three scores, because two classes would have one score between them.
    score_of_class = np.minimum(place, max(n_classes - is_absent.sum(), 2))
    return score_of_class, score_of_class[labels]
