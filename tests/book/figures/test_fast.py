import numpy as np
from numpy.testing import assert_allclose

from svmlib import plots
from svmlib.book.figures import fast as draw


def test_wishes_sorts_the_examples_and_shades_the_violation():
    wanted = np.array([-1.0, 0.7, 0.1, -0.4, 2.0])
    can_rise = np.array([True, True, True, False, False])
    can_fall = np.array([False, False, True, True, True])
    ax = draw.wishes(wanted, can_rise, can_fall, plots.figure())
    rows = [list(dots.get_offsets()[:, 0]) for dots in ax.collections]
    assert rows == [[-1.0, 0.7], [0.1], [-0.4, 2.0]]
    (shade,) = ax.patches
    assert_allclose([shade.get_x(), shade.get_width()], [-0.4, 1.1])


def test_left_out_shows_the_chosen_lambda_and_the_loss_at_each():
    refitted = np.array([[0.0, 0.0], [np.log(3), np.log(3)]])
    left, right = draw.left_out(np.array([1, 0.1]), refitted, {"training": refitted + 1}, shown=1)
    assert_allclose(left.lines[-1].get_xydata(), np.c_[refitted[1], refitted[1] + 1])
    assert_allclose(right.lines[-1].get_ydata(), np.log([2, 4 / 3]))


def test_polynomials_shades_where_the_eigenvalues_lie():
    sigma = np.linspace(0, 9, 4)
    left, right = draw.polynomials(sigma, {"line": 1 - sigma / 5}, 1 - sigma / 9, (1, 3, 9))
    shades = [(ax.patches[0].get_x(), ax.patches[0].get_width()) for ax in (left, right)]
    assert shades == [(1, 8), (1, 2)]
    assert_allclose(right.lines[1].get_xydata(), [[9, 0]])
