import numpy as np
import pytest
from matplotlib.figure import Figure

from svmlib.book.figures import platt as draw

SCORES = np.array([1.0, -1.0, 1.02, -2.0, 0.4, -0.98])
LABELS = np.array([1, -1, 1, -1, -1, 1])


@pytest.fixture
def ax():
    return Figure().subplots()


def test_shares_are_taken_over_neighbouring_scores(ax):
    scores = np.random.default_rng(0).permutation(40)
    (dots,) = draw.shares_by_score(scores, np.where(scores > 20, 1, -1), ax=ax).lines
    expected = np.c_[np.arange(0.5, 40, 2), [0] * 10 + [0.5] + [1] * 9]
    np.testing.assert_allclose(dots.get_xydata(), expected)


def test_the_sigmoid_rises_through_one_half_at_minus_B_over_A(ax):
    (curve,) = draw.sigmoid(2.0, -1.0, label="g", ax=ax).lines
    heights = np.interp([0.5, 0.5 + np.log(3) / 2], *curve.get_data())
    np.testing.assert_allclose(heights, [0.5, 0.75], atol=1e-4)


def test_a_path_is_marked_at_both_ends(ax):
    path = np.array([[0.0, 0.0, 9.0], [1.0, 2.0, 9.0], [3.0, 4.0, 9.0]])
    _, start, end = draw.weight_paths({"run": path}, ax=ax).lines
    assert start.get_xydata().tolist() == [[0, 0]]
    assert end.get_xydata().tolist() == [[3, 4]]


def test_a_flat_sigmoid_makes_one_point_of_the_reliability_diagram():
    axes = Figure().subplots(1, 2)
    scores, y = np.tile(SCORES, 10), np.tile(LABELS, 10)
    _, right = draw.sigmoid_and_reliability(axes, scores, y, 0.0, np.log(3), 0.8370)
    np.testing.assert_allclose(right.containers[0].lines[0].get_xydata(), [[0.75, 0.5]])
    assert "log loss 0.837" in {right.get_title(side) for side in ("left", "center")}


def test_the_histogram_keeps_a_pile_at_the_margin_in_one_bar(ax):
    draw.score_histogram(SCORES, LABELS, title="scores", ax=ax)
    positives, negatives = (
        {round(bar.get_center()[0], 6): bar.get_height() for bar in bars if bar.get_height()}
        for bars in ax.containers
    )
    assert positives == {-1.0: 1, 1.0: 2}
    assert negatives == {-2.0: -1, -1.0: -1, 0.4: -1}


def test_the_posterior_is_drawn_against_the_score(ax):
    draw.posterior_by_score(np.array([-1.0, 2.0]), np.array([0.2, 0.9]), ax=ax)
    assert ax.collections[0].get_offsets().tolist() == [[-1, 0.2], [2, 0.9]]
