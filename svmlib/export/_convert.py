"""From a fitted model to a whole ONNX model, which is tried before it is returned.

A step is exported only if its exact class has a writer. skl2onnx's converters are not used:
several agree with their step on ordinary rows, and differ on missing, zero or extreme ones.
"""

import json
from collections.abc import Callable
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from onnx import ModelProto, helper
from onnxruntime import InferenceSession
from scipy import sparse
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import check_is_fitted

from .._checks import is_lazy
from .._gram import tables
from ..estimators._base import KernelClassifier
from ._classifier import classify, outputs_of
from ._encoders import encode, impute
from ._graph import ML, ML_OPSET, OPSET, Graph, Part, Tensor, as_matrix, describe, select
from ._inputs import METADATA_KEY, Layout, layout_for, onnx_inputs
from ._kernels import check_exportable
from ._steps import WRITERS, on_numbers

_TOLERANCE = 1e-5
_ROWS_TRIED = 256  # a wrong graph shows in a few rows, and a whole training set would be slow


class Chain(NamedTuple):
    steps: list[Any]
    """The last is the classifier."""
    rule: FixedThresholdClassifier | None

    @property
    def classifier(self) -> Any:
        return self.steps[-1]

    def write(self, graph: Graph, table: list[Part]) -> list[Tensor]:
        return classify(
            graph, self.classifier, _transform(graph, self.steps[:-1], table), self.rule
        )


def to_onnx(model: Any, X_sample: Any) -> ModelProto:
    """A fitted model as an ONNX graph of standard operators.

    Parameters
    ----------
    model
        An estimator of ``svmlib``, or a scikit-learn pipeline that ends in one. Inside
        ``FixedThresholdClassifier``, its label follows the threshold. A step whose graph is not
        known to agree with it on every row is refused by name.
    X_sample
        One or more rows that the model accepts. They give the types of the inputs. The graph is
        run on the first 256, and an error is raised if it differs from the model by over 1e-5.

    Returns
    -------
    onnx.ModelProto
        Its outputs are ``label`` and ``probabilities``. ``SoftMarginSVM`` has no probabilities,
        and gives its ``decision_function`` as ``scores``.
    """
    chain = chain_of(model)
    rows = X_sample.tocsr() if sparse.issparse(X_sample) else X_sample
    if not (hasattr(rows, "shape") or isinstance(rows, list | tuple)) or is_lazy(rows):
        raise TypeError(f"X_sample must be a table of rows in memory, not {type(rows).__name__}.")
    sample = tables.take(rows, slice(_ROWS_TRIED))
    expected = getattr(model, "predict_proba", None) or model.decision_function
    # First, since the model's own errors about X are the clearest. A step may write into its input.
    values = expected(deepcopy(sample))
    exported = _assembled(chain, layout_for(first_reader(chain.steps), sample))
    _try_out(chain, exported, sample, values)
    return exported


def _assembled(chain: Chain, layout: Layout) -> ModelProto:
    prefix = "t"
    while any(each.name.startswith(prefix) for each in layout.inputs):
        prefix += "_"
    graph = Graph(prefix)
    width = layout.n_columns // len(layout.inputs)
    table = [Part(each.name, each.dtype, width) for each in layout.inputs]
    classifier, results = chain.classifier, chain.write(graph, table)
    outputs = [
        describe(graph.op("Identity", result, name=name), dtype, ["rows", *shape])
        for result, (name, dtype, shape) in zip(results, outputs_of(classifier))
    ]
    read = {name for node in graph.nodes for name in node.input}
    used = [each for each in layout.inputs if each.name in read]
    inputs = [describe(each.name, each.dtype, ["rows", width]) for each in used]
    exported = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, type(classifier).__name__, inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid(ML, ML_OPSET)],
        producer_name="svmlib",
    )
    metadata = {
        METADATA_KEY: json.dumps(layout._replace(inputs=used)),
        "classes": json.dumps(classifier.classes_.tolist(), default=str),
    }
    helper.set_model_props(exported, metadata)
    return exported


def _try_out(chain: Chain, exported: ModelProto, sample: Any, expected: np.ndarray) -> None:
    session = InferenceSession(exported.SerializeToString(), providers=["CPUExecutionProvider"])
    _, found = session.run(None, onnx_inputs(exported, sample))
    difference = np.max(np.abs(found - expected) / np.maximum(np.abs(expected), 1))
    if not difference <= _TOLERANCE:
        names = ", ".join(type(step).__name__ for step in chain.steps)
        raise ValueError(
            f"On X_sample, the exported model ({names}) differs from the fitted one by "
            f"{difference:.1e}. The usual causes are a sample in single precision, and a step "
            "that magnifies rounding errors."
        )


def chain_of(model: Any) -> Chain:
    steps, rule = steps_of(model), None
    if steps and isinstance(steps[-1], FixedThresholdClassifier):
        rule = steps.pop()
        steps += steps_of(getattr(rule, "estimator_", rule.estimator))
    if steps and hasattr(steps[-1], "fit"):
        check_is_fitted(steps[-1])
    if not steps or not isinstance(steps[-1], KernelClassifier):
        raise TypeError(
            "to_onnx takes an estimator of svmlib, or a pipeline that ends in one, not "
            f"{type(steps[-1] if steps else model).__name__}."
        )
    check_exportable(steps[-1].kernel_)
    return Chain(steps, rule)


def steps_of(model: Any) -> list[Any]:
    """The steps that do something, out of nested pipelines, searches and frozen estimators."""
    if isinstance(model, FrozenEstimator):
        return steps_of(model.estimator)
    if hasattr(model, "best_estimator_"):
        return steps_of(model.best_estimator_)
    if isinstance(model, Pipeline):
        return [inner for _, step in model.steps for inner in steps_of(step)]
    return [] if model is None or (isinstance(model, str) and model == "passthrough") else [model]


def first_reader(steps: list[Any]) -> Any:
    """The step that saw the training table. A union leaves that to its branches."""
    if not isinstance(steps[0], FeatureUnion):
        return steps[0]
    branches = [steps_of(inner) for _, inner in steps[0].transformer_list if inner != "drop"]
    return next((first_reader(branch) for branch in branches if branch), steps[0])


def _transform(graph: Graph, steps: list[Any], table: list[Part]) -> list[Part]:
    for step in steps:
        if type(step) in _ON_TABLES:
            table = _ON_TABLES[type(step)](graph, step, table)
        elif type(step) in WRITERS:
            table = on_numbers(graph, step, table)
        else:
            raise ValueError(
                f"svmlib cannot export the step {type(step).__name__}: it knows no graph that "
                "agrees with it on every row. Apply that step before the graph, and export the "
                "steps after it."
            )
    return table


def _column_transformer(graph: Graph, step: ColumnTransformer, table: list[Part]) -> list[Part]:
    result = []
    for name, inner, columns in step.transformers_:
        if inner != "drop" and (positions := _positions(step, columns)):
            result += _branch(graph, step, name, inner, select(graph, table, positions))
    return result


def _positions(step: ColumnTransformer, columns: Any) -> list[int]:
    named = {name: index for index, name in enumerate(getattr(step, "feature_names_in_", []))}
    every = np.arange(step.n_features_in_)
    if isinstance(columns, slice):  # a slice of names includes its end
        stop = named[columns.stop] + 1 if columns.stop in named else columns.stop
        return every[named.get(columns.start, columns.start) : stop : columns.step].tolist()
    keys = [named.get(key, key) for key in np.atleast_1d(columns).tolist()]
    return every[keys].tolist()


def _feature_union(graph: Graph, step: FeatureUnion, table: list[Part]) -> list[Part]:
    kept = [(name, inner) for name, inner in step.transformer_list if inner != "drop"]
    return [part for name, inner in kept for part in _branch(graph, step, name, inner, table)]


def _branch(graph: Graph, parent: Any, name: str, inner: Any, table: list[Part]) -> list[Part]:
    result = _transform(graph, steps_of(inner), table)
    if (weight := (parent.transformer_weights or {}).get(name)) is None or not result:
        return result
    x = as_matrix(graph, result, parent)
    return [x._replace(tensor=graph.op("Mul", x.tensor, x.dtype(weight)))]


def _function(graph: Graph, step: Any, table: list[Part]) -> list[Part]:
    return table if step.func is None and not step.validate else on_numbers(graph, step, table)


_ON_TABLES: dict[type, Callable[[Graph, Any, list[Part]], list[Part]]] = {
    ColumnTransformer: _column_transformer,
    FeatureUnion: _feature_union,
    SimpleImputer: impute,
    preprocessing.FunctionTransformer: _function,
    preprocessing.OneHotEncoder: encode,
    preprocessing.OrdinalEncoder: encode,
    preprocessing.TargetEncoder: encode,
}
