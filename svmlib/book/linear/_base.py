"""What the linear learners share: checked input, labels, scores and an all-or-nothing fit."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..._checks import all_or_nothing, refuse_masked


class LinearClassifier(ClassifierMixin, BaseEstimator):
    """A two-class model with the score ``w @ x + b``, positive for ``classes_[1]``.

    A subclass sets ``coef_`` and ``intercept_`` inside ``with self._fitting(X, y)``.
    """

    coef_: np.ndarray
    intercept_: np.ndarray

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The score of each row."""
        check_is_fitted(self)
        refuse_masked(X=X)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        return rows @ self.coef_[0] + self.intercept_[0]

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The label of each row. A score of zero gives ``classes_[0]``."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy."""
        refuse_masked(y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)

    @contextmanager
    def _fitting(self, X: ArrayLike, y: ArrayLike) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield float rows and labels of -1 and +1. On any failure, undo the whole fit."""
        with all_or_nothing(self):
            yield self._rows_and_signs(X, y)

    def _rows_and_signs(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        refuse_masked(X=X, y=y)
        rows, labels = validate_data(self, X, y, dtype=np.float64, order="C")
        if np.abs(rows).max() > 1e100:
            raise ValueError("X has values beyond 1e100, so scores could overflow. Rescale it.")
        check_classification_targets(labels)
        self.classes_, index = np.unique(labels, return_inverse=True)
        if len(self.classes_) == 1:
            raise ValueError("y has only one class; two are needed.")
        if len(self.classes_) > 2:
            raise ValueError(
                f"Only binary classification is supported, but y has {len(self.classes_)} classes."
            )
        return rows, 2.0 * index - 1.0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
