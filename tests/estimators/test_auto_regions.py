"""``AutoKernelClassifier`` on large tables. A small memory limit brings regions to few rows."""

import io
import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import TimeSeriesSplit

from svmlib import AutoKernelClassifier, KernelLogisticRegression, trusted_types
from svmlib._fitting.learning import importance
from svmlib._fitting.regions import partition, stacking
from svmlib._model.regions import ALL, Regions, scorer_of
from svmlib.learned_kernel.kernel import TableKernel
from svmlib.solvers.klr.likelihood import LogLoss

SMALL = 10  # megabytes: regions start at 810 rows


def waves(n_rows, seed=0):
    """Detail that few landmarks cannot follow, with the true probability."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n_rows, 2))
    eta = expit(6 * np.sin(9 * X[:, 0]) * np.sin(9 * X[:, 1]))
    return X, rng.random(n_rows) < eta, eta


def stripes(n_rows, seed=0):
    """Seven classes side by side, so that most regions lack most of them."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 7, (n_rows, 2))
    return X, np.clip(X[:, 0] + 0.1 * rng.normal(size=n_rows), 0, 6).astype(int)


@pytest.fixture(scope="module")
def binary():
    return AutoKernelClassifier(memory_limit=SMALL).fit(*waves(4000)[:2])


@pytest.fixture(scope="module")
def several():
    return AutoKernelClassifier(memory_limit=SMALL).fit(*stripes(1500))


def test_regions_keep_the_detail_that_landmarks_lose(binary):
    (X, y, _), (new, _, eta) = waves(4000), waves(2000, seed=1)

    def error(model):
        return np.abs(model.predict_proba(new)[:, 1] - eta).mean()

    exact = KernelLogisticRegression(kernel=binary.kernel_, lam=binary.lam_).fit(X, y)
    few = KernelLogisticRegression(kernel=binary.kernel_, n_landmarks=binary.n_landmarks_ // 2)
    assert binary.n_regions_ > 20 and binary.duality_gap_ <= 1e-8
    assert error(binary) < 1.1 * error(exact) and error(binary) < 0.6 * error(few.fit(X, y))


def test_noisy_labels_get_the_strength_of_all_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(9000, 20))
    y = rng.random(len(X)) < expit(X @ rng.normal(size=20) * 0.2)
    model = AutoKernelClassifier(memory_limit=SMALL).fit(X[:4000], y[:4000])
    exact = KernelLogisticRegression(kernel=model.kernel_, lam=2).fit(X[:4000], y[:4000])
    ours, its = (log_loss(y[4000:], each.predict_proba(X[4000:])) for each in (model, exact))
    assert model.n_regions_ > 20 and ours < 1.015 * its


def test_every_row_is_fitted_and_no_region_is_crowded(binary):
    rows = [fit.rows for fit in Regions.of(binary).fits]
    assert len(np.unique(np.concatenate(rows))) == 4000
    assert max(map(len, rows)) < 1.5 * np.median(list(map(len, rows)))


def test_k_means_shares_out_a_dense_clump():
    rng = np.random.default_rng(0)
    Z = rng.permutation(rng.normal(size=(3000, 5)) * np.repeat([0.01, 1], 1500)[:, None])
    centres = partition.k_means(Z, 30, rng)
    own = ((Z[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
    assert np.bincount(own).max() < 2 * 3000 / 30


def test_rows_that_k_means_cannot_tell_apart_are_dealt_out():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(1500, size=(3000, 2))).map("level {}".format)
    model = AutoKernelClassifier(memory_limit=SMALL).fit(X, rng.random(3000) < 0.5)
    rows = [fit.rows for fit in Regions.of(model).fits]
    assert max(map(len, rows)) < 700 and len(np.unique(np.concatenate(rows))) > 2990
    assert (model.latent_mean_and_variance(X[:5])[1] > 0).all()


def test_the_levels_of_a_long_category_get_the_strength_of_all_rows():
    rng = np.random.default_rng(0)
    level, x = rng.integers(300, size=7000), rng.normal(size=7000)
    y = rng.random(7000) < expit(2 * rng.normal(size=300)[level] + x)
    X = pd.DataFrame({"shop": [f"shop {each}" for each in level], "x": x})
    model = AutoKernelClassifier(memory_limit=150).fit(X[:4000], y[:4000])
    one_hot = np.column_stack([np.eye(300)[level], x])
    peer = LogisticRegression(C=4).fit(one_hot[:4000], y[:4000]).predict_proba(one_hot[4000:])
    assert model.n_regions_
    assert log_loss(y[4000:], model.predict_proba(X[4000:])) < 1.04 * log_loss(y[4000:], peer)


@pytest.mark.parametrize(("n_events", "n_folds"), [(400, 1), (100, 3), (10, 5)])
def test_fifty_events_are_held_out_if_there_are_so_many(n_events, n_folds):
    data = SimpleNamespace(labels=(np.arange(1000) < n_events) * 1, weight=np.full(1000, 7.0))
    assert len(stacking.enough_folds([None] * 5, data)) == n_folds


def test_one_event_does_not_make_it_sure():
    X = np.random.default_rng(0).normal(size=(4500, 4))
    model = AutoKernelClassifier(memory_limit=SMALL).fit(X[:1500], np.arange(1500) < 1)
    surprise = -model.predict_log_proba(X[1500:])[:, 1].mean()  # at an event, which is noise
    assert model.n_regions_ and surprise < 1.3 * np.log(1500)


def test_no_probability_jumps_at_a_border(binary):
    exact = KernelLogisticRegression(kernel=binary.kernel_, lam=binary.lam_).fit(*waves(4000)[:2])
    line = np.linspace([-0.95, -0.8], [0.95, 0.9], 20_000)
    ours, its = (np.abs(np.diff(m.predict_proba(line)[:, 1])).max() for m in (binary, exact))
    assert ours < 2 * its


def test_each_region_is_at_the_optimum_of_its_rows(several):
    """There, β is the residual over 2λ (5.6), with the classes that it lacks taken together."""
    regions, labels = Regions.of(several), np.sort(stripes(1500)[1])
    assert min(len(fit.beta) for fit in regions.fits) == 3
    for fit in regions.fits:
        own = regions.vectors[fit.rows]
        added = several.kernel_.kernel(own) @ fit.beta[fit.score_of_class].T
        residual = np.eye(7)[labels[fit.rows]] - softmax(regions.base + added, axis=1)
        shared = residual @ np.eye(len(fit.beta))[fit.score_of_class]
        assert_allclose(2 * several.lam_ * fit.beta.T, shared, atol=2e-3)


def test_several_classes_come_near_the_true_probabilities(several):
    new, y = stripes(3000, seed=1)
    assert log_loss(y, several.predict_proba(new)) < 0.2  # the true ones have 0.155


def test_variances_are_those_of_the_fits_laplace_posteriors(binary):
    regions, new = Regions.of(binary), waves(5, seed=1)[0]
    points, kernel, lam = binary.kernel_.encode(new), binary.kernel_.kernel, binary.lam_
    closeness = scorer_of(points)(regions.partition.closeness(binary.kernel_), ALL)
    deviation = regions.shares[0] * np.sqrt(binary._posterior(None).variance(points)[:, 0])
    for fit, weight in zip(regions.fits, regions.partition.weights(closeness).T):
        own = regions.vectors[fit.rows]
        p = expit(kernel(own) @ fit.beta[0] + regions.base)
        K, across = kernel(own) / (2 * lam), kernel(own, points) / (2 * lam)
        explained = across * np.linalg.solve(K + np.diag(1 / (p * (1 - p))), across)
        variance = np.diag(kernel(points)) / (2 * lam) - explained.sum(axis=0)
        deviation += regions.shares[1] * weight * np.sqrt(variance)
    mean, variance = binary.latent_mean_and_variance(new)
    assert_allclose(mean, binary.decision_function(new))
    assert_allclose(variance, deviation**2, rtol=1e-6)


def test_variances_of_several_classes_have_the_scores_shape(several):
    mean, variance = several.latent_mean_and_variance(stripes(50, seed=1)[0])
    assert variance.shape == mean.shape == (50, 7) and (variance > 0).all()


def test_the_shares_are_a_logistic_regression_on_the_two_scores():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(2, 20_000, 1))
    y = rng.random(20_000) < expit(0.3 * scores[0] + 0.9 * scores[1])[:, 0]
    shares = stacking.stacked_shares(scores, np.zeros(1), LogLoss(y * 1, 2, np.ones(len(y))))
    peer = LogisticRegression(C=1e9, fit_intercept=False).fit(scores[:, :, 0].T, y)
    assert_allclose(shares, peer.coef_[0], atol=2e-3)


def test_subjects_that_regions_could_memorize_do_not_make_it_sure():
    rng = np.random.default_rng(0)
    subject = rng.integers(150, size=2000)
    X = rng.normal(size=(150, 4))[subject] + 0.05 * rng.normal(size=(2000, 4))
    model = AutoKernelClassifier(memory_limit=SMALL).fit(X, (rng.random(150) < 0.5)[subject])
    assert model.n_regions_ and model.held_out_by_ != "rows"
    assert -model.predict_log_proba(rng.normal(size=(2000, 4))).mean() < np.log(2) + 0.03


def test_later_rows_may_lie_in_regions_that_training_never_reached():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.arange(2000.0), rng.normal(size=2000)])
    y = rng.random(2000) < expit(2 * X[:, 1] + X[:, 0] / 500 - 2)
    model = AutoKernelClassifier(TimeSeriesSplit(3), memory_limit=SMALL).fit(X, y)
    peer = LogisticRegression().fit(X, y)
    assert model.n_regions_
    assert log_loss(y, model.predict_proba(X)) < 1.1 * log_loss(y, peer.predict_proba(X))


def test_many_rows_of_few_kinds_are_one_exact_fit():
    rng = np.random.default_rng(0)
    codes, rates = rng.integers(5, size=20_000), np.array([0.1, 0.3, 0.5, 0.6, 0.95])
    X = pd.DataFrame({"kind": np.array(list("abcde"))[codes]})
    model = AutoKernelClassifier().fit(X, rng.random(len(X)) < rates[codes])
    assert model.n_regions_ == 0 and model.n_landmarks_ is None and len(model.support_) == 10
    assert_allclose(model.predict_proba(X)[:, 1], rates[codes], atol=0.03)


def test_neither_the_order_of_rows_nor_sparseness_matters(several):
    (X, y), new = stripes(1500), stripes(100, seed=1)[0]
    backward = AutoKernelClassifier(memory_limit=SMALL).fit(sparse.csr_array(X[::-1]), y[::-1])
    assert_allclose(backward.predict_proba(new), several.predict_proba(new), atol=0.01)


def test_importances_are_those_of_the_blended_model(monkeypatch):
    monkeypatch.setattr(importance, "_SHARE_OF_LEARNING", 1e3)  # every swap is computed
    encoded, features = [], TableKernel.features
    monkeypatch.setattr(TableKernel, "features", lambda k, p: encoded.append(p) or features(k, p))
    model = AutoKernelClassifier(memory_limit=SMALL).fit(*waves(1500)[:2])
    own, other = encoded[-2:]
    columns = np.array([variable.column for variable in model.kernel_.encoder.variables])
    before, *after = (
        expit(model._scores(features(model.kernel_, np.where(columns == j, other, own))))
        for j in (-1, 0, 1)
    )
    change = ((after - before) ** 2).sum(axis=1)
    assert model.n_regions_
    assert_allclose(model.feature_importances_, change / change.sum(), rtol=1e-6)


def test_it_is_stored_whole(several):
    new = stripes(100, seed=1)[0]
    by_skops = skops.io.load(io.BytesIO(skops.io.dumps(several)), trusted=trusted_types())
    for copy in (pickle.loads(pickle.dumps(several)), by_skops):
        assert_allclose(copy.latent_mean_and_variance(new), several.latent_mean_and_variance(new))
