"""The book's preconditioner ``G = I + U Uᵀ``, with a low-rank factor of K for each class.

At a small λ, W is nearly zero for a class except along that class's own border. So class c draws
its pivots there, and gets its own ``K ≈ L[c] L[c]ᵀ``. U is W½ times the block-diagonal matrix of
these factors. A bias joins each factor as a column of ones with no penalty.
"""

from functools import partial

import numpy as np

from ..._gram import Gram
from ..._threads import parallel_map, slices
from .._common import TINY, positive_solver
from ..conjugate_gradients import Product
from ..pivoted_cholesky import RowsOfK, pivoted_cholesky
from .likelihood import Curvature, SoftmaxCurvature, pinned, with_ones

_ROWS_AT_ONCE, _PANEL = 1024, 128  # wide enough for a matrix product to run at full speed
_ROUNDINGS = 8  # added to the diagonal of I + UᵀU: too large is harmless, too small indefinite


class Preconditioner:
    """Factors with about ``rank`` columns in all. They go on serving while W changes."""

    def __init__(
        self,
        gram: Gram,
        rows_of_K: RowsOfK | None,
        W: Curvature,
        rank: int,
        fit_intercept: bool,
        dtype: type,
    ) -> None:
        self.dtype, self._fit_intercept = dtype, fit_intercept
        # What the diagonal of S adds to ln det S shows how much of the work falls to each class.
        need = np.log1p(W.diagonal * np.abs(gram.diagonal[:, None])).sum(axis=0) + TINY
        ranks = np.minimum(np.round(rank * (need / need.sum())), gram.shape[0]).astype(int)

        def factor(c: int) -> np.ndarray:
            own = W.diagonal[:, c] + TINY
            weight = own / own.mean() + 1e-3  # no row is ruled out
            return with_ones(
                pivoted_cholesky(gram, ranks[c], weight, dtype, rows_of_K), fit_intercept
            )

        self._factors = parallel_map(factor, range(len(ranks)))
        self._ends = np.cumsum([L.shape[1] for L in self._factors])
        self._spans = [slice(end - L.shape[1], end) for L, end in zip(self._factors, self._ends)]

    def inverse(self, W: Curvature) -> Product:
        """The function that gives ``G⁻¹ e`` by Woodbury's identity (J.5)."""
        if self._ends[-1] == 0:
            return np.copy
        solve = positive_solver(self._inner_matrix(W))
        L, classes = self._factors, range(len(self._factors))

        def woodbury(e: np.ndarray) -> np.ndarray:
            V = W.root(e)
            scale = np.abs(V).max() or 1.0  # single precision has a narrow range too
            by_class: np.ndarray = np.ascontiguousarray(V.T / scale, self.dtype)
            w = solve(np.concatenate(parallel_map(lambda c: by_class[c] @ L[c], classes)))
            scores = np.array(parallel_map(lambda c: L[c] @ w[self._spans[c]], classes), float)
            return e - W.root_transposed(scale * scores.T)

        return woodbury

    def _inner_matrix(self, W: Curvature) -> np.ndarray:
        """The lower triangle of ``I + UᵀU``. Block (a, b) of UᵀU is ``L[a]ᵀ W[a, b] L[b]``."""
        size = self._ends[-1]
        matrix: np.ndarray = np.zeros((size, size), self.dtype)

        def subtract(Z: np.ndarray, panel: slice) -> None:
            matrix[panel, : panel.stop] -= Z[:, panel].T @ Z[:, : panel.stop]

        def fill(c: int) -> None:
            own = Curvature(W.diagonal[:, [c]])
            matrix[self._spans[c], self._spans[c]] = own.hessian(self._factors[c])

        if isinstance(W, SoftmaxCurvature):
            coupling: np.ndarray = W.coupling().astype(self.dtype)
            for rows in slices(len(coupling), _ROWS_AT_ONCE):
                Z = np.hstack(
                    [L[rows] * coupling[rows, c, None] for c, L in enumerate(self._factors)]
                )
                parallel_map(partial(subtract, Z), slices(size, _PANEL)[::-1])
        parallel_map(fill, range(len(self._factors)))
        penalty = np.ones(size)
        if self._fit_intercept:
            pinned(matrix, self._ends - 1)
            penalty[self._ends - 1] = 0
        rounding = _ROUNDINGS * np.finfo(self.dtype).eps * matrix.diagonal()
        np.fill_diagonal(matrix, matrix.diagonal() + rounding + penalty)
        return matrix
