"""The default folds follow the seed and the rows' values, and not the order of the rows."""

import numpy as np
from numpy.testing import assert_array_equal

from svmlib._data.dependence import dependence_of
from svmlib._data.folds import dealt_folds

X = np.random.default_rng(0).normal(size=(100, 3))
y = (X[:, 0] > 0.5).astype(int)


def fold_of_each_row(X, y, seed):
    folds = dealt_folds(dependence_of(X, y, np.ones(len(y))), y, 5, seed)
    return np.argmax([fold.test for fold in folds], axis=0)


def test_a_row_has_its_fold_wherever_it_stands():
    order = np.random.default_rng(1).permutation(len(y))
    assert_array_equal(fold_of_each_row(X[order], y[order], 0), fold_of_each_row(X, y, 0)[order])


def test_another_seed_gives_other_folds():
    assert np.mean(fold_of_each_row(X, y, 0) == fold_of_each_row(X, y, 1)) < 0.4  # 0.2 by chance
