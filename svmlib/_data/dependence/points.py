"""A table as the search for dependence sees it: free of units, with an id for each distinct row.

Equal rows are copies, and a weighted row is one observation, unless the table shows that different
observations can be equal. It does where one point has two labels. ``observations_of`` decides.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

_SAME = 1e-13  # of the columns' ranges: projections that are this close differ only by rounding
_FEWEST_VALUES = 20  # fewer distinct, evenly spaced values can be chance
# Of the numbers in a counter's range, at least this share is in use. A measurement that was rounded
# as coarsely would repeat itself.
_LEAST_FILLED = 0.2
_RARE = 0.05  # of the rows; a rarer level would be a cluster of its own
_MOST_CHANGES = 0.05  # of the changes of label that a random order has

_SHARE_MIXED = 0.2  # if this share of a class's points have another label too, any point may repeat
_FEW_VALUES = 12  # a column with no more is a code or a grade, and not a measurement
_MANY_ROWS = 10  # nobody copies the rows of every class this often
_MOST_CASES = 1e4  # in a cell; its rate is then known to a hundredth, and more would cost digits
_MANY_ABSENT = 10  # a class that is absent from this many points has just one case at many others


@dataclass
class Points:
    values: np.ndarray
    """(N, d), each column from 0 to 1. Constant columns and counters are left out."""
    columns: np.ndarray
    """Their positions (d,) in the table."""
    is_category: np.ndarray
    ids: np.ndarray
    """(N,), the same for equal rows."""
    counters: dict[int, np.ndarray]
    """The values of each column that numbers the rows, by its position in the table."""
    ordered: np.ndarray
    """(d, N): each column, sorted."""
    n_values: np.ndarray
    """How many different values (d,) each column has."""

    def part(self, rows: np.ndarray) -> "Points":
        values, counters = self.values[rows], {j: own[rows] for j, own in self.counters.items()}
        ordered = self.ordered if len(rows) == len(self.ids) else _sorted_columns(values)
        parts = self.columns, self.is_category, self.ids[rows], counters, ordered, self.n_values
        return Points(values, *parts)

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of each column."""
        share = np.full(len(self.values), 1 / len(self.values))
        mean = share @ self.values
        return mean, np.sqrt(np.maximum(share @ self.values**2 - mean**2, _SAME))

    @property
    def standardized(self) -> np.ndarray:
        return (self.values - self.moments[0]) / self.moments[1]

    @cached_property
    def is_measured(self) -> np.ndarray:
        return (self.n_values > 2) & ~self.is_category

    @cached_property
    def coordinates(self) -> np.ndarray:
        """What distances are taken in: standardized numbers, and indicators of common levels."""
        mean, deviation = self.moments
        is_common = (np.abs(mean - 0.5) < 0.5 - _RARE) & ~self.is_category
        Z = self.values - mean
        Z *= np.where(self.is_measured, 1 / deviation, is_common)
        levels = []
        for own in self.values.T[self.is_category]:
            codes, counts = np.unique(own, return_counts=True)
            levels.append(own[:, None] == codes[counts > _RARE * len(own)])
        Z = np.hstack([Z, *levels]) if levels else Z
        return Z if Z.any() else self.values

    def ranks(self, column: int) -> np.ndarray:
        """Each row's value in that column, numbered from 0."""
        return _ranks(self.values[:, column], 0.0)

    def is_lattice(self, column: int) -> bool:
        return _is_lattice(self.ordered[column])


def points_of(table: np.ndarray, is_category: np.ndarray | None) -> Points:
    """Scale the columns, and set aside those that are constant or only number the rows."""
    is_category = np.zeros(table.shape[1], bool) if is_category is None else is_category
    ordered = _sorted_columns(table)
    n_values = 1 + (ordered[:, 1:] != ordered[:, :-1]).sum(axis=1)
    columns = np.flatnonzero(n_values > 1)
    if len(columns) < len(n_values):
        table, ordered, n_values = table[:, columns], ordered[columns], n_values[columns]
    values = table - ordered[:, 0]
    values /= ordered[:, -1] - ordered[:, 0]
    points = Points(values, columns, is_category[columns], _ids(values), {}, ordered, n_values)

    differs_always = (n_values > max(points.ids.max(), _FEWEST_VALUES)) & ~points.is_category
    counters = [j for j in np.flatnonzero(differs_always).tolist() if points.is_lattice(j)]
    # A table's only input is meant as an input. So are ranks, which put the rows in several orders.
    if len(counters) in (0, len(columns)) or np.ptp(values[:, counters].argsort(0), axis=1).any():
        return points
    kept = np.delete(np.arange(len(columns)), counters)
    return Points(
        *(values[:, kept], columns[kept], points.is_category[kept], _ids(values[:, kept])),
        *({int(columns[j]): values[:, j] for j in counters}, ordered[kept], n_values[kept]),
    )


def observations_of(
    points: Points, labels: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Each row's observation and count, as in ``Dependence``, and ``is_coarse``.

    A table is coarse if its columns take so few values that any point may repeat by chance.
    """
    n_points, n_classes = points.ids.max() + 1, labels.max() + 1
    if n_points == len(labels):
        return points.ids, np.ones(len(labels)), False

    # A cell is a point with a label.
    cell = np.unique(points.ids * n_classes + labels, return_inverse=True)[1]
    first, n_rows = distinct(cell), np.bincount(cell)
    point, label = points.ids[first], labels[first]
    mixed, n_cells = np.bincount(point)[point] > 1, np.bincount(label)
    is_coarse = bool((np.bincount(label, mixed) > _SHARE_MIXED * n_cells).any()) and (
        mixed.sum() > 2 or n_points < _MANY_ABSENT
    )
    is_discrete = (points.is_category | (points.n_values <= _FEW_VALUES)).all()

    if is_discrete and (np.bincount(labels) >= _MANY_ROWS * n_cells).all() and not is_coarse:
        is_coarse, cases = True, n_rows
    elif is_coarse and n_rows.max() == 1:  # only a table of counts lists each cell once
        total = np.bincount(cell, weight)
        unit = max(min(total.min(), 1), total.max() / _MOST_CASES)
        cases = _cases(total, label, n_points, unit)
    elif is_coarse or mixed.any():
        cases = np.where(mixed | is_coarse, _cases(n_rows, label, n_points, 1), 1)
    else:
        cases = np.ones_like(n_rows)
    # The rows of a class that is a single point could otherwise never be held out.
    cases = np.where(n_cells[label] == 1, np.maximum(cases, n_rows), cases)
    if cases.max() == 1:
        return cell, 1 / n_rows[cell], is_coarse

    # Deal the rows of each cell to its observations.
    order, n_ids = np.lexsort((weight, cell)), np.minimum(cases, n_rows).astype(int)
    place = np.empty(len(cell), int)
    place[order] = np.arange(len(cell)) - (np.cumsum(n_rows) - n_rows)[cell[order]]
    observation = (np.cumsum(n_ids) - n_ids)[cell] + place % n_ids[cell]
    return observation, (cases / n_ids)[cell] / np.bincount(observation)[observation], is_coarse


def _cases(total: np.ndarray, label: np.ndarray, n_points: int, unit: float) -> np.ndarray:
    """How many observations each cell is, from the total of its rows or weights."""
    one_case = np.empty(label.max() + 1)
    for c in range(len(one_case)):
        own = np.sort(total[label == c])
        is_sparse = n_points - len(own) >= _MANY_ABSENT
        one_case[c] = own[len(own) // 4] if is_sparse else unit
    return np.maximum(np.floor(total / one_case[label] + 1e-9), 1)


def distinct(ids: np.ndarray) -> np.ndarray:
    """The first row with each of the ids 0, 1, 2, …"""
    first = np.empty(ids.max() + 1, int)
    first[ids[::-1]] = np.arange(len(ids))[::-1]
    return first


def follows_labels(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether sorting the rows by these values all but sorts them by class."""
    in_order, shares = labels[values.argsort()], np.bincount(labels) / len(labels)
    by_chance = len(labels) * (1 - shares @ shares)
    changes = np.count_nonzero(in_order[1:] != in_order[:-1])
    return bool(changes <= min(len(shares) - 1 + _MOST_CHANGES * by_chance, by_chance / 2))


def significance(differences: np.ndarray) -> np.ndarray:
    """The sum over rows in standard errors, were its mean 0. No single row gives more than 1."""
    squares = np.einsum("n...,n...->...", differences, differences)
    return differences.sum(axis=0) / np.sqrt(squares + _SAME)


@cache
def _direction(n_columns: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(0.5, 1.5, n_columns) / max(n_columns, 1)


def _ids(values: np.ndarray) -> np.ndarray:
    """Ranks along one oblique direction. Unlike a hash, they survive rounding."""
    return _ranks(values @ _direction(values.shape[1]), _SAME)


def _ranks(values: np.ndarray, tolerance: float) -> np.ndarray:
    order, ranks = values.argsort(), np.zeros(len(values), int)
    along = values[order]
    ranks[order[1:]] = (along[1:] - along[:-1] > tolerance).cumsum()
    return ranks


def _sorted_columns(table: np.ndarray) -> np.ndarray:
    ordered = table.T.copy()
    ordered.sort()
    return ordered


def _is_lattice(ordered: np.ndarray) -> bool:
    """Whether the values are most of 1, 2, 3, …, in any units."""
    gaps = ordered[1:] - ordered[:-1]
    steps = gaps[gaps > 0]
    if steps.min() * len(steps) < _LEAST_FILLED * steps.sum():
        return False
    steps /= steps.min()
    return bool(np.abs(steps - steps.round()).max() < 0.1)
