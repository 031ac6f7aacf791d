"""Checks of single arguments, warnings at the caller's line, and the undo of a failed fit."""

import inspect
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from numbers import Integral, Real
from typing import Any

import numpy as np


def check_positive(name: str, value: Any) -> float:
    """The value as a plain float. Other libraries can refuse NumPy's scalars."""
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a positive, finite number, not {value!r}.")
    return float(value)


def check_all_positive(name: str, values: Any) -> None:
    if np.ndim(values) != 1:
        raise ValueError(f"{name} must list numbers, not {values!r}.")
    for value in values:
        check_positive(f"Each of {name}", value)


def check_count(name: str, value: Any, least: int = 1) -> int:
    """The value as a plain integer."""
    if not isinstance(value, Integral) or int(value) < least:
        kind = "a positive integer" if least == 1 else f"an integer of at least {least}"
        raise ValueError(f"{name} must be {kind}, not {value!r}.")
    return int(value)


def check_finite(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}.")
    return float(value)


def check_choice(name: str, value: Any, choices: tuple[Any, ...], or_else: str = "") -> None:
    if not (np.isscalar(value) and value in choices):
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"Unknown {name} {value!r}. It must be one of {listed}{or_else}.")


def refuse_masked(**arguments: Any) -> None:
    """Call this before any conversion to an array, which would use the values under a mask."""
    for name, value in arguments.items():
        for part in value if isinstance(value, list | tuple) else [value]:
            if isinstance(part, np.ma.MaskedArray) and np.count_nonzero(np.ma.getmask(part)):
                raise ValueError(
                    f"{name} has a masked value, which is as missing as NaN. "
                    "Fill it in, or drop its row."
                )


def is_lazy(value: Any) -> bool:
    """Whether it is a Dask collection. This does not import Dask."""
    return hasattr(type(value), "__dask_graph__") and value.__dask_graph__() is not None


def refuse_lazy(estimator: Any, **arguments: Any) -> None:
    """Raise before anything converts a collection to an array, which would fetch all of it."""
    for name, value in arguments.items():
        if is_lazy(value):
            raise TypeError(
                f"{name} is a Dask collection, which this {type(estimator).__name__} would have to "
                "collect in one process. On a cluster, use "
                "KernelLogisticRegression(n_landmarks=500) with X as a Dask array or frame. If the "
                f"data fit in memory, pass {name}.compute()."
            )


def require_dask() -> None:
    if find_spec("dask") is None:
        raise ImportError('This needs svmlib[dask]. In a clone, run: pip install ".[dask]"')


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the line that called into svmlib."""
    frame, level = inspect.currentframe(), 1
    ours = ("svmlib.", "contextlib")
    while frame is not None and frame.f_globals.get("__name__", "").startswith(ours):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_if_many_rows(n_rows: int) -> None:
    """Call this before a fit whose time grows with the square of the rows."""
    if n_rows > 100_000:
        warn(
            f"An exact fit of {n_rows:,} rows can take many minutes, or hours. "
            "KernelLogisticRegression(n_landmarks=1000) takes time linear in the rows."
        )


@contextmanager
def all_or_nothing(estimator: Any) -> Iterator[None]:
    """Drop the fitted attributes. If the block fails, put the estimator back as it was."""
    before = dict(vars(estimator))
    try:
        for name in before:
            if name.endswith("_") and not name.startswith("__"):
                delattr(estimator, name)
        yield
    except BaseException:
        estimator.__dict__ = before
        raise
