"""The code that runs an editor's content, tried here without a browser."""

import pytest

from svmlib.book.browser import run
from svmlib.book.exercises.platt import check_score_threshold

CHAPTER = ["import numpy as np", "from svmlib.book.exercises import platt"]
CHECK = {"check": "platt.check_score_threshold", "function": "f"}


def attempt(code, steps=None, **check):
    return run(code, "Exercise 2", CHAPTER, steps or {}, **check)


def places(report):
    return [tuple(line.values()) for line in report["error"]["lines"]]


@pytest.mark.parametrize(
    "result", ["None", "-B / A", "-(np.log(p / (1 - p)) + B) / A", "[A, B]", "1 / 0", "np.nan"]
)
def test_the_verdict_is_the_notebooks(result, capsys):
    code, namespace = f"import numpy as np\ndef f(A, B, p):\n    return {result}", {}
    exec(code, namespace)
    verdict = check_score_threshold(namespace["f"])
    in_the_notebook = capsys.readouterr().out
    report = attempt(code, **CHECK)
    assert report["verdict"].split() == in_the_notebook.split()
    assert report["status"] == verdict.status
    assert capsys.readouterr().out == ""


def test_the_reader_sees_their_own_prints_and_a_last_value_but_not_those_of_earlier_steps(capsys):
    code = "def f(A, B, p):\n    print('inside')\n\n'last' + earlier"
    attempt(code, {"Exercise 1": "earlier = '!'\nprint('earlier')"}, **CHECK)
    first, *rest = capsys.readouterr().out.splitlines()
    assert first == "'last!'" and set(rest) == {"inside"}


@pytest.mark.parametrize(
    ("code", "line", "message"),
    [
        ("x = 1\nnp.ones(2) @ np.ones(3)", 2, "ValueError: matmul"),
        ("x = 1\n\nnp.linalg.inv(np.zeros((2, 2)))", 3, "numpy.linalg.LinAlgError: Singular"),
        ("def f():\nreturn 1", 2, "IndentationError: expected an indented block"),
        ("x = 1\nprint（x）", 2, "SyntaxError: invalid character '（'"),
        ("x = 1\nreturn x", 2, "SyntaxError: 'return' outside function"),
        ("x = 1\nraise SystemExit(3)", 2, "SystemExit: 3"),
    ],
)
def test_an_error_names_only_the_readers_line(code, line, message):
    report = attempt(code)
    assert places(report) == [("Exercise 2", line, code.splitlines()[line - 1])]
    assert report["error"]["message"].startswith(message)


def test_an_error_under_the_check_is_followed_into_an_earlier_step():
    steps = {"Exercise 1": "def g(p):\n    p = 0\n    return 1 / p"}
    report = attempt("def f(A, B, p):\n    return g(p)", steps, **CHECK)
    assert places(report) == [("Exercise 2", 2, "return g(p)"), ("Exercise 1", 3, "return 1 / p")]


def test_endless_recursion_shows_its_line_once():
    report = attempt("def f(A, B, p):\n    return f(A, B, p)", **CHECK)
    assert places(report) == [("Exercise 2", 2, "return f(A, B, p)")]


def test_a_renamed_function_is_told_its_name_even_after_a_run_that_defined_it():
    attempt("def f(A, B, p):\n    return 1")
    assert "named f," in attempt("def g(A, B, p):\n    return 1", **CHECK)["verdict"]


def test_a_package_that_is_lacking_matters_only_where_it_is_used():
    chapter = ["from no_such_package import logit"]
    assert run("1", "Exercise 2", chapter, {}) == {}
    assert run("logit(1)", "Exercise 2", chapter, {})["error"]["no_name"] == "logit"


@pytest.mark.parametrize(
    "slip",
    ["np.log = np.log(2)", "import io, sys; sys.stdout = io.StringIO()", "np.seterr('raise')"],
)
def test_a_run_leaves_no_trace_for_the_next(slip, capsys):
    assert attempt(slip) == {}
    capsys.readouterr()
    assert attempt("print(np.log(np.e), np.exp(-1000))") == {}
    assert capsys.readouterr().out == "1.0 0.0\n"


def test_a_returned_exception_gets_a_verdict():
    assert attempt("def f(A, B, p):\n    return ValueError()", **CHECK)["status"] == "error"
