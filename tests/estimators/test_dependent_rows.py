"""Default probabilities hold on new rows, however the training rows depend on each other."""

import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, StratifiedKFold

from benchmarks.tables import generated as tables
from svmlib import AutoKernelClassifier, KernelLogisticRegressionCV, PlattSVM, kernels
from svmlib.export import onnx_inputs, to_onnx

pytestmark = pytest.mark.filterwarnings("error", "ignore:The best lam", "ignore:The held-out sc")

MODELS = {
    "platt": partial(PlattSVM, C=10),
    "cv": KernelLogisticRegressionCV,
    "auto": AutoKernelClassifier,
}
each_model = pytest.mark.parametrize("name", MODELS)
X, y = tables.independent(300, seed=0)
X_new, y_new = tables.independent(3000, seed=1)


def loss_of(model, rows=X_new):
    return log_loss(y_new, model.predict_proba(rows))


@cache
def plain(name):
    return MODELS[name]().fit(X, y)


@each_model
@pytest.mark.parametrize(("noise", "found"), [(0, "copies"), (0.03, "near-copies")])
def test_three_copies_of_each_row_are_worth_one(name, noise, found):
    model = MODELS[name]().fit(*tables.copied(X, y, noise))
    assert model.held_out_by_ == found
    assert loss_of(model) < 1.05 * loss_of(plain(name))


@each_model
@pytest.mark.parametrize(
    ("make", "found"),
    [
        (partial(tables.subjects, shuffled=False), "time"),
        (tables.subjects, "neighbours"),
        (partial(tables.subjects, spread=1, with_age=True), "subjects"),
        (tables.days, "time"),
    ],
    ids=["adjacent", "shuffled", "marked", "days"],
)
def test_new_subjects_and_later_days_are_not_worse_than_a_coin(name, make, found):
    model, (rows, labels) = MODELS[name]().fit(*make(500, seed=0)), make(4000, seed=1)
    assert model.held_out_by_ == found
    assert log_loss(labels, model.predict_proba(rows)) < 1.05 * np.log(2)


@each_model
@pytest.mark.parametrize("way", ["weights", "copies", "interpolation"])
def test_a_balanced_rare_class(name, way):
    rare, (rows, labels) = tables.independent(500, 0, -3.5), tables.independent(6000, 1, -3.5)
    model = MODELS[name]().fit(*tables.balanced(*rare, way))
    assert model.held_out_by_ == {"weights": "rows"}.get(way, way)
    weight = tables.balanced(rows, labels, "weights")[2]
    assert log_loss(labels, model.predict_proba(rows), sample_weight=weight) < 0.69


@pytest.mark.parametrize("name", ["cv", "auto"])
@pytest.mark.parametrize("unit", [1 / 300, 5000])
def test_the_scale_of_the_weights_changes_nothing(name, unit):
    model = MODELS[name]().fit(X, y, np.full(300, unit))
    assert_allclose(model.predict_proba(X_new), plain(name).predict_proba(X_new), atol=1e-4)


def test_the_smoothed_targets_count_observations_and_not_weights():
    model = PlattSVM(kernel="linear").fit([[-2], [-2.001], [2], [2.001]], [0, 0, 1, 1], 5000)
    assert_allclose(model.predict_proba([[-2], [2]])[:, 1], [1 / 4, 3 / 4], atol=1e-3)


@pytest.mark.parametrize("name", ["cv", "auto"])
@pytest.mark.parametrize("unit", [1, 1e-3])
def test_a_table_of_counts_gives_its_rates(name, unit):
    """No point says anything about another, so each must be believed on its own counts."""
    points, rates = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], 2, axis=0), [0.1, 0.8, 0.7, 0.01]
    counts = np.ravel([(200 - 200 * rate, 200 * rate) for rate in rates])
    model = MODELS[name]().fit(points, [0, 1] * 4, unit * counts)
    assert model.held_out_by_ == "counts"
    assert_allclose(model.predict_proba(points[::2])[:, 1], rates, atol=0.05)


@each_model
def test_a_row_number_that_follows_the_label_is_ignored(name):
    order = np.argsort(y)
    numbered = pd.DataFrame(X[order], columns=list("abcdef")).assign(id=np.arange(300))
    new = pd.DataFrame(X_new, columns=list("abcdef")).assign(id=300 + np.arange(3000))
    with pytest.warns(UserWarning, match="'id' is ignored"):
        model = MODELS[name]().fit(numbered, y[order])
    assert model.held_out_by_ == "numbering"
    assert_allclose(model.predict_proba(new), plain(name).predict_proba(X_new), atol=0.005)
    assert onnx_inputs(to_onnx(model, new), new)  # it compares the graph with the model
    assert (
        MODELS[name](cv=StratifiedKFold()).fit(numbered, y[order]).score(numbered, y[order]) > 0.9
    )


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_linear_model_gives_a_row_number_no_weight(container):
    order = np.argsort(y)
    numbered = np.column_stack([np.zeros(300), 1000 + np.arange(300), X[order]])
    with pytest.warns(UserWarning, match="Column 1 is ignored"):
        model = PlattSVM(kernel="linear").fit(container(numbered), y[order])
    assert model.coef_[0, 1] == 0 < model.coef_[0, 2]


@pytest.mark.parametrize(
    "make",
    [
        *MODELS.values(),
        partial(KernelLogisticRegressionCV, n_landmarks=30),
        partial(AutoKernelClassifier, memory_limit=0.3),
    ],
    ids=[*MODELS, "cv with landmarks", "auto with regions"],
)
def test_independent_rows_give_one_model_in_any_order(make):
    expected = make().fit(X, y).predict_proba(X_new)
    for order in np.random.default_rng(0).permutation(300), np.argsort(X[:, 0]), np.argsort(y):
        model = make().fit(X[order], y[order])
        assert model.held_out_by_ == "rows"
        assert_allclose(model.predict_proba(X_new), expected, atol=1e-4)


def test_a_kernel_matrix_shows_copies_too():
    rows, labels = tables.copied(X, y, 0)
    model = PlattSVM(C=10, kernel="precomputed").fit(kernels.rbf(rows, gamma=1 / 6), labels)
    assert model.held_out_by_ == "copies"
    assert loss_of(model, kernels.rbf(X_new, rows, gamma=1 / 6)) < 1.05 * loss_of(plain("platt"))


@pytest.mark.parametrize("n_rows", [20, 100])
def test_noise_is_not_taken_for_a_pattern(n_rows):
    for seed in range(15):
        rows = np.random.default_rng(seed).normal(size=(n_rows + 1000, 10))
        model = AutoKernelClassifier().fit(rows[:n_rows], np.arange(n_rows) % 2)
        with warnings.catch_warnings(action="ignore"):  # of rows beyond the training range
            assert -model.predict_log_proba(rows[n_rows:]).mean() < 0.8


@pytest.mark.parametrize("given", ["groups", "cv"])
def test_the_users_groups_guide_the_learning_of_the_kernel(given):
    """Each group has a value of its own in the last column. Too few groups to be found."""
    rng = np.random.default_rng(0)
    groups = rng.integers(12, size=400)
    rows = np.column_stack([rng.normal(size=(400, 2)), rng.normal(size=12)[groups]])
    labels = rng.random(400) < expit(1.5 * rows[:, 0] + 3 * rng.permutation([-1, 1] * 6)[groups])
    assert AutoKernelClassifier().fit(rows, labels).feature_importances_[2] > 0.7

    cv = list(GroupKFold(4).split(rows, labels, groups)) if given == "cv" else None
    model = AutoKernelClassifier(cv).fit(rows, labels, groups=None if cv else groups)
    assert model.held_out_by_ == given
    assert model.feature_importances_[2] < 0.5


def test_groups_that_cut_across_copies_do_not_bring_the_leak_back():
    model = PlattSVM(C=10).fit(*tables.copied(X, y, 0), groups=np.arange(900) % 30)
    assert loss_of(model) < 1.05 * loss_of(plain("platt"))


def test_class_weights_leave_platts_probabilities_true():
    rows, labels = tables.independent(600, 0, -2.8)
    found = PlattSVM(class_weight="balanced").fit(rows, labels).predict_proba(X_new)
    assert found[:, 1].mean() == pytest.approx(labels.mean(), abs=0.02)
