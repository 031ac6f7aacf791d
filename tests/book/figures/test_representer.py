import numpy as np
from numpy.testing import assert_allclose

from svmlib import plots
from svmlib.book.figures import representer as draw


def test_each_image_stands_under_its_coefficient():
    Z = np.random.default_rng(0).random((3, 64))
    beta = np.array([-0.5, 0.25, 1.0])
    left, right = draw.weighted_digits(Z, beta, beta @ Z)
    assert [text.get_text() for text in left.texts] == ["−0.50", "+0.25", "+1.00"]
    assert_allclose([image.get_array().ravel() for image in left.images], Z)
    assert_allclose(right.images[0].get_array().ravel(), beta @ Z)


def test_the_sketched_parts_add_up():
    arrows = [text for text in draw.split_sketch().texts if not text.get_text()]
    parallel, perpendicular, whole = (np.subtract(a.xy, a.xyann) for a in arrows[2:])
    assert_allclose(parallel + perpendicular, whole)


def test_the_marks_sit_on_the_objective_and_the_error():
    axes, terms = plots.figure(2), np.array([[0, 0.5], [1, 0.5], [4, 0.5]])
    draw.weights_and_objective(axes, np.zeros(64), 2, np.arange(3), terms)
    assert_allclose([line.get_xydata()[0] for line in axes[1].lines[1::2]], [[2, 4.5], [2, 0.5]])


def test_mistakes_are_counted_after_the_move():
    y = np.array([-1, 1, 1])
    ax = draw.moved_scores(plots.figure(), y, np.array([2, 0, 1]), y, "new")
    assert ax.get_title("left") == "new: 2 wrong"


def test_decay_shows_every_run_in_the_span_and_the_median_outside():
    run = np.array([[3.0, 8], [2, 4]])
    left, right = draw.decay(np.arange(2), {"hinge": np.array([run, 2 * run, 9 * run])}, run)
    assert_allclose([line.get_ydata() for line in left.lines], [[3, 2], [6, 4], [27, 18]])
    assert_allclose(right.lines[0].get_ydata(), [16, 8])


def test_each_ball_is_the_level_set_through_its_solution():
    disc, diamond = draw.penalty_balls(np.array([2, 1]), np.array([0.4, 0.2]), np.array([0.5, 0]))
    assert_allclose(np.square(disc.patches[0].get_xy()).sum(axis=1), 0.2)
    assert_allclose(np.abs(diamond.patches[0].get_xy()).sum(axis=1), 0.5)


def test_basis_functions_are_added_up():
    ax = draw.basis_functions(
        plots.figure(), np.arange(2), np.array([[1, 2], [3, -4]]), np.arange(2), 1.0
    )
    assert_allclose(ax.lines[-1].get_ydata(), [3, -1])


def test_the_perpendicular_function_is_the_difference():
    ax = draw.function_split(np.arange(3), np.array([1, 2, 3]), np.full(3, 2), np.ones(1))
    curve, marks = ax.lines[-2:]
    assert_allclose(curve.get_ydata(), [-1, 0, 1])
    assert_allclose(marks.get_xydata(), [[1, 0]])


def test_the_total_hinge_loss_is_labelled_with_its_slopes():
    ax = draw.hinge_against_bias(np.array([1, 2, -1]), np.array([-1, 1, -1]))
    assert_allclose(ax.lines[-1].get_xydata(), [[-3, 2], [-2, 1], [-1, 1], [0, 2], [1, 4]])
    assert [text.get_text() for text in ax.texts] == ["−1", "0", "1", "2"]
