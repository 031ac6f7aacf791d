"""How each column is read. It is decided once, on the training rows, and holds for new rows.

The decision is a dictionary of plain values, so that a saved model names no further class.
"""

import re
from collections import Counter
from typing import Any, TypeVar

import numpy as np

from .cells import MAYBE_MISSING, MISSING, Column, Format, key
from .dates import date_format, is_date, orders_shown, read_dates
from .numbers import (
    Reading,
    marks_shown,
    number_format,
    read_numbers,
    reading,
    sizes_of,
    usual_unit,
)

_FEW = 10  # different values make good categories, even if most of them are numbers
_YEAR = 365.2425 * 86_400

Choice = TypeVar("Choice")


def decide(table: list[Column]) -> list[Format]:
    """For each column: ``read_as``, which is "number", "date" or "category", and its format."""
    table = [column.without(column.stated.get("na_values", ())) for column in table]
    # A table has one way to write things, so a column with 2,5 settles 1,234 in the others.
    kinds, marks, orders, gaps = [], set(), set(), set()
    shown: list[tuple[str, Counter[str]]] = []
    for column in table:
        cells, readings, own_gaps = _present(column)
        kinds.append(kind := _kind(column, cells, readings))
        shown.append((usual_unit(readings), marks_shown(readings)))
        marks |= set(shown[-1][1]) if kind == "number" else set()
        orders |= orders_shown(cells) if kind == "date" else set()
        gaps |= own_gaps if kind != "category" else set()

    formats = []
    for column, kind, (unit, own_marks) in zip(table, kinds, shown):
        na_values = {*column.stated.get("na_values", ()), *(() if kind == "category" else gaps)}
        form: Format = {"read_as": kind, "na_values": sorted(na_values)}
        column = column.without(na_values)
        if kind == "number":
            form |= number_format(column, unit, own_marks, _only(marks))
            form |= sizes_of(read_values(column, form))
        elif kind == "date":
            form |= date_format(column, _only(orders))
            first = np.nanmin(read_values(column, form), initial=8000 * _YEAR)
            form["since"] = 1970 + int(first // _YEAR)
        formats.append(form)
    return formats


def read_values(column: Column, form: Format) -> np.ndarray:
    """A column of numbers or of dates as floats, with NaN where missing."""
    column = column.without(form.get("na_values", ()))
    values = (read_dates if form["read_as"] == "date" else read_numbers)(column, form)
    if np.isinf(values).any():
        column.refuse(
            f"holds infinity in row {np.isinf(values).argmax()}. Replace it by a number, or list "
            "it under na_values in read_table."
        )
    return values


def _present(column: Column) -> tuple[list[Any], list[Reading], set[str]]:
    """The different cells that have a value, their readings, and people's marks for the others."""
    cells, readings, gaps = [], [], set()
    if column.cells.dtype.kind not in "biufmM":
        for cell in column.distinct()[0]:
            if (own := reading(cell)).is_number or key(cell) not in MISSING | MAYBE_MISSING:
                cells.append(cell)
                readings.append(own)
            elif key(cell) in MAYBE_MISSING:
                gaps.add(key(cell))
    return cells, readings, gaps


def _kind(column: Column, cells: list[Any], readings: list[Reading]) -> str:
    if "read_as" in column.stated or column.is_categorical:
        return column.stated.get("read_as", "category")
    if column.cells.dtype.kind == "M":
        return "date"
    if _has_codes(column, cells):
        return "category"
    if column.cells.dtype.kind in "biufm":
        return "number"
    if not cells or (len(cells) == 1 and len(column.distinct()[0]) == 1):
        return "category"  # a constant, whose format does not matter
    # Mixed units are a fault in measurements, which seldom repeat. Otherwise they make levels.
    is_measured = 2 * len(cells) > len(column.cells) > 2 * _FEW
    units = {each.unit for each in readings} if is_measured else {"", usual_unit(readings)}
    if _nearly_all(sum(each.is_number and each.unit in units for each in readings), len(cells)):
        return "number"
    if all(re.fullmatch(r"[1-9]\.\d+\.\d+", str(cell)) for cell in cells):
        return "category"  # versions, such as 1.2.10
    return "date" if _nearly_all(sum(map(is_date, cells)), len(cells)) else "category"


def _nearly_all(count: int, total: int) -> bool:
    """If so, the others are faults that reading will name. If not, all are levels."""
    return count == total or (count > _FEW and total - count <= max(_FEW, total / _FEW))


def _has_codes(column: Column, cells: list[Any]) -> bool:
    """Whether whole numbers recur with a leading zero, or are too long for floats to tell apart."""
    if column.cells.dtype.kind in "iu" and (np.abs(column.cells.astype(float)) >= 2**53).any():
        cells = column.distinct()[0]
    if not all(re.fullmatch(r"\s*-?\d{1,99}\s*", str(cell)) for cell in cells):
        return False
    is_padded = any(re.match(r"\s*0\d", str(cell)) for cell in cells)
    whole = set(map(int, cells))
    return len(set(map(float, whole))) < len(whole) or (
        is_padded and (2 * len(cells) <= len(column.cells) or len(whole) < len(cells))
    )


def _only(choices: set[Choice]) -> Choice | None:
    return next(iter(choices)) if len(choices) == 1 else None


def described(form: Format) -> str:
    """The format in a few words, for ``columns_``."""
    words = [
        form.get("reason"),
        {".": "decimal point", ",": "decimal comma"}.get(form.get("decimal", "")),
        form.get("unit") and f"in {form['unit']}",
        {True: "day first", False: "month first", None: ""}[form.get("dayfirst")],
        form["read_as"] == "date" and (form.get("zone") or "no zone"),
        form.get("n_levels") and f"{form['n_levels']} level{'s' * (form['n_levels'] > 1)}",
        form.get("na_values") and f"missing if {' or '.join(form['na_values'])}",
    ]
    return ", ".join(filter(None, words))
