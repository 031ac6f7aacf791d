import numpy as np
from numpy.testing import assert_allclose

from svmlib import losses
from svmlib.book.figures import error_measures as draw
from svmlib.book.linear import LogisticRegression, Pocket
from svmlib.datasets import make_blobs
from svmlib.plots import figure

X, y, _ = make_blobs(40)


def test_both_boundaries_have_score_zero_and_every_point_is_in_view():
    models = Pocket().fit(X, y), LogisticRegression().fit(X, y)
    plane, _ = draw.two_models(X, y, *models)
    for model, line in zip(models, plane.lines, strict=True):
        assert_allclose(model.decision_function([line.get_xy1(), line.get_xy2()]), 0, atol=1e-12)
    assert all(plane.viewLim.contains(*point) for point in X)


def test_only_the_failing_margins_are_shaded():
    (shading,) = draw.failing_bound(-np.log(np.e - 1)).collections
    corners = shading.get_paths()[0].get_extents().get_points()
    assert_allclose(corners, [[-0.54, np.log(2)], [0, 1]], atol=0.01)


def test_a_frame_shows_its_own_position():
    lines = {p: {"hinge": (np.array([1.0, 0.0]), -p / 2)} for p in (4, 8)}
    errors = {4: {"hinge": 0.1}, 8: {"hinge": 0.2}}
    plane, curves = axes = figure(rows=2)
    draw.outlier(axes, 8, X=X, y=y, lines=lines, errors=errors)
    assert_allclose(plane.collections[-1].get_offsets(), [[8, 0]])
    assert_allclose(plane.lines[0].get_xy1(), [4, 0])
    assert_allclose(curves.lines[1].get_xydata(), [[8, 0.2]])


def test_the_dots_mark_the_best_scores():
    def risk(error, eta, s):
        return eta * error(s) + (1 - eta) * error(-s)

    axes = draw.risks(risk, losses.hinge, losses.logistic, [0.8])
    assert_allclose([ax.lines[1].get_xdata()[0] for ax in axes], [1, np.log(4)], atol=0.01)
