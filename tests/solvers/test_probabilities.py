import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from svmlib import fit_sigmoid, losses
from svmlib.solvers.coupling import couple
from svmlib.solvers.sigmoid import solve_sigmoid


@pytest.mark.parametrize("separation", [-1, 0.2, 3, 50])
def test_the_sigmoid_is_logistic_regression_on_smoothed_targets(separation):
    y = np.r_[np.ones(15), -np.ones(60)]
    scores = np.random.default_rng(0).normal(size=75) + separation * y
    targets = np.where(y > 0, 16 / 17, 1 / 62)
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    peer.fit(np.tile(scores, 2)[:, None], np.repeat([1, 0], 75), np.r_[targets, 1 - targets])
    assert_allclose(fit_sigmoid(scores, y), [peer.coef_[0, 0], peer.intercept_[0]], atol=1e-7)


def test_coupling_recovers_consistent_probabilities():
    p = np.random.default_rng(0).dirichlet(np.ones(5), size=20)
    first, second = np.triu_indices(5, 1)
    assert_allclose(couple(logit(p[:, first] / (p[:, first] + p[:, second])), 5), p)


def test_coupling_minimizes_the_disagreement():
    log_odds, (i, j) = np.array([2.0, -1.0, 3.0]), np.triu_indices(3, 1)
    best = minimize(
        lambda p: np.sum((expit(-log_odds) * p[i] - expit(log_odds) * p[j]) ** 2),
        np.ones(3) / 3,
        constraints={"type": "eq", "fun": lambda p: p.sum() - 1},
        tol=1e-14,
    )
    assert_allclose(couple(log_odds[None], 3)[0], best.x, atol=1e-6)


def test_the_sigmoid_of_well_separated_scores_takes_few_trials(monkeypatch):
    trials, logistic = [], losses.logistic
    monkeypatch.setattr(losses, "logistic", lambda u: trials.append(1) or logistic(u))
    positive, ones = np.arange(10_000) % 2 == 0, np.ones(10_000)
    scores = 2 * positive - 1 + 0.01 * np.random.default_rng(0).normal(size=10_000)
    A, _ = solve_sigmoid(scores, positive, ones, ones)
    assert_allclose(A, np.log(5001), rtol=1e-2)  # the log-odds of the targets (3.5)
    assert len(trials) < 20
