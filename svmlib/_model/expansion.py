"""The fitted expansion ``Σ β[n] K(x[n], ·) + b`` (4.2). It alone scores new rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from .._gram import TILE, Gram, RowBlock, tables
from .._gram.tables import Table
from .._threads import checkpoint, parallel_map, slices
from ..kernels import Kernel
from .links import pair_indices

_NUMBERS_AT_ONCE = 2**21  # 16 MB for each thread
# Fewer are computed in the time that it takes to limit BLAS: the job one-row is 1.7 times as fast.
_VALUES_WORTH_THREADS = 2**15


@dataclass(frozen=True, eq=False)
class Expansion:
    """What prediction prepares is kept here, and never goes into a pickle."""

    kernel: Kernel
    vectors: Table
    """The M rows x[n], encoded."""
    support: np.ndarray
    """Their positions in the training table."""
    beta: np.ndarray
    """Shape (n_scores, M). For pairs of classes, ``SVC``'s layout: (n_classes − 1, M)."""
    bias: np.ndarray
    """Shape (n_scores,)."""
    coef: np.ndarray | None = None
    """w, with shape (n_scores, n_features), if the kernel has explicit features."""
    n_support: np.ndarray | None = None
    """If the scores are those of pairs of classes: the number of vectors of each class."""

    def scores(
        self, X: Table, link: Callable[[np.ndarray], np.ndarray] = lambda scores: scores
    ) -> np.ndarray:
        """Shape (len(X), n_scores), or what ``link`` makes of that, a block of rows at a time."""
        n_rows = tables.n_rows(X)
        step = max(_NUMBERS_AT_ONCE // len(self.bias), 1)  # many classes have very many pairs
        if self.coef is not None:
            parts = [X] if n_rows <= step else (X[rows] for rows in slices(n_rows, step))
            return np.concatenate([link(part @ self.coef.T + self.bias) for part in parts])
        width = min(TILE * max(TILE // n_rows, 1), self._longest_tile)  # few rows take long tiles
        small = n_rows * len(self.support) <= _VALUES_WORTH_THREADS
        if small and n_rows <= step and len(self.support) <= width:
            values = self._gram.row_block_of(X)(slice(None))
            return link(self._sum(lambda columns: values[:, columns], n_rows, width))
        gram = self.gram_with(X)

        def block(rows: slice) -> np.ndarray:
            return link(self._sum(gram.row_block(rows), rows.stop - rows.start, width))

        return np.concatenate(parallel_map(block, slices(n_rows, min(step, TILE))))

    def gram_with(self, X: Table) -> Gram:
        """The kernel between encoded rows and the vectors."""
        return self._gram.with_rows(X)

    @cached_property
    def _gram(self) -> Gram:
        others = self.support if self.kernel.is_pairwise else self.vectors
        return self.kernel.gram(tables.take(self.vectors, slice(1)), others)

    @cached_property
    def _longest_tile(self) -> int:
        """A tile may copy its vectors, or make them dense."""
        length = math.prod(getattr(self.vectors, "shape", ())[1:])
        if tables.is_wide_and_sparse(self.vectors):  # these stay sparse
            length = self.vectors.nnz // len(self.support)
        return max(_NUMBERS_AT_ONCE // max(length, 1), TILE)

    def _sum(self, tile: RowBlock, n_rows: int, width: int) -> np.ndarray:
        """``K β + b`` for one block of rows, from tiles of ``width`` vectors."""

        def share(start: int, stop: int) -> np.ndarray:
            total = np.zeros((n_rows, len(self.beta)))
            for first in range(start, stop, width):
                checkpoint()
                span = slice(first, min(first + width, stop))
                total += tile(span) @ self.beta[:, span].T
            return total

        if self.n_support is None or len(self.n_support) == 2:
            return share(0, len(self.support)) + self.bias
        # The vectors of a class hold one row of β for each other class.
        ends = np.cumsum(self.n_support).tolist()
        shares = np.array([share(start, stop) for start, stop in zip([0, *ends], ends)])
        first, second = pair_indices(len(ends))
        return (shares[first, :, second - 1] + shares[second, :, first]).T + self.bias


_ATTRIBUTES = {
    "kernel": "kernel_",
    "vectors": "support_vectors_",
    "support": "support_",
    "beta": "dual_coef_",
    "bias": "intercept_",
    "coef": "coef_",
    "n_support": "n_support_",
}
_prepared: WeakKeyDictionary[Any, Expansion] = WeakKeyDictionary()


def expansion_of(estimator: Any) -> Expansion:
    """The expansion that an estimator's fitted attributes describe, prepared once for them."""
    parts = {field: getattr(estimator, name, None) for field, name in _ATTRIBUTES.items()}
    known = _prepared.get(estimator)
    if known is None or any(getattr(known, field) is not part for field, part in parts.items()):
        known = _prepared[estimator] = Expansion(**parts)  # type: ignore[arg-type]
    return known
