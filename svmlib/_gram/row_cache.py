"""Kernel rows for SMO, kept under a memory limit. The least recently used go first."""

import numpy as np

from .._compiled import compiled
from .._threads import parallel_map, slices
from .matrices import TILE, Gram

_USES_BEFORE_STORING = 2  # many rows go to a bound and come back once
_LEAST_VALUES_FOR_A_THREAD = 2**19  # they take about as long as waking it


class RowCache:
    """A row is stored only if it is likely to be used again, or has been.

    Most support vectors reach their bound in one step and never move again, and writing a row to
    fresh memory costs as much as computing it.
    """

    def __init__(self, gram: Gram, memory: float, dtype: type) -> None:
        n = gram.shape[0]
        capacity = int(np.clip(memory // (n * np.dtype(dtype).itemsize), 0, n))
        self.gram, self.dtype = gram, dtype
        self._rows: np.ndarray = np.empty((capacity, n), dtype)  # pages cost nothing until used
        self._slot_of = np.full(n, -1)
        self._uses = np.zeros(n, dtype=np.int64)
        self._row_in = np.full(capacity, -1)
        self._last_use = np.zeros(capacity, dtype=np.int64)
        self._clock = 0
        error = gram.single_precision_error if dtype is np.float32 else np.zeros(n)
        assert error is not None
        self._error = error

    def combine(
        self, rows: np.ndarray, weights: np.ndarray, likely: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """``weights @ K[rows]``, and a bound on what single precision has added to it; both (N,).

        The sum is in double precision. Rows ``likely`` to recur are kept.
        """
        total = np.zeros(self.gram.shape[0])
        single, error = self.dtype is np.float32, self._error
        sizes = (np.abs(weights) * error[rows]).astype(np.float32)
        spread = np.zeros(len(total) if single else 0, np.float32)
        self._uses[rows] += 1
        self._clock += 1
        slots = self._slot_of[rows]
        held = slots >= 0
        self._last_use[slots[held]] = self._clock
        to_store = ~held & (likely | (self._uses[rows] > _USES_BEFORE_STORING))
        new_slots = self._claim(rows[to_store])
        # The rows to store come first, so that they are the top of the first tiles.
        missing = np.r_[np.flatnonzero(to_store), np.flatnonzero(~held & ~to_store)]
        batches = [
            (
                self.gram.row_block(rows[missing[part]], self.dtype),
                (weights[missing[part]], sizes[missing[part]]),
                new_slots[part],
            )
            for part in slices(len(missing), TILE)
        ]
        stored = slots[held], weights[held], sizes[held]
        # A tile of few rows can be wider and still fit in the cache.
        width = 4 * TILE if len(missing) <= TILE // 4 else TILE

        def update(columns: slice) -> None:
            _accumulate(self._rows, *stored, columns.start, total[columns], spread[columns])
            for start in range(columns.start, columns.stop, width):
                span = slice(start, min(start + width, columns.stop))
                for tile, factors, targets in batches:
                    values = np.ascontiguousarray(tile(span))
                    every = np.arange(len(values))
                    _accumulate(values, every, *factors, 0, total[span], spread[span])
                    self._rows[targets, span] = values[: len(targets)]

        # Well-separated classes move a few rows at a time, which is too little work to hand over.
        n_spans = max(_LEAST_VALUES_FOR_A_THREAD // (4 * TILE * max(len(rows), 1)), 1)
        parallel_map(update, slices(len(total), n_spans * 4 * TILE))
        return total, error * spread if single else error

    def _claim(self, rows: np.ndarray) -> np.ndarray:
        """Slots for as many of these rows as fit beside the ones now in use."""
        oldest = np.argsort(self._last_use, kind="stable")[: len(rows)]
        oldest = oldest[self._last_use[oldest] < self._clock]
        rows, evicted = rows[: len(oldest)], self._row_in[oldest]
        self._slot_of[evicted[evicted >= 0]] = -1
        self._slot_of[rows], self._row_in[oldest] = oldest, rows
        self._last_use[oldest] = self._clock
        return oldest


@compiled(fastmath={"contract"})
def _accumulate(
    rows: np.ndarray,
    slots: np.ndarray,
    weights: np.ndarray,
    sizes: np.ndarray,
    start: int,
    total: np.ndarray,
    spread: np.ndarray,
) -> None:
    """Add the chosen rows, from column ``start`` on, to ``total`` and ``spread`` in one reading."""
    stop = start + len(total)
    grouped = len(slots) - len(slots) % 4
    for i in range(0, grouped, 4):  # four streams at once hide the latency of memory
        a, b = rows[slots[i], start:stop], rows[slots[i + 1], start:stop]
        c, d = rows[slots[i + 2], start:stop], rows[slots[i + 3], start:stop]
        wa, wb, wc, wd = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for n in range(len(total)):
            total[n] = total[n] + wa * a[n] + wb * b[n] + wc * c[n] + wd * d[n]
        sa, sb, sc, sd = sizes[i], sizes[i + 1], sizes[i + 2], sizes[i + 3]
        for n in range(len(spread)):
            spread[n] = spread[n] + sa * a[n] + sb * b[n] + sc * c[n] + sd * d[n]
    for i in range(grouped, len(slots)):
        a, wa, sa = rows[slots[i], start:stop], weights[i], sizes[i]
        for n in range(len(total)):
            total[n] += wa * a[n]
        for n in range(len(spread)):
            spread[n] += sa * a[n]
