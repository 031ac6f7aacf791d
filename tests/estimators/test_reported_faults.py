"""Ordinary calls that have failed, here or in other libraries."""

import warnings

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVC

from svmlib import (
    KernelLogisticRegression,
    KernelLogisticRegressionCV,
    PlattSVM,
    SoftMarginSVM,
    datasets,
    kernels,
)

X, y, _ = datasets.make_moons(60)
FOUR = [SoftMarginSVM, PlattSVM, KernelLogisticRegression, KernelLogisticRegressionCV]


class TestLabels:
    @pytest.mark.parametrize(("dtype", "kind"), [("Int64", "i"), ("UInt8", "u"), ("boolean", "b")])
    def test_nullable_labels_keep_their_type(self, make, dtype, kind):
        labels = pd.Series(y > 0).astype(dtype)
        for given in (labels, labels.array, labels.astype("category")):
            predicted = make().fit(X, given).predict(X)
            assert predicted.dtype.kind == kind
            assert np.mean(predicted == (y > 0)) > 0.8

    def test_large_integers_keep_their_digits(self):
        model = SoftMarginSVM().fit(X, pd.Series(2**60 + y, dtype="Int64"))
        assert model.classes_.tolist() == [2**60 - 1, 2**60 + 1]

    def test_class_weights_for_digits_as_text(self, make):
        model = make(class_weight={"1": 9}).fit(X, np.where(y > 0, "1", "0"))
        expected = make(class_weight={1: 9}).fit(X, y)
        assert_array_equal(model.class_weight_, [1, 9])
        assert_array_equal(model.decision_function(X), expected.decision_function(X))

    def test_a_class_weight_for_no_class_is_named(self):
        with pytest.raises(ValueError, match=r"names \['1'\], but the classes are \[-1, 1\]"):
            SoftMarginSVM(class_weight={"1": 9}).fit(X, y)

    @pytest.mark.parametrize("estimator", FOUR)
    @pytest.mark.parametrize("count", [20_000, 5000])
    def test_an_identifier_is_refused(self, estimator, count):
        with pytest.raises(ValueError, match=f"{count} classes, but the limit is 1000"):
            estimator().fit(np.zeros((20_000, 1)), np.arange(20_000) % count)


def shared_letters(A, B):
    return np.array([[len(set(a) & set(b)) for b in B] for a in A])


class TestKernelFunctions:
    @pytest.mark.parametrize(
        "container", [list, tuple, np.array, pd.Series, lambda words: [set(w) for w in words]]
    )
    def test_rows_of_any_kind(self, make, container):
        model = make(kernel=shared_letters).fit(container(["ab", "ac", "xy", "xz"]), [0, 0, 1, 1])
        assert_array_equal(model.predict(container(["ca", "zy", "abcd"])), [0, 1, 0])

    def test_a_frame_arrives_as_a_frame(self, on_fixed_folds):
        make = on_fixed_folds

        def kernel(A, B):
            return kernels.rbf(A[["u", "v"]], B[["u", "v"]])

        frame = pd.DataFrame(X, columns=["u", "v"], index=np.arange(60)[::-1] * 2)
        expected = make(gamma=1).fit(X, y).decision_function(X)
        for table in (frame, frame.assign(note="text")):
            model = make(kernel=kernel).fit(table, y)
            assert_allclose(model.decision_function(table), expected, atol=1e-6)

    def test_a_function_may_handle_missing_values_itself(self):
        gaps = np.where(np.arange(60)[:, None] == 30, np.nan, X)
        model = SoftMarginSVM(kernel=lambda A, B: kernels.rbf(np.nan_to_num(A), np.nan_to_num(B)))
        expected = SoftMarginSVM(gamma=1).fit(np.nan_to_num(gaps), y).predict(X)
        assert_array_equal(model.fit(gaps, y).predict(X), expected)

    def test_integers_can_index_a_matrix(self):
        K, ids = kernels.rbf(X), np.arange(60)[:, None]
        model = SoftMarginSVM(kernel=lambda A, B: K[A, B.T]).fit(ids, y)
        assert_array_equal(model.predict(ids), SoftMarginSVM(gamma=1).fit(X, y).predict(X))

    @pytest.mark.parametrize(
        "container",
        [np.ndarray.tolist, pd.DataFrame, np.uint8, lambda A: pd.DataFrame(np.uint8(A))],
    )
    @pytest.mark.parametrize("kernel", [lambda A, B: A @ B.T, lambda A, B: A[:, :2] @ B.T])
    def test_a_function_of_float_arrays_takes_any_table_of_numbers(self, kernel, container):
        points = np.rint(20 * (X - X.min()))
        expected = KernelLogisticRegression(kernel="linear").fit(points, y).predict_proba(points)
        model = KernelLogisticRegression(kernel=kernel).fit(container(points), y)
        assert_allclose(model.predict_proba(container(points)), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("estimator", "arguments"),
    [
        (SoftMarginSVM, {"solver": "qp", "max_iter": 40, "C": 2.0, "tol": 2.0**-10}),
        (PlattSVM, {"cv": 3, "random_state": 1, "kernel": "poly", "degree": 2, "coef0": 1.0}),
        (KernelLogisticRegression, {"n_landmarks": 30, "lam": 0.25, "memory_limit": 100}),
        (KernelLogisticRegressionCV, {"lams": 1, "cv": 3, "gamma": 0.5, "fit_intercept": False}),
    ],
)
@pytest.mark.parametrize(("integer", "real"), [(np.int64, np.float64), (np.int8, np.float32)])
def test_numpy_scalars_are_like_pythons(estimator, arguments, integer, real):
    types = {int: integer, float: real, str: np.str_, bool: np.bool_}
    model = estimator(**{name: types[type(v)](v) for name, v in arguments.items()}).fit(X, y)
    expected = estimator(**arguments).fit(X, y).decision_function(X)
    assert_array_equal(model.decision_function(X), expected)


def test_progress_on_the_multiprocessing_backend(capsys):
    with parallel_config("multiprocessing"), warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about forking, since Python 3.12
        model = KernelLogisticRegressionCV([0.1], cv=2, verbose=True, n_jobs=2).fit(X, y)
    assert_allclose(model.scores_, KernelLogisticRegressionCV([0.1], cv=2).fit(X, y).scores_)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("model", "n_rows", "n_classes", "advice"),
    [
        *((estimator(), 130_000, 2, "n_landmarks") for estimator in FOUR),
        (KernelLogisticRegression(n_landmarks=10**9), 130_000, 2, "n_landmarks"),
        (SoftMarginSVM(kernel="linear"), 130_000, 2, "n_landmarks"),
        (PlattSVM(), 4000, 1000, "KernelLogisticRegression"),
    ],
)
def test_a_long_fit_warns_before_it_starts(model, n_rows, n_classes, advice):
    points = np.random.default_rng(0).normal(size=(n_rows, 2))
    with pytest.raises(UserWarning, match=f"minutes.*{advice}"):
        model.fit(points, np.arange(n_rows) % n_classes)  # here a warning is an error


class TestScriptsForSVC:
    def test_its_arguments_work(self):
        arguments = {"random_state": 0, "cache_size": 500, "class_weight": "balanced"}
        ours, peer = (m(shrinking=False, **arguments).fit(X, y) for m in (SoftMarginSVM, SVC))
        assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=5e-3)
        assert_allclose(ours.class_weight_, peer.class_weight_)
        assert_allclose(PlattSVM(**arguments).fit(X, y).class_weight_, peer.class_weight_)

    def test_cache_size_is_the_memory_limit(self):
        with pytest.raises(ValueError, match="0.01 MB"):
            SoftMarginSVM(solver="qp", cache_size=0.01).fit(X, y)

    def test_probabilities_point_to_platt(self):
        with pytest.raises(ValueError, match="PlattSVM"):
            SoftMarginSVM(probability=True).fit(X, y)
        with pytest.raises(AttributeError, match="PlattSVM"):
            SoftMarginSVM().fit(X, y).predict_proba(X)

    def test_class_weights_can_leave_the_sigmoid_alone(self):
        points, labels, _ = datasets.make_moons(500, noise=0.6, positive_rate=0.14)
        weighted, plain = (
            PlattSVM(class_weight="balanced", weighted_calibration=choice).fit(points, labels)
            for choice in (True, False)
        )
        assert_array_equal(plain.dual_coef_, weighted.dual_coef_)
        rate = np.mean(labels > 0)
        assert plain.predict_proba(points)[:, 1].mean() == pytest.approx(rate, abs=0.01)
        assert weighted.predict_proba(points)[:, 1].mean() > rate + 0.1
