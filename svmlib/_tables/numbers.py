"""Numbers as people write them: 1.234,50 and 25.5% and $34,500.00."""

import re
from collections import Counter
from contextlib import suppress
from datetime import time, timedelta
from decimal import Decimal
from math import isnan, nan
from numbers import Real
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
from pandas.api.types import infer_dtype

from .cells import MISSING, Column, Format, key, some

_CURRENCY = r"[a-z]{0,2}\$|[€£¥₹₩₽元]|usd|eur|gbp|chf|cny|rmb|jpy|inr|cad|aud|(?:rs|kr)\.?"
_UNIT = rf"{_CURRENCY}|%|°?[^\W\d_]{{1,10}}(?:/[^\W\d_]+)?[23.]?|°"
_WRITTEN = re.compile(
    rf"([-+]?) ?({_CURRENCY})? ?([-+]?)([.,]?\d[\d.,'’ ]*?(?:e[-+]?\d+)?) ?({_UNIT})?"
)
# Groups of two are allowed before the last, as in the Indian 12,34,567.
_WITH_POINT = re.compile(
    r"(?:\d*|[1-9]\d{0,2}([, '’])(?:\d{2,3}\1)*\d{3})(?:\.\d*)?(?:e[-+]?\d+)?", re.ASCII
)
_CLOCK = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)?")
_SWAP_MARKS = str.maketrans(".,", ",.")
_LONGEST = 400  # characters; no double needs more
_LEEWAY = 10  # the two readings of 1.100 differ by 1,000, so this factor still tells them apart


class Reading(NamedTuple):
    """A cell's value with a decimal point and with a decimal comma. NaN where that fails."""

    point: float
    comma: float
    unit: str = ""

    @property
    def is_number(self) -> bool:
        return not (isnan(self.point) and isnan(self.comma))


def reading(cell: Any) -> Reading:
    if not isinstance(cell, str):
        value = _typed(cell)
        return Reading(value, value)
    # The quick way, for all but the form 1.100.
    if cell[-4:-3] != "." and cell == cell.strip() and "_" not in cell:
        with suppress(ValueError):
            return Reading(float(cell), nan if "." in cell else float(cell))
    text = normalize("NFKC", cell).strip().lower().replace("−", "-").replace("–", "-")
    if text in ("true", "false"):
        return reading(text == "true")
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = (float(part or 0) for part in clock.groups()[:4])
        hours = hours % 12 + 12 * (clock[5] == "pm") if clock[5] else hours
        return reading(86_400 * days + 3600 * hours + 60 * minutes + seconds)
    # Accountants write −5 as (5) or 5-.
    text = re.sub(r"^(\D*)\((.+)\)$|^(.+)-$", r"-\1\2\3", text)
    written = _WRITTEN.fullmatch(text) if len(text) < _LONGEST else None
    if not written or (written[1] and written[3]) or (written[2] and written[5]):
        return Reading(nan, nan)
    sign, digits = written[1] + written[3], written[4]
    point, comma = (
        float(sign + re.sub("[, '’]", "", form)) if _WITH_POINT.fullmatch(form) else nan
        for form in (digits, digits.translate(_SWAP_MARKS))
    )
    return Reading(point, comma, written[2] or re.sub(r"(?<=\w\w)s?\.?$", "", written[5] or ""))


def _typed(cell: Any) -> float:
    if isinstance(cell, timedelta | np.timedelta64):
        return float(np.timedelta64(cell) / np.timedelta64(1, "s"))
    if isinstance(cell, time):
        return 3600 * cell.hour + 60 * cell.minute + cell.second + cell.microsecond / 1e6
    return float(cell) if isinstance(cell, Real | Decimal | np.bool_) else nan


def usual_unit(readings: list[Reading]) -> str:
    """The commonest. Letters count only after most of the numbers: a single 12k is no unit."""
    units = Counter(each.unit for each in readings if each.unit and each.is_number)
    unit, count = units.most_common(1)[0] if units else ("", 0)
    return "" if unit.isalpha() and 2 * count <= len(readings) else unit


def marks_shown(readings: list[Reading]) -> Counter[str]:
    """How many cells are numbers with one decimal mark and not with the other."""
    sure = [each for each in readings if isnan(each.point) != isnan(each.comma)]
    return Counter("," if isnan(each.point) else "." for each in sure)


def number_format(column: Column, unit: str, shown: Counter[str], table_mark: str | None) -> Format:
    """``table_mark`` is the decimal mark that the other columns show, if they agree."""
    mark = column.stated.get("decimal") or (max(shown, key=shown.__getitem__) if shown else None)
    mark = mark or table_mark or ("." if unit in ("$", "£", "¥", "₹") else None)
    if mark is None and column.cells.dtype.kind not in "biuf":
        # 1.234 alone is a fraction. Beside 987, it may be a thousand.
        cells = [cell for cell in column.distinct()[0] if isinstance(cell, str)]
        has_whole = any(re.fullmatch(r"\D*[1-9]\d{0,2}\D*", cell) for cell in cells)
        for cell in cells:
            point, comma, _ = reading(cell)
            if abs(point - comma) > 0 and (has_whole or "," in cell):
                _refuse_mark(column, cell)
    return {"decimal": mark or ".", "unit": column.stated.get("unit", unit)}


def sizes_of(values: np.ndarray) -> Format:
    """What training showed of a column's numbers, by which to judge a doubtful cell later."""
    sizes = np.abs(values[~np.isnan(values) & (values != 0)])
    if not len(sizes):
        return {}
    return {"sizes": [float(sizes.min()), float(sizes.max())], "whole": not (sizes % 1).any()}


def read_numbers(column: Column, form: Format) -> np.ndarray:
    """Floats, with NaN where missing. Durations and times of day are in seconds."""
    if column.cells.dtype.kind == "m":
        return column.cells / np.timedelta64(1, "s")
    if column.cells.dtype.kind in "biuf" and form.get("unit") != "%":
        numbers = column.cells.astype(float)
        if form.get("decimal") == "," and "decimal" not in column.stated:
            # A reader that knows nothing of decimal commas has made 1.1 of 1.100.
            is_misread = ~_is_likely(numbers, form) & _is_likely(1000 * numbers, form)
            for number in numbers[is_misread & (numbers != numbers.round())][:1]:
                _refuse_mark(column, f"{number:.3f}")
        return numbers
    mark = column.stated.get("decimal") or form.get("decimal", ".")
    if mark == "." and form.get("unit") != "%" and infer_dtype(column.cells) == "string":
        with suppress(ValueError, TypeError):  # the quick way, if no cell is in doubt
            plain = column.cells.astype(float)
            if (_is_likely(plain, form) | ~_is_likely(1000 * plain, form)).all():
                return plain
    cells, inverse = column.distinct()
    readings = [reading(cell) for cell in cells]
    shown = marks_shown(readings)
    # New rows may come from a program with the other mark, but then all of them do.
    is_foreign = bool(shown) and mark not in shown and "decimal" not in column.stated
    values, strays = [], []
    for cell, (point, comma, unit) in zip(cells, readings):
        own, other = (point, comma) if mark == "." else (comma, point)
        if abs(own - other) > 0 and "decimal" not in column.stated:
            is_other = _is_likely(other, form) and not _is_likely(own, form)
            if is_other != is_foreign:
                _refuse_mark(column, cell)
        values.append(other if is_foreign else own)
        if isnan(values[-1]) and key(cell) not in MISSING:
            strays.append(cell)
        elif unit != form.get("unit", ""):
            _check_unit(column, cell, values[-1], unit, form.get("unit", ""))
    if strays:
        column.refuse(f"should hold numbers, but holds {some(strays)}. {ADVICE}")
    return np.array(values)[inverse]


ADVICE = (
    "Correct the table, or list the marks of a missing value under na_values in read_table. "
    'If the column holds categories, give it the dtype "category".'
)


def _is_likely(value: Any, form: Format) -> Any:
    """For a number or an array."""
    low, high = form.get("sizes", (0, np.inf))
    is_in_range = (low / _LEEWAY <= abs(value)) & (abs(value) <= high * _LEEWAY)
    return is_in_range & (abs(value - np.round(value)) < 1e-6) if form.get("whole") else is_in_range


def _check_unit(column: Column, cell: Any, value: float, unit: str, usual: str) -> None:
    """A cell may leave out the column's unit, or show a currency that training did not show."""
    if unit and (usual or not re.fullmatch(_CURRENCY, unit)):
        expected = f"are in {usual!r}" if usual else "have no unit"
        column.refuse(f"holds {some([cell])}, but its other numbers {expected}. {ADVICE}")
    if usual == "%" and 0 < abs(value) <= 1 and "unit" not in column.stated:
        column.refuse(f"holds percentages, and {cell} may be a share. Write it with a % sign.")


def _refuse_mark(column: Column, cell: str) -> None:
    column.refuse(
        f"holds {cell!r}, whose mark may be a decimal mark or may group thousands. "
        'Set decimal to "." or "," in read_table, or write the number in another way.'
    )
