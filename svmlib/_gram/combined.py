"""The matrix of a kernel that is built from others."""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from .matrices import Gram, RowBlock
from .tables import Index, Table

# Single precision ends near 1e±38, and the smallest kernel value that is kept is 1e-20.
_WIDEST_SINGLE_SCALE = 1e12


def _unchanged(X: Table) -> Table:
    return X


class CombinedGram(Gram):
    """``scale`` times the sum of some kernel matrices, each of the transformed points."""

    def __init__(
        self,
        terms: Sequence[Callable[[Table, Table], Gram]],
        X: Table,
        Y: Table,
        scale: float = 1.0,
        transform: Callable[[Table], Table] = _unchanged,
    ) -> None:
        right = transform(Y)
        left = right if X is Y else transform(X)
        self._terms = [term(left, right) for term in terms]
        self._scale, self._transform = scale, transform
        self.allows_single_precision = 1 / _WIDEST_SINGLE_SCALE < scale < _WIDEST_SINGLE_SCALE
        self.allows_single_precision &= all(term.allows_single_precision for term in self._terms)
        super().__init__(X, Y)

    @property
    def compiled(self) -> bool:
        return self._terms[0].compiled

    @compiled.setter
    def compiled(self, value: bool) -> None:
        for term in self._terms:
            term.compiled = value

    def with_rows(self, X: Table) -> Self:
        other, moved = copy.copy(self), self._transform(X)
        other._terms = [term.with_rows(moved) for term in self._terms]
        return Gram.with_rows(other, X)

    def row_block_of(self, points: Table, dtype: type = np.float64) -> RowBlock:
        moved = self._transform(points)
        return self._combined([term.row_block_of(moved, dtype) for term in self._terms])

    def row_block(self, rows: Index, dtype: type = np.float64) -> RowBlock:
        return self._combined([term.row_block(rows, dtype) for term in self._terms])

    def _combined(self, row_blocks: list[RowBlock]) -> RowBlock:
        def tile(columns: Index) -> np.ndarray:
            total = row_blocks[0](columns)
            for row_block in row_blocks[1:]:
                total += row_block(columns)
            if self._scale != 1:
                total *= self._scale
            return total

        return tile

    @cached_property
    def diagonal(self) -> np.ndarray:
        return self._scale * np.sum([term.diagonal for term in self._terms], axis=0)
