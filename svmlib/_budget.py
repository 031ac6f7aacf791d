"""Keeping to ``memory_limit``.

Work that cannot be cut up calls ``require_memory``. For the rest, an estimator states its limit
with ``limited_to``, and each loop asks ``at_once`` for the size of its blocks. The answer depends
on the limit alone, so results do not depend on the machine.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

MEGABYTE = 2**20

_SHARE = 1 / 4  # of the limit is for blocks, and the rest for kernel values and factors
_COPIES = 3  # of its encoded table, that a fit holds
# Under a large limit, a store of kernel values leaves no room for these: recomputing is too slow.
_MOST_BESIDE_A_STORE, _SLACK = 2**27, 1 / 20

_limit: ContextVar[float] = ContextVar("memory_limit", default=math.inf)


def require_memory(n_bytes: float, limit: float, what: str, advice: str) -> None:
    """Raise unless ``n_bytes`` fit in ``limit`` bytes."""
    if n_bytes > limit:
        raise ValueError(
            f"{what} needs {n_bytes / MEGABYTE:,.1f} MB, but memory_limit is "
            f"{limit / MEGABYTE:,g} MB. {advice}, or raise memory_limit."
        )


@contextmanager
def limited_to(n_bytes: float) -> Iterator[None]:
    """Within another limit, the lower one holds."""
    token = _limit.set(min(n_bytes, _limit.get()))
    try:
        yield
    finally:
        _limit.reset(token)


def at_once(most: int, bytes_each: float) -> int:
    """How many of ``most`` rows, columns or threads there is room for. At least one."""
    return max(math.ceil(min(most, _SHARE * _limit.get() / max(bytes_each, 1))), 1)


def largest_system(most: int) -> int:
    """How many of ``most`` unknowns leave room for their matrix, its factor and a copy."""
    return math.isqrt(at_once(most**2, 3 * 8))


def for_a_store(memory: float, table: object) -> float:
    """What kernel values may fill of their ``memory``, beside blocks and copies of the table."""
    limit = _limit.get()
    beside = min(_SHARE * limit + _COPIES * getattr(table, "nbytes", 0), _MOST_BESIDE_A_STORE)
    return memory - max(beside - _SLACK * limit, 0)
