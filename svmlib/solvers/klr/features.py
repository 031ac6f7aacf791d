"""The rows as ``primal.py`` sees them: explicit features, and sums over them.

The features Z (N, d) have ``Z Zᵀ = K``, or nearly, and are visited a block of rows at a time. A sum
is a function of the model and of some rows, and its size does not depend on N. So sums from
several machines can be added, and a lost one can be computed again.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from scipy.linalg import lapack, solve_triangular

from ..._budget import at_once, for_a_store
from ..._gram import Gram, tables
from ..._gram.tables import Table
from ..._threads import checkpoint, parallel_map, parallel_sum, slices
from .likelihood import BiasSums, Curvature, LogLoss, bias_sums, n_score_columns, with_ones

Total = TypeVar("Total")

_FEATURES_AT_ONCE = 2**24  # 128 MB of a sample
_VALUES_IN_A_BLOCK = 2**18  # 2 MB, so that the second product with a block finds it in the cache
# Single precision keeps three digits of each feature, and one of the penalty beside the Hessian.
_SINGLE_CONDITION, _SINGLE_TRACE, _SINGLE_RANGE = 1e4, 1e6, 1e-12
LEAST_BLOCK_ROWS = 32  # fewer would make a matrix product slow


class Features:
    """The data's own columns: the features of the linear kernel."""

    def __init__(self, X: Table) -> None:
        self._X, self.shape = X, X.shape
        self.block_rows = max(_VALUES_IN_A_BLOCK // max(X.shape[1], 1), LEAST_BLOCK_ROWS)

    def block(self, rows: slice) -> Table:
        return self._X[rows]

    def sample(self, rows: np.ndarray, curvature: float = np.inf) -> np.ndarray:
        """Some rows of Z. The trace of W, if given, says that a rough Hessian is all they serve."""
        return tables.dense(self._X[rows])

    def sweep(
        self, weights: np.ndarray, respond: Callable[[np.ndarray, slice], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """``S = Z @ weights`` (N, k) and ``Zᵀ @ respond(S)`` (d, k), reading each block once."""
        scores = np.empty((self.shape[0], weights.shape[1]))

        def partial_sum(parts: Sequence[slice]) -> np.ndarray:
            total = np.zeros(weights.shape)
            for rows in parts:
                checkpoint()
                block = self.block(rows)
                scores[rows] = block @ weights
                total += block.T @ respond(scores[rows], rows)
            return total

        return scores, parallel_sum(partial_sum, slices(self.shape[0], self.block_rows))


class LandmarkFeatures(Features):
    """``Z = K[:, landmarks] U⁻¹`` (7.11), where ``UᵀU`` is the landmarks' own matrix.

    Then ``|w|² = βᵀKβ`` for ``β = U⁻¹w``. Z is never formed: the kernel values are kept as far as
    memory allows, and recomputed beyond that.
    """

    def __init__(self, gram: Gram, root: np.ndarray, memory: float) -> None:
        super().__init__(gram)
        self._gram, self._root = gram, root
        memory = for_a_store(memory, gram.X)
        capacity = int(np.clip(memory // (8 * gram.shape[1]), 0, gram.shape[0]))
        self._store = np.empty((capacity, gram.shape[1]))
        self._filled: set[int] = set()

    def block(self, rows: slice) -> np.ndarray:
        if rows.stop > len(self._store):
            return self._gram.row_block(rows)(slice(None))
        if rows.start not in self._filled:
            self._store[rows] = self._gram.row_block(rows)(slice(None))
            self._filled.add(rows.start)
        return self._store[rows]

    def sample(self, rows: np.ndarray, curvature: float = np.inf) -> np.ndarray:
        inverse, spans = lapack.dtrtri(self._root)[0], slices(self.shape[1], 256)
        largest = np.abs(self._root).max() ** 2  # about the largest kernel value
        condition = largest * np.abs(inverse).max() ** 2
        single = condition < _SINGLE_CONDITION and 1 < curvature * largest < _SINGLE_TRACE
        single = single and _SINGLE_RANGE < largest < 1 / _SINGLE_RANGE
        inverse = inverse.astype(np.float32) if single else inverse
        Z = np.empty((len(rows), self.shape[1]), inverse.dtype)

        def fill(part: slice) -> None:
            values = self._gram.row_block(rows[part])(slice(None))
            if single:  # subnormal numbers would slow the products
                values = (values + _SINGLE_RANGE * largest).astype(np.float32)
            for span in spans:  # half the work, as the inverse is triangular
                Z[part, span] = values[:, : span.stop] @ inverse[: span.stop, span]

        parallel_map(fill, slices(len(rows), 512))
        return Z

    def sweep(
        self, weights: np.ndarray, respond: Callable[[np.ndarray, slice], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        scores, total = super().sweep(to_beta(self._root, weights), respond)
        return scores, solve_triangular(self._root, total, trans="T", check_finite=False)


def to_beta(root: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The coefficients (d, k) of the landmarks, from the weights of their features."""
    return solve_triangular(root, weights, check_finite=False)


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
        self.shape = (len(labels), features.shape[1], n_score_columns(n_classes))
        self._scored: tuple[np.ndarray, np.ndarray] | None = None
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
        if known is None or not np.array_equal(known[0], w):
            known = self._scored = w, self.features.sweep(w, lambda S, rows: S)[0]
        return known[1]

    def loss_sums(self, model: Model) -> LossSums:
        loss = self.loss(model.lam)
        residual = np.empty(loss.shape)

        def respond(scores: np.ndarray, rows: slice) -> np.ndarray:
            residual[rows] = loss.residual(scores + model.bias, rows)
            return residual[rows]

        scores, product = self.features.sweep(model.w, respond)
        self._scored = model.w, scores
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
