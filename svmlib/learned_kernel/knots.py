"""The knots of all numbers in one array, so that no step has to loop over the columns."""

import numpy as np

from .._gram import tables
from .._gram.tables import Table


class Knots:
    """The knots of one number after another. Any other array that is "by knot" runs along them.

    A position counts knots from its number's origin.
    """

    def __init__(self, knots: list[np.ndarray], origins: list[int]) -> None:
        self.values = np.concatenate([np.empty(0), *knots])
        self.counts = np.array([len(own) for own in knots], int)
        self.last = np.cumsum(self.counts) - 1
        self.first = self.last + 1 - self.counts
        self.origin = self.first + np.array(origins, int)
        self.owner = np.repeat(np.arange(len(knots)), self.counts)

    def __len__(self) -> int:
        return len(self.counts)

    def positions(self, values: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Of each value among the knots of its own number. One beyond them gets the nearest."""
        values = np.clip(values, self.values[self.first[numbers]], self.values[self.last[numbers]])
        # Complex numbers are sorted by their real part first.
        below = np.searchsorted(self.owner + 1j * self.values, numbers + 1j * values, "right") - 1
        below = np.minimum(below, self.last[numbers] - 1)
        low, high = self.values[below], self.values[below + 1]
        return below - self.origin[numbers] + (values - low) / (high - low)

    def beside(self, positions: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The knot below each position, and the share of the way to the next."""
        origin = self.origin[numbers]
        below = np.minimum(np.floor(positions).astype(int) + origin, self.last[numbers] - 1)
        return below, positions - (below - origin)

    def interpolated(self, heights: np.ndarray, positions: Table) -> Table:
        """From heights by knot. For sparse positions, they must be 0 at the origins."""

        def at(positions: np.ndarray, numbers: np.ndarray) -> np.ndarray:
            below, beyond = self.beside(positions, numbers)
            return (1 - beyond) * heights[below] + beyond * heights[below + 1]

        return tables.entrywise(at, positions)

    def from_origin(self, heights: np.ndarray) -> np.ndarray:
        return heights - np.repeat(heights[self.origin], self.counts)

    def sums(self, by_knot: np.ndarray) -> np.ndarray:
        """One for each number."""
        return np.add.reduceat(by_knot, self.first, dtype=float)

    def running_sums(self, by_knot: np.ndarray) -> np.ndarray:
        """They start anew with each number."""
        total = np.cumsum(by_knot)
        return total - (total - by_knot)[self.first][self.owner]

    def apart(self, by_knot: np.ndarray) -> list[np.ndarray]:
        """An array for each number."""
        return [by_knot[first : last + 1] for first, last in zip(self.first, self.last)]
