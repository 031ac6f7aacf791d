"""``AutoKernelClassifier`` on tables with about as many columns as rows, or more."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler

from svmlib import AutoKernelClassifier, kernels
from svmlib._fitting.learning import wide
from svmlib._fitting.learning.ascent import table_kernel
from svmlib._fitting.learning.linear import linear_term, with_margins
from svmlib._fitting.learning.sample import Sample
from svmlib._fitting.learning.terms import Rough
from svmlib._tables.cells import columns_of
from svmlib.learned_kernel.training import fitted_encoder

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
    y, pattern = rng.integers(2, size=600), rng.normal(size=70)
    X = rng.normal(size=(600, 3)) @ rng.normal(size=(3, 70)) + 0.02 * rng.normal(size=(600, 70))
    return X + 0.02 * np.outer(y, pattern), y


def test_the_linear_term_grows_as_large_as_it_must_and_stays_certified(spectra):
    X, y = spectra
    model = AutoKernelClassifier()
    assert loss_of(model, X, y) < 0.05
    assert has_linear_term(model)
    assert model.lam_ < 0.01
    assert model.duality_gap_ < 1e-8


def test_only_the_linear_term_goes_on_beyond_the_training_range():
    X = np.random.default_rng(0).normal(size=(40, 3))
    encoder, rows = encoded_rows(X)
    rough = Rough(encoder, rows, warp_sd=1.0).part()
    linear = linear_term(encoder, rows)
    kernel = table_kernel(*with_margins(encoder, [rough], linear, np.zeros(3, bool)))
    ramp = X.max(axis=0) + np.outer([-1, -0.5, 0, 0.5], np.ptp(X, axis=0))
    rises = np.diff(kernel.encode(ramp), axis=0)
    assert_allclose(rises[2, :3], 0, atol=1e-12)
    assert_allclose(rises[2, 3:], rises[0, 3:], rtol=1e-5)
    with pytest.warns(UserWarning, match="far outside"):
        kernel.encode(X.max(axis=0) + 1.1 * np.ptp(X, axis=0, keepdims=True))


def rare_words(n_rows):
    """Each column has a few entries, of very different sizes, and all matter a little."""
    rng = np.random.default_rng(0)
    X = sparse.random_array((n_rows, 600), density=0.01, rng=rng, format="csr")
    return X, X @ rng.normal(size=600) > 0


def test_a_rare_column_stops_at_its_largest_training_value():
    X, y = rare_words(400)
    model, largest = AutoKernelClassifier().fit(X, y), np.diag(X.max(axis=0).toarray().ravel())
    assert has_linear_term(model)
    with warnings.catch_warnings(action="ignore"):  # far outside
        assert_allclose(model.decision_function(1.5 * largest), model.decision_function(largest))


def test_rows_outside_the_sample_are_of_the_same_size_in_the_linear_term(monkeypatch):
    monkeypatch.setattr(wide, "_MOST_ROWS", 200)
    monkeypatch.setattr(wide, "_STAGES", {})  # which leaves only the linear term
    X, y = rare_words(600)
    lengths = (AutoKernelClassifier().fit(X, y).kernel_.encode(X) ** 2).sum(axis=1)
    assert lengths.max() < 5 * np.median(lengths)


def test_a_dense_table_keeps_to_the_memory_limit():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 600))
    y = X[:, 0] > 0
    AutoKernelClassifier().fit(X[:30, :70], y[:30])  # loads the compiled loops
    tracemalloc.start()
    try:
        AutoKernelClassifier(memory_limit=24).fit(X, y)
        assert tracemalloc.get_traced_memory()[1] < 24 * 2**20
    finally:
        tracemalloc.stop()


def test_the_linear_term_is_that_of_standardized_numbers_and_indicators():
    rng = np.random.default_rng(0)
    numbers = rng.exponential(size=(40, 3)) * [1, 1e3, 1e-3]
    X = pd.DataFrame(numbers).assign(kind=rng.choice(list("abc"), 40))
    encoder, rows = encoded_rows(X)
    part = linear_term(encoder, rows)
    features = table_kernel(encoder, [part]).encode(X)
    features -= features.mean(axis=0)
    indicators = pd.get_dummies(X["kind"]).to_numpy(float)
    plain = np.hstack([StandardScaler().fit_transform(numbers), indicators - indicators.mean(0)])
    plain[:, :3] *= (39 / 40) ** 0.35  # two rows differ unless they are the same row
    assert_allclose(features @ features.T, plain @ plain.T, atol=1e-4)


def encoded_rows(X):
    labels, ones = np.arange(len(X)) // (len(X) // 2), np.ones(len(X))
    encoder = fitted_encoder(columns_of(X), isinstance(X, pd.DataFrame), labels, ones)
    return encoder, Sample(encoder.positions(X), labels, ones, ones, ones, np.empty((len(X), 0)))


def test_the_rows_of_a_group_are_held_out_together():
    rng = np.random.default_rng(0)
    groups = np.arange(600) // 5
    X = rng.normal(size=(120, 80))[groups] + 0.5 * rng.normal(size=(600, 80))
    y = rng.integers(2, size=120)[groups]  # nothing carries over to a new group
    model = AutoKernelClassifier().fit(X[:N], y[:N], groups=groups[:N])
    assert log_loss(y[N:], model.predict_proba(X[N:])) < np.log(2) + 0.05


def test_the_order_of_rows_and_the_units_of_weights_and_columns_do_not_matter():
    rng = np.random.default_rng(0)
    X, weight = rng.normal(size=(60, 80)), rng.uniform(0.5, 1.5, 60)
    y = X[:, 0] + rng.logistic(size=60) / 4 > 0
    expected = AutoKernelClassifier().fit(X, y, weight).predict_proba(X)
    assert expected.std() > 0.2
    other = AutoKernelClassifier().fit(8 * X[::-1], y[::-1], 1000 * weight[::-1])
    assert_allclose(other.predict_proba(8 * X), expected, atol=1e-3)


@pytest.mark.parametrize("y", [[0, 1], [0, 0, 1], [0, 0, 1, 1], [0, 0, 0, 1, 1, 1, 2]], ids=str)
def test_a_handful_of_rows_is_enough(y):
    X = np.random.default_rng(0).normal(size=(len(y), 70))
    assert AutoKernelClassifier().fit(X, y).predict_proba(X).min() > 0.001


@pytest.mark.parametrize(("cv", "sizes"), [(None, [48] * 5), (3, [40] * 3)])
def test_each_fold_learns_from_its_own_rows(cv, sizes, monkeypatch):
    seen, real = [], wide.Ascent
    monkeypatch.setattr(wide, "Ascent", lambda *a: seen.append(len(a[1].labels)) or real(*a))
    X = np.random.default_rng(0).normal(size=(60, 70))
    AutoKernelClassifier(cv).fit(X, X[:, 0] > 0)
    assert seen == sizes
