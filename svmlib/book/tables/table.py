"""A file and the reader's settings become inputs, labels, notes and a threshold."""

import json
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes

from ..._data.dependence import Dependence, encoded_dependence
from ..._tables.cells import STATED, Column, Format, columns_of, key, matched, some
from ..._tables.levels import as_in_training, training_levels
from ..._tables.reading import column_named, found_in, is_typed, read_table, rows
from ..._tables.rules import decide, read_values
from ...learned_kernel.training import fitted_encoder
from . import _decisions
from ._decisions import asking_for_settings, named, stop

_LOST_IN_TYPING = ("decimal", "unit", "dayfirst", "zone", "na_values")


@dataclass
class Table:
    """A table that is ready to learn from. Printing it shows its notes and its columns.

    Attributes
    ----------
    X
        The inputs, as floats, dates and categories, with missing values.
    y
        The labels, as text, whole numbers or booleans.
    positive
        The positive class, or None if there are more than two classes.
    groups, times
        The values of the column to split by, or None.
    notes
        What was decided while reading, in sentences.
    cells
        The same rows as they were written, with all their columns.
    """

    X: pd.DataFrame
    y: np.ndarray
    positive: Any
    groups: np.ndarray | None
    times: np.ndarray | None
    notes: list[str]
    cells: pd.DataFrame
    _formats: dict[Any, Format]
    _options: Mapping[str, Any]
    _identifiers: pd.DataFrame

    @property
    def held_out_by(self) -> str:
        """It is "groups" or "time" if one was set, or else as the estimators' ``held_out_by_``."""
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
        """The estimators' search for rows that depend on each other, on the whole table."""
        # An identifier is no input, but it may be all that marks a patient.
        columns = columns_of(pd.concat([self.X, self._identifiers], axis=1))
        labels, weight = np.unique(self.y, return_inverse=True)[1], np.ones(len(self.y))
        with warnings.catch_warnings(action="ignore"):  # the model warns about its own inputs
            encoder = fitted_encoder(columns, True, labels, weight)
        values = encoder.deviations(encoder.read(columns, True)[0])
        found = encoded_dependence(values, labels, weight, encoder.is_category)
        return found.with_real_inputs(encoder.has_unit)

    def read_new(self, source: Any) -> pd.DataFrame:
        """New rows in the form of ``X``. They need no label."""
        with asking_for_settings():
            return _typed(read_table(source, **self._options), self._formats)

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

    y = _decisions.relabelled(cells[label], relabel or {}, is_typed(source) or label in text, notes)
    _decisions.check_classes(y, label in text)
    y, positive = _decisions.with_positive(y, positive)
    cells = cells.loc[y.index]
    if not (inputs := [name for name in cells if name not in [label, *drop, *group, *time]]):
        stop("No column is left to predict from. Check DROP.")
    kinds = dict.fromkeys(numbers, "number") | dict.fromkeys([*text, *group], "category")
    with asking_for_settings():
        formats = _formats_of(cells[inputs + group + time], y, kinds, notes)
        X = _typed(cells, formats)
    for name in group + time:
        if (absent := X[name].isna()).any():
            stop(f"{name!r} is needed for the split, but is missing (rows: {rows(absent)}).")
    if time and X[time[0]].dtype == "category":
        stop(f"TIME needs dates or numbers, but {time[0]!r} holds {some(X[time[0]].unique())}.")

    groups, times = (X[name[0]].to_numpy() if name else None for name in (group, time))
    X, identifiers = _decisions.informative(X[inputs], y, [*text, *numbers], notes)
    if (repeated := pd.concat([X, y], axis=1).duplicated()).any():
        notes.append(f"Rows that repeat an earlier row, and are kept: {rows(repeated)}.")
    notes = [
        _decisions.wrapped(note) for note in [*notes, _decisions.about_rare_classes(y)] if note
    ]
    cells = cells if row_names is None else cells.set_axis(row_names[cells.index])
    formats, labels = {name: formats[name] for name in X}, np.array(y.tolist())
    return Table(X, labels, positive, groups, times, notes, cells, formats, options, identifiers)


def threshold(table: Table, costs: Any) -> float:
    """The Bayes threshold for the costs of a false positive and a false negative. None is 0.5."""
    if costs is None:
        return 0.5
    is_pair = isinstance(costs, tuple | list) and len(costs) == 2
    if not (is_pair and all(isinstance(cost, Real) and 0 < float(cost) < np.inf for cost in costs)):
        stop(f"COSTS must be two positive numbers, such as (1, 3), not {costs!r}.")
    if table.positive is None:
        stop("COSTS needs a positive class, and there are more than two classes. Set POSITIVE.")
    return costs[0] / sum(costs)


def example() -> pd.DataFrame:
    """scikit-learn's diabetes study, with two classes, text, an identifier and missing values."""
    table, score = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    table.columns = ["age", "sex", "bmi", "bp", "tc", "ldl", "hdl", "tch", "ltg", "glu"]
    table.insert(0, "patient", np.arange(1001, 1443))
    table["age"] = pd.cut(table["age"], [0, 39, 59, 99], labels=["young", "mid", "old"])
    table["sex"] = table["sex"].map({1: "A", 2: "B"})
    table["progression"] = np.where(score > 200, "fast", "slow")

    rng = np.random.default_rng(0)
    for name in ("age", "bp", "hdl"):
        table[name] = table[name].mask(rng.random(len(table)) < 1 / 12)
    table.loc[[40, 140, 240], "progression"] = ""
    table.loc[::50, "progression"] = table["progression"].str.upper()
    return table


def _formats_of(
    cells: pd.DataFrame, y: pd.Series, kinds: dict[Any, str], notes: list[str]
) -> dict[Any, Format]:
    """``kinds`` has the columns that the reader declared as "number" or as "category"."""
    table = [
        own._replace(stated=own.stated | {"read_as": kinds[own.name]}) if own.name in kinds else own
        for own in columns_of(cells)
    ]
    formats = dict(zip(cells, decide(table)))
    for column, form in zip(table, formats.values()):
        marks = form["na_values"]
        if form["read_as"] == "category":
            names = training_levels(column.without(marks), y.factorize()[0])
            form["levels"] = sorted(set(names), key=lambda level: (level is None, level))
        elif marks and (found := [cell for cell in column.distinct()[0] if key(cell) in marks]):
            notes.append(f"Read as missing in {column.name!r}: {some(found)}.")
    return formats


def _typed(cells: pd.DataFrame, formats: dict[Any, Format]) -> pd.DataFrame:
    """The formats travel with the result, so a model fitted on it can read the next raw file."""
    table = matched(columns_of(cells), list(formats), len(formats), range(len(formats)))
    columns = {name: _typed_column(column, formats[name]) for name, column in zip(formats, table)}
    X = pd.DataFrame(columns, cells.index)
    stated = {
        str(name): {part: form[part] for part in _LOST_IN_TYPING if part in form}
        for name, form in formats.items()
    }
    X.attrs[STATED] = json.dumps(stated)
    return X


def _typed_column(column: Column, form: Format) -> Any:
    if form["read_as"] == "number":
        return read_values(column, form)
    if form["read_as"] == "date":
        microseconds = np.round(1e6 * read_values(column, form)).astype("datetime64[us]")
        return pd.to_datetime(microseconds, utc=bool(form["zone"]))
    return pd.Categorical(as_in_training(column, form))
