"""Platt scaling for one pair of classes: the SVM, its folds, and the sigmoid."""

from typing import TYPE_CHECKING, Any, NamedTuple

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
# their range. This is the share that the default tol is of a usual range.
_ERROR_SHARE = 1e-3
_FINEST_TOL = 1e-10  # about what double precision can certify on thousands of rows
_NO_EVIDENCE = 1e-9  # log-odds that differ by less come from rounding


class Calibrated(NamedTuple):
    svm: PairFit
    A: float
    B: float
    in_sample: bool
    failed_gaps: list[float]


def calibrate(
    pair: Pair,
    folds: list[Fold],
    count: np.ndarray,
    C: float,
    stopping: Stopping,
    weighted: bool,
    progress: Progress,
) -> Calibrated:
    """``count`` says how many observations each row is.

    Unless ``weighted``, the sigmoid sees the sample weights without the class weights.
    """
    costs, share = C * pair.data.weight, 1 / (1 + len(folds))

    def solve(costs: np.ndarray, tol: float, start: Any, share: float) -> "SVMSolution":
        with progress.run(tol, share) as report:
            return pair.solver.solve(costs, Stopping(tol, stopping.max_iter, report), start)

    tol, full = stopping.tol, solve(costs, stopping.tol, None, share)
    spread = _range(full.K_beta)
    # Solve again while the error is over ten times its share. A loose tol keeps its proportion.
    while full.converged and _ERROR_SHARE * spread < min(tol, _ERROR_SHARE) / 10:
        finer_tol = max(_ERROR_SHARE * spread, _FINEST_TOL)
        if finer_tol >= tol or not (finer := solve(costs, finer_tol, full, 0.0)).converged:
            break
        tol, full, spread = finer_tol, finer, _range(finer.K_beta)
    # Scores that differ by no more than this differ only by the solver's error.
    error = max(10 * min(tol, _ERROR_SHARE), _ERROR_SHARE**2 * spread)

    # With weak signal and a rare class, the best SVM is often constant. No fold can change that.
    # Otherwise each fold starts from the full solution, but is certified on its own rows alone.
    partial = [full if spread <= error else solve(costs * f.train, tol, full, share) for f in folds]
    rows, scores, factor = _held_out_scores(folds, partial)
    in_sample = not 0 < np.count_nonzero(pair.y[rows] > 0) < len(rows)
    if in_sample:
        rows, scores, factor = np.arange(len(costs)), full.K_beta + full.bias, np.ones(len(costs))

    weight = pair.data.weight if weighted else pair.data.sample_weight
    targets = pair.y[rows] > 0, weight[rows] * factor, count[rows] * np.minimum(factor, 1)
    held_out_spread = _range(scores)
    A, B = solve_sigmoid(scores, *targets) if min(spread, held_out_spread) > error else (0.0, 0.0)
    if A * held_out_spread <= _NO_EVIDENCE:
        A, B = solve_sigmoid(np.zeros(len(rows)), *targets)
    failed = [
        solution.gap for solution in partial if solution is not full and not solution.converged
    ]
    return Calibrated(pair.summary(full), A, B, in_sample, failed)


def _held_out_scores(
    folds: list[Fold], solutions: list["SVMSolution"]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row, as often as it is held out, with its score and the factor on its weight."""
    parts = [(np.empty(0, int), np.empty(0), np.empty(0))]
    for fold, solution in zip(folds, solutions):
        rows = fold.test.nonzero()[0]
        parts.append((rows, solution.K_beta[rows] + solution.bias, fold.test[rows]))
    rows, scores, factor = map(np.concatenate, zip(*parts))
    return rows, scores, factor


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
