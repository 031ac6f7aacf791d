"""From the label column to classes."""

import re
from typing import Any

import numpy as np
import pandas as pd

from .cells import MISSING, key
from .levels import as_level, tidy


def labels_in(column: pd.Series, keeps_text: bool, notes: list[str]) -> pd.Series:
    """The labels of the rows that have one. With ``keeps_text``, the text "1" is no number."""
    cells = column.astype(object).dropna()
    counts = cells.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    written = [cell for cell in counts.index if key(cell)]
    is_text = keeps_text and all(isinstance(cell, str) for cell in written)
    is_declared = column.dtype == "category"
    meant = {cell: _typed(cell) for cell in written if is_declared or key(cell) not in MISSING}
    if is_text or None in meant.values():
        meant = {cell: tidy(as_level(cell)) for cell in written}
        if not is_declared:
            usual = {key(name): name for name in reversed(meant.values())}
            others = {name: own for name in meant.values() if name != (own := usual[key(name)])}
            if pairs := [f"{name!r} as {own!r}" for name, own in others.items()]:
                notes.append(f"Labels read in their usual spelling: {', '.join(pairs[:4])}.")
            meant = {cell: usual[key(name)] for cell, name in meant.items()}
    cells = cells[cells.isin(list(meant))]
    if len(cells) < len(column):
        absent = pd.Series(~column.index.isin(cells.index), column.index)
        notes.append(f"Rows left out for having no label: {rows(absent)}.")
    return pd.Series([meant[cell] for cell in cells], cells.index, name=column.name)


def _typed(cell: Any) -> Any:
    """A boolean or a number, or None. A code such as 007 is text."""
    text = key(cell)
    if text in ("true", "false"):
        return text == "true"
    if whole := re.fullmatch(r"([-+−]?(?:0|[1-9]\d{0,17}))(?:\.0+(?:e\+00)?)?", text):
        return int(whole[1].replace("−", "-"))
    return cell if isinstance(cell, float | np.floating) else None


def rows(chosen: pd.Series) -> str:
    return f"{chosen.sum()}, first at data row {chosen.idxmax() + 1}"
