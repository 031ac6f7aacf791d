"""Any training set as a dense table of numbers, in which near rows are still near."""

import numpy as np
from scipy import sparse

from ..._gram import tables
from ..training_set import TrainingSet
from . import Dependence, copies_in, dependence_of

_MOST_ENTRIES, _LEAST_FILLED = 2**23, 0.25  # a table that is larger and emptier is not made dense
_WIDTH = 32  # of a random projection, which then keeps distances to about an eighth


def dependence_in(data: TrainingSet, is_category: np.ndarray | None = None) -> Dependence:
    """``dependence_of`` a training set. Its ``row_numbers`` are columns of X."""
    rows = None if data.kernel.is_pairwise else _as_numbers(data.points())
    if rows is None:
        return copies_in(_kernel_columns(data), data.labels, data.sample_weight)
    # Codes come from an encoder, whose table is dense and has no empty column.
    table, columns = _dense(rows) if is_category is None else (rows, np.arange(rows.shape[1]))
    found = dependence_of(table, data.labels, data.sample_weight, is_category)
    if columns is None or data.kernel.reads_own_rows:  # no column can be hidden from the kernel
        return found._replace(row_numbers=())
    return found._replace(row_numbers=tuple(int(columns[j]) for j in found.row_numbers))


def _dense(rows: tables.Table) -> tuple[np.ndarray, np.ndarray | None]:
    """The table, and the positions of its columns in X if they are columns of X."""
    columns = np.arange(rows.shape[1])
    if sparse.issparse(rows) or rows.size > _MOST_ENTRIES:
        n_filled = (rows != 0).sum(axis=0)
        columns = np.flatnonzero(n_filled) if n_filled.any() else columns[:1]
        rows, size = rows[:, columns], rows.shape[0] * len(columns)
        if size > _MOST_ENTRIES and n_filled.sum() < _LEAST_FILLED * size:
            return _projected(rows), None
    return tables.dense(rows), columns


def _as_numbers(rows: tables.Table) -> tables.Table | None:
    """A kernel function may take rows of any kind."""
    if sparse.issparse(rows):
        return rows
    if len(getattr(rows, "shape", ())) != 2 or (array := np.asarray(rows)).dtype.kind not in "biuf":
        return None
    return array.astype(float, copy=False) if tables.is_moderate(array) else None


def _projected(rows: tables.Table) -> np.ndarray:
    rng, n_columns = np.random.default_rng(0), rows.shape[1]
    entries = rng.normal(size=n_columns), rng.integers(_WIDTH, size=n_columns)
    projection = sparse.csr_array((*entries, np.arange(n_columns + 1)), (n_columns, _WIDTH))
    return tables.dense(rows @ projection)


def _kernel_columns(data: TrainingSet) -> np.ndarray:
    """Each row's summed kernel with all rows, and its kernel with a few that those sums choose."""
    gram = data.gram()
    sums = gram.multiply(np.ones(len(data.rows)))
    chosen = np.argsort(sums)[:: max(len(sums) // _WIDTH, 1)]
    return np.column_stack([sums, gram.block(slice(None), chosen)])
