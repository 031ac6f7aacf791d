"""Σ (N, N), the Laplace covariance of the training scores for two classes, bias included."""

from typing import Protocol

import numpy as np
from scipy.linalg import lapack

from ..._gram import Gram
from ..._threads import parallel_map, slices
from .._cholesky import forgiving_cholesky, whiten_rows
from .feature_laplace import penalized
from .laplace import Laplace
from .likelihood import Curvature

_BATCH = 96  # pivots drawn at once: enough for fast matrix products, and few go to waste
# The factor grows until the degrees of freedom that it leaves out are this share of its rank. The
# diagonal stands in for them, and the leave-one-out loss then errs by a few parts in a thousand.
_SHARE_LEFT_OUT = 0.1
_ROUNDING = 100  # a remainder of fewer units in the last place of K[n, n] is only rounding


class ScoreCovariance(Protocol):
    diagonal: np.ndarray
    """(N,)"""
    held_out: np.ndarray
    """The variance (N,) of each score without its own row: ``Σ[n, n] / (1 − W[n] Σ[n, n])``."""

    def times(self, V: np.ndarray) -> np.ndarray:
        """``V Σ`` for V (R, N)."""

    def block(self, rows: np.ndarray) -> np.ndarray:
        """``Σ[rows][:, rows]``."""


class DenseCovariance:
    """``Σ = W⁻¹ − W⁻¹ P W⁻¹``, from the factor that Newton's method uses."""

    def __init__(self, K: np.ndarray, W: np.ndarray, fit_intercept: bool) -> None:
        P = Laplace(K, Curvature(W[:, None]), fit_intercept).precision()
        self.held_out = 1 / P.diagonal() - 1 / W
        self._matrix = np.diag(1 / W) - P / W / W[:, None]
        self.diagonal = self._matrix.diagonal()

    def times(self, V: np.ndarray) -> np.ndarray:
        return V @ self._matrix

    def block(self, rows: np.ndarray) -> np.ndarray:
        return self._matrix[np.ix_(rows, rows)]


class GrowingFactor:
    """``K ≈ Z Zᵀ + diag(remainder)`` by randomly pivoted Cholesky, extended as λ falls.

    Pivots are drawn in proportion to curvature times remainder, so rows on which the model is
    sure cost nothing.
    """

    def __init__(self, gram: Gram, dtype: type) -> None:
        self._gram, self._rng = gram, np.random.default_rng(0)
        self._rounding = _ROUNDING * float(np.finfo(dtype).eps)
        self._columns: np.ndarray = np.empty(gram.shape, dtype)  # unused pages take no memory
        self._rank = 0
        self.remainder = gram.diagonal.copy()

    @property
    def Z(self) -> np.ndarray:
        """(N, rank)"""
        return self._columns[: self._rank].T

    def grow(self, W: np.ndarray) -> None:
        while True:
            self.remainder[self.remainder <= self._rounding * self._gram.diagonal] = 0
            left_out = W * self.remainder
            if not left_out.any():
                return
            if self._rank and np.sum(left_out / (1 + left_out)) <= _SHARE_LEFT_OUT * self._rank:
                return
            open_rows = np.flatnonzero(left_out)
            arrival = self._rng.exponential(size=len(open_rows)) / left_out[open_rows]
            self._add(open_rows[np.argsort(arrival)[:_BATCH]])

    def _add(self, pivots: np.ndarray) -> None:
        Z, lengths = self.Z, np.sqrt(self._gram.diagonal[pivots])
        rest, at_pivots = self._gram.block(pivots, slice(None), Z.dtype.type), Z[pivots]

        def subtract(part: slice) -> None:
            rest[:, part] -= at_pivots @ Z[part].T

        parallel_map(subtract, slices(len(Z), 1024))
        core = rest[:, pivots] / np.outer(lengths, lengths)
        U, order, count, _ = lapack.dpstrf(core, tol=self._rounding)
        if count:
            kept = order[:count] - 1
            whiten = lapack.dtrtri(np.triu(U[:count, :count]))[0].T / lengths[kept]
            new = self._columns[self._rank : self._rank + count]
            new[:] = whiten @ rest[kept]
            self.remainder -= np.einsum("ij,ij->j", new, new, dtype=float)
            self._rank += count
        self.remainder[pivots] = 0


class LowRankCovariance:
    """``Σ = F Fᵀ + diag(own)`` for a kernel ``Z Zᵀ + diag(remainder)``, in time ``N rank²``.

    A row's remainder acts as noise on its label, which lowers its curvature.
    """

    def __init__(self, factor: GrowingFactor, W: np.ndarray, fit_intercept: bool) -> None:
        factor.grow(W)
        Z, share = factor.Z, 1 / (1 + W * factor.remainder)
        lowered = W * share
        F = np.ones((len(Z), Z.shape[1] + fit_intercept), Z.dtype, order="F")
        F[:, : Z.shape[1]] = Z
        hessian = Curvature(lowered[:, None].astype(Z.dtype)).hessian(F)
        self._F = whiten_rows(F, forgiving_cholesky(penalized(hessian, 1, fit_intercept)))
        variance = np.einsum("ij,ij->i", self._F, self._F, dtype=float)
        self._F *= share[:, None].astype(Z.dtype)
        self._own = share * factor.remainder
        self.diagonal = self._own + share**2 * variance
        self.held_out = factor.remainder + variance / (1 - lowered * variance)

    def times(self, V: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(V.any(axis=0))
        return V[:, used].astype(self._F.dtype) @ self._F[used] @ self._F.T + V * self._own

    def block(self, rows: np.ndarray) -> np.ndarray:
        F = self._F[rows]
        return F @ F.T + np.diag(self._own[rows])
