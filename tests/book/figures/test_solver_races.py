from numpy.testing import assert_allclose

from svmlib.book.figures import solver_races as draw


def test_parabola_shows_the_iterates_of_gradient_descent():
    slow, diverging = draw.parabola_steps([0.5, 3])
    assert_allclose(
        slow.lines[1].get_xydata(), [[1, 1 / 2], [0.5, 1 / 8], [0.25, 1 / 32], [0.125, 1 / 128]]
    )
    assert_allclose(diverging.lines[1].get_xdata(), [1, -2, 4, -8])
