"""The evidence against scikit-learn's, and its gradient against differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF

from svmlib.solvers.klr.evidence import evidence

rng = np.random.default_rng(0)
X = rng.normal(size=(120, 2))
y = (X[:, 0] * X[:, 1] + 0.3 * rng.normal(size=120) > 0.3).astype(int)
KERNEL = 20.0 * RBF([0.8, 1.5])


def test_value_and_gradient_are_those_of_a_gaussian_process():
    peer = GaussianProcessClassifier(KERNEL, optimizer=None).fit(X, y)
    value, gradient = peer.log_marginal_likelihood(KERNEL.theta, eval_gradient=True)
    K, derivatives = KERNEL(X, eval_gradient=True)
    ours = evidence(K, y, fit_intercept=False, tol=1e-14)
    assert ours.value == pytest.approx(value, abs=1e-6)
    assert_allclose(np.tensordot(ours.gradient, derivatives), gradient, atol=1e-5)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_the_gradient_matches_differences(fit_intercept):
    options = {"weight": np.linspace(0.2, 3, len(y)), "fit_intercept": fit_intercept, "tol": 1e-18}
    K, derivatives = KERNEL(X, eval_gradient=True)
    G = evidence(K, y, **options).gradient
    assert_allclose(G, G.T, atol=1e-12)
    for change in derivatives.T:
        up, down = (evidence(K + h * change, y, **options).value for h in (1e-5, -1e-5))
        assert np.vdot(G, change) == pytest.approx((up - down) / 2e-5, rel=1e-4)


def test_a_flat_bias_is_the_limit_of_a_wide_prior():
    K, variance = KERNEL(X), 1e7
    wide = evidence(K + variance, y, fit_intercept=False, tol=1e-10).value
    flat = evidence(K, y, tol=1e-10).value
    assert flat == pytest.approx(wide + np.log(2 * np.pi * variance) / 2, abs=1e-4)


@pytest.mark.parametrize("scale", [0.01, 1, 300])
def test_single_precision_from_a_nearby_start_agrees_with_double(scale):
    K, derivatives = (scale * part for part in KERNEL(X, eval_gradient=True))
    exact = evidence(K, y, tol=1e-12)
    quick = evidence(K.astype(np.float32), y, start=evidence(1.3 * K, y))
    assert quick.gradient.dtype == np.float32
    assert quick.value == pytest.approx(exact.value, abs=0.02)
    expected = np.tensordot(exact.gradient, derivatives)
    error = np.tensordot(quick.gradient, derivatives) - expected
    assert np.linalg.norm(error) < 0.02 * np.linalg.norm(expected)
