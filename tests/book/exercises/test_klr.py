import numpy as np
import pytest
from scipy.optimize import approx_fprime, brentq, minimize_scalar
from scipy.special import expit, logit

from svmlib.book.exercises.klr import (
    check_best_bias,
    check_coefficients,
    check_plain_penalty_gradient,
)


def numerical_gradient(beta, K, y, lam):
    def objective(beta):
        return (lam * beta @ beta + np.logaddexp(0, -y * (K @ beta)).sum()) / len(y)

    return (approx_fprime(beta, objective, 1e-5) + approx_fprime(beta, objective, -1e-5)) / 2


def coefficients_from_scores(g, y, lam):
    return y * expit(-y * logit(g)) / (2 * lam)


def bias_by_minimizing(scores, y):
    return minimize_scalar(lambda b: np.logaddexp(0, -y * (scores + b)).sum()).x


@pytest.mark.parametrize(
    ("check", "solution"),
    [
        (check_plain_penalty_gradient, numerical_gradient),
        (check_coefficients, coefficients_from_scores),
        (check_best_bias, bias_by_minimizing),
    ],
)
def test_accepts_an_independent_solution_but_not_the_starter(check, solution):
    assert check(solution)
    assert check(lambda *arguments: None).status == "not attempted"


def misfit(beta, K, y):
    return expit(K @ beta) - (y + 1) / 2


GRADIENTS = {
    "kernel penalty": lambda b, K, y, lam: K @ (2 * lam * b + misfit(b, K, y)) / len(y),
    "no chain rule": lambda b, K, y, lam: (2 * lam * b + misfit(b, K, y)) / len(y),
    "no factor two": lambda b, K, y, lam: (lam * b + K @ misfit(b, K, y)) / len(y),
    "sum": lambda b, K, y, lam: 2 * lam * b + K @ misfit(b, K, y),
    "sign": lambda b, K, y, lam: (2 * lam * b - K @ misfit(b, K, y)) / len(y),
}
COEFFICIENTS = {
    "unsigned": lambda g, y, lam: expit(-y * logit(g)) / (2 * lam),
    "no factor two": lambda g, y, lam: y * expit(-y * logit(g)) / lam,
    "signed labels": lambda g, y, lam: 0.5 * (y - g) / lam,
    "all positive": lambda g, y, lam: y * expit(-logit(g)) / (2 * lam),
    "right label": lambda g, y, lam: y * expit(y * logit(g)) / (2 * lam),
}
BIASES = {
    "scores ignored": lambda s, y: np.log(np.sum(y > 0) / np.sum(y < 0)),
    "mean score": lambda s, y: np.log(np.sum(y > 0) / np.sum(y < 0)) - s.mean(),
    "signed labels": lambda s, y: brentq(lambda b: np.sum(expit(s + b) - y), -30, 30),
    "sign": lambda s, y: -bias_by_minimizing(s, y),
}


@pytest.mark.parametrize(
    ("check", "name", "attempt"),
    [
        (check, name, attempt)
        for check, attempts in [
            (check_plain_penalty_gradient, GRADIENTS),
            (check_coefficients, COEFFICIENTS),
            (check_best_bias, BIASES),
        ]
        for name, attempt in attempts.items()
    ],
)
def test_names_the_usual_mistakes(check, name, attempt):
    verdict = check(attempt)
    assert not verdict
    assert verdict.mistake == name
