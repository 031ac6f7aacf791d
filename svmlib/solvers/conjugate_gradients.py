"""Preconditioned conjugate gradients for ``S v = c``, with S symmetric and positive definite.

``plain.conjugate_gradients`` in the short form of Exercise 7.5, which keeps one direction.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

Product = Callable[[np.ndarray], np.ndarray]


class Iterate(NamedTuple):
    v: np.ndarray
    e: np.ndarray
    """The residual of the system, ``c − S v``."""
    size: float
    """``eᵀ G⁻¹ e``, for the preconditioner G."""
    tau: float
    """The length of the step that led here, along the last vector that S multiplied."""


def conjugate_gradients(
    times_S: Product, c: np.ndarray, precondition: Product
) -> Iterator[Iterate]:
    """Yield the start and the result of each product. The caller decides when to stop.

    ``precondition`` multiplies e by G⁻¹. If v is under a constraint, it may also subtract from e,
    in place, the part that belongs to the Lagrange multiplier.
    """
    v, e, p = np.zeros(c.shape), c.copy(), np.zeros(c.shape)
    size, tau = np.inf, 0.0
    while True:
        preconditioned = precondition(e)
        size, previous = float(np.vdot(e, preconditioned)), size
        yield Iterate(v, e, size, tau)
        if not size > 0:  # solved, or rounding has taken over
            return
        p = preconditioned + size / previous * p  # (7.7)
        Sp = times_S(p)
        tau = size / np.vdot(p, Sp)  # (7.6)
        v, e = v + tau * p, e - tau * Sp
