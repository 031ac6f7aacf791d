"""A masked value is missing. NumPy's conversions would use the value under the mask."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from svmlib import (
    AutoKernelClassifier,
    KernelLogisticRegression,
    KernelLogisticRegressionCV,
    PlattSVM,
    SoftMarginSVM,
    fit_sigmoid,
    kernels,
)
from svmlib.book.linear import LogisticRegression, Pocket, PrimalSVM

pytestmark = pytest.mark.filterwarnings("ignore:The best lam")

X = np.random.default_rng(0).normal(size=(30, 2))
Y, WEIGHT = (X[:, 0] > 0).astype(int), np.ones(30)
WEIGHTED = [SoftMarginSVM(), PlattSVM(), KernelLogisticRegression(), KernelLogisticRegressionCV()]
ON_NUMBERS = [*WEIGHTED, LogisticRegression(), Pocket(), PrimalSVM()]
ON_OWN_ROWS = SoftMarginSVM(kernel=kernels.Function(np.inner, reads_own_rows=True))


def masked(values):
    result = np.ma.array(values)
    result[(1,) * result.ndim] = np.ma.masked
    return result


def refused(name):
    return pytest.raises(ValueError, match=f"^{name} has a masked value")


@pytest.mark.parametrize("container", [np.ma.array, list])
@pytest.mark.parametrize("estimator", [*ON_NUMBERS, ON_OWN_ROWS], ids=repr)
def test_a_masked_cell_is_refused(estimator, container):
    model = clone(estimator).fit(X, Y)
    with refused("X"):
        model.predict(container(masked(X)))
    with refused("X"):
        model.fit(container(masked(X)), Y)


@pytest.mark.parametrize("estimator", [*ON_NUMBERS, AutoKernelClassifier()], ids=repr)
def test_a_masked_label_is_refused(estimator):
    with refused("y"):
        clone(estimator).fit(X, masked(Y))
    with refused("y"):
        clone(estimator).fit(X, Y).score(X, masked(Y))


@pytest.mark.parametrize("estimator", [*WEIGHTED, AutoKernelClassifier()], ids=repr)
def test_a_masked_weight_is_refused(estimator):
    with refused("sample_weight"):
        clone(estimator).fit(X, Y, masked(WEIGHT))
    with refused("sample_weight"):
        clone(estimator).fit(X, Y).score(X, Y, masked(WEIGHT))


def test_other_masked_arguments_are_refused():
    with refused("groups"):
        PlattSVM().fit(X, Y, groups=masked(np.arange(30) // 2))
    with refused("scores"):
        fit_sigmoid(masked(X[:, 0]), Y)
    with refused("X"):
        kernels.Laplacian()(masked(X))
    K = X @ X.T
    model = KernelLogisticRegression(kernel="precomputed").fit(K, Y)
    with refused("K_diagonal"):
        model.latent_mean_and_variance(K, K_train=K, K_diagonal=masked(K.diagonal()))


@pytest.mark.parametrize("estimator", ON_NUMBERS, ids=repr)
def test_a_mask_that_hides_nothing_changes_nothing(estimator):
    rows, labels = np.ma.array(X, mask=False), np.ma.array(Y, mask=False)
    scores = clone(estimator).fit(rows, labels).decision_function(rows)
    assert_array_equal(scores, clone(estimator).fit(X, Y).decision_function(X))
