"""skl2onnx's own to_onnx gives the model's answer, or refuses."""

import numpy as np
import pandas as pd
import pytest
import skl2onnx
from numpy.testing import assert_allclose
from onnxruntime import InferenceSession
from skl2onnx.common.data_types import DoubleTensorType
from sklearn import preprocessing as pre
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsTransformer
from sklearn.pipeline import make_pipeline, make_union

from svmlib import AutoKernelClassifier, KernelLogisticRegression, PlattSVM
from svmlib.export import to_onnx  # noqa: F401  (it registers the estimators)

y = np.arange(60) % 2
X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["a", "b b", "c"])
X["a"] += 3 * y
SCALED = make_pipeline(pre.StandardScaler(), PlattSVM())


def run(exported, X):
    session = InferenceSession(exported.SerializeToString())
    columns = [X[[name]].to_numpy() for name in X] if hasattr(X, "columns") else [X]
    return session.run(None, {i.name: own for i, own in zip(session.get_inputs(), columns)})[1]


@pytest.mark.parametrize(
    "model",
    [
        PlattSVM(),
        AutoKernelClassifier(),
        SCALED,
        GridSearchCV(SCALED, {}, cv=2),
        make_pipeline(make_union("drop", pre.StandardScaler()), PlattSVM()),
        make_pipeline(make_column_transformer((pre.StandardScaler(), [0])), PlattSVM()),
    ],
)
def test_columns_are_matched_by_name(model):
    model, reordered = clone(model).fit(X, y), X[["c", "a", "b b"]]
    found = run(skl2onnx.to_onnx(model, reordered), reordered)
    assert_allclose(found, model.predict_proba(X), atol=1e-9)
    with pytest.raises(ValueError, match=r"lack columns.*\['a'\]"):
        skl2onnx.to_onnx(model, X.rename(columns={"a": "z"}))


def test_a_column_that_the_model_ignores_may_be_absent():
    model = AutoKernelClassifier().fit(X.assign(constant=1.0).iloc[:, ::-1], y)
    assert_allclose(run(skl2onnx.to_onnx(model, X), X), model.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize("width", [3, None])
def test_a_matrix_is_read_by_position(width):
    model, types = clone(SCALED).fit(X, y), [("rows", DoubleTensorType([None, width]))]
    exported = skl2onnx.convert_sklearn(model, initial_types=types, options={"zipmap": False})
    assert_allclose(run(exported, X.to_numpy()), model.predict_proba(X), atol=1e-9)
    with pytest.raises(ValueError, match="4 columns"):
        skl2onnx.to_onnx(model, np.zeros((1, 4)))


def test_the_steps_are_those_of_our_own_export():
    rows, new = X.to_numpy(), np.array([[np.nan, 0, 0]])
    model = make_pipeline(pre.PowerTransformer(), AutoKernelClassifier()).fit(rows, y)
    assert_allclose(run(skl2onnx.to_onnx(model, rows), new), model.predict_proba(new), atol=1e-9)
    model = make_pipeline(pre.Binarizer(), PlattSVM()).fit(rows, y)
    assert np.isnan(run(skl2onnx.to_onnx(model, rows), new)).all()
    with pytest.raises(ValueError, match="the step KNeighborsTransformer"):
        skl2onnx.to_onnx(make_pipeline(KNeighborsTransformer(), PlattSVM()).fit(rows, y), rows)


@pytest.mark.parametrize(
    "model",
    [
        CalibratedClassifierCV(KernelLogisticRegression(), cv=2),
        VotingClassifier([("one", SCALED)], flatten_transform=False),
        StackingClassifier([("one", LogisticRegression())], KernelLogisticRegression(), cv=2),
    ],
)
def test_an_estimator_inside_another_is_refused(model):
    rows = X.to_numpy(np.float32)
    with pytest.raises(ValueError, match="not inside an ensemble"):
        skl2onnx.to_onnx(model.fit(rows, y), rows)


def test_other_pipelines_are_left_to_skl2onnx():
    rows = X.to_numpy(np.float32)
    model = GridSearchCV(make_pipeline(pre.StandardScaler(), LogisticRegression()), {}, cv=2)
    exported = skl2onnx.to_onnx(model.fit(rows, y), rows, options={"zipmap": False})
    assert_allclose(run(exported, rows), model.predict_proba(rows), atol=1e-5)
