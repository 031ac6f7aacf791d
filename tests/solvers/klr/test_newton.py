"""Newton's loop, its step and its safeguards, against the equations written out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag
from scipy.special import expit, softmax
from sklearn.exceptions import ConvergenceWarning

from svmlib import KernelLogisticRegression, KernelLogisticRegressionCV, kernels
from svmlib.solvers._common import Stopping
from svmlib.solvers.klr import newton
from svmlib.solvers.klr.likelihood import LogLoss
from svmlib.solvers.klr.newton_cg import NewtonCG

N = 40
rng = np.random.default_rng(0)
X, C = rng.normal(size=(N, 2)), rng.uniform(1, 5, N)
KERNEL = kernels.Gaussian(0.5)
K, LOSS = KERNEL(X), LogLoss((X[:, 0] > 0.5).astype(int), 2, C)
ZERO = newton.Point.zero(LOSS)


def dense(fit_intercept=False, n_columns=1):
    return newton.DenseNewton(KERNEL.gram(X, X), fit_intercept, n_columns, np.inf)


def objective(beta):
    return np.vdot(beta, K @ beta) / 2 + C @ np.logaddexp(0, -LOSS.sign * (K @ beta))[:, 0]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_step_solves_the_linearized_equations(n_classes):
    loss = LogLoss(np.arange(N) % n_classes, n_classes, C)
    beta = 0.1 * np.random.default_rng(1).normal(size=loss.shape)
    if n_classes > 2:
        beta -= beta.mean(axis=1, keepdims=True)
    scores, k = K @ beta + 0.3, loss.n_columns
    u = beta - loss.residual(scores)
    p = softmax(scores, axis=1) if k > 1 else expit(scores)
    W = block_diag(*(c * (np.diag(row) - np.outer(row, row)) for c, row in zip(C, p)))
    d = dense(True, k).step(loss, beta, scores, u)
    assert_allclose(d.beta.ravel() + W @ (K @ d.beta + d.bias).ravel(), -u.ravel(), atol=1e-9)
    total = (beta + d.beta).sum(axis=0)
    assert_allclose(total - (total.mean() if k > 1 else 0), 0, atol=1e-9)


def test_backtracking_shortens_a_step_that_is_too_long():
    d = 1000 * LOSS.residual(ZERO.K_beta)
    tau = newton.backtrack(LOSS, ZERO.beta, ZERO.K_beta, newton.Point(d, K @ d, ZERO.bias))
    assert objective(tau * d) < objective(0 * d) < objective(4 * tau * d)


def test_the_certificate_does_not_rest_on_rounded_products():
    def rough_step(*arguments):
        d = dense().step(*arguments)
        return d._replace(K_beta=1.01 * d.K_beta)

    rule = newton.StoppingRule(Stopping(1e-12), K.diagonal())
    found = newton.certified_newton(K.dot, rough_step, LOSS, False, ZERO, rule)
    beta = found.point.beta
    assert found.converged
    assert_allclose(beta, C[:, None] * LOSS.sign * expit(-LOSS.sign * (K @ beta)), atol=1e-5)
    assert found.history[-1] == pytest.approx(objective(beta), rel=1e-12)


def test_it_gives_up_when_the_steps_gain_nothing():
    rule = newton.StoppingRule(Stopping(1e-8), K.diagonal())
    found = newton.certified_newton(K.dot, lambda *_: ZERO, LOSS, False, ZERO, rule)
    assert not found.converged
    assert len(found.history) < 15


def test_no_gap_is_trusted_where_rounding_moves_the_scores():
    rule = newton.StoppingRule(Stopping(1e-8), np.ones(2))
    rule(np.zeros((2, 1)), 1.0, lambda: 0.0)  # the start
    for size, trusted in [(1e9, True), (1e13, False)]:
        rule(np.array([[size], [-size]]), 1.0, lambda: 0.0)
        assert rule.converged == trusted


@pytest.mark.parametrize("solver", ["newton", "cg", "gd", "sgd"])
def test_max_iter_counts_the_steps(solver):
    model = KernelLogisticRegression(0.001, solver=solver, max_iter=2)
    with pytest.warns(ConvergenceWarning):
        model.fit(X, LOSS.labels)
    assert model.n_iter_ == 2
    assert (np.diff(model.history_) < 0).all()


def test_the_preconditioner_leaves_few_products(monkeypatch):
    products, times_K = [], NewtonCG.times_K
    monkeypatch.setattr(NewtonCG, "times_K", lambda *both: products.append(1) or times_K(*both))
    points = np.random.default_rng(0).normal(size=(700, 2))
    model = KernelLogisticRegression(0.001).fit(points, np.sin(3 * points[:, 0]) > points[:, 1])
    assert 0 < len(products) <= 3 * (model.n_iter_[0] + 1)


def test_cg_certifies_a_polynomial_of_high_degree():
    """Its first pivots soon stop serving, and CG then runs to its limit at every step."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1100, 4))
    signal = X[:, 0] + np.sin(2 * X[:, -1]) + 0.5 * rng.normal(size=1100)
    model = KernelLogisticRegression(6e-6, "poly", degree=8, coef0=1)
    assert model.fit(X, signal > np.median(signal)).duality_gap_ < 1e-8


def test_leave_one_out_takes_a_kernel_matrix_of_zeros():
    model = KernelLogisticRegressionCV([0.5], kernel="linear", fit_intercept=False)
    assert model.fit(np.zeros((6, 3)), [0, 1] * 3).scores_ == pytest.approx(np.log(2))
