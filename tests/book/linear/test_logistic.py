import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss

from svmlib.book.linear import LogisticRegression
from svmlib.datasets import load_breast_cancer, make_blobs

pytestmark = pytest.mark.filterwarnings("error")
SOLVERS = ["newton", "gd", "sgd"]
X, y, _ = make_blobs(80, positive_rate=0.3)


def reference(X, y, lam, fit_intercept=True):
    model = linear_model.LogisticRegression(
        C=1 / (2 * lam), fit_intercept=fit_intercept, solver="newton-cholesky", tol=1e-12
    ).fit(X, y)
    return model, lam / len(y) * np.square(model.coef_).sum() + log_loss(y, model.predict_proba(X))


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_matches_scikit_learn(solver, fit_intercept):
    expected, minimum = reference(X, y, 2.0, fit_intercept)
    model = LogisticRegression(2.0, solver=solver, fit_intercept=fit_intercept).fit(X, y)
    assert_allclose(model.predict_proba(X), expected.predict_proba(X), atol=1e-5)
    assert model.objective_ == pytest.approx(minimum, rel=1e-9)
    assert model.history_[0] == pytest.approx(np.log(2))
    assert len(model.history_) == model.n_iter_ + 1


def test_newton_copes_with_unscaled_columns():
    X, y = load_breast_cancer()
    assert LogisticRegression().fit(X, y).objective_ == pytest.approx(reference(X, y, 0.5)[1])


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_short_fit_warns_and_its_gap_covers_the_shortfall(solver):
    with pytest.warns(ConvergenceWarning, match="after 2 iterations"):
        model = LogisticRegression(solver=solver, max_iter=2).fit(X, y)
    assert 0 < 1 - reference(X, y, 0.5)[1] / model.objective_ <= model.duality_gap_


@pytest.mark.parametrize("start", [([3, -4], 2), ([-1e4, 1e4], 0), ([0, 0], 1e6)])
def test_every_start_ends_at_the_same_place(start):
    warm = LogisticRegression().fit(X, y, *start)
    assert warm.history_[0] > 1
    assert_allclose(warm.coef_, reference(X, y, 0.5)[0].coef_, atol=1e-4)


def test_a_start_at_the_minimum_takes_no_step():
    cold = LogisticRegression().fit(X, y)
    assert LogisticRegression().fit(X, y, cold.coef_, cold.intercept_).n_iter_ == 0


def test_a_crushing_penalty_still_points_from_one_mean_to_the_other():
    X, y, _ = make_blobs(80)
    assert_allclose(LogisticRegression(1e14).fit(X, y).coef_[0], y @ X / 4e14, rtol=1e-6)


@pytest.mark.parametrize("shift", [0, 1e5])
@pytest.mark.parametrize(("lam", "score"), [(0.5, 0.6748316), (5e-7, 12.02192)])
def test_two_points(lam, score, shift):
    X = np.array([[-1.0], [1.0]]) + shift
    model = LogisticRegression(lam).fit(X, [-1, 1])
    assert_allclose(model.decision_function(X), [-score, score], rtol=1e-5)


@pytest.mark.parametrize("solver", SOLVERS)
def test_identical_rows_give_the_log_odds(solver):
    model = LogisticRegression(solver=solver).fit(np.ones((4, 1)), [0, 0, 0, 1])
    assert_allclose(model.decision_function([[1]]), -np.log(3), rtol=1e-4)


@pytest.mark.parametrize(
    ("settings", "start", "cause"),
    [
        *[({"lam": lam}, {}, "lam must be") for lam in (0, -1, np.nan, np.inf, "1")],
        ({"tol": 0}, {}, "tol must be"),
        ({"solver": "lbfgs"}, {}, "solver must be"),
        ({}, {"coef_init": [1, 2, 3]}, "coef_init has 3"),
        ({}, {"intercept_init": np.nan}, "intercept_init contains NaN"),
        ({"fit_intercept": False}, {"intercept_init": 1}, "intercept_init must be zero"),
    ],
)
def test_bad_settings_are_named(settings, start, cause):
    with pytest.raises(ValueError, match=cause):
        LogisticRegression(**settings).fit(X, y, **start)
