import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, log_expit

from svmlib.book.exercises.platt import (
    check_calibration_error,
    check_platt_objective,
    check_score_threshold,
)


def threshold_by_search(A, B, p):
    return brentq(lambda s: 1 / (1 + np.exp(A * s + B)) - p, -50, 50)


def smoothed(y):
    own_class = np.array([np.sum(y == label) for label in y])
    return (own_class * (y == 1) + 1) / (own_class + 2)


def cross_entropy(log_odds, q):
    return -np.mean(q * log_expit(log_odds) + (1 - q) * log_expit(-log_odds))


def overflowing_objective(A, B, s, y):
    g, q = expit(A * s + B), smoothed(y)
    return -np.mean(q * np.log(g) + (1 - q) * np.log(1 - g))


def histogram_gaps(g, outcomes, bins):
    return np.histogram(g, bins, (0, 1), weights=outcomes - g)[0]


def unweighted_error(g, y, bins):
    counts = np.histogram(g, bins, (0, 1))[0]
    return np.nanmean(np.abs(histogram_gaps(g, y == 1, bins)) / counts)


def error_with_extra_bin(g, y, bins):
    return np.abs(np.bincount((g * bins).astype(int), (y == 1) - g)).sum() / len(g)


SOLUTIONS = {
    check_score_threshold: threshold_by_search,
    check_platt_objective: lambda A, B, s, y: cross_entropy(A * s + B, smoothed(y)),
    check_calibration_error: lambda g, y, bins: sum(abs(histogram_gaps(g, y == 1, bins))) / len(g),
}


@pytest.mark.parametrize("check", SOLUTIONS)
def test_an_independent_solution_is_accepted(check):
    assert check(SOLUTIONS[check]).status == "correct"


@pytest.mark.parametrize("check", SOLUTIONS)
def test_an_untouched_starter_is_not_attempted(check):
    assert check(lambda *arguments: None).status == "not attempted"


@pytest.mark.parametrize(
    ("mistake", "attempt"),
    [
        ("book's signs", lambda A, B, p: threshold_by_search(-A, -B, p)),
        ("one sign", lambda A, B, p: threshold_by_search(A, -B, p)),
        ("boundary", lambda A, B, p: threshold_by_search(A, B, 0.5)),
        ("no log-odds", lambda A, B, p: (-p - B) / A),
    ],
)
def test_threshold_mistakes_are_named(mistake, attempt):
    assert check_score_threshold(attempt).mistake == mistake


@pytest.mark.parametrize(
    ("mistake", "attempt"),
    [
        ("hard targets", lambda A, B, s, y: -log_expit(y * (A * s + B)).mean()),
        (
            "all examples counted",
            lambda A, B, s, y: cross_entropy(A * s + B, (len(y) * (y == 1) + 1) / (len(y) + 2)),
        ),
        ("sum", lambda A, B, s, y: len(s) * cross_entropy(A * s + B, smoothed(y))),
        ("LIBSVM's signs", lambda A, B, s, y: cross_entropy(A * s + B, 1 - smoothed(y))),
    ],
)
def test_objective_mistakes_are_named(mistake, attempt):
    assert check_platt_objective(attempt).mistake == mistake


def test_an_objective_that_overflows_is_rejected():
    assert check_platt_objective(overflowing_objective).status == "not finite"


@pytest.mark.parametrize(
    ("mistake", "attempt"),
    [
        ("unweighted", unweighted_error),
        ("signed", lambda g, y, bins: np.mean((y == 1) - g)),
        ("mean label", lambda g, y, bins: sum(abs(histogram_gaps(g, y, bins))) / len(g)),
        ("extra bin", error_with_extra_bin),
    ],
)
def test_calibration_error_mistakes_are_named(mistake, attempt):
    assert check_calibration_error(attempt).mistake == mistake
