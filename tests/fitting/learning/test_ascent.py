"""The objective that kernel learning climbs, against plain fits to each pair of classes."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit

from svmlib import AutoKernelClassifier, KernelLogisticRegression, kernels
from svmlib._fitting.learning import ascent
from svmlib._fitting.learning.sample import Sample

rng = np.random.default_rng(0)
N = 60
LABELS = np.arange(N) // 20
POINTS = rng.normal(size=(N, 3)) + LABELS[:, None]
WEIGHT = rng.choice([0.5, 1, 3], N)
IS_TEST = np.arange(N) % 3 == 0
K, CHANGE = 5 * kernels.rbf(POINTS, gamma=0.2), kernels.laplacian(POINTS, gamma=0.5)


@pytest.fixture
def block(monkeypatch):
    monkeypatch.setattr(ascent, "_MODE_TOL", 1e-20)
    roles = np.where(IS_TEST, 1, -1)[:, None]
    return ascent.Block(Sample(POINTS, LABELS, WEIGHT, WEIGHT, WEIGHT, roles), rng)


def slope_over_pairs(objective):
    def total(matrix):
        pairs = (np.isin(LABELS, pair) for pair in combinations(range(3), 2))
        return sum(objective(matrix, rows) for rows in pairs)

    return (total(K + 1e-3 * CHANGE) - total(K - 1e-3 * CHANGE)) / 2e-3


def fitted(matrix, rows):
    model = KernelLogisticRegression(0.5, "precomputed", tol=1e-14)
    return model.fit(matrix[rows][:, rows], LABELS[rows], WEIGHT[rows])


def test_the_gradient_is_that_of_the_pairs_marginal_likelihoods(block):
    def evidence(matrix, rows):
        return fitted(matrix, rows).log_marginal_likelihood(K_train=matrix[rows][:, rows])

    found = np.vdot(block.evidence_gradient(K, 0.0), CHANGE)
    assert found == pytest.approx(slope_over_pairs(evidence), rel=1e-3)


def test_with_folds_it_is_that_of_the_held_out_rows_likelihood(block):
    def likelihood(matrix, rows):
        train, test = rows & ~IS_TEST, rows & IS_TEST
        model = fitted(matrix, train)
        logs = model.predict_log_proba(matrix[test][:, train])
        return WEIGHT[test] @ logs[LABELS[test, None] == model.classes_]

    found = np.vdot(block.fold_gradient(K), CHANGE)
    assert found == pytest.approx(slope_over_pairs(likelihood), rel=1e-3)


@pytest.mark.parametrize(
    ("slope", "n_rows", "share"), [(0.5, 200, 0), (30, 200, 0.02), (30, 1000, 0.5)]
)
def test_leave_one_out_guides_only_on_many_clear_labels(slope, n_rows, share, monkeypatch):
    shares, gradient = [], ascent.Block.evidence_gradient
    monkeypatch.setattr(
        ascent.Block, "evidence_gradient", lambda b, K, s: shares.append(s) or gradient(b, K, s)
    )
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 2))
    AutoKernelClassifier().fit(X, rng.random(n_rows) < expit(slope * X[:, 0]))
    assert (shares[0], shares[-1]) == pytest.approx((0, share), abs=0.01)


def test_the_prior_holds_the_scales_where_the_classes_separate():
    X = np.random.default_rng(0).normal(size=(200, 2))
    kernel = AutoKernelClassifier().fit(X, X[:, 0] > 0).kernel_.kernel
    assert max(kernel.first.scale, kernel.second.scale) < 20  # they start at 4
