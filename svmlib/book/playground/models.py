"""From a scene to the numbers of its picture. ``svmlib.plain`` does all the fitting."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ... import losses, plain
from .problems import grid, new_points, true_log_odds
from .svms import SVMs, fold_numbers

KERNELS: dict[str, Callable[[np.ndarray, np.ndarray, float], np.ndarray]] = {
    "linear": lambda X, Y, gamma: X @ Y.T,
    "polynomial": lambda X, Y, gamma: (1 + gamma * X @ Y.T) ** 2,
    "gaussian": plain.gaussian_kernel,
}
SIDE = 51  # of the grid of scores
NEWTON_STEPS = 40


class Fit:
    """The models of one scene. KLR is finished at once, and the SVMs as they advance."""

    def __init__(
        self, points: tuple, kernel: str, gamma: float, C: float, problem: str | None
    ) -> None:
        X, self.y = np.array(points)[:, :2], np.array(points)[:, 2]
        places = grid(SIDE) if problem is None else np.r_[grid(SIDE), new_points(problem)[0]]
        self.K = KERNELS[kernel](X, X, gamma)
        # Column by column in memory, the distances take a third of the time.
        values = KERNELS[kernel](X, np.asfortranarray(places), gamma)
        self.K_grid, self.K_new = np.hsplit(values, [SIDE**2])
        self.svms = SVMs(self.K, self.y, C, fold_numbers(X, self.y))
        self.klr = plain.fit_klr(self.K, self.y, lam=1 / (2 * C), steps=NEWTON_STEPS)

    def describe(self, beta: np.ndarray, b: float) -> dict[str, Any]:
        return {
            "beta": beta.tolist(),
            "b": float(b),
            "norm": math.sqrt(max(beta @ self.K @ beta, 0)),
            "margins": (self.y * (self.K @ beta + b)).tolist(),
            "scores": (beta @ self.K_grid + b).round(5).tolist(),
        }


latest_fit = lru_cache(maxsize=1)(Fit)


def platt(s: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    """The sigmoid is fitted to standardized scores, whose size can be 0.001 or a million."""
    mean, spread = s.mean(), s.std() if s.std() > 1e-9 else math.inf
    A, B = plain.fit_sigmoid((s - mean) / spread, y)
    return {"A": float(A / spread), "B": float(B - A * mean / spread), "held_out": s.tolist()}


def picture(
    points: Sequence[Sequence[float]],
    kernel: str,
    gamma: float,
    C: float,
    problem: str | None = None,
    steps: float = math.inf,
) -> dict[str, Any]:
    """Fit the four models, with ``steps`` more steps of SMO than the last call for this scene.

    - ``svm`` and ``klr`` hold β, b, the norm of w, the points' margins and the scores on the grid.
      They are ``None`` unless both classes have a point.
    - ``platt`` holds A, B and the held-out scores. It is ``None`` unless both classes have two.
    - ``eta`` is the true log-odds on the grid, and ``distances`` the root mean square of g − η on
      new points for each model. They need a ``problem``.
    - ``smo`` is "converged", "running" if more steps would help, or "stopped" at its limit.
    """
    eta = None if problem is None else true_log_odds(problem, SIDE).round(2).tolist()
    result: dict[str, Any] = dict.fromkeys(["svm", "klr", "platt"])
    result |= {"eta": eta, "distances": {}, "smo": "converged"}
    if len({label for _, _, label in points}) < 2:
        return result

    fit = latest_fit(tuple(tuple(map(float, point)) for point in points), kernel, gamma, C, problem)
    svms, (klr_beta, klr_b) = fit.svms, fit.klr
    svms.advance(steps)
    if not all(run.converged for run in svms.runs):
        result["smo"] = "stopped" if all(run.finished for run in svms.runs) else "running"
    beta = np.where(np.abs(svms.whole.beta) > 1e-10, svms.whole.beta, 0)  # as smo counts zero
    result |= {"svm": fit.describe(beta, svms.whole.b), "klr": fit.describe(klr_beta, klr_b)}
    result["svm"]["hinge_loss"] = float(losses.hinge(result["svm"]["margins"]).mean())

    s = beta @ fit.K_new + svms.whole.b
    log_odds = {"theta": s, "klr": klr_beta @ fit.K_new + klr_b}
    if svms.parts:
        result["platt"] = sigmoid = platt(svms.held_out_scores(), fit.y)
        log_odds["platt"] = sigmoid["A"] * s + sigmoid["B"]
    if problem is not None:
        for name, values in log_odds.items():
            difference = plain.theta(values) - new_points(problem)[1]
            result["distances"][name] = float(np.sqrt(np.mean(difference**2)))
    return result
