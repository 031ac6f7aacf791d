"""The reader's choice of classes, and whether the table can teach them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..._tables.cells import MAYBE_MISSING, MISSING, key, some
from ..._tables.dates import is_date
from ..._tables.labels import labels_in, rows
from ..._tables.levels import as_level, tidy
from ..._tables.numbers import reading
from ._settings import named, stop

FEWEST_ROWS = 20
FEWEST_IN_CLASS = 5  # below this, the test rows may hold none of the class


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
