"""The one way in which svmlib compiles a function. Importing this module loads Numba."""

import inspect
import time
from collections.abc import Callable
from functools import cached_property, update_wrapper
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit, typeof
from numba.extending import overload, register_jitable

# Division by zero gives infinity, as in NumPy. Without an entry from C, a function compiles sooner.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
# A part makes no arrays, so it need not count references, which costs more than a short loop.
_PART: Any = _OPTIONS | {"_nrt": False}
_MOST_ROWS_IN_PYTHON = 300  # on more, a single call could take longer than compiling


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """``numba.njit`` with these options, without the GIL, and cached on disk where possible."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # no folder is writable, as in a read-only container
            return njit(nogil=True, **options)(function)

    return decorate


class compiled_when_needed:
    """Decorates a function that runs as Python until compiling it is worth the wait.

    That is when its first argument has many rows, when Python has used up ``seconds_left``, or at
    once if the compiled code is on disk. There is no ``fastmath``, so both ways give the same bits.
    """

    seconds_left = 2.0
    """For all such functions together. It is about what compiling them all takes."""

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self._in_python, self._compiled = function, compiled(**_OPTIONS)(function)
        self._numba_type_ = typeof(self._compiled)  # lets compiled code call it

    def __call__(self, *arguments: Any) -> Any:
        if (
            self._is_on_disk
            or self._compiled.overloads
            or self.seconds_left <= 0
            or len(arguments[0]) > _MOST_ROWS_IN_PYTHON
        ):
            return self._compiled(*arguments)
        start = time.thread_time()
        with np.errstate(all="ignore"):
            result = self._in_python(*arguments)
        compiled_when_needed.seconds_left -= time.thread_time() - start
        return result

    @cached_property
    def _is_on_disk(self) -> bool:
        """Whether Numba has saved the function since its source last changed."""
        source, folder = Path(inspect.getfile(self._in_python)), self._compiled.stats.cache_path
        if folder is None or not source.exists():
            return False
        saved = Path(folder).glob(f"{source.stem}.{self._in_python.__name__}-*.nbi")
        return any(index.stat().st_mtime >= source.stat().st_mtime for index in saved)


def compiled_with_caller(function: Callable[..., Any]) -> Any:
    """Decorates a part of a longer function: it is Python or compiled, as its caller is."""
    return register_jitable(**_PART)(function)


def add_multiple(target: np.ndarray, weight: float, source: np.ndarray) -> None:
    """``target += weight * source``, quick both in Python and in compiled code."""
    target += weight * source


@overload(add_multiple, strict=False, jit_options=_PART)
def _add_multiple_without_a_temporary(target: Any, weight: Any, source: Any) -> Any:
    def loop(target: np.ndarray, weight: float, source: np.ndarray) -> None:
        for n in range(len(target)):
            target[n] += weight * source[n]

    return loop
