"""Regularized logistic regression (0.9), and three ways down to its minimum.

Each way is an endless generator of iterates. The estimator stops it when the duality gap is small.
"""

import warnings
from collections.abc import Iterator
from itertools import chain, islice
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, xlog1py
from sklearn.exceptions import ConvergenceWarning

from ... import losses
from ..._checks import check_count, check_positive
from ._base import LinearClassifier


class LogisticRegression(LinearClassifier):
    """Minimize ``(lam / N) w @ w + mean(ln(1 + exp(-y * s)))``. The bias is not penalized.

    Parameters
    ----------
    lam
        The weight of the penalty, ``1 / (2 * C)``.
    solver
        ``"newton"``, ``"gd"`` (gradient descent) or ``"sgd"`` (variance-reduced stochastic
        gradient descent, where an iteration is N one-example steps).
    fit_intercept
        Whether to learn a bias.
    tol
        The relative duality gap at which to stop. A fit that stops above it warns.
    max_iter
        The largest number of iterations.
    random_state
        Seeds the choice of examples in ``"sgd"``.

    Attributes
    ----------
    coef_, intercept_
        The weights, of shape (1, d), and the bias, of shape (1,).
    objective_, duality_gap_
        The value reached, and (primal - dual) / primal.
    history_
        The objective at the start and after each iteration.
    n_iter_
        The number of iterations.
    """

    def __init__(
        self,
        lam: float = 0.5,
        *,
        solver: str = "newton",
        fit_intercept: bool = True,
        tol: float = 1e-10,
        max_iter: int = 1000,
        random_state: int | None = 0,
    ) -> None:
        self.lam = lam
        self.solver = solver
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        coef_init: ArrayLike | None = None,
        intercept_init: ArrayLike | None = None,
    ) -> Self:
        """Descend from zero, or from the weights and the bias given."""
        check_positive("lam", self.lam)
        check_positive("tol", self.tol)
        check_count("max_iter", self.max_iter)
        with self._fitting(X, y) as (rows, signs):
            d = rows.shape[1]
            w, b = _start(coef_init, "coef_init", d), _start(intercept_init, "intercept_init", 1)
            if b.any() and not self.fit_intercept:
                raise ValueError("intercept_init must be zero when fit_intercept is False.")
            # A free bias absorbs any shift, and centred rows are better conditioned.
            centre = rows.mean(axis=0) if self.fit_intercept else np.zeros(d)
            problem = LogisticProblem(rows - centre, signs, self.lam, self.fit_intercept)
            v = self._descend(problem, np.r_[w, b + centre @ w] if self.fit_intercept else w)
            self.coef_ = v[None, :d]
            self.intercept_ = v[d:] - centre @ v[:d] if self.fit_intercept else np.zeros(1)
        if not self.duality_gap_ <= self.tol:
            warnings.warn(
                f"Logistic regression stopped after {self.n_iter_} iterations with a duality gap "
                f"of {self.duality_gap_:.1e}, above tol={self.tol:g}. Standardize the features, "
                'raise max_iter, tol or lam, or use solver="newton".',
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probability of each class, in the order of ``classes_``."""
        scores = self.decision_function(X)
        return losses.theta(np.c_[-scores, scores])

    def _descend(self, problem: "LogisticProblem", start: np.ndarray) -> np.ndarray:
        if self.solver == "newton":
            iterates = newton(problem, start)
        elif self.solver == "gd":
            iterates = gradient_descent(problem, start)
        elif self.solver == "sgd":
            iterates = stochastic_descent(problem, start, np.random.default_rng(self.random_state))
        else:
            raise ValueError(f'solver must be "newton", "gd" or "sgd", not {self.solver!r}.')
        history = []
        for v in chain([start], islice(iterates, self.max_iter)):
            history.append(problem.objective(v))
            gap = max(1 - problem.lower_bound(v) / history[-1], 0.0)
            # Under a crushing penalty zero is within tol, but it has no direction to predict by.
            if gap <= self.tol and (v.any() or len(history) > 1):
                break
        self.history_, self.n_iter_ = np.array(history), len(history) - 1
        self.objective_, self.duality_gap_ = history[-1], gap
        return v


class LogisticProblem:
    """Minimize ``(lam / N) w @ w + mean(logistic(y * s))`` over ``v``: ``w``, then any bias."""

    def __init__(self, X: np.ndarray, y: np.ndarray, lam: float, has_bias: bool) -> None:
        N, d = X.shape
        self.X, self.y, self.lam, self.has_bias = X, y, lam, has_bias
        self.signed_rows = y[:, None] * (np.c_[X, np.ones(N)] if has_bias else X)
        self.ridge = np.zeros(self.signed_rows.shape[1])  # the penalty's second derivatives
        self.ridge[:d] = 2 * lam / N

    def objective(self, v: np.ndarray) -> float:
        return float(v @ (self.ridge * v) / 2 + losses.logistic(self.signed_rows @ v).mean())

    def gradient(self, v: np.ndarray) -> np.ndarray:
        slopes = losses.logistic_slope(self.signed_rows @ v)
        return self.ridge * v + slopes @ self.signed_rows / len(slopes)  # (0.10)

    def lower_bound(self, v: np.ndarray) -> float:
        """The dual value at ``p = theta(-y * s)``, which reaches the minimum when ``v`` does."""
        p = losses.theta(-self.signed_rows @ v)
        if self.has_bias:  # a free bias needs y @ p = 0, so shrink the heavier class
            lighter, heavier = sorted([self.y > 0, self.y < 0], key=lambda side: p[side].sum())
            if p[heavier].any():
                p[heavier] *= p[lighter].sum() / p[heavier].sum()
        combination = (self.y * p) @ self.X
        entropy = entr(p) - xlog1py(1 - p, -p)
        return float(entropy.mean() - combination @ combination / (4 * self.lam * len(p)))


def newton(problem: LogisticProblem, v: np.ndarray) -> Iterator[np.ndarray]:
    """Newton's method with backtracking. It ends if rounding leaves no step that helps."""
    rows = problem.signed_rows
    while True:
        gradient, value = problem.gradient(v), problem.objective(v)
        # Far from the minimum every curvature can underflow, which would leave the bias stuck.
        curvature = np.maximum(losses.logistic_curvature(rows @ v), 1e-12 * min(value, 1.0))
        hessian = np.diag(problem.ridge) + (rows.T * curvature) @ rows / len(rows)
        scale = np.sqrt(np.diag(hessian))  # so that the columns' units do not matter
        step = -np.linalg.lstsq(hessian / np.outer(scale, scale), gradient / scale)[0] / scale
        rounding = 1e-15 * value  # the last steps gain less than the objective's rounding
        # Armijo's rule: halve the step until it gains a share of what the slope promises.
        while problem.objective(v + step) > value + 1e-4 * gradient @ step + rounding:
            step /= 2
        if np.array_equal(v + step, v):
            return
        v = v + step
        yield v


def gradient_descent(problem: LogisticProblem, v: np.ndarray) -> Iterator[np.ndarray]:
    """Gradient descent. Its step, one over a bound on the curvature, never overshoots."""
    rows = problem.signed_rows
    step_size = 1 / (problem.ridge.max() + np.linalg.norm(rows, 2) ** 2 / (4 * len(rows)))
    while True:
        v = v - step_size * problem.gradient(v)
        yield v


def stochastic_descent(
    problem: LogisticProblem, v: np.ndarray, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """One example a step and N steps an iterate, with the noise cancelled as in SAGA.

    Each step corrects the mean of every example's last gradient by the change in one of them.
    That change vanishes at the minimum, so a fixed step size converges.
    """
    rows = problem.signed_rows
    step_size = 1 / (3 * (problem.ridge.max() + np.square(rows).sum(axis=1).max() / 4))
    last_slope, mean_gradient = np.zeros(len(rows)), np.zeros_like(v)
    while True:
        for n in rng.integers(len(rows), size=len(rows)):
            slope = losses.logistic_slope(rows[n] @ v)
            change = (slope - last_slope[n]) * rows[n]
            v = v - step_size * (problem.ridge * v + mean_gradient + change)
            mean_gradient += change / len(rows)
            last_slope[n] = slope
        yield v


def _start(given: ArrayLike | None, name: str, size: int) -> np.ndarray:
    values = np.zeros(size) if given is None else np.array(given, dtype=float).ravel()
    if values.size != size:
        raise ValueError(f"{name} has {values.size} values, but the model needs {size}.")
    if not np.isfinite(values).all():
        raise ValueError(f"{name} contains NaN or infinity.")
    return values
