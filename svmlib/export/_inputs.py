"""Which inputs a graph has, and how a table fills them."""

import json
from ast import literal_eval
from typing import Any, NamedTuple

import numpy as np
from onnx import ModelProto
from sklearn.compose import ColumnTransformer
from sklearn.utils import check_array

from .._gram import tables
from .._tables.cells import Column, Format, columns_of, has_names, is_missing, matched
from .._tables.dates import read_dates
from .._tables.levels import as_in_training
from .._tables.numbers import read_numbers
from .._tables.rules import read_values
from ..learned_kernel.encoder import Category, Encoder
from ._encoders import table_kernel_in

METADATA_KEY = "svmlib.inputs"
_OUTPUT_NAMES = ("label", "probabilities", "scores")
_DTYPES = {
    "number": np.float64,
    "float32": np.float32,
    "date": np.float64,
    "category": object,  # text, with one spelling for the codes 2 and 2.0
    "text": object,
}


class Input(NamedTuple):
    name: str
    kind: str
    """A key of ``_DTYPES``."""
    position: int | None
    """Of its column in the table. None if it is the whole table."""

    @property
    def dtype(self) -> Any:
        return _DTYPES[self.kind]


class Layout(NamedTuple):
    inputs: list[Input]
    n_columns: int
    names: list[str] | None
    """The ``repr`` of the name of each column, which tells 1 from "1"."""
    formats: list[Format] | None = None
    """How a learned kernel reads each column."""


def training_names(first_step: Any) -> list[Any] | None:
    learned = table_kernel_in(getattr(first_step, "kernel_", None))
    if learned is not None:
        return learned.encoder.names
    return list(getattr(first_step, "feature_names_in_", [])) or None


def layout_for(first_step: Any, X: Any) -> Layout:
    """One matrix if the model reads only numbers, and otherwise an input for each column."""
    learned = table_kernel_in(getattr(first_step, "kernel_", None))
    names = training_names(first_step)
    if learned is not None:
        kinds, formats = _learned_kinds(learned.encoder, X), _formats(learned.encoder)
    else:
        kinds, formats = _sample_kinds(X, names), None
    keys = None if names is None else [_key(name) for name in names]
    reads_by_name = names and (learned is not None or isinstance(first_step, ColumnTransformer))
    if not reads_by_name and set(kinds) <= {"number", "float32"}:
        kind = "number" if "number" in kinds else "float32"
        return Layout([Input("X", kind, None)], len(kinds), keys, formats)
    input_names = _input_names(names or [f"x{position}" for position in range(len(kinds))])
    inputs = list(map(Input, input_names, kinds, range(len(kinds))))
    return Layout(inputs, len(kinds), keys, formats)


def onnx_inputs(exported: ModelProto, X: Any) -> dict[str, np.ndarray]:
    """The rows of ``X`` in the form that ``InferenceSession.run`` takes.

    Parameters
    ----------
    exported
        A result of ``to_onnx``, or that result loaded from its file.
    X
        A table that the fitted model would accept.
    """
    metadata = {entry.key: entry.value for entry in exported.metadata_props}
    if METADATA_KEY not in metadata:
        raise ValueError("This ONNX model was not made by svmlib.export.to_onnx.")
    entries, n_columns, keys, formats = Layout(*json.loads(metadata[METADATA_KEY]))
    inputs = [Input(*entry) for entry in entries]
    first = inputs[0]
    if first.position is None and not has_names(X) and formats is None:
        array = check_array(X, accept_sparse=True, dtype=first.dtype, ensure_all_finite=False)
        if array.shape[1] != n_columns:
            raise ValueError(f"X has {array.shape[1]} columns, but the model has {n_columns}.")
        return {first.name: tables.dense(array)}
    table = columns_of(X)
    names = _names(keys, table) if keys and has_names(X) else None
    targets = {each.position: each for each in inputs if each.position is not None}
    targets = targets or dict.fromkeys(range(n_columns), first)
    cells = [
        _cells(column, target, formats[position] if formats else {})
        for column, (position, target) in zip(
            matched(table, names, n_columns, targets), targets.items()
        )
    ]
    if first.position is None:
        return {first.name: np.hstack(cells)}
    return {each.name: own for each, own in zip(inputs, cells)}


def _formats(encoder: Encoder) -> list[Format]:
    formats = list(encoder.formats)
    for variable in encoder.variables:
        if isinstance(variable, Category):
            levels = {"levels": variable.levels, "exact": variable.exact}
            formats[variable.column] = formats[variable.column] | levels
    return formats


def _names(keys: list[str], table: list[Column]) -> list[Any]:
    own = {_key(column.name): column.name for column in table}
    return [own.get(key, literal_eval(key) if key[0] in "'\"" else key) for key in keys]


def _cells(column: Column, target: Input, form: Format) -> np.ndarray:
    cells: Any
    if form.get("read_as") == "ignored":
        cells = np.zeros(len(column.cells)).astype(str if target.dtype is object else float)
    elif target.kind == "category":
        cells = ["<NA>" if name is None else name for name in as_in_training(column, form)]
    elif target.kind == "text":
        cells = list(map(str, column.cells))
    elif form:
        cells = read_values(column, form)
    else:
        cells = (read_dates if target.kind == "date" else read_numbers)(column, form)
    return np.array(cells, dtype=target.dtype)[:, None]


def _learned_kinds(encoder: Encoder, X: Any) -> list[str]:
    if not encoder.variables:
        return _sample_kinds(X, encoder.names)
    single = getattr(X, "dtype", None) == np.float32
    number = "float32" if single else "number"
    return [number if kind in ("number", "ignored") else kind for kind in encoder.kinds]


def _sample_kinds(X: Any, names: list[Any] | None) -> list[str]:
    if getattr(getattr(X, "dtype", None), "kind", "O") in "biuf":
        return ["float32" if X.dtype == np.float32 else "number"] * X.shape[1]
    if names is None or not has_names(X):
        return [_kind(column) for column in columns_of(X)]
    found = {column.name: _kind(column) for column in columns_of(X)}
    return [found.get(name, "text") for name in names]  # the pipeline drops any that X lacks


def _kind(column: Column) -> str:
    if column.cells.dtype.kind not in "OUS":
        is_date = column.cells.dtype.kind == "M"
        return "date" if is_date else "float32" if column.cells.dtype == np.float32 else "number"
    present = [cell for cell in column.cells if not is_missing(cell)]
    return "number" if present and all(map(_is_number, present)) else "text"


def _is_number(cell: Any) -> bool:
    return hasattr(cell, "__float__") and not isinstance(cell, str)


def _key(name: Any) -> str:
    return repr(name.item() if isinstance(name, np.generic) else name)


def _input_names(columns: list[Any]) -> list[str]:
    """Each column's own name, with underscores added if it is empty or taken."""
    own = {name for name in columns if isinstance(name, str)} - {"", *_OUTPUT_NAMES}
    taken, names = {"", *_OUTPUT_NAMES, *own}, []
    for column in columns:
        name = str(column)
        while column not in own and name in taken:
            name += "_"
        taken.add(name)
        names.append(name)
    return names
