"""Where double precision runs out, KLR must say so after little work."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from svmlib import KernelLogisticRegression, KernelLogisticRegressionCV
from svmlib.solvers.klr.newton_cg import NewtonCG

Z = np.random.default_rng(0).normal(size=(700, 10))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(("X", "degree"), [(100 * Z, 3), (Z + 100, 3), (Z, 11)])
@pytest.mark.parametrize("model", [KernelLogisticRegression(), KernelLogisticRegressionCV([1, 2])])
@pytest.mark.filterwarnings("ignore:The best lam")
def test_a_huge_polynomial_kernel_warns_after_few_products(
    model, X, degree, n_classes, monkeypatch
):
    products, multiply = [], NewtonCG.times_K
    monkeypatch.setattr(NewtonCG, "times_K", lambda *both: products.append(1) or multiply(*both))
    model.set_params(kernel="poly", gamma=1, degree=degree)
    with pytest.warns(ConvergenceWarning, match="digits ran out"):
        model.fit(X, np.arange(len(X)) % n_classes)
    n_fits = 1 + 2 * max(model.n_folds_, 1) if hasattr(model, "lams") else 1
    assert 0 < len(products) < 100 * n_fits


def test_single_precision_steering_still_ends_in_a_certificate():
    """Labels without a signal make β as large as it can be, and the rounding in Kβ with it."""
    X = np.random.default_rng(0).normal(size=(3000, 2))
    assert KernelLogisticRegression(1e-4).fit(X, np.arange(3000) % 2).duality_gap_ <= 1e-8
