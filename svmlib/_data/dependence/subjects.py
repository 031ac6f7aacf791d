"""The column whose value marks a subject: an identifier, or a measurement such as the age at entry.

Rows with the same value are compared with rows of the next value. What a column explains smoothly
is then common to both, and what is left belongs to the subject.
"""

import numpy as np

from .neighbours import Nearest
from .points import Points, significance

_FEWEST_SUBJECTS = 20  # fewer values are a category, which new rows will share
_LEAST_TIED = 0.5  # of the rows must repeat the value of another
_LARGEST = 0.1  # no subject has more of the rows; such a value means "none" or "usual"
_ROWS_OF_SEVERAL = 6  # a value with fewer rows is not shared by several subjects
_SURE = 4.0  # standard errors; chance gives that to one column in 30,000
_DOUBT = 2.0  # standard errors against a column; even the weakest subjects give that once in 40
# The shares of a variance that the subject must explain: of the label, and of some other column.
_OF_LABELS, _OF_A_COLUMN = 0.2, 0.15
_LEAST_EFFECT = 0.4  # of the label's share times a row's companions; less leaks too little
_TIMES_ANY = 3.0  # what near rows gain over any two, if three subjects share each value
# An ordinary category is related to a few columns too. A subject shows in many.
_OF_ALL_COLUMNS = 0.2
# Strangers share round values, as of an income. A row's own value then has this many times the rows
# of the average value. Subjects who leave at random give at most 2.
_HEAPED = 4.0

Triples = tuple[np.ndarray, np.ndarray, np.ndarray]


def subject_column(
    points: Points, labels: np.ndarray, nearest: Nearest, may_mark: np.ndarray
) -> int | None:
    """The column among ``may_mark`` that explains most of the labels in this way, if any does."""
    n_rows, ordered = len(labels), points.ordered
    # Sorted, a value with too many rows meets itself that many places on.
    most = max(int(_LARGEST * n_rows), 2)
    n_usual = (ordered[:, most:] == ordered[:, :-most]).sum(axis=1)
    is_tied = (
        n_rows - points.n_values - np.where(n_usual, n_usual + most, 0) >= _LEAST_TIED * n_rows
    )
    best, most_sure = None, _SURE
    by_chance = 1 - np.sum((np.bincount(labels) / n_rows) ** 2)
    for column in np.flatnonzero(
        may_mark & is_tied & (points.n_values >= _FEWEST_SUBJECTS)
    ).tolist():
        rank = points.ranks(column)
        size = np.bincount(rank)
        comparisons, of_the_value = [_any_triples(rank, size, most)], np.inf
        if n_rows >= _ROWS_OF_SEVERAL * len(size):
            comparisons.append(_nearest_triples(rank, size, most, nearest))
        gains = [_gain(labels, *triples) for triples in comparisons]
        # If near rows clearly gain too little, other columns explain what the value seems to. So it
        # is with a score that was computed from a few answers.
        if len(gains) > 1 and significance(_OF_LABELS * by_chance - gains[1]) > _DOUBT:
            continue
        for (row, same, next_one), gain in zip(comparisons, gains):
            share, sure = gain.sum() / max(len(gain), 1) / by_chance, float(significance(gain))
            # If near rows gain far more than any two, the value has no effect of its own.
            is_mark = not points.is_category[column] and share > _TIMES_ANY * of_the_value
            if (
                sure > most_sure
                and share > max(_OF_LABELS, _LEAST_EFFECT / (size.mean() - 1))
                and (is_mark or _shows_elsewhere(points, column, row, same, next_one))
            ):
                best, most_sure = int(column), sure
            of_the_value = share
    return best


def _gain(
    labels: np.ndarray, row: np.ndarray, same: np.ndarray, next_one: np.ndarray
) -> np.ndarray:
    """1 where only the row with the same value shares the label, and −1 where only the other."""
    return (labels[row] != labels[next_one]) * 1.0 - (labels[row] != labels[same])


def _any_triples(rank: np.ndarray, size: np.ndarray, most: int) -> Triples:
    """Rows, for each another row with its value, and one with the next value.

    ``rank`` (N,) numbers the values, and ``size`` counts the rows of each. No row has the same part
    twice, or a few rows could pass for many.
    """
    # Rows that follow each other here are similar, so scatter them within each value.
    order = np.argsort(rank + np.arange(len(rank)) ** 2 * 0.6180339887498949 % 1)
    along, n_triples = rank[order], np.minimum(size - 1, np.append(size[1:], 0)) * (size <= most)
    places = np.flatnonzero(np.arange(len(rank)) < (size.cumsum() - size + n_triples)[along])
    return order[places], order[places + 1], order[places + size[along[places]]]


def _nearest_triples(rank: np.ndarray, size: np.ndarray, most: int, nearest: Nearest) -> Triples:
    """The same with the nearest such rows, for values that several subjects share."""
    own = rank[nearest.rows]
    apart = np.abs(rank[nearest.others] - own[:, None])
    first, each = (
        np.array([(apart == 0).argmax(axis=1), (apart == 1).argmax(axis=1)]),
        np.arange(len(own)),
    )
    kept = (apart[each, first] == [[0], [1]]).all(axis=0) & (size[own] <= most)
    same, next_one = nearest.others[each, first][:, kept]
    return nearest.rows[kept], same, next_one


def _shows_elsewhere(
    points: Points, column: int, row: np.ndarray, same: np.ndarray, next_one: np.ndarray
) -> bool:
    """Whether rows with the same value are alike in other columns too, as a subject's are."""
    size = np.bincount(points.ranks(column))
    is_heaped = size @ size / size.sum() > _HEAPED * size.mean()
    if not (points.is_category[column] or points.is_lattice(column) or is_heaped):
        return True  # so fine a measurement does not repeat by chance
    Z = np.delete(points.standardized, column, axis=1)
    gain = ((Z[row] - Z[next_one]) ** 2 - (Z[row] - Z[same]) ** 2) / 2
    shares = gain.mean(axis=0) * (significance(gain) >= _SURE)
    if points.is_category[column]:
        return bool(shares.sum() > _OF_ALL_COLUMNS * len(shares))
    return bool((shares > _OF_A_COLUMN).any())
