"""Kernel logistic regression that chooses its own lambda and gamma."""

from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from numpy.typing import ArrayLike

from .._checks import check_count, check_positive, warn
from .._data.dependence import Dependence, distinct
from .._data.folds import Fold, tuning_folds
from .._data.training_set import TrainingSet
from .._fitting.klr_path import PathScores, score_path
from .._fitting.klr_problem import Options
from .._fitting.progress import Progress, progress_bar
from ..kernels._names import has_gamma, with_gamma
from ..solvers.klr import leave_one_out
from ._held_out import HoldsRowsOut, blind_to_row_numbers, by_value
from ._klr_base import BaseKLR


class KernelLogisticRegressionCV(HoldsRowsOut, BaseKLR):
    """Kernel logistic regression with the lambda and gamma of least held-out log loss.

    For each gamma it follows a warm-started path from the largest lambda to the smallest. It warns
    if the best value lies at the edge of the grid.

    Parameters
    ----------
    lams
        The lambdas to try, or how many to space geometrically from 100 down to 0.0001, times the
        weight of a typical observation. Rows in groups raise the upper end.
    gammas
        The gammas to try. None keeps ``gamma``.
    cv
        None for approximate leave-one-out; a number of stratified folds; a scikit-learn splitter;
        or a list of ``(train, test)`` indices. None means five folds with several classes, with
        landmarks, with rows that depend on others than their exact copies, or when leave-one-out
        would exceed ``memory_limit``. A class with fewer rows than folds lowers the number. A
        class's only row is never held out.
    n_jobs
        How many paths, one for each gamma and fold, joblib runs at once. Each has its own
        ``memory_limit``.
    kernel, gamma, degree, coef0, solver, fit_intercept, n_landmarks, random_state
        As in ``KernelLogisticRegression``. ``random_state`` seeds the folds too.
    tol, max_iter, class_weight, memory_limit, verbose
        As in ``KernelLogisticRegression``.

    Attributes
    ----------
    lam_, gamma_
        The chosen values. The other attributes of ``KernelLogisticRegression`` describe the fit
        to all rows with them.
    lams_, gammas_
        The grid.
    scores_
        The held-out log loss, with a row for each gamma and a column for each lambda.
    n_folds_
        The number of folds that were used, or 0 for approximate leave-one-out.
    held_out_by_
        As in ``PlattSVM``.
    """

    def __init__(
        self,
        lams: Any = 10,
        gammas: Any = None,
        cv: Any = None,
        *,
        kernel: Any = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        solver: str = "auto",
        fit_intercept: bool = True,
        n_landmarks: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        tol: float = 1e-8,
        max_iter: int | None = None,
        class_weight: Any = None,
        memory_limit: float = 3000,
        verbose: bool = False,
    ) -> None:
        self.lams = lams
        self.gammas = gammas
        self.cv = cv
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.solver = solver
        self.fit_intercept = fit_intercept
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.memory_limit = memory_limit
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Search the grid, then fit all rows.

        Rows with the same value in ``groups`` are held out together.
        """
        with self._fitting(X, y, sample_weight) as data:
            options = self._options()
            # 1. Find which rows must be held out together.
            dependence = self._dependence(data, groups)
            data = self._without_row_numbers(data, dependence)
            if options.n_landmarks is not None:
                data, dependence = by_value(data, dependence)

            # 2. Choose the grid, and folds or leave-one-out.
            self.lams_, self.gammas_ = self._lambda_grid(data, dependence), self._gamma_grid()
            by_gamma = self._for_each_gamma(data, dependence)
            folds = self._folds(data, dependence, y, groups, options.seed)
            self.n_folds_ = len(folds)

            n_runs = len(by_gamma) * max(len(folds), 1) + 1
            with progress_bar(self.verbose, type(self).__name__, n_runs) as progress:
                # 3. Find the held-out log loss of each gamma and lambda.
                searched = by_gamma if folds else [_without_copies(d, dependence) for d in by_gamma]
                self.scores_ = self._search(searched, folds, options, progress)

                # 4. Fit all rows with the best pair.
                row, column = np.unravel_index(np.nanargmin(self.scores_), self.scores_.shape)
                self.gamma_, self.lam_ = float(self.gammas_[row]), float(self.lams_[column])
                self.kernel_ = by_gamma[row].kernel
                self._fit_at(self.lam_, by_gamma[row], options, progress)
            _warn_at_edge("lam", self.lam_, self.lams_)
            _warn_at_edge("gamma", self.gamma_, self.gammas_)
        return self

    def _lambda_grid(self, data: TrainingSet, dependence: Dependence) -> np.ndarray:
        if not isinstance(self.lams, Integral):
            return _grid("lams", self.lams)
        count, largest = check_count("lams", self.lams), 1e2 * dependence.design_effect(data.labels)
        grid = np.geomspace(largest, 1e-4, count) if count > 1 else np.array([0.5])
        return grid * dependence.unit_of_weight(data.sample_weight)

    def _gamma_grid(self) -> np.ndarray:
        if self.gammas is None:
            return np.array([self.gamma_])
        if not has_gamma(self.kernel_):
            raise ValueError(f"kernel={self.kernel!r} has no gamma, so gammas must be None.")
        return _grid("gammas", self.gammas)

    def _for_each_gamma(self, data: TrainingSet, dependence: Dependence) -> list[TrainingSet]:
        kernels = [data.kernel]
        if self.gammas is not None:
            kernels = [with_gamma(data.kernel, gamma) for gamma in self.gammas_]
        return [blind_to_row_numbers(replace(data, kernel=k), dependence) for k in kernels]

    def _folds(
        self, data: TrainingSet, dependence: Dependence, y: ArrayLike, groups: Any, seed: int
    ) -> list[Fold]:
        """No folds means approximate leave-one-out."""
        if (
            dependence.allows_leave_one_out
            and dependence.counts.max() <= 1  # ours cannot leave out a part of a row
            and np.bincount(data.labels, dependence.counts).min() > 1.5
            and self._takes_leave_one_out(data)
        ):
            return []
        return tuning_folds(self.cv, data, dependence, y, groups, seed)

    def _takes_leave_one_out(self, data: TrainingSet) -> bool:
        fits = leave_one_out.bytes_needed(len(data.rows)) <= self._memory
        return self.cv is None and len(data.classes) == 2 and self.n_landmarks is None and fits

    def _search(
        self, by_gamma: list[TrainingSet], folds: list[Fold], options: Options, progress: Progress
    ) -> np.ndarray:
        """The mean held-out loss (gammas, lambdas). Each gamma and fold is one path of lambdas."""
        splits: list[Fold | None] = [*folds] or [None]
        here = effective_n_jobs(self.n_jobs) == 1  # a progress bar cannot travel to a worker
        jobs = (
            delayed(score_path)(
                data, fold, self.lams_, options, self._stopping, progress if here else None
            )
            for data in by_gamma
            for fold in splits
        )
        paths: list[PathScores] = []
        parallel = Parallel(self.n_jobs)
        if self.verbose and not here:
            with suppress(ValueError):  # some backends cannot return results as they finish
                parallel = Parallel(self.n_jobs, return_as="generator")
        for path in parallel(jobs):
            with progress.run(self.tol, 0.0 if here else 1.0):
                paths.append(path)
        if gaps := [gap for path in paths for gap in path.failed_gaps]:
            self._warn_unconverged(max(gaps), "raise the smallest of lams", "A fit along the path")
        summed = np.reshape([path.summed_loss for path in paths], (len(by_gamma), len(splits), -1))
        if np.isnan(summed).all():
            raise ValueError("Leave-one-out lost every digit. Scale the features, or pass cv=5.")
        return summed.sum(axis=1) / sum(path.weight for path in paths[: len(splits)])


def _without_copies(data: TrainingSet, dependence: Dependence) -> TrainingSet:
    """Copies become one row with their summed weight, so leave-one-out takes them together."""
    summed = np.bincount(dependence.observation, data.weight)
    return replace(data.part(distinct(dependence.observation)), weight=summed)


def _grid(name: str, values: Any) -> np.ndarray:
    if np.ndim(values) != 1 or len(values) == 0:
        raise ValueError(f"{name} must be a list of positive numbers, not {values!r}.")
    for value in values:
        check_positive(f"Each of {name}", value)
    return np.array(values, dtype=float)


def _warn_at_edge(name: str, best: float, grid: np.ndarray) -> None:
    if grid.min() < grid.max() and best in (grid.min(), grid.max()):
        side = "smaller" if best == grid.min() else "larger"
        warn(
            f"The best {name}, {best:g}, is at the edge of the grid. Try {side} values in {name}s."
        )
