"""Run the code in an editor of the site. This runs in the reader's browser, with NumPy alone."""

import ast
import io
import linecache
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import wraps
from typing import Any

import numpy as np

from .exercises._checking import Function, Verdict, silently

_MOST_LINES_SHOWN = 3  # of the calls that led to an error
_LONGEST_MESSAGE = 1000


@contextmanager
def _leaving_no_trace() -> Iterator[None]:
    """A slip such as ``np.log = 2`` must not spoil later runs, as there is no kernel to restart."""
    shared = ("builtins", "math", "numpy", "svmlib", "sys")
    modules = [module for name, module in sys.modules.items() if name.split(".")[0] in shared]
    before = [(vars(module), vars(module).copy()) for module in modules]
    try:
        with np.errstate(), np.printoptions():
            yield
    finally:
        for names, original in before:
            names.update(original)


@_leaving_no_trace()
def run(
    code: str,
    name: str,
    chapter: list[str],
    steps: dict[str, str],
    check: str | None = None,
    function: str | None = None,
) -> dict[str, Any]:
    """Run ``code`` in a fresh namespace, and then pass its ``function`` to ``check``.

    Before it come the statements ``chapter``, and the reader's earlier ``steps`` of the lab. An
    error calls the code by its ``name``, and a step by its key.
    """
    namespace: dict[str, Any] = {"__name__": "__main__"}
    sources = steps | {name: code}
    for statement in chapter:
        with suppress(ImportError, NameError):  # it needs a package or a variable that we lack
            exec(statement, namespace)
    check_exercise = eval(check, namespace) if check else None
    try:
        with redirect_stdout(io.StringIO()):
            for step, source in steps.items():
                _run_cell(source, step, namespace)
        _run_cell(code, name, namespace)
        if check_exercise is None:
            return {}
        if not callable(namespace.get(str(function))):
            hint = f"The check calls a function named {function}, so give yours that name."
            return _report(Verdict("error", hint))
        verdict, errors = _watch(check_exercise, namespace[str(function)])
    except BaseException as error:  # exit() too
        return {"error": _locate(error, sources)}
    if verdict.status == "error" and errors:
        return _report(verdict) | {"error": _locate(errors[0], sources)}
    return _report(verdict)


def _run_cell(source: str, name: str, namespace: dict[str, Any]) -> None:
    """As in a notebook, the value of a last expression is shown."""
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    statements = ast.parse(source, name).body
    last = statements.pop() if statements and isinstance(statements[-1], ast.Expr) else None
    exec(compile(ast.Module(statements, []), name, "exec"), namespace)
    if isinstance(last, ast.Expr):
        value = eval(compile(ast.Expression(last.value), name, "eval"), namespace)
        if value is not None and not isinstance(value, Verdict):
            print(repr(value))


def _watch(check_exercise: Function, function: Function) -> tuple[Verdict, list[Exception]]:
    """The verdict, and what the function raised. The function may print, but the check may not."""
    errors, page = [], sys.stdout

    @wraps(function)
    def watched(*arguments: Any) -> Any:
        try:
            with redirect_stdout(page):
                return function(*arguments)
        except Exception as error:
            errors.append(error)
            raise

    return silently(check_exercise, watched), errors


def _report(verdict: Verdict) -> dict[str, Any]:
    return {"status": verdict.status, "verdict": " ".join(str(verdict).split())[:_LONGEST_MESSAGE]}


def _locate(error: BaseException, sources: dict[str, str]) -> dict[str, Any]:
    """The error's message, and the reader's own lines that led to it, the innermost last."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    message = "".join(traceback.format_exception_only(error))
    if isinstance(error, SyntaxError):
        places.append((str(error.filename), error.lineno))
        message = f"{type(error).__name__}: {error.msg}"
    lines = [
        {"name": name, "number": number, "text": linecache.getline(name, number).strip()}
        for name, number in dict.fromkeys(places)
        if name in sources and number
    ]
    return {
        "lines": lines[-_MOST_LINES_SHOWN:],
        "message": message.strip()[:_LONGEST_MESSAGE],
        "no_module": isinstance(error, ImportError),
        "no_name": error.name if isinstance(error, NameError) else None,
    }
