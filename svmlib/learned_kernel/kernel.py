"""The kernel that ``AutoKernelClassifier`` learns."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import joblib
import numpy as np

from .._budget import at_once
from .._gram import Gram, tables
from .._gram.tables import Table
from .._threads import slices
from ..kernels import Kernel
from ..kernels.base import TiledKernel, TileGradient
from .encoder import Category, Encoder


class TableKernel(TiledKernel):
    """A kernel on the rows of a raw table: ``kernel(encode(x), encode(y))``.

    ``heights`` holds a list for each term of ``kernel``, with an array for each variable of
    ``encoder``. A number gives one feature, which has these heights at its knots and is linear
    between them. A category's array has a row of features for each level in turn, and a last row
    for all other levels. Learning gives it one feature: a code that ``kernel`` tests for equality.
    If the encoder is sparse, each number's height at its origin must be 0.
    """

    hyperparameters = ("kernel",)
    reads_own_rows = True

    def __init__(self, encoder: Encoder, heights: list[list[np.ndarray]], kernel: Kernel) -> None:
        self.encoder = encoder
        self.heights = heights
        self.kernel = kernel

    def __getstate__(self) -> dict[str, Any]:
        """Without what was only prepared for speed."""
        state = super().__getstate__()
        return {name: state[name] for name in ("encoder", "heights", "kernel")}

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

    @cached_property
    def columns_of_features(self) -> np.ndarray:
        """The column of the table that each feature comes from."""
        columns = [variable.column for variable in self.encoder.variables] * len(self.heights)
        widths = [height.size // len(height) for term in self.heights for height in term]
        return np.repeat(np.array(columns, int), widths)

    def encode(self, X: Any) -> Table:
        return self.features(self.encoder.positions(X))

    def by_parts(
        self, function: Callable[[Table], np.ndarray], X: Any, n_scores: int
    ) -> np.ndarray:
        """``function(encode(X))``, on as many rows at a time as there is room for."""
        # The table is read whole, for one warning and for errors that count its rows.
        positions = self.encoder.positions(X)
        n_rows, width = positions.shape[0], len(self.columns_of_features)
        if self.encoder.is_sparse:  # an entry and its index, for each filled number of a row
            of_levels = width - len(self.heights) * len(self.encoder.knots)
            width = of_levels + 2 * len(self.heights) * positions.nnz // n_rows
        # The features are held twice while they are stacked, and a link copies the scores.
        parts = slices(n_rows, at_once(n_rows, 8 * (2 * width + 4 * n_scores)))
        first = function(self.features(positions[parts[0]]))
        if len(parts) == 1:
            return first
        result = np.empty((n_rows, *first.shape[1:]), first.dtype)
        result[parts[0]] = first
        for rows in parts[1:]:
            result[rows] = function(self.features(positions[rows]))
        return result

    def features(self, positions: Table) -> Table:
        """From the encoder's positions, term after term. Without variables, they are all 0."""
        knots, parts = self.encoder.knots, []
        positions = positions if self.encoder.is_sparse else tables.dense(positions)
        numbers, codes = positions[:, : len(knots)], tables.dense(positions[:, len(knots) :])
        for term, at_knots in zip(self.heights, self._heights_by_knot):
            parts.append(knots.interpolated(at_knots, numbers))
            for own, rows in zip(codes.T, term[len(knots) :]):
                parts.append(rows[np.minimum(own.astype(int), len(rows) - 1)])
        return tables.side_by_side(parts) if parts else np.zeros((positions.shape[0], 1))

    @cached_property
    def _heights_by_knot(self) -> list[np.ndarray]:
        n_numbers = len(self.encoder.knots)
        return [np.concatenate([np.empty(0), *term[:n_numbers]]) for term in self.heights]

    def gram(self, X: Table, Y: Table, centred: bool = False) -> Gram:
        return self.kernel.gram(X, Y)

    def tile_gradient(self, G: np.ndarray, X: Table, Y: Table) -> TileGradient:
        return TileGradient(self.kernel.tile_gradient(G, X, Y).theta)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"<TableKernel on {len(self.encoder.kinds)} columns>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TableKernel) and joblib.hash(self) == joblib.hash(other)

    __hash__ = Kernel.__hash__
