"""A landmark fit whose rows stay in the partitions of Dask collections. It imports Dask.

Each partition is read once and kept where it is. After that the solver makes passes: it sends the
model, and gets back one of the sums of ``solvers/klr/features.py``. Every task is a function of its
inputs alone, so Dask can repeat those of a worker that died. Kernel values are never stored.
"""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed, delayed
from sklearn.utils import gen_batches

from .._data.labels import read_labels
from .._data.pairing import aligned_partitions
from .._data.partitions import Part, Summary, read_part
from .._data.training_set import TrainingSet, checked_kernel, gamma_from, weighted_classes
from .._gram import tables
from .._threads import own_threads
from ..kernels import Kernel
from ..kernels._names import with_gamma
from ..solvers.klr.features import LEAST_BLOCK_ROWS, LandmarkFeatures, LocalRows, Total, added
from ..solvers.klr.likelihood import n_score_columns
from . import landmarks
from .klr_problem import LandmarkProblem, Options

# Dask sets up a worker's allocator so that each array of 128 KB or more is new memory from the
# system, which takes twice as long as computing its kernel values. This many stay below that.
_SMALL_BLOCK = 16_000
_FAN_IN = 8  # sums that one task adds, so that no machine receives one from every partition


class PartitionedSet:
    """The parts that hold rows, and ``whole``: a training set with their classes and no rows."""

    def __init__(
        self, estimator: Any, kernel: Kernel, scale_gamma: bool, X: Any, y: Any, sample_weight: Any
    ) -> None:
        read = _shared(partial(read_part, copy.copy(estimator), kernel, scale_gamma))
        given = aligned_partitions(X, y=y, sample_weight=sample_weight)
        parts = dask.persist(*(_task(read, number, *part) for number, part in enumerate(given)))
        found = dask.compute(*map(delayed(_summary), parts))
        self.parts = [part for part, summary in zip(parts, found) if summary]
        summaries = [summary for summary in found if summary]
        if not summaries:
            raise ValueError("X has no rows.")
        self.columns = summaries[0].columns
        self.starts = np.cumsum([0, *(summary.n_rows for summary in summaries)])

        seen = np.concatenate([summary.classes for summary in summaries])
        classes, positions = read_labels(seen, len(seen), is_whole=False)
        totals = np.bincount(positions, np.concatenate([s.totals for s in summaries]))
        factors, present = weighted_classes(estimator.class_weight, classes, totals)
        self.total_weight = float(totals @ factors)
        if scale_gamma:
            moments = [summary.moments for summary in summaries if summary.moments]
            kernel = with_gamma(kernel, gamma_from(moments, self.columns["n_features_in_"]))
        none = np.empty(0, int)
        self.whole = TrainingSet(None, kernel, classes[present], factors[present], none, none, none)


class _Partition:
    """What a worker keeps between passes: rows, labels, weights and the last scores."""

    def __init__(self, whole: TrainingSet, number: int, part: Part, span: landmarks.Span) -> None:
        data = part.training_set(whole)
        gram = data.kernel.gram(data.points(), span.vectors)
        gram.compiled = True  # a worker makes many passes, which repay the compiler
        Z = LandmarkFeatures(gram, span.root, memory=0)
        if _SMALL_BLOCK // len(span.rows) >= LEAST_BLOCK_ROWS:
            Z.block_rows = _SMALL_BLOCK // len(span.rows)
        self.rows = LocalRows(Z, data.labels, len(data.classes), data.weight, number)
        self._size = tables.n_bytes(gram.X) + 8 * len(data.rows) * (2 + self.rows.shape[2])

    def __sizeof__(self) -> int:
        return self._size


class ClusterRows:
    """``Rows`` for partitions. Sums are added in a fixed order, whichever worker has them."""

    def __init__(self, partitions: tuple[Delayed, ...], shape: tuple[int, int, int]) -> None:
        self._partitions, self.shape = partitions, shape

    def total(self, method: Callable[..., Total], *arguments: Any) -> Total:
        visit = _shared(partial(_visit, method, arguments))
        sums = [_task(visit, partition) for partition in self._partitions]
        while len(sums) > 1:
            sums = [
                delayed(reduce)(added, sums[group]) for group in gen_batches(len(sums), _FAN_IN)
            ]
        return sums[0].compute()


def cluster_problem(data: PartitionedSet, options: Options) -> LandmarkProblem:
    """It has the landmarks that the same seed gives in memory, however the rows are partitioned."""
    whole, rng = data.whole, np.random.default_rng(options.seed)
    count_rows = _shared(partial(_count_rows, whole))
    sizes, firsts = zip(*dask.compute(*(_task(count_rows, part) for part in data.parts)))
    starts = np.cumsum([0, *sizes])
    n_rows, n_columns = int(starts[-1]), n_score_columns(len(whole.classes))
    assert options.n_landmarks is not None
    count = min(options.n_landmarks, n_rows)
    memory = landmarks.spare_memory(count, n_columns, options.memory)

    one_of_each_class = (starts[:-1, None] + firsts).min(axis=0).astype(int)
    drawn = landmarks.pool_positions(n_rows, one_of_each_class, count, rng)
    by_part = np.split(np.sort(drawn), np.searchsorted(np.sort(drawn), starts[1:-1]))
    take = _shared(partial(_take, whole))
    samples = [
        _task(take, part, positions - start, first_row)
        for part, positions, start, first_row in zip(data.parts, by_part, starts, data.starts)
        if len(positions)
    ]
    choose = partial(_choose, whole, np.argsort(np.argsort(drawn)), count, rng, memory)
    span, kernel_defect = _task(_shared(choose), *samples).compute()

    prepare, shared_span = _shared(partial(_Partition, whole)), _shared(span)
    kept = [part for part, size in zip(data.parts, sizes) if size]
    partitions = dask.persist(*(_task(prepare, *part, shared_span) for part in enumerate(kept)))
    data.parts.clear()  # the workers may now drop what only they held
    rows = ClusterRows(partitions, (n_rows, len(span.rows), n_columns))
    whole = replace(whole, kernel_defect=kernel_defect)
    return LandmarkProblem(rows, span, options.fit_intercept, data.total_weight, whole)


def _shared(value: Any) -> Delayed:
    """A value that travels to each worker once, and not with each task."""
    return delayed(value, traverse=False)


def _task(function: Delayed, *arguments: Any) -> Delayed:
    return delayed(_run)(function, *arguments)


def _run(function: Callable[..., Any], *arguments: Any) -> Any:
    with own_threads():
        return function(*arguments)


def _summary(part: Part | None) -> Summary | None:
    return part.summary if part else None


def _count_rows(whole: TrainingSet, part: Part) -> tuple[int, np.ndarray]:
    """How many rows have a positive weight, and which of those is the first of each class."""
    labels, first = part.training_set(whole).labels, np.full(len(whole.classes), np.inf)
    present, first_present = np.unique(labels, return_index=True)
    first[present] = first_present
    return len(labels), first


def _take(whole: TrainingSet, part: Part, positions: np.ndarray, first_row: int) -> TrainingSet:
    """Some rows, with ``X`` cut down to them and ``rows`` counted through all partitions."""
    data = part.training_set(whole).part(positions)
    return replace(data, X=tables.take(data.X, data.rows), rows=data.rows + first_row)


def _choose(
    whole: TrainingSet,
    order: np.ndarray,
    count: int,
    rng: np.random.Generator,
    memory: float,
    *samples: TrainingSet,
) -> tuple[landmarks.Span, float]:
    rows, labels, weight = (
        np.concatenate([getattr(sample, name) for sample in samples])
        for name in ("rows", "labels", "weight")
    )
    X = tables.stacked([sample.X for sample in samples])
    pool = replace(whole, X=X, rows=np.arange(len(rows)), labels=labels, weight=weight)
    pool = checked_kernel(pool.part(order))
    span = landmarks.chosen_span(pool, count, copy.deepcopy(rng), memory)  # a retry draws the same
    return span._replace(rows=rows[span.rows]), pool.kernel_defect


def _visit(method: Callable[..., Total], arguments: tuple, partition: _Partition) -> Total:
    total = partition.rows.total(method, *arguments)
    partition.rows.forget_curvature()
    return total
