"""From a fitted model to a whole ONNX model, which is tried before it is returned."""

import json
from copy import deepcopy
from typing import Any

import numpy as np
from onnx import ModelProto, helper
from onnxruntime import InferenceSession
from scipy import sparse

from .._gram import tables
from .._lazy import is_lazy
from ._chain import Chain, chain_of
from ._classifier import outputs_of
from ._columns import Part
from ._graph import ML, ML_OPSET, OPSET, Graph, describe
from ._inputs import METADATA_KEY, Layout, layout_for, onnx_inputs
from ._pipeline import first_reader

_TOLERANCE = 1e-5
_ROWS_TRIED = 256  # a wrong graph shows in a few rows, and a whole training set would be slow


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
