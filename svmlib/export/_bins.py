"""Steps that place each number among the fitted edges of its column: bins and quantiles."""

from collections.abc import Sequence

import numpy as np
from sklearn.preprocessing import KBinsDiscretizer, QuantileTransformer

from ._columns import Part, check_unrounded
from ._graph import Graph, Tensor
from ._probes import output_of


def bins(graph: Graph, step: KBinsDiscretizer, x: Part) -> Tensor:
    check_unrounded(x, step)
    own = graph.cast(graph.cast(x.tensor, step.dtype or x.dtype))
    graph.refuse(graph.op("IsInf", own))  # too large for the step's dtype
    index = _n_at_most(graph, own, [edges[1:-1] for edges in step.bin_edges_])
    if step.encode == "ordinal":
        return index
    repeated = graph.columns(index, np.repeat(np.arange(x.width), step.n_bins_))
    return graph.op("Equal", repeated, np.concatenate([np.arange(n) for n in step.n_bins_]))


def quantiles(graph: Graph, step: QuantileTransformer, x: Part) -> Tensor:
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
    on_knot = at_last_knot(output_of(step, knots))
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
