import numpy as np
import pytest
from numpy.testing import assert_allclose

from svmlib import kernels
from svmlib.solvers.pivoted_cholesky import PivotedCholesky, pivoted_cholesky

X = np.random.default_rng(0).normal(size=(300, 4))
KERNEL = 3 * kernels.Gaussian(0.3)


@pytest.mark.parametrize("rank", [0, 10, 130])
def test_what_is_left_is_positive_semidefinite_and_zero_at_the_pivots(rank):
    L = pivoted_cholesky(KERNEL.gram(X, X), rank)
    E = KERNEL(X) - L @ L.T
    assert L.shape == (300, rank)
    assert np.linalg.eigvalsh(E).min() > -1e-10
    assert np.sum(np.abs(E).max(axis=1) < 1e-10) == rank


def test_pivots_are_drawn_by_their_chance():
    factor = PivotedCholesky(KERNEL.gram(X, X), 20)
    factor.add_pivots(np.where(np.arange(300) < 20, 1.0, 1e-9))
    assert_allclose(factor.E_diagonal, 3 - np.sum(factor.L**2, axis=1), atol=1e-12)
    assert np.flatnonzero(factor.E_diagonal == 0).tolist() == list(range(20))


def test_a_weight_steers_the_pivots():
    L = pivoted_cholesky(KERNEL.gram(X, X), 20, np.where(np.arange(300) < 20, 1.0, 1e-9))
    assert_allclose(L[:20] @ L.T, KERNEL(X[:20], X), atol=1e-10)
