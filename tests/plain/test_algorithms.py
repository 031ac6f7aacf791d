"""The plain algorithms agree with other libraries, and the estimators agree with them."""

from itertools import islice, pairwise

import numpy as np
import pytest
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

import svmlib
from svmlib import plain

seeds = pytest.mark.parametrize("seed", range(6))


def problem(seed, n=None):
    """Unequal classes that overlap, some copied rows, and a gamma and a C."""
    rng = np.random.default_rng(seed)
    n = n or rng.integers(30, 120)
    X = rng.normal(size=(n, rng.integers(1, 6)))
    X[:5] = X[-5:]
    y = np.where(X[:, 0] + rng.normal(size=n) > 0.5, 1, -1)
    return X, y, 10 ** rng.uniform(-1, 0.5), 10 ** rng.uniform(-1, 1.5)


def svm_scores(K, y, C):
    alpha, b = plain.fit_svm(K, y, C)
    assert alpha.min() > -1e-12 and alpha.max() < C + 1e-12 and abs(alpha @ y) < 1e-9
    return K @ (alpha * y) + b


def test_theta_keeps_its_digits_in_both_tails():
    s = np.array([-800, -700, -40, -1, 0, 3, 40, 800])
    np.testing.assert_allclose(plain.theta(s), expit(s), rtol=1e-12)


def test_the_gaussian_kernel_is_that_of_the_engine_and_of_scikit_learn():
    X = problem(0)[0]
    K = plain.gaussian_kernel(X[:7], X, 0.3)
    np.testing.assert_allclose(K, rbf_kernel(X[:7], X, gamma=0.3), atol=1e-13)
    np.testing.assert_allclose(svmlib.kernels.Gaussian(0.3)(X[:7], X), K, atol=1e-13)


@seeds
def test_smo_agrees_with_libsvm_on_a_kernel_whose_diagonal_varies(seed):
    X, y, _, C = problem(seed)
    K = (1 + X @ X.T / 4) ** 2
    peer = SVC(C=C, kernel="precomputed", tol=1e-8).fit(K, y)
    np.testing.assert_allclose(svm_scores(K, y, C), peer.decision_function(K), atol=2e-3)


@seeds
def test_smo_pairs_an_example_with_the_partner_that_promises_the_most(seed):
    X, y, gamma, C = problem(seed)
    K = plain.gaussian_kernel(X, X, gamma)
    for (beta, *_), (after, *_) in pairwise(plain.smo(K.__getitem__, K.diagonal(), y, C)):
        i, j = np.argmax(after - beta), np.argmin(after - beta)
        slope = y - K @ beta
        can_fall = np.where(y > 0, beta, beta + C) > 1e-10
        gain = {
            n: (slope[i] - slope[n]) ** 2 / max(2 - 2 * K[i, n], 1e-12)
            for n in np.flatnonzero(can_fall & (slope < slope[i]))
        }
        assert gain[j] == pytest.approx(max(gain.values()))


def test_smo_solves_two_examples_in_one_step():
    K, y = np.array([[4.0, 1.0], [1.0, 2.0]]), np.array([1, -1])
    _, (beta, b, _) = plain.smo(lambda n: K[n], K.diagonal(), y, 10.0)
    np.testing.assert_allclose([*beta, b], [0.5, -0.5, -0.5])


@pytest.mark.parametrize(
    ("seed", "n", "solver"), [(0, 80, "qp"), (1, 80, "smo"), (2, 500, "smo"), (3, 1700, "smo")]
)
def test_the_svm_is_the_plain_one(seed, n, solver):
    X, y, gamma, C = problem(seed, n)
    model = svmlib.SoftMarginSVM(C=C, gamma=gamma, solver=solver, tol=1e-8).fit(X, y)
    expected = svm_scores(plain.gaussian_kernel(X, X, gamma), y, C)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-4)


@seeds
def test_platt_scaling_is_the_plain_one_and_that_of_scikit_learn(seed):
    X, y, gamma, C = problem(seed, 150)
    X, y = X[5:], y[5:]  # PlattSVM would count a copy and its row as one in the targets
    cv = StratifiedKFold(4, shuffle=True, random_state=seed)
    folds = [fold for _, fold in cv.split(X, y)]
    s = plain.held_out_scores(plain.gaussian_kernel(X, X, gamma), y, C, folds)
    A, B = plain.fit_sigmoid(s, y)
    model = svmlib.PlattSVM(C=C, gamma=gamma, cv=cv, tol=1e-9).fit(X, y)
    np.testing.assert_allclose([*model.A_, *model.B_], [A, B], atol=1e-4)
    peer = CalibratedClassifierCV(SVC(C=C, gamma=gamma, tol=1e-9), cv=cv, ensemble=False)
    sigmoid = peer.fit(X, y).calibrated_classifiers_[0].calibrators[0]
    np.testing.assert_allclose([-sigmoid.a_, -sigmoid.b_], [A, B], atol=1e-3)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
def test_the_sigmoid_meets_both_targets_of_separable_scores(scale):
    y = np.repeat([-1, 1], [400, 2])
    A, B = plain.fit_sigmoid(scale * y, y)
    np.testing.assert_allclose(expit([B - scale * A, B + scale * A]), [1 / 402, 3 / 4], rtol=1e-7)


def test_equal_scores_give_the_mean_target():
    A, B = plain.fit_sigmoid(np.full(4, 2.0), np.array([1, 1, 1, -1]))
    assert expit(2 * A + B) == pytest.approx((3 * 4 / 5 + 1 / 3) / 4)


@seeds
@pytest.mark.parametrize("bias", [True, False])
def test_newton_on_a_singular_kernel_is_logistic_regression(seed, bias):
    X, y, _, C = problem(seed)
    beta, b = plain.fit_klr(X @ X.T, y, 1 / (2 * C), bias)
    peer = LogisticRegression(C=C, fit_intercept=bias, solver="newton-cholesky", tol=1e-12)
    peer.fit(X, y)
    np.testing.assert_allclose(np.r_[beta @ X, b], np.r_[peer.coef_[0], peer.intercept_], atol=1e-7)


def test_backtracking_reaches_the_minimum_at_a_tiny_lambda():
    X, y, _ = svmlib.datasets.make_moons(100, seed=0)
    K = plain.gaussian_kernel(X, X, 5.0)
    beta, b = plain.fit_klr(K, y, 1e-8)
    assert np.abs(2e-8 * beta - y * expit(-y * (K @ beta + b))).max() < 1e-8


@seeds
@pytest.mark.parametrize("solver", ["newton", "cg", "gd", "sgd"])
def test_klr_is_the_plain_one(seed, solver):
    X, y, gamma, C = problem(seed)
    lam, bias = 1 / (2 * C), bool(seed % 2)
    K = plain.gaussian_kernel(X, X, gamma)
    beta, b = plain.fit_klr(K, y, lam, bias)
    model = svmlib.KernelLogisticRegression(
        lam, gamma=gamma, solver=solver, fit_intercept=bias, tol=1e-12
    )
    np.testing.assert_allclose(model.fit(X, y).decision_function(X), K @ beta + b, atol=1e-4)


@seeds
@pytest.mark.parametrize(("descend", "passes"), [(plain.descend_klr, 1000), (plain.sgd_klr, 60)])
def test_gradient_steps_end_where_newton_does(seed, descend, passes):
    X, y, gamma, _ = problem(seed)
    K = plain.gaussian_kernel(X, X, gamma)
    expected, _ = plain.fit_klr(K, y, 0.5, bias=False)
    np.testing.assert_allclose(descend(K, y, 0.5, passes), expected, atol=1e-9)


@seeds
@pytest.mark.parametrize("preconditioned", [False, True])
def test_conjugate_gradients_end_at_the_solution_within_n_steps(seed, preconditioned):
    X, y, gamma, C = problem(seed)
    S = np.diag(np.linspace(1, 9, len(y))) + C * plain.gaussian_kernel(X, X, gamma)
    scale = S.diagonal() if preconditioned else 1
    path = list(islice(plain.conjugate_gradients(S.dot, y, lambda e: e / scale), len(y) + 2))
    assert len(path) <= len(y) + 1
    np.testing.assert_allclose(path[-1][0], np.linalg.solve(S, y), atol=1e-10)
    np.testing.assert_allclose(path[3][1], y - S @ path[3][0], atol=1e-10)


@pytest.mark.parametrize(
    ("c", "divisor", "steps"), [([0, 0, 0], 1, 0), ([1, 1, 1], 1, 2), ([1, 1, 1], [1, 2, 2], 1)]
)
def test_conjugate_gradients_take_a_step_for_each_distinct_eigenvalue(c, divisor, steps):
    path = plain.conjugate_gradients(np.diag([1, 2, 2]).dot, np.array(c), lambda e: e / divisor)
    assert len(list(islice(path, 5))) == steps + 1


@pytest.mark.parametrize(
    "fit",
    [
        lambda y: plain.fit_svm(np.eye(2), y, 1.0),
        lambda y: plain.fit_klr(np.eye(2), y, 1.0),
        lambda y: plain.descend_klr(np.eye(2), y, 1.0, 1),
        lambda y: plain.sgd_klr(np.eye(2), y, 1.0, 1),
        lambda y: plain.fit_sigmoid(np.arange(2.0), y),
    ],
)
def test_labels_0_and_1_are_refused(fit):
    with pytest.raises(AssertionError, match=r"-1 and \+1"):
        fit(np.array([0, 1]))


def test_pixels_do_not_overflow_in_the_kernel():
    X = np.array([[0], [16]], "uint8")
    assert plain.gaussian_kernel(X, X, 1 / 256)[0, 1] == pytest.approx(np.exp(-1))


def test_a_list_of_labels_gives_the_same_targets():
    np.testing.assert_allclose(plain.smoothed_targets([1, -1, 1]), [3 / 4, 1 / 3, 3 / 4])


@pytest.mark.parametrize("C", [1e14, np.inf])
def test_a_huge_C_gives_the_hard_margin(C):
    X, y = np.array([[-3.0], [0], [2], [7]]), np.array([-1, -1, 1, 1])
    np.testing.assert_allclose(svm_scores(X @ X.T, y, C), X[:, 0] - 1, atol=1e-5)
