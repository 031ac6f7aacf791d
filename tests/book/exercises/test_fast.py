import numpy as np
import pytest
from scipy.sparse.linalg import cg

from svmlib.book.exercises.fast import check_ridge_leave_one_out, check_short_cg


def scipy_cg(S, c, steps):
    return cg(S, c, maxiter=steps, rtol=0)[0]


def without_memory(S, c, steps):
    v = 0 * c
    for _ in range(steps):
        v = v + scipy_cg(S, c - S @ v, 1)
    return v


def hat(K, lam):
    return K @ np.linalg.inv(K + lam * np.eye(len(K)))


def from_leverages(K, y, lam):
    h = hat(K, lam).diagonal()
    return (hat(K, lam) @ y - h * y) / (1 - h)


def with_inverted_diagonal(K, y, lam):
    return y - (y - hat(K, lam) @ y) / lam * (1 + lam)


def test_accepts_independent_solutions():
    assert check_short_cg(scipy_cg)
    assert check_ridge_leave_one_out(from_leverages)


ITERATES = {
    "steepest descent": without_memory,
    "solution": lambda S, c, steps: np.linalg.inv(S) @ c,
    "residual": lambda S, c, steps: c - S @ scipy_cg(S, c, steps),
}
SCORES = {
    "training scores": lambda K, y, lam: hat(K, lam) @ y,
    "errors": lambda K, y, lam: y - from_leverages(K, y, lam),
    "diagonal inverted": with_inverted_diagonal,
    "factor two": lambda K, y, lam: from_leverages(K, y, 2 * lam),
}


@pytest.mark.parametrize("name", ITERATES)
def test_names_a_wrong_iterate(name):
    assert check_short_cg(ITERATES[name]).mistake == name


@pytest.mark.parametrize("name", SCORES)
def test_names_wrong_scores(name):
    assert check_ridge_leave_one_out(SCORES[name]).mistake == name
