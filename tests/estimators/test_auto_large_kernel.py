"""What a large table teaches the kernel, beyond what a small one can."""

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import spearmanr

from svmlib import AutoKernelClassifier
from svmlib._fitting.learning import large


def test_levels_that_are_alike_end_up_close_together():
    rng = np.random.default_rng(0)
    names, level, x = (
        rng.permutation(list("abcdefgh")),
        rng.integers(8, size=3000),
        rng.random(3000),
    )
    y = rng.random(3000) < expit(5 * np.sin(6 * x + 0.4 * level))
    model = AutoKernelClassifier(memory_limit=50).fit(pd.DataFrame({"c": names[level], "x": x}), y)
    K = model.kernel_(pd.DataFrame({"c": names, "x": 0.5}))
    first, second = np.triu_indices(8, 1)
    assert spearmanr(K[first, second], second - first).statistic < -0.8


def test_regions_show_the_kernel_what_random_blocks_cannot(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.random((8000, 3))
    eta = expit(4 * np.sin(32 * X[:, 0]) * np.sin(32 * X[:, 1]) + 6 * (X[:, 0] + X[:, 1] - 1))
    y = rng.random(len(X)) < eta

    def error():
        model = AutoKernelClassifier(memory_limit=20).fit(X[:7000], y[:7000])
        return np.abs(model.predict_proba(X[7000:])[:, 1] - eta[7000:]).mean()

    with_regions = error()
    monkeypatch.setattr(large, "_regions", lambda *arguments: [])
    assert with_regions < 0.8 * error()
