"""The model of a large table: a blend of exact fits in regions, plus one smooth fit of all rows.

    score(x) = base + a (smooth(x) − base) + b Σ_r weight_r(x) (fit_r(x) − base)

``base`` holds the scores of the classes' rates. The weights are continuous in x and sum to 1, so no
probability jumps at a border. ``_fitting/regions/`` fits this model.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from .._gram.tables import Table
from ..kernels import Kernel
from .expansion import Expansion
from .posterior import exact_state, posterior_of

_ROWS_WORTH_COMPILING = 1000  # with all their regions, they take as long as loading Numba

ALL = slice(None)
Scorer = Callable[[Expansion, Any], np.ndarray]
"""An expansion's scores for some of the points, which an index or a slice selects."""


class Partition(NamedTuple):
    """Regions around R centres in the kernel's feature space."""

    vectors: Table
    beta: np.ndarray
    """(R, M): each centre as a combination of the M ``vectors``."""
    bias: np.ndarray
    """(R,): minus half of each centre's squared length."""
    reach: np.ndarray
    """(R,): a region's weight ends where its centre is this much less close than the closest."""

    def closeness(self, kernel: Kernel) -> Expansion:
        """Its scores are minus half the squared distances to the centres, up to a constant."""
        return Expansion(kernel, self.vectors, np.arange(self.beta.shape[1]), self.beta, self.bias)

    def weights(self, closeness: np.ndarray) -> np.ndarray:
        """(n, R). Most are 0."""
        weights = np.maximum(1 - (closeness.max(axis=1, keepdims=True) - closeness) / self.reach, 0)
        return weights / weights.sum(axis=1, keepdims=True)


class RegionFit(NamedTuple):
    """Exact KLR on the rows of one region."""

    rows: np.ndarray
    beta: np.ndarray
    """(n_scores, len(rows))"""
    score_of_class: np.ndarray
    """(k,): the classes that the region lacks share one score."""
    gap: float
    converged: bool

    def expansion(self, kernel: Kernel, vectors: Table) -> Expansion:
        """Its scores are what the region adds to ``base``, for all classes."""
        beta = self.beta[self.score_of_class]
        return Expansion(kernel, vectors[self.rows], self.rows, beta, np.zeros(len(beta)))


def shared_base(base: np.ndarray, score_of_class: np.ndarray) -> np.ndarray:
    """A score that several classes share starts from the sum of their rates."""
    return np.array([logsumexp(base[score_of_class == s]) for s in np.unique(score_of_class)])


class Regions(NamedTuple):
    partition: Partition
    fits: list[RegionFit]
    vectors: Table
    """The training rows, encoded, which ``RegionFit.rows`` count."""
    weight: np.ndarray
    lam: float
    base: np.ndarray
    shares: np.ndarray
    """a and b."""

    def as_state(self) -> dict[str, Any]:
        """Plain containers, so that a saved model names no further class."""
        return self._asdict() | {
            "partition": tuple(self.partition),
            "fits": [tuple(fit) for fit in self.fits],
        }

    @classmethod
    def of(cls, estimator: Any) -> "Regions | None":
        if (state := vars(estimator).get("_regions_")) is None:
            return None
        partition, fits = Partition(*state["partition"]), list(map(RegionFit._make, state["fits"]))
        return cls(**state | {"partition": partition, "fits": fits})

    @property
    def vectors_for_a_row(self) -> float:
        """About how many kernel values the regions take to score a row."""
        sizes = np.array([len(fit.rows) for fit in self.fits])
        return self.partition.beta.shape[1] + sizes @ sizes / len(self.weight)

    def scores(self, smooth: Expansion, scorer: Scorer) -> np.ndarray:
        """Shape (n, k), at the points that ``scorer`` knows."""
        a, b = self.shares
        total = self.base + a * (scorer(smooth, ALL) - self.base)
        for fit, near, weight in self._near(smooth.kernel, scorer):
            total[near] += b * weight * scorer(fit.expansion(smooth.kernel, self.vectors), near)
        return total

    def variance(
        self, kernel: Kernel, points: Table, of_smooth: np.ndarray, memory: float
    ) -> np.ndarray:
        """Shape (n, k). The fits have rows in common, so their standard deviations are added."""
        a, b = self.shares
        deviation = a * np.sqrt(of_smooth)
        for fit, near, weight in self._near(kernel, scorer_of(points)):
            base = shared_base(self.base, fit.score_of_class)
            own = replace(fit.expansion(kernel, self.vectors), beta=fit.beta, bias=base)
            state = exact_state(self.lam, False, np.nan, self.weight[fit.rows])
            variance = posterior_of(own, state, memory).variance(points[near])
            deviation[near] += b * weight * np.sqrt(variance[:, fit.score_of_class])
        return deviation**2

    def _near(
        self, kernel: Kernel, scorer: Scorer
    ) -> Iterator[tuple[RegionFit, np.ndarray, np.ndarray]]:
        """Each region that reaches some of the points, with those and its weights (n, 1) there."""
        weights = self.partition.weights(scorer(self.partition.closeness(kernel), ALL))
        for region in np.flatnonzero(weights.any(axis=0)):
            near = np.flatnonzero(weights[:, region])
            yield self.fits[region], near, weights[near, region, None]


def scorer_of(points: Table, in_fit: bool = False) -> Scorer:
    """``in_fit``, Numba is loaded anyway."""

    def scorer(expansion: Expansion, chosen: Any) -> np.ndarray:
        gram = expansion.kernel.gram(points[chosen], expansion.vectors)
        gram.compiled = in_fit or points.shape[0] > _ROWS_WORTH_COMPILING
        return gram.multiply(expansion.beta.T) + expansion.bias

    return scorer
