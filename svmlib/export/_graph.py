"""Writing an ONNX graph, one operator at a time, and holding a table in it."""

from collections.abc import Callable, Sequence
from itertools import count, groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

OPSET, ML_OPSET, ML = 17, 3, "ai.onnx.ml"  # of 2022, so that older runtimes read the file too
_NUMBERS_AT_ONCE = 2**17  # 1 MB, so that a block's tensors stay in the processor's cache
_LARGEST_FILE = 2**31  # a limit of Protocol Buffers

Tensor = str
"""The name of a value in the graph."""


class Graph:
    def __init__(self, prefix: str) -> None:
        """Every name that the graph makes starts with ``prefix``."""
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.numbers_per_row = 1
        self._names = (f"{prefix}{number}" for number in count())
        self._bytes = 0
        self._refusals: list[Tensor] = []

    def new_name(self) -> Tensor:
        return next(self._names)

    def op(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> Tensor:
        """Add an operator. An input that is not a tensor becomes a constant."""
        name = name or self.new_name()
        tensors = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, tensors, [name], **attributes))
        return name

    def constant(self, value: Any) -> Tensor:
        array = np.asarray(value)
        self._bytes += array.nbytes
        if self._bytes >= _LARGEST_FILE:
            raise ValueError(
                "The model is larger than the 2 GB that an ONNX file can hold. Fit it on fewer "
                "columns, or use KernelLogisticRegression(n_landmarks=...)."
            )
        self.constants.append(numpy_helper.from_array(array, self.new_name()))
        return self.constants[-1].name

    def cast(self, x: Tensor, dtype: DTypeLike = np.float64) -> Tensor:
        return self.op("Cast", x, to=element_type(dtype))

    def columns(self, x: Tensor, positions: Any) -> Tensor:
        return self.op("Gather", x, np.asarray(positions, dtype=np.int64), axis=1)

    def side_by_side(self, parts: Sequence[Tensor]) -> Tensor:
        return parts[0] if len(parts) == 1 else self.op("Concat", *parts, axis=1)

    def sum(self, x: Tensor, axis: int = 1, keepdims: bool = True) -> Tensor:
        return self.op("ReduceSum", x, [axis], keepdims=int(keepdims))

    def refuse(self, cells: Tensor) -> None:
        """Mark the rows in which any of these cells is true: the model raises an error for them.

        The mark travels beside the numbers, where a later step could fill in or drop a NaN.
        """
        self._refusals.append(self.sum(self.cast(cells, np.float32)))

    def refuse_nan(self, x: Tensor) -> None:
        self.refuse(self.op("IsNaN", x))

    def refuse_infinity(self, x: Tensor) -> None:
        self.refuse(self.op("IsInf", x))

    def nan_where_refused(self, x: Tensor) -> Tensor:
        if not self._refusals:
            return x
        is_refused = self.op("Greater", self.op("Sum", *self._refusals), np.float32(0))
        return self.op("Where", is_refused, np.nan, x)

    def needs(self, numbers_per_row: int) -> None:
        """Declare the size of a tensor. The largest sets the number of rows in a block."""
        self.numbers_per_row = max(self.numbers_per_row, numbers_per_row)

    def only_if(
        self, condition: Tensor, build: Callable[["Graph"], Tensor], otherwise: Tensor
    ) -> Tensor:
        """The matrix of ``build``, which is computed only where the single ``condition`` holds."""
        branches: dict[str, Any] = {}
        for name in ("then_branch", "else_branch"):
            body = Graph(f"{self.new_name()}_")
            body._bytes = self._bytes
            result = build(body) if name == "then_branch" else body.op("Identity", otherwise)
            last = describe(result, float, [None, None])
            branches[name] = helper.make_graph(body.nodes, name, [], [last], body.constants)
            self._bytes = body._bytes
            self.needs(body.numbers_per_row)
        return self.op("If", condition, **branches)

    def in_blocks(
        self, x: Tensor, width: int, build: Callable[["Graph", Tensor], Tensor]
    ) -> Tensor:
        """Apply ``build``, from matrix to matrix, to a block of rows at a time.

        Its tensors then have a size that does not depend on the number of rows.
        """
        body = Graph(f"{self.new_name()}_")
        body.needs(width)
        block = body.new_name()
        first, last = (describe(end, float, [None, None]) for end in (block, build(body, block)))
        steps = helper.make_graph(body.nodes, "block", [first], [last], body.constants)

        n_rows = self.op("Shape", x, end=1)
        at_least_one = self.op("Max", n_rows, [1])
        size = self.op("Min", at_least_one, [max(_NUMBERS_AT_ONCE // body.numbers_per_row, 1)])
        n_blocks = self.op("Div", self.op("Add", at_least_one, self.op("Sub", size, [1])), size)
        n_added = self.op("Sub", self.op("Mul", n_blocks, size), n_rows)
        padded = self.op("Pad", x, self.op("Concat", [0, 0], n_added, [0], axis=0))
        blocks = self.op("Reshape", padded, self.op("Concat", n_blocks, size, [width], axis=0))
        results = self.op("Scan", blocks, body=steps, num_scan_inputs=1)
        return self.op("Slice", self.op("Flatten", results, axis=2), [0], n_rows, [0])


def element_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def describe(name: Tensor, dtype: DTypeLike, shape: Sequence[int | str | None]) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, element_type(dtype), shape)


class Part(NamedTuple):
    """A matrix of shape (n_rows, width). A table is a list of them, side by side."""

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


def check_unrounded(x: Part, step: Any) -> None:
    """For a step whose output jumps at values that the training rows had."""
    if x.rounded_by:
        raise ValueError(
            f"{type(step).__name__} cannot be exported after {x.rounded_by}: a runtime rounds "
            "that step in its own way, which can move a value into another bin or level."
        )
