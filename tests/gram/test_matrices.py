"""Tiled kernel matrices against scikit-learn's whole ones."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels

from svmlib import SoftMarginSVM, kernels
from svmlib._gram.loops import exp_in_place
from svmlib._gram.row_cache import RowCache
from svmlib._gram.triangle import Triangle
from svmlib.solvers.pivoted_cholesky import pivoted_cholesky

X = np.random.default_rng(0).normal(size=(1100, 4))
KERNELS = {
    "linear": kernels.Linear,
    "poly": kernels.Polynomial,
    "rbf": kernels.Gaussian,
    "laplacian": kernels.Laplacian,
}
RBF = kernels.Gaussian(0.3)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("kind", "function", "options"),
    [
        ("linear", kernels.linear, {}),
        ("poly", kernels.polynomial, {"gamma": 0.3, "degree": 5, "coef0": 2}),
        ("rbf", kernels.rbf, {"gamma": 0.3}),
        ("laplacian", kernels.laplacian, {"gamma": 0.3}),
    ],
)
def test_kernels(kind, function, options, container):
    expected = pairwise_kernels(X, X[:600], metric=kind, **options)
    gram = KERNELS[kind](**options).gram(container(X), container(X[:600]))
    assert_allclose(function(X, X[:600], **options), expected, atol=1e-10)
    assert_allclose(gram.whole(), expected, atol=1e-10)
    V = np.maximum(X[:600, :2], 0)
    assert_allclose(gram.multiply(V), expected @ V, atol=1e-8)


@pytest.mark.parametrize(("dtype", "lowest"), [(np.float32, -44), (np.float64, -599)])
def test_the_compiled_exponential(dtype, lowest):
    values = np.r_[np.linspace(lowest, 0, 100_001), -1e30].astype(dtype)
    expected = np.exp(values.astype(float))
    exp_in_place(values)
    assert_allclose(values, expected, rtol=3 * np.finfo(dtype).eps)


@pytest.mark.parametrize("rows_held", [0, 7, 2000])
def test_the_row_cache_is_right_whatever_it_evicts(rows_held):
    K, rng = kernels.rbf(X, gamma=0.3), np.random.default_rng(0)
    cache = RowCache(RBF.gram(X, X), rows_held * 8 * len(X), np.float64)
    for count in [5, 20, 700, 3, 20, 20, 0, 700]:
        rows, weights = rng.permutation(max(count, 30))[:count], rng.normal(size=count)
        product, _ = cache.combine(rows, weights, weights > 0)
        assert_allclose(product, weights @ K[rows], atol=1e-10)


@pytest.mark.parametrize("memory", [0, 5e6, 1e9])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("compiled", [False, True])
def test_the_triangle_is_right_whatever_it_stores(memory, dtype, compiled):
    points = X[:1029]  # the last tile has five rows, and the compiled loop takes four at a time
    gram, K = RBF.gram(points, points), kernels.rbf(points, gamma=0.3)
    gram.compiled = compiled
    triangle, rows = Triangle(gram, memory, dtype), np.array([1028, 3, 512, 511, 700])
    for _ in range(2):
        assert_allclose(triangle.rows(rows, dtype), K[rows], atol=100 * np.finfo(dtype).eps)
        assert_allclose(triangle.rows(rows, np.float64), K[rows], atol=1e-13)
        assert_allclose(triangle.multiply(points), K @ points, atol=1e4 * np.finfo(dtype).eps)
        assert_allclose(triangle.multiply_exactly(points), K @ points, atol=1e-11)


def test_pivoted_cholesky_finds_the_rank_of_a_polynomial_kernel():
    L = pivoted_cholesky(kernels.Polynomial(1, 2, 1).gram(X, X), 100)
    assert L.shape[1] == 15
    assert_allclose(L @ L.T, kernels.polynomial(X, degree=2, coef0=1), atol=1e-8)


@pytest.mark.parametrize(("mirror", "fault"), [(0, "not symmetric"), (3, "semidefinite")])
def test_one_bad_entry_in_a_large_precomputed_kernel_is_found(mirror, fault):
    K = np.eye(2500)
    unsampled = np.random.default_rng(0).permutation(2500)[-1]
    K[unsampled, 0], K[0, unsampled] = 3, mirror
    with pytest.raises(ValueError, match=fault):
        SoftMarginSVM(kernel="precomputed").fit(K, np.arange(2500) % 2)


def test_close_points_far_from_the_rest_keep_their_digits():
    points = np.vstack([X[:50], X[50:60] + 1e7])
    assert_allclose(RBF.gram(points, points).whole(), kernels.rbf(points, gamma=0.3), atol=1e-12)


@pytest.mark.parametrize("compiled", [False, True])
def test_no_kernel_value_is_subnormal(compiled):
    """Such numbers slow every product that they enter."""
    gram = kernels.Laplacian().gram(np.zeros((1, 1)), np.arange(800.0)[:, None])
    gram.compiled = compiled
    K = gram.whole()
    assert K[K > 0].min() > np.finfo(float).tiny


def test_a_small_matrix_does_not_load_numba():
    script = """
import sys
import numpy as np
from svmlib.kernels import Gaussian, Laplacian, Matern
(Gaussian() + Laplacian(code_distances=[1]) + Matern())(np.eye(200))
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
