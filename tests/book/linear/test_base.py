import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from svmlib.book.linear import LogisticRegression, Perceptron, Pocket
from svmlib.datasets import make_separable

X, y, _ = make_separable()
each_learner = pytest.mark.parametrize("learner", [Perceptron, Pocket, LogisticRegression])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([Perceptron(max_iter=200), Pocket(max_iter=200), LogisticRegression()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@each_learner
def test_labels_may_be_words(learner):
    words = np.where(y > 0, "spam", "ham")
    assert_array_equal(learner().fit(X.tolist(), words).predict(X), words)


@each_learner
@pytest.mark.parametrize(
    ("rows", "labels", "cause"),
    [
        (X, np.ones(40), "one class"),
        (X, np.arange(40) % 3, "3 classes"),
        (X, y[1:], "inconsistent numbers"),
        (X * np.nan, y, "NaN"),
        (X * 1e200, y, "overflow"),
    ],
)
def test_bad_data_is_named_and_leaves_nothing_fitted(learner, rows, labels, cause):
    model = learner()
    with pytest.raises(ValueError, match=cause):
        model.fit(rows, labels)
    with pytest.raises(NotFittedError):
        model.predict(X)


@each_learner
@pytest.mark.parametrize("max_iter", [0, 2.5])
def test_a_failed_refit_keeps_the_earlier_model(learner, max_iter):
    model = learner().fit(X, y).set_params(max_iter=max_iter)
    with pytest.raises(ValueError, match="max_iter must be a positive integer"):
        model.fit(X[:, :1], y > 0)
    assert_array_equal(model.predict(X), y)
