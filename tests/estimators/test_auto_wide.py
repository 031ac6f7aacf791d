"""``AutoKernelClassifier`` on tables with about as many columns as rows, or more."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler

from svmlib import AutoKernelClassifier, kernels

N = 150


def has_linear_term(model):
    return kernels.Linear() in model.kernel_.kernel.get_params().values()


def loss_of(model, X, y):
    """Of a fit to the first N rows, on the others."""
    return log_loss(y[N:], model.fit(X[:N], y[:N]).predict_proba(X[N:]))


def best_logistic_loss(X, y):
    """With C chosen on the test rows themselves."""
    Z = StandardScaler().fit(X[:N]).transform(X)
    return min(loss_of(LogisticRegression(C=C, max_iter=1000), Z, y) for C in np.logspace(-3, 3, 7))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_it_matches_logistic_regression_where_all_columns_matter_a_little(n_classes):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=1500)
    X = rng.normal(size=(1500, 300)) + 0.17 * rng.normal(size=(n_classes, 300))[y]
    assert loss_of(AutoKernelClassifier(), X, y) < 1.05 * best_logistic_loss(X, y) + 0.01


def test_it_beats_logistic_regression_where_few_columns_matter():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 300))
    y = rng.random(1500) < expit(3 * X[:, 0] - 3 * X[:, 1])
    model = AutoKernelClassifier()
    assert loss_of(model, X, y) < 0.7 * best_logistic_loss(X, y)
    assert set(np.argsort(model.feature_importances_)[-2:]) == {0, 1}


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_nothing_in_noise(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(600, 300)), rng.integers(2, size=600)
    assert loss_of(AutoKernelClassifier(), X, y) < np.log(2) + 0.02


@pytest.fixture(scope="module")
def spectra():
    """Large common factors, and a faint pattern that only a linear model can take from them."""
    rng = np.random.default_rng(0)
    y, pattern = rng.integers(2, size=600), rng.normal(size=60)
    X = rng.normal(size=(600, 3)) @ rng.normal(size=(3, 60)) + 0.02 * rng.normal(size=(600, 60))
    return X + 0.02 * np.outer(y, pattern), y


def test_the_linear_term_grows_as_large_as_it_must_and_stays_certified(spectra):
    X, y = spectra
    model = AutoKernelClassifier()
    assert loss_of(model, X, y) < 0.25
    assert has_linear_term(model)
    assert model.lam_ < 0.01
    assert model.duality_gap_ < 1e-8
