"""Newton's method in w (eq-5-in-w), for explicit features: the linear kernel, and landmarks.

Conjugate gradients solve for each step, preconditioned by the Hessian of a sample of the rows. A
small problem's sample is all of it, and one CG step is then Newton's step. A very long problem's
sample is good enough without CG. At the best bias, the duality gap is half the squared gradient.

The solver sees the rows only through the sums of ``sums.py``, so they can be on other machines.
Vectors have shape (d + 1, k), with the bias in the last row.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._budget import largest_system
from .._cholesky import forgiving_cholesky, solver_from
from .._common import TINY, Stopping
from .feature_laplace import penalized
from .search import ARMIJO, Patience, minimize_bias
from .sums import LocalRows, LossSums, Model, Rows

_LARGEST_JOINT_SYSTEM = 1500  # beyond this, each class gets a Hessian of its own
_MAX_ITER, _MAX_CG_STEPS = 500, 300  # ten times what a hard problem takes
_CG_REDUCTION = 0.003  # of the squared error: a digit and a quarter for each Newton step
_STEPS_WORTH_A_NEW_SAMPLE = 14  # a new preconditioner costs about as much as this many CG steps
_SMALL = 1e8  # flops for the whole Hessian: so few that accuracy is free
# A sample has at least this many rows for each feature, or as many as a tenth of a second allows.
_PRECONDITIONER_ROWS, _POSTERIOR_ROWS, _SAMPLE_FLOPS = 4, 8, 2e9
_SAMPLE_VALUES = 2**22  # 32 MB, beyond which a preconditioner of few features hardly improves
# A tenth of the rows costs a third of a pass. With 200 rows for each unknown, its Hessian is within
# a tenth of the whole, and the passes of CG are not needed. More than 2,000 would gain nothing.
_SAMPLE_SHARE, _TRUSTED_ROWS, _AMPLE_ROWS = 10, 200, 2000
_TRUSTED_CONTRACTION = 0.25  # of the gap in a step; a sample that does less has missed something
_MAX_TRIALS = 40  # each is a quarter of the last, so the shortest step is below rounding
_SCORE_ROUNDING = 1e-9  # what recomputing the scores can change in the objective, relative to it

Solve = Callable[[np.ndarray], np.ndarray]


def bytes_needed(n_features: int, n_columns: int) -> int:
    """Working memory for the factors and the sample, apart from stored kernel values."""
    return 8 * (n_columns + 11) * n_features**2


class Point(NamedTuple):
    model: Model
    sums: LossSums
    objective: float
    descent: np.ndarray
    """Minus the gradient."""

    @property
    def gap(self) -> float:
        return float(np.vdot(self.descent[:-1], self.descent[:-1])) / 2 / max(self.objective, TINY)


class PrimalSolution(NamedTuple):
    point: Point
    history: list[float]
    """The objective at the start and after each iteration."""
    converged: bool


class PrimalNewton:
    def __init__(self, rows: Rows, fit_intercept: bool) -> None:
        self.rows, self.fit_intercept = rows, fit_intercept
        n_rows, n_features, n_columns = rows.shape
        self._width = n_features + fit_intercept
        self._small = n_rows * (n_features * n_columns) ** 2 < _SMALL
        largest = largest_system(_LARGEST_JOINT_SYSTEM)
        self.is_joint = n_columns == 1 or self._width * n_columns <= largest
        self._size = self._width * (n_columns if self.is_joint else 1)  # of one Hessian

    def solve(self, lam: float, stopping: Stopping, start: Model | None = None) -> PrimalSolution:
        _, n_features, n_columns = self.rows.shape
        start = start or Model(np.zeros((n_features, n_columns)), np.zeros(n_columns), lam)
        here = self._visit(self._with_best_bias(start._replace(lam=lam)))
        history: list[float] = []
        patience, polishing = Patience(), int(self._small)
        precondition: Solve | None = None
        trusts_sample = self.is_joint and not self._small
        trusts_sample &= self.rows.shape[0] >= _SAMPLE_SHARE * _TRUSTED_ROWS * self._size
        while True:
            spent = patience.is_spent(here.objective, here.gap)
            spent |= len(history) >= stopping.limit(_MAX_ITER)
            if (
                history
                and self.fit_intercept
                and (self._small or spent or here.gap <= stopping.tol)
            ):
                here = self._visit(self._with_best_bias(here.model))  # only then is the gap true
            history.append(here.objective)
            stopping.report(here.gap)
            reached = here.gap <= stopping.tol
            if spent or (reached and not polishing):
                return PrimalSolution(here, history, reached)
            polishing -= reached

            if trusts_sample:
                n_rows = min(self.rows.shape[0] / _SAMPLE_SHARE, _AMPLE_ROWS * self._size)
                precondition = self._preconditioner(here, len(history), n_rows)
                before, here = here, self._search(here, precondition(here.descent))
                trusts_sample = here.gap < _TRUSTED_CONTRACTION * before.gap
                continue
            precondition = precondition or self._preconditioner(here, len(history))
            enough = 0.0 if self._small else stopping.tol * here.objective / 2
            step, n_steps = self._direction(here, precondition, enough)
            if self._small or n_steps >= _STEPS_WORTH_A_NEW_SAMPLE:
                precondition = None
            here = self._search(here, step)

    def posterior_hessians(self, point: Point) -> np.ndarray:
        """``LocalRows.hessians`` at the solution: of all rows, if that takes little time."""
        size = self._size
        return self._hessians(point, max(_POSTERIOR_ROWS * size, _SAMPLE_FLOPS / size**2), seed=0)

    def _visit(self, model: Model) -> Point:
        sums = self.rows.total(LocalRows.loss_sums, model)
        descent = sums.residual.copy()
        descent[:-1] -= model.w
        descent[-1] *= self.fit_intercept
        return Point(model, sums, float(np.vdot(model.w, model.w)) / 2 + sums.value, descent)

    def _with_best_bias(self, model: Model) -> Model:
        if not self.fit_intercept:
            return model
        bias = minimize_bias(
            lambda bias: self.rows.total(LocalRows.bias_sums, model._replace(bias=bias)), model.bias
        )
        return model._replace(bias=bias)

    def _search(self, here: Point, step: np.ndarray) -> Point:
        """Backtrack. Each trial is a pass, which also gives the gradient for the next step."""
        (w, bias, lam), gain = here.model, np.vdot(here.descent, step)
        for length in 0.25 ** np.arange(_MAX_TRIALS):
            trial = self._visit(Model(w + length * step[:-1], bias + length * step[-1], lam))
            fall = here.objective - trial.objective
            # Where rounding hides the fall, the slopes at both ends still show it.
            if abs(fall) <= _SCORE_ROUNDING * here.objective:
                fall = length * (gain + np.vdot(trial.descent, step)) / 2
            if fall >= ARMIJO * length * gain:
                return trial
        return here

    def _direction(self, here: Point, precondition: Solve, enough: float) -> tuple[np.ndarray, int]:
        error = here.descent.copy()
        step, search = np.zeros(error.shape), np.zeros(error.shape)
        first, previous, n_steps = None, np.inf, 0
        while n_steps < _MAX_CG_STEPS:
            improved = precondition(error)
            product = np.vdot(error, improved)
            first = product if first is None else first
            if not product > _CG_REDUCTION * first or np.vdot(error, error) <= enough:
                break
            search, previous = improved + product / previous * search, product
            response = self.rows.total(LocalRows.hessian_times, here.model, search)
            response[:-1] += search[:-1]
            response[-1] *= self.fit_intercept
            length = product / np.vdot(search, response)
            step += length * search
            error -= length * response
            n_steps += 1
        return step, n_steps

    def _hessians(self, here: Point, n_rows: float, seed: int) -> np.ndarray:
        n_rows = n_rows if n_rows < self.rows.shape[0] else np.inf
        options = self.fit_intercept, self.is_joint, n_rows, here.sums.curvature, seed
        return self.rows.total(LocalRows.hessians, here.model, *options)

    def _preconditioner(self, here: Point, seed: int, n_rows: float = 0) -> Solve:
        width = self._width
        n_rows = max(n_rows, _PRECONDITIONER_ROWS * width, _SAMPLE_VALUES // width)
        solvers = []
        for hessian in self._hessians(here, n_rows, seed):
            penalized(hessian, len(hessian) // width, self.fit_intercept)
            hessian[:] = forgiving_cholesky(hessian)
            solvers.append(solver_from(hessian))

        def precondition(error: np.ndarray) -> np.ndarray:
            parts = error[:width].T.reshape(len(solvers), -1)
            result = np.zeros(error.shape)
            result[:width] = np.reshape([f(part) for f, part in zip(solvers, parts)], (-1, width)).T
            if not self.is_joint:
                result -= result.mean(axis=1, keepdims=True)  # softmax ignores a common part
            return result

        return precondition
