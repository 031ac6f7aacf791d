"""A fitted estimator in the graph, from its input columns to its two outputs."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._model.expansion import Expansion, expansion_of
from .._model.links import TIE, pair_indices
from .._model.regions import Regions
from ..estimators.platt import PlattSVM
from ..estimators.svm import SoftMarginSVM
from ..kernels import Kernel
from ..solvers.coupling import LEAST
from ._encoders import features, table_kernel_in, variables
from ._graph import Graph, Part, Tensor, as_matrix
from ._kernels import inner_products, kernel_values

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
    learned = table_kernel_in(model.kernel_)
    if learned is None:
        rows = as_matrix(graph, table, model, np.float64)
        is_moderate = graph.op("LessOrEqual", graph.op("Abs", rows.tensor), _LARGEST)
        graph.refuse(graph.op("Not", is_moderate))
    else:
        rows = variables(graph, model, learned, table)

    def block(body: Graph, x: Tensor) -> Tensor:
        return _decision(body, model, x if learned is None else features(body, learned, x))

    decision = graph.nan_where_refused(graph.in_blocks(rows.tensor, rows.width, block))
    is_svm, is_binary = isinstance(model, SoftMarginSVM), len(model.classes_) == 2
    for_each = graph.op("Mul", decision, [0.0, 1.0]) if is_binary else decision  # s becomes (0, s)
    if is_svm:
        values = graph.columns(decision, 0) if is_binary else decision
    else:
        values = graph.op("Softmax", for_each, axis=1)
    if rule is None:
        index = _best_class(graph, for_each, close_ties=not is_svm)
    else:
        index = _by_threshold(graph, model, rule, decision, None if is_svm else values)
    return [graph.op("Gather", _labels(model), index), values]


def _decision(graph: Graph, model: Any, x: Tensor) -> Tensor:
    """``decision_function`` of encoded rows, as a matrix."""
    n_classes, is_platt = len(model.classes_), isinstance(model, PlattSVM)
    scores = _scores(graph, expansion_of(model.svm_ if is_platt else model), x)
    if (regions := Regions.of(model)) is not None:
        scores = _with_regions(graph, regions, model.kernel_, x, scores)
    if is_platt:
        scores = graph.op("Add", graph.op("Mul", scores, model.A_), model.B_)
    if n_classes > 2 and is_platt:
        scores = _coupled(graph, scores, n_classes)
    elif n_classes > 2 and isinstance(model, SoftMarginSVM):
        scores = _votes(graph, scores, n_classes)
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


def _with_regions(
    graph: Graph, regions: Regions, kernel: Kernel, x: Tensor, smooth: Tensor
) -> Tensor:
    """As ``Regions.scores``. A region is computed only if it reaches a row of the block."""
    partition, (a, b) = regions.partition, regions.shares
    closeness = _scores(graph, partition.closeness(kernel), x)
    lag = graph.op("Sub", graph.op("ReduceMax", closeness, axes=[1]), closeness)
    weights = graph.op("Max", graph.op("Sub", 1.0, graph.op("Div", lag, partition.reach)), 0.0)
    weights = graph.op("Div", weights, graph.sum(weights))
    is_used = graph.op("Greater", graph.sum(weights, axis=0, keepdims=False), 0.0)

    def added(total: Tensor, region: int, body: Graph) -> Tensor:
        own = regions.fits[region].expansion(kernel, regions.vectors)
        scores = _scores(body, replace(own, beta=b * own.beta), x)
        return body.op("Add", total, body.op("Mul", scores, body.columns(weights, [region])))

    total = graph.op("Add", graph.op("Mul", smooth, a), (1 - a) * regions.base)
    for region in range(len(regions.fits)):
        is_near = graph.op("Gather", is_used, region)
        total = graph.only_if(is_near, partial(added, total, region), total)
    return total


def _votes(graph: Graph, scores: Tensor, n_classes: int) -> Tensor:
    first, second = pair_indices(n_classes)
    sides = np.eye(n_classes)[first] - np.eye(n_classes)[second]
    confidence = graph.op("MatMul", scores, sides)
    lost = graph.op("MatMul", graph.cast(graph.op("Less", scores, 0.0)), sides)
    won = graph.op("Sub", np.arange(float(n_classes))[::-1], lost)
    bound = graph.op("Mul", graph.op("Add", graph.op("Abs", confidence), 1.0), 3.0)
    return graph.op("Add", won, graph.op("Div", confidence, bound))


def _coupled(graph: Graph, log_odds: Tensor, n_classes: int) -> Tensor:
    """The log-probabilities of pairwise coupling, up to a constant."""
    graph.needs(n_classes * (n_classes + 1))
    first, second = pair_indices(n_classes)
    wins = graph.op("Clip", graph.op("Sigmoid", log_odds), LEAST, 1 - LEAST)
    places = np.zeros((n_classes, n_classes), dtype=int)
    places[first, second] = np.arange(len(first))
    places[second, first] = len(first) + np.arange(len(first))
    identity = np.eye(n_classes)
    both = graph.side_by_side([wins, graph.op("Sub", 1.0, wins)])
    r = graph.op("Mul", graph.columns(both, places), 1 - identity)
    diagonal = graph.op("Mul", graph.sum(graph.op("Mul", r, r)), identity)
    Q = graph.op("Sub", diagonal, graph.op("Mul", r, graph.op("Transpose", r, perm=[0, 2, 1])))
    system = graph.op("Add", graph.op("Pad", Q, [0, 0, 0, 0, 0, 1]), 1.0)  # [Q + 1 | 1]
    # ONNX has no linear solver. Q + 1 is positive definite, so Gauss–Jordan needs no pivoting.
    for j in range(n_classes):
        column = graph.op("Gather", system, [j], axis=2)
        row = graph.op("Div", graph.columns(system, [j]), graph.columns(column, [j]))
        factors = graph.op("Sub", column, identity[:, [j]])
        system = graph.op("Sub", system, graph.op("Mul", factors, row))
    p = graph.op("Gather", system, n_classes, axis=2)
    return graph.op("Log", graph.op("Max", graph.op("Div", p, graph.sum(p)), LEAST**2))


def _best_class(graph: Graph, decision: Tensor, close_ties: bool) -> Tensor:
    """Shape (n_rows,). Of tied classes, the first wins."""
    if close_ties:
        best = graph.op("GatherElements", decision, graph.op("ArgMax", decision, axis=1), axis=1)
        decision = graph.op("Min", decision, graph.op("Sub", best, TIE))
    return graph.op("ArgMax", decision, axis=1, keepdims=0)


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
