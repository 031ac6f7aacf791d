"""Which rows become landmarks (chapter 7), and the features that they span.

It is worst to miss a row whose exact β is large (J.6), and the exact β is the residual. So a
pilot fit on uniformly drawn landmarks shows where they matter, and they are drawn there, far apart.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from .._budget import at_once, require_memory
from .._data.training_set import TrainingSet
from .._gram import Gram
from .._gram.tables import Table
from .._threads import slices
from ..solvers._common import Stopping
from ..solvers.klr import primal
from ..solvers.klr.features import LandmarkFeatures, LocalRows, PartedRows, Rows

# Landmarks are chosen among this many rows, or five for each if that is more. A larger pool costs
# time and gives no better ones.
_LEAST_POOL, _POOL_FOR_EACH = 10_000, 5
# The pilot fit only has to show where the classes meet: it has a quarter of the landmarks, a
# moderate C and a loose tolerance.
_PILOT_SHARE, _PILOT_C, _PILOT_TOL = 4, 10.0, 1e-3
# Rows of one batch do not repel each other, and each batch is a pass over the candidates.
_BATCHES, _LARGEST_BATCH = 40, 64
_LEAST_IMPORTANCE = 0.01  # of the mean, so that no region goes without landmarks
# A landmark this close to the span of others, in squared sine, is dropped. Five digits remain.
_DEPENDENT = 1e-11
ARRAYS_OF_SCORES = 16  # that a fit in w holds at once


class Span(NamedTuple):
    """M independent landmarks."""

    rows: np.ndarray
    """Their positions in X."""
    vectors: Table
    root: np.ndarray
    """U (M, M), where ``UᵀU`` is their kernel matrix."""
    unseen: float
    """The squared length that their span may have lost with the landmarks that were dropped."""
    has_features: bool
    """Whether the kernel has explicit features."""


def chosen_span(pool: TrainingSet, count: int, rng: np.random.Generator, memory: float) -> Span:
    """Draw ``count`` landmarks from the pool. They do not depend on λ, so a path can share them."""
    gram = pool.gram()
    uniform = np.argsort(gram.diagonal == 0, kind="stable")[: max(count // _PILOT_SHARE, 1)]
    rows = rows_within(pool, span_of(pool.part(uniform)), memory)
    lam = pool.weight.mean() * gram.diagonal.mean() / (2 * _PILOT_C)
    solver = primal.PrimalNewton(rows, fit_intercept=True)
    solver.solve(lam, Stopping(_PILOT_TOL))
    pilot = solver.point.model

    def residual_sizes(part: LocalRows) -> list[np.ndarray]:
        return [np.abs(part.loss(lam).residual(part.scores(pilot.w) + pilot.bias)).max(axis=1)]

    importance = np.concatenate(rows.total(residual_sizes))
    return span_of(pool.part(_spread_out(gram, importance, count, rng)))


def spare_memory(count: int, n_columns: int, memory: float) -> float:
    """What is left for kernel values once the solver has its share."""
    working = primal.bytes_needed(count, n_columns)
    require_memory(working, memory, f"n_landmarks={count}", "Use fewer landmarks")
    return memory - working


def pool_positions(
    n_rows: int, one_of_each_class: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """The candidates for ``count`` landmarks, shuffled."""
    size = max(_POOL_FOR_EACH * count, _LEAST_POOL)
    drawn = rng.permutation(n_rows) if n_rows <= size else rng.choice(n_rows, size, replace=False)
    return rng.permutation(np.union1d(drawn, one_of_each_class))


def _spread_out(
    gram: Gram, importance: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw rows in proportion to ``importance`` (N,) times distance from those drawn before.

    The distance is the squared sine of the angle to the nearest landmark's feature vector.
    """
    lengths = np.sqrt(np.maximum(gram.diagonal, 1e-300))
    importance = importance / (importance.mean() or 1.0) + _LEAST_IMPORTANCE
    distance, chosen = (gram.diagonal > 0).astype(float), np.empty(count, dtype=int)
    for batch in slices(count, min(-(-count // _BATCHES), _LARGEST_BATCH)):
        arrival = rng.exponential(size=len(distance)) / np.maximum(importance * distance, 1e-30)
        arrival[chosen[: batch.start]] = np.inf
        chosen[batch] = new = np.argsort(arrival)[: batch.stop - batch.start]
        along = gram.block(new, slice(None))
        along /= lengths[new, None]
        cosine = np.abs(along, out=along).max(axis=0) / lengths
        distance = np.minimum(distance, 1 - cosine**2)
    return chosen


def rows_within(data: TrainingSet, span: Span, memory: float) -> Rows:
    """The rows' features in the span: a part at a time, if their scores have left no ``memory``."""
    n_rows = len(data.rows)
    step = at_once(n_rows, ARRAYS_OF_SCORES * 8 * len(data.classes))
    if memory >= 0 or step == n_rows:
        return _landmark_rows(data, span, memory)
    return PartedRows(
        lambda rows: _landmark_rows(data.part(np.r_[rows]), span, 0, rows.start), n_rows, step
    )


def _landmark_rows(data: TrainingSet, span: Span, memory: float, number: int = 0) -> LocalRows:
    Z = LandmarkFeatures(data.gram(span.rows), span.root, memory)
    return LocalRows(Z, data.labels, len(data.classes), data.weight, number)


def span_of(landmarks: TrainingSet) -> Span:
    K = landmarks.gram().whole()
    kept, root = _independent(K)
    unseen = _DEPENDENT * float(np.median(K.diagonal())) if len(kept) < len(K) else 0.0
    rows = landmarks.rows[kept]
    return Span(rows, landmarks.vectors(rows), root, unseen, landmarks.n_features is not None)


def _independent(K: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The landmarks that are not combinations of the others, and their factor U."""
    lengths = np.sqrt(np.where(K.diagonal() > 0, K.diagonal(), 1.0))
    cosines = K / np.outer(lengths, lengths)
    np.fill_diagonal(cosines, K.diagonal() > 0)  # or rounding would choose the first pivot
    factor, order, rank, _ = lapack.dpstrf(cosines, tol=_DEPENDENT)
    if rank == 0:
        raise ValueError("The kernel is zero on every landmark, so they span nothing.")
    kept = order[:rank] - 1
    return kept, np.asfortranarray(np.triu(factor[:rank, :rank]) * lengths[kept])
