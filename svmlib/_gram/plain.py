"""The matrix of a kernel that is only known as a function of two blocks of rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import tables
from .matrices import Gram, RowBlock
from .tables import Index, Table


class PlainGram(Gram):
    def __init__(self, function: Callable[[Table, Table], Any], X: Table, Y: Table) -> None:
        super().__init__(X, Y)
        self._function = function

    def row_block_of(self, points: Table, dtype: type = np.float64) -> RowBlock:
        def tile(columns: Index) -> np.ndarray:
            right = tables.take(self.Y, columns)
            values = np.array(tables.dense(self._function(points, right)), dtype=float, order="C")
            shape = tables.n_rows(points), tables.n_rows(right)
            if values.shape != shape:
                raise ValueError(
                    f"The kernel function returned shape {values.shape} for {shape[0]} and "
                    f"{shape[1]} rows. It must return one value for each pair of rows."
                )
            if not np.isfinite(values).all():
                raise ValueError("The kernel function returned NaN or infinity.")
            return values

        return tile
