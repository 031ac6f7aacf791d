"""The kernel between a block of rows and the fitted vectors, by a walk over the kernel object.

Each result has shape (n_rows, n_vectors). Wide, sparse vectors stay sparse in the file.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from .. import kernels
from .._gram import tables
from .._gram.distance import split_codes
from .._gram.tables import Table
from ..learned_kernel.kernel import TableKernel
from ._graph import Graph, Tensor

_FAR = 1e4  # up to this |v|², the rounding error of |u|² − 2 u.v + |v|² is 1e-12


def kernel_values(graph: Graph, kernel: Any, x: Tensor, vectors: Table) -> Tensor:
    """``x`` holds encoded rows."""
    graph.needs(max(vectors.shape))
    return _WRITERS[type(kernel)](graph, kernel, x, vectors)


def check_exportable(kernel: kernels.Kernel) -> None:
    if kernel.is_pairwise:
        raise ValueError(
            "A model with a precomputed kernel cannot be exported: it holds neither the training "
            "rows nor the formula of the kernel. Fit it with a kernel from svmlib.kernels."
        )
    if type(kernel) not in _WRITERS:  # a subclass may compute something else
        is_function = isinstance(kernel, kernels.Function)
        what = "A callable kernel" if is_function else f"The kernel {type(kernel).__name__}"
        raise ValueError(
            f"{what} cannot be exported: it is Python code, which ONNX cannot run. Build the "
            "kernel from the objects in svmlib.kernels, which can be scaled and added."
        )
    for part in kernel.get_params(deep=False).values():
        if isinstance(part, kernels.Kernel):
            check_exportable(part)


def _linear(graph: Graph, kernel: kernels.Linear, x: Tensor, vectors: Table) -> Tensor:
    return inner_products(graph, x, vectors)


def _polynomial(graph: Graph, kernel: kernels.Polynomial, x: Tensor, vectors: Table) -> Tensor:
    products = inner_products(graph, x, float(kernel.gamma) * vectors)
    return graph.op("Pow", graph.op("Add", products, float(kernel.coef0)), float(kernel.degree))


def _gaussian(graph: Graph, kernel: kernels.Gaussian, x: Tensor, vectors: Table) -> Tensor:
    return graph.op("Exp", squared_distances(graph, x, vectors, -float(kernel.gamma)))


def _laplacian(graph: Graph, kernel: kernels.Laplacian, x: Tensor, vectors: Table) -> Tensor:
    factor = -float(kernel.gamma)

    def of_numbers(own: Tensor, numbers: Table) -> Tensor:
        distances = _summed_differences(graph, own, numbers, lambda step: graph.op("Abs", step))
        return graph.op("Mul", distances, factor)

    costs = factor * np.asarray(kernel.code_distances, dtype=float)
    return graph.op("Exp", _with_codes(graph, x, vectors, costs, of_numbers))


def _matern(graph: Graph, kernel: kernels.Matern, x: Tensor, vectors: Table) -> Tensor:
    # For nu = 0.5 the root would turn an error of 1e-16 at equal points into one of 1e-8.
    rate, by_differences = float(4 * kernel.nu * kernel.gamma), kernel.nu == 0.5

    def of_numbers(own: Tensor, numbers: Table) -> Tensor:
        return squared_distances(graph, own, numbers, rate, by_differences)

    costs = rate * np.asarray(kernel.code_distances, dtype=float) ** 2
    squared = graph.op("Abs", _with_codes(graph, x, vectors, costs, of_numbers))
    t = graph.op("Sqrt", squared)
    decay = graph.op("Exp", graph.op("Neg", t))
    if kernel.nu == 0.5:
        return decay
    factor = graph.op("Add", t, 1.0)
    if kernel.nu == 2.5:
        factor = graph.op("Add", factor, graph.op("Mul", squared, 1 / 3))
    return graph.op("Mul", factor, decay)


def _scaled(graph: Graph, kernel: kernels.Scaled, x: Tensor, vectors: Table) -> Tensor:
    # onnxruntime would round a single factor beside a matrix product to single precision.
    factors = np.full(vectors.shape[0], float(kernel.scale))
    return graph.op("Mul", kernel_values(graph, kernel.kernel, x, vectors), factors)


def _sum(graph: Graph, kernel: kernels.Sum, x: Tensor, vectors: Table) -> Tensor:
    parts = [kernel_values(graph, part, x, vectors) for part in (kernel.first, kernel.second)]
    return graph.op("Add", *parts)


def _widths(graph: Graph, kernel: kernels.Widths, x: Tensor, vectors: Table) -> Tensor:
    divided = graph.op("Div", x, np.asarray(kernel.widths, dtype=float))
    return kernel_values(graph, kernel.kernel, divided, kernel.transform(vectors))


def _on_columns(graph: Graph, kernel: kernels.OnColumns, x: Tensor, vectors: Table) -> Tensor:
    chosen = graph.columns(x, kernel.columns)
    return kernel_values(graph, kernel.kernel, chosen, kernel.transform(vectors))


def _table(graph: Graph, kernel: TableKernel, x: Tensor, vectors: Table) -> Tensor:
    return kernel_values(graph, kernel.kernel, x, vectors)


_WRITERS: dict[type, Callable[[Graph, Any, Tensor, Table], Tensor]] = {
    kernels.Linear: _linear,
    kernels.Polynomial: _polynomial,
    kernels.Gaussian: _gaussian,
    kernels.Laplacian: _laplacian,
    kernels.Matern: _matern,
    kernels.Scaled: _scaled,
    kernels.Sum: _sum,
    kernels.Widths: _widths,
    kernels.OnColumns: _on_columns,
    TableKernel: _table,
}


def inner_products(graph: Graph, x: Tensor, vectors: Table) -> Tensor:
    if tables.is_wide_and_sparse(vectors):
        return _over_entries(graph, x, vectors, lambda own, v: graph.op("Mul", own, v))
    return graph.op("MatMul", x, tables.dense(vectors).T)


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


def _with_codes(
    graph: Graph,
    x: Tensor,
    vectors: Table,
    costs: np.ndarray,
    of_numbers: Callable[[Tensor, Table], Tensor],
) -> Tensor:
    """``of_numbers`` of the first columns, plus ``Σ costs[j] [x[j] ≠ v[j]]`` over the last ones."""
    if not len(costs):
        return of_numbers(x, vectors)
    numbers, their_codes = split_codes(vectors, len(costs))
    first, last = np.split(np.arange(vectors.shape[1]), [numbers.shape[1]])
    graph.needs(their_codes.size)
    equal = graph.op("Equal", graph.op("Unsqueeze", graph.columns(x, last), [2]), their_codes.T)
    sums = graph.op("MatMul", costs, graph.cast(graph.op("Not", equal)))
    if not len(first):
        return sums
    return graph.op("Add", sums, of_numbers(graph.columns(x, first), numbers))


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
