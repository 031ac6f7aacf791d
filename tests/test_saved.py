"""Stored models name public modules only, and the names of earlier releases still lead to them."""

import io
import pickle
import subprocess
import sys

import pandas as pd
import pytest

import svmlib
from svmlib import kernels
from svmlib.book import linear, tables

X, y, _ = svmlib.datasets.make_moons(60)
FRAME = pd.DataFrame({"x": X[:, 0], "side": pd.cut(X[:, 1], 2, labels=["low", "high"])})
BUILT = 2 * kernels.Linear() + kernels.Matern().with_widths([2]).on_columns([0])
FUNCTIONS = kernels.rbf, kernels.laplacian, kernels.linear, kernels.polynomial
MODELS = [
    (svmlib.AutoKernelClassifier(), FRAME),
    (svmlib.KernelLogisticRegressionCV([0.5], kernel="laplacian"), X),
    (svmlib.KernelLogisticRegression(kernel=BUILT, n_landmarks=9), X),
    (svmlib.PlattSVM(), X),
    (svmlib.SoftMarginSVM(kernel="precomputed"), kernels.rbf(X)),
    *((svmlib.SoftMarginSVM(kernel=kernel), X) for kernel in ("poly", *FUNCTIONS)),
    *((kind(), X) for kind in (linear.LogisticRegression, linear.Pocket, linear.PrimalSVM)),
    (tables.AsNumbers(), FRAME),
]
# Read from the source of each release.
RELEASED = """
    kernels.rbf kernels.laplacian kernels.linear kernels.polynomial tables.plain_text
    linear._logistic.LogisticRegression linear._perceptron.Perceptron linear._perceptron.Pocket
    linear._primal.PrimalSVM representer.HingeFit

    book.linear._logistic.LogisticRegression book.linear._perceptron.Perceptron
    book.linear._perceptron.Pocket book.linear._primal.PrimalSVM
    book.tables._as_numbers.AsNumbers book.tables._released.plain_text
    kernels._formulas.rbf kernels._formulas.laplacian kernels._formulas.linear
    kernels._formulas.polynomial kernels._function.Function kernels._precomputed.Precomputed
"""


def names_in(saved):
    names = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    Recorder(io.BytesIO(saved)).load()
    return {name for name in names if name.startswith("svmlib")}


@pytest.mark.parametrize(("model", "rows"), MODELS)
def test_a_pickle_names_no_private_module_and_only_trusted_types(model, rows):
    names = names_in(pickle.dumps(model.fit(rows, y)))
    assert names and names <= set(svmlib.trusted_types())
    assert [name for name in names if "._" in name] == []


def test_each_old_name_is_trusted_and_opens_as_the_first_use_of_svmlib():
    names = [f"svmlib.{name}" for name in RELEASED.split()]
    assert set(names) <= set(svmlib.trusted_types())
    program = """
import pickle, sys
for full in sys.argv[1:]:
    for loaded in [name for name in sys.modules if name.startswith("svmlib")]:
        del sys.modules[loaded]
    module, name = full.rsplit(".", 1)
    assert pickle.loads(f"c{module}\\n{name}\\n.".encode()).__name__ == name
"""
    subprocess.run([sys.executable, "-c", program, *names], check=True)


def test_an_old_module_holds_only_what_was_stored():
    with pytest.raises(AttributeError, match="CHANGELOG"):
        sys.modules["svmlib.tables"].read  # noqa: B018
