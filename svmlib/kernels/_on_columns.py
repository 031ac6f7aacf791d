"""A kernel on some of the columns."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .._gram import Gram
from .._gram.combined import CombinedGram
from .._gram.tables import Table
from ._base import Kernel, TiledKernel, TileGradient, check_part


class OnColumns(TiledKernel):
    """``kernel(x[columns], y[columns])``, where ``columns`` lists positions."""

    hyperparameters = ("kernel",)

    def __init__(self, kernel: Kernel, columns: ArrayLike) -> None:
        self.kernel = kernel
        self.columns = columns

    def check(self) -> None:
        check_part(self, self.kernel)
        positions = np.asarray(self.columns)
        if positions.ndim != 1 or positions.dtype.kind not in "iu" or len(positions) == 0:
            raise ValueError(f"columns must list positions, such as [0, 2], not {self.columns!r}.")
        super().check()

    def transform(self, X: Table) -> Table:
        """The points that the inner kernel sees."""
        columns = np.asarray(self.columns)
        is_span = 0 <= columns[0] <= columns[-1] < X.shape[1] and (np.diff(columns) == 1).all()
        if is_span and not sparse.issparse(X):  # a view spares a copy of the table
            return X[:, columns[0] : columns[-1] + 1]
        try:
            chosen = X[:, columns]
        except IndexError:
            raise ValueError(f"X has {X.shape[1]} columns, too few for {self!r}.") from None
        return chosen.sorted_indices() if sparse.issparse(X) else np.ascontiguousarray(chosen)

    def gram(self, X: Table, Y: Table, centred: bool = False) -> Gram:
        return CombinedGram([self.kernel.gram], X, Y, transform=self.transform)

    def tile_gradient(self, G: np.ndarray, X: Table, Y: Table) -> TileGradient:
        theta, chosen = self.kernel.tile_gradient(G, self.transform(X), self.transform(Y))
        if chosen is None:
            return TileGradient(theta)
        columns = np.zeros(X.shape[1])
        np.add.at(columns, np.asarray(self.columns), chosen)
        return TileGradient(theta, columns)
