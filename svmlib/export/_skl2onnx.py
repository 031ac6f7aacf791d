"""The estimators as converters of skl2onnx, for those who call that library themselves.

skl2onnx would join a frame's columns by position, and convert the earlier steps in its own way.
So a pipeline or a search that ends in one of our estimators becomes one operator, which we write.
"""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from onnx import helper
from skl2onnx import update_registered_converter, update_registered_parser
from skl2onnx._parse import sklearn_parsers_map
from skl2onnx.common import data_types
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from ..estimators._base import KernelClassifier
from ..estimators.auto import AutoKernelClassifier
from ..estimators.klr import KernelLogisticRegression
from ..estimators.klr_cv import KernelLogisticRegressionCV
from ..estimators.platt import PlattSVM
from ..estimators.svm import SoftMarginSVM
from ._classifier import outputs_of
from ._convert import Chain, chain_of, first_reader, steps_of
from ._graph import ML, ML_OPSET, OPSET, Graph, Part, Tensor
from ._inputs import training_names

_ALIAS = "SvmlibModel"
_TYPES = {
    "b": data_types.BooleanTensorType,
    "i": data_types.Int64TensorType,
    "f": data_types.DoubleTensorType,
    "O": data_types.StringTensorType,
}


def register_estimators() -> None:
    for estimator in (
        SoftMarginSVM,
        PlattSVM,
        KernelLogisticRegression,
        KernelLogisticRegressionCV,
        AutoKernelClassifier,
    ):
        # Only the converter of an ensemble or another wrapper goes past the parser.
        update_registered_converter(
            estimator,
            f"Svmlib{estimator.__name__}",
            lambda operator: _refuse(operator.raw_operator),
            lambda scope, operator, container: _refuse(operator.raw_operator),
            parser=_declare,
            options={"zipmap": [True, False]},  # the outputs are tensors in any case
        )
    update_registered_converter(Chain, _ALIAS, _set_shapes, _convert)
    for wrapper in (Pipeline, GridSearchCV):
        update_registered_parser(wrapper, _declare_if_ours(sklearn_parsers_map[wrapper]))


def _declare_if_ours(usual: Callable[..., list[Any]]) -> Callable[..., list[Any]]:
    def parse(scope: Any, model: Any, inputs: list[Any], custom_parsers: Any = None) -> list[Any]:
        is_ours = any(isinstance(last, KernelClassifier) for last in steps_of(model)[-1:])
        return (_declare if is_ours else usual)(scope, model, inputs, custom_parsers)

    return parse


def _declare(scope: Any, model: Any, inputs: list[Any], custom_parsers: Any = None) -> list[Any]:
    chain = chain_of(model)
    scope.add_options(id(chain.classifier), scope.get_options(model))
    scope.get_options(chain.classifier)  # raises for an option that would be ignored
    if scope.operators:  # the converter of a wrapper is at work
        _refuse(chain.classifier)
    operator = scope.declare_local_operator(_ALIAS, chain)
    operator.inputs = inputs
    for name, dtype, _ in outputs_of(chain.classifier):
        operator.outputs.append(scope.declare_local_variable(name, _TYPES[dtype.kind]()))
    return operator.outputs


def _refuse(classifier: Any) -> NoReturn:
    raise ValueError(
        f"{type(classifier).__name__} can be exported alone, at the end of a pipeline or in a "
        "search, but not inside an ensemble or another estimator."
    )


def _set_shapes(operator: Any) -> None:
    for variable, output in zip(operator.outputs, outputs_of(operator.raw_operator.classifier)):
        variable.type.shape = [None, *output.shape]


def _convert(scope: Any, operator: Any, container: Any) -> None:
    if container.target_opset < OPSET:
        raise ValueError(f"svmlib's estimators need a target_opset of at least {OPSET}.")
    graph = Graph(scope.get_unique_variable_name("svmlib") + "_")
    results = _write(graph, operator.raw_operator, list(operator.inputs))
    for result, variable in zip(results, operator.outputs):
        graph.op("Identity", result, name=variable.full_name)
    # As nodes, since skl2onnx damages an initializer that holds text.
    constants = [helper.make_node("Constant", [], [c.name], value=c) for c in graph.constants]
    for node in constants + graph.nodes:
        container.add_node(
            node.op_type,
            list(node.input),
            list(node.output),
            op_domain=node.domain,
            op_version=ML_OPSET if node.domain == ML else container.target_opset,
            name=scope.get_unique_operator_name(node.op_type),
            **{each.name: helper.get_attribute_value(each) for each in node.attribute},
        )


def _write(graph: Graph, chain: Chain, inputs: list[Any]) -> list[Tensor]:
    """Columns are matched by name. Matrices have no names, and are read by position."""
    reader = first_reader(chain.steps)
    names = [str(name) for name in training_names(reader) or ()]
    n_columns = getattr(reader, "n_features_in_", None)
    widths = [each.type.shape[1] if len(each.type.shape) == 2 else 0 for each in inputs]
    if widths == [None]:
        widths = [n_columns]
    if not all(widths):
        raise ValueError("Each input must have the shape [None, number of columns].")
    table = [_part(graph, variable, width) for variable, width in zip(inputs, widths)]
    if not names or max(widths) > 1 or len(names) == len(inputs) == 1:
        if n_columns not in (None, sum(widths)):
            raise ValueError(f"X has {sum(widths)} columns, but the model needs {n_columns}.")
        return chain.write(graph, table)
    given = {variable.raw_name: part for variable, part in zip(inputs, table)}
    absent = {name: Part(graph.new_name(), np.float64) for name in names if name not in given}
    results = chain.write(graph, [given.get(name) or absent[name] for name in names])
    read = {tensor for node in graph.nodes for tensor in node.input}
    if needed := [name for name, part in absent.items() if part.tensor in read]:
        raise ValueError(f"The inputs lack columns that the model was fitted on: {needed}.")
    return results


def _part(graph: Graph, variable: Any, width: int) -> Part:
    if isinstance(variable.type, data_types.StringTensorType):
        return Part(variable.full_name, object, width)
    dtype = np.float32 if isinstance(variable.type, data_types.FloatTensorType) else np.float64
    return Part(graph.cast(variable.full_name, dtype), dtype, width)
