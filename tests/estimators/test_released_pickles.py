"""Models saved by each release must load and predict as they did. Never regenerate these files."""

import pickle
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline

RELEASED = Path(__file__).with_name("released")
# Every kind of kernel and input. Each case holds a pickled model, and what it gave in 0.1.0.
SAVED = pickle.loads((RELEASED / "0.1.0-kernels.pickle").read_bytes())

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def test_saved_models_predict_as_they_did():
    X, records = pickle.loads((RELEASED / "0.1.0.pickle").read_bytes())
    assert records
    for model, labels, scores in records:
        assert_array_equal(model.predict(X), labels)
        assert_allclose(model.decision_function(X), scores, atol=1e-9)


@pytest.mark.parametrize("name", SAVED["cases"])
def test_saved_models_open_whole(name):
    case = SAVED["cases"][name]
    X = pd.DataFrame(case["X"], columns=list("abcd")) if case["form"] == "frame" else case["X"]
    opened = pickle.loads(case["model"])
    for model in (opened, pickle.loads(pickle.dumps(opened))):
        assert_array_equal(model.predict(X), case["labels"])
        assert_allclose(model.decision_function(X), case["scores"], atol=1e-9)
        last = model[-1] if isinstance(model, Pipeline) else model
        for attribute, expected in case["attributes"].items():
            value = getattr(last, attribute)
            assert_array_equal(value.toarray() if sparse.issparse(value) else value, expected)
        assert repr(clone(model)) == repr(model)
        assert getattr(last, "svm_", last).kernel_ == last.kernel_


def test_saved_class_weights_are_recovered():
    model = pickle.loads(SAVED["cases"]["platt-frame-weights"]["model"])
    assert_array_equal(model.class_weight_, [1, 3])
    assert model.weighted_calibration


@pytest.mark.filterwarnings("ignore:The best lam")
def test_models_saved_before_their_fit_can_be_fitted():
    X, y = SAVED["cases"]["svm-linear"]["X"], [0] * 4 + [1] * 6
    for model in pickle.loads(SAVED["unfitted"]):
        fresh = type(model)(2)
        assert_array_equal(
            model.fit(X, y).decision_function(X), fresh.fit(X, y).decision_function(X)
        )
