import numpy as np
from numpy.testing import assert_allclose

from svmlib.book.figures import solver_races as draw
from svmlib.plots import figure


def test_parabola_shows_the_iterates_of_gradient_descent():
    slow, diverging = draw.parabola_steps([0.5, 3])
    assert_allclose(
        slow.lines[1].get_xydata(), [[1, 1 / 2], [0.5, 1 / 8], [0.25, 1 / 32], [0.125, 1 / 128]]
    )
    assert_allclose(diverging.lines[1].get_xdata(), [1, -2, 4, -8])


def test_each_step_runs_from_the_curve_to_the_axis():
    ax = draw.steps_to_zero(lambda beta: beta - 2, np.array([0.0, 1.0]), ax=figure())
    (steps,) = [line for line in ax.lines if line.get_label() == "steps"]
    assert_allclose(steps.get_xydata(), [[0, 0], [0, -2], [1, 0], [1, -1]])
