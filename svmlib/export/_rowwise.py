"""Steps that combine the numbers of a row: norms, products, projections and distances."""

from functools import partial, reduce
from typing import Any

import numpy as np
from sklearn import decomposition, preprocessing
from sklearn.feature_extraction.text import TfidfTransformer

from .._gram import tables
from ._columns import Part, refuse_infinity, refuse_nan
from ._distances import inner_products, squared_distances
from ._graph import Graph, Tensor


def selection(graph: Graph, step: Any, x: Part) -> Tensor:
    return graph.columns(x.tensor, step.get_support(indices=True))


def polynomial(graph: Graph, step: preprocessing.PolynomialFeatures, x: Part) -> Tensor:
    with_one = graph.op("Pad", x.tensor, [0, 0, 0, 1], x.dtype(1))
    degrees = step.powers_.sum(axis=1)
    powers = np.column_stack([step.powers_, max(degrees.max(), 1) - degrees])
    positions = np.array([np.repeat(np.arange(x.width + 1), row) for row in powers])
    # From the last factor to the first, which rounds as scikit-learn does.
    factors = [graph.columns(with_one, own) for own in positions.T[::-1]]
    return reduce(partial(graph.op, "Mul"), factors)


def normalize(graph: Graph, step: preprocessing.Normalizer, x: Part) -> Tensor:
    return _normalized(graph, x, step.norm)


def tfidf(graph: Graph, step: TfidfTransformer, x: Part) -> Tensor:
    counts = graph.cast(x.tensor)
    if step.sublinear_tf:
        damped = graph.op("Add", graph.op("Log", counts), 1.0)
        counts = graph.op("Where", graph.op("Equal", counts, 0.0), 0.0, damped)
    if step.use_idf:
        counts = graph.op("Mul", counts, step.idf_.astype(float))
    if step.norm is None:
        return counts
    weighted = Part(counts, np.float64, x.width)
    refuse_nan(graph, weighted)
    return _normalized(graph, weighted, step.norm, least=np.finfo(float).tiny)


def projection(graph: Graph, step: Any, x: Part) -> Tensor:
    return graph.op("MatMul", graph.cast(x.tensor), step.components_.T.astype(float))


def pca(graph: Graph, step: Any, x: Part) -> Tensor:
    axes = step.components_.T.astype(float)
    if step.whiten:
        spreads = np.sqrt(step.explained_variance_)
        axes = axes / np.maximum(spreads, np.finfo(spreads.dtype).eps)
    centred = graph.op("Sub", graph.cast(x.tensor), step.mean_.astype(float).ravel())
    return graph.op("MatMul", centred, axes)


def cluster_distances(graph: Graph, step: Any, x: Part) -> Tensor:
    centres = step.cluster_centers_.astype(float)

    def block(body: Graph, rows: Tensor) -> Tensor:
        return body.op("Sqrt", squared_distances(body, rows, centres, 1.0, by_differences=True))

    return graph.in_blocks(graph.cast(x.tensor), x.width, block)


def kernel_pca(graph: Graph, step: decomposition.KernelPCA, x: Part) -> Tensor:
    roots = np.sqrt(step.eigenvalues_.astype(float))
    axes = step.eigenvectors_ / np.where(roots == 0, np.inf, roots)
    means = step._centerer.K_fit_rows_.astype(float)

    def block(body: Graph, rows: Tensor) -> Tensor:
        body.needs(len(means))
        K = body.op("Sub", _kernel(body, step, Part(rows, np.float64, x.width)), means)
        centred = body.op("Sub", K, body.op("Div", body.sum(K), float(len(means))))
        return body.op("MatMul", centred, axes)

    result = Part(graph.in_blocks(graph.cast(x.tensor), x.width, block), np.float64)
    refuse_nan(graph, result)  # the step refuses a kernel value that is not finite
    refuse_infinity(graph, result)
    return result.tensor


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
