"""From the ``kernel``, ``gamma``, ``degree`` and ``coef0`` of ``SVC`` to a kernel object."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from .._checks import check_choice
from .._gram import tables
from .base import Kernel
from .custom import Function, Precomputed
from .dot_product import Linear, Polynomial
from .stationary import Gaussian, Laplacian

_BY_NAME: dict[str, Callable[[float, int, float], Kernel]] = {
    "linear": lambda gamma, degree, coef0: Linear(),
    "poly": Polynomial,
    "rbf": lambda gamma, degree, coef0: Gaussian(gamma),
    "laplacian": lambda gamma, degree, coef0: Laplacian(gamma),
    "precomputed": lambda gamma, degree, coef0: Precomputed(),
}


def as_kernel(kernel: Any, gamma: float, degree: int, coef0: float, X: Any = None) -> Kernel:
    """An object of the estimator's own. ``X`` decides in which form a function gets its rows."""
    if isinstance(kernel, Function):
        return copy.copy(kernel)
    if isinstance(kernel, Kernel):
        kernel.check()
        return copy.deepcopy(kernel)
    if isinstance(kernel, type):
        raise ValueError(f"kernel is a class. Pass an object, such as {kernel.__name__}().")
    if callable(kernel):
        return Function(kernel, reads_own_rows=_arrives_as_given(X))
    check_choice("kernel", kernel, tuple(_BY_NAME), ", a kernel object or a function")
    return _BY_NAME[kernel](gamma, degree, coef0)


def is_pairwise(kernel: Any) -> bool:
    return kernel.is_pairwise if isinstance(kernel, Kernel) else kernel == "precomputed"


def has_gamma(kernel: Kernel) -> bool:
    return "gamma" in kernel.hyperparameters


def with_gamma(kernel: Kernel, gamma: float) -> Kernel:
    other: Any = copy.copy(kernel)
    other.gamma = float(gamma)
    return other


def _arrives_as_given(X: Any) -> bool:
    """The rule for what a kernel function gets: blocks of ``X`` as it is, or arrays of floats.

    A table of finite numbers arrives as floats, and anything else as given. Two kinds of numbers
    arrive as given too: a frame whose columns have names, and an array of one column of integers,
    which can index a stored matrix. Booleans and integers of under 64 bits never do.
    """
    if sparse.issparse(X) or not hasattr(X, "__getitem__"):
        return False
    # The first row spares a long list of texts its conversion to one array.
    if _as_table_of_numbers(tables.take(X, slice(1))) is None:
        return True
    numbers = _as_table_of_numbers(X)
    if numbers is None or not np.isfinite(numbers).all():
        return True
    is_whole = numbers.dtype.kind != "f"
    if is_whole and numbers.itemsize < 8:  # their products would overflow without a warning
        return False
    has_names = any(isinstance(name, str) for name in getattr(X, "columns", ()))
    return has_names or (isinstance(X, np.ndarray) and is_whole and X.shape[1] == 1)


def _as_table_of_numbers(X: Any) -> np.ndarray | None:
    try:
        array = np.asarray(X)
    except ValueError:  # rows of different lengths
        return None
    return array if array.ndim == 2 and array.dtype.kind in "biuf" else None
