"""The kernel that ``AutoKernelClassifier`` learns."""

from typing import Any

import joblib
import numpy as np

from .._data.encoder import Encoder
from .._data.variables import Category
from .._gram import Gram
from .._gram.tables import Table
from ..kernels import Kernel
from ..kernels._base import TiledKernel, TileGradient


class TableKernel(TiledKernel):
    """A kernel on the rows of a raw table: ``kernel(encode(x), encode(y))``.

    ``heights`` holds a list for each term of ``kernel``, with an array for each variable of
    ``encoder``. A number gives one feature, which has these heights at its knots and is linear
    between them. A category's array has a row of features for each level in turn, and a last row
    for all other levels. Learning gives it one feature: a code that ``kernel`` tests for equality.
    """

    hyperparameters = ("kernel",)
    reads_own_rows = True

    def __init__(self, encoder: Encoder, heights: list[list[np.ndarray]], kernel: Kernel) -> None:
        self.encoder = encoder
        self.heights = heights
        self.kernel = kernel

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Release 0.2.0 gave a category an indicator for each level, and stored only their heights.
        self.heights = [
            [
                np.eye(len(height) + 1, len(height)) * height
                if isinstance(variable, Category) and height.ndim == 1
                else height
                for variable, height in zip(self.encoder.variables, term)
            ]
            for term in self.heights
        ]

    def encode(self, X: Any) -> np.ndarray:
        return self.features(self.encoder.positions(X))

    def features(self, positions: np.ndarray) -> np.ndarray:
        """From the encoder's positions, term after term. Without variables, they are all 0."""
        parts = [
            height[np.minimum(own.astype(int), len(height) - 1)]
            if isinstance(variable, Category)
            else np.interp(own, np.arange(len(height)), height)
            for term in self.heights
            for variable, own, height in zip(self.encoder.variables, positions.T, term)
        ]
        return np.column_stack(parts) if parts else np.zeros((len(positions), 1))

    def gram(self, X: Table, Y: Table, centred: bool = False) -> Gram:
        return self.kernel.gram(X, Y)

    def tile_gradient(self, G: np.ndarray, X: Table, Y: Table) -> TileGradient:
        return TileGradient(self.kernel.tile_gradient(G, X, Y).theta)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"<TableKernel on {len(self.encoder.kinds)} columns>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TableKernel) and joblib.hash(self) == joblib.hash(other)

    __hash__ = Kernel.__hash__
