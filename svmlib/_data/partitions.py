"""Dask arrays and frames as lists of partitions that are not computed yet. It imports Dask."""

import math
from typing import Any

import dask.array as da
import numpy as np
from dask.dataframe.dask_expr import _expr, new_collection
from dask.dataframe.dask_expr.io.io import FusedIO
from dask.delayed import Delayed

from .._lazy import is_lazy


def row_partitions(X: Any) -> list[Delayed]:
    """Each holds whole rows."""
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
