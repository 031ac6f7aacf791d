"""What the search for dependence finds, what it leaves alone, and the folds that follow."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets

from benchmarks.tables import generated as tables
from svmlib._data.dependence import dependence_of
from svmlib._data.folds import dealt_folds
from svmlib.datasets import load_spambase


def search(X, y, weight=None, is_category=None):
    y = np.unique(y, return_inverse=True)[1]
    weight = np.ones(len(y)) if weight is None else weight
    return dependence_of(np.asarray(X, float), y, weight, is_category)


@pytest.mark.parametrize("seed", range(40))
def test_independent_rows_are_left_alone_shuffled_or_sorted(seed):
    rng = np.random.default_rng(seed)
    n_rows, n_columns = rng.choice([50, 200, 1000]), rng.choice([1, 2, 5, 30])
    X = rng.normal(size=(n_rows, n_columns)) @ rng.normal(size=(n_columns, n_columns))
    X[:, 1::3] = np.exp(X[:, 1::3] / n_columns)
    X[:, 2::3] = (3 * X[:, 2::3]).round()
    y = X[:, 0] / X[:, 0].std() + rng.choice([0.05, 1]) * rng.logistic(size=n_rows) > 0.5
    for order in np.arange(n_rows), X[:, 0].argsort(), X[:, -1].argsort(), y.argsort():
        assert search(X[order], y[order]).found == "rows"


@pytest.mark.parametrize("load", [datasets.load_wine, datasets.load_digits])
def test_classes_that_are_clusters_are_not_taken_for_subjects(load):
    assert search(*load(return_X_y=True)).found == "rows"


def test_an_input_that_decides_the_label_is_no_row_number():
    X = tables.independent(300, 0)[0].round(1)
    X[:, 0] = np.linspace(-1, 1, 300) ** 3
    assert search(X, X[:, 0] > 0).row_numbers == ()
    assert search(np.arange(300)[:, None], np.arange(300) > 100).row_numbers == ()


def test_a_row_number_is_found_after_a_random_split():
    X, y = tables.independent(400, 0)
    numbered, rows = np.c_[X, y.argsort().argsort() / 7], slice(250)
    assert search(numbered[rows], y[rows]).row_numbers == (6,)


def test_copies_are_found_beside_a_row_number():
    X, y = tables.copied(*tables.independent(100, 0), 0)
    assert search(np.c_[np.arange(300), X], y).counts.sum() == pytest.approx(100)


def test_shuffled_days_are_put_in_order_by_their_number():
    X, y = tables.days(600, 0)
    day = np.random.default_rng(0).permutation(600)
    assert_array_equal(search(np.c_[X[day], day], y[day]).group, day // 60)


def test_an_identifier_marks_subjects_but_a_category_does_not():
    X, y = tables.subjects(600, 0, spread=1, shuffled=False)
    code, is_category = np.random.default_rng(0).permutation(120).repeat(5), np.arange(7) == 6
    found = search(np.c_[X, code], y, None, is_category)
    assert found.found == "subjects"
    assert_array_equal(found.group, code)
    unrelated = tables.independent(600, 5)[0]
    assert search(np.c_[unrelated, code], y, None, is_category).found == "rows"


def test_an_age_in_whole_years_marks_subjects_who_share_it():
    X, y = tables.subjects(1500, 0, spread=0.6, with_age=True)
    X[:, -1] = (50 + 10 * X[:, -1]).round()
    found = search(X, y)
    assert found.found == "subjects"
    assert_array_equal(found.group, np.unique(X[:, -1], return_inverse=True)[1])


@pytest.mark.parametrize("decimals", [15, 4])
def test_no_fold_trains_on_a_child_of_a_held_out_row(decimals):
    X, y = tables.independent(400, 0, -2.5)
    rows, labels, _ = tables.balanced(X, y, "interpolation")
    found = search(rows.round(decimals), labels)
    assert_array_equal(found.counts > 0, np.arange(len(labels)) < 400)
    rare, children = np.flatnonzero(y), rows[400:]
    legs = np.linalg.norm(children[:, None] - X[rare], axis=2)
    detour = legs[:, :, None] + legs[:, None] - np.linalg.norm(X[rare, None] - X[rare], axis=2)
    parents = rare[np.array(np.divmod(detour.reshape(len(children), -1).argmin(axis=1), len(rare)))]
    for fold in dealt_folds(found, labels, 5, 0):
        assert_array_equal(fold.train[400:] > 0, (fold.train[parents] > 0).all(axis=0))
        assert not fold.test[400:].any()


@pytest.mark.parametrize("n_rows", [600, 6000])
@pytest.mark.parametrize("way", ["zeros", "equal columns", "grades"])
def test_parallel_lines_in_one_class_are_no_interpolation(way, n_rows):
    rng = np.random.default_rng(0)
    X, y = rng.lognormal(size=(n_rows, 9)), rng.random(n_rows) < 0.4
    is_odd = y & (rng.random(n_rows) < 0.7)
    if way == "zeros":
        X[is_odd, 1:] = 0
    elif way == "equal columns":  # a fraud empties the account
        X[is_odd, 1], X[is_odd, 2:] = X[is_odd, 0], 0
    else:  # nearly all of a healthy row's grades are the lowest
        X = rng.integers(30, size=X.shape) * (~y[:, None] | (rng.random(X.shape) < 0.1))
    assert search(X, y).found in ("rows", "copies")


def test_an_income_that_is_often_round_marks_no_subjects():
    rng = np.random.default_rng(0)
    X, unit = rng.normal(size=(4000, 4)), rng.choice([1, 10, 500], 4000, p=[0.4, 0.35, 0.25])
    income = unit * (rng.lognormal(7.6, 0.3, 4000) / unit).round()
    y = (unit > 1) ^ (rng.random(4000) < 0.05)
    assert search(np.c_[X, income**0.9], y).found == "rows"


def test_a_score_of_two_answers_marks_no_subjects():
    rng = np.random.default_rng(0)
    answers, X = rng.integers(6, size=(4000, 2)), rng.normal(size=(4000, 2))
    leaning = answers @ [1, -1] + rng.normal(size=4000)
    y = leaning + 0.3 * rng.logistic(size=4000) > 0
    assert search(np.c_[X, answers, leaning, answers @ [1, 1.37]], y).found == "rows"


def test_survey_answers_are_one_observation_each_whatever_their_weight():
    rng = np.random.default_rng(0)
    X, y = rng.integers(4, size=(1000, 4)), rng.random(1000) < 0.4
    count = search(X, y, rng.uniform(500, 5000, 1000)).counts
    assert count.max() == 1 and count.sum() > 750
    assert search(X.repeat(3, axis=0), y.repeat(3)).counts.sum() == pytest.approx(1000, rel=0.3)


@pytest.mark.parametrize("n_folds", [2, 5])
def test_folds_are_stratified_and_keep_copies_together(n_folds):
    X, y = tables.copied(*tables.independent(101, 0, -1), 0)
    folds = dealt_folds(search(X, y), y, n_folds, 0)
    assert_allclose(sum(fold.test for fold in folds), 1)
    for fold in folds:
        assert_allclose(np.bincount(y, fold.test), np.bincount(y) / n_folds, atol=3)
        assert not np.isin(X[fold.test > 0, 0], X[fold.train > 0, 0]).any()


def test_a_large_table_is_searched_in_parts():
    found = search(*tables.copied(*tables.independent(3000, 0), 0.01))
    assert found.found == "near-copies"
    assert found.counts.sum() == pytest.approx(3000, rel=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_long_spells_are_found_beside_a_column_of_years(seed):
    walks = np.random.default_rng(seed).normal(size=(1000, 4)).cumsum(axis=0)
    is_spell = np.arange(1000) % 330 > 200
    assert search(np.c_[walks, np.arange(1000) // 100], is_spell).found == "time"


@pytest.mark.parametrize(("factor", "cases"), [(1e-3, 1), (1, 1), (10, 10)])
def test_counts_are_whole_weights_or_multiples_of_the_least(factor, cases):
    counts = np.array([1, 30, 12, 7, 250, 3])
    found = search([[0], [0], [1], [1], [2], [2]], [0, 1] * 3, factor * counts)
    assert_array_equal(found.counts, cases * counts)


def test_ranks_are_inputs_and_not_row_numbers():
    X = tables.independent(200, 0)[0]
    found = search(np.c_[X[:, :3].argsort(0).argsort(0), X[:, 3] > 0], X[:, 0] > 0)
    assert found.found == "rows" and found.row_numbers == ()


def test_an_unrelated_identifier_does_not_make_sorted_labels_a_time():
    X, y = tables.independent(200, 0)
    assert search(np.c_[X, np.arange(200)][y.argsort()], np.sort(y)).found == "rows"


@pytest.mark.parametrize("n_rows", [200, 400, 1000])
def test_samples_of_skewed_word_counts_have_only_their_copies(n_rows):
    X, y = load_spambase()
    for seed in range(10):
        rows = np.random.default_rng(seed).permutation(len(y))[:n_rows]
        assert search(X[rows], y[rows]).found in ("rows", "copies")
