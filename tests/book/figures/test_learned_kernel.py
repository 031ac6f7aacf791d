from types import SimpleNamespace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import expit

from svmlib.book.figures import learned_kernel as draw


def test_a_slice_holds_the_other_columns_at_zero():
    seen = []

    def predict_proba(rows):
        seen.append(rows)
        return expit(np.outer(rows[:, 0], [-1, 1]))

    X = np.random.default_rng(0).normal(size=(10, 5))
    models = dict.fromkeys(["left", "right"], SimpleNamespace(predict_proba=predict_proba))
    axes = draw.slices(models, X, np.sign(X[:, 0]), lambda plane: expit(plane[:, 1]))
    assert all("true boundary" in ax.get_legend_handles_labels()[1] for ax in axes)
    rows = np.vstack(seen)
    assert rows.any(axis=0).tolist() == [True, True, False, False, False]


def test_the_band_reaches_two_standard_deviations():
    line, mean, variance = np.array([[0.0, 1.0], [0.0, 1.0], [4.0, 0.25]])
    ax = draw.posterior_band(Figure().subplots(), line, mean, variance, line, np.array([-1, 1]))
    heights = np.unique(ax.collections[0].get_paths()[0].vertices[:, 1])
    np.testing.assert_allclose(heights, expit([-4, 0, 2, 4]))


def test_the_dot_lies_on_the_evidence_curve():
    ax = draw.evidence_curve(Figure().subplots(), [0.1, 1, 10], np.array([-9, -7, -8]), 1)
    assert ax.lines[1].get_xydata().tolist() == [[1, -7]]


def test_tables_keep_their_own_ratios_when_sorted():
    ratios = pd.DataFrame({"auto": [1.1, 0.6], "klr": [2.0, 0.9]}, index=["loss", "win"])
    ax = draw.suite_ratios(ratios)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["win", "loss"]
    assert [list(line.get_xdata()) for line in ax.lines[:2]] == [[0.6, 1.1], [0.9, 2.0]]
