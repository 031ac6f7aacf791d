"""Rows in order of time or of subject, which are cut into runs.

A model can recognize a held-out row by the row before it if the two tend to share their label, and
also resemble each other in some input.
"""

import numpy as np

from .points import Points, follows_labels, significance

_N_RUNS = 10  # two for each of five folds; longer runs leave fewer rows beside a cut
_SURE = 3.5  # standard errors; chance gives that to one shuffled table in 4,000
_LEAST_CORRELATION = 0.1  # a weaker one leaks too little to matter
_SMALL_STEPS = 0.3  # two rows in three are then nearer to the next than to a later one
_MOSTLY = 0.75  # of a sorted column's changes go one way, also if it is sorted within another


def runs_of(
    points: Points,
    labels: np.ndarray,
    when: np.ndarray,
    subjects: np.ndarray | None,
    is_input: bool,
) -> np.ndarray | None:
    """Each row's run, if rows that follow each other by ``when`` depend on each other.

    ``is_input`` says whether ``when`` is a column of the table.
    Two rows of one subject are no evidence for that, and a subject within one run stays whole.
    """
    order, n_rows = when.argsort(), len(labels)
    is_sorted_by_label = follows_labels(when, labels)
    if not (is_sorted_by_label or _labels_persist(labels, order, n_rows // 4, subjects)):
        return None

    # Sorting by an input makes a row as similar to the next twenty as to the next one.
    is_key = _sort_keys(points.values[order], points.n_values)
    Z, lag = points.standardized[:, ~is_key], max(n_rows // 100, 4)
    if not is_key.any() or _wanders(Z, order, lag, subjects):
        lag = n_rows // 4
    tied = subjects
    if (is_fine := is_key & (points.n_values > n_rows // 4)).any():
        tied = points.ranks(int(is_fine.argmax()))  # sorting has only put equal values together
    if not (is_sorted_by_label or _labels_persist(labels, order, lag, tied)):
        return None
    by_class = order[np.argsort(labels[order], kind="stable")]
    for label in range(labels.max() + 1):
        Z[labels == label] -= Z[labels == label].mean(axis=0)
    row, after, later = _triples(by_class, lag if is_sorted_by_label else n_rows // 4, subjects)
    has_clock = is_input and not is_sorted_by_label  # the model can read the time itself
    if not (has_clock or _is_clear(Z[row] * (Z[after] - Z[later]), _LEAST_CORRELATION).any()):
        return None

    place = np.empty(n_rows)
    if is_sorted_by_label:
        sizes = np.bincount(labels)
        place[by_class] = np.concatenate([np.arange(size) / size for size in sizes])
    else:
        place[order] = np.arange(n_rows) / n_rows
    if subjects is not None:
        middle = (np.bincount(subjects, place) / np.bincount(subjects))[subjects]
        place = np.where(np.abs(place - middle) < 0.5 / _N_RUNS, middle, place)
    return (place * _N_RUNS).astype(int)


def _triples(
    order: np.ndarray, lag: int, subjects: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, the next of each, and the one ``lag`` places later."""
    row, after, later = order[:-lag], order[1 : len(order) - lag + 1], order[lag:]
    apart = slice(None) if subjects is None else subjects[row] != subjects[after]
    return row[apart], after[apart], later[apart]


def _labels_persist(
    labels: np.ndarray, order: np.ndarray, lag: int, subjects: np.ndarray | None
) -> bool:
    """Whether a row shares its label with the next more often than with one ``lag`` later."""
    own, after, later = (labels[rows] for rows in _triples(order, lag, subjects))
    shares = np.bincount(labels) / len(labels)
    least = _LEAST_CORRELATION * float(1 - shares @ shares)
    return bool(_is_clear((own != later) * 1.0 - (own != after), least))


def _wanders(Z: np.ndarray, order: np.ndarray, lag: int, subjects: np.ndarray | None) -> bool:
    """Whether some column moves in small steps, and not just because it follows the sorted one."""
    row, after, later = (Z[rows] for rows in _triples(order, lag, subjects))
    is_nearer = np.sign(np.abs(row - later) - np.abs(row - after))
    trend = np.linspace(-(3**0.5), 3**0.5, len(order)) @ Z[order] / len(order)
    return bool((_is_clear(is_nearer, _SMALL_STEPS) & (np.abs(trend) < _MOSTLY)).any())


def _is_clear(gain: np.ndarray, least_mean: float) -> np.ndarray:
    """Whether the mean gain is both large enough to matter and too large for chance."""
    return (gain.sum(axis=0) > least_mean * len(gain)) & (significance(gain) > _SURE)


def _sort_keys(values: np.ndarray, n_values: np.ndarray) -> np.ndarray:
    """Whether each column mostly rises, mostly falls, or keeps each of its values together."""
    rises, falls = (values[1:] > values[:-1]).sum(axis=0), (values[1:] < values[:-1]).sum(axis=0)
    is_blocked = (rises + falls <= n_values) & (2 * n_values <= len(values))
    return is_blocked | (np.maximum(rises, falls) >= _MOSTLY * (rises + falls))
