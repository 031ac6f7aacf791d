"""What the estimators share: their common arguments, and the steps around a fit or a prediction."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._budget import MEGABYTE
from .._checks import (
    all_or_nothing,
    check_choice,
    check_count,
    check_finite,
    check_positive,
    is_lazy,
    refuse_lazy,
    refuse_masked,
    warn,
)
from .._data.rows import read_rows
from .._data.training_set import TrainingSet, training_set
from .._gram.tables import Table
from .._model import links
from ..kernels import Kernel
from ..kernels._names import as_kernel, has_gamma, is_pairwise, with_gamma
from ..solvers._common import Stopping
from ._released import migrated


class KernelClassifier(ClassifierMixin, BaseEstimator):
    _solvers: ClassVar[tuple[str, ...]]

    kernel: Any
    gamma: float | str
    degree: int
    coef0: float
    solver: str
    tol: float
    max_iter: int | None
    class_weight: Any
    memory_limit: float
    verbose: bool
    classes_: np.ndarray
    gamma_: float
    kernel_: Kernel

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        raise NotImplementedError

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with the largest score; with two classes, the second if the score is > 0."""
        best = self._from_decision(links.best_class, X)
        return self.classes_[best]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy."""
        if not is_lazy(X) and (is_lazy(y) or is_lazy(sample_weight)):
            from .._data.pairing import collected_beside

            y, sample_weight = collected_beside(X, y=y, sample_weight=sample_weight)
        refuse_masked(y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = is_pairwise(self.kernel)
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(migrated(type(self), state))

    @contextmanager
    def _fitting(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> Iterator[TrainingSet]:
        """Validate, and give the data. If the fit fails, the estimator stays as it was."""
        with all_or_nothing(self):
            refuse_lazy(self, X=X, y=y, sample_weight=sample_weight)
            self._check_arguments()
            kernel = as_kernel(self.kernel, 1.0, int(self.degree), float(self.coef0), X)
            points = read_rows(self, X, kernel, reset=True)
            kernel, gamma, scale_gamma = self._with_gamma(
                kernel, getattr(self, "n_features_in_", 1)
            )
            data = training_set(points, y, sample_weight, self.class_weight, kernel, scale_gamma)
            self._describe(data, gamma)
            yield data

    def _with_gamma(self, kernel: Kernel, n_features: int) -> tuple[Kernel, float, bool]:
        """The kernel with the gamma that needs no data, and whether "scale" must replace it."""
        gamma = 1 / n_features if isinstance(self.gamma, str) else float(self.gamma)
        if not (isinstance(self.kernel, str) and has_gamma(kernel)):
            return kernel, gamma, False
        return with_gamma(kernel, gamma), gamma, self.gamma == "scale"

    def _describe(self, data: TrainingSet, gamma: float) -> None:
        """Set the attributes that need no solver. ``gamma`` serves if the kernel has none."""
        self.classes_, self.class_weight_ = data.classes, data.class_weight
        self.kernel_, self.gamma_ = data.kernel, getattr(data.kernel, "gamma", gamma)

    def _check_arguments(self) -> None:
        check_choice("solver", self.solver, self._solvers)
        if isinstance(self.gamma, str):
            check_choice("gamma", self.gamma, ("scale", "auto"), " or a positive number")
        else:
            check_positive("gamma", self.gamma)
        check_count("degree", self.degree, 0)
        check_finite("coef0", self.coef0)
        if check_positive("tol", self.tol) >= 1:
            raise ValueError(f"tol must be below 1, not {self.tol!r}.")
        check_positive("memory_limit", self.memory_limit)
        if self.max_iter not in (None, -1):
            check_count("max_iter", self.max_iter)

    @property
    def _memory(self) -> float:
        return float(self.memory_limit) * MEGABYTE

    @property
    def _iteration_limit(self) -> int | None:
        # -1 is how SVC says "no limit".
        return None if self.max_iter is None or self.max_iter == -1 else int(self.max_iter)

    @property
    def _stopping(self) -> Stopping:
        return Stopping(float(self.tol), self._iteration_limit)

    def _checked(self, X: ArrayLike) -> Table:
        """New rows, validated and encoded."""
        if "kernel_" not in vars(self):
            check_is_fitted(self, "kernel_")
        refuse_lazy(self, X=X)
        return read_rows(self, X, self.kernel_, reset=False)

    def _from_decision(self, link: Callable[[np.ndarray], np.ndarray], X: ArrayLike) -> np.ndarray:
        return link(self.decision_function(X))

    def _warn_unconverged(self, gap: float, regularize: str, what: str = "The fit") -> None:
        more = "raise max_iter, " if self._iteration_limit else ""
        solver = "use solver='auto', " if self.solver != "auto" else ""
        warn(
            f"{what} of {type(self).__name__} could not be certified to tol={self.tol:g}: the "
            f"duality gap is {gap:.1e}, and the iterations or the digits ran out. Scale the "
            f"features, {regularize}, {more}{solver}or loosen tol.",
            ConvergenceWarning,
        )


class ProbabilisticClassifier(KernelClassifier):
    """Its scores are log-odds for two classes, and log-probabilities up to a constant for more."""

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """The logarithm of ``predict_proba``, finite even where that rounds to zero."""
        return self._from_decision(links.log_probabilities, X)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probability of each class, in the order of ``classes_``."""
        logarithms = self.predict_log_proba(X)
        return np.exp(logarithms, out=logarithms)
