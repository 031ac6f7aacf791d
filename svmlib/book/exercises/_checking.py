"""Run a reader's function on several inputs and say what is wrong with it."""

import copy
import inspect
import io
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

Status = Literal["correct", "not attempted", "mistake", "error", "shape", "not finite", "wrong"]
Function = Callable[..., Any]

_OPENINGS = {"correct": "Correct.", "not attempted": "Not attempted yet."}
_MOST_ENTRIES_SHOWN = 8  # of an array in a hint, which should fit on a line or two


class Mistake(NamedTuple):
    """A usual wrong answer, written as a reader would, and the hint it earns."""

    function: Function
    hint: str


@dataclass(frozen=True)
class Verdict:
    """The outcome of a check. ``mistake`` names the usual mistake, if one was recognized."""

    status: Status
    hint: str
    mistake: str | None = None

    def __bool__(self) -> bool:
        return self.status == "correct"

    def __str__(self) -> str:
        return textwrap.fill(f"{_OPENINGS.get(self.status, 'Not yet.')} {self.hint}", 80)

    def _ipython_display_(self) -> None:
        """Show nothing: the check has printed its message already."""


def check(
    function: Function,
    cases: Sequence[tuple[Any, ...]],
    *,
    reference: Function,
    mistakes: Mapping[str, Mistake],
    verify: Callable[..., str | None] | None = None,
    atol: float = 1e-9,
) -> Verdict:
    """Call ``function(*case)`` for each case, then print and return the verdict.

    A result (a number, an array, or a tuple of them) must match that of ``reference``. For an
    exercise with many right answers, ``verify(result, *case)`` judges the values instead: it
    returns a hint, or None if all is well. ``reference`` then only sets the shapes.
    """
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        verdict = _Exercise(cases, reference, mistakes, verify, atol).judge(function)
    print(verdict)
    return verdict


def silently(check_exercise: Callable[[Function], Verdict], function: Function) -> Verdict:
    with redirect_stdout(io.StringIO()):
        return check_exercise(function)


def confirm_solution(check_exercise: Callable[[Function], Verdict], solution: Function) -> None:
    """Raise if a worked solution fails its check.

    It prints nothing, because a reader would take a "Correct." for praise of their own answer.
    """
    verdict = silently(check_exercise, solution)
    if not verdict:
        raise AssertionError(f"The worked solution fails its check. {verdict.hint}")


@dataclass(frozen=True)
class _Exercise:
    cases: Sequence[tuple[Any, ...]]
    reference: Function
    mistakes: Mapping[str, Mistake]
    verify: Callable[..., str | None] | None
    atol: float

    def judge(self, function: Function) -> Verdict:
        if not callable(function):
            return Verdict("error", "Pass the function itself, with no brackets after its name.")
        results = [_run(function, case) for case in self.cases]
        if all(_is_blank(result) for result in results):
            return Verdict("not attempted", "Make the function return its result, and run again.")
        faults = [self._fault(function, *pair) for pair in zip(results, self.cases)]
        failed = [fault is not None for fault in faults]
        for name, mistake in self.mistakes.items():
            if self._behaves_like(mistake.function, results, failed):
                return Verdict("mistake", mistake.hint, name)
        passed = Verdict("correct", f"Your function passed {len(results)} of {len(results)} tests.")
        return next((fault for fault in faults if fault is not None), passed)

    def _fault(self, function: Function, result: Any, case: tuple[Any, ...]) -> Verdict | None:
        where = f"For {_describe_call(function, case)},"
        if isinstance(result, Exception):
            return Verdict("error", f"{where} it raised {type(result).__name__}: {result}")
        expected = self.reference(*copy.deepcopy(case))
        result = _packed_like(result, expected)
        parts, expected_parts = _parts(result), _parts(expected)
        if result is None:
            return Verdict("shape", f"{where} it returned None. Does every path end in a return?")
        if parts is None or expected_parts is None:
            return Verdict("shape", f"{where} it returned {_describe(result)}, not numbers.")
        if (problem := _shape_problem(parts, expected_parts)) is not None:
            return Verdict("shape", f"{where} {problem}")

        if _drops_fractions(result, expected):
            advice = "An array that is made like y holds integers, and drops the fractions."
            return Verdict("wrong", f"{where} it returned integers. {advice}")
        if self.verify is None:
            wrong = [~self._close(*pair) for pair in zip(parts, expected_parts)]
        else:
            wrong = [~np.isfinite(part) for part in parts]
        for number, (part, mask) in enumerate(zip(parts, wrong)):
            if mask.any():
                return _wrong_value(where, _part_name(number, len(parts)), part, mask)
        hint = self.verify and self.verify(*parts, *case)
        return Verdict("wrong", hint) if hint else None

    def _close(self, actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
        return np.asarray(np.isclose(actual, expected, 1e-6, self.atol, equal_nan=True))

    def _same(self, first: Any, second: Any) -> bool:
        if isinstance(first, Exception) or isinstance(second, Exception):
            return repr(first) == repr(second)
        ours, theirs = _parts(_packed_like(first, second)), _parts(second)
        if ours is None or theirs is None or _shape_problem(ours, theirs):
            return False
        return all(self._close(*pair).all() for pair in zip(ours, theirs))

    def _behaves_like(self, mistake: Function, results: list[Any], failed: list[bool]) -> bool:
        """Whether the mistake explains a failure and is contradicted nowhere.

        An overflow contradicts nothing, since a reader can make two mistakes at once.
        """
        explains = False
        for result, case, is_failure in zip(results, self.cases, failed):
            imitation = _run(mistake, case)
            if self._same(result, imitation):
                explains |= is_failure
            elif not (_overflows(result) or (is_failure and _overflows(imitation))):
                return False
        return explains


def _run(function: Function, case: tuple[Any, ...]) -> Any:
    """The result or the exception. The arguments are copies, in case the function changes them."""
    try:
        return function(*copy.deepcopy(case))
    except Exception as error:
        return error


def _is_blank(result: Any) -> bool:
    if isinstance(result, tuple):
        return all(_is_blank(part) for part in result)
    return result is None or result is ... or isinstance(result, NotImplementedError)


def _packed_like(result: Any, expected: Any) -> Any:
    """Accept a list or a vector for a tuple of results, and a tuple of numbers for a vector."""
    if isinstance(expected, tuple):
        is_vector = isinstance(result, np.ndarray) and result.shape == (len(expected),)
        return tuple(result) if is_vector or isinstance(result, list) else result
    if isinstance(result, tuple) and all(map(np.isscalar, result)):
        return list(result)
    return result


def _parts(result: Any) -> list[np.ndarray] | None:
    """The result as a list of real arrays, or None if it is something else."""
    try:
        parts = [np.asarray(part) for part in (result if isinstance(result, tuple) else [result])]
    except ValueError:  # a ragged list
        return None
    if any(part.dtype.kind not in "biuf" for part in parts):
        return None
    return [part.astype(float) for part in parts]


def _overflows(result: Any) -> bool:
    return any(not np.isfinite(part).all() for part in _parts(result) or [])


def _drops_fractions(result: Any, expected: Any) -> bool:
    is_integer = isinstance(result, np.ndarray) and result.dtype.kind == "i"
    return is_integer and bool(np.any(np.mod(expected, 1)))


def _part_name(number: int, count: int) -> str:
    return "the result" if count == 1 else f"result {number + 1} of {count}"


def _shape_problem(parts: list[np.ndarray], expected: list[np.ndarray]) -> str | None:
    if len(parts) != len(expected):
        wanted = "one result" if len(expected) == 1 else f"{len(expected)} results"
        return f"it should return {wanted}, not {len(parts)}."
    for number, (part, model) in enumerate(zip(parts, expected)):
        if part.shape != model.shape:
            name = _part_name(number, len(parts))
            return f"{name} is {_describe_shape(part)}, but should be {_describe_shape(model)}."
    return None


def _wrong_value(where: str, name: str, part: np.ndarray, wrong: np.ndarray) -> Verdict:
    broken = wrong & ~np.isfinite(part)
    index = tuple(np.argwhere(broken if broken.any() else wrong)[0].tolist())
    if index:
        name = f"entry {list(index)} of {name}"
    if broken.any():
        advice = "Look for an overflow, a division by zero or the logarithm of zero."
        return Verdict("not finite", f"{where} {name} is {part[index]}. {advice}")
    return Verdict("wrong", f"{where} {name} is {part[index]:.6g}, which is not right.")


def _describe_shape(array: np.ndarray) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "a single number"


def _describe(value: Any) -> str:
    if isinstance(value, np.ndarray):
        if value.size > _MOST_ENTRIES_SHOWN:
            return _describe_shape(value)
        return _describe(value.tolist())
    if isinstance(value, list):
        return f"[{', '.join(map(_describe, value))}]"
    if isinstance(value, float | np.number):
        return f"{value:.4g}"
    return "a function" if callable(value) else textwrap.shorten(repr(value), 60)


def _describe_call(function: Function, case: tuple[Any, ...]) -> str:
    """The arguments, under the names that the reader gave them."""
    try:
        arguments = inspect.signature(function).bind(*case).arguments
    except (TypeError, ValueError):
        return "the input " + ", ".join(map(_describe, case))
    return ", ".join(f"{name} = {_describe(value)}" for name, value in arguments.items())
