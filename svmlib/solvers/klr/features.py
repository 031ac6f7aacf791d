"""Explicit features Z (N, d) with ``Z Zᵀ = K``, or nearly, visited a block of rows at a time."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import lapack, solve_triangular

from ..._budget import for_a_store
from ..._gram import Gram, tables
from ..._gram.tables import Table
from ..._threads import checkpoint, parallel_map, parallel_sum, slices

# A landmark this close to the span of others, in squared sine, is dropped. Five digits remain.
DEPENDENT = 1e-11
_VALUES_IN_A_BLOCK = 2**18  # 2 MB, so that the second product with a block finds it in the cache
# Single precision keeps three digits of each feature, and one of the penalty beside the Hessian.
_SINGLE_CONDITION, _SINGLE_TRACE, _SINGLE_RANGE = 1e4, 1e6, 1e-12
LEAST_BLOCK_ROWS = 32  # fewer would make a matrix product slow


class Features:
    """The data's own columns: the features of the linear kernel."""

    def __init__(self, X: Table) -> None:
        self._X, self.shape = X, X.shape
        self.block_rows = max(_VALUES_IN_A_BLOCK // max(X.shape[1], 1), LEAST_BLOCK_ROWS)

    def block(self, rows: slice) -> Table:
        return self._X[rows]

    def sample(self, rows: np.ndarray, curvature: float = np.inf) -> np.ndarray:
        """Some rows of Z. The trace of W, if given, says that a rough Hessian is all they serve."""
        return tables.dense(self._X[rows])

    def sweep(
        self, weights: np.ndarray, respond: Callable[[np.ndarray, slice], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """``S = Z @ weights`` (N, k) and ``Zᵀ @ respond(S)`` (d, k), reading each block once."""
        scores = np.empty((self.shape[0], weights.shape[1]))

        def run_lane(parts: Sequence[slice]) -> np.ndarray:
            total = np.zeros(weights.shape)
            for rows in parts:
                checkpoint()
                block = self.block(rows)
                scores[rows] = block @ weights
                total += block.T @ respond(scores[rows], rows)
            return total

        return scores, parallel_sum(run_lane, slices(self.shape[0], self.block_rows))


class LandmarkFeatures(Features):
    """``Z = K[:, landmarks] U⁻¹``, where ``UᵀU`` is the landmarks' own kernel matrix.

    Then ``|w|² = βᵀKβ`` for ``β = U⁻¹w``. Z is never formed: the kernel values are kept as far as
    memory allows, and recomputed beyond that.
    """

    def __init__(self, gram: Gram, root: np.ndarray, memory: float) -> None:
        super().__init__(gram)
        self._gram, self._root = gram, root
        memory = for_a_store(memory, gram.X)
        capacity = int(np.clip(memory // (8 * gram.shape[1]), 0, gram.shape[0]))
        self._store = np.empty((capacity, gram.shape[1]))
        self._filled: set[int] = set()

    def block(self, rows: slice) -> np.ndarray:
        if rows.stop > len(self._store):
            return self._gram.row_block(rows)(slice(None))
        if rows.start not in self._filled:
            self._store[rows] = self._gram.row_block(rows)(slice(None))
            self._filled.add(rows.start)
        return self._store[rows]

    def sample(self, rows: np.ndarray, curvature: float = np.inf) -> np.ndarray:
        inverse, spans = lapack.dtrtri(self._root)[0], slices(self.shape[1], 256)
        largest = np.abs(self._root).max() ** 2  # about the largest kernel value
        condition = largest * np.abs(inverse).max() ** 2
        single = condition < _SINGLE_CONDITION and 1 < curvature * largest < _SINGLE_TRACE
        single = single and _SINGLE_RANGE < largest < 1 / _SINGLE_RANGE
        inverse = inverse.astype(np.float32) if single else inverse
        Z = np.empty((len(rows), self.shape[1]), inverse.dtype)

        def fill(part: slice) -> None:
            values = self._gram.row_block(rows[part])(slice(None))
            if single:  # subnormal numbers would slow the products
                values = (values + _SINGLE_RANGE * largest).astype(np.float32)
            for span in spans:  # half the work, as the inverse is triangular
                Z[part, span] = values[:, : span.stop] @ inverse[: span.stop, span]

        parallel_map(fill, slices(len(rows), 512))
        return Z

    def sweep(
        self, weights: np.ndarray, respond: Callable[[np.ndarray, slice], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        scores, total = super().sweep(to_beta(self._root, weights), respond)
        return scores, solve_triangular(self._root, total, trans="T", check_finite=False)


def to_beta(root: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The coefficients (d, k) of the landmarks, from the weights of their features."""
    return solve_triangular(root, weights, check_finite=False)


def independent_landmarks(K: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The landmarks that are not combinations of the others, and their factor U."""
    lengths = np.sqrt(np.where(K.diagonal() > 0, K.diagonal(), 1.0))
    cosines = K / np.outer(lengths, lengths)
    np.fill_diagonal(cosines, K.diagonal() > 0)  # or rounding would choose the first pivot
    factor, order, rank, _ = lapack.dpstrf(cosines, tol=DEPENDENT)
    if rank == 0:
        raise ValueError("The kernel is zero on every landmark, so they span nothing.")
    kept = order[:rank] - 1
    return kept, np.asfortranarray(np.triu(factor[:rank, :rank]) * lengths[kept])
