"""From a raw table to the positions of its variables, in the same way at ``fit`` and after it.

A column gives variables: a ``Category``, or a ``Number`` each for its value, for whether it is
missing and for a date's cycles. A variable turns each cell into a position. For a number, that is
2.5 if it lies halfway between knots 2 and 3. For a category, it is the index of the level, or −1 if
training lacked the level.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._checks import warn
from .._tables.cells import Column, Format, columns_of, has_names, key, matched
from .._tables.levels import Level, as_level, find_levels, training_levels
from .._tables.rules import decide, described, read_values

_INTERVALS = 128  # between knots; ranks are then right to within one percent
_MOST_EXAMPLES = 3  # of unfamiliar values in a warning; further columns are only named
# Text is an identifier if this share of its cells differ. A handful of rows cannot tell.
_IDENTIFIER_SHARE, _FEWEST_ROWS_TO_JUDGE = 0.9, 10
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

    def positions(self, values: np.ndarray) -> np.ndarray:
        """From the column's numbers. Those beyond the knots count as the nearest knot."""
        own = _part_of(values, self.part)
        filled = np.where(np.isnan(own), self.median, own)
        return np.interp(filled, self.knots, np.arange(len(self.knots)))

    def is_far(self, values: np.ndarray) -> np.ndarray:
        """Whether each lies outside the training range by more than the length of that range."""
        low, high = self.knots[[0, -1]]
        return (self.part == "value") & ((values < 2 * low - high) | (values > 2 * high - low))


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


def _part_of(values: np.ndarray, part: str) -> np.ndarray:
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

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Release 0.2.0 stored only the kind of each column.
        self.names, self.variables = state["names"], state["variables"]
        self.formats = state.get("formats") or [{"read_as": kind} for kind in state["kinds"]]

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

    def positions(self, X: Any) -> np.ndarray:
        """Shape (n_rows, n_variables). One warning names all columns with unfamiliar values."""
        result, notes = self.read(columns_of(X), has_names(X))
        if notes:
            names, sentences = list(notes), list(notes.values())[:_MOST_EXAMPLES]
            if others := names[_MOST_EXAMPLES:]:
                sentences.append(f"Columns {others} hold unfamiliar values too.")
            warn(f"{' '.join(sentences)} The probabilities of such rows are less reliable.")
        return result

    def read(self, table: list[Column], named: bool) -> tuple[np.ndarray, dict[Any, str]]:
        """The positions, and a sentence for each column with an unfamiliar value."""
        used = [index for index, kind in enumerate(self.kinds) if kind != "ignored"]
        found = matched(table, self.names if named else None, len(self.formats), used)
        columns = dict(zip(used, found))
        numbers = {
            index: read_values(column, self.formats[index])
            for index, column in columns.items()
            if self.formats[index]["read_as"] != "category"
        }
        result, notes = np.empty((len(table[0].cells), len(self.variables))), {}
        for own, variable in zip(result.T, self.variables):
            index = variable.column
            name = self._name(index)
            if isinstance(variable, Category):
                marks = self.formats[index].get("na_values", ())
                own[:], unseen = variable.positions(columns[index].without(marks))
                if unseen is not None:
                    notes[index] = f"Column {name!r} has a level that training lacked: {unseen!r}."
            else:
                own[:] = variable.positions(numbers[index])
                if (far := variable.is_far(numbers[index])).any():
                    cell = columns[index].cells[far.argmax()]
                    notes[index] = f"Column {name!r} holds {cell}, far outside the training range."
        return result, {self._name(index): notes[index] for index in sorted(notes)}

    def values(self, positions: np.ndarray) -> np.ndarray:
        """Numbers in their own units again, with the median where missing. Codes stay codes."""
        result = positions.copy()
        for own, variable in zip(result.T, self.variables):
            if isinstance(variable, Number):
                own[:] = np.interp(own, np.arange(len(variable.knots)), variable.knots)
        return result

    def without(self, indices: tuple[int, ...]) -> "Encoder":
        """The encoder of all but these variables, which number the rows."""
        kept = [variable for index, variable in enumerate(self.variables) if index not in indices]
        used = {variable.column for variable in kept}
        formats = [
            form if index in used else _ignored(form, form.get("reason", "numbers the rows"))
            for index, form in enumerate(self.formats)
        ]
        return Encoder(self.names, formats, kept)

    def summary(self) -> pd.DataFrame:
        rows = [(form["read_as"], described(form), form.get("missing")) for form in self.formats]
        names = self.names and pd.Index(self.names, tupleize_cols=False)
        return pd.DataFrame(rows, names, ["read_as", "detail", "missing"])

    def _name(self, index: int) -> Any:
        return index if self.names is None else self.names[index]


def fitted_encoder(
    table: list[Column], named: bool, labels: np.ndarray, weight: np.ndarray
) -> Encoder:
    """Describe the training rows, which all have a positive weight.

    The labels affect the order of the variables, and can keep two spellings of a level apart.
    """
    formats, keyed = [], []
    for index, (column, form) in enumerate(zip(table, decide(table))):
        found, reason = [], "has one value or none"
        if form["read_as"] == "category":
            names = training_levels(column.without(form["na_values"]), labels).tolist()
            form |= {"missing": names.count(None), "n_levels": len(set(names) - {None})}
            n_present = len(names) - form["missing"]
            if _FEWEST_ROWS_TO_JUDGE <= n_present <= form["n_levels"] / _IDENTIFIER_SHARE:
                reason = "has a different text in nearly every row"
                warn(f"Column {column.name!r} is dropped: it {reason}.")
            else:
                found = _category(index, names, labels, weight)
        else:
            values = read_values(column, form)
            form["missing"] = int(np.isnan(values).sum())
            for part in ("value", "missing", *(CYCLES if form["read_as"] == "date" else ())):
                found += _number(index, part, values, labels, weight)
        formats.append(form if found else _ignored(form, reason))
        keyed += [((*order, key(column.name)), variable) for order, variable in found]
    # Sums in single precision depend on their order, and learning would amplify the difference.
    keyed.sort(key=lambda pair: pair[0])
    headers = [c.name.item() if isinstance(c.name, np.generic) else c.name for c in table]
    return Encoder(headers if named else None, formats, [variable for _, variable in keyed])


def _ignored(form: Format, reason: str) -> Format:
    """It keeps nothing that a cell held."""
    return {"read_as": "ignored", "reason": reason, "missing": form["missing"]}


Keyed = list[tuple[tuple[Any, ...], Variable]]


def _number(
    index: int, part: str, values: np.ndarray, labels: np.ndarray, weight: np.ndarray
) -> Keyed:
    """The variable with its key for sorting, or nothing if it is constant."""
    own = _part_of(values, part)
    present = ~np.isnan(own)
    distinct, inverse = np.unique(own[present], return_inverse=True)
    if len(distinct) < 2:
        return []
    share = np.cumsum(np.bincount(inverse, weight[present]))
    # Rounding settles ties between a share and a quantile in the same way for any unit of weight.
    share = np.round(share / share[-1], 12)
    knots = distinct
    if len(distinct) > _INTERVALS + 1:
        quantiles = distinct[np.searchsorted(share, np.linspace(0, 1, _INTERVALS + 1))]
        knots = np.unique(np.append(quantiles, distinct[-1]))
    variable = Number(index, part, knots, float(distinct[np.searchsorted(share, 0.5)]))
    positions = variable.positions(values)
    moments = [np.bincount(labels, weight * positions**power) / weight.sum() for power in (1, 2)]
    return [((0, *np.concatenate(moments).astype(np.float32).tolist()), variable)]


def _category(index: int, names: list[str | None], labels: np.ndarray, weight: np.ndarray) -> Keyed:
    """As ``_number``, for a category."""
    levels = sorted(set(names), key=lambda level: (level is None, key(level), level))
    if len(levels) < 2:
        return []
    code_of = {level: code for code, level in enumerate(levels)}
    codes, share = np.array([code_of[name] for name in names]), weight / weight.sum()
    # Rounding makes equal shares tie for any unit of weight. The sort then keeps the names' order.
    shares = np.bincount(codes, share).astype(np.float32)
    variable = Category(index, [levels[code] for code in np.argsort(-shares, kind="stable")])
    n_classes = labels.max() + 1
    by_class = np.bincount(codes * n_classes + labels, share, len(levels) * n_classes)
    keys = np.column_stack([shares, by_class.reshape(-1, n_classes)]).astype(np.float32).tolist()
    return [((1, sorted(keys)), variable)]
