"""From a file to a frame of cells. pandas reads the file, and this finds the table in it."""

import csv
import json
import re
import warnings
from collections import Counter
from collections.abc import Mapping
from inspect import signature
from itertools import accumulate, chain
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import numpy as np
import pandas as pd
from openpyxl import load_workbook

from .cells import MISSING, check_names, check_size, key
from .dates import is_date
from .numbers import reading

_TOP = 100  # lines, in which the header is looked for
_SEPARATORS, _NO_SEPARATOR = "\t;|,", "\x1f"
# The rules of the model read the values, so pandas must leave them as they are written.
_AS_WRITTEN = {"dtype": object, "keep_default_na": False}

Grid = list[list[Any]]


def is_parquet(path: Any) -> bool:
    return Path(path).suffix.lower() in (".parquet", ".pq")


def frame_in(path: Any, label: Any, options: Mapping[str, Any]) -> pd.DataFrame:
    path = Path(path).expanduser()
    if is_parquet(path):
        from pyarrow.dataset import dataset

        stored = dataset(path)
        check_size(stored.count_rows(), len(options.get("columns") or stored.schema))
        # Floats would round large codes that stand beside a missing value.
        exact = {"dtype_backend": "numpy_nullable"}
        return pd.read_parquet(path, **exact | _for(pd.read_parquet, options))
    if path.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
        raise ValueError(f"{path.suffix} files are not read. Save the table as xlsx or CSV.")
    is_sheet = path.suffix.lower() in (".xlsx", ".xlsm")
    table, top = (_sheet if is_sheet else _text)(path, label, options)
    # pandas renames the second c to c.1.
    written = {str(cell).strip() for row in top for cell in row}
    renamed = [re.fullmatch(r"(.+)\.\d+", str(name)) for name in table if name not in written]
    if "names" not in options:
        names = list(map(str, table))
        check_names([*names, *(found[1] for found in renamed if found and found[1] in names)])
    return table


def _for(reader: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """Without those for other kinds of file, so that today's options serve tomorrow's file."""
    others = {*signature(pd.read_csv).parameters, "sheet_name"} - {*signature(reader).parameters}
    return {
        name: value for name, value in options.items() if name not in others - {"nrows", "usecols"}
    }


def _sheet(path: Path, label: Any, options: Mapping[str, Any]) -> tuple[pd.DataFrame, Grid]:
    if not isinstance(options.get("sheet_name", 0), str | int):
        raise ValueError(f"sheet_name must name one sheet, not {options['sheet_name']!r}.")
    if path.exists() and not is_zipfile(path):
        raise ValueError("The file is empty, damaged or locked by a password, or it is not xlsx.")
    with pd.ExcelFile(path, engine_kwargs={"read_only": False}) as file:
        for page in file.book.worksheets:
            _as_shown(page)
        visible = [page.title for page in file.book.worksheets if page.sheet_state == "visible"]
        sheets = [options["sheet_name"]] if "sheet_name" in options else visible
        starts = pd.read_excel(file, sheets, header=None, nrows=_TOP, **_AS_WRITTEN)
        tops = {sheet: start.to_numpy().tolist() for sheet, start in starts.items()}
        # The first that looks like the table. A cover or a sheet of notes may come before it.
        is_table = {sheet: min(start.shape) > 1 for sheet, start in starts.items()}
        sheet = max(tops, key=lambda own: (bool(_naming(tops[own], label)), is_table[own]))
        layout, top = {"sheet_name": sheet} | _skipped(tops[sheet], label, options), tops[sheet]
        table = pd.read_excel(file, **layout | _AS_WRITTEN | _for(pd.read_excel, options))
        if (table.to_numpy(object) == "").any():
            pages = file.book.worksheets
            _check_formulas(path, pages[sheet] if isinstance(sheet, int) else file.book[sheet])
        return table, top


def _as_shown(page: Any) -> None:
    """Store what the sheet shows, as its CSV would: percentages, padded codes, merged cells."""
    # An empty cell with a format would stretch the sheet, often to its millionth row.
    # A formula whose saved value is "" has no value either, but its type is text.
    cells = page._cells.items()
    page._cells = {at: own for at, own in cells if own.value is not None or own.data_type != "n"}
    check_size(page.max_row, page.max_column)
    for cell in page._cells.values():
        if cell.data_type == "n" and re.search(r"[0#?] ?%", cell.number_format):
            cell.value = f"{100 * cell.value:.15g}%"
        elif cell.data_type == "n" and re.fullmatch("00+", cell.number_format):
            cell.value = f"{cell.value:0{len(cell.number_format)}}"
    for merged in page.merged_cells.ranges:
        for row, column in merged.cells if merged.min_col == merged.max_col else ():
            page.cell(row, column).value = page.cell(merged.min_row, column).value


def _check_formulas(path: Path, page: Any) -> None:
    """A formula that no spreadsheet program has computed would pass for an empty cell."""
    for at, cell in load_workbook(path)[page.title]._cells.items():
        if (
            cell.data_type == "f"
            and page.cell(*at).value is None
            and page.cell(*at).data_type == "n"
        ):
            raise ValueError(
                f"The formula in cell {cell.coordinate} has no saved value. Open the file in a "
                "spreadsheet program, and save it again."
            )


def _text(path: Path, label: Any, options: Mapping[str, Any]) -> tuple[pd.DataFrame, Grid]:
    with path.open("rb") as file:  # UTF-8, or the kind of Unicode that its first bytes announce
        options = {"encoding": json.detect_encoding(file.read(4))} | _for(pd.read_csv, options)
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            sep, top = _top(path, options)
            layout: dict[str, Any] = {
                "engine": "python",
                "index_col": False,
                "skipinitialspace": True,
            }
            layout |= _skipped(top, label, options)
            if "delimiter" not in options:  # with one name, a comma is part of a cell
                is_single = "skiprows" in layout and len(top[layout["skiprows"]]) == 1
                layout["sep"] = _NO_SEPARATOR if is_single else sep
                layout["skip_blank_lines"] = not is_single
            if "skiprows" in layout:  # it counts lines, and a quoted title may have several
                layout["skiprows"] += "".join(chain(*top[: layout["skiprows"]])).count("\n")
            table = pd.read_csv(path, **layout | _AS_WRITTEN | options)
    except UnicodeError as error:
        raise ValueError(
            'The file is not in UTF-8. Set encoding in read_table, often to "cp1252" or "gbk", or '
            f"save the table as xlsx or as CSV in UTF-8. Python says: {error}"
        ) from None
    except pd.errors.EmptyDataError:
        raise ValueError("The file is empty.") from None
    except (pd.errors.ParserError, pd.errors.ParserWarning, csv.Error) as error:
        raise ValueError(
            "The lines do not split into the header's columns. Look for a stray separator or "
            f"quotation mark, or set sep or skiprows in read_table. pandas says: {error}"
        ) from None
    # An empty cell is "", and the cells that a short line lacks are None.
    cells = table.select_dtypes(object).to_numpy()
    lacks = np.equal(cells, None)  # type: ignore[call-overload]
    filled = ~lacks & (cells != "")
    if (short := lacks[:, filled.any(axis=0)].any(axis=1) & filled.any(axis=1)).any():
        raise ValueError(
            f"Some lines have fewer fields than the header, first at data row {short.argmax() + 1}"
            ", so their values may be in the wrong columns. Correct them, or set skiprows or "
            "skipfooter in read_table."
        )
    return table, top


def _top(path: Path, options: Mapping[str, Any]) -> tuple[str, Grid]:
    """The separator that gives most lines one width, and the first lines split at it."""
    kept = {"encoding", "encoding_errors", "compression"} & options.keys()
    whole_lines = {"sep": _NO_SEPARATOR, "usecols": [0], "names": [0], "quoting": csv.QUOTE_NONE}
    whole_lines |= _AS_WRITTEN | {name: options[name] for name in kept}
    whole_lines["skip_blank_lines"] = False
    lines = [f"{line}\n" for line in pd.read_csv(path, nrows=_TOP, **whole_lines)[0]]
    if not "".join(lines).strip():
        raise pd.errors.EmptyDataError
    choices = options.get("sep") or options.get("delimiter") or _SEPARATORS
    check_size(1, 1 + max(int(np.median([line.count(sep) for line in lines])) for sep in choices))
    tops = {sep: list(csv.reader(lines, delimiter=sep, skipinitialspace=True)) for sep in choices}
    sep = max(choices, key=lambda sep: _usual_width(tops[sep])[0])
    width = _usual_width(tops[sep])[1]
    # Counting lines is much quicker than splitting them.
    with pd.read_csv(path, chunksize=10_000, nrows=options.get("nrows"), **whole_lines) as chunks:
        for n_lines in accumulate(map(len, chunks)):
            check_size(n_lines - _TOP, width)
    return sep, tops[sep]


def _usual_width(top: Grid) -> tuple[float, int]:
    """The share of the rows that have the commonest width above 1, and that width."""
    rows = [row for row in top if "".join(row).strip()]
    divides = any("".join(row[1:]).strip() for row in rows)  # and does not only end each line
    widths = Counter(len(row) for row in rows if len(row) > 1 and divides)
    return max(((count / len(rows), width) for width, count in widths.items()), default=(0, 1))


def _skipped(top: Grid, label: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """The rows above the header, unless the options say where it is."""
    if options.keys() & {"header", "names", "skiprows"} or not top:
        return {}
    filled = [{place for place, cell in enumerate(row) if key(cell)} for row in top]
    counts = Counter(place for own in filled for place in own)
    # The first column may be a saved index, which has no name.
    in_use = {place for place in counts if place and 2 * counts[place] >= sum(map(bool, filled))}
    first_full = next((n for n, own in enumerate(filled) if own and own >= in_use), len(top) - 1)

    distinct = set(map(tuple, top))  # a header may be repeated
    n_alike = Counter(cell for row in distinct for cell in enumerate(row))

    def is_value(n: int, at: int) -> bool:
        cell = top[n][at]
        return (
            n_alike[at, cell] > 1
            or key(cell) in MISSING
            or reading(cell).is_number
            or is_date(cell)
        )

    def names_in(n: int) -> float:
        """A value is seldom a name, and a word above a value nearly always is."""
        below = next((m for m in range(n + 1, len(top)) if filled[m]), n)
        above = {at for at in filled[below] if is_value(below, at)}
        return sum(0.5 if is_value(n, at) else 1 + 2 * (at in above) for at in filled[n])

    named = _naming(top, label)  # later ones may be cases, as with a label "spam"
    choices = [n for n in named if n <= first_full or n in named[:2]] or range(first_full + 1)
    fuller = [n for n in choices if len(filled[n]) > len(filled[choices[0]])]
    return {"skiprows": max([choices[0], *fuller], key=names_in)}


def _naming(top: Grid, label: Any) -> list[int]:
    return [n for n, row in enumerate(top) if label is not None and key(label) in map(key, row)]
