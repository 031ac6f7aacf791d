"""Platt scaling: a sigmoid fitted to an SVM's held-out scores."""

from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._checks import check_choice, check_count
from .._data.folds import (
    Fold,
    checked_folds,
    dealt_folds,
    given_folds,
    grouped_folds,
    seed_from,
)
from .._data.training_set import TrainingSet
from .._fitting.calibration import Calibrated, calibrate, warn_about_sigmoids
from .._fitting.pairs import Pair, PairFit, class_pairs, map_pairs
from .._fitting.progress import progress_bar
from .._model import links
from .._model.expansion import expansion_of
from .._threads import own_threads
from ._base import ProbabilisticClassifier
from ._held_out import HoldsRowsOut, blind_to_row_numbers
from ._svm_base import BaseSVM
from .sigmoid import fit_sigmoid
from .svm import SoftMarginSVM

__all__ = ["PlattSVM", "fit_sigmoid"]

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
        cv = 5 if self.cv is None else self.cv
        with self._fitting(X, y, sample_weight) as data, own_threads():
            seed = seed_from(self.random_state)
            dependence = self._dependence(data, groups)
            data = blind_to_row_numbers(self._without_row_numbers(data, dependence), dependence)
            self.kernel_ = data.kernel
            shared: list[Fold] | None = None  # otherwise each pair draws its own
            if not isinstance(cv, Integral):
                shared = checked_folds(given_folds(cv, data, y, groups), data)
            elif check_count("cv", cv, 2) and groups is not None:
                shared = checked_folds(grouped_folds(data, dependence, int(cv), seed), data)
            self._warn_if_slow(
                data, min(int(cv), len(data.rows)) if shared is None else len(shared)
            )
            n_pairs = len(class_pairs(len(data.classes)))
            with progress_bar(self.verbose, type(self).__name__, n_pairs) as progress:

                def fit_pair(pair: Pair) -> Calibrated:
                    own, labels = dependence.part(pair.positions), pair.data.labels
                    if shared is None:
                        folds = dealt_folds(own, labels, int(cv), seed)
                        counts = own.counts / own.design_effect(labels)
                    else:
                        folds, counts = [fold.part(pair.positions) for fold in shared], own.counts
                    C, weighted = float(self.C), self.weighted_calibration
                    return calibrate(pair, folds, counts, C, self._stopping, weighted, progress)

                fits = map_pairs(fit_pair, data, self.solver, self._memory)

            self.svm_ = self._plain_svm(data, [fit.svm for fit in fits])
            self.A_, self.B_ = np.array([(fit.A, fit.B) for fit in fits]).T.copy()
            if gaps := [gap for fit in fits for gap in fit.failed_gaps]:
                self._warn_unconverged(max(gaps), "lower C", "A fold")
            warn_about_sigmoids(fits, data.classes)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The calibrated log-odds. For several classes, the log-probabilities."""
        points = self._checked(X)
        link = partial(links.calibrated, A=self.A_, B=self.B_, n_classes=len(self.classes_))
        return expansion_of(self.svm_).scores(points, link)

    def _plain_svm(self, data: TrainingSet, fits: list[PairFit]) -> SoftMarginSVM:
        svm = SoftMarginSVM(**{name: getattr(self, name) for name in _SVM_ARGUMENTS})
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self, name):
                setattr(svm, name, getattr(self, name))
        svm._describe(data, self.gamma_)
        svm._keep(data, fits)
        return svm
