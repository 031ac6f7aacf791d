"""From raw cells to numbers: scikit-learn's imputer and encoders, and a learned kernel's."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import check_array

from .._gram import tables
from .._tables.cells import MISSING, Column, is_missing, key
from .._tables.levels import as_level
from .._tables.numbers import reading
from ..kernels import Kernel, Scaled
from ..learned_kernel.encoder import CYCLE_START, CYCLES, Category, Number
from ..learned_kernel.kernel import TableKernel
from ._graph import ML, Graph, Part, Tensor, as_matrix, check_unrounded, each_column, select

# ONNX has no missing text. These stand for it: the empty string, and NaN and pandas' NA.
_MISSING_TEXT = ("", "nan", "<NA>")
_WIDEST_CODE = 6  # digits, to which a code may be padded with zeros


def impute(graph: Graph, step: SimpleImputer, table: list[Part]) -> list[Part]:
    columns, result = each_column(graph, table), []
    missing = [_is_among(graph, own, _indices(own, [step.missing_values])) for own in columns]
    for column, is_absent, filler in zip(columns, missing, step.statistics_):
        if step.statistics_.dtype != object and not column.is_text:  # objects are not checked
            graph.refuse_infinity(column.tensor)
        if step.missing_values is None or not is_missing(step.missing_values):
            nan = {"nan", "<NA>"} - {step.missing_values} if column.is_text else {np.nan}
            graph.refuse(_is_among(graph, column, sorted(nan)))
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
        column = _with_levels(graph, column, levels)
        index = _look_up(graph, column, _indices(column, levels), len(levels))
        if refuses_unseen:
            graph.refuse(graph.op("Equal", index, len(levels)))
        elif levels.dtype != object and not column.is_text:
            graph.refuse_infinity(column.tensor)
        encoded = _encoded_levels(step, position, column, not refuses_unseen)
        encoded, start = encoded[:, start : start + width], start + width
        if width == 0:
            continue
        index = graph.op("Min", graph.columns(index, 0), encoded.shape[0] - 1)
        if isinstance(step, OneHotEncoder):  # its table would have levels × levels entries
            places = np.asarray(encoded @ np.arange(1, width + 1)).astype(np.int64) - 1
            place = graph.op("Gather", places[:, None], index)  # −1 gives a row of zeros
            x = graph.cast(graph.op("Equal", graph.cast(place, np.int64), np.arange(width)))
        else:
            x = graph.op("Gather", tables.dense(encoded), index)
        result.append(Part(x, np.float64, width))
    return result


def _indices(column: Part, levels: Any) -> dict[Any, int]:
    if not column.is_text:
        return {np.nan if is_missing(v) else float(v): index for index, v in enumerate(levels)}
    missing = [index for index, level in enumerate(levels) if is_missing(level)]
    aliases = dict.fromkeys(_MISSING_TEXT, missing[-1]) if missing else {}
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


def table_kernel_in(kernel: Kernel | None) -> TableKernel | None:
    while isinstance(kernel, Scaled):
        kernel = kernel.kernel
    return kernel if isinstance(kernel, TableKernel) else None


def variables(graph: Graph, model: Any, kernel: TableKernel, table: list[Part]) -> Part:
    """A column for each variable: its number, which may be NaN, or the index of its level."""
    # The model refuses infinity in the numbers that it uses.
    kinds = kernel.encoder.kinds
    if numbers := [index for index, kind in enumerate(kinds) if kind in ("number", "date")]:
        graph.refuse_infinity(as_matrix(graph, select(graph, table, numbers), model).tensor)
    columns, parts = each_column(graph, table), []
    for variable in kernel.encoder.variables:
        column = columns[variable.column]
        marks = kernel.encoder.formats[variable.column].get("na_values", [])
        if isinstance(variable, Category):
            levels = [level or "" for level in variable.levels]  # to the model, "" is missing
            column = _with_levels(graph, column, levels)
            indices = _level_indices(variable, column, marks)
            parts.append(graph.cast(_look_up(graph, column, indices, -1)))
        else:
            x = as_matrix(graph, [column], kernel, np.float64).tensor
            for mark in _codes(marks):
                x = graph.op("Where", graph.op("Equal", x, mark), np.nan, x)
            parts.append(_part_of(graph, x, variable.part))
    if not parts:  # a constant model reads a column only to count the rows
        shape = graph.op("Shape", columns[0].tensor)
        return Part(graph.op("Expand", 0.0, shape), np.float64)
    return Part(graph.side_by_side(parts), np.float64, len(parts))


def features(graph: Graph, kernel: TableKernel, x: Tensor) -> Tensor:
    """As in ``TableKernel``, from the result of ``variables``: numbers first, then categories."""
    every = kernel.encoder.variables
    numbers = [variable for variable in every if isinstance(variable, Number)]
    ramps = _ramps(graph, graph.columns(x, range(len(numbers))), numbers) if numbers else None
    levels = [
        graph.cast(graph.columns(x, index), np.int64) for index in range(len(numbers), len(every))
    ]
    parts = []
    for term in kernel.heights:
        at_knots, at_levels = term[: len(numbers)], term[len(numbers) :]
        if ramps:
            rises = graph.op("Mul", ramps, _padded([np.diff(h) for h in at_knots], 0.0))
            total = graph.sum(rises, axis=2, keepdims=False)
            parts.append(graph.op("Add", total, [heights[0] for heights in at_knots]))
        for level, rows in zip(levels, at_levels):
            parts.append(graph.op("Gather", rows, graph.op("Min", level, len(rows) - 1)))
    return graph.side_by_side(parts) if parts else x


def _ramps(graph: Graph, x: Tensor, numbers: list[Number]) -> Tensor:
    """Shape (n_rows, n_numbers, n_intervals): the share of each interval that lies below x."""
    filled = graph.op("Where", graph.op("IsNaN", x), [number.median for number in numbers], x)
    starts = _padded([number.knots[:-1] for number in numbers], 0.0)
    lengths = _padded([np.diff(number.knots) for number in numbers], 1.0)
    graph.needs(starts.size)
    beyond = graph.op("Sub", graph.op("Unsqueeze", filled, [2]), starts)
    return graph.op("Clip", graph.op("Div", beyond, lengths), 0.0, 1.0)


def _padded(rows: list[np.ndarray], filler: float) -> np.ndarray:
    width = max(map(len, rows))
    padded = [np.pad(row, (0, width - len(row)), constant_values=filler) for row in rows]
    return np.array(padded, dtype=float)


def _part_of(graph: Graph, x: Tensor, part: str) -> Tensor:
    if part == "value":
        return x
    if part == "missing":
        return graph.cast(graph.op("IsNaN", x))
    since = graph.op("Sub", x, CYCLE_START)
    n_cycles = graph.op("Floor", graph.op("Div", since, CYCLES[part]))
    return graph.op("Sub", since, graph.op("Mul", n_cycles, CYCLES[part]))


def _level_indices(variable: Category, column: Part, marks: list[str]) -> dict[str | float, int]:
    """The usual ways in which a level may arrive, with the index that the model gives each."""
    known = [level for level in variable.levels if level is not None]
    codes = _codes([*known, *marks])
    cells: dict[str | float, str | float | None]
    if column.is_text:
        whole = [str(as_level(code)) for code in codes]
        padded = [text.zfill(width + 1) for text in whole for width in range(_WIDEST_CODE)]
        words = [*known, *whole, *marks, *sorted(MISSING), "true", "false"]
        cases = [own for text in words for own in (text, key(text), text.upper(), text.title())]
        spaced = [own for text in cases for own in (text, f"{text} ", f" {text}")]
        cells = {text: text for text in [*spaced, *padded, *map(repr, codes)]}
        cells |= {text: None for text in [*_MISSING_TEXT, "None", "NaT"] if text not in known}
    else:
        cells = {code: code for code in [*codes, np.nan]}
    arrivals = Column("", np.array(list(cells.values()), dtype=object)).without(marks)
    return dict(zip(cells, variable.positions(arrivals)[0].astype(int).tolist()))


def _codes(texts: list[str]) -> list[float]:
    """The numbers among them."""
    codes = np.unique([own.point for own in map(reading, texts) if not own.unit])
    return codes[np.isfinite(codes)].tolist()


def _with_levels(graph: Graph, column: Part, levels: Any) -> Part:
    """Undo an imputer where it took one of these levels, such as "nan", for missing text."""
    mistaken = [level for level in levels if isinstance(level, str) and level in _MISSING_TEXT]
    if not (column.unfilled and mistaken):
        return column
    is_level = _is_among(graph, Part(column.unfilled, object), mistaken)
    return column._replace(tensor=graph.op("Where", is_level, column.unfilled, column.tensor))


def _is_among(graph: Graph, column: Part, keys: Iterable[Any]) -> Tensor:
    return graph.cast(_look_up(graph, column, dict.fromkeys(keys, 1), 0), bool)


def _look_up(graph: Graph, column: Part, indices: Mapping[Any, int], default: int) -> Tensor:
    """The index of each cell. The keys are strings for text, and otherwise floats or NaN."""
    if column.is_text:
        keys: Any = {"keys_strings": list(indices), "values_int64s": list(indices.values())}
        return graph.op("LabelEncoder", column.tensor, domain=ML, default_int64=default, **keys)
    # LabelEncoder has keys in single precision only, which would merge large codes.
    x, numbers = graph.cast(column.tensor), np.array(list(indices), dtype=float)
    both_missing = graph.op("And", graph.op("IsNaN", x), np.isnan(numbers))
    found = graph.cast(graph.op("Or", graph.op("Equal", x, numbers), both_missing), np.int64)
    steps = np.array(list(indices.values()), dtype=np.int64) - default
    return graph.op("Add", graph.sum(graph.op("Mul", found, steps)), default)
