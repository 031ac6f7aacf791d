"""Saving a model and its answers, under names that replace no file."""

from datetime import date
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

# What a spreadsheet can hold: rows below a header, columns, characters in a cell, exact integers.
_ROWS, _COLUMNS, _CHARACTERS, _LARGEST = 2**20 - 1, 2**14, 2**15 - 1, 10**15


def unused_path(wanted: str | PathLike[str]) -> Path:
    """``model.joblib``, or else ``model-2.joblib`` and so on: a name that replaces no saved model.

    The same name with ``.onnx`` is free too. The path is absolute, and its folder is created.
    """
    first = Path(wanted).expanduser().resolve()
    first.parent.mkdir(parents=True, exist_ok=True)
    paths = (first.with_stem(f"{first.stem}-{n}") if n > 1 else first for n in count(1))
    return next(path for path in paths if not (path.exists() or path.with_suffix(".onnx").exists()))


def save_answers(answers: pd.DataFrame, wanted: str | PathLike[str]) -> Path:
    """Write an xlsx file under an unused name. Text such as ``007`` or ``=1+1`` stays text."""
    if not answers.index.equals(pd.RangeIndex(len(answers))):
        answers = answers.reset_index(allow_duplicates=True)
    if answers.shape[1] > _COLUMNS:
        raise ValueError(f"A sheet holds {_COLUMNS:,} columns. Select some of the answers'.")
    book = Workbook(write_only=True)
    for start in range(0, len(answers), _ROWS):
        sheet = book.create_sheet(f"answers {start // _ROWS + 1}")
        for row in [answers.columns, *answers[start : start + _ROWS].astype(object).to_numpy()]:
            sheet.append([_cell(sheet, value) for value in row])
    path = unused_path(Path(wanted).with_suffix(".xlsx"))
    with path.open("xb") as file:
        book.save(file)
    return path


def _cell(sheet: Any, value: Any) -> Any:
    if pd.isna(value) is True:
        return None
    is_number = pd.api.types.is_float(value) or pd.api.types.is_integer(value)
    is_date = isinstance(value, date) and not getattr(value, "tzinfo", None)
    if is_date or isinstance(value, bool) or (is_number and abs(value) < _LARGEST):
        return value
    text = ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
    if len(text) > _CHARACTERS:
        raise ValueError(f"A cell holds {_CHARACTERS:,} characters, and {text[:30]!r}… has more.")
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # otherwise a leading = makes a formula
    return cell
