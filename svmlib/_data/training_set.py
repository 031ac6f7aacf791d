"""Training data after validation: labels as numbers, weights, and the kernel on any of its rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._gram import Gram, tables
from .._gram.tables import Table
from .._gram.validity import check_kernel
from ..kernels import Kernel
from ..kernels._names import with_gamma
from .gamma import gamma_by_scale
from .labels import read_labels
from .weights import checked_weights, class_factors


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
        """A certificate rests on convexity, which a large β can make the defect outweigh."""
        return bool(self.kernel_defect * np.vdot(beta, beta) <= 1e-3 * objective)

    def part(self, positions: np.ndarray) -> "TrainingSet":
        rows, labels, weight = self.rows[positions], self.labels[positions], self.weight[positions]
        return replace(self, rows=rows, labels=labels, weight=weight)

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
    """``scale_gamma`` replaces the kernel's gamma as ``gamma="scale"`` asks."""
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


def weighted_classes(
    class_weight: Any, classes: np.ndarray, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each class's factor, and whether it has any weight. ``totals`` sums the sample weights."""
    if not totals.any():
        raise ValueError("Every sample_weight is zero. At least one weight must be non-zero.")
    factors = class_factors(class_weight, classes, totals)
    present = totals * factors > 0
    if present.sum() < 2:
        raise ValueError(
            "The rows of positive weight hold only one class or none, "
            f"{classes[present].tolist()}. A classifier needs at least two classes."
        )
    return factors, present


def checked_kernel(data: TrainingSet) -> TrainingSet:
    """With its ``kernel_defect``, if the kernel is not known to be valid."""
    if data.kernel.is_surely_valid:
        return data
    return replace(data, kernel_defect=check_kernel(data.gram(), is_stored=data.kernel.is_pairwise))
