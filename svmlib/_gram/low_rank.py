"""A low-rank factor of a kernel matrix, by randomly pivoted Cholesky."""

import numpy as np

from .._threads import parallel_map, slices
from .matrices import Gram

_BATCH = 64  # pivots at once: enough for matrix products, few enough to be nearly independent
_NEGLIGIBLE = 1e-12  # what remains below this share of the diagonal is rounding


def pivoted_cholesky(
    gram: Gram, rank: int, with_ones: bool = False, weight: np.ndarray | float = 1.0
) -> np.ndarray:
    """``L`` with ``K − L Lᵀ`` small and positive semidefinite, after a column of ones if asked.

    Pivots are drawn in proportion to ``weight`` times what remains of the diagonal, a batch
    at a time.
    """
    rng, n, first = np.random.default_rng(0), gram.shape[0], int(with_ones)
    L = np.ones((n, first + rank))
    remaining, width = gram.diagonal.copy(), first
    while width < L.shape[1]:
        remaining[remaining <= _NEGLIGIBLE * gram.diagonal] = 0
        count = min(_BATCH, L.shape[1] - width, int(np.count_nonzero(remaining)))
        if count == 0:
            break
        with np.errstate(divide="ignore"):
            pivots = np.argpartition(rng.exponential(size=n) / weight / remaining, count - 1)[
                :count
            ]
        known = L[:, first:width]
        lengths = np.sqrt(gram.diagonal[pivots])
        core = gram.block(pivots, pivots) - known[pivots] @ known[pivots].T
        values, vectors = np.linalg.eigh(core / np.outer(lengths, lengths))
        sound = values > _NEGLIGIBLE
        if not sound.any():
            break
        whiten = vectors[:, sound] / np.sqrt(values[sound]) / lengths[:, None]
        new = L[:, width : width + sound.sum()]
        _extend(gram, pivots, known, whiten, new)
        remaining -= np.einsum("ij,ij->i", new, new)
        width += new.shape[1]
    return L[:, :width]


def _extend(
    gram: Gram, pivots: np.ndarray, known: np.ndarray, whiten: np.ndarray, new: np.ndarray
) -> None:
    tile, at_pivots = gram.row_block(pivots), known[pivots].T

    def fill(rows: slice) -> None:
        new[rows] = (tile(rows).T - known[rows] @ at_pivots) @ whiten

    parallel_map(fill, slices(len(new), 2048))
