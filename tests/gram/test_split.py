"""Sums over full and thin columns, against the same sums over a dense array."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist

from svmlib._gram.split import Split, sparse_distances, thin_columns

rng = np.random.default_rng(0)
X = rng.normal(size=(90, 120)).round(1) * (rng.random((90, 120)) < np.linspace(0, 0.6, 120) ** 3)
METRICS = [(False, "cityblock"), (True, "sqeuclidean")]


@pytest.mark.parametrize(("squared", "metric"), METRICS)
def test_distances_are_scipys(squared, metric):
    assert 64 < thin_columns(X).sum() < 115
    for A in (X[:7], sparse.csr_array(X[:7])):
        assert_allclose(sparse_distances(A, sparse.csr_array(X), squared), cdist(X[:7], X, metric))


@pytest.mark.parametrize(("squared", "metric"), METRICS)
def test_close_points_keep_their_digits(squared, metric):
    A = 1e7 * X
    B = A + 1e-3 * (A != 0)
    assert_allclose(sparse_distances(sparse.csr_array(A), B, squared), cdist(A, B, metric), 1e-10)


def test_products_and_gradients_are_those_of_the_dense_table():
    is_thin, H = thin_columns(X), rng.normal(size=(90, 90))
    split = Split.of(sparse.csr_array(X), is_thin)

    def at_entries(table):
        return np.append(table[:, ~is_thin], table[:, is_thin][X[:, is_thin] != 0])

    assert_allclose(split.entries, at_entries(X))
    assert_allclose(split.inner_products(), X @ X.T, atol=1e-12)
    assert_allclose(split.weighted_sums(H), at_entries(H @ X), atol=1e-12)
    signed = np.einsum("nm,nmj->nj", H, np.sign(X[:, None] - X))
    assert_allclose(split.signed_sums(H), at_entries(signed), atol=1e-12)
