"""Approximate leave-one-out against real refits, down to a λ at which one Newton step fails."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer, make_classification, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from svmlib import KernelLogisticRegression, KernelLogisticRegressionCV, kernels
from svmlib.solvers.klr import leave_one_out
from svmlib.solvers.klr.leave_one_out import LeaveOneOut
from svmlib.solvers.klr.likelihood import LogLoss

pytestmark = pytest.mark.filterwarnings("ignore:The best lam", "ignore:Line search of Newton")


def moons(seed):
    return *make_moons(60, noise=0.2, random_state=seed), kernels.Gaussian(1.0)


def flipped(seed):
    X, y = make_classification(60, 5, n_informative=3, class_sep=2, flip_y=0.03, random_state=seed)
    return scale(X), y, kernels.Gaussian(0.2)


def cancer(seed):
    X, y = load_breast_cancer(return_X_y=True)
    return scale(X)[seed::9, :8], y[seed::9], kernels.Linear()


def refitted_loss(X, y, kernel, lam, weight):
    """By scikit-learn, on features whose inner products are the kernel."""
    values, vectors = np.linalg.eigh(kernel(X))
    Z = (vectors * np.sqrt(np.abs(values)))[:, values > 1e-12]
    peer = LogisticRegression(C=0.5 / lam, solver="newton-cholesky", tol=1e-12, warm_start=True)
    scores = [
        peer.fit(Z, y, weight * (np.arange(len(y)) != n)).decision_function(Z[[n]])[0]
        for n in range(len(y))
    ]
    return np.average(np.logaddexp(0, (1 - 2 * y) * scores), weights=weight)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("problem", [moons, flipped, cancer])
def test_the_loss_is_that_of_refits_at_every_lambda(problem, seed, monkeypatch):
    X, y, kernel = problem(seed)
    lams, weight = [0.3, 1e-3, 1e-6], 1 + np.arange(len(y)) % (seed + 1)
    expected = [refitted_loss(X, y, kernel, lam, weight) for lam in lams]
    for most_rows in (600, 0):
        monkeypatch.setattr(leave_one_out, "_MOST_ROWS_AT_FULL_RANK", most_rows)
        model = KernelLogisticRegressionCV(lams, kernel=kernel).fit(X, y, weight)
        assert model.n_folds_ == 0
        assert_allclose(model.scores_[0], expected, rtol=0.03, atol=0.002)


def test_a_sample_of_refits_stands_for_all(monkeypatch):
    X, y = make_classification(400, 8, n_informative=6, flip_y=0.1, random_state=0)
    search, found = KernelLogisticRegressionCV([1e-4]), {}
    for most in (1000, 40):
        monkeypatch.setattr(leave_one_out, "_MOST_REFITS", most)
        found[most] = search.fit(X, y).scores_[0, 0]
    monkeypatch.setattr(leave_one_out, "_SAFE_MOVE", np.inf)
    one_step = search.fit(X, y).scores_[0, 0]
    assert abs(found[40] - found[1000]) < abs(one_step - found[1000]) / 2


def test_each_half_of_the_refits_counts_twice(monkeypatch):
    X, y, kernel = flipped(0)
    search, sample = KernelLogisticRegressionCV([1e-4], kernel=kernel), leave_one_out._sample
    whole, halves = search.fit(X, y).scores_[0, 0], []
    for half in (slice(0, None, 2), slice(1, None, 2)):

        def halved(*arguments, half=half):
            rows, chance = sample(*arguments)
            return rows[half], chance[half] / 2

        monkeypatch.setattr(leave_one_out, "_sample", halved)
        halves.append(search.fit(X, y).scores_[0, 0])
    assert np.mean(halves) == pytest.approx(whole, rel=1e-6)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_the_held_out_variance_gives_one_newton_step_without_the_row(fit_intercept):
    X, y = make_moons(50, noise=0.3, random_state=0)
    model = KernelLogisticRegression(0.1, "linear", fit_intercept=fit_intercept).fit(X, y)
    scores, loss = model.decision_function(X), LogLoss(y, 2, np.full(50, 5.0))
    residual, W = loss.residual(scores[:, None])[:, 0], loss.curvature(scores[:, None]).diagonal
    Z = np.c_[X, np.ones((50, int(fit_intercept)))]
    hessian = np.diag([1, 1, 0][: Z.shape[1]]) + Z.T @ (W * Z)
    steps = [z @ np.linalg.solve(hessian - w * np.outer(z, z), z) for z, w in zip(Z, W)]
    each_row = LeaveOneOut(kernels.Linear().gram(X, X), fit_intercept, 5.0)
    held_out = each_row.covariance(W[:, 0]).held_out
    assert_allclose(residual * held_out, residual * steps, atol=1e-8)


@pytest.mark.parametrize("lams", [[10, 0.1, 1e-3], [1e-6]], ids=["single", "double"])
def test_a_low_rank_factor_gives_the_loss_of_the_complete_one(lams, monkeypatch):
    X, y = make_classification(800, 4, flip_y=0.1, random_state=0)
    low_rank = KernelLogisticRegressionCV(lams).fit(X, y).scores_
    monkeypatch.setattr(leave_one_out, "_MOST_ROWS_AT_FULL_RANK", 800)
    assert_allclose(low_rank, KernelLogisticRegressionCV(lams).fit(X, y).scores_, rtol=0.01)


def test_the_factor_grows_only_as_far_as_the_curvature_asks():
    X = np.random.default_rng(0).normal(size=(1200, 4))
    each_row, ranks = LeaveOneOut(kernels.Gaussian(0.3).gram(X, X), True, 400), []
    for W in (0.01, 1, 100):
        each_row.covariance(np.full(1200, W))
        ranks.append(each_row.factor.rank)
    assert ranks[0] < ranks[1] < ranks[2] < 800
