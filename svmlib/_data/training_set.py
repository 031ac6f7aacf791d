"""Training data after validation: labels as numbers, weights, and the kernel on any of its rows."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .._gram import Gram, tables
from .._gram.tables import Table
from .._gram.validity import check_kernel
from .._threads import slices
from ..kernels import Kernel
from ..kernels._names import with_gamma
from .labels import checked_weights, read_labels, weighted_classes


@dataclass(frozen=True)
class TrainingSet:
    """Some rows of ``X``, all of positive weight. ``labels`` and ``weight`` run along ``rows``."""

    X: Table
    """The whole table, as the kernel has encoded it."""
    kernel: Kernel
    classes: np.ndarray
    class_weight: np.ndarray
    """The factor of each class, which ``weight`` includes."""
    rows: np.ndarray
    labels: np.ndarray
    weight: np.ndarray
    kernel_defect: float = 0.0
    """The size of a negative eigenvalue that rounding has left in the user's kernel."""

    def is_convex_near(self, beta: np.ndarray, objective: float) -> bool:
        """Whether K's negative eigenvalue is too small to spoil the certificate at this β."""
        return bool(self.kernel_defect * np.vdot(beta, beta) <= 1e-3 * objective)

    def part(self, positions: np.ndarray) -> "TrainingSet":
        rows, labels, weight = self.rows[positions], self.labels[positions], self.weight[positions]
        return replace(self, rows=rows, labels=labels, weight=weight)

    def counted(self, counts: np.ndarray) -> "TrainingSet":
        """Each row's weight times its count, as in a fold. Rows that count 0 are dropped."""
        return replace(self, weight=self.weight * counts).part(np.flatnonzero(counts))

    @property
    def sample_weight(self) -> np.ndarray:
        """``weight`` without the class weights."""
        return self.weight / self.class_weight[self.labels]

    def points(self) -> Table:
        return tables.take_unless_all(self.X, self.rows)

    def gram(self, columns: np.ndarray | None = None, centred: bool = False) -> Gram:
        """The kernel between these rows and the given rows of X, or these rows again."""
        columns = self.rows if columns is None else columns
        return self.kernel.gram_within(self.X, self.rows, columns, centred)

    def vectors(self, rows: np.ndarray) -> Table:
        """What prediction needs of these rows of X."""
        return np.empty((0, 0)) if self.kernel.is_pairwise else tables.take(self.X, rows)

    @property
    def n_features(self) -> int | None:
        """The length of w, if the kernel has explicit features."""
        features = self.part(np.arange(1)).gram().features
        return None if features is None else features.shape[1]


def training_set(
    X: Table,
    y: Any,
    sample_weight: ArrayLike | None,
    class_weight: Any,
    kernel: Kernel,
    scale_gamma: bool = False,
) -> TrainingSet:
    """Check the labels, the weights and the kernel, and drop the rows and classes of weight 0.

    ``scale_gamma`` replaces the kernel's gamma as ``gamma="scale"`` asks.
    """
    classes, labels = read_labels(y, tables.n_rows(X))
    counts = checked_weights(sample_weight, len(labels))
    if kernel.is_pairwise and X.shape[0] != X.shape[1]:
        raise ValueError(f"A precomputed kernel must be a square matrix, but has shape {X.shape}.")
    factors, present = weighted_classes(class_weight, classes, np.bincount(labels, counts))
    weight = counts * factors[labels]
    rows = np.flatnonzero(weight)
    classes, labels = classes[present], (np.cumsum(present) - 1)[labels[rows]]
    if scale_gamma:
        kernel = with_gamma(kernel, gamma_by_scale(X, counts))
    data = TrainingSet(X, kernel, classes, factors[present], rows, labels, weight[rows])
    return checked_kernel(data)


def checked_kernel(data: TrainingSet) -> TrainingSet:
    """With its ``kernel_defect``, if the kernel is not known to be valid."""
    if data.kernel.is_surely_valid:
        return data
    return replace(data, kernel_defect=check_kernel(data.gram(), is_stored=data.kernel.is_pairwise))


def gamma_by_scale(X: Table, counts: np.ndarray) -> float:
    """``1 / (n_features * X.var())``, where row n is repeated ``counts[n]`` times."""
    return gamma_from([entry_moments(X, counts)], X.shape[1])


class Moments(NamedTuple):
    """Of all entries of a table whose rows are repeated by their counts."""

    weight: float
    mean: float
    variance: float


def entry_moments(X: Table, counts: np.ndarray) -> Moments:
    share = counts / counts.sum() / X.shape[1]
    some_value = X[[np.argmax(counts)]].max()  # about this, constant data has a variance of just 0
    mean = some_value + _mean_power(X, share, some_value, 1)
    return Moments(counts.sum(), mean, _mean_power(X, share, mean, 2))


def gamma_from(parts: list[Moments], n_features: int) -> float:
    """``gamma_by_scale`` for a table in parts, from the moments of each."""
    weights, means, variances = np.transpose(parts)
    share, means = weights / weights.sum(), means - means[0]
    variance = float(share @ (variances + (means - share @ means) ** 2))
    return 1 / (n_features * variance) if variance > 1e-300 else 1.0


def _mean_power(X: Table, share: np.ndarray, origin: float, power: int) -> float:
    """The weighted mean of ``(entry − origin) ** power`` over all entries."""
    if sparse.issparse(X):
        stored = np.diff(X.indptr)
        zeros = share @ (X.shape[1] - stored) * (-origin) ** power
        return float(np.repeat(share, stored) @ (X.data - origin) ** power + zeros)
    parts = slices(len(X), max(2**20 // X.shape[1], 1))  # 8 MB at a time, not a copy of X
    return float(sum(share[p] @ ((X[p] - origin) ** power).sum(axis=1) for p in parts))
