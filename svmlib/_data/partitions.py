"""Dask arrays and frames as lists of partitions, and reading one of them. It imports Dask."""

import copy
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.dataframe.dask_expr import _expr, new_collection
from dask.dataframe.dask_expr.io.io import FusedIO
from dask.delayed import Delayed

from .._checks import is_lazy
from .._gram import tables
from .._gram.tables import Table
from ..kernels import Kernel
from .labels import checked_weights, read_labels
from .rows import read_rows
from .training_set import Moments, TrainingSet, entry_moments


def row_partitions(X: Any) -> list[Delayed]:
    """The partitions, not computed yet. Each holds whole rows."""
    # Optimized apart, X and y from one shuffled frame could have their rows in different orders.
    if isinstance(X, da.Array):
        X = X.rechunk(dict.fromkeys(range(1, X.ndim), -1)) if math.prod(X.numblocks[1:]) > 1 else X
        return list(X.to_delayed(optimize_graph=False).ravel())
    return X.to_delayed(optimize_graph=False)


def known_lengths(X: Any) -> tuple[float, ...]:
    """The number of rows in each partition, or NaN where that would take a computation."""
    return X.chunks[0] if isinstance(X, da.Array) else (math.nan,) * X.npartitions


def n_columns_of(X: Any) -> int:
    """Raises unless X is a table."""
    if not (isinstance(X, da.Array) or hasattr(X, "columns")) or X.ndim != 2:
        raise ValueError("X must be a Dask array with two dimensions, or a Dask data frame.")
    if np.isnan(X.shape[1]):
        raise ValueError("X has an unknown number of columns. Call X.compute_chunk_sizes().")
    return X.shape[1]


def is_lazy_frame(rows: Any) -> bool:
    """A Dask frame, series or index."""
    return is_lazy(rows) and not isinstance(rows, da.Array) and hasattr(rows, "expr")


def with_rows_as_computed(*collections: Any) -> list[Any]:
    """The same, with each random draw that they share giving the rows that ``compute`` gives.

    A draw is made in each partition, so it changes when Dask's optimizer fuses partitions.
    """
    steps = {i: rows.expr for i, rows in enumerate(collections) if is_lazy_frame(rows)}
    kinds = _expr.Sample, _expr.Split
    draws = [{draw._name: draw for draw in step.find_operations(kinds)} for step in steps.values()]
    for name, draw in draws[0].items() if draws else ():
        if all(name in others for others in draws):
            optimized = draw.optimize(fuse=False)
            if any(isinstance(step, FusedIO) for step in optimized.walk()):
                steps = {i: step.substitute(draw, optimized) for i, step in steps.items()}
    return [new_collection(steps[i]) if i in steps else rows for i, rows in enumerate(collections)]


class Summary(NamedTuple):
    """What the client learns of a partition. Its size does not depend on the number of rows."""

    n_rows: int
    columns: dict[str, Any]
    """The fitted attributes that describe them."""
    classes: np.ndarray
    totals: np.ndarray
    """The sample weight of each class."""
    moments: Moments | None


@dataclass(frozen=True)
class Part:
    """One partition of a training set, which stays on its worker."""

    X: Table
    labels: np.ndarray
    """Positions among this part's own classes."""
    counts: np.ndarray
    summary: Summary

    def __sizeof__(self) -> int:
        """Dask decides by this when to write a part to disk."""
        return tables.n_bytes(self.X) + self.labels.nbytes + self.counts.nbytes

    def training_set(self, whole: TrainingSet) -> TrainingSet:
        """Its rows of positive weight, with the kernel, classes and class weights of ``whole``."""
        own = self.summary.classes
        position = np.minimum(np.searchsorted(whole.classes, own), len(whole.classes) - 1)
        factor = whole.class_weight[position] * (whole.classes[position] == own)
        weight = self.counts * factor[self.labels]
        rows = np.flatnonzero(weight)
        shared = whole.kernel, whole.classes, whole.class_weight
        return TrainingSet(self.X, *shared, rows, position[self.labels[rows]], weight[rows])


def read_part(
    estimator: Any, kernel: Kernel, scale_gamma: bool, number: int, X: Any, y: Any, weight: Any
) -> Part | None:
    """Validate one partition. None if it has no rows. ``estimator`` is not changed."""
    n_rows, reader = tables.n_rows(X), copy.copy(estimator)
    try:
        if n_rows == 0 and (y is None or np.size(y) == 0):
            return None
        classes, labels = read_labels(y, n_rows, is_whole=False)
        points = read_rows(reader, X, kernel, reset=True)
        counts = checked_weights(weight, n_rows, may_all_be_zero=True)
    except ValueError as error:
        raise ValueError(f"In partition {number}: {error}") from None
    columns = {name: value for name, value in vars(reader).items() if name.endswith("_in_")}
    moments = entry_moments(points, counts) if scale_gamma and counts.any() else None
    summary = Summary(n_rows, columns, classes, np.bincount(labels, counts), moments)
    return Part(points, labels, counts, summary)
