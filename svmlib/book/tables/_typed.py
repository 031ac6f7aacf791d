"""Cells as floats, dates and categories, by the rules that a model reads them with."""

import json
from typing import Any

import numpy as np
import pandas as pd

from ..._tables.cells import STATED, Column, Format, columns_of, key, matched, some
from ..._tables.levels import as_in_training, training_levels
from ..._tables.rules import decide, read_values

_LOST_IN_TYPING = ("decimal", "unit", "dayfirst", "zone", "na_values")


def formats_of(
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


def typed(cells: pd.DataFrame, formats: dict[Any, Format]) -> pd.DataFrame:
    """The formats travel with the result, so a model fitted on it can read the next raw file."""
    table = matched(columns_of(cells), list(formats), len(formats), range(len(formats)))
    columns = {name: _typed(column, formats[name]) for name, column in zip(formats, table)}
    X = pd.DataFrame(columns, cells.index)
    stated = {
        str(name): {part: form[part] for part in _LOST_IN_TYPING if part in form}
        for name, form in formats.items()
    }
    X.attrs[STATED] = json.dumps(stated)
    return X


def _typed(column: Column, form: Format) -> Any:
    if form["read_as"] == "number":
        return read_values(column, form)
    if form["read_as"] == "date":
        microseconds = np.round(1e6 * read_values(column, form)).astype("datetime64[us]")
        return pd.to_datetime(microseconds, utc=bool(form["zone"]))
    return pd.Categorical(as_in_training(column, form))
