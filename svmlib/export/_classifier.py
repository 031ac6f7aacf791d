"""A fitted estimator in the graph, from its input columns to its two outputs."""

from typing import Any, NamedTuple

import numpy as np

from .._data.encoder import Encoder
from .._data.variables import Category
from .._model.expansion import Expansion, expansion_of
from .._model.links import pair_indices
from ..estimators.platt import PlattSVM
from ..estimators.svm import SoftMarginSVM
from . import _links, _table
from ._columns import Part, as_matrix, each_column, refuse_infinity, select, with_levels
from ._distances import inner_products
from ._graph import Graph, Tensor
from ._kernels import kernel_values

_LARGEST = 1e100  # the limit of tables.is_moderate


class Output(NamedTuple):
    name: str
    dtype: np.dtype
    shape: tuple[int, ...]
    """Of one row."""


def outputs_of(model: Any) -> list[Output]:
    label, n_classes = Output("label", _labels(model).dtype, ()), len(model.classes_)
    if isinstance(model, SoftMarginSVM):
        return [label, Output("scores", np.dtype(float), () if n_classes == 2 else (n_classes,))]
    return [label, Output("probabilities", np.dtype(float), (n_classes,))]


def classify(graph: Graph, model: Any, table: list[Part], rule: Any = None) -> list[Tensor]:
    """The tensors that ``outputs_of`` describes. ``rule`` is a ``FixedThresholdClassifier``."""
    learned = _table.table_kernel_in(model.kernel_)
    if learned is None:
        rows = as_matrix(graph, table, model, np.float64)
        is_moderate = graph.op("LessOrEqual", graph.op("Abs", rows.tensor), _LARGEST)
        graph.refuse(graph.op("Not", is_moderate))
    else:
        rows = _table.variables(graph, learned, _checked(graph, model, learned.encoder, table))

    def block(body: Graph, x: Tensor) -> Tensor:
        return _decision(body, model, x if learned is None else _table.features(body, learned, x))

    decision = graph.nan_where_refused(graph.in_blocks(rows.tensor, rows.width, block))
    is_svm, is_binary = isinstance(model, SoftMarginSVM), len(model.classes_) == 2
    for_each = _links.for_both_classes(graph, decision) if is_binary else decision
    if is_svm:
        values = graph.columns(decision, 0) if is_binary else decision
    else:
        values = graph.op("Softmax", for_each, axis=1)
    if rule is None:
        index = _links.best_class(graph, for_each, close_ties=not is_svm)
    else:
        index = _by_threshold(graph, model, rule, decision, None if is_svm else values)
    return [graph.op("Gather", _labels(model), index), values]


def _checked(graph: Graph, model: Any, encoder: Encoder, table: list[Part]) -> list[Part]:
    """The columns for a learned kernel, which refuses infinity in the numbers that it uses."""
    numbers = [index for index, kind in enumerate(encoder.kinds) if kind in ("number", "date")]
    if numbers:
        refuse_infinity(graph, as_matrix(graph, select(graph, table, numbers), model))
    columns = each_column(graph, table)
    for each in encoder.variables:
        if isinstance(each, Category):
            levels = [level or "" for level in each.levels]  # to the model, "" is missing
            columns[each.column] = with_levels(graph, columns[each.column], levels)
    return columns


def _by_threshold(
    graph: Graph, model: Any, rule: Any, decision: Tensor, probabilities: Tensor | None
) -> Tensor:
    """The index of ``pos_label`` where its response reaches the threshold, else the other."""
    classes = model.classes_.tolist()
    if len(classes) != 2:
        raise ValueError(f"A threshold needs two classes, but the model has {len(classes)}.")
    positive = 1 if rule.pos_label is None else classes.index(rule.pos_label)
    if probabilities is None or rule.response_method == "decision_function":
        response, usual = graph.op("Mul", graph.columns(decision, 0), 2.0 * positive - 1), 0.0
    else:
        response, usual = graph.columns(probabilities, positive), 0.5
    threshold = usual if rule.threshold == "auto" else float(rule.threshold)
    return graph.op(
        "Where", graph.op("GreaterOrEqual", response, threshold), positive, 1 - positive
    )


def _labels(model: Any) -> np.ndarray:
    classes = model.classes_
    plain = np.array(classes.tolist()) if classes.dtype == object else classes
    dtype = {"b": bool, "i": np.int64, "u": np.int64, "f": np.float64}.get(plain.dtype.kind)
    return plain.astype(dtype) if dtype else plain.astype(str).astype(object)


def _decision(graph: Graph, model: Any, x: Tensor) -> Tensor:
    """``decision_function`` of encoded rows, as a matrix."""
    n_classes, is_platt = len(model.classes_), isinstance(model, PlattSVM)
    scores = _scores(graph, expansion_of(model.svm_ if is_platt else model), x)
    if is_platt:
        scores = graph.op("Add", graph.op("Mul", scores, model.A_), model.B_)
    if n_classes > 2 and is_platt:
        scores = _links.coupled(graph, scores, n_classes)
    elif n_classes > 2 and isinstance(model, SoftMarginSVM):
        scores = _links.votes(graph, scores, n_classes)
    return scores


def _scores(graph: Graph, expansion: Expansion, x: Tensor) -> Tensor:
    graph.needs(2 * len(expansion.bias))
    if expansion.coef is not None:
        return graph.op("Add", inner_products(graph, x, expansion.coef), expansion.bias)
    K = kernel_values(graph, expansion.kernel, x, expansion.vectors)
    if expansion.n_support is None or len(expansion.n_support) == 2:
        return graph.op("Add", graph.op("MatMul", K, expansion.beta.T), expansion.bias)
    # The vectors of a class hold one row of β for each other class.
    ends = np.cumsum(expansion.n_support).tolist()
    shares = graph.side_by_side(
        [
            graph.op("MatMul", graph.op("Slice", K, [a], [b], [1]), expansion.beta[:, a:b].T)
            for a, b in zip([0, *ends], ends)
        ]
    )
    (first, second), n_others = pair_indices(len(ends)), len(ends) - 1
    of_first = graph.columns(shares, first * n_others + second - 1)
    of_second = graph.columns(shares, second * n_others + first)
    return graph.op("Add", graph.op("Add", of_first, of_second), expansion.bias)
