import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, logsumexp

from svmlib.book.exercises.learned_kernel import (
    check_repeated_variance,
    check_softmax,
    check_width_gradient,
)
from svmlib.kernels import Laplacian


def softmax_by_logarithms(scores, axis=1):
    return np.exp(scores - logsumexp(scores, axis=axis, keepdims=True))


def normalized(powers):
    return powers / powers.sum(axis=1)[:, None]


def variance_by_matrices(a, N, s):
    k = np.full(N, a)
    return a - k @ np.linalg.solve(a + np.eye(N) / (expit(s) * expit(-s)), k)


def gradient_by_differences(G, X, widths):
    def total(logarithms):
        return np.sum(G * Laplacian(1.0)(X / np.exp(logarithms)))

    return sum(approx_fprime(np.log(widths), total, h) for h in (1e-5, -1e-5)) / 2


def with_squares(G, X, widths):
    weighted = G * Laplacian(1.0)(X / widths)
    return [np.sum(weighted * np.subtract.outer(x, x) ** 2) for x in (X / widths).T]


SOLUTIONS = {
    check_softmax: softmax_by_logarithms,
    check_repeated_variance: variance_by_matrices,
    check_width_gradient: gradient_by_differences,
}


@pytest.mark.parametrize("check", SOLUTIONS)
def test_an_independent_solution_passes_and_a_nearby_answer_fails(check):
    assert check(SOLUTIONS[check]).status == "correct"
    assert check(lambda *case: 1.001 * SOLUTIONS[check](*case)).status == "wrong"


@pytest.mark.parametrize(
    ("check", "mistake", "attempt"),
    [
        (check_softmax, "no shift", lambda s: normalized(np.exp(s))),
        (check_softmax, "one shift", lambda s: normalized(np.exp(s - np.max(s)))),
        (check_softmax, "wrong axis", lambda s: softmax_by_logarithms(s, axis=0)),
        (check_repeated_variance, "largest curvature", lambda a, N, s: 4 * a / (4 + a * N)),
        (check_repeated_variance, "one example", lambda a, N, s: variance_by_matrices(a, 1, s)),
        (check_repeated_variance, "not inverted", lambda *case: 1 / variance_by_matrices(*case)),
        (check_width_gradient, "sign", lambda G, X, w: gradient_by_differences(-G, X, w)),
        (
            check_width_gradient,
            "no logarithm",
            lambda G, X, w: gradient_by_differences(G, X, w) / w,
        ),
        (check_width_gradient, "squared", with_squares),
    ],
)
def test_usual_mistakes_are_named(check, mistake, attempt):
    assert check(attempt).mistake == mistake
