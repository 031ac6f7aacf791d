from itertools import islice

import numpy as np
from numpy.testing import assert_allclose

from svmlib.solvers.conjugate_gradients import conjugate_gradients

rng = np.random.default_rng(0)
U, c = rng.normal(size=(40, 3)), rng.normal(size=40)


def test_a_matrix_of_four_distinct_eigenvalues_takes_four_products():
    S = np.eye(40) + U @ U.T
    iterates = list(islice(conjugate_gradients(S.dot, c, np.copy), 5))
    for iterate in iterates:
        assert_allclose(iterate.e, c - S @ iterate.v, atol=1e-10)
    assert_allclose(iterates[-1].v, np.linalg.solve(S, c), atol=1e-9)


def test_a_preconditioner_takes_out_the_diagonal():
    diagonal = np.geomspace(1, 1e4, 40)
    S = np.diag(diagonal) + U @ U.T
    *_, last = islice(conjugate_gradients(S.dot, c, lambda e: e / diagonal), 5)
    assert_allclose(last.v, np.linalg.solve(S, c), atol=1e-9)


def test_it_ends_when_nothing_is_left():
    iterates = list(islice(conjugate_gradients(lambda p: 2 * p, c, np.copy), 5))
    assert len(iterates) == 2
    assert_allclose(iterates[-1].v, c / 2)
