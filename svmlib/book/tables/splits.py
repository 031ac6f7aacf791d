"""Test rows and folds that follow one rule: by group, by time, or as the table itself shows."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, TimeSeriesSplit

from ..._data.dependence import Dependence
from ..._tables.cells import some
from ._decisions import stop
from .table import Table

_TEST_PARTS, _FOLDS = 4, 3

Pair = tuple[np.ndarray, np.ndarray]


class Split(NamedTuple):
    """Which rows to fit, to test and to tune on.

    Attributes
    ----------
    train, test
        The positions of the training rows and of the test rows.
    folds
        Pairs (train, test) for tuning. Their positions count within ``train``.
    """

    train: np.ndarray
    test: np.ndarray
    folds: list[Pair]


def split(table: Table) -> Split:
    """Set about a quarter of the rows aside, and make up to three folds of the rest.

    A group is never divided, and with times the held-out rows are later than the training rows.
    Without either, ``table.held_out_by`` says which rows stay together. Every training side has
    every class.
    """
    by_time = table.held_out_by == "time"
    train, test = _pairs(table, np.arange(len(table.y)), 1 if by_time else _TEST_PARTS)[0]
    return Split(train, test, _pairs(table, train, _FOLDS))


def _pairs(table: Table, rows: np.ndarray, n_parts: int) -> list[Pair]:
    y = table.y[rows]
    if table.times is not None:
        pairs = _by_time(table.times[rows], n_parts)
    elif table.groups is not None:
        pairs = _by_group(y, table.groups[rows], n_parts)
    else:
        pairs = _as_found(y, table._dependence.part(rows), n_parts)
    if not (usable := _usable(pairs, y)):
        earlier = set() if table.times is None else set(y[pairs[-1][0]])
        if earlier and (late := sorted(set(y) - earlier)):
            stop(f"By TIME, the earlier rows lack {some(late)}. Leave such a class out in RELABEL.")
        stop("GROUP or TIME has too few different values in each class to hold some rows out.")
    return usable


def _usable(pairs: list[Pair], y: np.ndarray) -> list[Pair]:
    return [(train, test) for train, test in pairs if len(test) and set(y[train]) == set(y)]


def _as_found(y: np.ndarray, found: Dependence, n_folds: int) -> list[Pair]:
    if found.found == "time" and (pairs := _usable(_by_time(found.group, n_folds), y)):
        return pairs
    groups = found.group if len(np.unique(found.group)) < len(y) else None
    # An interpolated row is never tested on, and leaves training with either of its parents.
    return [
        (
            train[~np.isin(found.other_group[train], found.group[test])],
            test[found.counts[test] > 0],
        )
        for train, test in _by_group(y, groups, n_folds if n_folds > 1 else _TEST_PARTS)
    ]


def _by_time(times: np.ndarray, n_folds: int) -> list[Pair]:
    """Hold out each of the last quarters in turn. Rows with the same time stay together."""
    ordered, pairs = np.sort(times), []
    for _, later in list(TimeSeriesSplit(_TEST_PARTS - 1).split(ordered))[-n_folds:]:
        start, end = ordered[later[0]], later[-1] + 1
        held_out = (times >= start) & (times < ordered[end] if end < len(times) else True)
        pairs.append((np.flatnonzero(times < start), np.flatnonzero(held_out)))
    return pairs


def _by_group(y: np.ndarray, groups: np.ndarray | None, n_folds: int) -> list[Pair]:
    """Without groups, each row is one. A group stays in training if a class depends on it."""
    codes = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    n_folds = min(n_folds, np.unique(y, return_counts=True)[1].max(), codes.max() + 1)
    if n_folds < 2:
        return []
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about rare classes
        parts = list(splitter(n_folds, shuffle=True, random_state=0).split(y, y, codes))
    pairs = []
    for train, _ in parts:
        trains = np.isin(codes, np.union1d(codes[train], codes[~np.isin(y, y[train])]))
        pairs.append((np.flatnonzero(trains), np.flatnonzero(~trains)))
    return pairs
