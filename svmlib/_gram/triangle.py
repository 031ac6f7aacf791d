"""Products with a symmetric kernel matrix, from as much of its lower triangle as memory holds."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from .._threads import checkpoint, parallel_sum, slices
from .matrices import TILE, Gram

_CACHE_LINE = 64  # bytes. A vector that straddles two lines takes two loads.


class Triangle:
    """A tile is computed when first needed, and stored in ``dtype`` if there is room for it."""

    def __init__(self, gram: Gram, memory: float, dtype: type) -> None:
        self.gram, self.dtype = gram, dtype
        self._parts = slices(gram.shape[0], TILE)
        n_tiles = _slot(len(self._parts), 0)
        capacity = int(np.clip(memory // (TILE**2 * np.dtype(dtype).itemsize), 0, n_tiles))
        self._store = _aligned_zeros((capacity, TILE, TILE), dtype)
        self._filled = np.zeros(n_tiles, dtype=bool)
        self.nbytes = self._store.nbytes

    def multiply(self, V: np.ndarray) -> np.ndarray:
        """``K @ V`` for V (N, k), in the precision of the store."""
        scale = np.abs(V).max() or 1.0  # single precision has a narrow range too
        return scale * self._sweep(V / scale, self.dtype)

    def multiply_exactly(self, V: np.ndarray) -> np.ndarray:
        """``K @ V`` in double precision."""
        return self._sweep(V, np.float64)

    def rows(self, index: np.ndarray, dtype: type) -> np.ndarray:
        """``K[index]`` as a new array. It is read from the store, if that is complete."""
        if not self._filled.all() or np.dtype(dtype).itemsize > self._store.itemsize:
            return self.gram.block(index, slice(None), dtype)
        n_parts, (part, place) = len(self._parts), np.divmod(index, TILE)
        result: np.ndarray = np.empty((len(index), n_parts, TILE), dtype)
        for j in range(n_parts):
            below, above = part >= j, part < j
            result[below, j] = self._store[_slot(part[below], j), place[below]]
            result[above, j] = self._store[_slot(j, part[above]), :, place[above]]
        return result.reshape(len(index), -1)[:, : self.gram.shape[0]]

    def _sweep(self, V: np.ndarray, dtype: type) -> np.ndarray:
        add_both_products = _add_both_products
        if self.gram.compiled:
            from .tile_product import add_both_products

        n_stored = len(self._store) if dtype is self.dtype else 0
        pieces = _aligned_zeros((len(self._parts), V.shape[1], TILE), dtype)
        for piece, rows in zip(pieces, self._parts):
            piece[:, : rows.stop - rows.start] = V[rows].T

        def partial_sum(row_blocks: Sequence[int]) -> np.ndarray:
            total, unused = _aligned_zeros(pieces.shape, dtype), np.zeros_like(pieces[0])
            for i in row_blocks:
                rows = self._parts[i]
                row_block = cache(partial(self.gram.row_block, np.r_[rows], dtype))
                for j, columns in enumerate(self._parts[: i + 1]):
                    checkpoint()
                    if _slot(i, j) < n_stored:
                        tile = self._stored(_slot(i, j), rows, columns, row_block)
                    else:
                        tile = row_block()(columns)
                    totals = total[i], total[j] if j < i else unused
                    add_both_products(
                        np.ascontiguousarray(tile, dtype), pieces[i], pieces[j], *totals
                    )
            return total

        longest_first = range(len(self._parts))[::-1]
        total = parallel_sum(partial_sum, longest_first)
        return np.ascontiguousarray(np.hstack(total)[:, : len(V)].T, float)

    def _stored(self, slot: int, rows: slice, columns: slice, row_block: Callable) -> np.ndarray:
        tile = self._store[slot, : rows.stop - rows.start, : columns.stop - columns.start]
        if not self._filled[slot]:
            tile[:] = row_block()(columns)
            self._filled[slot] = True
        return tile


def _slot(i: Any, j: Any) -> Any:
    """Where tile (i, j) is stored, for j ≤ i."""
    return i * (i + 1) // 2 + j


def _add_both_products(
    tile: np.ndarray,
    at_rows: np.ndarray,
    at_columns: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
) -> None:
    """A tile below the diagonal also stands for its mirror image above it."""
    n, m = tile.shape
    rows[:, :n] += at_columns[:, :m] @ tile.T
    columns[:, :m] += at_rows[:, :n] @ tile


def _aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    size = math.prod(shape)
    spacious: np.ndarray = np.zeros(size + _CACHE_LINE, dtype)
    start = -spacious.ctypes.data % _CACHE_LINE // spacious.itemsize
    return spacious[start : start + size].reshape(shape)
