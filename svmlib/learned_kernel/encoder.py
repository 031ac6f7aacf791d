"""From a raw table to the positions of its variables, in the same way at ``fit`` and after it.

A column gives variables: a ``Category``, or a ``Number`` each for its value, for whether it is
missing and for a date's cycles. A variable turns each cell into a position. For a number, that is
2.5 if it lies halfway between the second and the third knot above its median. For a category, it is
the index of the level, or −1 if training lacked the level.

So a value that most rows share has the position 0, and a table of flags or counts is mostly zeros.
Its positions and features are then sparse matrices, in whatever form the table came.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._checks import warn
from .._gram import tables
from .._gram.tables import Table
from .._tables.cells import (
    Column,
    Format,
    RawTable,
    check_size,
    check_width,
    columns_of,
    has_names,
    matched,
    table_of,
)
from .._tables.levels import Level, as_level, find_levels
from .._tables.rules import described, read_values
from .knots import Knots

_MOST_EXAMPLES, _MOST_NAMES = 3, 20  # of unfamiliar values in a warning, and of further columns
_FAR = "Column {!r} holds {}, far outside the training range."
_DAY = 86_400.0
CYCLES = {"day": _DAY, "week": 7 * _DAY, "year": 365.2425 * _DAY}
"""The length of each cycle of a date, in seconds."""
CYCLE_START = 4 * _DAY
"""The first Monday of 1970."""


@dataclass(eq=False)
class Number:
    """A variable whose position lies among knots."""

    column: int
    part: str
    """"value"; "missing", which is 1 where the value is; or a key of ``CYCLES``."""
    knots: np.ndarray
    """Increasing quantiles of the training values, from the least to the greatest."""
    median: float
    """It stands for a missing value."""
    origin: int = 0
    """The knot whose position is 0: the median, or the first in models of earlier releases."""

    def positions(self, values: np.ndarray) -> np.ndarray:
        """From the column's numbers. Those beyond the knots count as the nearest knot."""
        own = part_of(values, self.part)
        filled = np.where(np.isnan(own), self.median, own)
        return np.interp(filled, self.knots, np.arange(len(self.knots)) - self.origin)


@dataclass(eq=False)
class Category:
    """A variable whose position is the index of a level."""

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


def knots_of(variables: list[Variable]) -> Knots:
    numbers = [variable for variable in variables if isinstance(variable, Number)]
    return Knots([number.knots for number in numbers], [number.origin for number in numbers])


def part_of(values: np.ndarray, part: str) -> np.ndarray:
    if part == "missing":
        return np.isnan(values).astype(float)
    return values if part == "value" else (values - CYCLE_START) % CYCLES[part]


@dataclass(eq=False)
class Encoder:
    """What ``fitted_encoder`` has decided about each column of the training table."""

    names: list[Any] | None
    """Those of the training frame, or None for an array."""
    formats: list[Format]
    """For each column, ``read_as`` ("number", "date", "category" or "ignored") and the details."""
    variables: list[Variable]
    """In an order that depends on their values, and not on the order of the columns."""
    is_sparse: bool = False
    """Whether the features are kept in a sparse matrix."""
    has_margins: bool = False
    """Whether each number has a further knot on each side: see ``with_margins``."""

    def __getstate__(self) -> dict[str, Any]:
        """Without what was only prepared for speed."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Release 0.2.0 stored only the kind of each column.
        self.names, self.variables = state["names"], state["variables"]
        self.formats = state.get("formats") or [{"read_as": kind} for kind in state["kinds"]]
        self.is_sparse = state.get("is_sparse", False)
        self.has_margins = state.get("has_margins", False)

    @cached_property
    def knots(self) -> Knots:
        return knots_of(self.variables)

    @property
    def kinds(self) -> list[str]:
        return [form["read_as"] for form in self.formats]

    @property
    def is_category(self) -> np.ndarray:
        return np.array([isinstance(variable, Category) for variable in self.variables], bool)

    @property
    def has_unit(self) -> np.ndarray:
        """Whether each variable comes from dates, or from numbers such as $5 or 5%."""
        formats = [self.formats[variable.column] for variable in self.variables]
        return np.array([form["read_as"] == "date" or form.get("unit") for form in formats], bool)

    def positions(self, X: Any) -> Table:
        """Shape (n_rows, n_variables). One warning names the columns with unfamiliar values."""
        result, notes = self.read(table_of(X), has_names(X))
        if notes:
            names, sentences = list(notes), list(notes.values())[:_MOST_EXAMPLES]
            if others := names[_MOST_EXAMPLES:]:
                more = f" and {len(others) - _MOST_NAMES} more" * (len(others) > _MOST_NAMES)
                sentences.append(
                    f"Columns {others[:_MOST_NAMES]}{more} hold unfamiliar values too."
                )
            warn(f"{' '.join(sentences)} The probabilities of such rows are less reliable.")
        return result

    def read(self, table: RawTable, named: bool) -> tuple[Table, dict[Any, str]]:
        """The positions, and a sentence for each column with an unfamiliar value."""
        if isinstance(table, list):
            result, notes = self._read_columns(table, named)
        elif self._reads_plain_numbers:
            result, notes = self._read_matrix(table)
        else:  # only a dense table gives such an encoder
            result, notes = self._read_columns(columns_of(table), named)
        result = sparse.csr_array(result) if self.is_sparse else result
        return result, {self._name(index): notes[index] for index in sorted(notes)}

    def _read_columns(self, table: list[Column], named: bool) -> tuple[np.ndarray, dict[int, str]]:
        used = [index for index, kind in enumerate(self.kinds) if kind != "ignored"]
        found = matched(table, self.names if named else None, len(self.formats), used)
        columns = dict(zip(used, found))
        numbers = {
            index: read_values(column, self.formats[index])
            for index, column in columns.items()
            if self.formats[index]["read_as"] != "category"
        }
        result, notes = np.empty((len(table[0].cells), len(self.variables))), {}
        for place, variable in enumerate(self.variables):
            index = variable.column
            name = self._name(index)
            if isinstance(variable, Category):
                marks = self.formats[index].get("na_values", ())
                result[:, place], unseen = variable.positions(columns[index].without(marks))
                if unseen is not None:
                    notes[index] = f"Column {name!r} has a level that training lacked: {unseen!r}."
            else:
                result[:, place] = variable.positions(numbers[index])
                if (far := self._is_far(numbers[index], place)).any():
                    notes[index] = _FAR.format(name, columns[index].cells[far.argmax()])
        return result, notes

    def _read_matrix(self, table: sparse.csr_array) -> tuple[Table, dict[int, str]]:
        """The same for a sparse matrix, from its stored entries alone."""
        check_width(table.shape[1], len(self.formats))
        columns, is_flag, medians = self._numbers
        cells, each = table[:, columns].sorted_indices(), np.arange(len(columns))
        refuse_infinity(cells, columns)

        def positions(values: np.ndarray, numbers: np.ndarray) -> np.ndarray:
            filled = np.where(np.isnan(values), medians[numbers], values)
            return self.knots.positions(
                np.where(is_flag[numbers], np.isnan(values), filled), numbers
            )

        of_zero = positions(np.zeros(len(each)), each)
        # Where training had other values mostly, the zeros must be stored.
        check_size(table.shape[0], table.shape[1], table.shape[0] * int(np.count_nonzero(of_zero)))
        result = tables.entrywise(lambda values, j: positions(values, j) - of_zero[j], cells)
        has_zero = tables.n_filled(cells) < cells.shape[0]
        far = dict.fromkeys(columns[has_zero & self._is_far(0.0, each)].tolist(), 0.0)
        for entry in np.flatnonzero(self._is_far(cells.data, cells.indices)):
            far.setdefault(int(columns[cells.indices[entry]]), cells.data[entry])
        notes = {index: _FAR.format(self._name(index), cell) for index, cell in far.items()}
        return tables.shifted(result, -of_zero), notes

    @cached_property
    def _reads_plain_numbers(self) -> bool:
        return all(
            form["read_as"] in ("number", "ignored")
            and not (form.get("na_values") or form.get("unit") or form.get("decimal") == ",")
            for form in self.formats
        )

    @cached_property
    def _numbers(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each number's column, whether it is anything but that column's value, and its median."""
        numbers = [variable for variable in self.variables if isinstance(variable, Number)]
        return (
            np.array([number.column for number in numbers], int),
            np.array([number.part != "value" for number in numbers], bool),
            np.array([number.median for number in numbers], float),
        )

    def _is_far(self, values: Any, numbers: Any) -> np.ndarray:
        return (values < self._familiar[0][numbers]) | (values > self._familiar[1][numbers])

    @cached_property
    def _familiar(self) -> tuple[np.ndarray, np.ndarray]:
        """The ends of each number's training range, moved out by the length of that range."""
        (_, is_derived, medians), knots = self._numbers, self.knots
        low = knots.values[knots.first + self.has_margins]
        high = knots.values[knots.last - self.has_margins]
        if self.is_sparse:  # a rare word has not shown its range, but all words together have
            is_rare = medians == 0
            low[is_rare], high[is_rare] = low[is_rare].min(initial=0), high[is_rare].max(initial=0)
        return np.where(is_derived, -np.inf, 2 * low - high), np.where(
            is_derived, np.inf, 2 * high - low
        )

    def values(self, positions: Table) -> np.ndarray:
        """Numbers in their own units again, with the median where missing. Codes stay codes."""
        return self._with_heights(self.knots.values, tables.dense(positions))

    def deviations(self, positions: Table) -> Table:
        """``values`` less those at the origins, so that zeros stay zeros."""
        return self._with_heights(self.knots.from_origin(self.knots.values), positions)

    def _with_heights(self, heights: np.ndarray, positions: Table) -> Table:
        numbers, codes = positions[:, : len(self.knots)], positions[:, len(self.knots) :]
        return tables.side_by_side([self.knots.interpolated(heights, numbers), codes])

    def without(self, indices: tuple[int, ...]) -> "Encoder":
        """The encoder of all but these variables, which number the rows."""
        kept = [variable for index, variable in enumerate(self.variables) if index not in indices]
        used = {variable.column for variable in kept}
        formats = [
            form if index in used else ignored(form, form.get("reason", "numbers the rows"))
            for index, form in enumerate(self.formats)
        ]
        return replace(self, formats=formats, variables=kept)

    def with_margins(self) -> "Encoder":
        """Positions then go on for the length of the training range. Those inside it stay."""

        def extended(number: Number) -> Number:
            ends = number.knots[[0, -1]]
            # The next float keeps a margin that rounding would close.
            low, high = np.nextafter(ends + (ends - ends[::-1]), [-np.inf, np.inf])
            knots = np.hstack([low, number.knots, high])
            return replace(number, knots=knots, origin=number.origin + 1)

        variables = [extended(v) if isinstance(v, Number) else v for v in self.variables]
        return replace(self, variables=variables, has_margins=True)

    def summary(self) -> pd.DataFrame:
        rows = [(form["read_as"], described(form), form.get("missing")) for form in self.formats]
        names = self.names and pd.Index(self.names, tupleize_cols=False)
        return pd.DataFrame(rows, names, ["read_as", "detail", "missing"])

    def _name(self, index: int) -> Any:
        return index if self.names is None else self.names[index]


def ignored(form: Format, reason: str) -> Format:
    """It keeps nothing that a cell held."""
    return {"read_as": "ignored", "reason": reason, "missing": form["missing"]}


def refuse_infinity(cells: sparse.csr_array, names: np.ndarray) -> None:
    """With the error that a dense column gets."""
    for index in cells.indices[np.isinf(cells.data)][:1]:
        column = Column(int(names[index]), cells[:, [index]].toarray()[:, 0])
        read_values(column, {"read_as": "number"})
