"""The cells of a raw table, taken so that the way in which the table was built does not matter."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn, TypeAlias
from unicodedata import normalize

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

MOST_COLUMNS, MOST_CELLS = 100_000, 200_000_000
# What programs write for a missing value, as keys.
MISSING = {"", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", r"\n", "0000-00-00"}
MISSING |= {"0000-00-00 00:00:00", "00/00/0000"}
MISSING |= {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}  # a spreadsheet's errors
# What people write for one. In a category, these are levels.
MAYBE_MISSING = {"none", "missing", "?", "-", "--", "–", "—", "."}
STATED = "svmlib.formats"
"""The entry of a frame's ``attrs`` that holds, as JSON, what is known of each column's format."""

Format = dict[str, Any]


class Column(NamedTuple):
    name: Any
    """Its position, if the table has no names."""
    cells: np.ndarray
    is_categorical: bool = False
    """Whether the frame declares it so. Its numbers are then codes."""
    stated: Format = {}

    def part(self, rows: np.ndarray) -> "Column":
        return self._replace(cells=self.cells[rows])

    def distinct(self) -> tuple[list[Any], np.ndarray]:
        """The different cells, and the index of each row among them."""
        seen: dict[Any, int] = {}
        cells = self.cells.tolist() if self.cells.dtype.kind in "biufU" else self.cells
        try:
            inverse = [seen.setdefault(cell, len(seen)) for cell in cells]
        except TypeError as error:
            raise TypeError(
                f"Column {self.name!r} holds an {error}. Each cell of the argument must be a "
                "string, a number, a date or a missing value."
            ) from None
        return list(seen), np.array(inverse, dtype=int)

    def without(self, marks: Collection[str]) -> "Column":
        """With the cells that have these keys missing."""
        if not marks or self.cells.dtype.kind in "mM":
            return self
        cells, inverse = self.distinct()
        is_marked = np.array(
            [own in marks or own.removesuffix(".000") in marks for own in map(key, cells)]
        )[inverse]
        return self._replace(cells=_with_missing(self.cells, is_marked))

    def refuse(self, message: str) -> NoReturn:
        raise ValueError(f"Column {self.name!r} {message}") from None


RawTable: TypeAlias = list[Column] | sparse.csr_array


def has_names(X: Any) -> bool:
    return hasattr(X, "columns")


def check_size(n_rows: int, n_columns: int, n_stored: int | None = None) -> None:
    """Of a sparse matrix, only the ``n_stored`` entries count as cells."""
    n_cells = n_rows * n_columns if n_stored is None else n_stored
    if n_columns > MOST_COLUMNS or n_cells > MOST_CELLS:
        rows = f"at least {n_rows:,} rows" if n_stored is None else f"{n_stored:,} stored cells"
        raise ValueError(
            f"The table has {n_columns:,} columns and {rows}. The limit is "
            f"{MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells. Select some columns or rows."
        )


def table_of(X: Any) -> RawTable:
    """``columns_of``, except that a sparse matrix stays one."""
    if not sparse.issparse(X):
        return columns_of(X)
    check_size(X.shape[0], X.shape[-1], X.nnz)
    matrix = sparse.csr_array(check_array(X, "csr", dtype=None, ensure_all_finite=False), copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix.astype(float, copy=False)


def shape_of(table: RawTable) -> tuple[int, int]:
    return (len(table[0].cells), len(table)) if isinstance(table, list) else table.shape


def rows_of(table: RawTable, rows: np.ndarray) -> RawTable:
    """The rows at these rising positions, with no copy if they are all."""
    if len(rows) == shape_of(table)[0]:
        return table
    return [column.part(rows) for column in table] if isinstance(table, list) else table[rows]


def columns_of(X: Any) -> list[Column]:
    """From a pandas or polars frame, an array, or a list of rows."""
    if hasattr(X, "collect_schema") and not hasattr(X, "shape"):
        raise TypeError("X is a lazy frame. Pass X.collect().")
    if isinstance(X, list | tuple):  # as objects, its numbers stay numbers beside its text
        X = np.ma.array(X, dtype=object)
    if len(getattr(X, "shape", ())) == 2:
        check_size(*X.shape)
    if has_names(X):
        if 0 in X.shape:
            raise ValueError(f"X needs a row and a column, but has shape {X.shape}.")
        check_names(X.columns)
        stated = json.loads(getattr(X, "attrs", {}).get(STATED, "{}"))
        return [_from_series(name, X[name], stated.get(str(name), {})) for name in X.columns]
    table = X.toarray() if sparse.issparse(X) else np.asarray(X)
    if table.ndim < 2 and table.size and isinstance(table.flat[0], Mapping):
        raise TypeError(
            "X must be a table, not dictionaries. Pass a frame, such as "
            "pandas.DataFrame(rows) for a list with a dictionary for each row."
        )
    if table.ndim != 2 or table.size == 0 or table.dtype.kind == "c":
        check_array(table, dtype=None, ensure_all_finite=False)  # raises, and says why
    if np.ma.isMaskedArray(X):
        table = _with_missing(table, np.ma.getmaskarray(X))
    return [Column(position, cells) for position, cells in enumerate(table.T)]


def _from_series(name: Any, series: Any, stated: Format) -> Column:
    dtype = str(series.dtype).lower()
    declared = dtype.startswith(("categor", "enum", "interval"))
    cells = np.asarray((series.dt.start_time if dtype.startswith("period") else series).to_numpy())
    # An array would drop a zone, and round large integers that stand beside a missing value.
    is_rounded = cells.dtype.kind == "f" and "float" not in dtype and (abs(cells) >= 2**53).any()
    if is_rounded or getattr(series.dtype, "time_zone", None):
        cells = np.array(series.to_list(), dtype=object)
    return Column(name, cells, declared, stated)


def _with_missing(cells: np.ndarray, mask: np.ndarray) -> np.ndarray:
    gap = np.array(None, dtype=cells.dtype if cells.dtype.kind in "fmM" else object)
    return np.where(mask, gap, cells) if mask.any() else cells


def is_missing(cell: Any) -> bool:
    """None, NaN, NaT or pandas' NA, whose comparisons give NA again."""
    same = cell is not None and cell == cell
    return not isinstance(same, bool | np.bool_) or not same


def key(cell: Any) -> str:
    """Case, spaces, the form of an accent and the ".0" of a whole number do not count."""
    if is_missing(cell):
        return ""
    text = " ".join(normalize("NFKC", str(cell)).casefold().replace("\u200b", "").split())
    return re.sub(r"^([-+]?\d+)[.,](?:00?|0{4,})$", r"\1", text) if text.endswith("0") else text


def check_names(names: Iterable[Any]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"More than one column is named {repeated[0]!r}. Rename one.")


def places(wanted: Sequence[Any], names: Iterable[Any]) -> list[int | None]:
    """Where each wanted name stands: as it is spelled, or else in its only other spelling."""
    exact = {name: place for place, name in enumerate(names)}
    alike: dict[str, int | None] = {}
    for name in exact.keys() - set(wanted):
        alike[key(name)] = None if key(name) in alike else exact[name]
    return [exact[name] if name in exact else alike.get(key(name)) for name in wanted]


def check_width(n_columns: int, in_training: int) -> None:
    if n_columns != in_training:
        raise ValueError(
            f"X has {n_columns} features, but svmlib is expecting {in_training} features as "
            "input, as in training."
        )


def matched(
    table: list[Column], names: Sequence[Any] | None, n_columns: int, used: Iterable[int]
) -> list[Column]:
    """The columns in use, by the ``names`` of training if there are any, or else by position."""
    if names is None:
        check_width(len(table), n_columns)
        return [table[index] for index in used]
    found = places(names, (column.name for column in table))
    if absent := [names[index] for index in used if found[index] is None]:
        raise ValueError(
            f"X lacks columns that the model was fitted on: {some(absent, 12)}. "
            f"It has {some([column.name for column in table], 12)}."
        )
    return [table[place] for index in used if (place := found[index]) is not None]


def some(values: Collection[Any], most: int = 4) -> str:
    """A few values, for a message."""
    shown = ", ".join(repr(str(value)[:40]) for value in list(values)[:most])
    return shown + (f" and {len(values) - most} more" if len(values) > most else "")
