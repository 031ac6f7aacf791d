"""Splitting a training set for held-out scores.

The user's splitter comes first (``given_folds``), then the user's groups (``grouped_folds``).
Without either, the folds keep together the rows that were found to depend on each other
(``dealt_folds``).
"""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.utils import check_random_state

from .._checks import check_count, refuse_masked, warn
from .._gram import tables
from .dependence import Dependence
from .labels import refuse_missing
from .training_set import TrainingSet


class Fold(NamedTuple):
    """The factor on each row's weight in training, and in scoring."""

    train: np.ndarray
    test: np.ndarray

    def part(self, positions: np.ndarray) -> "Fold":
        return Fold(self.train[positions], self.test[positions])

    def also_training_on(self, added: np.ndarray) -> "Fold":
        """The fold over more rows: ``added`` marks the new ones, which are never held out."""
        train, test = added.astype(self.train.dtype), np.zeros(len(added), self.test.dtype)
        train[~added], test[~added] = self
        return Fold(train, test)


def tuning_folds(
    cv: Any, data: TrainingSet, dependence: Dependence, y: Any, groups: Any, seed: int
) -> list[Fold]:
    """Checked folds for ``cv``, where None means five. A class of one row only trains."""
    is_given = is_splitter(cv) or groups is not None
    alone = _is_alone(data.labels, None if is_given else dependence.counts)
    if alone.all():
        raise ValueError(
            "Every class has one row, so none can be held out. Use KernelLogisticRegression."
        )
    if alone.any():
        names = ", ".join(map(repr, data.classes[np.unique(data.labels[alone])].tolist()))
        warn(f"Class {names} has one row, which is always trained on and never held out.")
    if is_splitter(cv):
        folds = [fold.part(~alone) for fold in given_folds(cv, data, y, groups)]
    else:
        n_folds = 5 if cv is None else check_count("cv", cv, 2)
        if groups is None:
            return found_folds(dependence, data.labels, n_folds, seed)
        rest = np.flatnonzero(~alone)
        folds = grouped_folds(data.part(rest), dependence.part(rest), n_folds, seed)
    return checked_folds([fold.also_training_on(alone) for fold in folds], data)


def found_folds(dependence: Dependence, labels: np.ndarray, n_folds: int, seed: int) -> list[Fold]:
    """``dealt_folds``, in which a class of one observation only trains."""
    alone = _is_alone(labels, dependence.counts)
    folds = dealt_folds(dependence.part(~alone), labels[~alone], n_folds, seed)
    return [fold.also_training_on(alone) for fold in folds]


def dealt_folds(dependence: Dependence, labels: np.ndarray, n_folds: int, seed: int) -> list[Fold]:
    """Stratified folds that keep each of the dependence's groups whole.

    Fewer if a class has fewer groups, and none if a class has only one. scikit-learn's splitters
    cannot serve: they give each row to one fold, whereas a row of counts is divided among all.
    """
    group, counts, sizes = dependence.group, dependence.counts, np.bincount(labels)
    rarity = np.argsort(np.argsort(sizes, kind="stable"))  # 0 for the rarest class
    in_group = np.zeros((len(sizes), max(group.max(), dependence.other_group.max()) + 1), bool)
    in_group[rarity[labels], group] = True
    further_cases = np.maximum(counts - 1, 0)  # beyond the first of each row
    n_units = in_group.sum(axis=1)[rarity] + np.bincount(labels, further_cases)
    n_folds = int(min(n_folds, n_units[sizes > 0].min()))
    if n_folds < 2:
        return []

    # Shuffle the groups and deal them out, class after class. A group goes with its rarest class.
    # Their ids follow the rows' values, so the order of the rows has no effect.
    ids = np.flatnonzero(in_group.any(axis=0))
    ids = ids[np.random.default_rng(seed).permutation(len(ids))]
    ids = ids[np.argsort(in_group[:, ids].argmax(axis=0), kind="stable")]
    fold_of = np.zeros(in_group.shape[1], int)
    fold_of[ids] = np.arange(len(ids)) % n_folds
    each = np.arange(n_folds)[:, None]
    test = (fold_of[group] == each) * 1.0

    # The cases of one row are divided by chance, as they would be in separate rows.
    is_divided = further_cases > 0
    if is_divided.any():
        rows = np.flatnonzero(is_divided)[np.argsort(group[is_divided])]
        total = counts[rows].round().astype(int)
        drawn = np.random.default_rng(seed).multinomial(total, np.full(n_folds, 1 / n_folds))
        test[:, rows] = drawn.T / total

    train = (1 - test) * ((fold_of[dependence.other_group] != each) | is_divided)
    if not counts.all():  # an interpolated row is never scored, and its class keeps its weight
        test *= (counts > 0) * (sizes / np.maximum(np.bincount(labels, counts > 0), 1))[labels]
    has_every_class = (train @ (labels[:, None] == sizes.nonzero()[0])).all(axis=1)
    return list(map(Fold, train[has_every_class], test[has_every_class]))


def grouped_folds(data: TrainingSet, dependence: Dependence, n_folds: int, seed: int) -> list[Fold]:
    """Stratified folds that keep each of the user's groups whole. Fewer, if there are fewer groups.

    A held-out row's copy in another group is not trained on, unless its class needs it.
    """
    codes, observation = dependence.group, dependence.observation
    n_folds = min(n_folds, len(np.unique(codes)), np.bincount(data.labels).max())
    if n_folds < 2:
        raise ValueError("There are too few groups or rows to hold out one group.")
    splitter = StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed)
    folds = []
    for train, test in splitter.split(codes, data.labels, codes):
        is_new = ~np.isin(observation[train], observation[test])
        is_needed = ~np.isin(data.labels[train], data.labels[train[is_new]])
        folds.append(_counted((train[is_new | is_needed], test), len(codes)))
    return folds


def given_folds(cv: Any, data: TrainingSet, y: Any, groups: Any = None) -> list[Fold]:
    """The user's splits, whose indices count all rows of X, restricted to the training set."""
    codes = None if groups is None else group_codes(groups, data)
    splits = check_cv(cv).split(data.X, np.ravel(y), *([] if groups is None else [groups]))
    folds = [_counted(split, tables.n_rows(data.X)).part(data.rows) for split in splits]
    if codes is not None and any(
        np.isin(codes[fold.test > 0], codes[fold.train > 0]).any() for fold in folds
    ):
        warn(
            "cv does not keep the groups apart: it trains and tests on rows of the same group. "
            "Pass a number of folds, or a splitter such as GroupKFold."
        )
    return folds


def checked_folds(folds: list[Fold], data: TrainingSet) -> list[Fold]:
    """The folds that hold out some row. Raises if one cannot be trained on."""
    for number, fold in enumerate(folds):
        absent = np.setdiff1d(data.labels, data.labels[fold.train > 0])
        if len(absent):
            raise ValueError(
                f"Split {number} of cv has no training row of class "
                f"{data.classes.tolist()[absent[0]]!r}. Use stratified splits."
            )
        if (fold.train * fold.test).any():
            raise ValueError(f"Split {number} of cv tests on rows that it also trains on.")
    folds = [fold for fold in folds if fold.test.any()]
    if not folds:
        raise ValueError("cv holds out no row. Is it empty, or a generator that was used up?")
    return folds


def is_splitter(cv: Any) -> bool:
    return cv is not None and not isinstance(cv, Integral)


def seed_from(random_state: Any) -> int:
    """An integer stands for itself."""
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31, dtype=np.int64))


def group_codes(groups: Any, data: TrainingSet) -> np.ndarray:
    """A number for the group of each row of the training set."""
    n_rows = tables.n_rows(data.X)
    if np.shape(groups) != (n_rows,):
        raise ValueError(f"groups has shape {np.shape(groups)}, but there are {n_rows} rows.")
    refuse_masked(groups=groups)
    refuse_missing(np.asarray(groups, dtype=object), "groups has a missing value")
    return np.unique(np.asarray(groups)[data.rows], return_inverse=True)[1]


def _is_alone(labels: np.ndarray, counts: np.ndarray | None) -> np.ndarray:
    """Whether each row's class has just one observation."""
    return (np.bincount(labels, counts).round() == 1)[labels]


def _counted(split: tuple[Any, Any], n_rows: int) -> Fold:
    """A splitter's two lists of rows, as the number of times that each row is in each."""
    try:
        sides = [np.arange(n_rows)[np.asarray(side) if len(side) else slice(0)] for side in split]
    except IndexError as error:
        raise ValueError(f"A split of cv does not index the {n_rows} rows: {error}.") from None
    return Fold(*(np.bincount(side, minlength=n_rows).astype(np.int32) for side in sides))
