import numpy as np
import pytest
from scipy.optimize import brentq

from svmlib.book.exercises.error_measures import (
    check_logistic_bound,
    check_posterior_from_score,
    check_squared_hinge_gradient,
)

LN2 = np.log(2)


def test_bound_accepts_the_solution():
    assert check_logistic_bound(lambda y, s: np.logaddexp2(0, -y * s / LN2).sum())


@pytest.mark.parametrize(
    ("attempt", "mistake"),
    [
        (lambda y, s: np.log(1 + np.exp(-y * s)).sum(), "natural log"),
        (lambda y, s: np.logaddexp(0, -y * s).mean() / LN2, "mean"),
        (lambda y, s: np.log2(1 + np.exp(y * s)).sum(), "sign"),
        (lambda y, s: np.log2(1 + np.exp(-s)).sum(), "no labels"),
        (lambda y, s: np.logaddexp(0, -y * s).sum() * LN2, "times ln 2"),
    ],
)
def test_bound_names_the_mistake(attempt, mistake):
    assert check_logistic_bound(attempt).mistake == mistake


def test_bound_rejects_overflow():
    verdict = check_logistic_bound(lambda y, s: np.log2(1 + np.exp(-y * s)).sum())
    assert verdict.status == "not finite"


def by_differences(error, penalty=lambda lam, N: lam / N):
    def gradient(w, X, y, lam):
        def objective(w):
            return penalty(lam, len(y)) * w @ w + error(1 - y * (X @ w)).mean()

        return np.array([objective(w + h) - objective(w - h) for h in 1e-5 * np.eye(2)]) / 2e-5

    return gradient


def squared(shortfall):
    return np.maximum(shortfall, 0) ** 2


def test_gradient_accepts_finite_differences():
    assert check_squared_hinge_gradient(by_differences(squared))


@pytest.mark.parametrize(
    ("attempt", "mistake"),
    [
        (by_differences(np.square), "not clipped"),
        (by_differences(lambda shortfall: np.maximum(shortfall, 0)), "plain hinge"),
        (by_differences(lambda shortfall: -squared(shortfall)), "sign"),
        (by_differences(lambda shortfall: squared(shortfall) / 2), "no factor 2"),
        (by_differences(squared, lambda lam, N: 0), "no penalty"),
        (by_differences(squared, lambda lam, N: lam), "penalty not averaged"),
    ],
)
def test_gradient_names_the_mistake(attempt, mistake):
    assert check_squared_hinge_gradient(attempt).mistake == mistake


def test_posterior_accepts_the_root_of_the_risks_slope():
    assert check_posterior_from_score(
        lambda s: brentq(lambda eta: (1 - eta) * np.exp(s) - eta * np.exp(-s), 0, 1)
    )


@pytest.mark.parametrize(
    ("factor", "mistake"), [(1, "logistic"), (0.5, "halved"), (-2, "other class")]
)
def test_posterior_names_the_mistake(factor, mistake):
    assert check_posterior_from_score(lambda s: 1 / (1 + np.exp(-factor * s))).mistake == mistake


@pytest.mark.parametrize(
    "checker", [check_logistic_bound, check_posterior_from_score, check_squared_hinge_gradient]
)
def test_an_untouched_starter_is_not_attempted(checker):
    assert checker(lambda *arguments: None).status == "not attempted"
