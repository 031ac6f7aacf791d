"""A table in the graph: matrices of numbers or of text that stand side by side."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ._graph import ML, Graph, Tensor

MISSING_TEXT = ("", "nan", "<NA>")
"""ONNX has no missing text. These stand for it: the empty string, and NaN and pandas' NA."""


class Part(NamedTuple):
    """A matrix of shape (n_rows, width)."""

    tensor: Tensor
    dtype: Any
    """``np.float64``, ``np.float32``, or ``object`` for text."""
    width: int = 1
    rounded_by: str = ""
    """The step after which the last digits may differ from the model's, if there is one."""
    unfilled: Tensor = ""
    """For text that an imputer has filled in, the text before that."""

    @property
    def is_text(self) -> bool:
        return self.dtype is object


def select(graph: Graph, table: list[Part], positions: Sequence[int]) -> list[Part]:
    places = [(part, own) for part in table for own in range(part.width)]
    chosen = []
    for part, group in groupby((places[position] for position in positions), lambda pair: pair[0]):
        own = [position for _, position in group]
        whole = own == list(range(part.width))
        chosen.append(part if whole else _some(graph, part, own))
    return chosen


def each_column(graph: Graph, table: list[Part]) -> list[Part]:
    return [
        part if part.width == 1 else _some(graph, part, [own])
        for part in table
        for own in range(part.width)
    ]


def _some(graph: Graph, part: Part, positions: list[int]) -> Part:
    return part._replace(tensor=graph.columns(part.tensor, positions), width=len(positions))


def as_matrix(graph: Graph, table: list[Part], reader: Any, dtype: Any = None) -> Part:
    """All columns as numbers. Like scikit-learn, it keeps single precision if all have it."""
    if any(part.is_text for part in table):
        raise ValueError(f"{type(reader).__name__} can be exported only for numbers, not for text.")
    dtype = dtype or np.result_type(*(part.dtype for part in table)).type
    parts = [p.tensor if p.dtype is dtype else graph.cast(p.tensor, dtype) for p in table]
    rounded_by = max(part.rounded_by for part in table)
    return Part(graph.side_by_side(parts), dtype, sum(part.width for part in table), rounded_by)


def refuse_nan(graph: Graph, x: Part) -> None:
    graph.refuse(graph.op("IsNaN", x.tensor))


def refuse_infinity(graph: Graph, x: Part) -> None:
    graph.refuse(graph.op("IsInf", x.tensor))


def check_unrounded(x: Part, step: Any) -> None:
    """For a step whose output jumps at values that the training rows had."""
    if x.rounded_by:
        raise ValueError(
            f"{type(step).__name__} cannot be exported after {x.rounded_by}: a runtime rounds "
            "that step in its own way, which can move a value into another bin or level."
        )


def with_levels(graph: Graph, column: Part, levels: Any) -> Part:
    """Undo an imputer where it took one of these levels, such as "nan", for missing text."""
    mistaken = [level for level in levels if isinstance(level, str) and level in MISSING_TEXT]
    if not (column.unfilled and mistaken):
        return column
    is_level = is_among(graph, Part(column.unfilled, object), mistaken)
    return column._replace(tensor=graph.op("Where", is_level, column.unfilled, column.tensor))


def is_among(graph: Graph, column: Part, keys: Iterable[Any]) -> Tensor:
    return graph.cast(look_up(graph, column, dict.fromkeys(keys, 1), 0), bool)


def look_up(graph: Graph, column: Part, indices: Mapping[Any, int], default: int) -> Tensor:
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


def one_hot(graph: Graph, index: Tensor, width: int) -> Tensor:
    """An index outside the width gives zeros."""
    return graph.cast(graph.op("Equal", graph.cast(index, np.int64), np.arange(width)))
