"""The four estimators that read numbers, in onnxruntime."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from onnx.reference import ReferenceEvaluator
from onnxruntime import InferenceSession
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.svm import SVC

from svmlib import (
    AutoKernelClassifier,
    KernelLogisticRegression,
    KernelLogisticRegressionCV,
    PlattSVM,
    SoftMarginSVM,
)
from svmlib.export import onnx_inputs, to_onnx
from svmlib.kernels import Function, Gaussian, Laplacian, Linear, Matern, Polynomial, rbf

ESTIMATORS = [SoftMarginSVM, PlattSVM, KernelLogisticRegression, KernelLogisticRegressionCV]
DISTANCES = [Gaussian(0.3), Laplacian(0.3), *(Matern(0.2, nu) for nu in (0.5, 1.5, 2.5))]
KERNELS = [
    *DISTANCES,
    Linear(),
    Polynomial(0.3, 3, 1.0),
    Polynomial(0.3, 0),
    0.3 * Linear() + 2 * Matern(0.5).with_widths([1, 10, 3, 2]),
    Laplacian().on_columns([3, -4]) + Linear().with_widths([0.7]).on_columns([1]),
]


def run(exported, X):
    return InferenceSession(exported.SerializeToString()).run(None, {"X": X})


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("n_classes", [2, 3, 7])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_every_estimator(estimator, n_classes, kernel, blobs, agrees):
    X, y, new = blobs(n_classes)
    agrees(estimator(kernel=kernel).fit(X, y), new)


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
@pytest.mark.parametrize("n_landmarks", [None, 20])
def test_every_kernel(kernel, n_landmarks, blobs, agrees):
    X, y, new = blobs(3)
    agrees(KernelLogisticRegression(kernel=kernel, n_landmarks=n_landmarks).fit(X, y), new)


@pytest.mark.parametrize("kernel", [*DISTANCES, Linear()], ids=repr)
def test_a_large_offset(kernel, blobs, agrees):
    X, y, new = blobs()
    offset = [1.7e9, 0, -1e6, 0]
    agrees(PlattSVM(kernel=kernel).fit(X + offset, y), new + offset, atol=1e-6)


@pytest.mark.parametrize("kernel", DISTANCES, ids=repr)
def test_clusters_far_apart(kernel, blobs, agrees):
    X, y, new = blobs()
    X[::3, 0] += 1e8
    new[::3, 0] += 1e8
    agrees(KernelLogisticRegression(kernel=kernel).fit(X, y), new)


@pytest.mark.parametrize("kernel", [*DISTANCES, Linear(), Polynomial(), KERNELS[-1]], ids=repr)
@pytest.mark.parametrize(("n_columns", "density"), [(6, 0.5), (5000, 0.002)])
def test_sparse_training_rows(kernel, n_columns, density, agrees):
    X = sparse.random_array((120, n_columns), density=density, format="csr", rng=0)
    model = SoftMarginSVM(kernel=kernel).fit(X[:80], np.arange(80) % 3)
    exported = agrees(model, X + 0.5 * X[::-1], atol=1e-7)
    assert exported.ByteSize() < 200_000  # 80 dense rows of 5,000 columns would take 3 MB


@pytest.mark.parametrize(
    ("classes", "kind"),
    [
        (np.array(["spam", "垃圾", ""]), "O"),
        (np.array(["b", "a"], dtype=object), "O"),
        (np.array([7, -3, 2**40]), "i"),
        (np.array([1, 200], dtype=np.uint8), "i"),
        (np.array([False, True]), "b"),
        (np.array([-1.0, 1.0]), "f"),
    ],
)
def test_labels_keep_their_type(classes, kind, blobs, agrees):
    X, y, new = blobs(len(classes))
    exported = agrees(PlattSVM().fit(X, classes[y]), new)
    assert run(exported, new)[0].dtype.kind == kind


def test_coupling_of_many_nearly_certain_pairs(blobs, agrees):
    X, y, new = blobs(20, n_rows=200, n_columns=30)
    agrees(PlattSVM(kernel="linear", cv=2).fit(X, y), np.vstack([new, 100 * new]), atol=1e-7)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_tie_goes_to_the_first_class(n_classes, blobs, agrees):
    X, y, new = blobs(n_classes)
    agrees(KernelLogisticRegression(fit_intercept=False).fit(X, y), np.vstack([new + 8, new + 99]))


@pytest.mark.parametrize("n_rows", [0, 1, 363, 364, 365, 1000])
def test_any_number_of_rows(n_rows, blobs):
    X, y, _ = blobs()
    model = KernelLogisticRegression(kernel="laplacian").fit(X, y)  # a block has 364 rows
    new = np.random.default_rng(1).normal(size=(1000, 4))
    label, probabilities = run(to_onnx(model, X), new[:n_rows])
    assert label.shape == (n_rows,)
    assert_allclose(probabilities, model.predict_proba(new)[:n_rows], atol=1e-12)


@pytest.mark.parametrize("estimator", ESTIMATORS[:3])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_row_that_the_model_would_refuse_gives_nan(estimator, n_classes, blobs):
    X, y, new = blobs(n_classes)
    new[:2, 1] = np.nan, np.inf
    _, values = run(to_onnx(estimator().fit(X, y), X), new)
    assert np.isnan(values[:2]).all() and np.isfinite(values[2:]).all()


@pytest.mark.parametrize(
    ("convert", "dtype"),
    [
        (lambda X: X.astype(np.float32), np.float32),
        (lambda X: X.astype(int), np.float64),
        (np.ndarray.tolist, np.float64),
        (lambda X: pd.DataFrame(X, columns=list("abcd")), np.float64),
    ],
)
def test_the_sample_gives_the_type_of_the_input(convert, dtype, blobs, agrees):
    X, y, new = blobs()
    exported = agrees(PlattSVM().fit(convert(X), y), convert(new))
    assert onnx_inputs(exported, convert(new))["X"].dtype == dtype


def test_another_runtime_agrees(blobs):
    X, y, new = blobs(3)
    model = PlattSVM(kernel=Gaussian(0.2) + Laplacian(0.2)).fit(X, y)
    _, probabilities = ReferenceEvaluator(to_onnx(model, X)).run(None, {"X": new})
    assert_allclose(probabilities, model.predict_proba(new), atol=1e-9)


class Doubled(Gaussian):
    def gram(self, X, Y, centred=False):
        return super().gram(2 * X, 2 * Y)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("precomputed", "precomputed kernel cannot be exported"),
        (rbf, "callable kernel cannot be exported"),
        (Linear() + 2 * Function(rbf), "callable kernel cannot be exported"),
        (Doubled(), "kernel Doubled cannot be exported"),
    ],
)
def test_kernels_without_a_formula_are_refused(kernel, message, blobs):
    X, y, _ = blobs()
    X = rbf(X) if kernel == "precomputed" else X
    with pytest.raises(ValueError, match=message):
        to_onnx(SoftMarginSVM(kernel=kernel).fit(X, y), X)


def test_wrong_arguments(blobs):
    X, y, _ = blobs()
    with pytest.raises(NotFittedError):
        to_onnx(PlattSVM(), X)
    with pytest.raises(TypeError, match="estimator of svmlib.*not SVC"):
        to_onnx(SVC().fit(X, y), X)
    model = PlattSVM().fit(X, y)
    with pytest.raises(TypeError, match="X_sample must be a table"):
        to_onnx(model, None)
    with pytest.raises(ValueError, match="3 features"):
        to_onnx(model, X[:, :3])
    with pytest.raises(ValueError, match="3 columns"):
        onnx_inputs(to_onnx(model, X), X[:, :3])


def test_a_missing_extra_gives_the_install_command():
    code = "import sys; sys.modules['onnx'] = None; import svmlib; import svmlib.export"
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert 'pip install ".[onnx]"' in error.splitlines()[-1]


@pytest.mark.parametrize("n_classes", [2, 6])
def test_regions(n_classes, blobs, agrees):
    X, y, new = blobs(n_classes, n_rows=900)
    model = AutoKernelClassifier(memory_limit=5).fit(X, y)
    assert model.n_regions_ > 5
    agrees(model, new)
    agrees(model, new[:1])  # most regions are then skipped
