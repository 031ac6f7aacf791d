"""Which rows are held out together, and how many observations each row is.

A held-out row must differ from the training rows as a future row will. Every estimator that judges
itself on held-out rows asks ``dependence_of``. Each module here looks for one kind of dependence.
"""

from typing import NamedTuple

import numpy as np

from .interpolation import parents_of
from .neighbours import across_borders, has_clusters, near_copies, nearest_rows, neighbourhoods
from .observations import observations_of
from .points import Points, distinct, follows_labels, points_of
from .runs import runs_of
from .subjects import subject_column

_FEWEST_ROWS = 40  # fewer cannot show a pattern beyond chance
_FEWEST_SUBJECTS = 5  # of a class; fewer are the class itself, and not a sample of it
_MOST_LEFT = 0.7  # of the rows, once near copies are merged; chance merges nearly as many
# Neighbourhoods cut some clusters. A kernel that adapted freely would learn to rejoin them.
_TRUST_IN_NEIGHBOURHOODS = 0.2


class Dependence(NamedTuple):
    """The arrays run along the rows. Ids follow the rows' values, and not their order."""

    found: str
    """The estimators' ``held_out_by_``."""
    observation: np.ndarray
    """An id, which a row shares with its copies."""
    counts: np.ndarray
    """How many observations the row is: ⅓ for one of three copies, 0 if it is interpolated."""
    group: np.ndarray
    """An id, which the rows that are held out together share."""
    other_group: np.ndarray
    """The row is not trained on while this one is held out: that of an interpolated row's second
    parent, or of the region across a border. For most rows it is ``group`` again."""
    row_numbers: tuple[int, ...] = ()
    """Columns that only number the rows of a table that was sorted by label."""

    @property
    def has_groups(self) -> bool:
        """Whether different observations depend on each other."""
        return self.found in ("subjects", "neighbours", "time", "groups")

    @property
    def allows_leave_one_out(self) -> bool:
        """Whether an observation is one point, which can be left out on its own."""
        return self.found in ("rows", "copies", "counts", "numbering")

    def part(self, rows: np.ndarray) -> "Dependence":
        arrays = self.observation[rows], self.counts[rows], self.group[rows], self.other_group[rows]
        return Dependence(self.found, *arrays, self.row_numbers)

    def grouped(self, found: str, group: np.ndarray) -> "Dependence":
        return self._replace(found=found, group=group, other_group=group)

    def unit_of_weight(self, weight: np.ndarray) -> float:
        """The weight of a typical observation."""
        counts, sums = (np.bincount(self.observation, each) for each in (self.counts, weight))
        return float(np.median(sums[counts > 0] / counts[counts > 0]))

    def with_real_inputs(self, is_real: np.ndarray) -> "Dependence":
        """The columns ``is_real`` (d,) are no row numbers, however evenly they are spaced."""
        numbers = tuple(j for j in self.row_numbers if not is_real[j])
        found = "rows" if self.found == "numbering" and not numbers else self.found
        return self._replace(found=found, row_numbers=numbers)

    def design_effect(self, labels: np.ndarray) -> float:
        """How many observations of a group say as much about the labels as one independent one."""
        if not self.has_groups:
            return 1.0
        counts = np.zeros((self.group.max() + 1, labels.max() + 1))
        np.add.at(counts, (self.group, labels), self.counts)
        shares = counts.sum(axis=0) / counts.sum()
        excess = counts - counts.sum(axis=1, keepdims=True) * shares
        return max(float(np.sum(excess**2) / (counts.sum() * (1 - shares @ shares))), 1.0)

    def share_of_evidence(self, labels: np.ndarray) -> float:
        """What a held-out observation is worth in learning a kernel."""
        trust = _TRUST_IN_NEIGHBOURHOODS if self.found == "neighbours" else 1.0
        return trust / self.design_effect(labels)


def copies_in(table: np.ndarray, labels: np.ndarray, weight: np.ndarray) -> Dependence:
    """For a table (N, d) that shows only which rows are equal."""
    return _by_equality(points_of(table, None), labels, weight)[0]


def dependence_of(
    table: np.ndarray, labels: np.ndarray, weight: np.ndarray, is_category: np.ndarray | None = None
) -> Dependence:
    """For a table (N, d) of numbers, in which the columns ``is_category`` (d,) hold codes."""
    points = points_of(table, is_category)
    result, is_coarse = _by_equality(points, labels, weight)
    observation, count = result.observation, result.counts
    if len(places := distinct(observation)) < _FEWEST_ROWS:
        return result

    # From here on, each observation is one row.
    points, labels = points.part(places), labels[places]
    if numbers := [j for j, values in points.counters.items() if follows_labels(values, labels)]:
        result = result._replace(found="numbering", row_numbers=tuple(numbers))
    if is_coarse or not points.columns.size:
        return result

    nearest = nearest_rows(points.coordinates)
    if (parents := parents_of(points, labels, nearest)) is not None:
        first, second = parents[:, observation]
        count = count * (first == observation)
        return result._replace(found="interpolation", counts=count, group=first, other_group=second)

    subjects = None
    if (key := subject_column(points, labels, nearest)) is not None:
        subjects = points.ranks(key)
        is_number = points.is_lattice(key) and not points.is_category[key]
        if is_number and follows_labels(subjects, labels):
            result = result._replace(row_numbers=(*numbers, int(points.columns[key])))
    for when in (*points.counters.values(), places):
        if (runs := runs_of(points, labels, when, subjects, when is not places)) is not None:
            return _with_groups(result, "time", runs, labels, fewest=2)
    if subjects is not None:
        return _with_groups(result, "subjects", subjects, labels, _FEWEST_SUBJECTS)
    if has_clusters(points.coordinates, labels, nearest):
        return _with_clusters(result, points.coordinates, labels)
    return result


def _by_equality(points: Points, labels: np.ndarray, weight: np.ndarray) -> tuple[Dependence, bool]:
    observation, count, is_coarse = observations_of(points, labels, weight)
    found = "counts" if count.max() > 1 else "copies" if count.min() < 1 else "rows"
    return Dependence(found, observation, count, observation, observation), is_coarse


def _with_clusters(result: Dependence, Z: np.ndarray, labels: np.ndarray) -> Dependence:
    """Near copies, if no cluster is left once they are merged, and otherwise neighbourhoods."""
    nearest = nearest_rows(Z, of_all=True)
    copy_of = near_copies(labels, nearest)
    kept = distinct(copy_of)
    is_merged = _FEWEST_ROWS <= len(kept) < _MOST_LEFT * len(Z)
    if is_merged and not has_clusters(Z[kept], labels[kept], nearest_rows(Z[kept])):
        observation = copy_of[result.observation]
        count = 1 / np.bincount(observation)[observation]
        return result._replace(observation=observation, counts=count).grouped(
            "near-copies", observation
        )
    result = _with_groups(
        result, "neighbours", neighbourhoods(Z, labels, nearest), labels, fewest=2
    )
    if not result.has_groups:
        return result
    across = across_borders(result.group[distinct(result.observation)], nearest)
    return result._replace(other_group=across[result.observation])


def _with_groups(
    result: Dependence, found: str, group: np.ndarray, labels: np.ndarray, fewest: int
) -> Dependence:
    """A class that lies in too few of the groups is held out by observation."""
    n_classes = labels.max() + 1
    n_groups = np.bincount(np.unique(group * n_classes + labels) % n_classes)
    alone = n_groups[labels] < fewest
    if alone.mean() > 0.5:
        return result
    group = np.where(alone, group.max() + 1 + np.arange(len(group)), group)
    return result.grouped(found, group[result.observation])
