"""The variables that a raw column gives: numbers placed among knots, or categories.

A variable turns each cell into a position. For a number, that is 2.5 if it lies halfway between
knots 2 and 3. For a category, it is the index of the level, or −1 if training lacked the level.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._tables.cells import Column
from .._tables.levels import Level, as_level, find_levels

_DAY = 86_400.0
CYCLES = {"day": _DAY, "week": 7 * _DAY, "year": 365.2425 * _DAY}
"""The length of each cycle of a date, in seconds."""
CYCLE_START = 4 * _DAY
"""The first Monday of 1970."""


@dataclass(eq=False)
class Number:
    column: int
    part: str
    """"value"; "missing", which is 1 where the value is; or a key of ``CYCLES``."""
    knots: np.ndarray
    """Increasing quantiles of the training values, from the least to the greatest."""
    median: float
    """It stands for a missing value."""

    def positions(self, values: np.ndarray) -> np.ndarray:
        """From the column's numbers. Those beyond the knots count as the nearest knot."""
        own = part_of(values, self.part)
        filled = np.where(np.isnan(own), self.median, own)
        return np.interp(filled, self.knots, np.arange(len(self.knots)))

    def is_far(self, values: np.ndarray) -> np.ndarray:
        """Whether each lies outside the training range by more than the length of that range."""
        low, high = self.knots[[0, -1]]
        return (self.part == "value") & ((values < 2 * low - high) | (values > 2 * high - low))


@dataclass(eq=False)
class Category:
    column: int
    levels: list[Level]
    """The commonest first. None is the level of missing values, if training had any."""
    exact: bool = False
    """Whether a level in another case or with other spaces counts as unseen."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Release 0.2.0 listed the levels beyond the 200 commonest apart, and matched all exactly.
        self.column, self.levels = state["column"], state["levels"] + state.get("rare", [])
        self.exact = state.get("exact", True)

    def positions(self, column: Column) -> tuple[np.ndarray, str | None]:
        """Also one level that training did not have, if there is any."""
        cells, inverse = column.distinct()
        names = [as_level(cell) for cell in cells]
        found = find_levels(names, self.levels, self.exact)
        unseen = [name for name in names if name is not None and found[name] < 0]
        return np.array([found[name] for name in names], float)[inverse], max(unseen, default=None)


Variable = Number | Category


def part_of(values: np.ndarray, part: str) -> np.ndarray:
    if part == "missing":
        return np.isnan(values).astype(float)
    return values if part == "value" else (values - CYCLE_START) % CYCLES[part]
