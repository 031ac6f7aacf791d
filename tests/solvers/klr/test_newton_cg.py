"""Conjugate gradients with many classes and a small λ."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from svmlib import KernelLogisticRegression, kernels
from svmlib.solvers._common import Stopping
from svmlib.solvers.klr.likelihood import LogLoss
from svmlib.solvers.klr.newton import Point
from svmlib.solvers.klr.newton_cg import NewtonCG
from svmlib.solvers.klr.preconditioner import Preconditioner

KERNEL = 10 * kernels.Laplacian(0.2)


def blobs(n_rows, n_classes, spread):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=n_rows)
    return rng.normal(size=(n_rows, 5)) + spread * rng.normal(size=(n_classes, 5))[y], y


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-3), (np.float64, 1e-9)])
def test_a_preconditioner_of_full_rank_inverts_S(dtype, error):
    (X, y), rng = blobs(60, 4, 1), np.random.default_rng(1)
    W = LogLoss(y, 4, rng.uniform(1, 3, 60)).curvature(rng.normal(size=(60, 4)))
    inverse = Preconditioner(KERNEL.gram(X, X), None, W, 1000, False, dtype).inverse(W)
    v = rng.normal(size=(60, 4))
    assert_allclose(inverse(v + W.root_transposed(KERNEL(X) @ W.root(v))), v, atol=error)


def test_a_bias_that_is_not_fitted_is_an_offset_even_for_classes_without_rows():
    X, y = blobs(600, 3, 1)
    offset, loss = np.random.default_rng(1).normal(size=(600, 5)), LogLoss(y, 5, np.full(600, 200))
    solver = NewtonCG(KERNEL.gram(X, X), False, 5, 1e9)
    solution = solver.solve(loss, Stopping(1e-12), Point.zero(loss)._replace(bias=offset))
    beta = solution.point.beta
    assert solution.converged
    assert_allclose(beta, 200 * (np.eye(5)[y] - softmax(KERNEL(X) @ beta + offset, 1)), atol=1e-4)


@pytest.mark.parametrize(
    ("n_classes", "spread", "lam", "most_products"), [(40, 3, 1e-4, 150), (3, 1, 1e-8, 700)]
)
def test_a_small_lambda_takes_few_products(n_classes, spread, lam, most_products, monkeypatch):
    products, times_K = [], NewtonCG.times_K
    monkeypatch.setattr(NewtonCG, "times_K", lambda *both: products.append(1) or times_K(*both))
    model = KernelLogisticRegression(lam, gamma=0.2).fit(*blobs(1100, n_classes, spread))
    assert model.duality_gap_ <= 1e-8
    assert (np.diff(model.history_) <= 1e-6 * model.history_[1:]).all()
    assert 0 < len(products) < most_products
