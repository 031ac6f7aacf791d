"""Columns of codes against their one-hot coding."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from svmlib.kernels import Laplacian, Matern

rng = np.random.default_rng(0)
N_LEVELS = 4
DISTANCES = [0.5, 2.0, 0.1, 1.0, 0.7]
X = np.hstack([rng.normal(size=(70, 2)), rng.integers(N_LEVELS, size=(70, len(DISTANCES)))])
every_kernel = pytest.mark.parametrize(
    "plain", [Laplacian(0.3), *(Matern(0.3, nu) for nu in (0.5, 1.5, 2.5))], ids=str
)


def with_codes(plain, distances=DISTANCES):
    return type(plain)(**plain.get_params() | {"code_distances": distances})


def one_hot(plain, rows):
    numbers, codes = np.hsplit(rows, [rows.shape[1] - len(DISTANCES)])
    heights = np.array(DISTANCES) / (2 if isinstance(plain, Laplacian) else np.sqrt(2))
    indicators = (codes[:, :, None] == np.arange(N_LEVELS)) * heights[:, None]
    return np.hstack([numbers, indicators.reshape(len(rows), -1)])


@every_kernel
@pytest.mark.parametrize("rows", [X, X[:, 2:]], ids=["mixed", "only codes"])
def test_values(plain, rows):
    kernel, expected = with_codes(plain), plain(one_hot(plain, rows))[:9]
    for container in (np.asarray, sparse.csr_array):
        assert_allclose(kernel(container(rows[:9]), container(rows)), expected, rtol=1e-13)
    gram = kernel.gram(rows[:9], rows)
    gram.compiled = True
    assert_allclose(gram.whole(), expected, rtol=1e-13)


@every_kernel
def test_wide_sparse_rows(plain):
    wide = np.hstack([np.zeros((len(X), 3000)), X])
    assert_allclose(with_codes(plain)(sparse.csr_array(wide)), with_codes(plain)(X), rtol=1e-13)


@every_kernel
@pytest.mark.parametrize("rows", [X, X[:, 2:]], ids=["mixed", "only codes"])
def test_the_gradient_equals_finite_differences(plain, rows):
    kernel = with_codes(plain).with_widths(np.linspace(0.5, 2, rows.shape[1]))
    G = np.random.default_rng(1).normal(size=(len(rows), 9))

    def total(step):
        return np.vdot(G, kernel.with_theta(kernel.theta + step)(rows, rows[:9]))

    expected = [(total(step) - total(-step)) / 2e-4 for step in 1e-4 * np.eye(len(kernel.theta))]
    assert_allclose(kernel.gradient(G, rows, rows[:9]), expected, rtol=1e-5, atol=1e-7)


@every_kernel
def test_the_distances_count_in_equality(plain):
    assert with_codes(plain) == with_codes(plain, np.array(DISTANCES))
    assert with_codes(plain, []) == plain != with_codes(plain) != with_codes(plain, DISTANCES[::-1])


@pytest.mark.parametrize("kind", [Laplacian, Matern])
@pytest.mark.parametrize(
    ("distances", "cause"),
    [
        (1.0, "must list"),
        (None, "must list"),
        ([1, 0], "must be a positive"),
        ([np.nan], "must be a positive"),
        ([1] * 8, "7 columns, too few for 8"),
    ],
)
def test_bad_distances_are_named(kind, distances, cause):
    kernel = kind(code_distances=distances)
    with pytest.raises(ValueError, match=cause):
        kernel(X)
    with pytest.raises(ValueError, match=cause):
        kernel.gradient(np.ones((len(X), len(X))), X)
