"""Inner products and distances between a block of rows and the fitted vectors.

Each result has shape (n_rows, n_vectors). Wide, sparse vectors stay sparse in the file.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from .._gram import codes, tables
from .._gram.tables import Table
from ._graph import Graph, Tensor

_FAR = 1e4  # up to this |v|², the rounding error of |u|² − 2 u.v + |v|² is 1e-12


def inner_products(graph: Graph, x: Tensor, vectors: Table) -> Tensor:
    if tables.is_wide_and_sparse(vectors):
        return _over_entries(graph, x, vectors, lambda own, v: graph.op("Mul", own, v))
    return graph.op("MatMul", x, tables.dense(vectors).T)


def absolute_distances(graph: Graph, x: Tensor, vectors: Table) -> Tensor:
    return _summed_differences(graph, x, vectors, lambda step: graph.op("Abs", step))


def squared_distances(
    graph: Graph, x: Tensor, vectors: Table, factor: float, by_differences: bool = False
) -> Tensor:
    """``factor * |x − v|²``. It is one matrix product, unless that would lose digits."""
    centre = tables.centre_of(vectors)
    shifted = tables.shifted(vectors, centre)
    norms = factor * tables.squared_norms(shifted)
    if by_differences or np.abs(norms).max() > _FAR:
        sums = _summed_differences(graph, x, vectors, lambda step: graph.op("Mul", step, step))
        return graph.op("Mul", sums, factor)
    u = graph.op("Sub", x, centre)
    own_norms = graph.op("Mul", graph.sum(graph.op("Mul", u, u)), factor)
    products = inner_products(graph, u, -2 * factor * shifted)
    return graph.op("Add", graph.op("Add", products, norms), own_norms)


def with_codes(
    graph: Graph,
    x: Tensor,
    vectors: Table,
    costs: np.ndarray,
    of_numbers: Callable[[Tensor, Table], Tensor],
) -> Tensor:
    """``of_numbers`` of the first columns, plus ``Σ costs[j] [x[j] ≠ v[j]]`` over the last ones."""
    if not len(costs):
        return of_numbers(x, vectors)
    numbers, their_codes = codes.split(vectors, len(costs))
    first, last = np.split(np.arange(vectors.shape[1]), [numbers.shape[1]])
    graph.needs(their_codes.size)
    equal = graph.op("Equal", graph.op("Unsqueeze", graph.columns(x, last), [2]), their_codes.T)
    sums = graph.op("MatMul", costs, graph.cast(graph.op("Not", equal)))
    return (
        graph.op("Add", sums, of_numbers(graph.columns(x, first), numbers)) if len(first) else sums
    )


def _summed_differences(
    graph: Graph, x: Tensor, vectors: Table, size: Callable[[Tensor], Tensor]
) -> Tensor:
    """``Σ size(x[j] − v[j])``."""
    if not tables.is_wide_and_sparse(vectors):
        graph.needs(vectors.shape[0] * vectors.shape[1])
        steps = graph.op("Sub", graph.op("Unsqueeze", x, [2]), tables.dense(vectors).T)
        return graph.sum(size(steps), keepdims=False)

    def change(own: Tensor, v: np.ndarray) -> Tensor:
        return graph.op("Sub", size(graph.op("Sub", own, v)), size(own))

    # The distance to the centre, and then what each non-zero entry of a vector changes in it.
    centre = tables.centre_of(vectors)
    u = graph.op("Sub", x, centre)
    changes = _over_entries(graph, u, tables.shifted(vectors, centre), change)
    return graph.op("Add", changes, graph.sum(size(u)))


def _over_entries(
    graph: Graph, x: Tensor, vectors: Table, term: Callable[[Tensor, np.ndarray], Tensor]
) -> Tensor:
    """``Σ term(x[j], v[j])`` over the non-zero entries of each vector."""
    entries = sparse.coo_array(vectors)
    graph.needs(entries.nnz)
    terms = term(graph.columns(x, entries.col), entries.data)
    owners = graph.op("Expand", entries.row.astype(np.int32), graph.op("Shape", terms))
    shape = graph.op("Concat", graph.op("Shape", x, end=1), [vectors.shape[0]], axis=0)
    zeros = graph.op("Expand", 0.0, shape)
    return graph.op("ScatterElements", zeros, owners, terms, axis=1, reduction="add")
