"""Kernel matrices that are small enough to store: a row at a time, or once for all class pairs."""

import numpy as np

from .._compiled import add_multiple, compiled_when_needed
from .matrices import Gram

# A part this much farther from the origin than it is wide, in squares, would lose as many digits.
_FAR = 1e4


class LazyRows:
    """Row n of K is ``values[slots[n]]`` once it is computed. Until then its slot is −1.

    SMO uses little more than the support vectors' rows. Computing all of K instead makes the
    benchmark ``small-svm`` take 1.7 times as long, and problems of the sweep up to 4 times.
    """

    def __init__(self, gram: "Gram | StoredPart") -> None:
        n = len(gram.diagonal)
        self._gram, self.n_known, self.is_whole = gram, 0, False
        self.values, self.slots = np.empty((n, n)), np.full(n, -1)

    def compute(self, rows: np.ndarray) -> None:
        """Add rows that are not yet known."""
        if len(rows):
            assert isinstance(self._gram, Gram)
            first, self.n_known = self.n_known, self.n_known + len(rows)
            self.values[first : self.n_known] = self._gram.row_block(rows)(slice(None))
            self.slots[rows] = np.arange(first, self.n_known)

    def whole(self) -> np.ndarray:
        if not self.is_whole:
            self.values, self.is_whole = self._gram.whole(), True
            self.slots = np.arange(len(self.slots))
        return self.values

    def times(self, beta: np.ndarray) -> np.ndarray:
        """``K @ beta``. Afterwards every row that ``beta`` (N,) uses is known."""
        if not self.is_whole:
            self.compute(((beta != 0) & (self.slots < 0)).nonzero()[0])
        if (Z := self._gram.features) is not None:
            return Z @ (Z.T @ beta)  # this also sees digits that K has lost
        product = np.zeros(len(beta))
        _add_rows(self.values, self.slots, beta, product)
        return product


@compiled_when_needed
def _add_rows(values: np.ndarray, slots: np.ndarray, beta: np.ndarray, total: np.ndarray) -> None:
    for n in range(len(beta)):
        if beta[n] != 0:
            add_multiple(total, beta[n], values[slots[n]])


class StoredPart:
    """Some rows, and the same columns, of ``K``, which holds the values of ``gram``."""

    def __init__(self, gram: Gram, K: np.ndarray, rows: np.ndarray) -> None:
        self._K = K.take(rows, axis=0).take(rows, axis=1)  # several times faster than np.ix_
        self.diagonal = gram.diagonal[rows]
        self.features = None if gram.features is None else gram.features[rows]
        self.centre = None if gram.features is None else gram.centre

    def whole(self) -> np.ndarray:
        return self._K

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self._K[np.ix_(rows, columns)]

    def needs_own_centre(self) -> bool:
        if self.features is None:
            return False
        squared_distances = self.diagonal + self.diagonal[0] - 2 * self._K[0]
        return bool(self.diagonal[0] > _FAR * squared_distances.max())
