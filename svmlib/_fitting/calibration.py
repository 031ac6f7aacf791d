"""The steps of Platt scaling (Algorithm 3.1) for one pair of classes.

``plain.fit_svm``, ``plain.held_out_scores`` and ``plain.fit_sigmoid``, with weights, folds that
start from the full solution, and care that the sigmoid is not fitted to the solver's error.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._checks import warn
from .._data.folds import Fold
from ..solvers._common import Stopping
from ..solvers.sigmoid import solve_sigmoid
from .pairs import Pair, PairFit, class_pairs
from .progress import Progress

if TYPE_CHECKING:
    from ..solvers.svm.certificate import SVMSolution

# The sigmoid magnifies the solver's error along with the scores, so that error must be small beside
# their range. The default tol is this share of a usual range.
_ERROR_SHARE = 1e-3
_FINEST_TOL = 1e-10  # about what double precision can certify on thousands of rows
_NO_EVIDENCE = 1e-9  # log-odds that differ by less come from rounding


class TrainedSVM(NamedTuple):
    """The solution on all of a pair's rows, with the costs and the stopping rule that gave it."""

    solution: "SVMSolution"
    costs: np.ndarray
    stopping: Stopping
    error: float
    """Scores that differ by no more than this differ only by the solver's error."""
    is_constant: bool
    """Whether all its scores are equal, as often happens with a weak signal and a rare class."""


class HeldOutScores(NamedTuple):
    """Each row, as often as it is held out, with its score and the factor on its weight."""

    rows: np.ndarray
    scores: np.ndarray
    factor: np.ndarray
    in_sample: bool
    """Whether they are training scores after all, because both classes cannot be held out."""
    failed_gaps: list[float]
    """The duality gaps of the folds that did not converge."""


class Calibrated(NamedTuple):
    svm: PairFit
    A: float
    B: float
    in_sample: bool
    failed_gaps: list[float]


def train_svm(
    pair: Pair, C: float, stopping: Stopping, progress: Progress, share: float
) -> TrainedSVM:
    """Solve on all rows, and more finely if the scores lie close together.

    ``share`` is the part of the pair's progress that one solve makes.
    """
    costs, tol = C * pair.data.weight, stopping.tol
    with progress.run(tol, share) as report:
        solution = pair.solver.solve(costs, stopping._replace(report=report))
    spread = _range(solution.K_beta)
    # Solve again while the error is over ten times its share. A loose tol keeps its proportion.
    while solution.converged and _ERROR_SHARE * spread < min(tol, _ERROR_SHARE) / 10:
        finer_tol = max(_ERROR_SHARE * spread, _FINEST_TOL)
        if finer_tol >= tol:
            break
        finer = pair.solver.solve(costs, stopping._replace(tol=finer_tol), solution)
        if not finer.converged:
            break
        tol, solution, spread = finer_tol, finer, _range(finer.K_beta)
    error = max(10 * min(tol, _ERROR_SHARE), _ERROR_SHARE**2 * spread)
    return TrainedSVM(solution, costs, stopping._replace(tol=tol), error, spread <= error)


def held_out_scores(
    pair: Pair, svm: TrainedSVM, folds: list[Fold], progress: Progress, share: float
) -> HeldOutScores:
    """Score each fold's rows by an SVM in which they have a cost of zero.

    That SVM starts from the full solution, but is certified on its own rows alone.
    """
    parts, failed_gaps = [(np.empty(0, int), np.empty(0), np.empty(0))], []
    for fold in folds:
        solution = svm.solution
        if not svm.is_constant:  # no fold can change a constant SVM
            with progress.run(svm.stopping.tol, share) as report:
                stopping = svm.stopping._replace(report=report)
                solution = pair.solver.solve(svm.costs * fold.train, stopping, svm.solution)
            if not solution.converged:
                failed_gaps.append(solution.gap)
        rows = fold.test.nonzero()[0]
        parts.append((rows, solution.K_beta[rows] + solution.bias, fold.test[rows]))
    rows, scores, factor = map(np.concatenate, zip(*parts))

    in_sample = not 0 < np.count_nonzero(pair.y[rows] > 0) < len(rows)
    if in_sample:
        rows, factor = np.arange(len(pair.y)), np.ones(len(pair.y))
        scores = svm.solution.K_beta + svm.solution.bias
    return HeldOutScores(rows, scores, factor, in_sample, failed_gaps)


def increasing_sigmoid(
    pair: Pair, svm: TrainedSVM, held_out: HeldOutScores, weight: np.ndarray, count: np.ndarray
) -> tuple[float, float]:
    """A and B of (3.1). A is 0 unless higher scores are evidence for the positive class.

    ``weight`` and ``count`` (the observations in a row) run along the pair's rows.
    """
    rows, factor, spread = held_out.rows, held_out.factor, _range(held_out.scores)
    examples = pair.y[rows] > 0, weight[rows] * factor, count[rows] * np.minimum(factor, 1)
    if not svm.is_constant and spread > svm.error:
        A, B = solve_sigmoid(held_out.scores, *examples)
        if A * spread > _NO_EVIDENCE:
            return A, B
    return solve_sigmoid(np.zeros(len(rows)), *examples)


def _range(values: np.ndarray) -> float:
    return float(values.max() - values.min())


def warn_about_sigmoids(fits: list[Calibrated], classes: np.ndarray) -> None:
    def classes_where(flags: list[bool]) -> str:
        names = classes.tolist()
        pairs = [pair for pair, flag in zip(class_pairs(len(names)), flags) if flag]
        listed = ", ".join(f"{names[i]!r} against {names[j]!r}" for i, j in pairs[:3])
        return listed + (f" and {len(pairs) - 3} more pairs" if len(pairs) > 3 else "")

    if which := classes_where([fit.in_sample for fit in fits]):
        warn(
            f"Too few rows to hold out both classes ({which}). The sigmoid was fitted "
            "in-sample, to training scores, and may be overconfident."
        )
    if which := classes_where([fit.A == 0 for fit in fits]):
        warn(
            f"The held-out scores carry no evidence about the class ({which}), so A = 0 and "
            "the probability is constant. Scale the features, or try another gamma or C."
        )
