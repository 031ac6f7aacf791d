"""The compiled loop of ``triangle.py``. Importing this module loads Numba.

BLAS copies a matrix into a layout of its own before it multiplies, which is most of the work when
the other factor has only a few columns. Reading each tile once, in place, halves the time of
the products, which are most of the benchmark ``klr-letter``.
"""

import numpy as np

from .._compiled import compiled


@compiled(fastmath={"contract", "reassoc"})
def add_both_products(
    tile: np.ndarray,
    at_rows: np.ndarray,
    at_columns: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
) -> None:
    """``rows += at_columns @ tile.T`` and ``columns += at_rows @ tile``, for a tile (n, m).

    The other arrays are (k, TILE), and ``at_rows`` is zero beyond its first n columns.
    """
    last = len(tile) - 1
    for i in range(0, len(tile), 4):  # four rows for each load and store of the total
        t0, t1 = tile[i], tile[min(i + 1, last)]
        t2, t3 = tile[min(i + 2, last)], tile[min(i + 3, last)]
        for c in range(len(rows)):
            v, total = at_columns[c], columns[c]
            w0, w1, w2, w3 = at_rows[c, i], at_rows[c, i + 1], at_rows[c, i + 2], at_rows[c, i + 3]
            s0 = s1 = s2 = s3 = tile.dtype.type(0)
            for j in range(len(t0)):
                x0, x1, x2, x3, y = t0[j], t1[j], t2[j], t3[j], v[j]
                total[j] += w0 * x0 + w1 * x1 + w2 * x2 + w3 * x3
                s0, s1, s2, s3 = s0 + x0 * y, s1 + x1 * y, s2 + x2 * y, s3 + x3 * y
            rows[c, i] += s0
            rows[c, i + 1] += s1
            rows[c, i + 2] += s2
            rows[c, i + 3] += s3
