"""``plain.fit_klr`` in w (5.1), for explicit features: the linear kernel, and landmarks.

Conjugate gradients solve for each step, preconditioned by the Hessian of a sample of the rows. A
small problem's sample is all of it, and one CG step is then Newton's step. A very long problem's
sample is good enough without CG. At the best bias, the duality gap is half the squared gradient.

The solver sees the rows only through the sums of ``features.py``, so they can be on other machines.
Vectors have shape (d + 1, k), with the bias in the last row.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np

from ..._budget import largest_system
from .._cholesky import forgiving_cholesky, solver_from
from .._common import TINY, Stopping
from ..conjugate_gradients import Product, conjugate_gradients
from .features import LocalRows, LossSums, Model, Rows
from .likelihood import ARMIJO, minimize_bias, penalized
from .newton import MAX_ITER, Stagnation

_LARGEST_JOINT_SYSTEM = 1500  # beyond this, each class gets a Hessian of its own
_MAX_CG_STEPS = 300  # ten times what a hard problem takes
_CG_REDUCTION = 0.003  # of the squared error: a digit and a quarter for each Newton step
_STEPS_WORTH_A_NEW_SAMPLE = 14  # a new preconditioner costs about as much as this many CG steps
_SMALL = 1e8  # flops for the whole Hessian: so few that accuracy is free
# A sample has at least this many rows for each feature, or as many as a tenth of a second allows.
_PRECONDITIONER_ROWS, _POSTERIOR_ROWS, _SAMPLE_FLOPS = 4, 8, 2e9
_SAMPLE_VALUES = 2**22  # 32 MB, beyond which a preconditioner of few features hardly improves
# A tenth of the rows costs a third of a pass. With 200 rows for each unknown, its Hessian is within
# a tenth of the whole, and the passes of CG are not needed. More than 2,000 would gain nothing.
# That saves a third of the time where each pass computes its kernel values anew, as on a cluster.
_SAMPLE_SHARE, _ENOUGH_ROWS, _AMPLE_ROWS = 10, 200, 2000
_LEAST_CONTRACTION = 0.25  # of the gap in a step; a sample that does less has missed something
_MAX_TRIALS = 40  # each is a quarter of the last, so the shortest step is below rounding
_SCORE_ROUNDING = 1e-9  # what recomputing the scores can change in the objective, relative to it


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


class PrimalNewton:
    """Each ``solve`` starts from the last solution."""

    point: Point
    """The last solution."""

    def __init__(self, rows: Rows, fit_intercept: bool) -> None:
        self.rows, self.fit_intercept = rows, fit_intercept
        n_rows, n_features, n_columns = rows.shape
        self._width = n_features + fit_intercept
        self._small = n_rows * (n_features * n_columns) ** 2 < _SMALL
        largest = largest_system(_LARGEST_JOINT_SYSTEM)
        self.is_joint = n_columns == 1 or self._width * n_columns <= largest
        self._size = self._width * (n_columns if self.is_joint else 1)  # of one Hessian
        self._start = Model(np.zeros((n_features, n_columns)), np.zeros(n_columns), lam=np.nan)

    def solve(self, lam: float, stopping: Stopping) -> tuple[list[float], bool]:
        """Set ``point``. Return the objective at each iteration, and whether it converged."""
        here = self._evaluate(self._with_best_bias(self._start._replace(lam=lam)))
        history: list[float] = []
        stagnation, extra_steps = Stagnation(), int(self._small)
        precondition: Product | None = None
        sample_suffices = self.is_joint and not self._small
        sample_suffices &= self.rows.shape[0] >= _SAMPLE_SHARE * _ENOUGH_ROWS * self._size
        while True:
            gives_up = stagnation.update(here.objective, here.gap)
            gives_up |= len(history) >= stopping.limit(MAX_ITER)
            # The gap is true only at the best bias. That takes passes, so wait until it matters.
            may_stop = self._small or gives_up or here.gap <= stopping.tol
            if history and self.fit_intercept and may_stop:
                here = self._evaluate(self._with_best_bias(here.model))
            history.append(here.objective)
            stopping.report(here.gap)
            reached = here.gap <= stopping.tol
            if gives_up or (reached and not extra_steps):
                self.point, self._start = here, here.model
                return history, reached
            extra_steps -= reached

            if sample_suffices:  # Newton's step with the Hessian of a sample
                n_rows = min(self.rows.shape[0] / _SAMPLE_SHARE, _AMPLE_ROWS * self._size)
                precondition = self._preconditioner(here, len(history), n_rows)
                before, here = here, self._backtrack(here, precondition(here.descent))
                sample_suffices = here.gap < _LEAST_CONTRACTION * before.gap
            else:  # Newton's step with the Hessian of all rows, by CG
                precondition = precondition or self._preconditioner(here, len(history))
                enough = 0.0 if self._small else stopping.tol * here.objective / 2
                step, n_steps = self._step(here, precondition, enough)
                if self._small or n_steps >= _STEPS_WORTH_A_NEW_SAMPLE:
                    precondition = None
                here = self._backtrack(here, step)

    def posterior_hessians(self) -> np.ndarray:
        """``LocalRows.hessians`` at the solution: of all rows, if that takes little time."""
        n_rows = max(_POSTERIOR_ROWS * self._size, _SAMPLE_FLOPS / self._size**2)
        return self._hessians(self.point, n_rows, seed=0)

    def _evaluate(self, model: Model) -> Point:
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

    def _step(self, here: Point, precondition: Product, enough: float) -> tuple[np.ndarray, int]:
        """Newton's step by CG, and the passes that it took. ``|e|² ≤ enough`` will do."""

        def times_hessian(p: np.ndarray) -> np.ndarray:
            product = self.rows.total(LocalRows.hessian_times, here.model, p)
            product[:-1] += p[:-1]  # the penalty's
            product[-1] *= self.fit_intercept
            return product

        sizes = []
        iterates = conjugate_gradients(times_hessian, here.descent, precondition)
        for iterate in islice(iterates, _MAX_CG_STEPS + 1):
            sizes.append(iterate.size)
            if sizes[-1] <= _CG_REDUCTION * sizes[0] or np.vdot(iterate.e, iterate.e) <= enough:
                break
        return iterate.v, len(sizes) - 1

    def _backtrack(self, here: Point, step: np.ndarray) -> Point:
        """Each trial is a pass, which also gives the gradient for the next step."""
        (w, bias, lam), gain = here.model, np.vdot(here.descent, step)
        for tau in 0.25 ** np.arange(_MAX_TRIALS):
            trial = self._evaluate(Model(w + tau * step[:-1], bias + tau * step[-1], lam))
            fall = here.objective - trial.objective
            # Where rounding hides the fall, the slopes at both ends still show it.
            if abs(fall) <= _SCORE_ROUNDING * here.objective:
                fall = tau * (gain + np.vdot(trial.descent, step)) / 2
            if fall >= ARMIJO * tau * gain:
                return trial
        return here

    def _hessians(self, here: Point, n_rows: float, seed: int) -> np.ndarray:
        n_rows = n_rows if n_rows < self.rows.shape[0] else np.inf
        options = self.fit_intercept, self.is_joint, n_rows, here.sums.curvature, seed
        return self.rows.total(LocalRows.hessians, here.model, *options)

    def _preconditioner(self, here: Point, seed: int, n_rows: float = 0) -> Product:
        width = self._width
        n_rows = max(n_rows, _PRECONDITIONER_ROWS * width, _SAMPLE_VALUES // width)
        solvers = []
        for hessian in self._hessians(here, n_rows, seed):
            penalized(hessian, len(hessian) // width, self.fit_intercept)
            hessian[:] = forgiving_cholesky(hessian)
            solvers.append(solver_from(hessian))

        def precondition(e: np.ndarray) -> np.ndarray:
            parts = e[:width].T.reshape(len(solvers), -1)
            result = np.zeros(e.shape)
            result[:width] = np.reshape([f(part) for f, part in zip(solvers, parts)], (-1, width)).T
            if not self.is_joint:
                result -= result.mean(axis=1, keepdims=True)  # softmax ignores a common part
            return result

        return precondition
