import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter

from svmlib.book.exercises._checking import Mistake, check, confirm_solution

CASES = [(np.array([-1.0, 0.0, 2.0]),), (np.array([-800.0, 800.0]),)]


def natural(margin):
    return np.logaddexp(0, -margin)


def scaled(margin):
    return natural(margin) / np.log(2)


def check_scaled(function):
    mistakes = {"natural log": Mistake(natural, "The bound needs base 2.")}
    return check(function, CASES, reference=scaled, mistakes=mistakes)


def unfinished(margin):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("function", "status", "hint"),
    [
        (scaled, "correct", "2 of 2"),
        (lambda m: list(scaled(m)), "correct", "2 of 2"),
        (lambda m: None, "not attempted", "return"),
        (lambda m: ..., "not attempted", "return"),
        (unfinished, "not attempted", "return"),
        (natural, "mistake", "base 2"),
        (lambda m: np.log(1 + np.exp(-m)), "mistake", "base 2"),  # and it overflows
        (lambda m: np.log2(1 + np.exp(-m)), "not finite", "m = [-800, 800], entry [0]"),
        (lambda m: scaled(m).mean(), "shape", "a single number, but should be an array"),
        (lambda m: scaled(m)[:, None], "shape", "(3, 1)"),
        (lambda m: "hinge", "shape", "not numbers"),
        (lambda m: max(m, 0), "error", "ValueError"),
        (lambda: 0, "error", "TypeError"),
        (np.ones(3), "error", "the function itself"),
        (lambda m: scaled(m) + (m == 2), "wrong", "m = [-1, 0, 2], entry [2]"),
        (lambda m: natural(m) if len(m) == 3 else 0 * m, "wrong", "entry [0]"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_says_what_is_wrong(function, status, hint):
    verdict = check_scaled(function)
    assert verdict.status == status
    assert hint in verdict.hint
    assert verdict.mistake == ("natural log" if status == "mistake" else None)
    assert bool(verdict) == (status == "correct")


def test_does_not_give_the_answer():
    assert "1.89" not in str(check_scaled(lambda m: 0 * m))  # scaled(-1) is 1.8946


def test_a_notebook_shows_one_message(capsys):
    verdict = check_scaled(lambda m: None)
    assert DisplayFormatter().format(verdict) == ({}, {})
    assert capsys.readouterr() == (f"{verdict}\n", "")
    assert str(verdict).startswith("Not attempted yet.")


def test_a_function_cannot_spoil_the_cases():
    def in_place(margin):
        margin[:] = scaled(margin)
        return margin

    assert check_scaled(in_place) and check_scaled(in_place)


@pytest.mark.parametrize(
    ("function", "status", "hint"),
    [
        (lambda x: (x.sum(), 2 * x), "correct", ""),
        (lambda x: [x.sum(), 2 * x], "correct", ""),
        (lambda x: (..., ...), "not attempted", ""),
        (lambda x: x.sum(), "shape", "2 results, not 1"),
        (lambda x: (2 * x, x.sum()), "shape", "result 1 of 2"),
        (lambda x: (x.sum(), x), "wrong", "entry [1] of result 2 of 2"),
    ],
)
def test_several_results(function, status, hint):
    verdict = check(
        function, [(np.arange(3.0),)], reference=lambda x: (x.sum(), 2 * x), mistakes={}
    )
    assert verdict.status == status and hint in verdict.hint


def test_a_mistake_is_recognized_in_a_list_as_in_a_tuple():
    mistakes = {"swapped": Mistake(lambda a, b: (b, a), "Swap them.")}
    verdict = check(lambda a, b: [b, a], [(1, 2)], reference=lambda a, b: (a, b), mistakes=mistakes)
    assert verdict.mistake == "swapped"


@pytest.mark.parametrize(
    ("function", "status"),
    [
        (np.sqrt, "correct"),
        (lambda x: -np.sqrt(x), "correct"),
        (lambda x: x / 2, "wrong"),
        (lambda x: np.sqrt(-x), "not finite"),
        (lambda x: np.ones(2), "shape"),
    ],
)
def test_a_property_accepts_every_right_answer(function, status):
    def squares_back(root, x):
        return None if np.isclose(root**2, x) else "Its square is not x."

    verdict = check(function, [(4.0,), (9.0,)], reference=np.sqrt, mistakes={}, verify=squares_back)
    assert verdict.status == status


def test_a_worked_solution_is_confirmed_in_silence(capsys):
    def check_doubling(function):
        return check(function, [(1.0,), (3.0,)], reference=lambda x: 2 * x, mistakes={})

    confirm_solution(check_doubling, lambda x: x + x)
    with pytest.raises(AssertionError, match="worked solution fails"):
        confirm_solution(check_doubling, lambda x: x * x)
    assert capsys.readouterr().out == ""
