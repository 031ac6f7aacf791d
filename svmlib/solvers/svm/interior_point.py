"""The dual as a quadratic program for cvxopt's interior-point method, as in the primer.

``DenseQP`` is ``solver="qp"``: cvxopt gets near the solution, and the active-set method settles
which bounds hold exactly. ``improve`` also serves ``working_set``, with a thin factor of K.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._budget import require_memory
from ..._gram import Gram
from ..._threads import checkpoint
from .._common import Stopping, positive_solver
from . import active_set
from .certificate import Box, SVMSolution, certify, rounding_floor

Solve = Callable[[np.ndarray], np.ndarray]

_MOST_ITERATIONS = 60  # the method needs 10 to 40, whatever the size, unless the digits run out
_MODEST_BOUND = 1e9  # about the widest box in which cvxopt still finds a small solution


class DenseQP:
    """Solves the dual (7.1) on one kernel matrix (N, N) with labels y (N,), for any costs."""

    def __init__(self, gram: Gram, y: np.ndarray, memory: float) -> None:
        what = f"solver='qp' on {len(y):,} rows"
        require_memory(self.bytes_needed(len(y)), memory, what, "Use solver='smo'")
        self.gram, self.y, self._K = gram, y, gram.whole()

    @staticmethod
    def bytes_needed(n_rows: int) -> int:
        """K, its part without the held-out rows, the Newton system, its factor, and a temporary."""
        return 5 * 8 * n_rows**2

    def solve(
        self, C: np.ndarray, stopping: Stopping, start: SVMSolution | None = None
    ) -> SVMSolution:
        """Rows where ``C`` (N,) is 0 are left out. An interior-point method needs no ``start``."""
        used = np.flatnonzero(C)
        K = self._K if len(used) == len(C) else self._K[np.ix_(used, used)]
        y, box = self.y[used], Box.of(self.y[used], C[used])
        limit = stopping.limit(_MOST_ITERATIONS + active_set.STEPS_PER_ROW * len(used))
        part, n_iter = improve(Whole(K), box, np.zeros(len(y)), y, limit, stopping.report)
        for share in (1, 0.1):  # the second pass removes the rounding error of the first
            floor = share * rounding_floor(part, np.ascontiguousarray(K.diagonal()))
            n_iter += active_set.finish(K, box, part, y - K @ part, floor, max(limit - n_iter, 0))
        beta = np.zeros(len(C))
        beta[used] = part
        # The linear kernel's own product also sees digits that K has lost.
        K_beta = self.gram.multiply(beta) if self.gram.has_cheap_products else self._K @ beta
        return certify(self.y, C, self.gram.diagonal, beta, K_beta, stopping.tol, n_iter)


class Whole:
    """K (n, n) as an array."""

    def __init__(self, K: np.ndarray) -> None:
        self._K, self.diagonal = K, K.diagonal()

    def times(self, vector: np.ndarray) -> np.ndarray:
        return self._K @ vector

    def solver(self, shift: np.ndarray) -> Solve:
        """Solves with ``K + diag(shift)``."""
        system = self._K.copy()
        system[np.diag_indices_from(system)] += shift
        return positive_solver(system)


class Factored:
    """``K = L Lᵀ``, with L (n, rank). An iteration then takes time linear in the number of rows."""

    def __init__(self, L: np.ndarray) -> None:
        self._L, self.diagonal = L, np.einsum("ij,ij->i", L, L)

    def times(self, vector: np.ndarray) -> np.ndarray:
        return self._L @ (vector @ self._L)

    def solver(self, shift: np.ndarray) -> Solve:
        # Woodbury's identity divides by the shift, which tends to zero on the free rows.
        # A shift below the rounding of K's diagonal would change nothing anyway.
        root = np.sqrt(np.maximum(shift, 1e-15 * self.diagonal))
        scaled = self._L / root[:, None]
        solve = positive_solver(scaled.T @ scaled + np.eye(scaled.shape[1]))
        return lambda target: (target / root - scaled @ solve((target / root) @ scaled)) / root


def improve(
    K: Whole | Factored,
    box: Box,
    beta: np.ndarray,
    slope: np.ndarray,
    max_iter: int = _MOST_ITERATIONS,
    report: Callable[[float], None] = lambda gap: None,
) -> tuple[np.ndarray, int]:
    """A nearly optimal point with the same sum as ``beta``, or ``beta`` if cvxopt finds none.

    ``K`` stands for an (n, n) matrix, and the arrays are (n,).
    cvxopt's status can be wrong either way, so only the objective decides.
    """
    target, total, n_iter = slope + K.times(beta), beta.sum(), 0
    limit = min(max_iter, _MOST_ITERATIONS)
    # In this unit, neither the curvature nor the box is far above 1 unless both must be.
    unit = 1 / max(K.diagonal.mean(), 1 / (box.high - box.low).max())
    # cvxopt loses its way in a vast box that the solution does not need, so try a smaller first.
    for cap in (max(_MODEST_BOUND, 2 * abs(total) / unit), np.inf):
        scaled = Box(np.maximum(box.low / unit, -cap), np.minimum(box.high / unit, cap))
        try:
            with np.errstate(all="ignore"):
                result = _cvxopt(K, unit, target, scaled, total / unit, limit, report)
        except (ArithmeticError, ValueError):  # how cvxopt reports a failed factorization
            break
        n_iter += result["iterations"]
        x = _snapped(np.ravel(result["x"]), np.ravel(result["z"]), scaled)
        estimate = np.select([x <= box.low / unit, x >= box.high / unit], list(box), x * unit)
        estimate = box.feasible(estimate, target - K.times(estimate), total)
        if (estimate - beta) @ (target - K.times(estimate + beta) / 2) > 0:
            beta = estimate
        if np.abs(x).max() < cap / 2:
            break
    return beta, n_iter


def _snapped(x: np.ndarray, multipliers: np.ndarray, box: Box) -> np.ndarray:
    """A bound holds where its multiplier outweighs its slack. No fixed cutoff suits all scales."""
    push_up, push_down = multipliers.reshape(2, -1) * np.minimum(
        np.abs(x).max(), box.high - box.low
    )
    return np.select([x - box.low < push_up, box.high - x < push_down], list(box), x)


def _cvxopt(
    K: Whole | Factored,
    unit: float,
    target: np.ndarray,
    box: Box,
    total: float,
    max_iter: int,
    report: Callable[[float], None],
) -> dict[str, Any]:
    """Minimize ``½ unit xᵀKx − targetᵀx`` over the box, with ``Σx = total``."""
    from cvxopt import matrix, solvers, spmatrix

    n = len(target)

    def P(x: Any, y: Any, alpha: float = 1.0, beta: float = 0.0) -> None:
        _view(y)[:] = alpha * unit * K.times(_view(x)) + beta * _view(y)

    def factor(scaling: dict[str, Any]) -> Callable[..., None]:
        """cvxopt's Newton system, reduced to N equations because G is two identities."""
        checkpoint()
        inverse = _view(scaling["di"]).copy()
        report(float(np.median(np.minimum(inverse, 1 / inverse)) ** 2))
        solve = K.solver((inverse[:n] ** 2 + inverse[n:] ** 2) / unit)
        along_sum = solve(np.ones(n)) / unit

        def solve_in_place(*vectors: Any) -> None:
            x, y, z = map(_view, vectors)
            weighted = inverse**2 * z
            free = solve(x - weighted[:n] + weighted[n:]) / unit
            y[:] = (free.sum() - y) / along_sum.sum()
            x[:] = free - y * along_sum
            z[:] = inverse * (np.concatenate([-x, x]) - z)

        return solve_in_place

    G = spmatrix([-1.0] * n + [1.0] * n, range(2 * n), 2 * list(range(n)))
    h, A = matrix(np.r_[-box.low, box.high]), matrix(np.ones((1, n)))
    # Ten digits tell the bounds that hold from those that do not, and are about all that it gets.
    options = {"show_progress": False, "maxiters": max_iter, "abstol": 0.0, "reltol": 1e-10}
    options["refinement"] = 2 * isinstance(K, Factored)  # Woodbury's identity loses digits
    return solvers.coneqp(
        P, matrix(-target), G, h, A=A, b=matrix(total), kktsolver=factor, options=options
    )


def _view(vector: Any) -> np.ndarray:
    return np.asarray(vector)[:, 0]
