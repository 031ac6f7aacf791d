import numpy as np
import pytest
from numpy.testing import assert_array_equal

from svmlib import datasets


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (datasets.make_blobs, {"positive_rate": 0.2}),
        (datasets.make_moons, {}),
        (datasets.make_rings, {"positive_rate": 0.7}),
        (datasets.make_fan, {}),
        (datasets.make_separable, {}),
    ],
)
def test_labels_occur_as_often_as_the_posterior_says(make, options):
    X, y, posterior = make(40_000, seed=1, **options)
    assert_array_equal(X, make(40_000, seed=1, **options).X)
    eta = posterior(X)
    for rows in np.array_split(np.argsort(eta), 10):
        spread = np.sqrt(np.sum(eta[rows] * (1 - eta[rows])))
        assert abs(np.sum(y[rows] > 0) - eta[rows].sum()) <= 4 * spread


@pytest.mark.parametrize(
    ("load", "shape", "positives"),
    [
        (datasets.load_spambase, (4601, 57), 1813),
        (datasets.load_breast_cancer, (569, 30), 212),
        (datasets.load_digits, (357, 64), 174),
    ],
)
def test_real_data_has_its_published_counts(load, shape, positives):
    X, y = load()
    assert (X.shape, np.sum(y == 1), np.sum(y == -1)) == (shape, positives, shape[0] - positives)


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="noise"):
        datasets.make_moons(noise=0)
    with pytest.raises(ValueError, match="positive_rate"):
        datasets.make_moons(positive_rate=1)
    with pytest.raises(ValueError, match="different digits"):
        datasets.load_digits(3, 3)
