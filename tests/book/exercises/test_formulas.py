import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel

from svmlib import losses
from svmlib.book.exercises import _formulas


@pytest.mark.parametrize("name", ["hinge", "hinge_slope", "logistic", "theta"])
def test_the_checks_use_the_losses_of_the_library(name):
    margins = np.array([-1000, -30, -0.5, 0, 1, 2, 30, 1000])
    assert_allclose(getattr(_formulas, name)(margins), getattr(losses, name)(margins), rtol=1e-13)


def test_the_kernel_is_gaussian():
    X = np.random.default_rng(0).normal(size=(5, 2))
    assert_allclose(_formulas.gaussian_kernel(X, X[:3], 0.3), rbf_kernel(X, X[:3], gamma=0.3))
