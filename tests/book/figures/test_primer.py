import numpy as np
from numpy.testing import assert_allclose

from svmlib.book.figures import primer as draw
from svmlib.plots import figure

Y = np.array([-1, 1])
IS_LOWER, IS_UPPER = np.array([False, True]), np.array([True, False])


def test_rays_cover_the_allowed_biases_which_are_shaded():
    ax = draw.bias_limits(np.array([2.0, -1.0]), IS_LOWER, IS_UPPER, Y, ax=figure())
    assert [np.sign(np.diff(ray.get_xdata())[0]) for ray in ax.lines] == [-1, 1]
    (allowed,) = ax.patches
    assert_allclose([allowed.get_x(), allowed.get_width()], [-1, 3])


def test_conflicting_limits_allow_no_bias():
    assert not draw.bias_limits(np.array([-1.0, 2.0]), IS_LOWER, IS_UPPER, Y, ax=figure()).patches
