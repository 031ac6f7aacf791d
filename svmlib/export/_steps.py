"""The steps of a pipeline that go from numbers to numbers, with a writer for each.

What a step refuses, and the type of its output, are found by running it: they depend on its
options, its output container and the version of scikit-learn.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
from skl2onnx.sklapi import CastTransformer
from sklearn import cluster, decomposition, feature_selection, preprocessing
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.random_projection import GaussianRandomProjection

from .._gram import tables
from ._graph import Graph, Part, Tensor, as_matrix, check_unrounded
from ._kernels import inner_products, squared_distances

_SMALL = 1e-5  # below it, two terms of a series keep more digits than adding 1 does


def on_numbers(graph: Graph, step: Any, table: list[Part]) -> list[Part]:
    """The writer gives the formula. The step shows what it refuses, and its output's type."""
    x = as_matrix(graph, table, step)
    result = WRITERS[type(step)](graph, step, x)
    if _refuses(step, x.width, np.nan):
        graph.refuse_nan(x.tensor)
    if _refuses(step, x.width, np.inf):
        graph.refuse_infinity(x.tensor)
    example = _output_of(step, np.ones((1, x.width), x.dtype))
    dtype = np.float32 if example.dtype == np.float32 else np.float64
    part = Part(graph.cast(result, dtype), dtype, example.shape[1], _rounded_by(step, x))
    return [part] if part.width else []


def _rounded_by(step: Any, x: Part) -> str:
    writer = WRITERS[type(step)]
    if writer in (_binarize, _bins):
        return ""
    is_exact = writer in _EXACT or getattr(step, "func", ...) in (None, np.abs, np.sqrt)
    return x.rounded_by if is_exact else type(step).__name__


def _standard(graph: Graph, step: preprocessing.StandardScaler, x: Part) -> Tensor:
    if step.with_mean:
        x = _in_place(graph, "Sub", x, step.mean_.astype(x.dtype))
    if step.with_std:
        x = _in_place(graph, "Div", x, step.scale_.astype(x.dtype))
    return x.tensor


def _robust(graph: Graph, step: preprocessing.RobustScaler, x: Part) -> Tensor:
    if step.with_centering:
        x = _in_place(graph, "Sub", x, step.center_)
    if step.with_scaling:
        x = _in_place(graph, "Div", x, step.scale_)
    return x.tensor


def _min_max(graph: Graph, step: preprocessing.MinMaxScaler, x: Part) -> Tensor:
    x = _in_place(graph, "Add", _in_place(graph, "Mul", x, step.scale_), step.min_)
    return _clipped(graph, x, *step.feature_range) if step.clip else x.tensor


def _max_abs(graph: Graph, step: preprocessing.MaxAbsScaler, x: Part) -> Tensor:
    x = _in_place(graph, "Div", x, step.scale_)
    clips = getattr(step, "clip", False)  # from scikit-learn 1.8
    return _clipped(graph, x, -1, 1) if clips else x.tensor


def _binarize(graph: Graph, step: preprocessing.Binarizer, x: Part) -> Tensor:
    common = np.result_type(x.dtype, step.threshold).type
    return graph.op("Greater", graph.cast(x.tensor, common), common(step.threshold))


def _cast(graph: Graph, step: Any, x: Part) -> Tensor:
    return graph.cast(x.tensor, step.dtype)


def _power(graph: Graph, step: preprocessing.PowerTransformer, x: Part) -> Tensor:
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
    graph.refuse_infinity(x.tensor)
    return _standard(graph, step._scaler, x)


def _function(graph: Graph, step: preprocessing.FunctionTransformer, x: Part) -> Tensor:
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


def _bins(graph: Graph, step: preprocessing.KBinsDiscretizer, x: Part) -> Tensor:
    check_unrounded(x, step)
    own = graph.cast(graph.cast(x.tensor, step.dtype or x.dtype))
    graph.refuse_infinity(own)  # too large for the step's dtype
    index = _n_at_most(graph, own, [edges[1:-1] for edges in step.bin_edges_])
    if step.encode == "ordinal":
        return index
    repeated = graph.columns(index, np.repeat(np.arange(x.width), step.n_bins_))
    return graph.op("Equal", repeated, np.concatenate([np.arange(n) for n in step.n_bins_]))


def _quantiles(graph: Graph, step: preprocessing.QuantileTransformer, x: Part) -> Tensor:
    knots, shares = step.quantiles_.astype(float), step.references_[:, None]
    if step.output_distribution != "uniform" or np.isnan(knots).any():
        raise ValueError(
            "QuantileTransformer can be exported only with a uniform output_distribution, and "
            "without a column that was empty in training."
        )
    gaps = np.diff(knots, axis=0)
    if not gaps.all():  # the output jumps at a repeated quantile
        check_unrounded(x, step)
    own = graph.cast(x.tensor)
    count = _n_at_most(graph, own, list(knots.T))
    last = graph.op("Max", graph.op("Sub", count, 1), 0)

    def at_last_knot(table: np.ndarray) -> Tensor:
        return graph.op("GatherElements", np.broadcast_to(table, knots.shape), last, axis=0)

    slopes = np.diff(shares, axis=0) / np.where(gaps == 0, np.inf, gaps)
    beyond = graph.op("Sub", own, at_last_knot(knots))
    rise = graph.op("Mul", beyond, at_last_knot(np.vstack([slopes, np.zeros(x.width)])))
    result = graph.op("Add", at_last_knot(shares), rise)
    on_knot = at_last_knot(_output_of(step, knots))
    result = graph.op("Where", graph.op("Equal", beyond, 0.0), on_knot, result)
    return graph.op("Where", graph.op("Less", beyond, 0.0), 0.0, result)


def _n_at_most(graph: Graph, x: Tensor, edges: Sequence[np.ndarray]) -> Tensor:
    """How many of its column's edges are at most each number, by bisection."""
    n_halvings = max(map(len, edges)).bit_length()
    table = np.full((2**n_halvings, len(edges)), np.nan)  # NaN is at most no number
    for column, own in zip(table.T, edges):
        column[1 : len(own) + 1] = own
    padded, count = graph.constant(table), graph.op("Expand", 0, graph.op("Shape", x))
    for halving in reversed(range(n_halvings)):
        trial = graph.op("Add", count, 2**halving)
        edge = graph.op("GatherElements", padded, trial, axis=0)
        count = graph.op("Where", graph.op("LessOrEqual", edge, x), trial, count)
    return count


def _selection(graph: Graph, step: Any, x: Part) -> Tensor:
    return graph.columns(x.tensor, step.get_support(indices=True))


def _polynomial(graph: Graph, step: preprocessing.PolynomialFeatures, x: Part) -> Tensor:
    with_one = graph.op("Pad", x.tensor, [0, 0, 0, 1], x.dtype(1))
    degrees = step.powers_.sum(axis=1)
    powers = np.column_stack([step.powers_, max(degrees.max(), 1) - degrees])
    positions = np.array([np.repeat(np.arange(x.width + 1), row) for row in powers])
    # From the last factor to the first, which rounds as scikit-learn does.
    factors = [graph.columns(with_one, own) for own in positions.T[::-1]]
    return reduce(partial(graph.op, "Mul"), factors)


def _normalize(graph: Graph, step: preprocessing.Normalizer, x: Part) -> Tensor:
    return _normalized(graph, x, step.norm)


def _tfidf(graph: Graph, step: TfidfTransformer, x: Part) -> Tensor:
    counts = graph.cast(x.tensor)
    if step.sublinear_tf:
        damped = graph.op("Add", graph.op("Log", counts), 1.0)
        counts = graph.op("Where", graph.op("Equal", counts, 0.0), 0.0, damped)
    if step.use_idf:
        counts = graph.op("Mul", counts, step.idf_.astype(float))
    if step.norm is None:
        return counts
    graph.refuse_nan(counts)
    return _normalized(graph, Part(counts, np.float64), step.norm, least=np.finfo(float).tiny)


def _projection(graph: Graph, step: Any, x: Part) -> Tensor:
    return graph.op("MatMul", graph.cast(x.tensor), step.components_.T.astype(float))


def _pca(graph: Graph, step: Any, x: Part) -> Tensor:
    axes = step.components_.T.astype(float)
    if step.whiten:
        spreads = np.sqrt(step.explained_variance_)
        axes = axes / np.maximum(spreads, np.finfo(spreads.dtype).eps)
    centred = graph.op("Sub", graph.cast(x.tensor), step.mean_.astype(float).ravel())
    return graph.op("MatMul", centred, axes)


def _cluster_distances(graph: Graph, step: Any, x: Part) -> Tensor:
    centres = step.cluster_centers_.astype(float)

    def block(body: Graph, rows: Tensor) -> Tensor:
        return body.op("Sqrt", squared_distances(body, rows, centres, 1.0, by_differences=True))

    return graph.in_blocks(graph.cast(x.tensor), x.width, block)


def _kernel_pca(graph: Graph, step: decomposition.KernelPCA, x: Part) -> Tensor:
    roots = np.sqrt(step.eigenvalues_.astype(float))
    axes = step.eigenvectors_ / np.where(roots == 0, np.inf, roots)
    means = step._centerer.K_fit_rows_.astype(float)

    def block(body: Graph, rows: Tensor) -> Tensor:
        body.needs(len(means))
        K = body.op("Sub", _kernel(body, step, Part(rows, np.float64, x.width)), means)
        centred = body.op("Sub", K, body.op("Div", body.sum(K), float(len(means))))
        return body.op("MatMul", centred, axes)

    result = graph.in_blocks(graph.cast(x.tensor), x.width, block)
    graph.refuse_nan(result)  # the step refuses a kernel value that is not finite
    graph.refuse_infinity(result)
    return result


def _kernel(graph: Graph, step: decomposition.KernelPCA, x: Part) -> Tensor:
    vectors, gamma = tables.canonical(step.X_fit_.astype(float)), float(step.gamma_)
    if step.kernel == "linear":
        return inner_products(graph, x.tensor, vectors)
    if step.kernel == "cosine":
        return inner_products(graph, _normalized(graph, x, "l2"), preprocessing.normalize(vectors))
    if step.kernel == "rbf":
        return graph.op("Exp", squared_distances(graph, x.tensor, vectors, -gamma))
    if step.kernel not in ("poly", "sigmoid"):
        raise ValueError(f"KernelPCA cannot be exported with the kernel {step.kernel!r}.")
    shifted = graph.op("Add", inner_products(graph, x.tensor, gamma * vectors), float(step.coef0))
    if step.kernel == "poly":
        return graph.op("Pow", shifted, float(step.degree))
    return graph.op("Tanh", shifted)


def _normalized(graph: Graph, x: Part, norm: str, least: Any = None) -> Tensor:
    """A row whose norm is below ``least``, by default nearly zero, stays as it is."""
    sizes = graph.op("Abs", x.tensor)
    if norm == "max":
        norms = graph.op("GatherElements", sizes, graph.op("ArgMax", sizes, axis=1), axis=1)
    elif norm == "l1":
        norms = graph.sum(sizes)
    else:
        norms = graph.op("Sqrt", graph.sum(graph.op("Mul", sizes, sizes)))
    is_zero = graph.op("Less", norms, x.dtype(least or 10 * np.finfo(x.dtype).eps))
    return graph.op("Div", x.tensor, graph.op("Where", is_zero, x.dtype(1), norms))


def _output_of(step: Any, rows: np.ndarray) -> np.ndarray:
    rows = rows.copy()  # a step may write into its input
    if hasattr(step, "feature_names_in_"):  # some check a frame less than an array
        rows = pd.DataFrame(rows, columns=step.feature_names_in_)
    with warnings.catch_warnings(action="ignore"):
        return np.asarray(tables.dense(step.transform(rows)))


def _refuses(step: Any, width: int, value: float) -> bool:
    try:
        _output_of(step, np.full((1, width), value))
    except ValueError:
        return True
    return False


WRITERS: dict[type, Callable[[Graph, Any, Part], Tensor]] = {
    CastTransformer: _cast,
    GaussianRandomProjection: _projection,
    NeighborhoodComponentsAnalysis: _projection,
    TfidfTransformer: _tfidf,
    cluster.KMeans: _cluster_distances,
    cluster.MiniBatchKMeans: _cluster_distances,
    decomposition.IncrementalPCA: _pca,
    decomposition.KernelPCA: _kernel_pca,
    decomposition.PCA: _pca,
    decomposition.TruncatedSVD: _projection,
    feature_selection.GenericUnivariateSelect: _selection,
    feature_selection.RFE: _selection,
    feature_selection.RFECV: _selection,
    feature_selection.SelectFdr: _selection,
    feature_selection.SelectFpr: _selection,
    feature_selection.SelectFromModel: _selection,
    feature_selection.SelectFwe: _selection,
    feature_selection.SelectKBest: _selection,
    feature_selection.SelectPercentile: _selection,
    feature_selection.SequentialFeatureSelector: _selection,
    feature_selection.VarianceThreshold: _selection,
    preprocessing.Binarizer: _binarize,
    preprocessing.FunctionTransformer: _function,
    preprocessing.KBinsDiscretizer: _bins,
    preprocessing.MaxAbsScaler: _max_abs,
    preprocessing.MinMaxScaler: _min_max,
    preprocessing.Normalizer: _normalize,
    preprocessing.PolynomialFeatures: _polynomial,
    preprocessing.PowerTransformer: _power,
    preprocessing.QuantileTransformer: _quantiles,
    preprocessing.RobustScaler: _robust,
    preprocessing.StandardScaler: _standard,
}


_EXACT = {_cast, _max_abs, _min_max, _robust, _standard, _polynomial, _selection}
"""The writers that agree with their step to the last digit."""
