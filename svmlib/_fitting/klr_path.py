"""Held-out log loss along a warm-started path of lambdas. Each function is one job for joblib."""

from typing import NamedTuple

import numpy as np

from .._data.folds import Fold
from .._data.training_set import TrainingSet
from .._threads import own_threads
from ..solvers._common import Stopping
from ..solvers.klr.leave_one_out import LeaveOneOut
from ..solvers.klr.likelihood import LogLoss
from .klr_problem import ExactProblem, Options, klr_problem
from .progress import Progress

# A fit that is only scored can be this much looser than tol, up to the limit. At the default tol,
# that moves a held-out loss in its fifth digit and saves a tenth of the time.
_LOOSER, _LOOSEST = 100, 1e-4


class PathScores(NamedTuple):
    summed_loss: np.ndarray
    """One value for each lambda."""
    weight: float
    failed_gaps: list[float]


@own_threads()
def score_path(
    data: TrainingSet,
    fold: Fold | None,
    lams: np.ndarray,
    options: Options,
    stopping: Stopping,
    progress: Progress | None,
) -> PathScores:
    """Score each lambda on a fold, or by approximate leave-one-out if ``fold`` is None."""
    train = test = data
    if fold is not None:
        train, test = data.counted(fold.train), data.counted(fold.test)
    problem = klr_problem(train, options)
    stopping = stopping._replace(tol=max(stopping.tol, min(_LOOSER * stopping.tol, _LOOSEST)))
    if fold is None:
        gram = data.gram(centred=options.fit_intercept)
        each_row = LeaveOneOut(gram, options.fit_intercept, data.weight.max() / (2 * lams.min()))
    held_out_loss = LogLoss(test.labels, len(data.classes), test.weight)
    summed_loss, failed_gaps = np.empty(len(lams)), []
    for position in np.argsort(-lams):
        with (progress or Progress()).run(stopping.tol, 1 / len(lams)) as report:
            fit = problem.solve(lams[position], stopping._replace(report=report))
        if not fit.converged:
            failed_gaps.append(fit.gap)
        if fold is None:
            assert isinstance(problem, ExactProblem)
            loss = problem.loss(lams[position])
            summed_loss[position] = each_row.summed_loss(loss, problem.scores, data.weight)
        else:
            summed_loss[position] = held_out_loss.value(
                fit.expansion(data.kernel).scores(test.points())
            )
    return PathScores(summed_loss, test.weight.sum(), failed_gaps)
