"""From raw columns to the features of a learned kernel, as in ``_model/table_kernel.py``."""

import numpy as np

from .._data.variables import CYCLE_START, CYCLES, Category, Number
from .._model.table_kernel import TableKernel
from .._tables.cells import MISSING, Column, key
from .._tables.levels import as_level
from .._tables.numbers import reading
from ..kernels import Kernel, Scaled
from ._columns import MISSING_TEXT, Part, as_matrix, each_column, look_up
from ._graph import Graph, Tensor

_WIDEST_CODE = 6  # digits, to which a code may be padded with zeros


def table_kernel_in(kernel: Kernel | None) -> TableKernel | None:
    while isinstance(kernel, Scaled):
        kernel = kernel.kernel
    return kernel if isinstance(kernel, TableKernel) else None


def variables(graph: Graph, kernel: TableKernel, table: list[Part]) -> Part:
    """A column for each variable: its number, which may be NaN, or the index of its level."""
    columns, parts = each_column(graph, table), []
    for variable in kernel.encoder.variables:
        column = columns[variable.column]
        marks = kernel.encoder.formats[variable.column].get("na_values", [])
        if isinstance(variable, Category):
            indices = _indices(variable, column, marks)
            parts.append(graph.cast(look_up(graph, column, indices, -1)))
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
    """From the result of ``variables``, in which the numbers come before the categories."""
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


def _indices(variable: Category, column: Part, marks: list[str]) -> dict[str | float, int]:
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
        cells |= {text: None for text in [*MISSING_TEXT, "None", "NaT"] if text not in known}
    else:
        cells = {code: code for code in [*codes, np.nan]}
    arrivals = Column("", np.array(list(cells.values()), dtype=object)).without(marks)
    return dict(zip(cells, variable.positions(arrivals)[0].astype(int).tolist()))


def _codes(texts: list[str]) -> list[float]:
    """The numbers among them."""
    codes = np.unique([own.point for own in map(reading, texts) if not own.unit])
    return codes[np.isfinite(codes)].tolist()
