"""How much the fitted probabilities depend on each column.

A swap gives one row another row's value in one column. Only that column's share of each distance
is computed anew, so a swap costs one kernel value for each vector, however wide the table is.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from scipy import sparse

from ..._budget import at_once
from ..._gram import tables
from ..._gram.distance import Cells, ColumnwiseGram
from ..._gram.tables import Table
from ..._model import links
from ..._model.expansion import Expansion
from ..._model.regions import Regions
from ..._threads import checkpoint, parallel_map, slices
from ...kernels import Kernel, Sum
from ...learned_kernel.kernel import TableKernel
from ..progress import Progress
from .sample import Sample

_FEWEST_ROWS, _USUAL_ROWS, _MOST_ROWS = 64, 500, 4000  # the importances are means over so many
_MOST_CELLS, _BYTES_OF_A_CELL = 2**20, 200  # filled ones of those rows, with features and swaps
# Learning works on every pair of a block's rows: once for each filled cell of a row, and about this
# often for the factors. For each of these, the swaps may compute a share of a kernel value.
_BLOCK_ROWS, _WORK_OF_FACTORS, _SHARE_OF_LEARNING = 1000, 100, 0.4
_SHARE_OF_PILOT = 1 / 3  # of the swaps find the columns that matter, which get the other swaps
_ROWS_AT_ONCE = 256  # enough to repay preparing the vectors
_VALUES_AT_ONCE = 2**17  # so that they stay in the processor's cache


class Swaps(NamedTuple):
    """In swap s, ``own[rows[s]]`` takes the table's column ``columns[s]`` from ``other[rows[s]]``.

    The column −1 leaves the row as it is.
    """

    own: Table
    """Features, as the kernel has encoded them."""
    other: Table
    rows: np.ndarray
    columns: np.ndarray

    def part(self, chosen: np.ndarray) -> "Swaps":
        """Some of the swaps, with only the rows that they use."""
        used, rows = np.unique(self.rows[chosen], return_inverse=True)
        return Swaps(self.own[used], self.other[used], rows, self.columns[chosen])


def importances(
    expansion: Expansion, regions: Regions | None, rows: Sample, seed: int, progress: Progress
) -> np.ndarray:
    """The mean squared change in the probabilities when a column takes another row's value.

    The shares sum to 1. They are Sobol's total indices, normalized.
    """
    kernel = cast(TableKernel, expansion.kernel)
    n_rows, n_columns = len(rows.weight), len(kernel.encoder.formats)
    n_filled = max(tables.n_filled(rows.positions).sum() / n_rows, 1)
    shape = 2, _n_draws(n_rows, rows.positions.shape[1], n_filled)
    drawn = np.random.default_rng(seed).choice(n_rows, shape, p=rows.weight / rows.weight.sum())
    swaps = _swaps_that_change(kernel, *(rows.positions[each] for each in drawn))
    work_of_learning = min(n_rows, _BLOCK_ROWS) ** 2 * (n_filled + _WORK_OF_FACTORS)
    n_vectors = len(expansion.support) + (regions.vectors_for_a_row if regions else 0)
    affordable = _SHARE_OF_LEARNING * work_of_learning / n_vectors

    def scores(swaps: Swaps) -> np.ndarray:
        if regions is None:
            return swapped_scores(expansion, swaps)
        return regions.scores(expansion, lambda own, near: swapped_scores(own, swaps.part(near)))

    # The rows are in random order, so the first swaps of a column are a fair sample of them all.
    counts = np.bincount(swaps.columns, minlength=n_columns)
    place = np.arange(len(swaps.rows)) - (np.cumsum(counts) - counts)[swaps.columns]
    done, sums, change = np.zeros(n_columns), np.zeros(n_columns), counts.astype(float)
    for share in (1.0,) if len(place) <= affordable else (_SHARE_OF_PILOT, 1 - _SHARE_OF_PILOT):
        quota = np.maximum(done + np.round(share * affordable * change / (change.sum() or 1)), 1)
        chosen = swaps.part((done[swaps.columns] <= place) & (place < quota[swaps.columns]))
        squares = _squared_changes(scores, chosen, progress, share)
        sums += np.bincount(chosen.columns, squares, n_columns)
        done = np.minimum(quota, counts)
        change = sums * counts / np.maximum(done, 1)
    return change / change.sum() if change.any() else np.full(n_columns, 1 / n_columns)


def _n_draws(n_rows: int, n_variables: int, n_filled: float) -> int:
    """It takes more rows to meet the values of sparse columns, and long rows leave room for few."""
    wanted = max(min(_USUAL_ROWS * n_variables / n_filled, n_rows, _MOST_ROWS), _USUAL_ROWS)
    room = at_once(_MOST_CELLS, _BYTES_OF_A_CELL) / n_filled
    return max(int(min(wanted, room, n_rows**2 / 4)), _FEWEST_ROWS)  # few rows make few pairs


def _swaps_that_change(kernel: TableKernel, own: Table, other: Table) -> Swaps:
    """From positions. They are sorted by column, and each column starts at a row of its own.

    Otherwise the first swaps of all columns would share their rows, and so their luck.
    """
    (rows, variables), n_rows = (own != other).nonzero(), own.shape[0]
    column_of = np.array([variable.column for variable in kernel.encoder.variables], int)
    start = np.zeros(len(kernel.encoder.formats), int)
    start[column_of] = np.random.default_rng(0).integers(n_rows, size=len(column_of))
    columns = column_of[variables]
    cells = np.sort(columns * n_rows + (rows - start[columns]) % n_rows)
    columns, places = np.divmod(cells[np.diff(cells, prepend=-1) > 0], n_rows)
    rows = (places + start[columns]) % n_rows
    return Swaps(kernel.features(own), kernel.features(other), rows, columns)


def _squared_changes(
    scores: Callable[[Swaps], np.ndarray], swaps: Swaps, progress: Progress, share: float
) -> np.ndarray:
    """What each swap does to its row's probabilities. The bar advances by ``share``."""
    result, parts = np.empty(len(swaps.rows)), slices(swaps.own.shape[0], _ROWS_AT_ONCE)

    def fill(part: slice) -> None:
        chosen = (part.start <= swaps.rows) & (swaps.rows < part.stop)
        own, other, rows, columns = swaps.part(chosen)
        each_row = np.arange(own.shape[0])
        both = Swaps(own, other, np.r_[each_row, rows], np.r_[np.full_like(each_row, -1), columns])
        probabilities = np.exp(links.log_probabilities(links.with_exact_ties(scores(both))))
        result[chosen] = ((probabilities[len(each_row) :] - probabilities[rows]) ** 2).sum(axis=1)
        progress.advance(share / len(parts))

    parallel_map(fill, parts)
    if not parts:
        progress.advance(share)
    return result


def swapped_scores(expansion: Expansion, swaps: Swaps) -> np.ndarray:
    """The scores (n_swaps, n_scores) of each swap's row. The kernel is a ``TableKernel``."""
    kernel = cast(TableKernel, expansion.kernel)
    rows, scores = swaps.rows, np.tile(expansion.bias, (len(swaps.rows), 1))
    for term in _terms_of(kernel.kernel):
        own, other, vectors = map(term.kernel.transform, (*swaps[:2], expansion.vectors))
        beta, gram = term.scale * expansion.beta.T, term.kernel.kernel.gram(own, vectors)
        layers = _layers(kernel.columns_of_features[term.kernel.columns], swaps.columns)
        cells = [(j, (j >= 0) * own[rows, j], (j >= 0) * other[rows, j]) for j in layers]
        if isinstance(gram, ColumnwiseGram):
            scores += _by_distances(gram, beta, rows, cells)
        else:  # the linear term
            w = vectors.T @ beta
            scores += (own @ w)[rows]
            for j, old, new in cells:
                scores += (new - old)[:, None] * w[j]
    return scores


def _layers(column_of: np.ndarray, columns: np.ndarray) -> list[np.ndarray]:
    """The first feature of each of the ``columns``, the second, and so on. −1 where it has none.

    A column can have several, such as its value and whether that is missing.
    """
    order = np.argsort(column_of, kind="stable")
    first, last = np.searchsorted(column_of[order], [columns, columns + 1])
    return [
        np.where(first + depth < last, order.take(first + depth, mode="clip"), -1)
        for depth in range((last - first).max(initial=0))
    ]


def _by_distances(
    gram: ColumnwiseGram, beta: np.ndarray, rows: np.ndarray, cells: list[Cells]
) -> np.ndarray:
    """``K β`` for these rows of ``gram.X``, each with its cells changed."""
    gram.compiled = True  # learning has loaded Numba
    distances, by_feature = gram.distances(gram.X, gram.Y), _transposed(gram.Y)
    result = np.empty((len(rows), beta.shape[1]))
    for part in slices(len(rows), max(_VALUES_AT_ONCE // len(beta), 1)):
        checkpoint()
        moved = distances[rows[part]]
        for j, old, new in cells:
            if (j[part] >= 0).any():
                gram.move(moved, (j[part], old[part], new[part]), tables.dense(by_feature[j[part]]))
        result[part] = gram.values_at(moved) @ beta
    return result


def _terms_of(kernel: Kernel) -> list[Any]:
    """The parts of a sum of ``Scaled(OnColumns(kernel), scale)``."""
    if isinstance(kernel, Sum):
        return _terms_of(kernel.first) + _terms_of(kernel.second)
    return [kernel]


def _transposed(X: Table) -> Table:
    return X.T.tocsr() if sparse.issparse(X) else np.ascontiguousarray(X.T)
