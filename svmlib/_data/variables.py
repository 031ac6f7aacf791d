"""The variables that a raw column gives: numbers placed among knots, or categories.

A variable turns each cell into a position. For a number, that is 2.5 if it lies halfway between
knots 2 and 3. For a category, it is the index of the level, or −1 if training lacked the level.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .cells import Column, as_level, as_number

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
    levels: list[str | None]
    """The commonest first. None is the level of missing values, if training had any."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Release 0.2.0 listed the levels beyond the 200 commonest apart.
        self.column, self.levels = state["column"], state["levels"] + state.get("rare", [])

    def positions(self, column: Column) -> tuple[np.ndarray, str | None]:
        """Also one level that training did not have, if there is any."""
        known = {None: -1} | {level: index for index, level in enumerate(self.levels)}
        names, unseen = column.each(as_level), None
        if new := sorted(set(names) - set(known)):
            by_number = {_as_code(level): index for level, index in known.items() if level}
            for name in new:
                known[name] = by_number.get(_as_code(name), -1)
                unseen = unseen if _as_code(name) in by_number else name
        return np.array([known[name] for name in names], dtype=float), unseen


Variable = Number | Category


def part_of(values: np.ndarray, part: str) -> np.ndarray:
    if part == "missing":
        return np.isnan(values).astype(float)
    return values if part == "value" else (values - CYCLE_START) % CYCLES[part]


def _as_code(level: str) -> str | None:
    """One spelling for "2", "2.0" and "02", which a reader of files may exchange."""
    try:
        return as_level(as_number(level))
    except ValueError:
        return level
