"""The rows that a kernel is learned on, and their blocks and pairs of classes."""

import struct
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._data.dependence import Dependence
from ..._data.folds import Fold
from ..._data.training_set import TrainingSet
from ..._gram.tables import Table
from ...solvers.klr.evidence import Start

_MOST_PARTNERS = 10  # of a class in one block, so that the pairs do not grow as classes squared


class Sample(NamedTuple):
    """Distinct rows, sorted by class."""

    positions: Table
    labels: np.ndarray
    weight: np.ndarray
    """How much evidence each is, whatever the scale of the user's weights."""
    counts: np.ndarray
    """How many observations each is."""
    user_weight: np.ndarray
    """In units of a typical observation's."""
    roles: np.ndarray
    """(N, n_folds): −1 where a fold trains on the row, 1 where it scores it, and otherwise 0."""

    def part(self, rows: np.ndarray) -> "Sample":
        return Sample(*(array[np.sort(rows)] for array in self))

    def at_most(self, n_rows: int, rng: np.random.Generator) -> "Sample":
        """Rare classes stay whole. Thinning a class shifts only the bias, which is free."""
        kept = np.argsort(self._places(rng), kind="stable")[:n_rows]
        if len(kept) == len(self.labels) or self.counts.max() <= 1:
            return self.part(kept)
        # To draw rows would keep a point's seven yeses without its five noes. So the classes are
        # thinned by observation, and then whole points are drawn, which is blind to their labels.
        share = np.bincount(self.labels[kept]) / np.bincount(self.labels)
        return self._thinned(share / share.max(), rng)._whole_points(n_rows, rng)

    def rows_within(self, memory: float) -> int:
        """How many rows have room for sixteen square matrices in single precision."""
        return max(int(np.sqrt(memory / (16 * 4))), 2 * int(self.labels.max() + 1))

    def blocks(self, block_rows: int, rng: np.random.Generator) -> list["Sample"]:
        """Random parts with equal shares of each class. The rows of a point stay together."""
        two_largest = np.sort(np.bincount(self.labels))[-2:].sum()
        # Kernel values cost less than factors, so a block of many classes may be twice as large.
        size = max(two_largest, len(self.labels) / 2) / block_rows
        n_blocks = 1 if size <= 1.3 else int(np.ceil(size))  # a few rows more are worth no split
        turns = self.turns(rng)
        n_blocks = min(n_blocks, turns.max() + 1)
        return [self.part(np.flatnonzero(turns % n_blocks == b)) for b in range(n_blocks)]

    def turns(self, rng: np.random.Generator) -> np.ndarray:
        """When each row is dealt, class after class. The rows of a point are dealt together."""
        shuffled = np.lexsort((self._places(rng), self.labels))
        leader = self._leaders()
        turn = np.empty(len(leader), int)
        turn[shuffled] = np.cumsum(leader[shuffled] == shuffled) - 1  # only leaders are dealt
        return turn[leader]

    def _places(self, rng: np.random.Generator) -> np.ndarray:
        """Each row's place in a random order of its class."""
        return np.concatenate([rng.permutation(count) for count in np.bincount(self.labels)])

    def _leaders(self) -> np.ndarray:
        """For each row, the one that is drawn for its point: that of the rarest class."""
        if self.counts.max() <= 1:  # single observations are a fair sample however they are drawn
            return np.arange(len(self.labels))
        order = np.argsort(np.bincount(self.labels)[self.labels], kind="stable")
        first, point = _sorted_rows(self.positions[order], np.zeros_like(order))
        return order[first][point][np.argsort(order)]

    def _thinned(self, chance: np.ndarray, rng: np.random.Generator) -> "Sample":
        """Each observation stays with the chance of its class, and one of each class for sure."""
        counts = rng.binomial(np.ceil(self.counts).astype(int), chance[self.labels])
        counts = np.maximum(counts, self._places(rng) == 0).astype(float)
        left = counts / self.counts
        weight, user_weight = left * self.weight, left * self.user_weight
        thinned = self._replace(weight=weight, counts=counts, user_weight=user_weight)
        return thinned.part(np.flatnonzero(counts))

    def _whole_points(self, n_rows: int, rng: np.random.Generator) -> "Sample":
        """Random points with all their rows, as many as have at most ``n_rows`` together."""
        turn = rng.permutation(len(self.labels))[self._leaders()]
        firsts = [turn[self.labels == label].min() for label in np.unique(self.labels)]
        turn[np.isin(turn, firsts)] = -1  # or a rare class could be lost
        too_late = np.sort(turn)[n_rows] if n_rows < len(turn) else np.inf
        return self.part(np.flatnonzero(turn < max(too_late, 0)))


def distinct_rows(data: TrainingSet, dependence: Dependence, folds: list[Fold]) -> Sample:
    """Equal rows become one. The result depends neither on the order of rows nor on units."""
    labels, real = data.labels, dependence.counts > 0
    points = data.points().astype(np.float32)[real]
    rows, inverse = _sorted_rows(points, labels[real])
    first = np.full(dependence.observation.max() + 1, len(rows))
    np.minimum.at(first, dependence.observation[real], inverse)  # of several near copies
    kept, inverse = np.unique(first[dependence.observation[real]], return_inverse=True)
    positions, own_labels = points[rows[kept]], labels[real][rows[kept]]

    def summed(values: np.ndarray) -> np.ndarray:
        return np.bincount(inverse, values[real])

    count = summed(dependence.counts).round(6)
    user_weight = summed(data.weight) / dependence.unit_of_weight(data.weight)
    # The weight of a whole class shifts only the bias. Within the class, a light row is less
    # evidence than the others, but a heavy one is no more.
    usual = np.bincount(own_labels, user_weight) / np.bincount(own_labels, count)
    weight = np.minimum(user_weight / usual[own_labels], count)
    roles = np.zeros((len(kept), len(folds)), np.int8)
    for own, fold in zip(roles.T, folds):
        own[:] = np.where(summed(fold.test) > 0, 1, -np.sign(summed(fold.train)))
    return Sample(positions, own_labels, weight, count, user_weight, roles)


def merged(data: TrainingSet, folds: list[Fold]) -> tuple[TrainingSet, list[Fold]]:
    """Equal rows become one with their summed weight. They are sorted as in ``distinct_rows``."""
    first, inverse = _sorted_rows(data.points().astype(np.float32), data.labels)
    weight = np.bincount(inverse, data.weight)
    folds = [
        Fold(*(np.bincount(inverse, data.weight * f) / weight for f in fold)) for fold in folds
    ]
    return replace(data.part(first), weight=weight), folds


def _sorted_rows(points: Table, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One of each distinct row, sorted by label and then column by column, and each row's rank."""
    if not sparse.issparse(points):
        table = np.column_stack([labels.astype(points.dtype), points])
        return np.unique(table, axis=0, return_index=True, return_inverse=True)[1:]
    # The same order: against a row that has 0 there, the earlier entry decides by its sign.
    # Positive numbers compare as their bytes do, if the leading byte comes first.
    points, width = points.sorted_indices(), points.shape[1]
    points.eliminate_zeros()
    leads = width + np.sign(points.data) * (width - points.indices)
    values = points.data.astype(float) - points.data.min(initial=0)
    entries, end = np.column_stack([leads, values]).astype(">f8"), struct.pack(">d", width)
    keys = np.empty(len(labels), object)
    keys[:] = [
        struct.pack(">d", label) + entries[start:stop].tobytes() + end
        for label, (start, stop) in zip(labels, pairwise(points.indptr))
    ]
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


@dataclass
class Pair:
    """Given that a row is in one of two classes, the multinomial model is a two-class model."""

    spans: tuple[slice, slice]
    labels: np.ndarray
    rows: Sample
    start: Start | None = None
    """The mode that the last step found. ``fold_starts`` has that of each fold."""
    fold_starts: dict[int, Start] = field(default_factory=dict)

    def cut(self, K: np.ndarray) -> np.ndarray:
        """The pair's own matrix, from that of the sample."""
        if len(self.labels) == len(K):
            return K
        return np.block([[K[rows, columns] for columns in self.spans] for rows in self.spans])

    def add(self, own: np.ndarray, G: np.ndarray) -> None:
        """Add a matrix of the pair to its place in G."""
        middle = self.spans[0].stop - self.spans[0].start
        sides = list(zip(self.spans, (slice(middle), slice(middle, None))))
        for (rows, own_rows), (columns, own_columns) in product(sides, sides):
            G[rows, columns] += own[own_rows, own_columns]

    def entropy(self, weight: np.ndarray) -> float:
        """The summed log loss of the best constant probability."""
        totals = np.bincount(self.labels, weight)
        return -float(totals @ np.log(totals / totals.sum()))


def pairs_of(sample: Sample, rng: np.random.Generator) -> tuple[list[Pair], float]:
    """Pairs of classes, and the factor with which their sum counts each row's label once."""
    ends = np.cumsum(np.unique(sample.labels, return_counts=True)[1]).tolist()
    spans = [slice(start, stop) for start, stop in zip([0, *ends], ends)]
    sample = sample._replace(positions=sample.positions[:, :0])  # or each pair would copy them
    # With the classes on a circle in random order, each is paired with its nearest ones.
    places, pairs = rng.permutation(len(spans)), []
    for first, second in combinations(range(len(spans)), 2):
        apart = abs(places[first] - places[second])
        if min(apart, len(spans) - apart) <= _MOST_PARTNERS // 2:
            rows = np.r_[spans[first], spans[second]]
            labels = (rows >= spans[second].start).astype(int)
            pairs.append(Pair((spans[first], spans[second]), labels, sample.part(rows)))
    # k classes have k − 1 free scores, and a pair has one.
    return pairs, (len(spans) - 1) / max(len(pairs), 1)
