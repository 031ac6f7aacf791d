"""Dates as people write them: 2020-03-24 and 03/24/2020 and 24 Mar 2020."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from .cells import MISSING, Column, Format, key, some
from .numbers import ADVICE

_MONTH = r"(?P<month>(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<year>\d{4}|\d\d)"
_FORMS = [
    re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{form}(?:,?[ t](?P<time>\d+:.*))?")
    for form in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        rf"(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?{_YEAR}",
        rf"{_DAY}[-/ ]?{_MONTH},?[-/ ]?{_YEAR}",
        rf"{_MONTH}[-/ ]{_DAY},?[-/ ]{_YEAR}",
        rf"{_MONTH}[-/ ](?P<year>\d{{4}})",
        r"(?P<month>0?[1-9]|1[012])/(?P<year>(?:19|20)\d\d)",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>0\d|1[012])",
    )
]


def _parts(cell: Any) -> dict[str, str]:
    text = key(cell) if isinstance(cell, str) else ""
    return next((found.groupdict("") for form in _FORMS if (found := form.fullmatch(text))), {})


def _iso(cell: Any) -> datetime | None:
    if isinstance(cell, np.datetime64):
        return None if np.isnat(cell) else pd.Timestamp(cell)
    if str(cell).isdecimal() and len(str(cell)) > len("20200324"):
        return None  # a count of seconds could pass for a date and a time
    with suppress(ValueError):
        is_typed = isinstance(cell, datetime) and cell is not pd.NaT
        return cell if is_typed else datetime.fromisoformat(str(cell).strip())
    return None


def is_date(cell: Any) -> bool:
    return _iso(cell) is not None or bool(_parts(cell))


def orders_shown(cells: list[Any]) -> set[bool]:
    """Holds True if some date must begin with its day, and False if one must with its month."""
    pairs = [parts for cell in cells if "first" in (parts := _parts(cell))]
    return {
        place == "first"
        for parts in pairs
        for place in ("first", "second")
        if int(parts[place]) > 12
    }


def date_format(column: Column, table_order: bool | None) -> Format:
    """``table_order`` is whether the day comes first in the other columns, if they agree."""
    cells = [] if column.cells.dtype.kind == "M" else column.distinct()[0]
    shown = orders_shown(cells)
    dayfirst = column.stated.get("dayfirst", shown.pop() if len(shown) == 1 else table_order)
    moments = [moment for moment in _moments(column, cells, {"dayfirst": dayfirst}) if moment]
    zones = sorted({str(moment.tzinfo) for moment in moments if moment.tzinfo})
    zone = column.stated.get("zone") or " and ".join(zones)
    return {"dayfirst": dayfirst, "zone": zone}


def read_dates(column: Column, form: Format) -> np.ndarray:
    """Seconds since 1970, with NaN where missing. A time without a zone counts as UTC."""
    zone = form.get("zone")  # "" if training had none; None in a model that did not record it
    if column.cells.dtype.kind == "M" and not zone:
        return (column.cells - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    cells, inverse = column.distinct()
    seconds = []
    for cell, moment in zip(cells, _moments(column, cells, form)):
        if moment and not moment.tzinfo:
            if zone and zone != "UTC":
                column.refuse(
                    f"has times in the zone {zone}, but {cell} has no zone. Add its zone."
                )
            moment = moment.replace(tzinfo=UTC)
        elif moment and zone == "" and moment.utcoffset():
            column.refuse(
                f"had no time zone in training, but {cell} is in the zone {moment.tzinfo}. "
                "Write it without a zone, on the clock of the training rows."
            )
        seconds.append(moment.timestamp() if moment else nan)
    return np.array(seconds)[inverse]


def _moments(column: Column, cells: list[Any], form: Format) -> list[datetime | None]:
    dayfirst = column.stated.get("dayfirst", form.get("dayfirst"))
    if dayfirst is None and len(shown := orders_shown(cells)) == 1:
        dayfirst = shown.pop()
    moments = [
        _iso(cell) or (None if key(cell) in MISSING else _written(column, cell, dayfirst, form))
        for cell in cells
    ]
    if strays := [
        cell for cell, own in zip(cells, moments) if not own and key(cell) not in MISSING
    ]:
        order = {None: "", True: " with the day first", False: " with the month first"}[dayfirst]
        column.refuse(
            f"should hold dates{order}, but holds {some(strays)}. {ADVICE}"
            + (" For the other order, set dayfirst in read_table." if order else "")
        )
    return moments


def _written(column: Column, cell: Any, dayfirst: bool | None, form: Format) -> datetime | None:
    if not (parts := _parts(cell)):
        return None
    if len(year := parts["year"]) == 2:
        # 24 is 2024, unless that is in the future or training reached back to about 1924.
        if 2000 + int(year) > date.today().year or 1910 + int(year) >= form.get("since", 9999):
            column.refuse(
                f"has two-digit years: {cell!r} may be in 19{year} or in 20{year}. "
                "Write the years with four digits."
            )
        year = f"20{year}"
    month, day = parts.get("month", ""), parts.get("day", "1")
    if "first" in parts:
        month, day = (parts["first"], parts["second"])[:: -1 if dayfirst else 1]
        if dayfirst is None and int(month) != int(day):
            column.refuse(
                f"holds dates such as {cell!r}, which may begin with the day or the month. Set "
                "dayfirst to True or False in read_table, or write them like 2024-12-31."
            )
    with suppress(ValueError):
        written = f"{year}-{month:0>2}-{day:0>2} {parts['time']}"
        return pd.Timestamp(written.upper().strip())
    return None
