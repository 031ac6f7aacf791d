"""Steps that turn each number into another: scalers, powers and NumPy's functions."""

from typing import Any

import numpy as np
from sklearn import preprocessing

from ._columns import Part, refuse_infinity
from ._graph import Graph, Tensor

_SMALL = 1e-5  # below it, two terms of a series keep more digits than adding 1 does


def standard(graph: Graph, step: preprocessing.StandardScaler, x: Part) -> Tensor:
    if step.with_mean:
        x = _in_place(graph, "Sub", x, step.mean_.astype(x.dtype))
    if step.with_std:
        x = _in_place(graph, "Div", x, step.scale_.astype(x.dtype))
    return x.tensor


def robust(graph: Graph, step: preprocessing.RobustScaler, x: Part) -> Tensor:
    if step.with_centering:
        x = _in_place(graph, "Sub", x, step.center_)
    if step.with_scaling:
        x = _in_place(graph, "Div", x, step.scale_)
    return x.tensor


def min_max(graph: Graph, step: preprocessing.MinMaxScaler, x: Part) -> Tensor:
    x = _in_place(graph, "Add", _in_place(graph, "Mul", x, step.scale_), step.min_)
    return _clipped(graph, x, *step.feature_range) if step.clip else x.tensor


def max_abs(graph: Graph, step: preprocessing.MaxAbsScaler, x: Part) -> Tensor:
    x = _in_place(graph, "Div", x, step.scale_)
    clips = getattr(step, "clip", False)  # from scikit-learn 1.8
    return _clipped(graph, x, -1, 1) if clips else x.tensor


def binarize(graph: Graph, step: preprocessing.Binarizer, x: Part) -> Tensor:
    common = np.result_type(x.dtype, step.threshold).type
    return graph.op("Greater", graph.cast(x.tensor, common), common(step.threshold))


def cast(graph: Graph, step: Any, x: Part) -> Tensor:
    return graph.cast(x.tensor, step.dtype)


def power(graph: Graph, step: preprocessing.PowerTransformer, x: Part) -> Tensor:
    own, lambdas = graph.cast(x.tensor), step.lambdas_.astype(float)
    if step.method == "box-cox":
        graph.refuse(graph.op("LessOrEqual", own, 0.0))
        result = _box_cox(graph, graph.op("Log", own), lambdas)
    else:
        logs = _log1p(graph, graph.op("Abs", own))
        negative = graph.op("Neg", _box_cox(graph, logs, 2 - lambdas))
        is_negative = graph.op("Less", own, 0.0)
        result = graph.op("Where", is_negative, negative, _box_cox(graph, logs, lambdas))
    x = x._replace(tensor=graph.cast(result, x.dtype))
    if not step.standardize:
        return x.tensor
    refuse_infinity(graph, x)
    return standard(graph, step._scaler, x)


def function(graph: Graph, step: preprocessing.FunctionTransformer, x: Part) -> Tensor:
    operators = {None: "Identity", np.abs: "Abs", np.exp: "Exp", np.log: "Log", np.sqrt: "Sqrt"}
    if step.func is np.log1p and not step.kw_args:
        return _log1p(graph, graph.cast(x.tensor))
    if step.func not in list(operators) or step.kw_args:
        raise ValueError(
            f"{step!r} cannot be exported: it is Python code, which ONNX cannot run. The functions "
            "that can are NumPy's abs, exp, log, log1p and sqrt, without kw_args."
        )
    return graph.op(operators[step.func], graph.cast(x.tensor))


def _in_place(graph: Graph, operator: str, x: Part, operand: np.ndarray) -> Part:
    """Rounded as NumPy rounds ``x -= operand``, so that a value on a bin's edge stays on it."""
    result = graph.op(operator, graph.cast(x.tensor), operand.astype(float))
    return x._replace(tensor=graph.cast(result, x.dtype))


def _clipped(graph: Graph, x: Part, low: float, high: float) -> Tensor:
    """ONNX does not say what Clip makes of NaN."""
    inside = graph.op("Clip", x.tensor, x.dtype(low), x.dtype(high))
    return graph.op("Where", graph.op("IsNaN", x.tensor), x.tensor, inside)


def _box_cox(graph: Graph, logs: Tensor, lambdas: np.ndarray) -> Tensor:
    """``(exp(λ logs) − 1) / λ``, which tends to ``logs`` as λ tends to 0."""
    t = graph.op("Mul", logs, lambdas)
    series = graph.op("Mul", logs, graph.op("Add", graph.op("Mul", t, 0.5), 1.0))
    direct = graph.op("Div", graph.op("Sub", graph.op("Exp", t), 1.0), lambdas)
    return graph.op("Where", graph.op("Less", graph.op("Abs", t), _SMALL), series, direct)


def _log1p(graph: Graph, x: Tensor) -> Tensor:
    series = graph.op("Mul", x, graph.op("Add", graph.op("Mul", x, -0.5), 1.0))
    direct = graph.op("Log", graph.op("Add", x, 1.0))
    return graph.op("Where", graph.op("Less", graph.op("Abs", x), _SMALL), series, direct)
