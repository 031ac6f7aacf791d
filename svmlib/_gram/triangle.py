"""Products with a symmetric kernel matrix, from as much of its lower triangle as memory holds."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from .._threads import checkpoint, parallel_sum, slices
from .matrices import TILE, Gram


class Triangle:
    """A tile is computed when first needed, and stored in ``dtype`` if there is room for it."""

    def __init__(self, gram: Gram, memory: float, dtype: type) -> None:
        self.gram, self.dtype = gram, dtype
        self._parts = slices(gram.shape[0], TILE)
        n_tiles = len(self._parts) * (len(self._parts) + 1) // 2
        capacity = int(np.clip(memory // (TILE**2 * np.dtype(dtype).itemsize), 0, n_tiles))
        self._store: np.ndarray = np.empty((capacity, TILE, TILE), dtype)
        self._filled = np.zeros(capacity, dtype=bool)

    def multiply(self, V: np.ndarray) -> np.ndarray:
        """``K @ V`` in the precision of the store."""
        scale = np.abs(V).max() or 1.0  # single precision has a narrow range too
        return scale * self._sweep((V / scale).astype(self.dtype), len(self._store))

    def multiply_exactly(self, V: np.ndarray) -> np.ndarray:
        """``K @ V`` in double precision."""
        return self._sweep(V, len(self._store) if self.dtype is np.float64 else 0)

    def _sweep(self, V: np.ndarray, n_stored: int) -> np.ndarray:
        def partial_sum(row_blocks: Sequence[int]) -> np.ndarray:
            total = np.zeros(V.shape)
            for i in row_blocks:
                rows = self._parts[i]
                row_block = cache(partial(self.gram.row_block, np.r_[rows], V.dtype.type))
                for j, columns in enumerate(self._parts[: i + 1]):
                    checkpoint()
                    slot = i * (i + 1) // 2 + j
                    if slot < n_stored:
                        tile = self._stored(slot, rows, columns, row_block)
                    else:
                        tile = row_block()(columns)
                    total[rows] += tile @ V[columns]
                    if j < i:
                        total[columns] += tile.T @ V[rows]
            return total

        longest_first = range(len(self._parts))[::-1]
        return parallel_sum(partial_sum, longest_first)

    def _stored(self, slot: int, rows: slice, columns: slice, row_block: Callable) -> np.ndarray:
        tile = self._store[slot, : rows.stop - rows.start, : columns.stop - columns.start]
        if not self._filled[slot]:
            tile[:] = row_block()(columns)
            self._filled[slot] = True
        return tile
