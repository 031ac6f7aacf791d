import numpy as np
from numpy.testing import assert_allclose

from svmlib.book.figures import regularization as draw
from svmlib.plots import figure

X, Y = np.array([[0.25, 0.0], [1.0, 1.0], [2.0, -1.0]]), np.array([1, -1, 1])
W = np.array([2.0, 0.0])


def test_segments_end_on_the_margin_of_their_own_class():
    segments = draw.slack_in_plane(X, Y, W, 0.0, ax=figure()).collections[-1].get_segments()
    assert_allclose(segments, [[[0.25, 0], [0.5, 0]], [[1, 1], [-0.5, 1]]])


def test_discs_surround_the_points():
    circles = draw.discs(X, Y, W, 0.0, 0.7, limits=(-2, 3, -2, 2), ax=figure()).patches
    assert_allclose([(*c.center, c.radius) for c in circles], np.c_[X, [0.7] * 3])


def test_class_means_are_joined_and_their_squared_distances_averaged():
    rectangle = np.array([[2.0, 1.0], [2.0, -1.0], [-2.0, 1.0], [-2.0, -1.0]])
    labellings = np.array([[1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]])
    first, *_, bars = draw.class_means(rectangle, labellings).flat
    assert_allclose(first.lines[0].get_xydata(), [[2, 0], [-2, 0]])
    assert_allclose([bar.get_height() for bar in bars.patches], [16, 4, 0])
    assert_allclose(bars.lines[0].get_ydata(), 20 / 3)
