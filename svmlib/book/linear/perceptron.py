"""The perceptron learning algorithm (PLA) and the pocket algorithm."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from ..._checks import check_count
from ._base import LinearClassifier


class _MistakeDriven(LinearClassifier):
    """The loop of both learners. They differ only in which of its weights they keep."""

    def __init__(
        self, *, fit_intercept: bool = True, max_iter: int = 1000, random_state: int | None = 0
    ) -> None:
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.random_state = random_state

    def _correct_mistakes(self, X: np.ndarray, y: np.ndarray, pocket: bool) -> int:
        """Update from zero, and return the number of mistakes of the weights that are kept."""
        check_count("max_iter", self.max_iter)
        rng = np.random.default_rng(self.random_state)
        w, b, counts = np.zeros(X.shape[1]), 0.0, np.zeros(len(y), dtype=int)
        mistakes, history = len(y) + 1, []
        for _ in range(self.max_iter + 1):
            wrong = np.flatnonzero(y * (X @ w + b) <= 0)
            if not pocket or len(wrong) < mistakes:
                self.coef_, self.intercept_ = w[None, :], np.array([b])
                self.update_counts_, mistakes = counts.copy(), len(wrong)
            history.append(mistakes / len(y))
            if len(wrong) == 0:
                break
            n = rng.choice(wrong)
            w = w + y[n] * X[n]
            b += y[n] if self.fit_intercept else 0.0
            counts[n] += 1
        self.history_, self.n_iter_ = np.array(history), len(history) - 1
        return mistakes


class Perceptron(_MistakeDriven):
    """The perceptron (PLA): while some example has ``y * s <= 0``, add ``y * x`` to the weights.

    It stops only on separable data. A fit that runs out of updates warns.

    Parameters
    ----------
    fit_intercept
        Whether to learn a bias, as the weight of a constant feature 1.
    max_iter
        The largest number of updates.
    random_state
        Seeds the choice among the current mistakes.

    Attributes
    ----------
    coef_, intercept_
        The weights, of shape (1, d), and the bias, of shape (1,).
    update_counts_
        How many updates used each example, so that ``coef_[0] = (update_counts_ * y) @ X``.
    history_
        The mean training 0/1 loss at the start and after each update.
    n_iter_
        The number of updates.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Correct mistakes until there are none."""
        with self._fitting(X, y) as (rows, signs):
            mistakes = self._correct_mistakes(rows, signs, pocket=False)
        if mistakes:
            warnings.warn(
                f"The perceptron still gets {mistakes} of {len(rows)} examples wrong after "
                f"{self.n_iter_} updates. Raise max_iter, or use Pocket if the classes overlap.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self


class Pocket(_MistakeDriven):
    """The pocket algorithm: run the perceptron, and keep the first weights with fewest mistakes.

    It has no test of optimality, so using all ``max_iter`` updates is its normal end.

    Parameters
    ----------
    fit_intercept, random_state
        As in ``Perceptron``.
    max_iter
        The number of updates, unless the training error reaches zero sooner.

    Attributes
    ----------
    coef_, intercept_, update_counts_, history_
        As in ``Perceptron``, but for the weights in the pocket.
    n_iter_
        The number of updates tried.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Run the perceptron and keep the best weights that it visits."""
        with self._fitting(X, y) as (rows, signs):
            self._correct_mistakes(rows, signs, pocket=True)
        return self
