"""Models saved by release 0.2.0 must load and predict as they did. Never regenerate the archive.

It holds each model in several formats. Its JSON files hold rows, and what 0.2.0 made of them.
"""

import io
import json
import pickle
import re
import warnings
from pathlib import Path
from zipfile import ZipFile

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from onnxruntime import InferenceSession
from scipy import sparse
from sklearn.base import clone

from svmlib import trusted_types
from svmlib.export import onnx_inputs, to_onnx

ARCHIVE = ZipFile(io.BytesIO((Path(__file__).with_name("released") / "0.2.0.zip").read_bytes()))
TABLES, CASES = (json.loads(ARCHIVE.read(name)) for name in ("tables.json", "cases.json"))
MODELS = CASES["fitted"] | CASES["chapter 8"]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
with_unseen_levels = pytest.mark.filterwarnings("ignore:Column .* has a level that training lacked")


def files_of(cases):
    files = [file for file in ARCHIVE.namelist() if Path(file).stem in cases]
    assert {Path(file).stem for file in files} == set(cases)
    return pytest.mark.parametrize("file", files)


def table(name):
    if isinstance(TABLES[name], list):
        return np.array(TABLES[name])
    frame = pd.DataFrame(TABLES[name])
    return frame.assign(joined=pd.to_datetime(frame["joined"]))


def opened(file):
    """The saved object, and its copy after another save in the same format."""
    saved, path = ARCHIVE.read(file), Path(file)
    if path.suffix == ".pickle":
        first = pickle.loads(saved)
        return first, pickle.loads(pickle.dumps(first))
    if path.suffix == ".joblib":
        first, again = joblib.load(io.BytesIO(saved)), io.BytesIO()
        joblib.dump(first, again)
        return first, joblib.load(io.BytesIO(again.getvalue()))
    trusted = trusted_types()
    if path.stem in CASES["chapter 8"]:  # it wraps its winner in other libraries' types
        trusted += [t for t in skops.io.get_untrusted_types(data=saved) if "svmlib" not in t]
    first = skops.io.loads(saved, trusted=trusted)
    return first, skops.io.loads(skops.io.dumps(first), trusted=trusted)


def assert_same(value, expected, name):
    if isinstance(expected, dict):
        for key, part in expected.items():
            assert_same(value[key], part, f"{name}[{key!r}]")
    else:
        value = np.asarray(value.toarray() if sparse.issparse(value) else value)
        assert_array_equal(value, expected, err_msg=name)
        assert value.shape == np.shape(expected), name


@files_of(MODELS)
def test_saved_models_open_whole_and_answer_as_they_did(file):
    case = MODELS[Path(file).stem]
    X = table(case["rows"])
    for model in opened(file):
        with warnings.catch_warnings(record=True, action="always") as caught:
            answers = {method: getattr(model, method)(X) for method in case["answers"]}
        assert sorted({str(each.message) for each in caught}) == case["warnings"]
        assert answers.pop("predict").tolist() == case["answers"]["predict"]
        for method, answer in answers.items():
            assert_allclose(answer, case["answers"][method], rtol=0, atol=1e-9, err_msg=method)
        for attribute, expected in case["attributes"].items():
            assert_same(getattr(model, attribute), expected, attribute)
        if "log_marginal_likelihood" in case:
            assert model.log_marginal_likelihood() == pytest.approx(case["log_marginal_likelihood"])
        assert repr(clone(model)) == repr(model)


@files_of(["auto-shops"])
def test_levels_beyond_the_200_commonest_draw_no_warning(file):
    for model in opened(file):
        with warnings.catch_warnings(action="error"):
            found = model.predict_proba(table("known shops"))
        expected = MODELS["auto-shops"]["answers"]["predict_proba"][: len(found)]
        assert_allclose(found, expected, rtol=0, atol=1e-9)


@with_unseen_levels
@pytest.mark.parametrize("name", [name for name in MODELS if re.search("auto|kernel", name)])
def test_saved_models_with_a_learned_kernel_are_exported(name):
    X, expected = table(MODELS[name]["rows"]), MODELS[name]["answers"]
    exported = to_onnx(opened(f"{name}.pickle")[0], X)
    session = InferenceSession(exported.SerializeToString())
    labels, probabilities = session.run(None, onnx_inputs(exported, X))
    assert labels.tolist() == expected["predict"]
    assert_allclose(probabilities, expected["predict_proba"], rtol=0, atol=1e-9)


@with_unseen_levels
@files_of(CASES["kernels"])
def test_saved_kernels_keep_their_values(file):
    case = CASES["kernels"][Path(file).stem]
    first, second = opened(file)
    assert first == second
    for kernel in (first, second):
        assert_allclose(kernel(table(case["rows"])), case["matrix"], rtol=0, atol=1e-12)
        assert_allclose(kernel.theta, case["theta"])
        assert clone(kernel) == kernel


@pytest.mark.filterwarnings("ignore:The best lam")
@files_of(CASES["unfitted"])
def test_models_saved_before_their_fit_keep_their_arguments_and_can_be_fitted(file):
    case = CASES["unfitted"][Path(file).stem]
    X, y = table(case["rows"]), case["labels"]
    for model in opened(file):
        assert {name: getattr(model, name) for name in case["arguments"]} == case["arguments"]
        fresh = type(model)(**model.get_params(deep=False))
        assert_array_equal(
            model.fit(X, y).decision_function(X), fresh.fit(X, y).decision_function(X)
        )
