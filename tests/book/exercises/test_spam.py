import numpy as np
import pytest
from scipy.optimize import brentq

from svmlib.book.exercises.spam import check_reviews, check_threshold


def crossing(costs):
    return brentq(lambda p: (costs[0] - costs[1]) @ [1 - p, p], 0, 1)


def first(keys, count):
    return keys.argsort().argsort() < count


def by_expected_cost(g, c_good, c_spam, count):
    blocked = g > c_good / (c_good + c_spam)
    return first(-np.where(blocked, (1 - g) * c_good, g * c_spam), count)


def test_accepts_independent_solutions():
    assert check_threshold(crossing)
    assert check_reviews(by_expected_cost)


THRESHOLDS = {
    "mistakes only": lambda costs: crossing(costs * (1 - np.eye(2))),
    "complement": lambda costs: crossing(costs[:, ::-1]),
    "transposed": lambda costs: crossing(costs.T),
}
REVIEWS = {
    "nearest one half": lambda g, good, spam, count: first(abs(g - 0.5), count),
    "nearest the threshold": lambda g, good, spam, n: first(abs(g - good / (good + spam)), n),
    "costs exchanged": lambda g, good, spam, count: by_expected_cost(1 - g, good, spam, count),
}


@pytest.mark.parametrize("name", THRESHOLDS)
def test_names_a_wrong_threshold(name):
    assert check_threshold(THRESHOLDS[name]).mistake == name


@pytest.mark.parametrize("name", REVIEWS)
def test_names_wrong_reviews(name):
    assert check_reviews(REVIEWS[name]).mistake == name
