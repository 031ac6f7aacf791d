import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from svmlib.book.linear import Perceptron, Pocket
from svmlib.datasets import make_blobs, make_separable


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("margin", [0.02, 0.3])
def test_perceptron_separates_within_the_mistake_bound(seed, margin):
    X, y, _ = make_separable(100, margin=margin, seed=seed)
    model = Perceptron(random_state=seed).fit(X, y)
    assert np.all(y * model.decision_function(X) > 0)
    assert model.n_iter_ <= (1 + np.square(X).sum(axis=1).max()) / margin**2
    assert model.n_iter_ == model.update_counts_.sum()


def test_orthogonal_examples_take_one_update_each_even_if_that_is_the_whole_budget():
    y = np.array([1, -1, -1, 1, 1])
    model = Perceptron(fit_intercept=False, max_iter=5).fit(np.eye(5), y)
    assert_array_equal(model.coef_, [y])
    assert_array_equal(model.intercept_, [0])
    assert_allclose(model.history_, [1, 0.8, 0.6, 0.4, 0.2, 0])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("learner", [Perceptron, Pocket])
def test_update_counts_rebuild_the_weights(learner):
    X, y, _ = make_blobs()
    model = learner().fit(X, y)
    assert_allclose((model.update_counts_ * y) @ X, model.coef_[0])
    assert model.update_counts_ @ y == model.intercept_[0]


def test_perceptron_warns_on_overlap_and_the_pocket_keeps_its_best():
    X, y, _ = make_blobs()
    with pytest.warns(ConvergenceWarning, match="after 300 updates.*Pocket"):
        walker = Perceptron(max_iter=300).fit(X, y)
    pocket = Pocket(max_iter=300).fit(X, y)
    assert_array_equal(pocket.history_, np.minimum.accumulate(walker.history_))
    assert 1 - pocket.score(X, y) == pytest.approx(walker.history_.min())


@pytest.mark.filterwarnings("error")
def test_pocket_finds_the_best_line_for_xor():
    X, y = [[0, 0], [1, 1], [0, 1], [1, 0]], [-1, -1, 1, 1]
    assert Pocket().fit(X, y).history_[-1] == 0.25


def test_of_equally_good_weights_the_pocket_keeps_the_first():
    X, y = [[0, 0], [1, 1], [0, 1], [1, 0]], [-1, -1, 1, 1]
    model = Pocket().fit(X, y)
    assert model.update_counts_.sum() == model.history_.argmin()
