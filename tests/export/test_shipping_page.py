"""The code of docs/shipping.md on ONNX and skops runs, and the trusted types are enough."""

import re
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import KFold

from svmlib import (
    KernelLogisticRegression,
    KernelLogisticRegressionCV,
    PlattSVM,
    SoftMarginSVM,
    trusted_types,
)
from svmlib.kernels import Linear, Matern, rbf

PAGE = Path(__file__).parents[2] / "docs" / "shipping.md"


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    text, names = PAGE.read_text("utf-8").partition("## One fit on a cluster")[0], {}
    with chdir(tmp_path_factory.mktemp("shipping")):
        for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            exec(code, names)
    return names


def test_the_examples_agree_with_the_model(names):
    model, X = names["model"], names["X"]
    assert_array_equal(names["label"], model.predict(X))
    assert_allclose(names["probabilities"], model.predict_proba(X), atol=1e-9)
    assert names["one_label"] == model.predict([[None, "Oslo"]])
    assert_array_equal(names["loaded"].predict_proba(X), model.predict_proba(X))


def test_the_trusted_types_are_enough(names, blobs):
    X, y, _ = blobs(3, n_rows=45)
    built = 2 * Linear() + Matern().with_widths([1, 2]).on_columns([0, 3])
    tables = [("poly", X), (built, X), ("precomputed", rbf(X))]
    tables += [("rbf", sparse.csr_array(X)), ("linear", sparse.csr_matrix(X))]
    estimators = SoftMarginSVM, PlattSVM, KernelLogisticRegression, KernelLogisticRegressionCV
    fits = [(kind(kernel=k).fit(A, y), A) for kind in estimators for k, A in tables]
    fits += [(KernelLogisticRegression(n_landmarks=9).fit(X, np.array(list("abc"))[y]), X)]
    for model, rows in [*fits, (names["model"], names["X"])]:
        saved = skops.io.dumps(model)
        loaded = skops.io.loads(saved, trusted=trusted_types())
        assert_array_equal(loaded.decision_function(rows), model.decision_function(rows))
        assert_array_equal(loaded.predict(rows), model.predict(rows))
        if hasattr(model, "log_marginal_likelihood") and model.kernel != "precomputed":
            assert loaded.log_marginal_likelihood() == model.log_marginal_likelihood()


@pytest.mark.parametrize("options", [{"kernel": rbf}, {"cv": KFold(3)}, {"class_weight": {0: 2}}])
def test_objects_passed_in_make_the_round_trip(options, blobs):
    X, y, _ = blobs()
    model = PlattSVM(**options).fit(X, y)
    saved = skops.io.dumps(model)
    loaded = skops.io.loads(saved, trusted=skops.io.get_untrusted_types(data=saved))
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
