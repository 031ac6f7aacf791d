"""Columns that can give the label away in a test, and predict nothing afterwards."""

import re
from typing import Any

import pandas as pd

from ..._tables.cells import some
from ._labels import FEWEST_ROWS
from ._settings import stop

_IDENTIFIER = r"(?i:(?:^|[\W_])id$|^index$|^Unnamed: 0$)|[a-z](?:Id|ID)$"


def informative(
    X: pd.DataFrame, y: pd.Series, kept: list[Any], notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The inputs that are kept, and the identifiers."""
    if idle := [name for name in X if X[name].nunique(dropna=False) < 2]:
        notes.append(f"Columns left out as empty or constant: {some(idle)}.")
    unsure = [name for name in X if name not in idle + kept]
    if identifiers := [name for name in unsure if _is_identifier(X[name])]:
        notes.append(
            f"Columns left out as identifiers: {some(identifiers)}. "
            "To keep one, add it to TEXT or NUMBERS."
        )
    X, left_out = X.drop(columns=idle + identifiers), X[identifiers]
    if copies := [name for name in X if name in unsure and _restates(X[name], y)]:
        stop(f"{some(copies)} restates the label. Add it to DROP, or to TEXT to use it.")
    if X.columns.empty:
        stop("No column is left to predict from. Check DROP.", *notes)
    return X, left_out


def _is_identifier(column: pd.Series) -> bool:
    values = column.dropna()
    if re.search(_IDENTIFIER, str(column.name).strip()):
        return True
    if len(values) < FEWEST_ROWS or values.dtype.kind == "M":
        return False
    if values.dtype.kind not in "iuf":
        return values.nunique() > len(values) / 2
    # Prices differ in every row too, but they are neither in order nor nearly consecutive.
    counts_rows = values.is_monotonic_increasing or values.max() - values.min() < 1.2 * len(values)
    return values.is_unique and (values % 1 == 0).all() and counts_rows


def _restates(column: pd.Series, y: pd.Series) -> bool:
    """Whether the column has one value for each class."""
    if column.isna().any() or column.nunique() != y.nunique():
        return False
    return (y.groupby(column, observed=True).nunique() == 1).all()
