"""Deciding from the training table which variables its columns give: making an ``Encoder``."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from .._checks import warn
from .._gram.split import thin_columns
from .._gram.tables import Table
from .._tables.cells import (
    Column,
    Format,
    RawTable,
    key,
)
from .._tables.levels import training_levels
from .._tables.rules import decide, read_values
from .encoder import (
    CYCLES,
    Category,
    Encoder,
    Number,
    Variable,
    ignored,
    part_of,
    refuse_infinity,
)

_INTERVALS = 128  # between knots; ranks are then right to within one percent
_MOST_FILLED = 1 / 4  # a fuller table is quicker to work on as an array
# Text is an identifier if this share of its cells differ. A handful of rows cannot tell.
_IDENTIFIER_SHARE, _FEWEST_ROWS_TO_JUDGE = 0.9, 10


def fitted_encoder(table: RawTable, named: bool, labels: np.ndarray, weight: np.ndarray) -> Encoder:
    """Describe the training rows, which all have a positive weight.

    The labels affect the order of the variables, and can keep two spellings of a level apart.
    """
    if isinstance(table, list):
        parts = [(column, labels, weight) for column in table]
    else:
        parts = list(_short_columns(table, labels, weight))
    columns, formats, keyed = [part[0] for part in parts], [], []
    for index, (part, form) in enumerate(zip(parts, decide(columns))):
        form, found = _variables_of(index, form, *part)
        formats.append(form)
        keyed += [((*order, key(part[0].name)), variable) for order, variable in found]
    # Sums in single precision depend on their order, and learning would amplify the difference.
    keyed.sort(key=lambda pair: pair[0])
    headers = [c.name.item() if isinstance(c.name, np.generic) else c.name for c in columns]
    variables = [variable for _, variable in keyed]
    return Encoder(headers if named else None, formats, variables, not isinstance(table, list))


def encoded(
    table: RawTable, named: bool, labels: np.ndarray, weight: np.ndarray
) -> tuple[Encoder, Table]:
    """``fitted_encoder`` and its positions, which are sparse if the table is mostly zeros."""
    encoder = fitted_encoder(table, named, labels, weight)
    positions = encoder.read(table, named)[0]
    if encoder.is_sparse or not thin_columns(positions).any():
        return encoder, positions
    if np.count_nonzero(positions) > _MOST_FILLED * positions.size:
        return encoder, positions
    return replace(encoder, is_sparse=True), sparse.csr_array(positions)


def _short_columns(
    table: sparse.csr_array, labels: np.ndarray, weight: np.ndarray
) -> Iterator[tuple[Column, np.ndarray, np.ndarray]]:
    """Each column with its labels and weights. One cell stands for all the zeros of a class."""
    refuse_infinity(table, np.arange(table.shape[1]))
    by_class = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    is_stored = table.astype(bool).astype(float)
    has_zeros = (by_class @ is_stored).toarray() < np.bincount(labels)[:, None]
    of_zeros = np.bincount(labels, weight)[:, None] - ((by_class * weight) @ is_stored).toarray()
    # Those cells are the ones of a further row for each class.
    longer = sparse.vstack([table, sparse.csr_array(has_zeros * 1.0)]).tocsc()
    rows, cells = longer.indices, longer.data * (longer.indices < len(labels))
    weights = np.append(weight, np.zeros(len(of_zeros)))[rows]
    weights[rows >= len(labels)] = np.maximum(of_zeros.T[has_zeros.T], weight.min())
    classes = np.append(labels, np.arange(len(of_zeros)))[rows]
    for index, (start, stop) in enumerate(pairwise(longer.indptr.tolist())):
        yield Column(index, cells[start:stop]), classes[start:stop], weights[start:stop]


Keyed = list[tuple[tuple[Any, ...], Variable]]


def _variables_of(
    index: int, form: Format, column: Column, labels: np.ndarray, weight: np.ndarray
) -> tuple[Format, Keyed]:
    found, reason = [], "has one value or none"
    if form["read_as"] == "category":
        names = training_levels(column.without(form["na_values"]), labels).tolist()
        form |= {"missing": names.count(None), "n_levels": len(set(names) - {None})}
        n_present = len(names) - form["missing"]
        if _FEWEST_ROWS_TO_JUDGE <= n_present <= form["n_levels"] / _IDENTIFIER_SHARE:
            reason = "has a different text in nearly every row"
            warn(f"Column {column.name!r} is dropped: it {reason}.")
        else:
            found = _category(index, names, labels, weight)
    else:
        values = read_values(column, form)
        form["missing"] = int(np.isnan(values).sum())
        flags = ["missing"] if form["missing"] else []
        for part in ("value", *flags, *(CYCLES if form["read_as"] == "date" else ())):
            found += _number(index, part, values, labels, weight)
    return form if found else ignored(form, reason), found


def _number(
    index: int, part: str, values: np.ndarray, labels: np.ndarray, weight: np.ndarray
) -> Keyed:
    """The variable with its key for sorting, or nothing if it is constant."""
    own = part_of(values, part)
    present = ~np.isnan(own)
    distinct, inverse = np.unique(own[present], return_inverse=True)
    if len(distinct) < 2:
        return []
    share = np.cumsum(np.bincount(inverse, weight[present]))
    # Rounding settles ties between a share and a quantile in the same way for any unit of weight.
    share = np.round(share / share[-1], 12)
    knots = distinct
    if len(distinct) > _INTERVALS + 1:
        quantiles = distinct[np.searchsorted(share, np.linspace(0, 1, _INTERVALS + 1))]
        knots = np.unique(np.append(quantiles, distinct[-1]))
    median = float(distinct[np.searchsorted(share, 0.5)])
    variable = Number(index, part, knots, median, int(np.searchsorted(knots, median)))
    positions = variable.positions(values) + variable.origin
    moments = [np.bincount(labels, weight * positions**power) / weight.sum() for power in (1, 2)]
    return [((0, *np.concatenate(moments).astype(np.float32).tolist()), variable)]


def _category(index: int, names: list[str | None], labels: np.ndarray, weight: np.ndarray) -> Keyed:
    """As ``_number``, for a category."""
    levels = sorted(set(names), key=lambda level: (level is None, key(level), level))
    if len(levels) < 2:
        return []
    code_of = {level: code for code, level in enumerate(levels)}
    codes, share = np.array([code_of[name] for name in names]), weight / weight.sum()
    # Rounding makes equal shares tie for any unit of weight. The sort then keeps the names' order.
    shares = np.bincount(codes, share).astype(np.float32)
    variable = Category(index, [levels[code] for code in np.argsort(-shares, kind="stable")])
    n_classes = labels.max() + 1
    by_class = np.bincount(codes * n_classes + labels, share, len(levels) * n_classes)
    keys = np.column_stack([shares, by_class.reshape(-1, n_classes)]).astype(np.float32).tolist()
    return [((1, sorted(keys)), variable)]
