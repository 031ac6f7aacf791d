"""Checks for the lab, "Build it yourself", whose steps call the reader's earlier functions.

No model here has a free bias: the scores are ``K @ beta``.
"""

from functools import partial
from typing import Any

import numpy as np

from ... import plain
from ...losses import hinge
from ...plain import gaussian_kernel, theta
from ...plain.klr_newton import objective as klr_objective
from ...plain.logistic import residual
from ._checking import Function, Mistake, Verdict, check
from ._formulas import random_kernel_matrix
from ._steps import lab_step
from ._steps import yours_or_ours as yours_or_ours


def _problem(n: int, seed: int, gamma: float = 0.5) -> tuple[np.ndarray, np.ndarray]:
    """A kernel matrix with 1 added, as in the lab, and labels that no model fits easily."""
    K = random_kernel_matrix(np.random.default_rng(seed), n, gamma) + 1
    return K, (-1) ** np.arange(n)


@lab_step("kernel_matrix")
def check_kernel_matrix(function: Function) -> Verdict:
    """Check ``function(X, Y, gamma)``, the Gaussian kernel between two sets of rows."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4, 3))
    cases = [
        (np.array([[0.0, 0.0], [1.0, 2.0]]), np.array([[0.0, 1.0], [3.0, 0.0], [1.0, 2.0]]), 0.5),
        (X, X, 0.1),
        (rng.normal(size=(5, 4)), rng.normal(size=(2, 4)), 0.3),
    ]

    def differences(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        return X[:, None] - Y

    mistakes = {
        "not squared": Mistake(
            lambda X, Y, gamma: np.exp(-gamma * np.linalg.norm(differences(X, Y), axis=2)),
            "This uses the distance itself. Look at the exponent again.",
        ),
        "square of the sum": Mistake(
            lambda X, Y, gamma: np.exp(-gamma * differences(X, Y).sum(axis=2) ** 2),
            "Differences of opposite signs cancel here. Which comes first, the sum or the square?",
        ),
        "sign": Mistake(
            lambda X, Y, gamma: gaussian_kernel(X, Y, -gamma),
            "Your kernel grows with the distance. Distant inputs should be less similar.",
        ),
        "transposed": Mistake(
            lambda X, Y, gamma: gaussian_kernel(Y, X, gamma),
            "The values are right, but not their places. Which input does a row belong to?",
        ),
        "plus one": Mistake(
            lambda X, Y, gamma: gaussian_kernel(X, Y, gamma) + 1,
            "Return the Gaussian kernel alone. We add the 1 at the end of the lab.",
        ),
    }
    return check(function, cases, reference=gaussian_kernel, mistakes=mistakes)


def _hinge_objective(beta: np.ndarray, K: np.ndarray, y: np.ndarray, C: float) -> float:
    return beta @ K @ beta / 2 + C * hinge(y * (K @ beta)).sum()


@lab_step("hinge_objective")
def check_hinge_objective(function: Function) -> Verdict:
    """Check ``function(beta, K, y, C)``, the SVM's primal objective."""
    rng = np.random.default_rng(0)
    cases = [
        (np.array([2.0, -0.5]), np.array([[2.0, 1.0], [1.0, 2.0]]), np.array([1, -1]), 3.0),
        (rng.normal(size=5), *_problem(5, seed=1), 0.5),
        (rng.normal(size=12), *_problem(12, seed=2), 10.0),
    ]
    P = _hinge_objective
    mistakes = {
        "no kernel in the penalty": Mistake(
            lambda beta, K, y, C: P(beta, K, y, C) + (beta @ beta - beta @ K @ beta) / 2,
            "The penalty measures the length of w, and that is not the length of beta.",
        ),
        "no half": Mistake(
            lambda beta, K, y, C: 2 * P(beta, K, y, C / 2),
            "The loss is right, but the penalty is too large. Check its factor.",
        ),
        "mean": Mistake(
            lambda beta, K, y, C: P(beta, K, y, C / len(y)),
            "The loss counts too little. Does C multiply a mean or a total?",
        ),
        "negative loss": Mistake(
            lambda beta, K, y, C: beta @ K @ beta / 2 + C * np.sum(1 - y * (K @ beta)),
            "An example with a margin above 1 gets a negative loss here. What should it get?",
        ),
        "np.max": Mistake(
            lambda beta, K, y, C: beta @ K @ beta / 2 + C * np.max(1 - y * (K @ beta)),
            "np.max gives the largest entry. Which function compares each entry with 0?",
        ),
        "no labels": Mistake(
            lambda beta, K, y, C: P(beta, K, np.ones(len(y)), C),
            "The hinge loss is a function of the margin, and not of the score alone.",
        ),
    }
    return check(function, cases, reference=P, mistakes=mistakes)


def _relative_gap(beta: np.ndarray, K: np.ndarray, y: np.ndarray, C: float) -> float:
    return 1 - (y @ beta - beta @ K @ beta / 2) / _hinge_objective(beta, K, y, C)


def _train_svm(K: np.ndarray, y: np.ndarray, C: float) -> np.ndarray:
    beta = np.zeros(len(y))
    while _relative_gap(beta, K, y, C) > 1e-3:
        for n in range(len(y)):
            beta[n] = y[n] * min(max(y[n] * beta[n] + (1 - y[n] * K[n] @ beta) / K[n, n], 0), C)
    return beta


@lab_step("train_svm")
def check_train_svm(function: Function) -> Verdict:
    """Check ``function(K, y, C)``, the SVM's beta to a relative duality gap of about 1%."""
    slow_C = 1000.0  # so large that 200 passes end before the gap is small
    x = np.array([-3.0, -1.0, 0.5, -0.5, 1.0, 4.0])
    cases = [
        (*_problem(6, seed=0), 1.0),
        (np.outer(x, x) + 1, np.array([-1, -1, -1, 1, 1, 1]), 0.5),  # an uneven diagonal
        (*_problem(12, seed=1, gamma=1.0), 10.0),
        (np.full((2, 2), 2.0), np.array([1, -1]), slow_C),
    ]
    # The order of the examples is random, so a mistake is known by its symptom, not its values.
    hints = {
        "unsigned": "No coefficient is negative. Are these the beta, or the multipliers alpha?",
        "no lower limit": "Some multiplier y * beta is negative, which the dual does not allow.",
        "no upper limit": "Some multiplier y * beta is above C, which the dual does not allow.",
        "gap": "The multipliers are feasible, but the duality gap is above 1% of P. Does each "
        "update use the newest score, and divide by the right number? When does the loop stop?",
    }

    def verify(beta: np.ndarray, K: np.ndarray, y: np.ndarray, C: float) -> str | None:
        alpha, rounding = y * beta, 1e-6
        if alpha.min() < -rounding:
            return hints["unsigned" if beta.min() > -rounding else "no lower limit"]
        if alpha.max() > C + rounding:
            return hints["no upper limit"]
        return hints["gap"] if slow_C > C and _relative_gap(beta, K, y, C) > 0.015 else None

    verdict = check(function, cases, reference=lambda K, y, C: y / 2, mistakes={}, verify=verify)
    named = (Verdict("mistake", hint, name) for name, hint in hints.items() if hint == verdict.hint)
    return next(named, verdict)


@lab_step("held_out_scores")
def check_held_out_scores(function: Function) -> Verdict:
    """Check ``function(K, y, C, folds)``, each example's score from an SVM that never saw it."""
    cases = [
        (*_problem(6, seed=1, gamma=2.0), 1.0, [np.r_[0, 3], np.r_[1, 4], np.r_[2, 5]]),
        (*_problem(9, seed=0, gamma=2.0), 2.0, [np.r_[7, 2], np.r_[0, 8, 5], np.r_[1, 3, 4, 6]]),
    ]

    def held_out(K: np.ndarray, y: np.ndarray, C: float, folds: list, slip: str = "") -> np.ndarray:
        s = np.zeros(len(y))
        for fold in folds:
            rest = fold if slip == "fold" else np.delete(np.arange(len(y)), fold)
            if slip == "all":
                beta = _train_svm(K, y, C)[rest]
            else:
                beta = _train_svm(K[np.ix_(rest, rest)], y[rest], C)
            s[fold] = K[np.ix_(fold, rest)] @ (beta * y[rest] if slip == "labels" else beta)
        return s

    mistakes = {
        "training scores": Mistake(
            lambda K, y, C, folds: K @ _train_svm(K, y, C),
            "These are training scores: the SVM has seen every example that it scores.",
        ),
        "one SVM": Mistake(
            partial(held_out, slip="all"),
            "Dropping a fold's coefficients is not enough: its labels have shaped the others.",
        ),
        "trained on the fold": Mistake(
            partial(held_out, slip="fold"),
            "Each SVM is trained on the fold that it scores. Which examples should it see?",
        ),
        "labels twice": Mistake(
            partial(held_out, slip="labels"),
            "train_svm returns beta, and not alpha. Does beta still need the labels?",
        ),
        "order of the folds": Mistake(
            lambda K, y, C, folds: held_out(K, y, C, folds)[np.concatenate(folds)],
            "The scores are right, but their order is not. Entry n must belong to example n.",
        ),
    }
    # The reader's SVM stops at a gap of 1%, so its scores are only near the exact ones.
    return check(function, cases, reference=held_out, mistakes=mistakes, atol=0.2)


@lab_step("smoothed_targets")
def check_smoothed_targets(function: Function) -> Verdict:
    """Check ``function(y)``, Platt's target for each example."""
    cases = [
        (np.array([1, -1, 1, 1]),),
        (np.array([-1, -1, 1, -1, -1, 1, -1]),),
        (np.array([1, -1]),),
    ]

    def targets(y: np.ndarray, N_pos: int, N_neg: int) -> np.ndarray:
        return np.where(y > 0, (N_pos + 1) / (N_pos + 2), 1 / (N_neg + 2))

    mistakes = {
        "hard": Mistake(
            lambda y: y > 0,
            "These are the hard targets. Smoothed ones lie strictly between 0 and 1.",
        ),
        "one count": Mistake(
            lambda y: targets(y, len(y), len(y)),
            "Each target depends on the size of its own class, and not on N.",
        ),
        "counts exchanged": Mistake(
            lambda y: targets(y, np.sum(y < 0), np.sum(y > 0)),
            "Each class has the other's count. The larger class should be smoothed less.",
        ),
        "sum of the labels": Mistake(
            lambda y: targets(y, y.sum(), len(y) - y.sum()),
            "With labels -1 and +1, the sum of y is not the number of positives.",
        ),
        "own label": Mistake(
            lambda y: np.where(y > 0, plain.smoothed_targets(y), 1 - plain.smoothed_targets(y)),
            "A target is a probability of +1, also for a negative example.",
        ),
    }
    return check(function, cases, reference=plain.smoothed_targets, mistakes=mistakes)


@lab_step("fit_sigmoid")
def check_fit_sigmoid(function: Function) -> Verdict:
    """Check ``function(s, y)``, Platt's A and B."""
    s = np.array([-2.0, -1.5, -1.0, 0.2, -0.3, 0.8, 1.0, 2.0])
    many = np.linspace(-2, 2, 300)  # on few scores, even steps that are N times too short arrive
    cases = [
        (s, np.array([-1, -1, -1, -1, 1, -1, 1, 1])),
        (s / 2 - 1, np.array([-1, 1, -1, 1, 1, 1, 1, 1])),
        (
            np.linspace(-2, 3, 30),
            np.where(np.isin(np.arange(30), [4, 9, 12, *range(16, 30)]), 1, -1),
        ),
        (many, np.where(many + np.sin(1000 * many) > 0.2, 1, -1)),
    ]

    def as_in_the_lab(s: np.ndarray, q: np.ndarray, factor: float) -> tuple[float, float]:
        V, AB = np.c_[s, np.ones(len(s))], np.zeros(2)
        inverse = np.linalg.pinv(V)
        for _ in range(500):
            AB -= factor * inverse @ (theta(V @ AB) - q)
        return AB[0], AB[1]

    def newton(s: np.ndarray, q: np.ndarray, steps: int) -> tuple[float, float]:
        V, AB = np.c_[s, np.ones(len(s))], np.zeros(2)
        for _ in range(steps):
            g = theta(V @ AB)
            AB -= np.linalg.solve((V.T * g * (1 - g)) @ V, V.T @ (g - q))
        return AB[0], AB[1]

    def best(s: np.ndarray, y: np.ndarray) -> tuple[float, ...]:
        return tuple(plain.fit_sigmoid(s, y))

    mistakes = {
        "hard targets": Mistake(
            lambda s, y: newton(s, y > 0, steps=12),
            "This sigmoid is too steep, because it fits the targets 0 and 1.",
        ),
        "labels as targets": Mistake(
            lambda s, y: as_in_the_lab(s, y, 4),
            "The sigmoid chases the labels -1 and +1. Which targets should it fit?",
        ),
        "divided by N": Mistake(
            lambda s, y: as_in_the_lab(s, plain.smoothed_targets(y), 4 / len(y)),
            "The steps are too short. The N of the gradient cancels the N of the matrix.",
        ),
        "one step": Mistake(  # at zero, the lab's step is Newton's
            lambda s, y: newton(s, plain.smoothed_targets(y), steps=1),
            "This is the result of the first step. Does the loop go on from the new A and B?",
        ),
        "exchanged": Mistake(
            lambda s, y: best(s, y)[::-1],
            "The two numbers are right, but which of them multiplies the score?",
        ),
        "signs": Mistake(
            lambda s, y: best(s, -y),
            "Both signs are reversed, as in Platt's paper. Here a good SVM has a positive A.",
        ),
    }
    return check(function, cases, reference=best, mistakes=mistakes, atol=0.01)


def _klr_gradient(beta: np.ndarray, K: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    return K @ (2 * lam * beta - residual(K @ beta, y)) / len(y)


@lab_step("klr_gradient")
def check_klr_gradient(function: Function) -> Verdict:
    """Check ``function(beta, K, y, lam)``, the gradient of KLR's objective."""
    rng = np.random.default_rng(0)
    cases = [
        (rng.normal(size=n), *_problem(n, seed=n), lam) for n, lam in [(2, 0.3), (5, 0.1), (12, 3)]
    ]
    mistakes = {
        "no chain rule": Mistake(
            lambda beta, K, y, lam: (2 * lam * beta - residual(K @ beta, y)) / len(y),
            "One coefficient moves every score. A factor from the chain rule is missing.",
        ),
        "no factor two": Mistake(
            lambda beta, K, y, lam: _klr_gradient(beta, K, y, lam / 2),
            "The penalty's share is too small. What is the derivative of a square?",
        ),
        "sum": Mistake(
            lambda beta, K, y, lam: len(y) * _klr_gradient(beta, K, y, lam),
            "The direction is right, but the objective is an average over the examples.",
        ),
        "sign": Mistake(
            lambda beta, K, y, lam: K @ (2 * lam * beta + residual(K @ beta, y)) / len(y),
            "Check the sign of the loss term: the loss falls as the margin grows.",
        ),
        "right label": Mistake(
            lambda beta, K, y, lam: K @ (2 * lam * beta - residual(-K @ beta, y)) / len(y),
            "Your residuals are largest for the examples that are fitted best. Should they be?",
        ),
    }
    return check(function, cases, reference=_klr_gradient, mistakes=mistakes)


@lab_step("newton_step")
def check_newton_step(function: Function) -> Verdict:
    """Check ``function(beta, K, y, lam)``, beta after one damped step of Newton's method."""
    K, y = _problem(6, seed=0)
    copies = [0, 1, 2, 3, 0, 1, 1]
    cases = [
        (np.zeros(6), K, y, 0.1),
        (np.linspace(-0.5, 1, 6), K, y, 0.3),
        (np.linspace(0, 2, 6), K, y, 0.01),  # the full step raises P
        (np.linspace(-0.4, 0.3, 7), K[np.ix_(copies, copies)], y[copies], 0.2),  # K is singular
    ]

    def direction(
        beta: np.ndarray, K: np.ndarray, y: np.ndarray, lam: float, slip: str = ""
    ) -> np.ndarray:
        s = K @ beta
        W, u = theta(s) * theta(-s), 2 * lam * beta - residual(s, y)
        WK = {"columns": K * W, "diagonal": np.diag(W) * K}.get(slip, W[:, None] * K)
        ridge = 2 * lam * (1 if slip == "identity" else np.eye(len(y)))
        return np.linalg.solve(ridge + WK, -K @ u / len(y) if slip == "gradient" else -u)

    def length(d: np.ndarray, beta: np.ndarray, *problem: Any) -> float:
        tau = 1.0
        while tau > 1e-9 and d @ _klr_gradient(beta + tau * d, *problem) > 0:
            tau /= 2
        return tau

    def step(
        beta: np.ndarray, K: np.ndarray, y: np.ndarray, lam: float, slip: str = ""
    ) -> np.ndarray:
        d = direction(beta, K, y, lam, slip)
        return beta + length(d, beta, K, y, lam) * d

    def verify(new: np.ndarray, beta: np.ndarray, K: np.ndarray, *rest: Any) -> str | None:
        """Judge the scores, which are unique, and allow any other sound rule for tau."""
        d = direction(beta, K, *rest)
        moved, full = K @ (new - beta), K @ d
        tau = moved @ full / (full @ full)
        if not np.allclose(moved, tau * full, atol=1e-4) or tau < -1e-4:
            return "The step is not along Newton's direction. Check both sides of the system."
        if tau < 0.99 * length(d, beta, K, *rest):
            return "The step is too short. Check the sign of d, and when tau is halved."
        if tau > 1.01 or klr_objective(new, K, *rest) >= klr_objective(beta, K, *rest):
            return "The direction is right, but the step is too long. When is tau halved?"
        return None

    mistakes = {
        "no backtracking": Mistake(
            lambda beta, *problem: beta + direction(beta, *problem),
            "The direction is right, but in one test the full step raises the objective.",
        ),
        "step only": Mistake(
            lambda beta, *problem: step(beta, *problem) - beta,
            "This is the change in beta. Return the new beta.",
        ),
        "columns": Mistake(
            partial(step, slip="columns"),
            "This has KW in place of WK. W must scale the rows of K, and not its columns.",
        ),
        "entry by entry": Mistake(
            partial(step, slip="diagonal"),
            "Only the diagonal of K is left. Between two matrices, * is not the matrix product.",
        ),
        "no identity": Mistake(
            partial(step, slip="identity"),
            "Adding a number to a matrix changes every entry. Which entries should change?",
        ),
        "gradient on the right": Mistake(
            partial(step, slip="gradient"),
            "The factor K / N was cancelled on the left of the system, but not on the right.",
        ),
    }
    return check(function, cases, reference=step, mistakes=mistakes, verify=verify, atol=1e-6)
