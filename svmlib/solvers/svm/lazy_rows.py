"""The rows of a small kernel matrix, computed when they first violate the KKT conditions.

SMO uses little more than the support vectors' rows, which can be a handful.
"""

import numpy as np

from ..._compiled import compiled
from ..._gram import Gram
from ..._gram.stored import StoredPart
from .certificate import Box
from .smo_steps import take_steps

_FIRST_BATCH = 64  # fewer rows would cost as much, in Python's overhead
_LARGEST_BATCH = 96  # more would be guessed too far ahead, and never used
_GAIN = 10  # the next batch undoes any more progress
_STEPS_PER_NEW_ROW = 2  # enough to give each a rough value


class LazyRows:
    """Row n of K is ``values[slots[n]]``, once ``slots[n]`` is not −1."""

    def __init__(self, gram: Gram | StoredPart) -> None:
        n = len(gram.diagonal)
        self._gram, self._count = gram, 0
        self._values, self._slots = np.empty((n, n)), np.full(n, -1)
        self._is_whole = False

    def whole(self) -> np.ndarray:
        if not self._is_whole:
            self._values, self._slots = self._gram.whole(), np.arange(len(self._slots))
            self._is_whole = True
        return self._values

    def times(self, beta: np.ndarray) -> np.ndarray:
        """``K @ beta``."""
        self._know(beta)
        product = np.zeros(len(beta))
        _add_rows(self._values, self._slots, beta, product)
        return product

    def take_steps(
        self, box: Box, beta: np.ndarray, slope: np.ndarray, tol: float, max_steps: int
    ) -> int:
        """``smo_steps.take_steps`` on the known rows, which the worst violators keep joining."""
        self._know(beta)
        steps, K = 0, (self._values, self._slots, self._gram.diagonal)
        while not self._is_whole and steps < max_steps:
            rising = np.where(beta < box.high, slope, -np.inf)
            falling = np.where(beta > box.low, slope, np.inf)
            top, bottom = rising.max(), falling.min()
            if not top - bottom > tol:
                return steps
            # Once the known rows have moved, they nearly agree on the bias.
            known, bias = self._slots >= 0, (top + bottom) / 2
            if beta.min() < 0 < beta.max():
                bias = (rising[known].max() + falling[known].min()) / 2
            size = min(max(self._count, _FIRST_BATCH), _LARGEST_BATCH) // 2
            sides = [_worst(excess, known, size) for excess in (rising - bias, bias - falling)]
            rows = np.concatenate(sides)
            self._compute(rows)
            aim, limit = tol, max_steps - steps
            if len(rows) >= size:  # more are waiting, and will undo any finer work
                aim, limit = (
                    max(tol, (top - bottom) / _GAIN),
                    min(_STEPS_PER_NEW_ROW * len(rows), limit),
                )
            taken = take_steps(*K, *box, beta, slope, aim, limit)
            steps += taken
            if taken == 0 and len(rows) == 0:  # rounding hides the last violator
                return steps
        return steps + take_steps(*K, *box, beta, slope, tol, max_steps - steps)

    def _know(self, beta: np.ndarray) -> None:
        if not self._is_whole:
            self._compute(((beta != 0) & (self._slots < 0)).nonzero()[0])

    def _compute(self, rows: np.ndarray) -> None:
        if len(rows):
            assert isinstance(self._gram, Gram)
            first, self._count = self._count, self._count + len(rows)
            self._values[first : self._count] = self._gram.row_block(rows)(slice(None))
            self._slots[rows] = np.arange(first, self._count)


def _worst(excess: np.ndarray, known: np.ndarray, size: int) -> np.ndarray:
    rows = ((excess > 0) & ~known).nonzero()[0]
    return rows if len(rows) <= size else rows[excess[rows].argpartition(-size)[-size:]]


@compiled(fastmath={"contract"})
def _add_rows(values: np.ndarray, slots: np.ndarray, beta: np.ndarray, total: np.ndarray) -> None:
    for m in range(len(beta)):
        if beta[m] != 0:
            row, weight = values[slots[m]], beta[m]
            for n in range(len(total)):
                total[n] += weight * row[n]
