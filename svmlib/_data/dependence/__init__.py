"""Which rows are held out together, and how many observations each row is.

A held-out row must differ from the training rows as a future row will. Every estimator that judges
itself on held-out rows asks ``dependence_in``. The search, ``dependence_of``, merges equal rows and
then takes the first of these that it finds, each by its own module: interpolated rows, runs in
time, subjects, and clusters of neighbours.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._gram import tables
from ..._gram.split import thin_columns
from ..training_set import TrainingSet
from .interpolation import parents_of
from .neighbours import across_borders, has_clusters, near_copies, nearest_rows, neighbourhoods
from .points import Points, distinct, follows_labels, observations_of, points_of
from .runs import runs_of
from .subjects import subject_column

_FEWEST_ROWS = 40  # fewer cannot show a pattern beyond chance
_FEWEST_SUBJECTS = 5  # of a class; fewer are the class itself, and not a sample of it
_MOST_LEFT = 0.7  # of the rows, once near copies are merged; chance merges nearly as many
# Neighbourhoods cut some clusters. A kernel that adapted freely would learn to rejoin them.
_TRUST_IN_NEIGHBOURHOODS = 0.2
_MOST_ENTRIES, _LEAST_FILLED = 2**23, 0.25  # a table that is larger and emptier is not made dense
_WIDTH = 32  # of a random projection, which then keeps distances to about an eighth


class Worth(NamedTuple):
    """How much evidence the weights of a training set are."""

    unit: float
    """The weight of a typical observation."""
    design_effect: float
    share_of_evidence: float
    """What a held-out observation is worth in learning a kernel."""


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

    def worth(self, data: TrainingSet) -> Worth:
        trust = _TRUST_IN_NEIGHBOURHOODS if self.found == "neighbours" else 1.0
        effect = self.design_effect(data.labels)
        return Worth(self.unit_of_weight(data.weight), effect, trust / effect)


def dependence_in(data: TrainingSet, is_category: np.ndarray | None = None) -> Dependence:
    """``dependence_of`` a training set. Its ``row_numbers`` are columns of X."""
    rows = None if data.kernel.is_pairwise else _as_numbers(data.points())
    if rows is None:  # the kernel's values show only which rows are equal
        points = points_of(_kernel_columns(data), None)
        return _by_equality(points, data.labels, data.sample_weight)[0]
    if is_category is not None:
        return encoded_dependence(rows, data.labels, data.sample_weight, is_category)
    table, columns = _dense(rows)
    found = dependence_of(table, data.labels, data.sample_weight)
    if columns is None or data.kernel.reads_own_rows:  # no column can be hidden from the kernel
        return found._replace(row_numbers=())
    return found._replace(row_numbers=tuple(int(columns[j]) for j in found.row_numbers))


def encoded_dependence(
    rows: tables.Table, labels: np.ndarray, weight: np.ndarray, is_category: np.ndarray
) -> Dependence:
    """For an encoder's table, dense or sparse. Many thin columns are searched in a projection.

    None of them can number the rows or mark subjects, since most rows share its value.
    """
    is_thin = thin_columns(rows) & ~is_category
    if not is_thin.any():
        return dependence_of(tables.dense(rows), labels, weight, is_category)
    columns, thin = np.flatnonzero(~is_thin), sparse.csr_array(rows[:, np.flatnonzero(is_thin)])
    sizes = abs(thin).max(axis=0).toarray()
    projected = _projected(tables.entrywise(lambda values, j: values / sizes[j], thin))
    table = np.hstack([tables.dense(rows[:, columns]), projected])
    is_code = np.pad(is_category[columns], (0, _WIDTH))
    found = dependence_of(table, labels, weight, is_code, len(columns))
    return found._replace(
        row_numbers=tuple(int(columns[j]) for j in found.row_numbers if j < len(columns))
    )


def dependence_of(
    table: np.ndarray,
    labels: np.ndarray,
    weight: np.ndarray,
    is_category: np.ndarray | None = None,
    n_own: float = np.inf,
) -> Dependence:
    """For a table (N, d) of numbers, in which the columns ``is_category`` (d,) hold codes.

    Any columns after the first ``n_own`` are a projection, whose ties mark no subjects.
    """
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
    if (key := subject_column(points, labels, nearest, points.columns < n_own)) is not None:
        subjects = points.ranks(key)
        is_number = points.is_lattice(key) and not points.is_category[key]
        if is_number and follows_labels(subjects, labels):
            result = result._replace(row_numbers=(*numbers, int(points.columns[key])))
    # The time may be in a column that numbers the rows, or in their order in the table.
    for when in (*points.counters.values(), places):
        if (runs := runs_of(points, labels, when, subjects, when is not places)) is not None:
            return _with_groups(result, "time", runs, labels, fewest=2)
    if subjects is not None:
        return _with_groups(result, "subjects", subjects, labels, _FEWEST_SUBJECTS)
    if has_clusters(points.coordinates, labels, nearest):
        return _with_clusters(result, points.coordinates, labels)
    return result


def _by_equality(points: Points, labels: np.ndarray, weight: np.ndarray) -> tuple[Dependence, bool]:
    """The dependence among equal rows alone, and whether any point may repeat by chance."""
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


def _as_numbers(rows: tables.Table) -> tables.Table | None:
    """The rows as floats, or None: a kernel function may take rows of any kind."""
    if sparse.issparse(rows):
        return rows if tables.is_moderate(rows.data) else None
    if len(getattr(rows, "shape", ())) != 2 or (array := np.asarray(rows)).dtype.kind not in "biuf":
        return None
    return array.astype(float, copy=False) if tables.is_moderate(array) else None


def _dense(rows: tables.Table) -> tuple[np.ndarray, np.ndarray | None]:
    """The table, and the positions of its columns in X if they are columns of X."""
    columns = np.arange(rows.shape[1])
    if sparse.issparse(rows) or rows.size > _MOST_ENTRIES:
        n_filled = (rows != 0).sum(axis=0)
        columns = np.flatnonzero(n_filled) if n_filled.any() else columns[:1]
        rows, size = rows[:, columns], rows.shape[0] * len(columns)
        if size > _MOST_ENTRIES and n_filled.sum() < _LEAST_FILLED * size:
            return _projected(rows), None
    return tables.dense(rows), columns


def _projected(rows: tables.Table) -> np.ndarray:
    """A sparse random projection, in which near rows are still near."""
    rng, n_columns = np.random.default_rng(0), rows.shape[1]
    entries = rng.normal(size=n_columns), rng.integers(_WIDTH, size=n_columns)
    projection = sparse.csr_array((*entries, np.arange(n_columns + 1)), (n_columns, _WIDTH))
    return tables.dense(rows @ projection)


def _kernel_columns(data: TrainingSet) -> np.ndarray:
    """Each row's summed kernel with all rows, and its kernel with a few that those sums choose."""
    gram = data.gram()
    sums = gram.multiply(np.ones(len(data.rows)))
    chosen = np.argsort(sums)[:: max(len(sums) // _WIDTH, 1)]
    return np.column_stack([sums, gram.block(slice(None), chosen)])
