"""Random problems of every kind against ``SVC``, to find those on which svmlib is slow."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from svmlib import PlattSVM, SoftMarginSVM

from .first_fit import compile_at_once

N_PROBLEMS = 600
_FIRST_SEPARATED = 500  # from this seed on, the classes are far apart and the rows many
TOO_SLOW = 3.0
_FOLDS = 5
_REPEATS = 3  # a loss is measured again, since it may be noise or the compiler's time


class Case(NamedTuple):
    seed: int
    model: str
    rows: int
    columns: int
    kernel: str
    C: float
    classes: int
    rarity: int
    """How many times more common the first class is than each other."""
    signal: float
    """The typical distance between two classes' means, in standard deviations."""

    @classmethod
    def drawn(cls, seed: int) -> "Case":
        rng = np.random.default_rng(seed)
        choices: list[list[Any]] = [
            ["SVM", "Platt"],
            [60, 100, 200, 200, 500, 1000, 1000, 1500, 2000, 4000],
            [2, 5, 20, 100],
            ["linear", "poly", "rbf"],
            [0.01, 1.0, 1.0, 100.0],
            [2, 2, 2, 3, 10],
            [1, 6, 30],
            [0.0, 0.5, 2.0, 8.0],
        ]
        # With a few support vectors, the solver's fixed costs decide. Platt is left out, since
        # most of its time then goes to the search for dependent rows, which SVC does not make.
        if seed >= _FIRST_SEPARATED:
            choices[:2] = ["SVM"], [10_000, 10_000, 20_000, 50_000]
            choices[-1] = [12.0, 30.0, 100.0]
        case = cls(seed, *(values[rng.integers(len(values))] for values in choices))
        # A few large calibrations would take as long as all the rest, so they get fewer rows.
        costly = case.model == "Platt" and (case.classes > 3 or case.columns > 20)
        return case._replace(rows=min(case.rows, 1000)) if costly else case

    def data(self) -> tuple[np.ndarray, np.ndarray]:
        """Gaussian classes, each with a row for every fold."""
        rng = np.random.default_rng([self.seed, 1])
        shares = np.r_[self.rarity, np.ones(self.classes - 1)]
        y = rng.choice(self.classes, self.rows, p=shares / shares.sum())
        y[: _FOLDS * self.classes] = np.tile(np.arange(self.classes), _FOLDS)
        means = rng.standard_normal((self.classes, self.columns)) / np.sqrt(2 * self.columns)
        return rng.standard_normal((self.rows, self.columns)) + self.signal * means[y], y

    def ours(self) -> Any:
        return (SoftMarginSVM if self.model == "SVM" else PlattSVM)(C=self.C, kernel=self.kernel)

    def peer(self, max_iter: int) -> Any:
        svc = SVC(C=self.C, kernel=self.kernel, cache_size=4000, max_iter=max_iter)
        return svc if self.model == "SVM" else CalibratedClassifierCV(svc, ensemble=False)


def measure(case: Case) -> dict[str, Any]:
    """SVC can need minutes, so it gets more and more steps until it finishes or has lost."""
    compile_at_once()
    X, y = case.data()
    seconds, converged = _timed(case.ours, X, y)
    peer_seconds, finished, steps = 0.0, False, case.rows // 4
    while not finished and peer_seconds < seconds:
        peer = partial(case.peer, steps)
        peer_seconds, finished = _timed(peer, X, y)
        steps *= 4
    for _ in range(_REPEATS):
        if seconds > peer_seconds:
            seconds = min(seconds, _timed(case.ours, X, y)[0])
            peer_seconds = min(peer_seconds, _timed(peer, X, y)[0])
    times = {"seconds": seconds, "peer_seconds": peer_seconds}
    return case._asdict() | times | {"converged": converged, "peer_finished": finished}


def is_fault(row: dict[str, Any]) -> bool:
    return row["seconds"] > TOO_SLOW * row["peer_seconds"] or not row["converged"]


def _timed(build: Callable[[], Any], X: np.ndarray, y: np.ndarray) -> tuple[float, bool]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        start = time.perf_counter()
        build().fit(X, y)
        seconds = time.perf_counter() - start
    return seconds, not any(issubclass(w.category, ConvergenceWarning) for w in caught)
