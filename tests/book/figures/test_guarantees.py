import numpy as np
from matplotlib.figure import Figure

from svmlib.book.figures import guarantees as draw


def test_the_roc_curve_starts_at_the_origin_and_chance_is_the_base_rate():
    rate, recall, precision = np.array([[0, 0.5, 1], [1, 1, 1], [1, 1 / 2, 1 / 3]])
    left, right = draw.ranking_curves(Figure().subplots(1, 2), rate, recall, precision)
    np.testing.assert_allclose(left.lines[0].get_xydata(), [[0, 0], [0, 1], [0.5, 1], [1, 1]])
    np.testing.assert_allclose(right.lines[0].get_xydata(), np.c_[recall, precision])
    np.testing.assert_allclose(right.lines[1].get_ydata(), 1 / 3)


def test_the_band_has_positives_above_it_and_negatives_below():
    scores, y = np.array([-1.0, 0.5, 0.2]), np.array([-1, 1, -1])
    intervals = np.array([[0, 0.3], [0.5, 1]])
    ax = draw.venn_abers_band(np.array([-1, 1]), intervals, scores, y, ax=Figure().subplots())
    upper, lower, positives, negatives = ax.lines
    np.testing.assert_allclose(np.c_[lower.get_ydata(), upper.get_ydata()], intervals)
    assert list(positives.get_xdata()) == [0.5] and min(positives.get_ydata()) > 1
    assert list(negatives.get_xdata()) == [-1, 0.2] and max(negatives.get_ydata()) < 0
