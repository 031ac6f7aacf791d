"""A file and the reader's settings become inputs, labels and notes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._data.dependence import Dependence
from . import _values as values
from ._dependence import dependence_in_frame
from ._file import cells_of, require
from ._labels import about_rare_classes, labels_of
from ._leaks import is_identifier, restates
from ._messages import Undecided, rows, some, stop, wrapped
from ._spelling import matches, named

# These options of pandas.read_csv act on values, which are read here from pandas' text.
_ABOUT_VALUES = ("na_values", "decimal", "thousands", "dayfirst")


@dataclass
class Table:
    """A table that is ready to learn from. Printing it shows its notes and its columns."""

    X: pd.DataFrame
    """The inputs, as floats, dates and categories, with missing values."""
    y: np.ndarray
    """The labels, as text."""
    positive: str | None
    """The positive class, or None if there are more than two classes."""
    groups: np.ndarray | None
    times: np.ndarray | None
    notes: list[str]
    _readers: dict[str, values.Reader]
    _options: Mapping[str, Any]
    _identifiers: pd.DataFrame | None = None

    @property
    def held_out_by(self) -> str:
        """ "groups" or "time" if one was set, and otherwise as the estimators' ``held_out_by_``."""
        if self.groups is None and self.times is None:
            return self._dependence.found
        return "time" if self.groups is None else "groups"

    @property
    def units(self) -> np.ndarray:
        """A value for each row, which the rows that are held out together share."""
        if self.held_out_by == "time":  # too few runs would be held out to estimate an error
            return np.arange(len(self.y))
        return self._dependence.group if self.groups is None else self.groups

    @cached_property
    def _dependence(self) -> Dependence:
        # An identifier is no input, but it may be all that marks a patient.
        return dependence_in_frame(pd.concat([self.X, self._identifiers], axis=1), self.y)

    def read_new(self, source: Any) -> pd.DataFrame:
        """Read new rows. They need no label, and text among their numbers is an error."""
        cells = _cells(source, list(self.X), self._options)
        if absent := [name for name in self.X if len(matches(name, cells)) != 1]:
            stop(f"NEW_TABLE lacks {some(absent)}. Its columns are {some(cells.columns, 12)}.")
        if cells.empty:
            stop("NEW_TABLE has no rows.")
        own = {name: cells[matches(name, cells)[0]] for name in self.X}
        return pd.DataFrame({name: self._readers[name](column) for name, column in own.items()})

    def __str__(self) -> str:
        counts = ", ".join(f"{n} {name}" for name, n in pd.Series(self.y).value_counts().items())
        lines = [*self.notes, f"{len(self.y)} rows: {counts}"]
        for name, column in self.X.items():
            if column.dtype == "category":
                holds = f"{column.nunique()} categories, such as {column.mode()[0]!r}"
            elif column.dtype.kind == "M":
                holds = f"dates from {column.min():%Y-%m-%d} to {column.max():%Y-%m-%d}"
            else:
                holds = f"numbers from {column.min():g} to {column.max():g}"
            missing = column.isna().sum()
            lines.append(f"{name:>8}: {holds}" + (f"; {missing} missing" if missing else ""))
        return "\n".join(lines)


def read(
    source: Any,
    label: Any,
    *,
    positive: Any = None,
    group: Any = None,
    time: Any = None,
    drop: Collection[Any] = (),
    text: Collection[Any] = (),
    numbers: Collection[Any] = (),
    relabel: Mapping[Any, Any] | None = None,
    options: Mapping[str, Any] | None = None,
) -> Table:
    """Read a table, or raise a ``ValueError`` that names what is ambiguous in it.

    Parameters
    ----------
    source, label
        A CSV file or a pandas frame, and its label column. Names may differ in case and spaces.
    positive
        The class to detect; any others become one class. None takes the rarer of two classes.
    group, time
        A column to split by. It is not an input.
    drop
        Columns to leave out.
    text, numbers
        Columns that hold categories, or measurements, whatever they look like.
    relabel
        New names for labels. None leaves out the label's rows.
    options
        Arguments of ``pandas.read_csv``.
    """
    if group is not None and time is not None:
        stop("Set GROUP or TIME, but not both.")
    options = dict(options or {})
    cells = _cells(source, [label], options)
    label = require(label, cells.columns)
    settings = {"DROP": drop, "TEXT": text, "NUMBERS": numbers, "GROUP": group, "TIME": time}
    drop, text, numbers, group, time = (named(*pair, cells.columns) for pair in settings.items())
    if len(group + time) > 1:
        stop("GROUP or TIME must name one column.")

    notes: list[str] = []
    if len(cells) and _is_total(cells):
        cells = cells.iloc[:-1]
        notes.append("The last row is left out as a total.")
    y = labels_of(cells[label], relabel, label in text, notes)
    y, positive = _with_positive(y, positive)
    inputs = [name for name in cells if name not in [label, *drop, *group, *time]]
    kinds = dict.fromkeys(numbers, "number") | dict.fromkeys([*text, *group], "text")
    X, readers = _typed(cells.loc[y.index, inputs + group + time], kinds, options, notes)
    for name in group + time:
        if X[name].isna().any():
            stop(
                f"{name!r} is needed for the split, but is missing (rows: {rows(X[name].isna())})."
            )
    if time and X[time[0]].dtype == "category":
        stop(f"TIME needs dates or numbers, but {time[0]!r} holds {some(X[time[0]].unique())}.")

    groups, times = (X[name[0]].to_numpy() if name else None for name in (group, time))
    X, identifiers = _informative(X[inputs], y, [*text, *numbers], notes)
    if (repeated := pd.concat([X, y], axis=1).duplicated()).any():
        notes.append(f"Rows that repeat an earlier row, and are kept: {rows(repeated)}.")
    notes = [wrapped(note) for note in [*notes, about_rare_classes(y)] if note]
    return Table(
        X, y.to_numpy(dtype=str), positive, groups, times, notes, readers, options, identifiers
    )


def _cells(source: Any, known: list[Any], options: Mapping[str, Any]) -> pd.DataFrame:
    layout = {name: value for name, value in options.items() if name not in _ABOUT_VALUES}
    cells, marks = cells_of(source, known, layout), options.get("na_values", [])
    for name in cells:
        own = marks.get(name, []) if isinstance(marks, Mapping) else marks
        cells[name] = cells[name].mask(cells[name].isin(np.ravel(own).astype(str)), "")
    return cells


def _is_total(cells: pd.DataFrame) -> bool:
    says_total = cells.iloc[-1].str.fullmatch(r"(?i)(grand )?(totals?|sum):?")
    return any(
        (cells[name] == cells[name].iloc[-1]).sum() == 1 for name in cells.loc[:, says_total]
    )


def _with_positive(y: pd.Series, positive: Any) -> tuple[pd.Series, str | None]:
    counts = y.value_counts().sort_index()
    if positive is None:
        return y, counts[::-1].idxmin() if len(counts) == 2 else None
    name, *others = named("POSITIVE", positive, counts.index)
    if others:
        stop("POSITIVE must name one class. RELABEL can merge classes.")
    return (y if len(counts) == 2 else y.where(y == name, f"not {name}")), name


def _typed(
    cells: pd.DataFrame, given: Mapping[str, str], options: Mapping[str, Any], notes: list[str]
) -> tuple[pd.DataFrame, dict[str, values.Reader]]:
    kinds = {name: given.get(name) or values.kind_of(cells[name]) for name in cells}
    decimal = options.get("decimal") or {",": ".", ".": ","}.get(options.get("thousands", ""))
    if decimal not in (None, ".", ","):
        stop(f'decimal in READ must be "." or ",", not {decimal!r}.')
    if decimal is None:  # one column with 2,5 settles 1,234 in all of them
        found = [values.decimal_marks(cells[name]) for name in cells if kinds[name] == "number"]
        sure = {marks[0] for marks in found if len(marks) == 1}
        decimal = sure.pop() if len(sure) == 1 else None

    X, readers = {}, {}
    faults: list[str] = []
    for name, column in cells.items():
        if kinds[name] != "text":
            marked = column.str.casefold().isin(values.MAYBE_MISSING)
            if marked.any():
                notes.append(f"Read as missing in {name!r}: {some(column[marked].unique())}.")
                column = column.mask(marked, "")
        try:
            if kinds[name] == "number":
                readers[name] = values.number_reader(column, decimal)
            elif kinds[name] == "date":
                readers[name] = values.date_reader(column, options.get("dayfirst"))
            else:
                readers[name] = values.text_reader(column)
            X[name] = readers[name](column)
        except Undecided as error:
            faults += error.args
    if faults:
        stop(*faults)
    return pd.DataFrame(X, index=cells.index), readers


def _informative(
    X: pd.DataFrame, y: pd.Series, kept: list[str], notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The inputs that are kept, and the identifiers."""
    if idle := [name for name in X if X[name].nunique(dropna=False) < 2]:
        notes.append(f"Columns left out as empty or constant: {some(idle)}.")
    unsure = [name for name in X if name not in idle + kept]
    if identifiers := [name for name in unsure if is_identifier(X[name])]:
        notes.append(
            f"Columns left out as identifiers: {some(identifiers)}. TEXT or NUMBERS keeps one."
        )
    X, left_out = X.drop(columns=idle + identifiers), X[identifiers]
    if copies := [name for name in X if name in unsure and restates(X[name], y)]:
        stop(f"{some(copies)} restates the label. Add it to DROP, or to TEXT to use it.")
    if X.columns.empty:
        stop("No column is left to predict from. Check DROP.", *notes)
    return X, left_out
