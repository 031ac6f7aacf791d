"""svmlib's threads: as many as BLAS is allowed, with BLAS itself held to one meanwhile.

Work is cut into pieces whose boundaries do not depend on the number of threads, so results do not
either.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS before the pools are listed)
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from ._budget import at_once

Item = TypeVar("Item")
Result = TypeVar("Result")

_PARTIAL_SUMS = 16  # enough to balance the cores of a laptop, and few enough to hold them all
_BYTES_OF_A_THREAD = 2**23  # a tile of kernel values, and three more on the way to it


class _Pool:
    """Fits that overlap in time share one pool of threads."""

    lock = threading.Lock()
    users = 0
    size = 1
    executor: ThreadPoolExecutor
    holds_blas = False
    """Whether some thread has limited BLAS. Only that thread can lift the limit again."""


_current = threading.local()


@cache
def _blas() -> ThreadpoolController:
    # A BLAS built without threads, such as cvxopt's, always reports one and expresses no limit.
    everything = ThreadpoolController().select(user_api="blas")
    threaded = [pool for pool in everything.info() if pool.get("threading_layer") != "disabled"]
    return everything.select(filepath=[pool["filepath"] for pool in threaded])


@cache
def _blas_with_a_limit_for_each_thread() -> ThreadpoolController:
    return _blas().select(internal_api="mkl", threading_layer="openmp")


def _allowed_threads() -> int:
    if pools := _blas().lib_controllers:
        return min(pool.num_threads for pool in pools)
    # Apple's BLAS cannot be asked. joblib's workers set these variables too.
    limits = (os.environ.get(name, "") for name in ("VECLIB_MAXIMUM_THREADS", "OMP_NUM_THREADS"))
    return max(next((int(limit) for limit in limits if limit.isdigit()), cpu_count()), 1)


@contextmanager
def own_threads() -> Iterator[int]:
    """Take the allowed threads over from BLAS, and give their number."""
    with _Pool.lock:
        if _Pool.users == 0:
            _Pool.size = _allowed_threads()
            _Pool.executor = ThreadPoolExecutor(max(_Pool.size - 1, 1))  # starts no thread yet
        limit = None
        if not _Pool.holds_blas and any(pool.num_threads > 1 for pool in _blas().lib_controllers):
            limit, _Pool.holds_blas = ExitStack(), True
            limit.enter_context(_blas().limit(limits=1))
        _Pool.users += 1
    try:
        yield _Pool.size
    finally:
        with _Pool.lock:
            _Pool.users -= 1
            if limit is not None:
                limit.close()
                _Pool.holds_blas = False
            if _Pool.users == 0:
                _Pool.executor.shutdown()


def checkpoint() -> None:
    """Leave a long piece of work once another thread has failed or been interrupted."""
    stop = getattr(_current, "stop", None)
    if stop is not None and stop.is_set():
        raise CancelledError


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], bytes_each: int = _BYTES_OF_A_THREAD
) -> list[Result]:
    """Apply ``function`` to each item, on as many of the pool's threads as have room.

    Nested calls run in place.
    """
    work = list(items)
    results: list[Any] = [None] * len(work)
    queue = enumerate(work)

    def drain() -> None:
        for position, item in queue:
            checkpoint()
            results[position] = function(item)

    def drain_or_stop_all(stop: threading.Event) -> None:
        _current.stop = stop
        try:
            with _blas_with_a_limit_for_each_thread().limit(limits=1):
                drain()
        except CancelledError:
            pass  # the thread that failed reports why
        except BaseException:
            stop.set()
            raise
        finally:
            _current.stop = None

    if getattr(_current, "stop", None) is not None:
        drain()
        return results
    with own_threads() as size:
        size = at_once(size, bytes_each)
        if min(size, len(work)) < 2:
            drain()
            return results
        stop = threading.Event()
        futures = [
            _Pool.executor.submit(copy_context().run, drain_or_stop_all, stop)
            for _ in range(size - 1)
        ]
        try:
            drain_or_stop_all(stop)
            for future in futures:
                if not future.cancel():
                    future.result()
        finally:
            stop.set()
            wait([future for future in futures if not future.cancel()])
    return results


def parallel_sum(function: Callable[[Sequence[Item]], Any], items: Sequence[Item]) -> Any:
    """Divide the items into a fixed number of batches, and add up ``function`` of each batch.

    The order of the additions then does not depend on the number of threads.
    """
    batches = [items[first::_PARTIAL_SUMS] for first in range(min(_PARTIAL_SUMS, len(items)))]
    return sum(parallel_map(function, batches))


def slices(length: int, step: int) -> list[slice]:
    """Cut ``range(length)`` into consecutive pieces."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]
