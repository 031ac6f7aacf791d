"""Whether equal rows are copies or separate observations, and whether weights are counts.

Equal rows are copies, and a weighted row is one observation, unless the table shows that different
observations can be equal. It does where one point has two labels.
"""

import numpy as np

from .points import Points, distinct

_SHARE_MIXED = 0.2  # if this share of a class's points have another label too, any point may repeat
_FEW_VALUES = 12  # a column with no more is a code or a grade, and not a measurement
_MANY_ROWS = 10  # nobody copies the rows of every class this often
_MOST_CASES = 1e4  # in a cell; its rate is then known to a hundredth, and more would cost digits
_MANY_ABSENT = 10  # a class that is absent from this many points has just one case at many others


def observations_of(
    points: Points, labels: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Each row's observation and count, as in ``Dependence``, and whether all points may repeat."""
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
