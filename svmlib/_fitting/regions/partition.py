"""Overlapping regions of about equal size, by k-means in the kernel's feature space.

So a column counts as much as the kernel has learned that it matters. A row belongs to the region of
its closest centre, and each region is filled up with the rows that nearly belong to it.
"""

from typing import NamedTuple

import numpy as np

from ..._budget import at_once, largest_system
from ..._data.training_set import TrainingSet
from ..._model.regions import ALL, Partition, scorer_of
from ..._threads import checkpoint, slices
from ...solvers._cholesky import whiten_rows
from ...solvers.klr.features import to_beta
from ..landmarks import span_of

_OVERLAP = 2.2  # regions for each row; on validation rows 3 gained nothing
_LEAST_OVERLAP = 1.2  # also for a crowded region, or its weight would end abruptly
_CANDIDATES = 6  # a row can join so many of its closest regions
_VECTORS = 300  # their span stands for the feature space
_ROWS_FOR_A_CENTRE = 80  # k-means sees a sample, which gives a region's size to about a tenth
_LLOYD_ROUNDS, _HALVING_ROUNDS = 10, 12  # equal rows cannot be halved, so that must end too
_SPARSE, _CROWDED = 0.3, 1.6  # times the usual size
_ROWS_AT_ONCE = 4096


class Cover(NamedTuple):
    """A partition, and where the rows of a training set lie in it."""

    partition: Partition
    members: list[np.ndarray]
    """For each region, the positions of the rows that it is fitted to."""
    home: np.ndarray
    """For each row, the region of its closest centre."""


def cover_of(data: TrainingSet, size: int, rng: np.random.Generator) -> Cover:
    """Regions of about ``size`` rows."""
    n_rows = len(data.rows)
    n_regions = int(np.ceil(_OVERLAP * n_rows / size))
    sample = data.part(rng.permutation(n_rows)[: _ROWS_FOR_A_CENTRE * n_regions])
    n_vectors = min(largest_system(_VECTORS), at_once(_VECTORS, 4 * len(sample.rows)))
    span = span_of(sample.part(np.arange(min(n_vectors, len(sample.rows)))))

    gram, Z = sample.gram(span.rows), np.empty((len(sample.rows), len(span.rows)), np.float32)
    gram.compiled = True  # learning has loaded Numba
    for rows in slices(len(Z), at_once(_ROWS_AT_ONCE, 4 * 8 * Z.shape[1])):
        Z[rows] = whiten_rows(gram.block(rows, slice(None)), span.root.T)  # (7.9)
    mean = Z.mean(axis=0, dtype=float)
    Z -= mean  # or single precision would hide small differences
    centres = mean + k_means(Z, n_regions, rng)

    beta, bias = to_beta(span.root, centres.T).T, -(centres**2).sum(axis=1) / 2
    return _overlapping(data, Partition(span.vectors, beta, bias, np.empty(0)), size)


def k_means(Z: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """About ``count`` centres for shuffled rows, by Lloyd's algorithm and by halving crowded ones.

    Lloyd's algorithm alone would leave a dense clump to one centre, however many rows it has.
    """
    centres, usual = Z[:count], len(Z) / count
    for _ in range(_LLOYD_ROUNDS):
        centres = np.array([Z[rows].mean(axis=0) for rows in _cells(Z, centres) if len(rows)])
    for _ in range(_HALVING_ROUNDS):
        cells = _cells(Z, centres)
        if max(map(len, cells)) <= _CROWDED * usual:
            break
        kept = []
        for centre, rows in zip(centres, cells):
            if len(rows) > _CROWDED * usual:
                rows = rows[np.argsort(Z[rows] @ (Z[rng.choice(rows)] - centre), kind="stable")]
                kept += [np.median(Z[half], axis=0) for half in np.array_split(rows, 2)]
            elif len(rows) >= _SPARSE * usual:
                kept.append(centre)
        centres = np.array(kept)
    return centres


def _cells(Z: np.ndarray, centres: np.ndarray) -> list[np.ndarray]:
    """For each centre, the rows to which it is the closest."""
    checkpoint()
    bias = -(centres**2).sum(axis=1) / 2
    parts = slices(len(Z), at_once(_ROWS_AT_ONCE, 8 * len(centres)))
    own = np.concatenate([(Z[rows] @ centres.T + bias).argmax(axis=1) for rows in parts])
    return _by_value(np.argsort(own, kind="stable"), own, len(centres))


def _by_value(order: np.ndarray, values: np.ndarray, count: int) -> list[np.ndarray]:
    """Cut an order that sorts ``values`` into a piece for each of 0, 1, …, count − 1."""
    return np.split(order, np.cumsum(np.bincount(values, minlength=count))[:-1])


def _overlapping(data: TrainingSet, partition: Partition, size: int) -> Cover:
    """Fill each region up to ``size`` rows. Its reach ends at the last of them."""
    closeness, n_regions = partition.closeness(data.kernel), len(partition.bias)
    shape = len(data.rows), min(_CANDIDATES, n_regions)
    candidates, lag = np.empty(shape, np.int32), np.empty(shape, np.float32)
    for rows in slices(shape[0], at_once(_ROWS_AT_ONCE, 8 * (3 * n_regions + data.X.shape[1]))):
        behind = -scorer_of(data.X[data.rows[rows]])(closeness, ALL)
        behind -= behind.min(axis=1, keepdims=True)
        candidates[rows] = np.argpartition(behind, shape[1] - 1)[:, : shape[1]]
        lag[rows] = np.take_along_axis(behind, candidates[rows], axis=1)

    order = np.lexsort((lag.ravel(), candidates.ravel()))
    members, reach, used = [], [], []
    for region, entries in enumerate(_by_value(order, candidates.ravel(), n_regions)):
        if n_own := np.count_nonzero(lag.flat[entries] == 0):
            entries = entries[: max(size, int(_LEAST_OVERLAP * n_own))]
            members.append(np.sort(entries // shape[1]))
            reach.append(lag.flat[entries[-1]])
            used.append(region)
    # Rows that tie must not leave a region without any reach.
    floor = np.mean(reach, dtype=float) / 10 or 1.0
    kept = partition.beta[used], partition.bias[used], np.maximum(reach, floor, dtype=float)
    home = np.searchsorted(used, candidates[np.arange(shape[0]), lag.argmin(axis=1)])
    return Cover(Partition(partition.vectors, *kept), members, home)
