"""Kernel objects against scikit-learn's kernels, finite differences and precomputed matrices."""

import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.gaussian_process import kernels as peer
from sklearn.metrics.pairwise import laplacian_kernel, polynomial_kernel
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from svmlib import (
    KernelLogisticRegression,
    KernelLogisticRegressionCV,
    PlattSVM,
    SoftMarginSVM,
    kernels,
)
from svmlib.kernels import Gaussian, Kernel, Laplacian, Linear, Matern, Polynomial

rng = np.random.default_rng(0)
X, Y = rng.normal(size=(300, 3)), rng.normal(size=(40, 3))
X[1], X[::3, 1] = X[0], 0
y = X[:, 0] * X[:, 2] + X[:, 1] > 0
WIDTHS = np.array([0.7, 2.0, 1.3])


class Cauchy(Kernel):
    """A user's kernel: one class."""

    hyperparameters = ("gamma",)

    def __init__(self, gamma=1.0):
        self.gamma = gamma

    def values(self, X, Y):
        X, Y = (A.toarray() if sparse.issparse(A) else A for A in (X, Y))
        return 1 / (1 + self.gamma * ((X[:, None] - Y) ** 2).sum(axis=2))


CASES = [
    (Gaussian(0.5), peer.RBF(1.0)),
    (Laplacian(0.3), lambda A, B: laplacian_kernel(A, B, gamma=0.3)),
    *((Matern(0.125, nu), peer.Matern(2.0, nu=nu)) for nu in (0.5, 1.5, 2.5)),
    *((Matern(0.5, nu).with_widths(WIDTHS), peer.Matern(WIDTHS, nu=nu)) for nu in (0.5, 1.5, 2.5)),
    (Linear(), peer.DotProduct(0)),
    (Polynomial(0.3, 3, 1), lambda A, B: polynomial_kernel(A, B, 3, 0.3, 1)),
    (
        (Polynomial(1, 2, 1) + 0.5 * Linear()).with_widths(WIDTHS),
        lambda A, B: (peer.DotProduct(1) ** 2 + 0.5 * peer.DotProduct(0))(A / WIDTHS, B / WIDTHS),
    ),
    (
        np.float64(3) * Gaussian(0.5).with_widths(WIDTHS) + Linear() * 2,
        3 * peer.RBF(WIDTHS) + 2 * peer.DotProduct(0),
    ),
    (
        Laplacian(1).on_columns([2, 0]).with_widths(WIDTHS),
        lambda A, B: laplacian_kernel((A / WIDTHS)[:, ::2], (B / WIDTHS)[:, ::2], gamma=1),
    ),
    (Cauchy(0.5), peer.RationalQuadratic(1.0, 1.0)),
    (
        (Cauchy(0.5) + Gaussian(0.5)).with_widths(WIDTHS),
        lambda A, B: (peer.RationalQuadratic(1.0, 1.0) + peer.RBF(1.0))(A / WIDTHS, B / WIDTHS),
    ),
]
every_kernel = pytest.mark.parametrize("kernel", [kernel for kernel, _ in CASES], ids=str)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, pd.DataFrame])
@pytest.mark.parametrize(("kernel", "reference"), CASES)
def test_values(kernel, reference, container):
    assert_allclose(kernel(container(X), container(Y)), reference(X, Y), atol=1e-12)
    assert_allclose(kernel(container(X)), reference(X, X), atol=1e-12)


@pytest.mark.parametrize(("kernel", "reference"), CASES)
def test_tiles(kernel, reference):
    gram, rows = kernel.gram(X, X), np.array([5, 1, 200])
    assert_allclose(gram.diagonal, reference(X, X).diagonal())
    assert_allclose(gram.block(rows, slice(9), np.float32), reference(X[rows], X[:9]), atol=1e-4)
    assert_allclose(gram.with_rows(Y).multiply(X), reference(Y, X) @ X, atol=1e-10)


@every_kernel
@pytest.mark.parametrize("others", [None, Y], ids=["square", "oblong"])
def test_the_gradient_equals_finite_differences(kernel, others):
    G = np.random.default_rng(1).normal(size=kernel(X, others).shape)

    def total(step):
        return np.vdot(G, kernel.with_theta(kernel.theta + step)(X, others))

    expected = [(total(step) - total(-step)) / 2e-4 for step in 1e-4 * np.eye(len(kernel.theta))]
    assert_allclose(kernel.gradient(G, X, others), expected, rtol=1e-5, atol=1e-5)


def test_the_gradient_keeps_its_digits_far_from_the_origin():
    kernel, G = Gaussian().with_widths(WIDTHS), np.ones((300, 300))
    assert_allclose(kernel.gradient(G, X + 1e7), kernel.gradient(G, X), rtol=1e-6)


def test_theta_lists_logarithms_and_with_theta_makes_a_copy():
    kernel = 2 * Gaussian(3).with_widths([4, 5]) + Linear()
    assert_allclose(np.exp(kernel.theta), [2, 4, 5, 3])
    assert kernel.with_theta(np.zeros(4)) == 1 * Gaussian(1).with_widths([1, 1]) + Linear()
    assert kernel.first.scale == 2


@every_kernel
def test_copies_are_equal(kernel):
    names = vars(kernels) | {"Cauchy": Cauchy, "array": np.array, "np": np}
    assert clone(kernel) == kernel == eval(repr(kernel), names)
    assert kernel != Gaussian(7) and kernel != "rbf"
    if "Cauchy" not in repr(kernel):  # this file cannot be imported by name
        assert pickle.loads(pickle.dumps(kernel)) == kernel


@pytest.mark.parametrize(
    "model",
    [
        SoftMarginSVM(solver="smo", tol=1e-9),
        PlattSVM(tol=1e-9, cv=StratifiedKFold(5)),
        KernelLogisticRegression(solver="cg", tol=1e-14),
        KernelLogisticRegressionCV([0.1], cv=2),
    ],
    ids=str,
)
@pytest.mark.parametrize(("kernel", "reference"), [CASES[5], CASES[11], CASES[-1]])
def test_an_object_equals_its_precomputed_matrix(model, kernel, reference):
    A, labels = X[:80], y[:80]
    matrix = clone(model).set_params(kernel="precomputed").fit(reference(A, A), labels)
    ours = clone(model).set_params(kernel=kernel).fit(A, labels)
    assert ours.kernel_ == kernel and ours.kernel_ is not kernel
    for rows in (Y[:1], np.tile(X, (3, 1))):
        expected = matrix.decision_function(reference(rows, A))
        assert_allclose(ours.decision_function(rows), expected, atol=1e-5)


def test_a_search_reaches_a_kernels_arguments():
    model = KernelLogisticRegression(kernel=2 * Matern())
    search = GridSearchCV(model, {"kernel__kernel__gamma": [1e-4, 0.5]}, cv=2).fit(X, y)
    assert search.best_estimator_.kernel_ == 2 * Matern(0.5)
    assert model.kernel == 2 * Matern()
    tuned = KernelLogisticRegressionCV([0.1], [1e-4, 0.5, 1e3], kernel=Cauchy()).fit(X, y)
    assert tuned.kernel_ == Cauchy(0.5)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("estimator", [SoftMarginSVM, PlattSVM, KernelLogisticRegression])
def test_skops_stores_a_fitted_model(estimator, container):
    model = estimator(kernel=CASES[11][0]).fit(container(X[:60]), y[:60])
    expected, saved = model.decision_function(Y), skops.io.dumps(model)
    types = skops.io.get_untrusted_types(data=saved)
    assert all(name.startswith(("svmlib.", "scipy.sparse.")) for name in types)
    assert_array_equal(skops.io.loads(saved, trusted=types).decision_function(Y), expected)


def test_a_kernel_that_reads_its_own_rows_encodes_each_table_once():
    lengths = []

    class Words(Cauchy):
        reads_own_rows = True

        def encode(self, X):
            lengths.append(len(X))
            return X["word"].str.len().to_numpy(float)[:, None]

    frame = pd.DataFrame({"word": ["a", "bb", "cccccc", "ddddddd"] * 200})
    model = KernelLogisticRegression(kernel=2 * Words()).fit(frame, [0, 0, 1, 1] * 200)
    assert_array_equal(model.predict(frame[:700]), [0, 0, 1, 1] * 175)
    assert lengths == [800, 700]


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (Gaussian(-1), "gamma must be"),
        (Gaussian("scale"), "gamma must be"),
        (Matern(nu=2), "Unknown nu"),
        (-2 * Linear(), "scale must be"),
        (Linear().with_widths([1, 0, 1]), "widths must be"),
        (Linear().with_widths([1, 1]), "2 widths, but 3 columns"),
        (Linear().on_columns([3]), "3 columns, too few"),
        (Linear().on_columns(["age"]), "must list positions"),
        (Linear() + kernels.Precomputed(), "columns of numbers"),
        (Linear() + Polynomial(coef0=-5), "semidefinite"),
        (Gaussian, r"class.*Gaussian\(\)"),
    ],
)
def test_a_bad_kernel_is_named(kernel, cause):
    with pytest.raises(ValueError, match=cause):
        SoftMarginSVM(kernel=kernel).fit(X, y)
