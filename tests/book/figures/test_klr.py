import numpy as np
from numpy.testing import assert_allclose
from scipy.special import entr, expit

from svmlib import KernelLogisticRegression, plots
from svmlib.book.figures import klr as draw
from svmlib.datasets import make_moons

LINE = np.linspace(-2, 2, 9)
X_1D, Y_1D = np.array([-1.0, 0.0, 1.0]), np.array([-1, 1, 1])


def test_maps_name_their_panels_and_share_one_colour_bar():
    X, y, eta = make_moons(30)
    axes = draw.maps({"first": eta, "second": eta}, X, y)
    assert [ax.get_title("left") for ax in axes] == ["first", "second"]
    assert [len(ax.child_axes) for ax in axes] == [0, 1]


def test_against_truth_puts_the_truth_across_and_the_estimate_up():
    X, y, eta = make_moons(30)
    model = KernelLogisticRegression().fit(X, y)
    _, right = draw.against_truth(plots.figure(2), model, X, y, eta, X[:5])
    expected = np.c_[eta(X[:5]), model.predict_proba(X[:5])[:, 1]]
    assert_allclose(right.collections[0].get_offsets(), expected)


def test_basis_functions_omit_zero_terms_and_end_with_the_sum():
    dense = np.exp(-((LINE[:, None] - X_1D) ** 2)) * Y_1D
    left, right = draw.basis_functions(LINE, X_1D, Y_1D, {"KLR": dense, "SVM": dense * [1, 0, 1]})
    assert len(left.lines) == len(right.lines) + 1
    assert_allclose(right.lines[-1].get_ydata(), dense[:, 0] + dense[:, 2])


def test_race_plots_against_work_under_one_legend():
    curves = {"slow": ([0, 2, 4], [1, 0.5, 0.2]), "fast": ([0, 5], [1, 1e-3])}
    axes = draw.race({"easy": curves, "hard": curves}, budget=5)
    assert list(axes[1].lines[1].get_xdata()) == [0, 5]
    (legend,) = axes[0].figure.legends
    assert [text.get_text() for text in legend.get_texts()] == ["slow", "fast"]


def test_coefficients_draw_the_slopes_of_the_two_errors():
    fit = (X_1D, np.array([1.0, 0.5, 0.0]))
    left, right = draw.coefficients(Y_1D, {"SVM": fit, "KLR": fit})
    assert left.lines[0].get_xydata()[1:3].tolist() == [[1, 1], [1, 0]]
    margins, weights = right.lines[0].get_data()
    assert_allclose(weights, 1 / (1 + np.exp(margins)))


def test_far_field_shades_the_extent_of_the_data():
    (shade,) = draw.far_field(LINE, {"model": expit(LINE)}, X_1D).patches
    assert (shade.get_x(), shade.get_width()) == (-1, 2)


def test_tangents_are_marked_where_they_touch_the_error():
    ax = draw.tangents([0.2], [entr(0.2) + entr(0.8)])
    ((margin, height),) = ax.lines[-1].get_xydata()
    assert_allclose(height, np.log1p(np.exp(-margin)))


def test_certificate_shows_the_difference_of_primal_and_dual():
    _, right = draw.certificate(np.array([0.7, 0.4, 0.3]), np.array([-1.0, 0.2, 0.29]))
    assert_allclose(right.lines[0].get_ydata(), [1.7, 0.2, 0.01])


def test_process_puts_the_prior_left_and_the_posterior_with_its_mode_right():
    draws = LINE[:, None]
    left, right = draw.process(LINE, X_1D, Y_1D, 3 * LINE, prior=draws, posterior=2 * draws)
    heights = [line.get_ydata() for line in (*left.lines, *right.lines)]
    assert_allclose(heights, expit(np.outer([1, 2, 3], LINE)))


def test_contest_gives_each_model_its_own_column_of_results():
    runs = np.array([[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]])
    (ax,) = draw.contest({"moons": runs}, ["a", "b", "c"], "distance").flat
    assert_allclose(ax.collections[2].get_offsets()[:, 0], [0.3, 0.6])
