import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import null_space
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.svm import SVC

from svmlib import kernels
from svmlib.book.representer import kernel_hinge, kernel_ridge, split_against_span
from svmlib.datasets import make_moons

LINE = np.array([[-3.0], [-1], [1], [3]])
SIDES = np.array([-1, -1, 1, 1])


def svm_objective(K, y, C, beta, b):
    return beta @ K @ beta / 2 + C * np.maximum(1 - y * (K @ beta + b), 0).sum()


def libsvm_objective(K, y, C):
    svc = SVC(C=C, kernel="precomputed", tol=1e-9).fit(K, y)
    beta = np.zeros(len(y))
    beta[svc.support_] = svc.dual_coef_[0]
    return svm_objective(K, y, C, beta, svc.intercept_[0])


@pytest.mark.parametrize(("N", "d", "rank"), [(5, 40, 5), (8, 40, 3), (30, 4, 4), (3, 5, 0)])
@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_split_agrees_with_the_null_space(N, d, rank, scale):
    rng = np.random.default_rng(0)
    Z = scale * rng.normal(size=(N, rank)) @ rng.normal(size=(rank, d))
    w = rng.normal(size=d)
    parallel, perpendicular, beta = split_against_span(w, Z)
    outside = null_space(Z)
    assert_allclose(perpendicular, outside @ outside.T @ w, atol=1e-12)
    assert_allclose(parallel + perpendicular, w)
    assert_allclose(beta @ Z, parallel)


def test_split_shares_a_coefficient_between_copies():
    assert_allclose(split_against_span([4, 7], [[1, 0], [1, 0]]).beta, [2, 2])


@pytest.mark.parametrize("d", [3, 60])
def test_ridge_agrees_with_ridge_on_the_features(d):
    rng = np.random.default_rng(1)
    Z, y = rng.normal(size=(20, d)), rng.normal(size=20)
    expected = Ridge(alpha=0.7, fit_intercept=False, solver="svd").fit(Z, y).coef_
    assert_allclose(kernel_ridge(Z @ Z.T, y, 0.7) @ Z, expected)


@pytest.mark.parametrize("kernel", [kernels.linear, kernels.rbf])
@pytest.mark.parametrize("C", [0.01, 1, 10])
@pytest.mark.parametrize("positive_rate", [0.5, 0.1])
def test_hinge_brackets_the_optimum(kernel, C, positive_rate):
    X, y, _ = make_moons(60, positive_rate=positive_rate)
    K = kernel(X)
    fit = kernel_hinge(K, y, C)
    optimum = libsvm_objective(K, y, C)
    assert fit.converged and fit.duality_gap <= 1e-3
    assert fit.objective == pytest.approx(svm_objective(K, y, C, fit.beta, fit.b))
    assert fit.objective * (1 - fit.duality_gap) <= optimum <= fit.objective * (1 + 1e-5)
    assert fit.beta.sum() == pytest.approx(0, abs=1e-9)
    assert np.all((y * fit.beta >= 0) & (y * fit.beta <= C * (1 + 1e-12)))


def test_hinge_puts_the_bias_in_the_middle_when_no_vector_is_free():
    assert kernel_hinge(kernels.linear([[0], [1], [2], [7]]), SIDES, 0.01, tol=1e-9).b == (
        pytest.approx(-0.28)
    )


def test_hinge_reports_how_far_it_got():
    X, y, _ = make_moons(60)
    K = kernels.rbf(X)
    with pytest.warns(ConvergenceWarning, match="after 30 steps"):
        fit = kernel_hinge(K, y, 10, max_iter=30)
    assert not fit.converged and fit.n_iter == 30
    assert fit.objective == pytest.approx(svm_objective(K, y, 10, fit.beta, fit.b))
    assert fit.objective * (1 - fit.duality_gap) <= libsvm_objective(K, y, 10) < fit.objective


def test_hinge_finds_a_known_solution():
    K = kernels.linear(LINE)
    fit = kernel_hinge(K, SIDES)
    assert_allclose(K @ fit.beta + fit.b, LINE[:, 0], atol=0.01)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("shift", [0, 1e5, 1e8, 1e9, 1e12])
@pytest.mark.parametrize(("scale", "C"), [(1, 1), (1, 1e10), (1e8, 1)])
def test_hinge_never_claims_a_wrong_answer(shift, scale, C):
    K = kernels.linear(shift + scale * LINE)
    fit = kernel_hinge(K, SIDES, C, max_iter=3000)
    assert not fit.converged or np.allclose(K @ fit.beta + fit.b, LINE[:, 0], atol=0.1)


@pytest.mark.parametrize("solve", [kernel_ridge, kernel_hinge])
@pytest.mark.parametrize(
    ("K", "y", "strength", "cause"),
    [
        ([[0, 1], [1, 0]], [-1, 1], 1, "positive semidefinite"),
        ([[1, 0.5], [0, 1]], [-1, 1], 1, "symmetric"),
        ([[1, 0, 0], [0, 1, 0]], [-1, 1], 1, "square"),
        ([[1, np.nan], [np.nan, 1]], [-1, 1], 1, "K contains NaN"),
        (np.eye(2), [-1, np.nan], 1, "y contains NaN"),
        (np.eye(2), [-1, 1, 1], 1, "each row of K"),
        (np.eye(2), [-1, 1], 0, "positive, finite"),
        (np.eye(2), [-1, 1], np.nan, "positive, finite"),
    ],
)
def test_bad_input_is_named(solve, K, y, strength, cause):
    with pytest.raises(ValueError, match=cause):
        solve(K, y, strength)


@pytest.mark.parametrize("y", [[0, 1], [1, 1]])
def test_hinge_needs_both_labels(y):
    with pytest.raises(ValueError, match="both of the labels"):
        kernel_hinge(np.eye(2), y)


def test_ridge_refuses_a_penalty_below_rounding():
    with pytest.raises(ValueError, match="lost in the rounding"):
        kernel_ridge(kernels.linear(1e9 * LINE), SIDES, 1.0)


def test_split_needs_one_weight_for_each_column():
    with pytest.raises(ValueError, match="each column of Z"):
        split_against_span([1, 2, 3], np.ones((3, 2)))
