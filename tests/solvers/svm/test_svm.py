"""The parts of the SVM's solvers, and the work that they do on problems that are hard for SMO."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.svm import SVC

from svmlib import PlattSVM, SoftMarginSVM, datasets, kernels
from svmlib._gram.row_cache import RowCache
from svmlib.solvers._common import Stopping
from svmlib.solvers.svm import active_set, interior_point, smo, working_set
from svmlib.solvers.svm.certificate import Box, best_bias
from svmlib.solvers.svm.coordinate_descent import CoordinateDescent


def overlapping(n, d, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return X, np.where(X[:, 0] + rng.normal(size=n) > 0.5, 1.0, -1.0)


def dual(K, y, beta):
    return beta @ y - beta @ K @ beta / 2


def beta_of_svc(K, y, C):
    peer, beta = SVC(C=C, kernel="precomputed", tol=1e-7).fit(K, y), np.zeros(len(y))
    beta[peer.support_] = peer.dual_coef_[0]
    return beta


@pytest.fixture
def work(monkeypatch):
    """Counts the steps of each method."""
    counts = Counter()

    def count(module, name, steps=lambda result: result):
        function = getattr(module, name)

        def counted(*arguments):
            result = function(*arguments)
            counts[name] += steps(result)
            return result

        monkeypatch.setattr(module, name, counted)

    count(smo, "take_steps")
    count(active_set, "finish")
    count(interior_point, "improve", lambda result: result[1])
    return counts


def test_each_step_of_smo_is_that_of_the_chapter():
    X, y = overlapping(40, 3)
    K, C = kernels.polynomial(X), np.linspace(0.05, 1, 40)
    box, diagonal = Box.of(y, C), K.diagonal().copy()
    beta, slope = np.zeros(40), y + np.random.default_rng(1).normal(size=40) / 100  # no ties
    for _ in range(8):
        i = np.where(beta < box.high, slope, -np.inf).argmax()
        difference = np.where(beta > box.low, np.maximum(slope[i] - slope, 0), 0)
        q = np.maximum(K[i, i] + diagonal - 2 * K[i], 1e-12)
        j = (difference**2 / q).argmax()
        tau = min(difference[j] / q[j], box.high[i] - beta[i], beta[j] - box.low[j])
        move = tau * (np.eye(40)[i] - np.eye(40)[j])
        expected = beta + move, slope - K @ move
        assert smo.take_steps(K, np.arange(40), diagonal, *box, beta, slope, 1e-9, 1) == 1
        assert_allclose((beta, slope), expected, atol=1e-12)
        slope += np.random.default_rng(j).normal(size=40) / 100  # the step left i and j tied


@pytest.mark.parametrize("place", [0, 2, 5])
def test_the_factor_follows_the_basis(place):
    K, U, basis = kernels.rbf(overlapping(9, 3)[0]), np.full((9, 9), np.nan), np.zeros(9, int)
    rows = [7, 1, 4, 0, 8, 3]
    for m, row in enumerate(rows):
        active_set._append(K, 1.0, U, basis, m, row, np.empty(9))
    active_set._remove(U, basis, 6, place)
    del rows[place]
    assert basis[:5].tolist() == rows
    assert_allclose(np.triu(U[:5, :5]), np.linalg.cholesky(K[np.ix_(rows, rows)] + 1).T)


@pytest.mark.parametrize("kernel", [kernels.linear, kernels.polynomial, kernels.rbf])
@pytest.mark.parametrize("repeats", [1, 2])
def test_the_active_set_method_alone_solves_the_dual(kernel, repeats):
    X, y = overlapping(90, 3)
    K, y = kernel(np.tile(X, (repeats, 1))), np.tile(y, repeats)
    box, beta, slope = Box.of(y, np.ones(len(y))), np.zeros(len(y)), y.copy()
    assert active_set.finish(K, box, beta, slope, 1e-11, 10_000) < 10 * len(y)
    assert_allclose(slope, y - K @ beta, atol=1e-10)
    assert slope[beta < box.high].max() - slope[beta > box.low].min() <= 1e-11
    assert abs(beta.sum()) < 1e-12 and (box.low <= beta).all() and (beta <= box.high).all()
    assert dual(K, y, beta) == pytest.approx(dual(K, y, beta_of_svc(K, y, 1)), rel=1e-6)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("C", [0.01, 1, 1000])
def test_a_small_fit_is_exact_at_the_default_tol(kernel, C):
    X, y, _ = datasets.make_moons(300)
    default, plain = (SoftMarginSVM(C, kernel, solver=s).fit(X, y) for s in ("auto", "qp"))
    assert default.duality_gap_ < 1e-9
    assert_allclose(default.decision_function(X), plain.decision_function(X), atol=1e-6)


@pytest.mark.filterwarnings("ignore:The held-out scores carry no evidence")
@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("estimator", "n_solves"), [(SoftMarginSVM, 1), (PlattSVM, 6)])
@pytest.mark.parametrize(("kernel", "d"), [("linear", 20), ("poly", 5), ("rbf", 2)])
@pytest.mark.parametrize("n", [200, 1000, 3000])
def test_weak_signal_and_a_rare_class_take_little_work(work, estimator, n_solves, kernel, d, n):
    """The best SVM is nearly constant, and its dual has a vast set of solutions."""
    X, y = np.random.default_rng(0).normal(size=(n, d)), np.arange(n) % 7 == 0
    model = estimator(kernel=kernel).fit(X, y)
    assert model.objective_ <= 2 * y.sum() * (1 + model.tol)  # the cost of a constant score
    assert work["take_steps"] <= 25 * n * n_solves
    assert work["finish"] <= n * n_solves
    assert work["improve"] == 0


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("share_stored", [0.2, 1.0])
def test_coordinate_descent_leaves_the_bias_free(container, share_stored):
    X, y = overlapping(600, 10)
    X *= np.random.default_rng(1).random(X.shape) < share_stored
    K, C = X @ X.T, 0.01  # at so small a C, a regularized bias would be far from the best one
    descent = CoordinateDescent(container(X), K.diagonal().copy(), y)
    beta = descent.improve(Box.of(y, np.full(len(y), C)), np.zeros(len(y)), 0.0, 1e-6)
    assert abs(beta.sum()) < C / 10
    assert_allclose(beta @ X, beta_of_svc(K, y, C) @ X, atol=2e-3)


def test_a_thin_factor_ends_a_crawl(work):
    X, y = overlapping(4000, 5)
    X *= np.logspace(0, 3, 5)
    model = SoftMarginSVM(10, "linear").fit(X, y)
    margins = y * model.decision_function(X)
    primal = np.sum(model.coef_**2) / 2 + 10 * np.maximum(1 - margins, 0).sum()
    w = model.dual_coef_[0] @ model.support_vectors_
    assert np.abs(model.dual_coef_).sum() - w @ w / 2 >= primal * (1 - model.tol)
    assert work["improve"] > 0 and model.n_iter_[0] < 30


def test_many_free_rows_stay_with_smo(work):
    """Nearly every row is a free support vector, so the active-set method would cost N³."""
    X, y = np.random.default_rng(0).normal(size=(1000, 100)), np.arange(1000) % 7 == 0
    SoftMarginSVM(100, "poly").fit(X, y)
    assert work["finish"] == 0 < work["take_steps"]


def test_few_support_vectors_need_few_kernel_values():
    X, y = overlapping(1500, 2)
    X[:, 0] += 10 * y
    gram, asked = kernels.Gaussian(0.01).gram(X, X), []
    row_block_of = gram.row_block_of
    gram.row_block_of = lambda points, *dtype: (
        asked.append(len(points)) or row_block_of(points, *dtype)
    )
    assert smo.WholeSMO(gram, y).solve(np.full(len(y), 100.0), Stopping(1e-3)).converged
    assert 0 < sum(asked) < len(y) / 10


def test_few_support_vectors_keep_the_blocks_small(monkeypatch):
    X, y = overlapping(10_000, 2)
    X[:, 0] += 10 * y
    blocks, choose = [], working_set._choose_block
    monkeypatch.setattr(
        working_set, "_choose_block", lambda run: blocks.append(choose(run)) or blocks[-1]
    )
    model = SoftMarginSVM(gamma=0.01).fit(X, y)
    assert model.duality_gap_ <= model.tol
    assert len(blocks[0]) < 100 and len(blocks[1]) < 256


def test_a_linear_fit_needs_few_blocks():
    X, y = overlapping(20_000, 30)
    model = SoftMarginSVM(0.1, "linear").fit(X, y)
    assert model.duality_gap_ <= model.tol
    assert model.n_iter_[0] <= 5  # one sweep over the support vectors would take twelve


@pytest.mark.parametrize(("d", "gamma"), [(2, 5.0), (10, 0.1), (100, 0.001)])
def test_the_bound_on_single_precision_holds_for_every_row(d, gamma):
    X, rng = overlapping(1500, d)[0], np.random.default_rng(1)
    gram, K = kernels.Gaussian(gamma).gram(X, X), kernels.rbf(X, gamma=gamma)
    cache = RowCache(gram, 1e6, np.float32)
    for count in (1, 1, 5, 700, 700):
        rows, weights = rng.permutation(800)[:count], rng.normal(size=count)
        product, bound = cache.combine(rows, weights, weights > 0)
        error = np.abs(product - weights @ K[rows])
        assert error.max() > 0 and (error <= bound + 1e-18).all()  # tinier values become zero
        assert bound.max() < 1e-4 * np.abs(weights).sum()


def test_single_precision_leaves_the_certificate_exact_on_all_rows():
    X, y = overlapping(4200, 6)
    solver, start = working_set.WorkingSetSMO(kernels.Gaussian(0.3).gram(X, X), y, 1e9), None
    for C in np.full(len(y), 3.0), 3.0 * (np.arange(len(y)) % 5 > 0):
        start = solution = solver.solve(C, Stopping(1e-3), start)
        beta, support = solution.beta, np.flatnonzero(solution.beta)
        K_beta = kernels.rbf(X, X[support], gamma=0.3) @ beta[support]
        error = np.abs(K_beta - solution.K_beta)
        assert error.max() > 1e-8 and (error <= solution.rounding + 1e-11).all()
        primal = beta @ K_beta / 2 + C @ np.maximum(1 - y * (K_beta + solution.bias), 0)
        gap = primal - beta @ (y - K_beta / 2)
        assert solution.gap * solution.objective == pytest.approx(gap, abs=1e-8)


@pytest.mark.parametrize("seed", range(5))
def test_the_best_bias_beats_every_kink(seed):
    rng = np.random.default_rng(seed)
    y, slope = np.resize([1.0, -1.0], 30), rng.normal(size=30)
    C = rng.integers(0, 4, 30).astype(float)

    def loss(bias):
        return C @ np.maximum(y * (slope - bias), 0)

    assert loss(best_bias(y, C, slope)) == pytest.approx(min(map(loss, slope)))


def test_classes_far_from_the_others_keep_their_digits():
    X, y = np.array([[-3.0], [-1], [1], [3]]), np.array([0, 0, 1, 1])
    model = SoftMarginSVM(kernel="linear").fit(np.r_[X - 1e9, X + 1e9], np.r_[y, y + 2])
    assert_allclose(model.coef_[[0, -1], 0], -1)
