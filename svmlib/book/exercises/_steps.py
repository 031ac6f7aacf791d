"""Chain the lab's checks: a step may call earlier ones, which are the reader's or ours."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from types import CodeType
from typing import Any
from weakref import WeakSet

from ._checking import Function, Verdict, silently

Check = Callable[[Function], Verdict]

_STEPS: dict[str, Check] = {}  # in order, by the name of the reader's function
_OURS: WeakSet[Function] = WeakSet()  # what `yours_or_ours` gave in place of the reader's


def yours_or_ours(check_step: Check, yours: Function, ours: Function) -> Function:
    """Return ``yours`` if it passes its check. Otherwise say so, and return ours.

    What it returns in place of ``yours`` never passes a check, so that a cell which is run
    again does not credit the reader with our function.
    """
    if silently(check_step, yours):
        return yours
    print(f"Using our {ours.__name__.removesuffix('_solution')} until yours passes its check.")

    @wraps(ours)
    def stand_in(*args: Any, **kwargs: Any) -> Any:
        return ours(*args, **kwargs)

    _OURS.add(stand_in)
    return stand_in


def lab_step(name: str) -> Callable[[Check], Check]:
    """Make a check the lab's next step. It then looks first at whose function it has."""

    def register(check_values: Check) -> Check:
        earlier = dict(_STEPS)

        @wraps(check_values)
        def check_step(function: Function) -> Verdict:
            verdict = _obstacle(function, earlier)
            if verdict is None:
                return check_values(function)
            print(verdict)
            return verdict

        _STEPS[name] = check_step
        return check_step

    return register


def _obstacle(function: Function, earlier: Mapping[str, Check]) -> Verdict | None:
    """Why the function's results would say nothing about the reader's work on this step."""
    if not inspect.isfunction(function):
        return None
    if function in _OURS:
        return Verdict("not attempted", "This is our function. Run the cell that defines yours.")
    function = inspect.unwrap(function)
    used = set(_names(function.__code__)) & function.__globals__.keys()
    for number, (name, check_step) in enumerate(earlier.items(), 1):
        if name in used and not silently(check_step, inspect.unwrap(function.__globals__[name])):
            advice = f"Finish exercise {number} first, or take ours there."
            return Verdict("error", f"It calls {name}, which does not pass its check. {advice}")
    return None


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):  # a comprehension or an inner function
            yield from _names(constant)
