"""AutoKernelClassifier as a model: its fit, its invariances, and its sizes."""

import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, TimeSeriesSplit
from sklearn.utils.estimator_checks import check_estimator

from svmlib import (
    AutoKernelClassifier,
    KernelLogisticRegression,
    KernelLogisticRegressionCV,
    PlattSVM,
    SoftMarginSVM,
)
from svmlib._fitting.learning import ascent, penalty


def table(n_rows, seed=0):
    """A step, a wave and a category matter. Also the true probabilities."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "step": rng.lognormal(10, 2, n_rows),
            "wave": rng.uniform(-3, 3, n_rows),
            "colour": rng.choice(["red", "green", "blue"], n_rows),
            "noise": rng.normal(size=n_rows),
            "other noise": rng.choice(list("abcd"), n_rows),
        }
    )
    eta = expit(3 * (X.step > np.exp(10)) + 2 * np.sin(2 * X.wave) - 3 * (X.colour == "red"))
    return X, (rng.random(n_rows) < eta).to_numpy(int), eta.to_numpy()


X, y, _ = table(300)
X_new, y_new, eta_new = table(2000, seed=1)
X_new = X_new.assign(step=X_new.step.clip(upper=X.step.max()))


@pytest.fixture(scope="module")
def model():
    return AutoKernelClassifier().fit(X, y)


@pytest.mark.filterwarnings("ignore")  # the checks fit noise, which rightly draws warnings
def test_scikit_learns_checks():
    results = check_estimator(AutoKernelClassifier(), on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def test_it_nears_the_true_probabilities_and_finds_the_columns(model):
    assert log_loss(y_new, model.predict_proba(X_new)) < log_loss(y_new, eta_new) + 0.07
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.feature_importances_[:3].min() > 5 * model.feature_importances_[3:].max()


def test_it_is_exact_klr_on_its_kernel(model):
    """scikit-learn solves the same problem on the features of K's eigenvectors."""
    values, vectors = np.linalg.eigh(model.kernel_(X))
    to_features = vectors[:, values > 1e-9] / np.sqrt(values[values > 1e-9])
    peer = LogisticRegression(C=1 / (2 * model.lam_), solver="newton-cholesky", tol=1e-10)
    peer.fit(model.kernel_(X) @ to_features, y)
    expected = peer.predict_proba(model.kernel_(X_new, X) @ to_features)
    assert_allclose(model.predict_proba(X_new), expected, atol=1e-5)
    assert model.duality_gap_ <= 1e-8 and model.n_landmarks_ is None


@pytest.mark.filterwarnings("ignore:The best lam")
def test_any_estimator_takes_the_kernel(model):
    again = clone(KernelLogisticRegression(model.lam_, model.kernel_)).fit(X, y)
    assert_allclose(again.predict_proba(X_new), model.predict_proba(X_new), atol=1e-6)
    for kind in (SoftMarginSVM, PlattSVM, KernelLogisticRegressionCV):
        assert kind(kernel=model.kernel_).fit(X, y).score(X_new, y_new) > 0.75


def test_order_units_and_names_of_levels_change_nothing(model):
    def changed(frame):
        frame = frame.assign(step=frame.step * 3.7e-12, wave=frame.wave * 1.8 + 32)
        return frame.replace({"red": "zinnober"}).iloc[:, ::-1]

    order = np.random.default_rng(0).permutation(len(X))
    other = AutoKernelClassifier().fit(changed(X).iloc[order], y[order])
    assert_allclose(other.predict_proba(changed(X_new)), model.predict_proba(X_new), atol=1e-6)
    assert_allclose(other.feature_importances_[::-1], model.feature_importances_, atol=1e-6)


def test_a_weight_counts_rows_and_a_common_factor_changes_nothing(model):
    weight = np.arange(len(X)) % 3
    weighted = AutoKernelClassifier().fit(X, y, weight)
    repeated = AutoKernelClassifier().fit(X.loc[X.index.repeat(weight)], y.repeat(weight))
    assert_allclose(weighted.predict_proba(X[1::3]), repeated.predict_proba(X[1::3]), atol=1e-6)
    scaled = AutoKernelClassifier().fit(X, y, np.full(len(X), 1024))
    assert_allclose(scaled.predict_proba(X_new), model.predict_proba(X_new), atol=1e-6)


def test_survey_weights_are_not_taken_for_certainty(model):
    weight = np.random.default_rng(0).uniform(500, 5000, len(X))
    found = AutoKernelClassifier().fit(X, y, weight).predict_proba(X_new)
    assert log_loss(y_new, found) < log_loss(y_new, model.predict_proba(X_new)) + 0.03


@pytest.mark.parametrize("rates", [(0.1, 0.5, 0.8), (0, 1, 1)])
def test_equal_rows_of_a_coarse_table_all_count(rates):
    labels = (np.arange(200) / 200 < np.array(rates)[:, None]).ravel()
    fitted = AutoKernelClassifier().fit(np.repeat([["a"], ["b"], ["c"]], 200, axis=0), labels)
    assert_allclose(fitted.predict_proba([["a"], ["b"], ["c"]])[:, 1], rates, atol=0.02)


def test_a_fit_repeats_and_a_pickle_predicts_alike(model):
    expected = model.predict_proba(X_new)
    assert_array_equal(clone(model).fit(X, y).predict_proba(X_new), expected)
    restored = pickle.loads(pickle.dumps(model))
    assert_array_equal(restored.predict_proba(X_new), expected)
    assert restored.kernel_ == model.kernel_


@pytest.mark.parametrize("n_classes", [4, 14])
def test_many_classes_and_one_of_a_single_row(n_classes):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1400, 3))
    eta = softmax(2 * points[:, :2] @ rng.normal(size=(2, n_classes)), axis=1)
    labels = (rng.random((1400, 1)) > eta.cumsum(axis=1)).sum(axis=1)
    labels[0] = n_classes
    fitted = AutoKernelClassifier().fit(points[:400], labels[:400])
    chosen = fitted.predict_proba(points[400:])[:, :-1]
    assert np.abs(chosen - eta[400:, fitted.classes_[:-1]]).sum(axis=1).mean() < 0.25


@pytest.fixture
def clear_labels(monkeypatch):
    """Then λ is raised threefold."""
    monkeypatch.setattr(ascent, "_signal", lambda blocks: 1.0)


@pytest.mark.parametrize("cv", [3, TimeSeriesSplit(3)])
def test_folds_choose_lambda(cv, monkeypatch, clear_labels):
    """It is three times the λ of least loss on the folds, which plain fits find here."""
    folds, score_path = {}, penalty.score_path

    def recorded(data, fold, *rest):
        folds[id(fold)] = fold.train > 0, fold.test > 0
        return score_path(data, fold, *rest)

    monkeypatch.setattr(penalty, "score_path", recorded)
    fitted = AutoKernelClassifier(cv).fit(X, y)
    assert len(folds) == 3
    if cv != 3:
        for (train, test), given in zip(folds.values(), cv.split(X)):
            assert_array_equal(np.r_[train.nonzero()[0], test.nonzero()[0]], np.concatenate(given))
    K = fitted.kernel_(X)

    def loss(lam, train, test):
        fit = KernelLogisticRegression(lam, "precomputed").fit(K[train][:, train], y[train])
        return log_loss(y[test], fit.predict_proba(K[test][:, train]), normalize=False)

    lams = np.geomspace(0.005, 5, 40)
    best = lams[np.argmin([sum(loss(lam, *fold) for fold in folds.values()) for lam in lams])]
    assert fitted.lam_ == pytest.approx(3 * best, rel=0.2)


def test_leave_one_out_chooses_lambda(clear_labels):
    """KernelLogisticRegressionCV has a leave-one-out of its own."""
    model = AutoKernelClassifier().fit(X, y)
    tuned = KernelLogisticRegressionCV(np.geomspace(0.005, 5, 40), kernel=model.kernel_).fit(X, y)
    assert model.lam_ == pytest.approx(3 * tuned.lam_, rel=0.2)


@pytest.mark.parametrize("cv", [None, 4, GroupKFold(4)])
@pytest.mark.filterwarnings("ignore:Column")
def test_groups_keep_it_from_memorizing_them(cv):
    """A group's place says nothing of its label. The groups overlap too much to be found."""
    rng = np.random.default_rng(0)
    groups = rng.permutation(300) % 30
    points = rng.normal(size=(30, 4))[groups] + 0.5 * rng.normal(size=(300, 4))
    new = rng.normal(size=(500, 4))

    def loss_on_new_groups(fitted):  # whose labels are coin flips
        return -fitted.predict_log_proba(new).mean()

    assert loss_on_new_groups(AutoKernelClassifier().fit(points, groups % 2)) > 0.85
    careful = AutoKernelClassifier(cv).fit(points, groups % 2, groups=groups)
    assert loss_on_new_groups(careful) < np.log(2) + 0.02


@pytest.mark.filterwarnings("ignore:Column")
def test_a_gain_within_chance_is_given_up():
    losses = []
    for seed in range(15, 55):
        noise = np.random.default_rng(seed).normal(size=(500, 10))
        fitted = AutoKernelClassifier().fit(noise[:20], np.arange(20) % 2)
        losses.append(-fitted.predict_log_proba(noise[20:]).mean())
    assert np.mean(losses) < np.log(2) + 0.01


def test_a_small_memory_limit_means_a_sample_and_regions(capsys):
    fitted = AutoKernelClassifier(memory_limit=4, verbose=True).fit(X_new, y_new)
    assert len(fitted.support_) <= fitted.n_landmarks_ < 200 and fitted.n_regions_ > 1
    assert np.abs(fitted.predict_proba(X_new)[:, 1] - eta_new).mean() < 0.07
    assert "100%" in capsys.readouterr().err


def test_an_interrupted_fit_leaves_the_model_as_it_was(model, monkeypatch):
    def interrupt(*arguments, **keywords):
        raise KeyboardInterrupt

    kept = pickle.loads(pickle.dumps(model))
    monkeypatch.setattr("svmlib._fitting.learning.ascent.evidence", interrupt)
    with pytest.raises(KeyboardInterrupt):
        kept.fit(X[["wave"]], y)
    assert_array_equal(kept.predict_proba(X_new), model.predict_proba(X_new))


def test_scores_are_least_sure_where_rows_are_few(model):
    mean = model.latent_mean_and_variance(X_new)[0]
    assert_allclose(mean, model.decision_function(X_new))
    few = AutoKernelClassifier().fit(X[X.wave < 1], y[X.wave < 1])
    variance = few.latent_mean_and_variance(X_new)[1]
    assert variance[X_new.wave > 1].mean() > variance[X_new.wave.between(-2, 0)].mean() > 0
    assert model.log_marginal_likelihood() > -len(y) * np.log(2)


def test_skops_stores_it(model):
    data = skops.io.dumps(model)
    trusted = skops.io.get_untrusted_types(data=data)
    assert all(name.startswith("svmlib.") for name in trusted)
    assert [name for name in trusted if "._" in name] == []
    restored = skops.io.loads(data, trusted=trusted)
    assert_array_equal(restored.predict_proba(X_new), model.predict_proba(X_new))
