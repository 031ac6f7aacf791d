"""From a raw table to the positions of its variables, in the same way at ``fit`` and after it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import warn
from .cells import Column, as_date, as_level, as_number, columns_of, has_names
from .variables import CYCLES, Category, Number, Variable, part_of

_INTERVALS = 128  # between knots; ranks are then right to within one percent
_MOST_EXAMPLES = 3  # of unfamiliar values in a warning; further columns are only named
# Text is an identifier if this share of its cells differ. A handful of rows cannot tell.
_IDENTIFIER_SHARE, _FEWEST_ROWS_TO_JUDGE = 0.9, 10


@dataclass(eq=False)
class Encoder:
    names: list[Any] | None
    """Those of the training frame, or None for an array."""
    kinds: list[str]
    """For each column: "number", "date", "category" or "ignored"."""
    variables: list[Variable]
    """In an order that depends on their values, and not on the order of the columns."""

    @property
    def is_category(self) -> np.ndarray:
        return np.array([isinstance(variable, Category) for variable in self.variables], bool)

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
        columns = self._matched(table, named)
        numbers = {
            index: column.numbers(dates=self.kinds[index] == "date")
            for index, column in columns.items()
            if self.kinds[index] != "category"
        }
        result, notes = np.empty((len(table[0].cells), len(self.variables))), {}
        for own, variable in zip(result.T, self.variables):
            index = variable.column
            name = self._name(index)
            if isinstance(variable, Category):
                own[:], unseen = variable.positions(columns[index])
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
        """The encoder of all but these variables."""
        kept = [variable for index, variable in enumerate(self.variables) if index not in indices]
        used = {variable.column for variable in kept}
        kinds = [kind if index in used else "ignored" for index, kind in enumerate(self.kinds)]
        return Encoder(self.names, kinds, kept)

    def _name(self, index: int) -> Any:
        return index if self.names is None else self.names[index]

    def _matched(self, table: list[Column], named: bool) -> dict[int, Column]:
        """The columns in use, by name if both tables have names, and otherwise by position."""
        used = [index for index, kind in enumerate(self.kinds) if kind != "ignored"]
        if self.names is None or not named:
            if len(table) != len(self.kinds):
                raise ValueError(
                    f"X has {len(table)} features, but AutoKernelClassifier is expecting "
                    f"{len(self.kinds)} features as input."
                )
            return {index: table[index] for index in used}
        by_name = {column.name: column for column in table}
        if absent := [self.names[index] for index in used if self.names[index] not in by_name]:
            raise ValueError(f"X lacks columns that the model was fitted on: {absent}.")
        return {index: by_name[self.names[index]] for index in used}


def fitted_encoder(
    table: list[Column], named: bool, rows: np.ndarray, labels: np.ndarray, weight: np.ndarray
) -> Encoder:
    """Describe the given ``rows``. ``labels`` and ``weight`` run along them.

    The labels affect only the order of the variables.
    """
    kinds, keyed = [], []
    for index, whole in enumerate(table):
        kind, found = _kind(whole), []
        if kind == "category":
            found = _category(index, whole._replace(cells=whole.cells[rows]), labels, weight)
        else:
            values = whole.numbers(dates=kind == "date")[rows]
            for part in ("value", "missing", *(CYCLES if kind == "date" else ())):
                found += _number(index, part, values, labels, weight)
        kinds.append(kind if found else "ignored")
        keyed += found
    # Sums in single precision depend on their order, and learning would amplify the difference.
    keyed.sort(key=lambda pair: pair[0])
    names = [_plain(column.name) for column in table] if named else None
    return Encoder(names, kinds, [variable for _, variable in keyed])


def _plain(name: Any) -> Any:
    return name.item() if isinstance(name, np.generic) else name


def _kind(column: Column) -> str:
    if column.is_categorical:
        return "category"
    if column.cells.dtype.kind in "biufm":
        return "number"
    if column.cells.dtype.kind == "M":
        return "date"
    if column.reads_as(as_number):
        return "number"
    return "date" if column.reads_as(as_date) else "category"


Keyed = list[tuple[tuple[Any, ...], Variable]]


def _number(
    index: int, part: str, values: np.ndarray, labels: np.ndarray, weight: np.ndarray
) -> Keyed:
    """The variable with its key for sorting, or nothing if it is constant."""
    own = part_of(values, part)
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


def _category(index: int, column: Column, labels: np.ndarray, weight: np.ndarray) -> Keyed:
    names = column.each(as_level)
    levels = sorted(set(names), key=lambda level: (level is None, level))
    n_present, n_distinct = len(names) - names.count(None), len(levels) - (None in levels)
    stray = None if column.is_categorical else _stray_text(levels)
    if stray is not None:
        warn(
            f"Column {column.name!r} is read as text, because it holds {stray!r} among its "
            "numbers. If that marks a missing value, replace it by NaN."
        )
    if n_present >= _FEWEST_ROWS_TO_JUDGE and n_distinct >= _IDENTIFIER_SHARE * n_present:
        warn(f"Column {column.name!r} is dropped: it has a different text in nearly every row.")
        return []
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
    return [((1, sorted(keys), str(column.name)), variable)]


def _stray_text(levels: list[str | None]) -> str | None:
    """A word among many numbers, such as "?"."""
    words = [
        level for level in levels if not Column("", np.array([level], object)).reads_as(as_number)
    ]
    return words[0] if 0 < 10 * len(words) < len(levels) else None
