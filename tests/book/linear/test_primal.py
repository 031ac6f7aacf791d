import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from svmlib.book.linear import PrimalSVM, primal
from svmlib.datasets import load_breast_cancer, make_blobs

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

LINE, SIDES = np.array([-3.0, -1, 1, 3]), [-1, -1, 1, 1]


def fit_on_line(x, y, C=1.0):
    return PrimalSVM(C).fit(np.c_[x], y)


@pytest.mark.parametrize("C", [0.01, 1, 30])
def test_agrees_with_libsvm(C):
    X, y = load_breast_cancer()
    X = scale(X)
    ours, peer = PrimalSVM(C).fit(X, y), SVC(C=C, kernel="linear", tol=1e-9).fit(X, y)
    assert_allclose(ours.coef_, peer.coef_, atol=2e-3)
    assert_allclose(ours.intercept_, peer.intercept_, atol=2e-3)
    dual = np.abs(peer.dual_coef_).sum() - np.sum(peer.coef_**2) / 2
    assert ours.objective_ == pytest.approx(dual, rel=1e-6)
    assert_allclose(ours.slack_, np.maximum(1 - y * ours.decision_function(X), 0), atol=1e-10)
    assert ours.duality_gap_ < 1e-9


@pytest.mark.parametrize(
    ("x", "y", "C", "w", "b"),
    [
        ([-1, 0, 1], [1, -1, 1], 1e10, 0, 1),
        (LINE, SIDES, 1e-9, 8e-9, 0),
        ([-1, -1, 3, 1, 1, 1], [-1, -1, -1, 1, 1, 1], 1, 1, 0),
        ([0, 1, 2, 7], SIDES, 0.01, 0.08, -0.28),
        ([-1, 1], [-1, 1], 0.5, 1, 0),
        ([5, 5, 5, 5], [1, -1, -1, -1], 1, 0, -1),
    ],
)
def test_closed_forms(x, y, C, w, b):
    model = fit_on_line(x, y, C)
    assert model.coef_[0, 0] == pytest.approx(w, rel=1e-7, abs=1e-14)
    assert model.intercept_[0] == pytest.approx(b, abs=1e-9)


@pytest.mark.parametrize(("k", "shift"), [(10.0**power, 0) for power in range(9)] + [(1, 1e5)])
def test_scores_survive_a_change_of_units(k, shift):
    x = k * LINE + shift
    model = fit_on_line(x, SIDES)
    assert_allclose(model.decision_function(np.c_[x]), LINE, atol=1e-8)
    assert model.objective_ * k**2 == pytest.approx(0.5)


@pytest.mark.parametrize("C", [1e-9, 1, 1e6, 1e12])
def test_unscaled_columns_are_solved(C):
    X, y = load_breast_cancer()
    model = PrimalSVM(C).fit(X, y)
    slack = np.maximum(1 - y * model.decision_function(X), 0)
    assert_allclose(model.slack_, slack, atol=1e-8)
    assert model.duality_gap_ < 1e-7


@pytest.mark.parametrize("C", [1e-3, 0.25, 1, 100])
def test_ties_and_repeated_rows_are_certified(C):
    rng = np.random.default_rng(0)
    for _ in range(25):
        X, y = rng.integers(-2, 3, (7, 2)), np.r_[-1, 1, rng.choice([-1, 1], 5)]
        assert PrimalSVM(C).fit(X, y).duality_gap_ < 1e-7


def test_a_repeated_column_shares_its_weight():
    X, y, _ = make_blobs(40)
    twice, once = PrimalSVM(1).fit(np.c_[X, X], y), PrimalSVM(2).fit(X, y)
    assert_allclose(twice.coef_, np.c_[once.coef_, once.coef_] / 2, atol=1e-7)


def test_a_wrong_solution_warns_and_its_gap_covers_the_error(monkeypatch):
    X, y, _ = make_blobs(40)
    optimum = PrimalSVM().fit(X, y).objective_
    guess = (np.ones(2), 0.0, np.linspace(0.1, 1, 40))
    monkeypatch.setattr(primal, "_quadratic_program", lambda *_: guess)
    with pytest.warns(ConvergenceWarning, match="duality gap"):
        model = PrimalSVM().fit(X, y)
    assert model.duality_gap_ >= 1 - optimum / model.objective_ > 0.01


@pytest.mark.parametrize("C", [0, -1, np.nan, np.inf, "1"])
def test_bad_C_is_named(C):
    with pytest.raises(ValueError, match="C must be a positive"):
        fit_on_line(LINE, SIDES, C)


def test_a_price_beyond_floating_point_is_refused():
    with pytest.raises(ValueError, match="squared radius"):
        fit_on_line(1e90 * LINE, SIDES)


def test_scikit_learn_contract():
    check_estimator(PrimalSVM(), on_skip=None)
