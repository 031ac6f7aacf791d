"""Larger data that strains the arithmetic. A fit is right, or it says that it may not be."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from svmlib import KernelLogisticRegression, PlattSVM, SoftMarginSVM, datasets, kernels

X, y, _ = datasets.make_moons(120)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_far_apart_clusters(on_fixed_folds, container):
    make = on_fixed_folds
    far = X + 1e8 * (np.arange(120) % 2)[:, None]
    K = kernels.rbf(far, gamma=2)
    expected = make(kernel="precomputed").fit(K, y).decision_function(K)
    assert_allclose(
        make(gamma=2).fit(container(far), y).decision_function(far), expected, atol=1e-6
    )


def test_unscaled_columns_give_one_svm_in_both_solvers():
    points, labels = datasets.load_breast_cancer()
    plain, fast = (SoftMarginSVM(10, "linear", solver=s).fit(points, labels) for s in ("qp", "smo"))
    margins = labels * fast.decision_function(points)
    primal = np.sum(fast.coef_**2) / 2 + 10 * np.maximum(1 - margins, 0).sum()
    assert primal == pytest.approx(plain.objective_, rel=1e-4)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_duplicates_with_opposite_labels(svm, kernel):
    twice, labels = np.r_[X, X], np.r_[y, -y]
    model = svm(C=1e4, kernel=kernel).fit(twice, labels)
    assert model.objective_ == pytest.approx(1e4 * 240)
    assert_allclose(model.decision_function(X), 0, atol=1e-6)
    for solver in ("newton", "cg"):
        model = KernelLogisticRegression(1e-4, kernel, solver=solver).fit(twice, labels)
        assert_allclose(model.predict_proba(X), 0.5, atol=1e-6)


def test_one_positive_in_ten_thousand():
    points = datasets.make_blobs(10_000).X
    labels = np.arange(10_000) == 7
    # With a free bias, the probabilities of a maximum-likelihood fit sum to the positives.
    for options in ({}, {"n_landmarks": 20}, {"kernel": "linear"}):
        model = KernelLogisticRegression(**options).fit(points, labels)
        assert model.predict_proba(points)[:, 1].sum() == pytest.approx(1)
    with pytest.warns(UserWarning, match="in-sample|no evidence"):
        model = PlattSVM().fit(points, labels)
    assert model.objective_ <= 2 * (1 + model.tol)  # the cost of calling every row negative
    assert model.predict_proba(points)[:, 1].mean() < 1e-3


def test_many_more_columns_than_rows(on_fixed_folds):
    make = on_fixed_folds
    wide = np.random.default_rng(0).normal(size=(30, 5000)) + 0.1 * y[:30, None]
    K = wide @ wide.T
    expected = make(kernel="precomputed").fit(K, y[:30]).decision_function(K)
    assert_allclose(make(kernel="linear").fit(wide, y[:30]).decision_function(wide), expected, 1e-5)


@pytest.mark.parametrize(
    "model",
    [
        *(SoftMarginSVM(1e8, "linear", solver=solver) for solver in ("qp", "smo")),
        *(KernelLogisticRegression(1e-16, "poly", solver=solver) for solver in ("newton", "cg")),
    ],
)
def test_a_problem_beyond_double_precision_ends_with_a_warning(model):
    with pytest.warns(ConvergenceWarning, match="Scale the features"):
        model.fit(X * [1e6, 1e-2], y)


def overlapping_and_imbalanced(seed):
    rng = np.random.default_rng(seed)
    labels = rng.random(400) < 0.1
    return rng.normal(size=(400, 4)) + np.outer(labels, [0.5, 0, 0, 0]), labels


@pytest.mark.parametrize("seed", range(4))
def test_platt_does_not_calibrate_the_solvers_error(platt, seed):
    """The best SVM calls every row negative, with w = 0."""
    with pytest.warns(UserWarning, match="no evidence"):
        model = platt().fit(*overlapping_and_imbalanced(seed))
    assert np.abs(model.coef_).max() < 1e-8
    assert model.A_[0] == 0


def test_platt_keeps_the_evidence_in_tiny_scores():
    points, labels, _ = datasets.make_moons(400, positive_rate=0.3)
    plain, fast = (PlattSVM(1e-5, solver=s).fit(points, labels) for s in ("qp", "smo"))
    assert plain.A_[0] > 0
    assert_allclose(fast.predict_proba(points), plain.predict_proba(points), atol=0.02)


def test_landmarks_beside_a_timestamp_are_exact_or_warn():
    points = np.c_[X, 1.7e9 + 100.0 * np.arange(120)]
    exact = KernelLogisticRegression(kernel="linear").fit(points, y)
    model = KernelLogisticRegression(kernel="linear", n_landmarks=20).fit(points, y)
    assert model.objective_ == pytest.approx(exact.objective_)
    with pytest.warns(ConvergenceWarning):
        model.set_params(kernel="poly", degree=1, gamma=1).fit(points, y)


def test_a_single_precision_kernel_is_not_certified_at_a_huge_C(svm):
    K = kernels.rbf(X, gamma=0.1).astype(np.float32)
    assert svm(C=100, kernel="precomputed").fit(K, y).duality_gap_ < 1e-3
    with pytest.warns(ConvergenceWarning):
        svm(C=1e8, kernel="precomputed").fit(K, y)
