"""One training set with the KLR solver that suits it, solved for one lambda after another."""

from typing import Any, NamedTuple

import numpy as np

from .._checks import warn_if_many_rows
from .._data.training_set import TrainingSet
from .._gram import Gram
from .._gram.tables import Table
from .._model import posterior
from .._model.expansion import Expansion
from ..kernels import Kernel
from ..solvers._common import HOPELESS_NOISE, Stopping
from ..solvers.klr import features, newton, primal
from ..solvers.klr.first_order import GradientDescent, StochasticDescent
from ..solvers.klr.likelihood import LogLoss, n_score_columns
from ..solvers.klr.newton_cg import NewtonCG
from . import landmarks

_MOST_UNKNOWNS_FOR_NEWTON = 500  # beyond this, conjugate gradients are quicker than a factor
_MOST_LINEAR_FEATURES = 2000  # the same for a factor in w


class Options(NamedTuple):
    solver: str
    fit_intercept: bool
    n_landmarks: int | None
    seed: int
    memory: float


class KLRFit(NamedTuple):
    support: np.ndarray
    """The positions (M,) in X of ``vectors``."""
    vectors: Table
    beta: np.ndarray
    """(M, k)"""
    bias: np.ndarray
    coef: np.ndarray | None
    """w (d, k), if the kernel has explicit features."""
    history: np.ndarray
    """The objective, in the book's scaling."""
    gap: float
    converged: bool

    def expansion(self, kernel: Kernel) -> Expansion:
        coef = None if self.coef is None else self.coef.T
        return Expansion(kernel, self.vectors, self.support, self.beta.T, self.bias, coef)


def klr_problem(data: TrainingSet, options: Options) -> "ExactProblem | LandmarkProblem":
    """The exact problem, unless there are fewer landmarks than rows and than features."""
    count, n_rows = options.n_landmarks, len(data.rows)
    if count is None or count >= min(n_rows, data.n_features or n_rows):
        return ExactProblem(data, options)
    n_columns, rng = n_score_columns(len(data.classes)), np.random.default_rng(options.seed)
    memory = landmarks.spare_memory(count, n_columns, options.memory)
    memory -= landmarks.ARRAYS_OF_SCORES * 8 * n_rows * n_columns
    one_of_each_class = np.unique(data.labels, return_index=True)[1]
    pool = data.part(landmarks.pool_positions(n_rows, one_of_each_class, count, rng))
    span = landmarks.chosen_span(pool, count, rng, memory)
    rows = landmarks.rows_within(data, span, memory)
    return LandmarkProblem(rows, span, options.fit_intercept, data.weight.sum(), data)


class ExactProblem:
    """Every row has a coefficient. Each ``solve`` starts from the last solution."""

    scores: np.ndarray
    """The training scores (N, k) of the last fit, with the bias."""

    def __init__(self, data: TrainingSet, options: Options) -> None:
        if data.n_features is None:  # with explicit features, the time is linear
            warn_if_many_rows(len(data.rows))
        self._data, self._fit_intercept = data, options.fit_intercept
        self._gram = data.gram(centred=options.fit_intercept)
        self._vectors = data.vectors(data.rows)
        self._solver = _exact_solver(data, self._gram, options)
        self._last: newton.Point | None = None

    def solve(self, lam: float, stopping: Stopping) -> KLRFit:
        loss, Z = self.loss(lam), self._gram.features
        coef: np.ndarray | None
        if isinstance(self._solver, primal.PrimalNewton):
            solution, coef = self._solve_in_w(self._solver, lam, stopping)
        else:  # each of these solvers runs the loop of newton.py, with a step of its own
            solution = self._solver.solve(loss, stopping, self._last or newton.Point.zero(loss))
            coef = None if Z is None else Z.T @ solution.point.beta
        self._last, history, gap, converged = solution
        beta, K_beta, bias = self._last
        self.scores = K_beta + bias
        if coef is not None:  # the solver saw the features about their centre
            bias = bias - self._gram.centre @ coef
        converged = converged and self._data.is_convex_near(beta, history[-1])
        scaled = np.array(history) / loss.C.sum()
        return KLRFit(self._data.rows, self._vectors, beta, bias, coef, scaled, gap, converged)

    def loss(self, lam: float) -> LogLoss:
        return LogLoss(self._data.labels, len(self._data.classes), self._data.weight / (2 * lam))

    def posterior_state(self, lam: float, fit: KLRFit) -> dict[str, Any]:
        return posterior.exact_state(lam, self._fit_intercept, fit.history[-1], self._data.weight)

    def _solve_in_w(
        self, solver: primal.PrimalNewton, lam: float, stopping: Stopping
    ) -> tuple[newton.Solution, np.ndarray]:
        """The solution written in β, and w."""
        history, converged = solver.solve(lam, stopping)
        w, bias, _ = solver.point.model
        scores = solver.rows.total(features.LocalRows.scores, w)
        beta = self.loss(lam).residual(scores + bias)  # (5.6)
        point = newton.Point(beta, scores, bias)
        return newton.Solution(point, history, solver.point.gap, converged), w


def _exact_solver(
    data: TrainingSet, gram: Gram, options: Options
) -> newton.DenseNewton | NewtonCG | GradientDescent | primal.PrimalNewton:
    solver, fit_intercept, _, seed, memory = options
    n_rows, n_columns = len(data.rows), n_score_columns(len(data.classes))
    if solver == "gd":
        return GradientDescent(gram, fit_intercept, memory)
    if solver == "sgd":
        return StochasticDescent(gram, fit_intercept, memory, seed)
    if gram.features is not None:
        width = gram.features.shape[1]
        narrow = width <= min(n_rows, _MOST_LINEAR_FEATURES)
        if narrow and primal.bytes_needed(width, n_columns) <= memory:
            # In w, columns of very different scales keep digits that K would lose.
            Z = features.Features(gram.features)
            rows = features.LocalRows(Z, data.labels, len(data.classes), data.weight)
            return primal.PrimalNewton(rows, fit_intercept)
    small = n_rows * n_columns <= _MOST_UNKNOWNS_FOR_NEWTON
    fits = newton.bytes_needed(n_rows, n_columns) <= memory
    if solver == "newton" or (solver == "auto" and small and fits):
        return newton.DenseNewton(gram, fit_intercept, n_columns, memory)
    return NewtonCG(gram, fit_intercept, n_columns, memory)


class LandmarkProblem:
    """Rows in a span, in memory or on a cluster. Each ``solve`` starts from the last solution.

    Of ``data``, only what it knows about the kernel is used.
    """

    def __init__(
        self,
        rows: features.Rows,
        span: landmarks.Span,
        fit_intercept: bool,
        total_weight: float,
        data: TrainingSet,
    ) -> None:
        self._span, self._total_weight, self._data = span, total_weight, data
        self._solver = primal.PrimalNewton(rows, fit_intercept)

    def solve(self, lam: float, stopping: Stopping) -> KLRFit:
        history, converged = self._solver.solve(lam, stopping)
        span, point = self._span, self._solver.point
        beta = features.to_beta(span.root, point.model.w)
        coef = span.vectors.T @ beta if span.has_features else None
        converged = converged and self._data.is_convex_near(beta, history[-1])
        # The dropped landmarks must be unable to move a score.
        converged = converged and span.unseen * point.sums.size <= HOPELESS_NOISE
        scaled, bias = np.array(history) * 2 * lam / self._total_weight, point.model.bias
        return KLRFit(span.rows, span.vectors, beta, bias, coef, scaled, point.gap, converged)

    def posterior_state(self, lam: float, fit: KLRFit) -> dict[str, Any]:
        """The rows will be gone, so the Hessian is summed now."""
        solver, hessians = self._solver, None
        if posterior.can_store(len(fit.beta), len(fit.bias), solver.is_joint):
            hessians = solver.posterior_hessians()
        return posterior.landmark_state(lam, solver.fit_intercept, solver.point.objective, hessians)
