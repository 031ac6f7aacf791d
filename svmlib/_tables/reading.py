"""``read_table``: the inputs and the labels of a file."""

import json
import re
from collections.abc import Mapping
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._checks import warn
from .cells import MAYBE_MISSING, MISSING, STATED, check_names, check_size, key, places, some
from .file import frame_in, is_parquet
from .levels import as_level, tidy
from .numbers import reading

_ABOUT_VALUES = ("decimal", "thousands", "dayfirst", "na_values", "dtype")
_CLASSES = {"none", "-"}  # among words, these labels seldom mark a missing value
_FEW_ROWS = 5  # may add up to the next by chance
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum|summe|gesamt|[合总總][计計]):?")


class Found(NamedTuple):
    cells: pd.DataFrame
    """The index counts data rows from 0, and has holes where rows were left out."""
    row_names: pd.Index | None
    notes: list[str]


def read_table(path: str | PathLike[str] | pd.DataFrame, label: Any = None, **options: Any) -> Any:
    """Read a CSV, TSV, xlsx or Parquet file as a frame ``X``, or with a ``label`` as ``X, y``.

    It finds the separator and the header, and leaves out empty rows and a last row of totals. A
    cell of a CSV file stays the text that was written: the model decides what it means.

    Parameters
    ----------
    path
        The file, or a pandas frame.
    label
        The column to predict. Labels take their commonest spelling, and numbers and booleans keep
        their type. Rows without a label are left out, with a warning.
    **options
        Those of pandas' reader, such as ``encoding``, ``sep`` or ``sheet_name``. ``decimal``,
        ``thousands``, ``dayfirst`` and ``na_values`` travel with ``X``, and a model that is fitted
        on it keeps them. ``dtype={"zip": "category"}`` declares that a column holds categories.
    """
    X, row_names, notes = found_in(path, label, options)
    if label is not None:
        name = column_named(label, X)
        y = labels_in(X[name], is_typed(path), notes)
        n_numbers = sum(reading(own).is_number for own in y.unique())
        marks = (MISSING | MAYBE_MISSING) - (_CLASSES if n_numbers < 2 else set())
        doubtful = [own for own in y.unique() if key(own) in marks]
        if doubtful and X[name].dtype != "category":
            raise ValueError(
                f"The label {doubtful[0]!r} in column {name!r} may mark a missing value. To leave "
                f"such rows out, list it under na_values. For a class, set dtype={{{name!r}: "
                "'category'}."
            )
        X = X.loc[y.index].drop(columns=name)
    if notes:
        warn(" ".join(notes))
    X = X.set_axis(pd.RangeIndex(len(X)) if row_names is None else row_names[X.index])
    return X if label is None else (X, y.set_axis(X.index))


def is_typed(source: Any) -> bool:
    """Whether text in it is known to be text."""
    return isinstance(source, pd.DataFrame) or is_parquet(source)


def found_in(source: Any, label: Any, options: Mapping[str, Any]) -> Found:
    layout = {name: value for name, value in options.items() if name not in _ABOUT_VALUES}
    table = source if isinstance(source, pd.DataFrame) else frame_in(source, label, layout)
    check_size(*table.shape)
    names = [tidy(name) or "" if isinstance(name, str) else name for name in table]
    check_names(names)
    is_counted = table.index.equals(pd.RangeIndex(len(table)))
    row_names = None if is_counted else table.index
    notes: list[str] = []
    table = table.set_axis(names, axis=1).reset_index(drop=True)

    if not is_typed(source):
        table = _without_empty_columns(table)
        first = table.get("Unnamed: 0")
        table = _without_empty_rows(table, label, notes)
        if first is not None and table.shape[1] > 1 and first.dropna().is_unique:  # a saved index
            row_names, table = pd.Index(first, name=None), table.drop(columns=first.name)
        if len(table) > 1 and _has_units_first(table):
            table = table[1:]
            notes.append("The row below the header is left out: it holds only units.")
    table = _above_total(table, label, notes)
    if table.empty:
        raise ValueError(f"The table has no rows. Its header is: {some(names) or 'empty'}.")
    return Found(_with_statements(table, label, options), row_names, notes)


def _without_empty_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Blank cells become missing. A column with a name stays, even if it is empty."""
    table = table.apply(lambda column: column.mask(_is_blank(column)))
    is_unnamed = table.columns.astype(str).str.fullmatch(r"Unnamed: \d+")
    return table.loc[:, ~is_unnamed | table.notna().any()]


def _without_empty_rows(table: pd.DataFrame, label: Any, notes: list[str]) -> pd.DataFrame:
    """And without repeated headers."""
    is_header = table.astype(object).eq(table.columns.to_numpy(object)).all(axis=1)
    is_header &= table.shape[1] > 1
    is_filled = table.notna().any(axis=1)
    is_inner = is_filled.cummax() & is_filled[::-1].cummax()
    # With one column, an empty row is a case whose value is missing.
    is_case = (is_inner if table.shape[1] == 1 else is_filled) & ~is_header
    if label is None and (skipped := is_inner & ~is_case).any():
        notes.append(f"Rows left out as empty or as a header: {rows(skipped)}.")
    return table[is_case]


def _above_total(table: pd.DataFrame, label: Any, notes: list[str]) -> pd.DataFrame:
    """A total is the last row, or the last above footnotes, which have one cell each."""
    above_footnotes = np.flatnonzero(table.notna().sum(axis=1) > 1).max(initial=0)
    for end in sorted({above_footnotes, len(table) - 1}):
        if end > 1 and _is_total(table[: end + 1], label):
            row = table.index[end] + 1
            notes.append(f"Data row {row} is left out as a total, with any below it.")
            return table[:end]
    return table


def _is_blank(column: pd.Series) -> pd.Series:
    return column.isna() | column.isin([x for x in column.unique() if not str(x).strip()])


def _has_units_first(table: pd.DataFrame) -> bool:
    """Whether the first row is empty, but for two or more marks such as "kg" above numbers."""
    marks = [key(cell).strip("()[]") for cell in table.iloc[0]]
    units = [reading(f"1 {mark}").unit for mark in marks if mark not in MISSING | MAYBE_MISSING]
    below = [reading(cell) for mark, cell in zip(marks, table.iloc[1]) if mark]
    return len(below) > 1 and any(units) and all(units) and all(own.is_number for own in below)


def _is_total(table: pd.DataFrame, label: Any) -> bool:
    """Whether the last row shows two signs of it: a new word for a total, a sum, an empty cell."""
    last, above = table.iloc[-1], table[:-1]
    words = [name for name in table if _TOTAL.fullmatch(key(last[name]))]
    words = [name for name in words if not above[name].isin([last[name]]).any()]
    numbers = [name for name in table if reading(last[name]).is_number]
    sums = (_adds_up(table[name]) for name in numbers)
    has_gap = "" in map(key, last)
    if words:
        return key(label) in map(key, words) or has_gap or any(sums)
    return bool(numbers) and len(numbers) + has_gap > 1 and len(above) > _FEW_ROWS and all(sums)


def _adds_up(column: pd.Series) -> bool:
    values = np.array([reading(cell)[:2] for cell in column])
    return any(np.isclose(np.nansum(values[:-1], axis=0), values[-1], 1e-3) & (values[-1] != 0))


def _with_statements(table: pd.DataFrame, label: Any, options: Mapping[str, Any]) -> pd.DataFrame:
    """Apply the options about values, and attach those that new rows will need."""
    decimal = options.get("decimal") or {",": ".", ".": ","}.get(options.get("thousands", ""))
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    shared = {"decimal": decimal, "dayfirst": options.get("dayfirst")}
    shared = {name: value for name, value in shared.items() if value is not None}
    marks = options.get("na_values")
    marks = marks if isinstance(marks, Mapping) else dict.fromkeys(table, marks)
    marks = _by_column(marks, table, label)
    stated, table = json.loads(table.attrs.get(STATED, "{}")), table.copy()
    for name in table if shared or marks else ():
        own = stated[str(name)] = stated.get(str(name), {}) | shared
        if name in marks:
            listed = marks[name] if pd.api.types.is_list_like(marks[name]) else [marks[name]]
            own["na_values"] = sorted(set(map(key, listed)))
            table[name] = table[name].mask(table[name].map(key).isin(own["na_values"]))
    dtypes = options.get("dtype")
    dtypes = _by_column(dtypes, table, label) if isinstance(dtypes, Mapping) else {}
    for name, dtype in dtypes.items():
        if (kind := pd.api.types.pandas_dtype(dtype).kind) in "OUS":
            table[name] = table[name].astype("category")
        else:
            read_as = "date" if kind == "M" else "number"
            stated[str(name)] = stated.get(str(name), {}) | {"read_as": read_as}
    if stated:
        table.attrs[STATED] = json.dumps(stated)
    return table


def _by_column(option: Mapping[Any, Any], table: pd.DataFrame, label: Any) -> dict[Any, Any]:
    """The options of training may name columns that new rows lack, such as the label."""
    return {
        column_named(name, table): value
        for name, value in option.items()
        if value is not None and (label is not None or places([name], table.columns) != [None])
    }


def column_named(name: Any, table: pd.DataFrame) -> Any:
    """The name as the header spells it."""
    if name in table:
        return name
    if (place := places([name], table.columns)[0]) is None:
        raise ValueError(
            f"There is no column {str(name)!r}; the columns are {some(table.columns, 12)}. If "
            "those are not their names, set sep or skiprows. For a file with no header, set "
            '"header": None, and give a column as a number from 0.'
        )
    return table.columns[place]


def labels_in(column: pd.Series, keeps_text: bool, notes: list[str]) -> pd.Series:
    """The labels of the rows that have one. With ``keeps_text``, the text "1" is no number."""
    cells = column.astype(object).dropna()
    counts = cells.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    written = [cell for cell in counts.index if key(cell)]
    is_text = keeps_text and all(isinstance(cell, str) for cell in written)
    is_declared = column.dtype == "category"
    meant = {cell: _typed(cell) for cell in written if is_declared or key(cell) not in MISSING}
    if is_text or None in meant.values():
        meant = {cell: tidy(as_level(cell)) for cell in written}
        if not is_declared:
            usual = {key(name): name for name in reversed(meant.values())}
            others = {name: own for name in meant.values() if name != (own := usual[key(name)])}
            if pairs := [f"{name!r} as {own!r}" for name, own in others.items()]:
                notes.append(f"Labels read in their usual spelling: {', '.join(pairs[:4])}.")
            meant = {cell: usual[key(name)] for cell, name in meant.items()}
    cells = cells[cells.isin(list(meant))]
    if len(cells) < len(column):
        absent = pd.Series(~column.index.isin(cells.index), column.index)
        notes.append(f"Rows left out for having no label: {rows(absent)}.")
    return pd.Series([meant[cell] for cell in cells], cells.index, name=column.name)


def _typed(cell: Any) -> Any:
    """A boolean or a number, or None. A code such as 007 is text."""
    text = key(cell)
    if text in ("true", "false"):
        return text == "true"
    if whole := re.fullmatch(r"([-+−]?(?:0|[1-9]\d{0,17}))(?:\.0+(?:e\+00)?)?", text):
        return int(whole[1].replace("−", "-"))
    return cell if isinstance(cell, float | np.floating) else None


def rows(chosen: pd.Series) -> str:
    return f"{chosen.sum()}, first at data row {chosen.idxmax() + 1}"
