"""``AutoKernelClassifier`` on tables with about as many columns as rows, or more."""

import numpy as np
import pandas as pd
import pytest

from svmlib import AutoKernelClassifier, kernels


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(120, 60))).add_prefix("x")
    X["shop"], X["flag"] = rng.choice(list("abcdefghijklmnopqrst"), 120), rng.random(120) < 0.2
    X["kind"] = rng.choice(list("abc"), 120)
    y = X.iloc[:, :60].sum(axis=1) / 4 + 4 * (X["kind"] == "a") > 1
    X.loc[::7, "x1"] = np.nan
    return X, AutoKernelClassifier().fit(X, y)


def test_a_category_matters_in_the_linear_term(mixed):
    X, model = mixed
    assert kernels.Linear() in model.kernel_.kernel.get_params().values()
    assert X.columns[model.feature_importances_.argmax()] == "kind"
