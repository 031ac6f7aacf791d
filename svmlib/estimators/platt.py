"""Platt scaling: a sigmoid fitted to an SVM's held-out scores."""

from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from .._checks import check_choice, check_count, refuse_masked
from .._data.dependence import Dependence
from .._data.folds import (
    Fold,
    checked_folds,
    dealt_folds,
    given_folds,
    grouped_folds,
    seed_from,
)
from .._data.labels import checked_weights
from .._data.training_set import TrainingSet
from .._fitting import calibration
from .._fitting.pairs import Pair, PairFit, Pairs
from .._fitting.progress import Progress, progress_bar
from .._model import links
from .._model.expansion import expansion_of
from .._threads import own_threads
from ..solvers.sigmoid import solve_sigmoid
from ._base import ProbabilisticClassifier
from ._held_out import HoldsRowsOut, blind_to_row_numbers
from .svm import BaseSVM, SoftMarginSVM

_SVM_ARGUMENTS = (
    *("C", "kernel", "gamma", "degree", "coef0", "solver", "tol", "max_iter"),
    *("class_weight", "memory_limit", "verbose", "cache_size"),
)


def _of_svm(name: str) -> Any:
    return property(
        lambda self: getattr(self.svm_, name),
        lambda self, value: setattr(self.svm_, name, value),
        doc=f"``svm_.{name}``",
    )


class PlattSVM(HoldsRowsOut, BaseSVM, ProbabilisticClassifier):
    """An SVM whose score s becomes the probability ``theta(A * s + B)``.

    A and B are fitted to held-out scores. With several classes, each pair has its own sigmoid, and
    pairwise coupling joins them.

    Parameters
    ----------
    C, kernel, gamma, degree, coef0, solver, tol, max_iter, memory_limit, verbose, cache_size
        As in ``SoftMarginSVM``.
    cv
        The number of stratified folds, which keep rows that depend on each other together; a
        scikit-learn splitter; or a list of ``(train, test)`` indices. A class with fewer rows
        than folds lowers the number.
    random_state
        Seeds the folds.
    class_weight
        As in ``SoftMarginSVM``.
    weighted_calibration
        If false, class weights apply to the SVM alone, and the probabilities describe the data, as
        with ``SVC(probability=True)``. If true, they apply to the sigmoid too, and the
        probabilities describe a population with the classes as common as their weights make them.

    Attributes
    ----------
    svm_
        The ``SoftMarginSVM`` fitted to all rows.
    A_, B_
        One value for each pair of classes. A is never negative.
    held_out_by_
        What decided which rows are held out together: "rows", "copies", "near-copies", "counts",
        "interpolation", "subjects", "neighbours", "time", "numbering", "groups" or "cv".
    classes_, support_, support_vectors_, n_support_, dual_coef_, intercept_, coef_, gamma_
        Those of ``svm_``.
    kernel_, class_weight_, objective_, duality_gap_, n_iter_
        Those of ``svm_``.
    """

    support_ = _of_svm("support_")
    support_vectors_ = _of_svm("support_vectors_")
    n_support_ = _of_svm("n_support_")
    dual_coef_ = _of_svm("dual_coef_")
    intercept_ = _of_svm("intercept_")
    coef_ = _of_svm("coef_")
    objective_ = _of_svm("objective_")
    duality_gap_ = _of_svm("duality_gap_")
    n_iter_ = _of_svm("n_iter_")

    def __init__(
        self,
        C: float = 1.0,
        kernel: Any = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        solver: str = "auto",
        *,
        cv: Any = 5,
        random_state: Any = 0,
        tol: float = 1e-3,
        max_iter: int | None = None,
        class_weight: Any = None,
        memory_limit: float = 3000,
        verbose: bool = False,
        weighted_calibration: bool = False,
        cache_size: float | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.solver = solver
        self.cv = cv
        self.random_state = random_state
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.memory_limit = memory_limit
        self.verbose = verbose
        self.weighted_calibration = weighted_calibration
        self.cache_size = cache_size

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the model. In the SVM, a row of weight 3 counts as three rows.

        Rows with the same value in ``groups`` are held out together.
        """
        check_choice("weighted_calibration", self.weighted_calibration, (True, False))
        with self._fitting(X, y, sample_weight) as data, own_threads() as n_threads:
            # Decide which rows are held out together.
            seed = seed_from(self.random_state)
            dependence = self._dependence(data, groups)
            data = blind_to_row_numbers(self._without_row_numbers(data, dependence), dependence)
            self.kernel_ = data.kernel
            folds_of = self._fold_maker(data, dependence, y, groups, seed)

            # Take Platt's steps on each pair of classes.
            pairs = Pairs(data, self.solver, self._memory, n_threads)
            with progress_bar(self.verbose, type(self).__name__, len(pairs.classes)) as progress:
                fits = pairs.map(lambda pair: self._fit_pair(pair, *folds_of(pair), progress))

            self.svm_ = self._fitted_svm(data, [fit.svm for fit in fits])
            self.A_, self.B_ = np.array([(fit.A, fit.B) for fit in fits]).T.copy()
            if gaps := [gap for fit in fits for gap in fit.failed_gaps]:
                self._warn_unconverged(max(gaps), "lower C", "A fold")
            calibration.warn_about_sigmoids(fits, data.classes)
        return self

    def _fit_pair(
        self, pair: Pair, folds: list[Fold], count: np.ndarray, progress: Progress
    ) -> calibration.Calibrated:
        """Algorithm 3.1, with held-out scores. Each row is ``count`` observations."""
        share = 1 / (1 + len(folds))
        # Train the SVM.
        svm = calibration.train_svm(pair, float(self.C), self._stopping, progress, share)
        # Score each row by an SVM that was trained without it.
        held_out = calibration.held_out_scores(pair, svm, folds, progress, share)
        # Fit the sigmoid to those scores.
        weight = pair.data.weight if self.weighted_calibration else pair.data.sample_weight
        A, B = calibration.increasing_sigmoid(pair, svm, held_out, weight, count)
        fit = pair.summary(svm.solution)
        return calibration.Calibrated(fit, A, B, held_out.in_sample, held_out.failed_gaps)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The calibrated log-odds. For several classes, the log-probabilities."""
        points = self._checked(X)
        link = partial(links.calibrated, A=self.A_, B=self.B_, n_classes=len(self.classes_))
        return expansion_of(self.svm_).scores(points, link)

    def _fold_maker(
        self, data: TrainingSet, dependence: Dependence, y: Any, groups: Any, seed: int
    ) -> Callable[[Pair], tuple[list[Fold], np.ndarray]]:
        """The function that gives a pair's folds, and how many observations each of its rows is."""
        cv = 5 if self.cv is None else self.cv
        shared: list[Fold] | None = None  # otherwise each pair draws its own
        if not isinstance(cv, Integral):
            shared = checked_folds(given_folds(cv, data, y, groups), data)
        elif check_count("cv", cv, 2) and groups is not None:
            shared = checked_folds(grouped_folds(data, dependence, int(cv), seed), data)

        def folds_of(pair: Pair) -> tuple[list[Fold], np.ndarray]:
            own, labels = dependence.part(pair.positions), pair.data.labels
            if shared is not None:
                return [fold.part(pair.positions) for fold in shared], own.counts
            return dealt_folds(own, labels, int(cv), seed), own.counts / own.design_effect(labels)

        return folds_of

    def _fitted_svm(self, data: TrainingSet, fits: list[PairFit]) -> SoftMarginSVM:
        svm = SoftMarginSVM(**{name: getattr(self, name) for name in _SVM_ARGUMENTS})
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self, name):
                setattr(svm, name, getattr(self, name))
        svm._describe(data, self.gamma_)
        svm._keep(data, fits)
        return svm


def fit_sigmoid(
    scores: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
) -> tuple[float, float]:
    """Fit ``P(+1) = theta(A * score + B)`` to Platt's smoothed targets, and return ``A, B``.

    Of the two labels in ``y``, the one that sorts last is the positive one. LIBSVM and
    scikit-learn write the sigmoid with the opposite signs of A and B.
    """
    refuse_masked(scores=scores, y=y)
    values = column_or_1d(check_array(scores, ensure_2d=False, dtype=float, input_name="scores"))
    labels = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
    check_consistent_length(values, labels)
    weight = checked_weights(sample_weight, len(values))
    used = weight > 0
    classes = np.unique(labels[used])
    if len(classes) != 2:
        raise ValueError(f"A sigmoid needs exactly two classes, but y holds {len(classes)}.")
    return solve_sigmoid(values[used], labels[used] == classes[1], weight[used], weight[used])
