"""The linear soft-margin SVM, solved as the quadratic program in (w, b, slack): (0.2)."""

import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_solve
from sklearn.exceptions import ConvergenceWarning

from ..._checks import check_positive
from ...losses import hinge
from ...solvers.svm.certificate import best_bias
from ._base import LinearClassifier

_GAP_SOUGHT = 1e-10  # the chapters print the solution as if it were exact
_GAP_TOLERATED = 1e-6  # badly scaled data may allow no better
# A huge C hides the penalty in rounding. If a lower C leaves no slack, it has the same answer.
_C_CAPS = (1e4, 1e8, 1e12, np.inf)
# On degenerate data cvxopt can miss a tight tolerance and then drift away from the solution.
_TOLERANCES = (1e-12, 1e-8)


class PrimalSVM(LinearClassifier):
    """Minimize ``w @ w / 2 + C * sum(slack)``, with ``y * s >= 1 - slack`` and ``slack >= 0``.

    Parameters
    ----------
    C
        The weight of the total slack, ``1 / (2 * lam)``.

    Attributes
    ----------
    coef_, intercept_
        The weights, of shape (1, d), and the bias, of shape (1,). Where an interval of biases is
        optimal, this is its middle.
    slack_
        The slack of each training example, which is its hinge loss.
    objective_, duality_gap_
        The value reached, and (primal - dual) / primal. A fit that ends above 1e-6 warns.
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Solve the program with cvxopt."""
        check_positive("C", self.C)
        with self._fitting(X, y) as (rows, signs):
            # The bias absorbs a shift of the rows, and C a change of scale.
            centre = rows.mean(axis=0)
            radius = float(np.linalg.norm(rows - centre, axis=1).max()) or 1.0
            scaled_C = float(self.C) * radius**2
            if not 1e-100 < scaled_C < 1e100:
                raise ValueError(
                    f"C times the squared radius of X is {scaled_C:.1e}, outside 1e-100 to 1e100. "
                    "Standardize the features or change C."
                )
            solution, self.duality_gap_ = _solve((rows - centre) / radius, signs, scaled_C)
            self.coef_ = solution.w[None] / radius
            self.intercept_ = solution.b - self.coef_ @ centre
            self.slack_, self.objective_ = solution.slack, solution.objective / radius**2
        if not self.duality_gap_ <= _GAP_TOLERATED:
            warnings.warn(
                f"The quadratic program ended with a duality gap of {self.duality_gap_:.1e}. "
                "Standardize the features or lower C.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self


class _Solution(NamedTuple):
    w: np.ndarray
    b: float
    slack: np.ndarray
    objective: float


def _solve(X: np.ndarray, y: np.ndarray, C: float) -> tuple[_Solution, float]:
    """The best solution found and its relative duality gap, for centred X of size about 1."""
    candidates, dual = [], 0.0
    for tol, scaled_C in product(_TOLERANCES, sorted({min(C, cap) for cap in _C_CAPS})):
        w, b, alpha = _quadratic_program(X, y, scaled_C, tol)
        for weights in (_onto_margin(X, y, scaled_C, w, b, alpha), w):
            candidates.append(_complete(X, y, C, weights))
        dual = max(dual, _dual_value(X, y, np.clip(alpha, 0, scaled_C)))
        best = min(candidates, key=lambda solution: solution.objective)
        gap = max(1 - dual / best.objective, 0.0)
        if gap <= _GAP_SOUGHT:
            break
    return best, gap


def _quadratic_program(
    X: np.ndarray, y: np.ndarray, C: float, tol: float
) -> tuple[np.ndarray, float, np.ndarray]:
    """Solve for (w, b, slack) with cvxopt. Return w, b and the margins' multipliers."""
    from cvxopt import matrix, solvers, sparse, spmatrix

    N, d = X.shape
    unit = C if C < 1 else np.sqrt(C)  # keeps both terms of the objective near 1
    identity = spmatrix(1.0, range(N), range(N))
    signed = y[:, None] * np.c_[X, np.ones(N)]
    result = solvers.qp(
        P=spmatrix(float(1 / unit), range(d), range(d), (d + 1 + N, d + 1 + N)),
        q=matrix(np.r_[np.zeros(d + 1), np.full(N, C / unit)]),
        G=-sparse([[matrix(signed), spmatrix([], [], [], (N, d + 1))], [identity, identity]]),
        h=matrix(np.r_[-np.ones(N), np.zeros(N)]),
        kktsolver=partial(_newton_system, signed, 1 / unit),
        options={"show_progress": False, "abstol": 0.0, "reltol": tol, "feastol": 100 * tol},
    )
    variables = np.ravel(result["x"])
    return variables[:d], float(variables[d]), unit * np.ravel(result["z"])[:N]


def _newton_system(signed: np.ndarray, penalty: float, scaling: Any) -> Callable[..., None]:
    """Factor one step of cvxopt. Eliminating the slacks leaves d + 1 unknowns, whatever N is."""
    size = signed.shape[1]
    root = np.ravel(scaling["di"])
    on_margin, on_slack = np.split(root**2, 2)
    share = on_margin / (on_margin + on_slack)
    rows = np.sqrt(share * on_slack)[:, None] * signed
    factor = np.linalg.qr(np.r_[rows, np.sqrt(penalty) * np.eye(size - 1, size)], mode="r")

    def solve_in_place(variables: Any, _: Any, multipliers: Any) -> None:
        x, z = np.asarray(variables)[:, 0], np.asarray(multipliers)[:, 0]
        z_margin, z_slack = np.split(z, 2)
        rest = x[size:] - on_slack * z_slack
        right = x[:size] - (share * (rest + on_slack * z_margin)) @ signed
        x[:size] = cho_solve((factor, False), right, check_finite=False)
        margins = signed @ x[:size]
        x[size:] = rest / (on_margin + on_slack) - share * (z_margin + margins)
        z[:] = -root * (np.r_[margins + x[size:], x[size:]] + z)

    return solve_in_place


def _onto_margin(
    X: np.ndarray, y: np.ndarray, C: float, w: np.ndarray, b: float, alpha: np.ndarray
) -> np.ndarray:
    """The exact weights, if the interior point shows which vectors are free and which bound."""
    excess = y * (X @ w + b) - 1
    bound = -excess > 1 - alpha / C
    free = ~bound & (excess < alpha / alpha.max())
    if not free.any():
        return C * y[bound] @ X[bound]
    X = X - X[free].mean(axis=0)
    from_bound = C * y[bound] @ X[bound]
    shortfall = y[free] - y[free].mean() - X[free] @ from_bound
    return from_bound + np.linalg.lstsq(X[free], shortfall)[0]


def _complete(X: np.ndarray, y: np.ndarray, C: float, w: np.ndarray) -> _Solution:
    """Give w its best bias (the middle one, if there are several) and the least slack."""
    b = best_bias(y, np.ones(len(y)), y - X @ w)
    margins = y * (X @ w + b)
    if 0 < 1 - margins.min() < _GAP_SOUGHT:  # a large C would magnify this rounding error
        stretch = (1 + 1e-14) / margins.min()
        w, b, margins = stretch * w, stretch * b, stretch * margins
    slack = hinge(margins)
    return _Solution(w, float(b), slack, float(w @ w / 2 + C * slack.sum()))


def _dual_value(X: np.ndarray, y: np.ndarray, alpha: np.ndarray) -> float:
    """A lower bound on the objective, from alpha with its heavier class scaled down to balance."""
    positive, negative = alpha[y > 0].sum(), alpha[y < 0].sum()
    alpha = alpha * min(positive, negative) / np.where(y > 0, positive, negative)
    w = (alpha * y) @ X
    return float(alpha.sum() - w @ w / 2)  # (0.4)
