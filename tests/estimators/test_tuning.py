"""KernelLogisticRegressionCV against real refits."""

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, LeaveOneOut, StratifiedKFold, cross_val_predict

from svmlib import KernelLogisticRegression, KernelLogisticRegressionCV, datasets

X, y, _ = datasets.make_moons(100)
LAMS, GAMMAS = [3.0, 0.03, 1e-5], [0.01, 1.0, 100.0]


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(("lam", "kernel"), [(1, "rbf"), (0.03, "rbf"), (0.1, "linear")])
def test_approximate_leave_one_out_is_close_to_refitting(lam, kernel, fit_intercept):
    options = {"kernel": kernel, "gamma": 1.0, "fit_intercept": fit_intercept}
    plain = KernelLogisticRegression(lam, **options)
    refitted = log_loss(y, cross_val_predict(plain, X, y, cv=LeaveOneOut(), method="predict_proba"))
    optimism = refitted - log_loss(y, plain.fit(X, y).predict_proba(X))
    model = KernelLogisticRegressionCV([lam], **options).fit(X, y)
    assert model.n_folds_ == 0
    assert model.scores_[0, 0] == pytest.approx(refitted, abs=0.1 * optimism)


def test_given_folds_equal_a_grid_search():
    folds, grid = StratifiedKFold(4), {"gamma": GAMMAS, "lam": LAMS}
    search = GridSearchCV(KernelLogisticRegression(), grid, scoring="neg_log_loss", cv=folds)
    search.fit(X, y)
    model = KernelLogisticRegressionCV(LAMS, GAMMAS, cv=folds).fit(X, y)
    assert_allclose(model.scores_.ravel(), -search.cv_results_["mean_test_score"], rtol=1e-4)
    assert {"gamma": model.gamma_, "lam": model.lam_} == search.best_params_
    assert_allclose(model.predict_proba(X), search.predict_proba(X))


def test_it_moves_to_folds_where_leave_one_out_does_not_serve():
    expected = KernelLogisticRegressionCV([0.1], cv=5).fit(X, y).scores_
    cramped = KernelLogisticRegressionCV([0.1], memory_limit=0.1).fit(X, y)
    assert_allclose(cramped.scores_, expected, rtol=1e-4)
    assert KernelLogisticRegressionCV([0.1], n_landmarks=10).fit(X, y).n_folds_ == 5
    assert KernelLogisticRegressionCV([0.1]).fit(*load_iris(return_X_y=True)).n_folds_ == 5


@pytest.mark.parametrize(
    ("grid", "advice"),
    [
        ({"lams": [10, 100]}, "smaller values in lams"),
        ({"lams": [0.1], "gammas": [1e-3, 1e-2]}, "larger values in gammas"),
    ],
)
def test_it_warns_at_the_edge_of_the_grid(grid, advice):
    with pytest.warns(UserWarning, match=advice):
        KernelLogisticRegressionCV(**grid).fit(X, y)


def test_a_class_of_one_row_is_named():
    with pytest.warns(UserWarning, match="Class 7 has one row"):
        KernelLogisticRegressionCV([0.1]).fit(X, np.r_[7, y[1:]])


@pytest.mark.filterwarnings("ignore")
def test_a_dask_cluster_gives_the_result_of_one_process():
    from distributed import Client, LocalCluster, get_task_stream

    alone = KernelLogisticRegressionCV(LAMS, GAMMAS, cv=3).fit(X, y)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, processes=True, **options) as cluster,
        Client(cluster) as client,
        parallel_config("dask"),
        get_task_stream(client) as stream,
    ):
        shared = KernelLogisticRegressionCV(LAMS, GAMMAS, cv=3, n_jobs=-1).fit(X, y)
    assert len({task["worker"] for task in stream.data}) == 2
    assert_allclose(shared.scores_, alone.scores_, rtol=1e-12)
    assert_allclose(shared.predict_proba(X), alone.predict_proba(X), rtol=1e-12)


def test_a_folds_loss_is_weighted():
    weight, (train, test) = 1.0 + np.arange(100) % 4, np.split(np.arange(100), [60])
    plain = KernelLogisticRegression(0.1, gamma=1).fit(X[train], y[train], weight[train])
    expected = log_loss(y[test], plain.predict_proba(X[test]), sample_weight=weight[test])
    model = KernelLogisticRegressionCV([0.1], cv=[(train, test)], gamma=1).fit(X, y, weight)
    assert model.scores_[0, 0] == pytest.approx(expected, rel=1e-3)


def test_leave_one_out_takes_a_rows_copies_with_it():
    once = KernelLogisticRegressionCV([0.05], gamma=10).fit(X, y)
    twice = KernelLogisticRegressionCV([0.1], gamma=10).fit(np.r_[X, X], np.r_[y, y])
    assert twice.n_folds_ == 0
    assert_allclose(twice.scores_, once.scores_, rtol=1e-3)
