"""A workbook shows some cells differently from how it stores them. Its CSV has what it shows."""

import re
from pathlib import Path
from typing import Any

from openpyxl import load_workbook

from .cells import check_size


def as_shown(page: Any) -> None:
    """Percentages, codes padded with zeros, and cells that are merged down a column."""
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


def check_formulas(path: Path, page: Any) -> None:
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
