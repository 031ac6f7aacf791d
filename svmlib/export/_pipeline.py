"""The steps of a scikit-learn pipeline that come before the classifier.

A step is exported only if its exact class has a writer here. skl2onnx's converters are not used:
several agree with their step on ordinary rows, and differ on missing, zero or extreme ones.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from skl2onnx.sklapi import CastTransformer
from sklearn import cluster, decomposition, feature_selection, preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.random_projection import GaussianRandomProjection

from . import _bins, _columnwise, _rowwise
from ._columns import Part, as_matrix, refuse_infinity, refuse_nan, select
from ._encoders import encode, impute
from ._graph import Graph, Tensor
from ._probes import output_of, refuses


def steps_of(model: Any) -> list[Any]:
    """The steps that do something, out of nested pipelines, searches and frozen estimators."""
    if isinstance(model, FrozenEstimator):
        return steps_of(model.estimator)
    if hasattr(model, "best_estimator_"):
        return steps_of(model.best_estimator_)
    if isinstance(model, Pipeline):
        return [inner for _, step in model.steps for inner in steps_of(step)]
    return [] if model is None or (isinstance(model, str) and model == "passthrough") else [model]


def transform(graph: Graph, steps: list[Any], table: list[Part]) -> list[Part]:
    for step in steps:
        if type(step) in _ON_TABLES:
            table = _ON_TABLES[type(step)](graph, step, table)
        elif type(step) in _ON_NUMBERS:
            table = _on_numbers(graph, step, table)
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
    result = transform(graph, steps_of(inner), table)
    if (weight := (parent.transformer_weights or {}).get(name)) is None or not result:
        return result
    x = as_matrix(graph, result, parent)
    return [x._replace(tensor=graph.op("Mul", x.tensor, x.dtype(weight)))]


def _function(graph: Graph, step: Any, table: list[Part]) -> list[Part]:
    return table if step.func is None and not step.validate else _on_numbers(graph, step, table)


def _on_numbers(graph: Graph, step: Any, table: list[Part]) -> list[Part]:
    """The writer gives the formula. The step shows what it refuses, and its output's type."""
    x = as_matrix(graph, table, step)
    result = _ON_NUMBERS[type(step)](graph, step, x)
    if refuses(step, x.width, np.nan):
        refuse_nan(graph, x)
    if refuses(step, x.width, np.inf):
        refuse_infinity(graph, x)
    example = output_of(step, np.ones((1, x.width), x.dtype))
    dtype = np.float32 if example.dtype == np.float32 else np.float64
    part = Part(graph.cast(result, dtype), dtype, example.shape[1], _rounded_by(step, x))
    return [part] if part.width else []


def _rounded_by(step: Any, x: Part) -> str:
    writer = _ON_NUMBERS[type(step)]
    if writer in (_columnwise.binarize, _bins.bins):
        return ""
    is_exact = writer in _EXACT or getattr(step, "func", ...) in (None, np.abs, np.sqrt)
    return x.rounded_by if is_exact else type(step).__name__


_ON_TABLES: dict[type, Callable[[Graph, Any, list[Part]], list[Part]]] = {
    ColumnTransformer: _column_transformer,
    FeatureUnion: _feature_union,
    SimpleImputer: impute,
    preprocessing.FunctionTransformer: _function,
    preprocessing.OneHotEncoder: encode,
    preprocessing.OrdinalEncoder: encode,
    preprocessing.TargetEncoder: encode,
}
_ON_NUMBERS: dict[type, Callable[[Graph, Any, Part], Tensor]] = {
    CastTransformer: _columnwise.cast,
    GaussianRandomProjection: _rowwise.projection,
    NeighborhoodComponentsAnalysis: _rowwise.projection,
    TfidfTransformer: _rowwise.tfidf,
    cluster.KMeans: _rowwise.cluster_distances,
    cluster.MiniBatchKMeans: _rowwise.cluster_distances,
    decomposition.IncrementalPCA: _rowwise.pca,
    decomposition.KernelPCA: _rowwise.kernel_pca,
    decomposition.PCA: _rowwise.pca,
    decomposition.TruncatedSVD: _rowwise.projection,
    feature_selection.GenericUnivariateSelect: _rowwise.selection,
    feature_selection.RFE: _rowwise.selection,
    feature_selection.RFECV: _rowwise.selection,
    feature_selection.SelectFdr: _rowwise.selection,
    feature_selection.SelectFpr: _rowwise.selection,
    feature_selection.SelectFromModel: _rowwise.selection,
    feature_selection.SelectFwe: _rowwise.selection,
    feature_selection.SelectKBest: _rowwise.selection,
    feature_selection.SelectPercentile: _rowwise.selection,
    feature_selection.SequentialFeatureSelector: _rowwise.selection,
    feature_selection.VarianceThreshold: _rowwise.selection,
    preprocessing.Binarizer: _columnwise.binarize,
    preprocessing.FunctionTransformer: _columnwise.function,
    preprocessing.KBinsDiscretizer: _bins.bins,
    preprocessing.MaxAbsScaler: _columnwise.max_abs,
    preprocessing.MinMaxScaler: _columnwise.min_max,
    preprocessing.Normalizer: _rowwise.normalize,
    preprocessing.PolynomialFeatures: _rowwise.polynomial,
    preprocessing.PowerTransformer: _columnwise.power,
    preprocessing.QuantileTransformer: _bins.quantiles,
    preprocessing.RobustScaler: _columnwise.robust,
    preprocessing.StandardScaler: _columnwise.standard,
}
_EXACT = {
    _columnwise.cast,
    _columnwise.max_abs,
    _columnwise.min_max,
    _columnwise.robust,
    _columnwise.standard,
    _rowwise.polynomial,
    _rowwise.selection,
}
"""The writers that agree with their step to the last digit."""


def first_reader(steps: list[Any]) -> Any:
    """The step that saw the training table. A union leaves that to its branches."""
    if not isinstance(steps[0], FeatureUnion):
        return steps[0]
    branches = [steps_of(inner) for _, inner in steps[0].transformer_list if inner != "drop"]
    return next((first_reader(branch) for branch in branches if branch), steps[0])
