"""The compiled course for small pairs of classes, against cvxopt."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from svmlib import PlattSVM, SoftMarginSVM
from svmlib.solvers.svm import small_pairs


def classes(counts, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    X = rng.standard_normal((len(y), 3)) + 1.5 * rng.standard_normal((len(counts), 3))[y]
    return X, y, rng.uniform(0.5, 2, len(y))


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize(
    ("counts", "n_exact"), [([15] * 5, 10), ([10, 295, 10, 10], 3), ([160, 160, 10], 2)]
)
def test_pairs_match_cvxopt_whichever_way_they_are_solved(kernel, counts, n_exact, monkeypatch):
    X, y, weight = classes(counts)
    solve, outcomes = small_pairs.solve_pair, []
    monkeypatch.setattr(
        small_pairs, "solve_pair", lambda *given: outcomes.append(solve(*given)) or outcomes[-1]
    )
    ours = SoftMarginSVM(kernel=kernel, tol=1e-8).fit(X, y, weight)
    plain = SoftMarginSVM(kernel=kernel, solver="qp", tol=1e-8).fit(X, y, weight)
    assert sum(outcome[0] for outcome in outcomes) == n_exact
    assert ours.objective_ == pytest.approx(plain.objective_, rel=1e-7)
    assert_allclose(ours.intercept_, plain.intercept_, atol=1e-5)
    assert_allclose(ours.decision_function(X), plain.decision_function(X), atol=1e-5)


def test_platt_scaling_holds_the_same_svm_and_lets_its_attributes_be_set():
    X, y, weight = classes([15] * 4)
    platt, svm = PlattSVM().fit(X, y, weight), SoftMarginSVM().fit(X, y, weight)
    assert_allclose(platt.dual_coef_, svm.dual_coef_, atol=1e-8)
    platt.intercept_ = svm.intercept_ + 1
    assert_allclose(platt.svm_.intercept_, svm.intercept_ + 1)
