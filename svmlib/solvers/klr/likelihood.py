"""The weighted log loss as a function of the scores (N, k), and the bias that minimizes it."""

import operator
from collections.abc import Callable
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ... import losses
from ..._threads import checkpoint, parallel_map, slices
from .._common import EPSILON, TINY, positive_solver

# The share of the predicted fall that a step must deliver. Any share below a half will do, as
# a Newton step gives half; the book takes 1e-4.
ARMIJO = 0.1
HALVINGS = 0.5 ** np.arange(80)  # down to 1e-24, as a step through a flat tail can be that far off
ROUNDING = 64 * EPSILON  # in a sum over many rows

# W is kept above this fraction of |u|. That damps Newton's step where a row is far on the wrong
# side, and vanishes at the optimum.
_DAMPING = 1e-3
_MOST_DAMPING = 0.1  # below ¼, the largest curvature that the loss itself has
_LEAST_PROBABILITY = 1e-200  # its square root can still be divided by
_ROWS_AT_ONCE = 2048  # their scaled copy stays in the cache
_PARTIAL_SUMS = 4  # each holds a Hessian of its own, so more would cost memory
_LEAST_WIDTH_BY_PAIRS = 32  # narrower blocks take less time than Python's loop over them
_LONGEST_BIAS_STEP = 30  # θ(−30) is near rounding, so a longer step would be blind
_SAFE_BIAS_STEP = 0.1  # the curvature changes by a tenth at most, so this cannot overshoot
_MAX_BIAS_STEPS = 200  # in a tail a step gains 1, and θ(−200) is beyond any use


def n_score_columns(n_classes: int) -> int:
    """k: two classes share one score, and more have one each."""
    return 1 if n_classes == 2 else n_classes


class LogLoss:
    """``Σ C[n] · logloss``, for labels (N,) that count from 0. Of two classes, 1 is positive."""

    def __init__(self, labels: np.ndarray, n_classes: int, C: np.ndarray) -> None:
        self.labels, self.C = labels, C[:, None]
        self.n_columns = n_score_columns(n_classes)
        self.shape = (len(labels), self.n_columns)
        self.sign = 2.0 * labels[:, None] - 1

    def times(self, factor: float) -> "LogLoss":
        return LogLoss(self.labels, max(self.n_columns, 2), factor * self.C[:, 0])

    def value(self, scores: np.ndarray) -> float:
        if self.n_columns == 1:
            return float(np.vdot(self.C, losses.logistic(self.sign * scores)))
        each, top = np.arange(len(scores)), scores.argmax(axis=1)
        shifted = scores - scores[each, top, None]
        others = np.exp(shifted)
        others[each, top] = 0  # log1p keeps the digits of a loss near zero
        return float(self.C[:, 0] @ (np.log1p(_row_sums(others)) - shifted[each, self.labels]))

    def residual(self, scores: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """r, minus the gradient: C times ``y θ(−y s)``, or the label's indicator less p."""
        if self.n_columns == 1:
            sign = self.sign[rows]
            return self.C[rows] * sign * losses.theta(-sign * scores)
        return self.C[rows] * _with_zero_sum(-_softmax(scores), self.labels[rows])

    def curvature(self, scores: np.ndarray, u: np.ndarray | float = 0.0) -> "Curvature":
        """The Hessian W (5.4). Given u, it is damped for a Newton step."""
        floor = np.clip(_DAMPING * np.abs(u) / self.C, _LEAST_PROBABILITY, _MOST_DAMPING)
        if self.n_columns == 1:
            W = self.C * np.maximum(losses.logistic_curvature(scores), floor)
            return Curvature(np.maximum(W, TINY))
        p = np.maximum(_softmax(scores), floor)
        return SoftmaxCurvature(self.C, p / _row_sums(p)[:, None])


class Curvature:
    """The loss's Hessian W for two classes: a number for each row.

    The methods multiply arrays (N, k) by W, W½, its transpose or its inverse, row by row.
    """

    def __init__(self, diagonal: np.ndarray) -> None:
        self.diagonal = self.separable_part = diagonal
        self._root = np.sqrt(diagonal)

    def times(self, V: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        return self.diagonal[rows] * V

    def root(self, U: np.ndarray) -> np.ndarray:
        return self._root * U

    def root_transposed(self, V: np.ndarray) -> np.ndarray:
        return self._root * V

    def solve_root(self, V: np.ndarray) -> np.ndarray:
        return V / self._root

    def summed(self) -> np.ndarray:
        """The sum (k, k) of W over the rows, which is the Hessian in the bias."""
        return self.diagonal.sum(axis=0, keepdims=True)

    def hessian(self, Z: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """``ZᵀWZ`` (k d, k d), class after class, for the features Z (n, d) of ``rows`` (n,)."""
        chosen = np.arange(len(Z)) if rows is None else rows
        if len(Z) <= _ROWS_AT_ONCE // 2:
            return self._block_hessian(Z, chosen)

        def partial_sum(part: slice) -> np.ndarray:
            features, indices = Z[part], chosen[part]
            blocks = slices(len(indices), _ROWS_AT_ONCE)
            return reduce(
                operator.iadd, (self._block_hessian(features[s], indices[s]) for s in blocks)
            )

        parts = slices(len(Z), max(-(-len(Z) // _PARTIAL_SUMS), _ROWS_AT_ONCE // 2))
        return reduce(operator.iadd, parallel_map(partial_sum, parts))

    def _block_hessian(self, Z: np.ndarray, rows: np.ndarray) -> np.ndarray:
        checkpoint()
        scaled = self._root[rows].astype(Z.dtype) * Z
        return scaled.T @ scaled


class SoftmaxCurvature(Curvature):
    """``W = C (diag p − p pᵀ)`` for each row, which is ``W½ W½ᵀ`` for a root that is not
    symmetric: ``W½ = √C (diag √p − p √pᵀ)``.
    """

    def __init__(self, C: np.ndarray, p: np.ndarray) -> None:
        self._p, self._root_p = p, np.sqrt(p)
        self._root = np.sqrt(C) * self._root_p
        self._top = p.argmax(axis=1)
        self.separable_part = np.maximum(C * p, TINY)
        self.diagonal = C * p * np.maximum(_with_zero_sum(-p, self._top), 1 - p)

    def coupling(self) -> np.ndarray:
        """q (N, k) such that ``W[a, b] = −q[a] q[b]`` for two different classes."""
        return self._root * self._root_p

    def _centred(self, V: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        V = V - V[np.arange(len(V)), self._top[rows], None]  # spares 1 − p its cancellation
        return V - _row_products(self._p[rows], V)

    def times(self, V: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        return self.separable_part[rows] * self._centred(V, rows)

    def root(self, U: np.ndarray) -> np.ndarray:
        along = _row_products(self._root_p, U)
        return _with_zero_sum(self._root * (U - self._root_p * along), self._top)

    def root_transposed(self, V: np.ndarray) -> np.ndarray:
        return self._root * self._centred(V)

    def summed(self) -> np.ndarray:
        total = -(self.separable_part.T @ self._p)
        np.fill_diagonal(total, self.diagonal.sum(axis=0))
        return total

    def hessian(self, Z: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """W is a sum over pairs of classes: ``C p[a] p[b] (e[a] − e[b]) (e[a] − e[b])ᵀ``."""
        k, width = self._p.shape[1], Z.shape[1]
        if width < _LEAST_WIDTH_BY_PAIRS:
            return super().hessian(Z, rows)
        chosen = slice(None) if rows is None else rows
        C_p, p = self.separable_part[chosen], self._p[chosen]
        blocks = np.zeros((k, width, k, width))

        def fill(pair: tuple[int, int]) -> None:
            a, b = pair
            blocks[a, :, b] = blocks[b, :, a] = -Curvature(C_p[:, [a]] * p[:, [b]]).hessian(Z)

        parallel_map(fill, combinations(range(k), 2))
        blocks[range(k), :, range(k)] = -blocks.sum(axis=2)
        return blocks.reshape(k * width, k * width)

    def _block_hessian(self, Z: np.ndarray, rows: np.ndarray) -> np.ndarray:
        k, width = self._p.shape[1], Z.shape[1]
        scale = self._root[rows] * self._root_p[rows]
        outer = (scale[:, :, None] * Z[:, None, :]).reshape(len(Z), -1)
        blocks = -(outer.T @ outer).reshape(k, width, k, width)
        blocks[range(k), :, range(k)] = (self.diagonal[rows].T[:, None] * Z.T) @ Z
        return blocks.reshape(k * width, k * width)


class BiasSums(NamedTuple):
    """The loss as a function of the bias alone."""

    value: float
    residual: np.ndarray
    """``Σr`` (k,)."""
    size: np.ndarray
    """``Σ|r|`` (k,)."""
    hessian: np.ndarray
    """(k, k)"""


def best_bias(loss: LogLoss, scores: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """``minimize_bias`` for ``scores`` (N, k) without the bias."""
    return minimize_bias(lambda bias: bias_sums(loss, scores + bias), bias)


def minimize_bias(sums_at: Callable[[np.ndarray], BiasSums], bias: np.ndarray) -> np.ndarray:
    """Newton's method on the bias (k,). The residual then sums to zero, as a dual point must."""
    sums, previous = sums_at(bias), np.inf
    for _ in range(_MAX_BIAS_STEPS):
        if (np.abs(sums.residual) <= ROUNDING * sums.size).all():
            break
        hessian = sums.hessian + np.diag(np.abs(sums.residual) / _LONGEST_BIAS_STEP)
        step = positive_solver(pinned(hessian, np.arange(len(bias))))(sums.residual)
        size = np.abs(step).max()
        # The next step would be this one's square, which is rounding; or rounding already rules.
        if size < 1e-8 or previous <= size < 1e-4:
            bias = bias + step
            break
        for tau in HALVINGS:
            trial = sums_at(bias + tau * step)
            enough = sums.value - ARMIJO * tau * (sums.residual @ step)
            if tau * size <= _SAFE_BIAS_STEP or trial.value <= enough:
                break
        bias, sums, previous = bias + tau * step, trial, size
    return bias - bias.mean() if len(bias) > 1 else bias


def bias_sums(loss: LogLoss, scores: np.ndarray) -> BiasSums:
    residual, hessian = loss.residual(scores), loss.curvature(scores).summed()
    return BiasSums(loss.value(scores), residual.sum(axis=0), np.abs(residual).sum(axis=0), hessian)


def with_ones(Z: np.ndarray, fit_intercept: bool) -> np.ndarray:
    """The bias as a last feature."""
    return np.column_stack([Z, np.ones(len(Z), Z.dtype)]) if fit_intercept else Z


def penalized(hessian: np.ndarray, n_columns: int, fit_intercept: bool) -> np.ndarray:
    """Turn the loss's Hessian, class after class with each bias last, into the objective's."""
    width = len(hessian) // n_columns
    entries = np.arange(len(hessian)).reshape(n_columns, width)
    if fit_intercept:
        pinned(hessian, entries[:, -1])
        entries = entries[:, :-1]
    hessian[entries, entries] += 1
    return hessian


def pinned(hessian: np.ndarray, bias_entries: np.ndarray) -> np.ndarray:
    """A number added to all k > 1 biases changes nothing. Give that direction a curvature."""
    if len(bias_entries) > 1:
        own = hessian[bias_entries, bias_entries]
        hessian[np.ix_(bias_entries, bias_entries)] += np.outer(own / own.sum(), own)
    return hessian


def _softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / _row_sums(powers)[:, None]


def _row_sums(V: np.ndarray) -> np.ndarray:
    return np.einsum("nk->n", V)  # several times faster than `sum` along a short axis


def _row_products(U: np.ndarray, V: np.ndarray) -> np.ndarray:
    return np.einsum("nk,nk->n", U, V)[:, None]


def _with_zero_sum(V: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Overwrite one entry of each row with minus the sum of the others."""
    entries = np.arange(len(V)), column
    V[entries] = 0
    V[entries] = -_row_sums(V)
    return V
