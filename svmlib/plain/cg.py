"""Conjugate gradients for a positive definite system S v = c, keeping every direction.

``solvers/conjugate_gradients.py`` is the fast version.
"""

from collections.abc import Callable, Iterator

import numpy as np


def conjugate_gradients(
    times_S: Callable, c: np.ndarray, precondition: Callable = lambda e: e
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield v and the residual c - S v, at the start and after each product."""
    v, e = np.zeros(len(c)), c
    earlier: list[tuple[np.ndarray, np.ndarray]] = []
    yield v, e
    while e @ e > 1e-28 * (c @ c):  # beyond this, only rounding error is left
        p = precondition(e)
        for p_k, Sp_k in earlier:
            p = p - (Sp_k @ p) / (Sp_k @ p_k) * p_k  # (7.7)
        Sp = times_S(p)
        tau = (p @ e) / (p @ Sp)  # (7.6)
        v, e = v + tau * p, e - tau * Sp
        earlier.append((p, Sp))
        yield v, e
