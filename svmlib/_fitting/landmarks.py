"""Which rows become landmarks, and the features that they span."""

from typing import NamedTuple

import numpy as np

from .._budget import at_once
from .._data.training_set import TrainingSet
from .._gram import require_memory
from .._gram.tables import Table
from ..solvers._common import Stopping
from ..solvers.klr import features, primal
from ..solvers.klr.landmarks import spread_out
from ..solvers.klr.sums import LocalRows, PartedRows, Rows

# Landmarks are chosen among this many rows, or five for each if that is more. A larger pool costs
# time and gives no better ones.
_LEAST_POOL, _POOL_FOR_EACH = 10_000, 5
# The pilot fit only has to show where the classes meet: it has a quarter of the landmarks, a
# moderate C and a loose tolerance.
_PILOT_SHARE, _PILOT_C, _PILOT_TOL = 4, 10.0, 1e-3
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


def chosen_span(pool: TrainingSet, count: int, rng: np.random.Generator, memory: float) -> Span:
    """It does not depend on lambda, so a path of lambdas can share it."""
    gram = pool.gram()
    uniform = np.argsort(gram.diagonal == 0, kind="stable")[: max(count // _PILOT_SHARE, 1)]
    rows = rows_within(pool, _span(pool.part(uniform)), memory)
    lam = pool.weight.mean() * gram.diagonal.mean() / (2 * _PILOT_C)
    pilot = primal.PrimalNewton(rows, True).solve(lam, Stopping(_PILOT_TOL)).point.model

    def misfit(part: LocalRows) -> list[np.ndarray]:
        return [np.abs(part.loss(lam).residual(part.scores(pilot.w) + pilot.bias)).max(axis=1)]

    importance = np.concatenate(rows.total(misfit))
    return _span(pool.part(spread_out(gram, importance, count, rng)))


def rows_within(data: TrainingSet, span: Span, memory: float) -> Rows:
    """``landmark_rows``, a part at a time if their scores alone have left no ``memory``."""
    n_rows = len(data.rows)
    step = at_once(n_rows, ARRAYS_OF_SCORES * 8 * len(data.classes))
    if memory >= 0 or step == n_rows:
        return landmark_rows(data, span, memory)
    return PartedRows(
        lambda rows: landmark_rows(data.part(np.r_[rows]), span, 0, rows.start), n_rows, step
    )


def landmark_rows(data: TrainingSet, span: Span, memory: float, number: int = 0) -> LocalRows:
    """The data's coordinates in the span."""
    Z = features.LandmarkFeatures(data.gram(span.rows), span.root, memory)
    return LocalRows(Z, data.labels, len(data.classes), data.weight, number)


def _span(landmarks: TrainingSet) -> Span:
    K = landmarks.gram().whole()
    kept, root = features.independent_landmarks(K)
    unseen = features.DEPENDENT * float(np.median(K.diagonal())) if len(kept) < len(K) else 0.0
    rows = landmarks.rows[kept]
    return Span(rows, landmarks.vectors(rows), root, unseen, landmarks.n_features is not None)
