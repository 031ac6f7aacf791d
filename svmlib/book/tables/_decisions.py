"""What the reader must decide about a table, and the errors that name the setting to change.

The settings choose the classes, and leave out columns that would give the label away in a test.
"""

import re
import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn

import pandas as pd

from ..._tables.cells import MAYBE_MISSING, MISSING, key, places, some
from ..._tables.dates import is_date
from ..._tables.levels import as_level, tidy
from ..._tables.numbers import reading
from ..._tables.reading import labels_in, rows

FEWEST_ROWS = 20  # a quarter of them are test rows
FEWEST_IN_CLASS = 5  # below this, the test rows may hold none of the class
_IDENTIFIER = r"(?i:(?:^|[\W_])id$|^index$|^Unnamed: 0$)|[a-z](?:Id|ID)$"


def wrapped(message: str) -> str:
    return textwrap.fill(message, 70, initial_indent="- ", subsequent_indent="  ")


def stop(*faults: str) -> NoReturn:
    raise ValueError("\n".join(["The table needs a decision:", *map(wrapped, faults)])) from None


@contextmanager
def asking_for_settings() -> Iterator[None]:
    """The library's errors name arguments of ``read_table``. The reader has settings instead."""
    try:
        yield
    except ValueError as error:
        message = str(error).replace("in read_table", "in READ")
        stop(message.replace('give it the dtype "category"', "add it to TEXT"))


def named(setting: str, given: Any, names: Collection[Any]) -> list[Any]:
    """The names that a setting means. It holds None, one name or several."""
    if given is None:
        return []
    wanted = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    found = places(wanted, names)
    if unclear := [name for name, place in zip(wanted, found) if place is None]:
        stop(f"{setting} names {some(unclear)}, but the choices are {some(names, 12)}.")
    return [list(names)[place] for place in found if place is not None]


def relabelled(
    column: pd.Series, relabel: Mapping[Any, Any], keeps_text: bool, notes: list[str]
) -> pd.Series:
    """The labels of the rows that have one, with one spelling for each class."""
    if relabel:
        names = pd.Series([tidy(as_level(cell)) for cell in column], column.index, object)
        if absent := [old for old in relabel if key(old) not in map(key, names.unique())]:
            stop(f"RELABEL names {some(absent)}, but the labels are {some(names.unique(), 12)}.")
        by_key = {key(old): new for old, new in relabel.items()}
        has_text = any(isinstance(new, str) for new in relabel.values())
        kept = names if has_text else column
        meant = [relabel.get(name, by_key.get(key(name), own)) for name, own in zip(names, kept)]
        column = pd.Series(meant, column.index, object, column.name)
        if (unwanted := column.isna() & names.notna()).any():
            notes.append(f"Rows left out by RELABEL: {rows(unwanted)}.")
        are_apart = len(by_key) < len(relabel)  # it names two spellings, such as RED and red
        column = column[~unwanted].astype("category" if are_apart else object)
        keeps_text |= has_text
    y = labels_in(column, keeps_text, notes)
    for name in y.unique():
        if key(name) in MISSING | MAYBE_MISSING and key(name) not in map(key, relabel.values()):
            stop(
                f"The label {name!r} may mark a missing value (rows: {rows(y == name)}). In "
                f"RELABEL, put {name!r}: None to leave them out, or {name!r}: {name!r} for a class."
            )
    return y.astype(str) if y.dtype.kind == "f" else y  # scikit-learn refuses a class 0.5


def check_classes(y: pd.Series, is_text: bool) -> None:
    if len(y) < FEWEST_ROWS:
        stop(f"There are {len(y)} labelled rows; training and testing need {FEWEST_ROWS}.")
    if y.nunique() < 2:
        stop(f"Every row has the label {some(y[:1])}. Check LABEL and RELABEL.")
    counts = y.value_counts()
    many = len(counts) > 30 or (len(counts) > 10 and counts.median() < FEWEST_IN_CLASS)
    is_quantity = not is_text and all(reading(x).is_number or is_date(x) for x in counts.index)
    if len(counts) > len(y) / 2 or (many and is_quantity):
        stop(
            f"{y.name!r} holds {len(counts)} different values: an identifier or a quantity, "
            "not a class. Set LABEL to another column, or cut this one into bands. If its numbers "
            "do name classes, add the column to TEXT."
        )


def with_positive(y: pd.Series, positive: Any) -> tuple[pd.Series, Any]:
    counts = y.value_counts().sort_index()
    classes = counts.index.tolist()
    if positive is None:
        return y, classes[int(counts.iloc[1] <= counts.iloc[0])] if len(classes) == 2 else None
    name, *others = named("POSITIVE", positive, classes)
    if others:
        stop("POSITIVE must name one class. RELABEL can merge classes.")
    if len(classes) == 2:
        return y, name
    return y.astype(str).where(y == name, f"not {name}"), str(name)


def about_rare_classes(y: pd.Series) -> str | None:
    counts = y.value_counts().sort_index()
    if not (rare := counts.index[counts < FEWEST_IN_CLASS].tolist()):
        return None
    return (
        f"Classes with under {FEWEST_IN_CLASS} rows are hard to learn and to test: {some(rare)}. "
        f"In RELABEL, {rare[0]!r}: None leaves one out, and another class's name merges them."
    )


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
