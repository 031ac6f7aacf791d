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
from ..landmarks import Span, span_of

_OVERLAP = 2.2  # regions for each row; on validation rows 3 gained nothing
_LEAST_OVERLAP = 1.2  # also for a crowded region, or its weight would end abruptly
_VECTORS = 300  # their span stands for the feature space
_ROWS_FOR_A_CENTRE = 80  # k-means sees a sample, which gives a region's size to about a tenth
_LLOYD_ROUNDS, _HALVING_ROUNDS = 10, 12  # equal rows cannot be halved, so that must end too
_SPARSE, _CROWDED = 0.3, 1.6  # times the usual size
_ROWS_AT_ONCE, _CENTRES_AT_ONCE = 4096, 32


class Cover(NamedTuple):
    """A partition, and where the rows of a training set lie in it."""

    partition: Partition
    members: list[np.ndarray]
    """For each region, the positions of the rows that it is fitted to."""
    home: np.ndarray
    """For each row, the region of its closest centre."""


def cover_of(data: TrainingSet, size: int, rng: np.random.Generator) -> Cover:
    """Regions of about ``size`` rows. Their centres and reach are found on a sample."""
    n_rows = len(data.rows)
    n_regions = int(np.ceil(_OVERLAP * n_rows / size))
    sample = data.part(rng.permutation(n_rows)[: _ROWS_FOR_A_CENTRE * n_regions])
    span, Z = _features(sample)
    mean = Z.mean(axis=0, dtype=float)
    Z -= mean  # or single precision would hide small differences
    centres = k_means(Z, n_regions, rng)
    reach = _reach(Z, centres, size * len(Z) // n_rows)
    del Z

    centres = mean + centres
    beta, bias = to_beta(span.root, centres.T).T, -(centres**2).sum(axis=1) / 2
    return _cover(data, Partition(span.vectors, beta, bias, reach))


def divided(cover: Cover, most_rows: int) -> Cover:
    """Deal the rows of an overfull region out to copies of it, whose scores the blend averages.

    The span cannot tell apart rows whose levels its vectors lack, so one centre may get them all.
    """
    counts = np.array([max(-(-len(rows) // most_rows), 1) for rows in cover.members])
    vectors, *of_regions = cover.partition
    partition = Partition(vectors, *(np.repeat(each, counts, axis=0) for each in of_regions))
    members = [rows[j::count] for rows, count in zip(cover.members, counts) for j in range(count)]
    first, turn = np.cumsum(counts) - counts, np.arange(len(cover.home))
    return Cover(partition, members, first[cover.home] + turn % counts[cover.home])


def _features(sample: TrainingSet) -> tuple[Span, np.ndarray]:
    """The span of the first rows, and each row's features (7.11) in it, in single precision."""
    n_rows = len(sample.rows)
    count = min(largest_system(_VECTORS), at_once(_VECTORS, 4 * n_rows), n_rows)
    span = span_of(sample.part(np.arange(count)))
    gram, Z = sample.gram(span.rows), np.empty((n_rows, len(span.rows)), np.float32)
    gram.compiled = True  # learning has loaded Numba
    for rows in slices(n_rows, at_once(_ROWS_AT_ONCE, 4 * 8 * count)):
        Z[rows] = whiten_rows(gram.block(rows, ALL), span.root.T)
    return span, Z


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
    return centres[[len(rows) > 0 for rows in _cells(Z, centres)]]


def _cells(Z: np.ndarray, centres: np.ndarray) -> list[np.ndarray]:
    """For each centre, the rows to which it is the closest."""
    checkpoint()
    parts = slices(len(Z), at_once(_ROWS_AT_ONCE, 2 * 4 * len(centres)))
    own = np.concatenate([_closeness(Z[rows], centres).argmax(axis=1) for rows in parts])
    return _grouped(np.arange(len(Z)), own, len(centres))


def _reach(Z: np.ndarray, centres: np.ndarray, size: int) -> np.ndarray:
    """For each centre, the lag behind the closest centre within which it has ``size`` rows."""
    closest, cells = np.empty(len(Z), Z.dtype), _cells(Z, centres)
    for centre, rows in zip(centres, cells):
        closest[rows] = _closeness(Z[rows], centre)
    reach = np.empty(len(centres))
    for part in slices(len(centres), at_once(_CENTRES_AT_ONCE, 3 * 4 * len(Z))):
        lags = np.sort(closest - _closeness(Z, centres[part]).T)
        counts = [max(size, int(_LEAST_OVERLAP * len(rows))) for rows in cells[part]]
        reach[part] = lags[np.arange(len(lags)), np.minimum(counts, len(Z) - 1)]
    # Many rows can tie. They must neither all slip in, nor leave a region without any reach.
    return np.maximum(0.999 * reach, np.median(np.abs(reach)) / 100 or 1.0)


def _cover(data: TrainingSet, partition: Partition) -> Cover:
    """A region is fitted to all rows at which it has any weight."""
    closeness, n_regions = partition.closeness(data.kernel), len(partition.bias)
    step = at_once(_ROWS_AT_ONCE, 4 * 8 * (n_regions + len(closeness.support)))
    home, entries = [], []
    for part in slices(len(data.rows), step):
        weights = partition.weights(scorer_of(data.X[data.rows[part]], in_fit=True)(closeness, ALL))
        home.append(weights.argmax(axis=1))
        entries.append(np.argwhere(weights) + np.array([part.start, 0]))
    rows, regions = np.concatenate(entries).T
    return Cover(partition, _grouped(rows, regions, n_regions), np.concatenate(home))


def _closeness(Z: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return Z @ centres.T - (centres**2).sum(axis=-1) / 2


def _grouped(rows: np.ndarray, regions: np.ndarray, n_regions: int) -> list[np.ndarray]:
    ends = np.cumsum(np.bincount(regions, minlength=n_regions))
    return np.split(rows[np.argsort(regions, kind="stable")], ends[:-1])
