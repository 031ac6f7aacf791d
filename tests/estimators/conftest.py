"""Every estimator with every solver. In this folder an unexpected warning fails the test."""

import warnings
from functools import partial

import pytest
from sklearn.model_selection import StratifiedKFold

from svmlib import KernelLogisticRegression, KernelLogisticRegressionCV, PlattSVM, SoftMarginSVM

# Any other choice than 0.1 underfits, and draws a warning that fails the test.
LAMS = [1e4, 0.1, 1e3]
EXACT = {
    "svm-qp": partial(SoftMarginSVM, solver="qp", tol=1e-9),
    "svm-smo": partial(SoftMarginSVM, solver="smo", tol=1e-9),
    "platt-qp": partial(PlattSVM, solver="qp", tol=1e-9),
    "platt-smo": partial(PlattSVM, solver="smo", tol=1e-9),
    "klr-newton": partial(KernelLogisticRegression, solver="newton", tol=1e-14),
    "klr-cg": partial(KernelLogisticRegression, solver="cg", tol=1e-14),
    "klr-cv": partial(KernelLogisticRegressionCV, lams=LAMS, tol=1e-14),
}


@pytest.fixture(autouse=True)
def _warnings_are_errors(request):
    with warnings.catch_warnings():
        if not request.node.get_closest_marker("filterwarnings"):
            warnings.simplefilter("error")
            warnings.filterwarnings("ignore", "The best lam, 0.1, is at the edge")
        yield


@pytest.fixture(params=EXACT)
def make(request):
    return EXACT[request.param]


@pytest.fixture
def on_fixed_folds(make):
    """The default folds follow the rows' values, which a kernel matrix does not show."""
    return partial(make, cv=StratifiedKFold(5)) if make.func is PlattSVM else make


@pytest.fixture(params=["qp", "smo"])
def svm(request):
    return partial(SoftMarginSVM, kernel="linear", solver=request.param)


@pytest.fixture(params=["qp", "smo"])
def platt(request):
    return partial(PlattSVM, kernel="linear", solver=request.param)


@pytest.fixture(params=["newton", "cg", "gd", "sgd"])
def klr(request):
    return partial(KernelLogisticRegression, solver=request.param, tol=1e-16)
