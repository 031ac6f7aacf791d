import math
from itertools import count

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import rankdata

from svmlib.book.exercises.guarantees import (
    check_conformal_p_value,
    check_merged_probability,
    check_smallest_size,
)


def size_by_search(eps):
    return next(M for M in count(1) if math.ceil((M + 1) * (1 - eps)) <= M)


def equal_extra_losses(lower, upper):
    return brentq(lambda g: np.log(upper / g) - np.log((1 - lower) / (1 - g)), 1e-9, 1 - 1e-9)


def p_value_by_rank(v, v_new, ties="max"):
    return rankdata(-np.r_[v, v_new], method=ties)[-1] / (len(v) + 1)


SOLUTIONS = {
    check_smallest_size: size_by_search,
    check_merged_probability: equal_extra_losses,
    check_conformal_p_value: p_value_by_rank,
}


@pytest.mark.parametrize("check", SOLUTIONS)
def test_an_independent_solution_passes(check):
    assert check(SOLUTIONS[check]).status == "correct"


@pytest.mark.parametrize("check", SOLUTIONS)
def test_a_slightly_wrong_answer_fails(check):
    assert check(lambda *case: 1.001 * SOLUTIONS[check](*case)).status == "wrong"


@pytest.mark.parametrize(
    ("mistake", "attempt"),
    [
        ("new example forgotten", lambda eps: size_by_search(eps) + 1),
        ("rounded down", lambda eps: int(1 / eps - 1)),
        ("not rounded", lambda eps: (1 - eps) / eps),
    ],
)
def test_size_mistakes_are_named(mistake, attempt):
    assert check_smallest_size(attempt).mistake == mistake


@pytest.mark.parametrize(
    ("mistake", "attempt"),
    [
        ("midpoint", lambda *ends: np.mean(ends)),
        ("other class", lambda *ends: 1 - equal_extra_losses(*ends)),
        ("ends exchanged", lambda lower, upper: lower / (lower + (1 - upper))),
    ],
)
def test_merging_mistakes_are_named(mistake, attempt):
    assert check_merged_probability(attempt).mistake == mistake


@pytest.mark.parametrize(
    ("mistake", "attempt"),
    [
        ("new example forgotten", lambda v, new: 1 - np.mean(v < new)),
        ("denominator only", lambda v, new: p_value_by_rank(v, new) - 1 / (len(v) + 1)),
        ("ties left out", lambda v, new: p_value_by_rank(v, new, ties="min")),
        ("wrong side", lambda v, new: p_value_by_rank(-v, -new)),
    ],
)
def test_p_value_mistakes_are_named(mistake, attempt):
    assert check_conformal_p_value(attempt).mistake == mistake
