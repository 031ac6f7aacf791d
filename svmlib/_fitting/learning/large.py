"""Learning the kernel of a large table, whose rows lie much closer together than a block's.

A random block cannot show the detail that the final fit will see. So the ascent starts on random
blocks, and goes on with regions as its blocks. The many rows also place the levels of categories.
"""

import numpy as np

from ..._data.training_set import TrainingSet
from ...learned_kernel.encoder import Encoder
from ...learned_kernel.kernel import TableKernel
from ..klr_problem import Options
from ..progress import Progress
from ..regions.partition import cover_of
from .ascent import MOST_ROWS, Ascent, Learned, Method, table_kernel
from .sample import Sample

_MORE_STEPS = 1.375  # times those of a smaller table; half of them are in regions


def learn_large_kernel(
    encoder: Encoder,
    rows: Sample,
    fold_weight: float,
    method: Method,
    options: Options,
    progress: Progress,
) -> Learned:
    """As ``learn_kernel``."""
    rng = np.random.default_rng(options.seed)
    sample = rows.at_most(MOST_ROWS, rng)
    terms = [kind(encoder, sample, method.warp_sd, moves_levels=True) for kind in method.terms]
    method = method._replace(steps=round(_MORE_STEPS * method.steps))
    ascent, half = Ascent(terms, sample, fold_weight, method, options, rng), method.steps // 2
    ascent.climb(half, progress)
    kernel = table_kernel(encoder, [term.part() for term in terms])
    if regions := _regions(kernel, rows, ascent.block_rows, half, rng):
        ascent.use_blocks(regions, rng)
    ascent.climb(method.steps - half, progress)
    return Learned(table_kernel(encoder, [term.part() for term in terms]), terms, sample)


def _regions(
    kernel: TableKernel, rows: Sample, size: int, count: int, rng: np.random.Generator
) -> list[Sample]:
    """Up to ``count`` random ones. A region of one class would say nothing about the kernel."""
    classes, each = np.unique(rows.labels), np.arange(len(rows.labels))
    X, factors = kernel.features(rows.positions), np.ones(len(classes))
    data = TrainingSet(X, kernel, classes, factors, each, rows.labels, rows.weight)
    mixed = [own for own in cover_of(data, size, rng).members if np.ptp(rows.labels[own])]
    drawn = (rows.part(mixed[index]) for index in rng.permutation(len(mixed))[:count])
    return [region.blocks(size, rng)[0] for region in drawn]  # a crowded one is cut down
