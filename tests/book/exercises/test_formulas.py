import numpy as np
import pytest
from numpy.testing import assert_allclose

from svmlib import losses
from svmlib.book.exercises import _formulas


@pytest.mark.parametrize("name", ["hinge", "hinge_slope", "logistic"])
def test_the_checks_use_the_losses_of_the_library(name):
    margins = np.array([-1000, -30, -0.5, 0, 1, 2, 30, 1000])
    assert_allclose(getattr(_formulas, name)(margins), getattr(losses, name)(margins), rtol=1e-13)
