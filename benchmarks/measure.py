"""One measurement, in a process of its own."""

import multiprocessing
import os
import pickle
import resource
import statistics
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import psutil
from joblib.externals.loky import get_reusable_executor
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss

from svmlib import PlattSVM, SoftMarginSVM

from .first_fit import compile_at_once
from .models import Model
from .objectives import objective
from .problems import Problem

MEGABYTE = 2**20
LONG_SECONDS = 8.0
_WARM_UP_ROWS = 600  # enough for svmlib to load Numba

METHOD = (
    "Each measurement has its own process and follows a warm-up. A time is one run if that takes "
    f"over {LONG_SECONDS:g} s, and otherwise the median of three or more. Peak memory is resident "
    "memory, with the interpreter, the data and any child processes. The objective is recomputed "
    "from each model's coefficients in float64, by the same code for all; lower is better. "
    "`SVC` has `cache_size=4000`, and `CalibratedClassifierCV` has `ensemble=False` and, unless "
    "stated, two jobs."
)


class Measurement(NamedTuple):
    figures: dict[str, Any]
    pickled_model: bytes | None = None


def in_own_process(measure: Callable[..., Measurement], *arguments: Any) -> Measurement:
    # A spawned process would inherit this one's record of peak memory; the server's do not.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    with ProcessPoolExecutor(1, context) as process:
        return process.submit(measure, *arguments).result()


def own_peak_bytes() -> int:
    """The most resident memory that this process has had."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024)


def measure_fit(model: Model, problem: Problem, keep_model: bool) -> Measurement:
    # A forked process skips exit handlers, so joblib's tracker tidies up for it, and would say so.
    os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"
    if isinstance(model.build(problem), SoftMarginSVM | PlattSVM):
        compile_at_once()
    fitted: Any = None

    def fit(on: Problem) -> None:
        nonlocal fitted
        fitted = model.build(on)  # frees the last fit, which would count towards the peak
        fitted.fit(on.X, on.y)

    try:
        with warnings.catch_warnings(record=True) as caught:
            fit(problem.first(_WARM_UP_ROWS))
            caught.clear()
            warnings.simplefilter("always", ConvergenceWarning)
            figures = _time_and_memory(lambda: fit(problem))
    finally:
        get_reusable_executor(reuse=True).shutdown()  # or this process waits for idle workers
    figures["converged"] = not any(issubclass(w.category, ConvergenceWarning) for w in caught)
    figures["objective"] = objective(fitted, problem)
    for name in ("objective_", "duality_gap_", "lam_", "memory_limit"):
        if hasattr(fitted, name):
            figures[name] = float(getattr(fitted, name))
    if problem.test is not None:
        X, y = problem.test
        figures["test_log_loss"] = log_loss(y, fitted.predict_proba(X), labels=fitted.classes_)
    return Measurement(figures, pickle.dumps(fitted) if keep_model else None)


def measure_prediction(pickled_model: bytes, problem: Problem, method: str) -> Measurement:
    predict = getattr(pickle.loads(pickled_model), method)
    predict(problem.X[:_WARM_UP_ROWS])
    return Measurement(_time_and_memory(lambda: predict(problem.X)))


def measure_exported(pickled_model: bytes, problem: Problem) -> Measurement:
    # Imported here, so that they add nothing to the memory of the other measurements.
    from onnxruntime import InferenceSession

    from svmlib.export import onnx_inputs, to_onnx

    exported = to_onnx(pickle.loads(pickled_model), problem.X[:1])
    session = InferenceSession(exported.SerializeToString())
    inputs = onnx_inputs(exported, problem.X)
    session.run(None, inputs)
    return Measurement(_time_and_memory(lambda: session.run(None, inputs)))


def _time_and_memory(work: Callable[[], object]) -> dict[str, Any]:
    def timed() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    with _memory_samples() as samples:
        times = [timed()]
        # Three runs of a millisecond each would be mostly noise. The first may have compiled.
        while times[0] < LONG_SECONDS and (len(times) < 3 or sum(times[1:]) < 0.5):
            times.append(timed())
    # Samples can miss a brief peak, which the system records, though for this process alone.
    peak = max([own_peak_bytes(), *samples])
    return {"seconds": statistics.median(times), "runs": len(times), "peak_mb": peak / MEGABYTE}


@contextmanager
def _memory_samples() -> Iterator[list[int]]:
    """The resident bytes of this process and its descendants, five times a second."""
    samples: list[int] = []
    process = psutil.Process()

    def sample() -> None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            samples.append(sum(member.memory_info().rss for member in family))

    with sampling(sample, seconds=0.2):
        yield samples


@contextmanager
def sampling(sample: Callable[[], None], seconds: float) -> Iterator[None]:
    """Call ``sample`` in a thread at once, and then at this interval until the block ends."""
    done = threading.Event()

    def repeat() -> None:
        sample()
        while not done.wait(seconds):
            sample()

    sampler = threading.Thread(target=repeat)
    sampler.start()
    try:
        yield
    finally:
        done.set()
        sampler.join()
