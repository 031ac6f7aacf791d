import numpy as np
import pytest
from scipy.optimize import approx_fprime

from svmlib.book.exercises.regularization import (
    check_averaged_objective,
    check_best_bias,
    check_squared_gradient,
)


def averaged(lam=lambda C, N: 1 / (2 * C), floor=0, bias=0, factor=lambda C, N: 1):
    def objective(w, b, Z, y, C):
        errors, N = np.maximum(1 - y * (Z @ w + b), floor), len(y)
        return factor(C, N) * (lam(C, N) * (w @ w + bias * b**2) + errors.sum()) / N

    return objective


def numerical_gradient(error):
    def gradient(w, b, Z, y, C):
        def objective(v):
            return v[:-1] @ v[:-1] / 2 + C * error(1 - y * (Z @ v[:-1] + v[-1])).sum()

        v = np.r_[w, b]
        central = (approx_fprime(v, objective, 1e-4) + approx_fprime(v, objective, -1e-4)) / 2
        return central[:-1], central[-1]

    return gradient


@pytest.mark.parametrize(
    "check", [check_averaged_objective, check_best_bias, check_squared_gradient]
)
def test_an_untouched_starter_is_not_attempted(check):
    assert check(lambda *_: None).status == "not attempted"


def test_the_solutions_are_accepted():
    assert check_averaged_objective(averaged())
    assert check_squared_gradient(numerical_gradient(lambda gap: np.maximum(gap, 0) ** 2))


@pytest.mark.parametrize(
    ("answer", "mistake"),
    [
        (averaged(lam=lambda C, N: 1 / C), "no half"),
        (averaged(lam=lambda C, N: 1 / (2 * N * C)), "N in lambda"),
        (averaged(lam=lambda C, N: N / (2 * C)), "penalty not averaged"),
        (averaged(factor=lambda C, N: N * C), "summed form"),
        (averaged(bias=1), "penalized bias"),
        (averaged(floor=-np.inf), "negative slack"),
    ],
)
def test_mistakes_in_the_objective(answer, mistake):
    assert check_averaged_objective(answer).mistake == mistake


@pytest.mark.parametrize(
    ("error", "mistake"),
    [
        (lambda gap: np.maximum(gap, 0), "plain hinge"),
        (lambda gap: np.maximum(gap, 0) ** 2 / 2, "no two"),
        (lambda gap: -(np.maximum(gap, 0) ** 2), "wrong sign"),
        (np.square, "every example"),
    ],
)
def test_mistakes_in_the_gradient(error, mistake):
    assert check_squared_gradient(numerical_gradient(error)).mistake == mistake


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_every_optimal_bias_is_accepted(share):
    def bias(u, y):
        low, high = np.sort(y - u)[np.sum(y > 0) - 1 :][:2]
        return low + share * (high - low)

    assert check_best_bias(bias)


def test_mistakes_in_the_bias():
    assert check_best_bias(lambda v, y: np.mean(y - v)).mistake == "mean"
    assert check_best_bias(lambda v, y: np.median(y - v)).mistake == "median"
    assert check_best_bias(lambda v, y: np.sort(y - v)[np.sum(y < 0)]).status == "wrong"
