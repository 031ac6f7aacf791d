"""A file and the reader's settings become inputs, labels and notes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._data.dependence import Dependence
from ..._tables.cells import Format, some
from ..._tables.labels import rows
from ..._tables.reading import column_named, found_in, is_typed, read_table
from ._dependence import dependence_in_frame
from ._labels import about_rare_classes, check_classes, relabelled, with_positive
from ._leaks import informative
from ._settings import asking_for_settings, named, stop, wrapped
from ._typed import formats_of, typed


@dataclass
class Table:
    """A table that is ready to learn from. Printing it shows its notes and its columns."""

    X: pd.DataFrame
    """The inputs, as floats, dates and categories, with missing values."""
    y: np.ndarray
    """The labels, as text, whole numbers or booleans."""
    positive: Any
    """The positive class, or None if there are more than two classes."""
    groups: np.ndarray | None
    times: np.ndarray | None
    notes: list[str]
    cells: pd.DataFrame
    """The same rows as they were written, with all their columns."""
    _formats: dict[Any, Format]
    _options: Mapping[str, Any]
    _identifiers: pd.DataFrame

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
        """New rows in the form of ``X``. They need no label."""
        with asking_for_settings():
            return typed(read_table(source, **self._options), self._formats)

    def __str__(self) -> str:
        counts = ", ".join(
            f"{n} of class {name}" for name, n in pd.Series(self.y).value_counts().items()
        )
        lines = [*self.notes, f"{len(self.y)} rows: {counts}"]
        for name, column in self.X.items():
            if column.dtype == "category":
                holds = f"{column.nunique()} categories, such as {column.mode()[0]!r}"
            elif column.dtype.kind == "M":
                holds = f"dates from {column.min():%Y-%m-%d} to {column.max():%Y-%m-%d}"
            else:
                holds = f"numbers from {column.min():g} to {column.max():g}"
            missing = column.isna().sum()
            lines.append(f"{name!s:>8}: {holds}" + (f"; {missing} missing" if missing else ""))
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
        A file or a pandas frame, and its label column. Names may differ in case and spaces.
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
        Arguments of ``svmlib.read_table``.
    """
    if group is not None and time is not None:
        stop("Set GROUP or TIME, but not both.")
    options = dict(options or {})
    with asking_for_settings():
        cells, row_names, notes = found_in(source, label, options)
        label = column_named(label, cells)
    settings = {"DROP": drop, "TEXT": text, "NUMBERS": numbers, "GROUP": group, "TIME": time}
    drop, text, numbers, group, time = (named(*pair, cells.columns) for pair in settings.items())
    if len(group + time) > 1:
        stop("GROUP or TIME must name one column.")

    y = relabelled(cells[label], relabel or {}, is_typed(source) or label in text, notes)
    check_classes(y, label in text)
    y, positive = with_positive(y, positive)
    cells = cells.loc[y.index]
    if not (inputs := [name for name in cells if name not in [label, *drop, *group, *time]]):
        stop("No column is left to predict from. Check DROP.")
    kinds = dict.fromkeys(numbers, "number") | dict.fromkeys([*text, *group], "category")
    with asking_for_settings():
        formats = formats_of(cells[inputs + group + time], y, kinds, notes)
        X = typed(cells, formats)
    for name in group + time:
        if (absent := X[name].isna()).any():
            stop(f"{name!r} is needed for the split, but is missing (rows: {rows(absent)}).")
    if time and X[time[0]].dtype == "category":
        stop(f"TIME needs dates or numbers, but {time[0]!r} holds {some(X[time[0]].unique())}.")

    groups, times = (X[name[0]].to_numpy() if name else None for name in (group, time))
    X, identifiers = informative(X[inputs], y, [*text, *numbers], notes)
    if (repeated := pd.concat([X, y], axis=1).duplicated()).any():
        notes.append(f"Rows that repeat an earlier row, and are kept: {rows(repeated)}.")
    notes = [wrapped(note) for note in [*notes, about_rare_classes(y)] if note]
    cells = cells if row_names is None else cells.set_axis(row_names[cells.index])
    formats, labels = {name: formats[name] for name in X}, np.array(y.tolist())
    return Table(X, labels, positive, groups, times, notes, cells, formats, options, identifiers)
