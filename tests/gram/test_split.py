"""Sums over full and thin columns, against the same sums over a dense array."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist

from svmlib import kernels
from svmlib._gram.split import is_worth_splitting, split_distances, split_up

rng = np.random.default_rng(0)
NUMBERS = rng.normal(size=(90, 120)).round(1) * (
    rng.random((90, 120)) < np.linspace(0, 0.6, 120) ** 3
)
X = np.hstack([(rng.random((90, 70)) < 0.5) * rng.normal(size=70), NUMBERS])
METRICS = [(False, "cityblock"), (True, "sqeuclidean")]


@pytest.mark.parametrize(("squared", "metric"), METRICS)
def test_distances_are_scipys(squared, metric):
    new = X[:7].copy()
    new[0, :3] = 0.25  # these columns are flags no more
    for A, B in product((new, sparse.csr_array(new)), (X, sparse.csr_array(X))):
        assert_allclose(split_distances(A, B, squared), cdist(new, X, metric))


@pytest.mark.parametrize(("squared", "metric"), METRICS)
def test_close_points_keep_their_digits(squared, metric):
    A = 1e7 * X
    B = A + 1e-3 * (A != 0) * (np.arange(190) >= 70)
    assert_allclose(split_distances(sparse.csr_array(A), B, squared), cdist(A, B, metric), 1e-10)


def test_gradients_are_those_of_the_dense_table():
    (split,), order = split_up(sparse.csr_array(X))
    assert min(split.full.size, split.flags.size, split.thin.nnz) > 0
    H = rng.normal(size=(90, 90))

    def at_entries(table):
        return table[split.by_row(np.arange(90)), split.by_column(order)]

    assert np.count_nonzero(split.entries) == np.count_nonzero(X)
    assert_allclose(split.entries, at_entries(X))
    assert_allclose(split.weighted_sums(H), at_entries(H @ X), atol=1e-12)
    signed = np.einsum("nm,nmj->nj", H, np.sign(X[:, None] - X))
    assert_allclose(split.signed_sums(H), at_entries(signed), atol=1e-12)


@pytest.mark.parametrize("kernel", [kernels.Laplacian(0.1), kernels.Matern(0.01, 0.5)], ids=str)
def test_a_kernel_splits_a_dense_table_with_many_zeros(kernel):
    gram = kernel.gram(X, X)
    gram.compiled = True
    assert is_worth_splitting(X)
    assert_allclose(gram.whole(), kernel(X), rtol=1e-12)
