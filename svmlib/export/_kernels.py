"""The kernel between a block of rows and the fitted vectors, by a walk over the kernel object."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import kernels
from .._gram.tables import Table
from .._model.table_kernel import TableKernel
from ._distances import absolute_distances, inner_products, squared_distances, with_codes
from ._graph import Graph, Tensor


def kernel_values(graph: Graph, kernel: Any, x: Tensor, vectors: Table) -> Tensor:
    """Shape (n_rows, n_vectors), from encoded rows."""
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
        return graph.op("Mul", absolute_distances(graph, own, numbers), factor)

    costs = factor * np.asarray(kernel.code_distances, dtype=float)
    return graph.op("Exp", with_codes(graph, x, vectors, costs, of_numbers))


def _matern(graph: Graph, kernel: kernels.Matern, x: Tensor, vectors: Table) -> Tensor:
    # For nu = 0.5 the root would turn an error of 1e-16 at equal points into one of 1e-8.
    rate, by_differences = float(4 * kernel.nu * kernel.gamma), kernel.nu == 0.5

    def of_numbers(own: Tensor, numbers: Table) -> Tensor:
        return squared_distances(graph, own, numbers, rate, by_differences)

    costs = rate * np.asarray(kernel.code_distances, dtype=float) ** 2
    squared = graph.op("Abs", with_codes(graph, x, vectors, costs, of_numbers))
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
