"""The Laplace posterior around a fitted KLR expansion: variances of scores, and the evidence.

The prior of the score function is a Gaussian process with covariance ``K / (2λ)``, and that of the
bias is flat. A fit leaves a small *state* of plain arrays. The factor is computed from it on first
use, and never goes into a pickle. "R&W" is as in ``solvers/klr/``.
"""

import operator
from functools import reduce
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from .._budget import at_once, require_memory
from .._gram import Gram, tables
from .._gram.tables import Table
from .._threads import own_threads, parallel_map, slices
from ..kernels import Kernel
from ..solvers._cholesky import forgiving_cholesky, whiten_rows
from ..solvers.klr import newton
from ..solvers.klr.laplace import FeatureLaplace, Laplace
from ..solvers.klr.likelihood import Curvature, LogLoss, with_ones
from .expansion import Expansion

_MOST_STORED = 2**23  # numbers of a Hessian: 64 MB in a pickle, or 4,000 landmarks of two classes
_ROWS_AT_ONCE = 256  # new rows; enough for a triangular solve to run at full speed


def exact_state(lam: float, fit_intercept: bool, objective: float, weight: np.ndarray) -> dict:
    """``objective`` is the book's, and ``weight`` (N,) runs along the support."""
    log_joint = -float(objective * weight.sum())
    weight = weight if np.ptp(weight) else weight[:1].copy()
    return {"lam": lam, "fit_intercept": fit_intercept, "log_joint": log_joint, "weight": weight}


def landmark_state(
    lam: float, fit_intercept: bool, objective: float, hessians: np.ndarray | None
) -> dict:
    """``objective`` and ``hessians`` are the solver's. Only lower triangles are kept."""
    state: dict = {"lam": lam, "fit_intercept": fit_intercept, "log_joint": -2 * lam * objective}
    if hessians is not None:
        state["hessians"] = hessians[:, np.tri(hessians.shape[1], dtype=bool)]
    return state


def can_store(n_landmarks: int, n_columns: int, joint: bool) -> bool:
    return n_landmarks**2 * n_columns ** (2 if joint else 1) / 2 <= _MOST_STORED


class Posterior:
    """A subclass factors the training rows' Hessian, and gives variances for the prior K."""

    def __init__(self, kernel: Kernel, gram: Gram, state: dict[str, Any]) -> None:
        self._kernel, self._gram, self._lam = kernel, gram, state["lam"]
        self._log_joint = state["log_joint"]
        self._factors: list[Laplace | FeatureLaplace] = []

    def log_marginal_likelihood(self) -> float:
        return self._log_joint + sum(factor.log_volume(self._lam) for factor in self._factors)

    def variance(self, X: Table, diagonal: np.ndarray | None = None) -> np.ndarray:
        """Shape (M, k), for M encoded rows. A precomputed kernel needs its ``diagonal`` (M,)."""

        def block(rows: slice) -> np.ndarray:
            points = tables.take(X, rows)
            cross = self._gram.with_rows(points)
            if diagonal is not None:
                return self._variance(cross, diagonal[rows])
            own = self._kernel.gram(points, points).diagonal
            if cross.features is None:
                return self._variance(cross, own)
            # The bias absorbs a centring of the features, except in what all classes share.
            variance = self._variance(cross, cross.diagonal)
            k = variance.shape[1]
            return variance + (own - cross.diagonal)[:, None] / k if k > 1 else variance

        bytes_each = 8 * 8 * self._gram.shape[0]  # a row's kernel values, and their copies
        step = at_once(_ROWS_AT_ONCE, bytes_each)
        blocks = parallel_map(block, slices(tables.n_rows(X), step), step * bytes_each // 2)
        return np.concatenate(blocks) / (2 * self._lam)

    def _variance(self, cross: Gram, diagonal: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class _InBeta(Posterior):
    def __init__(self, kernel: Kernel, gram: Gram, state: dict, curvature: Curvature) -> None:
        super().__init__(kernel, gram, state)
        self._factor = Laplace(gram.whole(), curvature, state["fit_intercept"])
        self._factors = [self._factor]

    def _variance(self, cross: Gram, diagonal: np.ndarray) -> np.ndarray:
        return self._factor.variance(cross.whole().T, diagonal)


class _InW(Posterior):
    """For a kernel with fewer explicit features than rows."""

    def __init__(self, kernel: Kernel, gram: Gram, state: dict, curvature: Curvature) -> None:
        super().__init__(kernel, gram, state)
        (n_rows, n_columns), fit_intercept = curvature.diagonal.shape, state["fit_intercept"]

        def hessian(rows: slice) -> np.ndarray:
            Z = with_ones(tables.dense(gram.X[rows]), fit_intercept)
            return curvature.hessian(Z, np.r_[rows])

        total = reduce(operator.iadd, map(hessian, slices(n_rows, 16 * _ROWS_AT_ONCE)))
        self._factor = FeatureLaplace(total, n_columns, fit_intercept)
        self._factors = [self._factor]

    def _variance(self, cross: Gram, diagonal: np.ndarray) -> np.ndarray:
        return self._factor.variance(tables.dense(cross.X))


class _InSpan(Posterior):
    """For landmarks. What lies outside their span keeps its prior variance (R&W 8.27)."""

    def __init__(self, kernel: Kernel, gram: Gram, state: dict, n_columns: int) -> None:
        super().__init__(kernel, gram, state)
        if "hessians" not in state:
            raise ValueError(
                f"The posterior of {gram.shape[0]:,} landmarks was too large to keep with the "
                "model. Fit again with fewer landmarks."
            )
        self._root = forgiving_cholesky(gram.whole())
        n_columns //= len(state["hessians"])
        size = (gram.shape[0] + state["fit_intercept"]) * n_columns
        self._parts = []
        for triangle in state["hessians"]:
            hessian, lower = np.empty((size, size)), np.tri(size, dtype=bool)
            hessian[lower] = hessian.T[lower] = triangle
            self._parts.append(FeatureLaplace(hessian, n_columns, state["fit_intercept"]))
        self._factors = [*self._parts]

    def _variance(self, cross: Gram, diagonal: np.ndarray) -> np.ndarray:
        Z = whiten_rows(cross.whole(), self._root)
        outside = np.maximum(diagonal - tables.squared_norms(Z), 0)
        return np.hstack([part.variance(Z) for part in self._parts]) + outside[:, None]


_prepared: WeakKeyDictionary[Expansion, Posterior] = WeakKeyDictionary()


def posterior_of(
    expansion: Expansion, state: dict[str, Any], memory: float, K_train: Table | None = None
) -> Posterior:
    """Prepared once for an expansion. A precomputed kernel needs its training matrix each time."""
    if K_train is not None:
        return _posterior(expansion, state, memory, K_train)
    if expansion not in _prepared:
        _prepared[expansion] = _posterior(expansion, state, memory, expansion.vectors)
    return _prepared[expansion]


@own_threads()
def _posterior(expansion: Expansion, state: dict[str, Any], memory: float, X: Table) -> Posterior:
    kernel, (n_columns, n_rows) = expansion.kernel, expansion.beta.shape
    rows = expansion.support if kernel.is_pairwise else np.arange(n_rows)
    if "weight" not in state:
        return _InSpan(kernel, kernel.gram_within(X, rows, rows), state, n_columns)

    gram = kernel.gram_within(X, rows, rows, centred=state["fit_intercept"])
    in_beta = newton.bytes_needed(n_rows, n_columns)
    in_w = np.inf if gram.features is None else 4 * 8 * (gram.features.shape[1] * n_columns) ** 2
    what = f"The posterior of {n_rows:,} rows"
    require_memory(min(in_beta, in_w), memory, what, "Fit with n_landmarks")
    scores = expansion.scores(tables.take_unless_all(X, rows))
    # The curvature does not depend on the labels.
    C = np.broadcast_to(state["weight"] / (2 * state["lam"]), n_rows)
    curvature = LogLoss(np.zeros(n_rows, int), max(n_columns, 2), C).curvature(scores)
    return (_InW if in_w < in_beta else _InBeta)(kernel, gram, state, curvature)
