"""Newton's method in w on many rows, where it steers by the Hessian of a sample."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from svmlib import KernelLogisticRegression
from svmlib.solvers.klr import primal
from svmlib.solvers.klr.features import LocalRows


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("rare_columns", [False, True])
def test_a_sample_replaces_conjugate_gradients_unless_it_misses_columns(
    rare_columns, n_classes, monkeypatch
):
    products, times = [], LocalRows.hessian_times
    monkeypatch.setattr(LocalRows, "hessian_times", lambda *a: products.append(1) or times(*a))
    monkeypatch.setattr(primal, "_SMALL", 0)
    monkeypatch.setattr(primal, "_SAMPLE_VALUES", 0)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40_000, 5))
    y = rng.gumbel(X[:, :n_classes]).argmax(axis=1)
    if rare_columns:
        X[6:, 3:] = 0
        X[:6, 3:] *= 30
    model = KernelLogisticRegression(kernel="linear").fit(X, y)
    peer = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(X, y)
    assert_allclose(
        model.predict_proba(X), peer.predict_proba(X), atol=5e-3 if rare_columns else 1e-5
    )
    assert model.duality_gap_ <= 1e-8
    assert bool(products) == rare_columns
