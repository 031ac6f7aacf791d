"""Answers and certificates against scikit-learn's solvers and against recomputation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, xlogy
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris, make_classification
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from svmlib import KernelLogisticRegression, PlattSVM, SoftMarginSVM, datasets, kernels
from svmlib.solvers.klr.newton import DenseNewton
from svmlib.solvers.klr.newton_cg import NewtonCG
from svmlib.solvers.klr.primal import PrimalNewton
from svmlib.solvers.svm import small_pairs
from svmlib.solvers.svm.interior_point import DenseQP
from svmlib.solvers.svm.smo import WholeSMO
from svmlib.solvers.svm.working_set import WorkingSetSMO

ON_FEW_ROWS = {"qp": DenseQP, "smo": WholeSMO, "newton": DenseNewton, "cg": NewtonCG}


@pytest.fixture
def ran(monkeypatch):
    """The solvers that have run. A comparison says nothing about a solver that did not."""
    seen = set()
    for solver in (*ON_FEW_ROWS.values(), WorkingSetSMO, PrimalNewton):

        def solve(self, *args, original=solver.solve, **kwargs):
            seen.add(type(self))
            return original(self, *args, **kwargs)

        monkeypatch.setattr(solver, "solve", solve)
    pair = small_pairs.solve_pair
    monkeypatch.setattr(small_pairs, "solve_pair", lambda *args: seen.add("pairs") or pair(*args))
    return seen


def problem(n, n_classes=2, n_features=6):
    return make_classification(
        n, n_features, n_informative=4, n_classes=n_classes, flip_y=0.05, random_state=0
    )


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_svm_has_the_attributes_and_scores_of_svc(svm, kernel, n_classes, ran):
    X, y = problem(160, n_classes)
    options = {"kernel": kernel, "C": 2, "coef0": 1, "tol": 1e-8, "class_weight": "balanced"}
    ours, peer = svm(**options).fit(X, y), SVC(**options).fit(X, y)
    assert ran == {"pairs" if (ours.solver, n_classes) == ("smo", 4) else ON_FEW_ROWS[ours.solver]}
    assert_array_equal(ours.support_, peer.support_)
    assert_array_equal(ours.n_support_, peer.n_support_)
    for name in ["dual_coef_", "intercept_", "support_vectors_"] + ["coef_"] * (kernel == "linear"):
        assert_allclose(getattr(ours, name), getattr(peer, name), atol=2e-3)
    assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=2e-3)


@pytest.mark.parametrize(
    ("n", "C", "kernel", "memory_limit"),
    [
        (4200, 1, "rbf", 3000),  # single precision
        (4200, 1, "rbf", 1),  # rows evicted
        (4200, 1000, "rbf", 3000),  # single precision given up
        (2000, 1000, "linear", 3000),  # thin factor
        (2000, 1, "rbf", 0.001),  # no row stored
    ],
)
def test_the_svm_certificate_survives_recomputation(n, C, kernel, memory_limit, ran):
    X, y = problem(n)
    model = SoftMarginSVM(C, kernel, gamma=0.3, memory_limit=memory_limit).fit(X, y)
    assert ran == {WorkingSetSMO}
    beta, vectors = model.dual_coef_[0], X[model.support_]
    K = X @ vectors.T if kernel == "linear" else rbf_kernel(X, vectors, gamma=0.3)
    norm = beta @ K[model.support_] @ beta
    margins = (2 * y - 1) * (K @ beta + model.intercept_)
    primal = norm / 2 + C * np.maximum(1 - margins, 0).sum()
    gap = 1 - (np.abs(beta).sum() - norm / 2) / primal
    assert np.abs(beta).max() <= C and abs(beta.sum()) < 1e-9 * C
    assert_array_equal(beta > 0, y[model.support_] == 1)
    assert model.objective_ == pytest.approx(primal, rel=1e-5)
    assert model.duality_gap_ == pytest.approx(gap, abs=1e-5)
    assert gap < model.tol


@pytest.mark.parametrize(
    ("n", "lam", "memory_limit"), [(100, 0.5, 3000), (5200, 5e-4, 3000), (1100, 0.05, 5)]
)
def test_the_klr_certificate_survives_recomputation(n, lam, memory_limit, ran):
    X, y = problem(n)
    model = KernelLogisticRegression(lam, gamma=0.3, memory_limit=memory_limit).fit(X, y)
    assert ran == {DenseNewton if n == 100 else NewtonCG}
    K, beta, sign = rbf_kernel(X, gamma=0.3), model.dual_coef_[0], 2 * y - 1
    margins = sign * (K @ beta + model.intercept_)
    primal = (lam * beta @ K @ beta + np.logaddexp(0, -margins).sum()) / n
    q = expit(-margins)
    pull = sign * q / (2 * lam)
    dual = -(lam * pull @ K @ pull + np.sum(xlogy(q, q) + xlogy(1 - q, 1 - q))) / n
    assert abs(pull.sum()) < 1e-9 * np.abs(pull).sum()
    assert model.objective_ == pytest.approx(primal, rel=1e-10)
    assert model.duality_gap_ == pytest.approx(1 - dual / primal, abs=1e-9)
    assert model.duality_gap_ <= model.tol


def test_platt_equals_scikit_learns_calibration(platt, ran):
    X, y = problem(200)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    peer = CalibratedClassifierCV(SVC(gamma=0.2, tol=1e-8), cv=folds, ensemble=False).fit(X, y)
    ours = platt(kernel="rbf", gamma=0.2, tol=1e-8, cv=folds).fit(X, y)
    assert ran == {ON_FEW_ROWS[ours.solver]}
    assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=1e-4)


def test_warm_folds_leak_no_label():
    """On pure noise, training scores are perfect. Any leak would show as a large slope."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1700, 8)), rng.integers(2, size=1700)
    y[X[:, 0] > 1] = 1
    folds = StratifiedKFold(3)
    peer = CalibratedClassifierCV(SVC(C=10, gamma=1), cv=folds, ensemble=False).fit(X, y)
    ours = PlattSVM(C=10, gamma=1, cv=folds).fit(X, y)
    assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=2e-3)


def test_coupling_beats_one_against_the_rest_calibration():
    X, y = problem(1500, n_classes=4)
    ours = PlattSVM().fit(X[:700], y[:700]).predict_proba(X[700:])
    peer = CalibratedClassifierCV(SVC(), ensemble=False).fit(X[:700], y[:700])
    assert log_loss(y[700:], ours) < log_loss(y[700:], peer.predict_proba(X[700:]))


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(("solver", "n"), [("newton", 80), ("cg", 300)])
def test_klr_equals_logistic_regression_on_an_exact_map(solver, n, n_classes, fit_intercept, ran):
    X, y = problem(n, n_classes)
    Z = Nystroem(gamma=0.3, n_components=n, random_state=0).fit_transform(X)
    peer = LogisticRegression(C=5, fit_intercept=fit_intercept, solver="newton-cg", tol=1e-10)
    ours = KernelLogisticRegression(0.1, gamma=0.3, solver=solver, fit_intercept=fit_intercept)
    assert_allclose(ours.fit(X, y).predict_proba(X), peer.fit(Z, y).predict_proba(Z), atol=1e-4)
    assert ran == {ON_FEW_ROWS[solver]}


def test_linear_klr_on_unscaled_columns_equals_logistic_regression(ran):
    for X, y in (datasets.load_breast_cancer(), load_iris(return_X_y=True)):
        peer = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(X, y)
        ours = KernelLogisticRegression(kernel="linear").fit(X, y)
        assert_allclose(ours.coef_, peer.coef_, atol=1e-6)
        assert_allclose(ours.intercept_, peer.intercept_, atol=1e-5)
    assert ran == {PrimalNewton}


def test_klr_without_a_bias_is_the_mode_of_a_gaussian_process():
    X, y = problem(120)
    peer = GaussianProcessClassifier(2.0 * RBF(1.0), optimizer=None).fit(X, y)
    ours = KernelLogisticRegression(0.25, gamma=0.5, fit_intercept=False).fit(X, y)
    assert_allclose(ours.decision_function(X), peer.latent_mean_and_variance(X)[0], atol=1e-5)


@pytest.mark.parametrize(("n_classes", "count"), [(2, 40), (3, 40), (8, 200)])
@pytest.mark.parametrize("memory_limit", [7, 3000])
def test_landmarks_solve_the_restricted_problem(n_classes, count, memory_limit):
    X, y = problem(700, n_classes)
    ours = KernelLogisticRegression(0.1, gamma=0.2, n_landmarks=count, memory_limit=memory_limit)
    ours.fit(X, y)
    Z = Nystroem(gamma=0.2, n_components=count).fit(X[ours.support_]).transform(X)
    peer = LogisticRegression(C=5, solver="newton-cg", tol=1e-10).fit(Z, y)
    assert ours.dual_coef_.shape[1] == count
    assert_allclose(ours.predict_proba(X), peer.predict_proba(Z), atol=1e-3)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_landmarks_that_span_everything_give_the_exact_model(kernel):
    X, y, _ = datasets.make_moons(400)
    X = np.round(X)  # a few distinct rows, so most landmarks are repeats
    exact = KernelLogisticRegression(kernel=kernel).fit(X, y)
    restricted = KernelLogisticRegression(kernel=kernel, n_landmarks=100).fit(X, y)
    assert kernel == "linear" or len(restricted.support_) < 30
    assert_allclose(restricted.predict_proba(X), exact.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_precomputed_and_callable_kernels_equal_the_named_one(on_fixed_folds, n_classes):
    make = on_fixed_folds
    X, y = problem(90, n_classes)
    train, test = scale(X)[:60], scale(X)[60:]
    expected = make(kernel="laplacian", gamma=1).fit(train, y[:60]).decision_function(test)
    model = make(kernel=kernels.laplacian).fit(train, y[:60])
    assert_allclose(model.decision_function(test), expected, atol=1e-6)
    model = make(kernel="precomputed").fit(kernels.laplacian(train), y[:60])
    assert_allclose(model.decision_function(kernels.laplacian(test, train)), expected, atol=1e-6)
