import numpy as np
import pytest

from svmlib.book.exercises.representer import check_kernel_perceptron, check_ridge_with_bias


def perceptron(K, y, passes, is_wrong=np.less_equal):
    counts = np.zeros(len(y), dtype=int)
    for n in list(range(len(y))) * passes:
        counts[n] += is_wrong(y[n] * np.sum(counts * y * K[:, n]), 0)
    return counts * y


def batch_perceptron(K, y, passes):
    beta = np.zeros(len(y))
    for _ in range(passes):
        beta += y * (y * (K @ beta) <= 0)
    return beta


def solve(K, y, lam):
    return np.linalg.solve(K + lam * np.eye(len(y)), y)


def centred_ridge(K, y, lam):
    centre = np.eye(len(y)) - 1 / len(y)
    beta = solve(centre @ K @ centre, centre @ y, lam)
    return beta, np.mean(y - K @ beta)


def test_solutions_are_accepted():
    assert check_kernel_perceptron(perceptron)
    assert check_ridge_with_bias(centred_ridge)


@pytest.mark.parametrize("check", [check_kernel_perceptron, check_ridge_with_bias])
def test_an_untouched_starter_is_not_attempted(check):
    assert check(lambda K, y, setting: None).status == "not attempted"


@pytest.mark.parametrize(
    ("function", "mistake"),
    [
        (lambda K, y, passes: perceptron(K, y, passes, np.less), "zero margin"),
        (lambda K, y, passes: y * perceptron(K, y, passes), "counts"),
        (batch_perceptron, "stale scores"),
        (lambda K, y, passes: perceptron(K, y, 1), "one pass"),
    ],
)
def test_perceptron_mistakes_are_named(function, mistake):
    assert check_kernel_perceptron(function).mistake == mistake


@pytest.mark.parametrize(
    ("function", "mistake"),
    [
        (lambda K, y, lam: (solve(K, y, lam), 0), "no bias"),
        (lambda K, y, lam: (solve(K, y - y.mean(), lam), y.mean()), "mean label"),
        (lambda K, y, lam: (solve(K + 1, y, lam), sum(solve(K + 1, y, lam))), "penalized bias"),
        (lambda K, y, lam: centred_ridge(K, y, len(y) * lam), "lam times N"),
    ],
)
def test_ridge_mistakes_are_named(function, mistake):
    assert check_ridge_with_bias(function).mistake == mistake


def test_other_wrong_answers_are_rejected():
    assert not check_kernel_perceptron(lambda K, y, passes: perceptron(K + 1, y, passes))
    assert not check_ridge_with_bias(lambda K, y, lam: centred_ridge(K, y, 2 * lam))
