"""Platt's steps, against the same steps taken with scikit-learn's SVC."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.svm import SVC

from svmlib import PlattSVM, datasets


def test_the_sigmoid_is_fitted_to_weighted_held_out_scores():
    X, y, _ = datasets.make_moons(80)
    weight = np.random.default_rng(0).uniform(0.2, 1.8, len(y))
    folds, scores = list(KFold(4, shuffle=True, random_state=0).split(X)), np.empty(len(y))
    for train, test in folds:
        peer = SVC(C=3, gamma=2, tol=1e-9).fit(X[train], y[train], weight[train])
        scores[test] = peer.decision_function(X[test])
    n_positive, n_negative = (y > 0).sum(), (y < 0).sum()  # these weights are not counts of rows
    targets = np.where(y > 0, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    shares = np.r_[weight * targets, weight * (1 - targets)]
    sigmoid = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    sigmoid.fit(np.tile(scores, 2)[:, None], np.repeat([1, 0], len(y)), shares)
    model = PlattSVM(3, gamma=2, cv=folds).fit(X, y, weight)
    assert_allclose([model.A_, model.B_], [sigmoid.coef_[0], sigmoid.intercept_], atol=1e-3)


def test_held_out_scores_that_point_the_wrong_way_give_a_constant():
    X, y = np.arange(12.0)[:, None], np.arange(12) % 2  # each row's neighbours have the other label
    folds = [(np.delete(np.arange(12), n), [n]) for n in range(12)]
    with pytest.warns(UserWarning, match="no evidence"):
        model = PlattSVM(10, gamma=1, cv=folds).fit(X, y)
    assert model.A_[0] == 0
    assert_allclose(model.predict_proba(X), 0.5)


@pytest.mark.filterwarnings("ignore:The held-out scores carry no evidence")
def test_a_fold_that_stops_short_is_reported():
    X, y, _ = datasets.make_moons(2000)
    with pytest.warns(ConvergenceWarning) as caught:
        PlattSVM(max_iter=1).fit(X, y)
    assert any(str(warning.message).startswith("A fold") for warning in caught)
