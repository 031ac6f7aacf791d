"""scikit-learn's imputer and encoders in the graph."""

import warnings
from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import check_array

from .._gram import tables
from .._tables.cells import is_missing
from ._columns import (
    MISSING_TEXT,
    Part,
    check_unrounded,
    each_column,
    is_among,
    look_up,
    one_hot,
    refuse_infinity,
    with_levels,
)
from ._graph import Graph


def impute(graph: Graph, step: SimpleImputer, table: list[Part]) -> list[Part]:
    columns, result = each_column(graph, table), []
    missing = [is_among(graph, own, _indices(own, [step.missing_values])) for own in columns]
    for column, is_absent, filler in zip(columns, missing, step.statistics_):
        if step.statistics_.dtype != object and not column.is_text:  # objects are not checked
            refuse_infinity(graph, column)
        if step.missing_values is None or not is_missing(step.missing_values):
            nan = {"nan", "<NA>"} - {step.missing_values} if column.is_text else {np.nan}
            graph.refuse(is_among(graph, column, sorted(nan)))
        if is_missing(filler) and not step.keep_empty_features:
            continue  # the step drops the column, which was empty
        if isinstance(filler, str) and not column.is_text:
            raise ValueError(f"SimpleImputer cannot put the text {filler!r} among numbers.")
        value = np.array(str(filler) if column.is_text else filler, dtype=column.dtype)
        filled = graph.op("Where", is_absent, value, column.tensor)
        unfilled = column.tensor if column.is_text else ""
        result.append(column._replace(tensor=filled, unfilled=unfilled))
    flagged = step.indicator_.features_ if step.add_indicator else []
    return result + [Part(graph.cast(missing[index]), np.float64) for index in flagged]


def encode(graph: Graph, step: Any, table: list[Part]) -> list[Part]:
    """Look up what the fitted encoder gives for each level."""
    result, start = [], 0
    refuses_unseen = getattr(step, "handle_unknown", None) == "error"
    for position, column in enumerate(each_column(graph, table)):
        check_unrounded(column, step)
        levels, width = step.categories_[position], _width(step, position)
        column = with_levels(graph, column, levels)
        index = look_up(graph, column, _indices(column, levels), len(levels))
        if refuses_unseen:
            graph.refuse(graph.op("Equal", index, len(levels)))
        elif levels.dtype != object and not column.is_text:
            refuse_infinity(graph, column)
        encoded = _encoded_levels(step, position, column, not refuses_unseen)
        encoded, start = encoded[:, start : start + width], start + width
        if width == 0:
            continue
        index = graph.op("Min", graph.columns(index, 0), encoded.shape[0] - 1)
        if isinstance(step, OneHotEncoder):  # its table would have levels × levels entries
            places = np.asarray(encoded @ np.arange(1, width + 1)).astype(np.int64) - 1
            x = one_hot(graph, graph.op("Gather", places[:, None], index), width)
        else:
            x = graph.op("Gather", tables.dense(encoded), index)
        result.append(Part(x, np.float64, width))
    return result


def _indices(column: Part, levels: Any) -> dict[Any, int]:
    if not column.is_text:
        return {np.nan if is_missing(v) else float(v): index for index, v in enumerate(levels)}
    missing = [index for index, level in enumerate(levels) if is_missing(level)]
    aliases = dict.fromkeys(MISSING_TEXT, missing[-1]) if missing else {}
    return aliases | {str(level): index for index, level in enumerate(levels)}


def _width(step: Any, position: int) -> int:
    """The number of output columns that one input column gives."""
    if not isinstance(step, OneHotEncoder):
        return len(step.get_feature_names_out()) // step.n_features_in_
    rare = getattr(step, "infrequent_categories_", [None] * step.n_features_in_)[position]
    dropped = step.drop_idx_ is not None and step.drop_idx_[position] is not None
    return len(step.categories_[position]) - (0 if rare is None else len(rare) - 1) - dropped


def _encoded_levels(step: Any, position: int, column: Part, with_unseen: bool) -> Any:
    """A row of the step's output for each level of one column, and then for an unseen one."""
    levels = step.categories_[position].tolist()
    present = [level for level in levels if not is_missing(level)]
    if with_unseen:
        unseen = max(map(str, present), default="") + "?" if column.is_text else None
        levels.append(unseen or 2.0 * max(map(abs, present), default=0) + 2)
    rows = np.array([[own[0] for own in step.categories_]] * len(levels), dtype=object)
    rows[:, position] = levels
    if all(own.dtype.kind in "biuf" for own in step.categories_):
        rows = rows.astype(float)
    with warnings.catch_warnings(action="ignore"):  # about the unseen level, and column names
        return check_array(step.transform(rows), "csr", dtype=float, ensure_all_finite=False)
