"""The sums over rows that Newton's method in w needs. Their size does not depend on N.

Each is a function of the model and of some rows, so sums from several machines can be added, and a
lost one can be computed again.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from ..._budget import at_once
from ..._threads import slices
from .feature_laplace import with_ones
from .features import Features
from .likelihood import Curvature, LogLoss
from .search import BiasSums, bias_sums

Total = TypeVar("Total")

_FEATURES_AT_ONCE = 2**24  # 128 MB of a sample


class Model(NamedTuple):
    w: np.ndarray
    """(d, k)"""
    bias: np.ndarray
    """(k,)"""
    lam: float


class LossSums(NamedTuple):
    value: float
    residual: np.ndarray
    """``Zᵀr``, then ``Σr`` as a last row: (d + 1, k)."""
    size: float
    """``Σ|r|``."""
    curvature: float
    """The trace of W."""


class Rows(Protocol):
    """All N rows, with d features and k columns of scores, wherever they are."""

    shape: tuple[int, int, int]

    def total(self, method: Callable[..., Total], *arguments: Any) -> Total:
        """One pass: the sum over the parts of a method of ``LocalRows``."""


class _Scored(NamedTuple):
    w: np.ndarray
    scores: np.ndarray


class LocalRows:
    """Rows in this process. ``number`` tells parts apart, so that their samples are independent."""

    def __init__(
        self,
        features: Features,
        labels: np.ndarray,
        n_classes: int,
        weight: np.ndarray,
        number: int = 0,
    ) -> None:
        self.features, self._number = features, number
        self._labels, self._n_classes, self._weight = labels, n_classes, weight
        self.shape = (len(labels), features.shape[1], 1 if n_classes == 2 else n_classes)
        self._scored: _Scored | None = None
        self._curved: tuple[Model, Curvature] | None = None

    def total(self, method: Callable[..., Total], *arguments: Any) -> Total:
        return method(self, *arguments)

    def loss(self, lam: float) -> LogLoss:
        return LogLoss(self._labels, self._n_classes, self._weight / (2 * lam))

    def scores(self, w: np.ndarray) -> np.ndarray:
        """``Z w`` (n, k). The last result is kept."""
        known = self._scored
        if not w.any():
            return np.zeros(self.shape[::2])
        if known is None or not np.array_equal(known.w, w):
            known = self._scored = _Scored(w, self.features.sweep(w, lambda S, rows: S)[0])
        return known.scores

    def loss_sums(self, model: Model) -> LossSums:
        loss = self.loss(model.lam)
        residual = np.empty(loss.shape)

        def respond(scores: np.ndarray, rows: slice) -> np.ndarray:
            residual[rows] = loss.residual(scores + model.bias, rows)
            return residual[rows]

        scores, product = self.features.sweep(model.w, respond)
        self._scored = _Scored(model.w, scores)
        return LossSums(
            loss.value(scores + model.bias),
            np.vstack([product, residual.sum(axis=0)]),
            float(np.abs(residual).sum()),
            float(self._curvature(model).diagonal.sum()),
        )

    def bias_sums(self, model: Model) -> BiasSums:
        return bias_sums(self.loss(model.lam), self.scores(model.w) + model.bias)

    def hessian_times(self, model: Model, V: np.ndarray) -> np.ndarray:
        """The loss's Hessian times V (d + 1, k), whose last row belongs to the bias."""
        curvature = self._curvature(model)
        response = np.empty(curvature.diagonal.shape)

        def respond(change: np.ndarray, rows: slice) -> np.ndarray:
            response[rows] = curvature.times(change + V[-1], rows)
            return response[rows]

        return np.vstack([self.features.sweep(V[:-1], respond)[1], response.sum(axis=0)])

    def hessians(
        self, model: Model, fit_intercept: bool, joint: bool, n_rows: float, trace: float, seed: int
    ) -> np.ndarray:
        """The loss's Hessian as ``Curvature.hessian`` gives it, from a sample of the rows.

        The parts together draw about ``n_rows``, each by its share of the ``trace`` of W. The
        result is a stack: of one matrix if ``joint``, and otherwise of each class's own block.
        """
        curvature = self._curvature(model)
        chance = np.minimum(n_rows / trace * curvature.diagonal.sum(axis=1), 1)
        draws = np.random.default_rng([seed, self._number]).random(len(chance))
        drawn = np.flatnonzero(draws < chance)
        parts = [curvature] if joint else [Curvature(own[:, None]) for own in curvature.diagonal.T]
        width = self.shape[1] + fit_intercept
        size = width * self.shape[2] // len(parts)
        total = np.zeros((len(parts), size, size))
        for span in slices(len(drawn), at_once(_FEATURES_AT_ONCE // width, 4 * 8 * width)):
            Z = self.features.sample(drawn[span], trace if n_rows < np.inf else np.inf)
            Z = with_ones(Z, fit_intercept)
            Z /= np.sqrt(chance[drawn[span], None])
            for hessian, part in zip(total, parts):
                hessian += part.hessian(Z, drawn[span])
        return total

    def forget_curvature(self) -> None:
        """Keep only the scores, where memory counts for more than time."""
        self._curved = None

    def _curvature(self, model: Model) -> Curvature:
        known = self._curved
        if known is None or known[0] is not model:
            scores = self.scores(model.w) + model.bias
            known = self._curved = model, self.loss(model.lam).curvature(scores)
        return known[1]


class PartedRows:
    """Rows whose scores are too many to hold. Each pass makes every part anew."""

    def __init__(self, part: Callable[[slice], LocalRows], n_rows: int, step: int) -> None:
        self._part, self._spans = part, slices(n_rows, step)
        self.shape = (n_rows, *part(slice(0, 1)).shape[1:])

    def total(self, method: Callable[..., Total], *arguments: Any) -> Total:
        return reduce(added, (method(self._part(span), *arguments) for span in self._spans))


def added(first: Any, second: Any) -> Any:
    """The total of two parts. Named tuples are added field by field."""
    return first._make(map(added, first, second)) if hasattr(first, "_make") else first + second
