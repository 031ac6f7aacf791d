"""One SVM for each pair of classes. Two classes are the case of a single pair.

The solvers are imported late, so that importing an estimator does not load Numba.
"""

from collections.abc import Callable
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from .._checks import warn, warn_if_many_rows
from .._data.training_set import TrainingSet
from .._threads import parallel_map
from ..solvers._common import Stopping
from .progress import Progress

if TYPE_CHECKING:
    from ..solvers.svm.certificate import SVMSolution
    from ..solvers.svm.interior_point import DenseQP
    from ..solvers.svm.smo import WholeSMO
    from ..solvers.svm.working_set import WorkingSetSMO

    Solver = DenseQP | WholeSMO | WorkingSetSMO

Result = TypeVar("Result")

_LEAST_ROWS_FOR_A_THREAD = 400  # a smaller pair spends its time in Python, which threads share
_MOST_ROWS_FOR_ONE_THREAD = 4000  # a larger pair has enough tiles for all the threads


class PairFit(NamedTuple):
    """What a model keeps of one pair's solution."""

    rows: np.ndarray
    """The support vectors, as rows of X."""
    beta: np.ndarray
    bias: float
    coef: np.ndarray | None
    objective: float
    gap: float
    n_iter: int
    converged: bool


class Pairs:
    """Trains an SVM on every pair of classes. ``n_threads`` comes from ``own_threads``.

    Small classes share one kernel matrix. That makes the benchmark ``platt-digits`` 1.15 times as
    fast, and with ``small_pairs`` it makes small many-class fits up to 7 times as fast.
    """

    def __init__(self, data: TrainingSet, solver: str, memory: float, n_threads: int) -> None:
        from ..solvers.svm.smo import MOST_ROWS_FOR_EXACT, WholeSMO

        self.data, self._solver, self._memory, self._n_threads = data, solver, memory, n_threads
        self.classes = class_pairs(len(data.classes))
        counts = np.bincount(data.labels)
        warn_if_many_rows(len(data.rows))
        if len(counts) > 300:  # a pair takes a millisecond at least
            warn(
                f"An SVM for each of {len(self.classes):,} pairs of classes can take many minutes. "
                "KernelLogisticRegression fits one model for all classes."
            )
        # A class that is in no small pair stays out: its pairs compute only the rows they need.
        is_small = counts + counts.min() <= MOST_ROWS_FOR_EXACT
        n_rows = counts[is_small].sum()
        self._sharing: list[int] = []
        if solver != "qp" and is_small.sum() > 2 and WholeSMO.fits(n_rows, memory / 2):
            self._sharing = is_small.nonzero()[0].tolist()
            self._positions = is_small[data.labels].nonzero()[0]
            self._gram = data.part(self._positions).gram(centred=True)
            self._K = self._gram.whole()

    def train(self, C: float, stopping: Stopping, progress: Progress) -> list[PairFit]:
        """Solve the dual (7.1) of each pair, in the order of ``class_pairs``."""

        def train_one(pair: Pair) -> PairFit:
            with progress.run(stopping.tol) as report:
                costs = C * pair.data.weight
                return pair.summary(pair.solver.solve(costs, stopping._replace(report=report)))

        fits = self._train_small_pairs(C, stopping.tol) if self._sharing else {}
        progress.advance(len(fits))
        rest = [classes for classes in self.classes if classes not in fits]
        fits.update(zip(rest, self.map(train_one, rest)))
        return [fits[classes] for classes in self.classes]

    def map(
        self, function: Callable[["Pair"], Result], pairs: list[tuple[int, int]] | None = None
    ) -> list[Result]:
        """Apply ``function`` to these pairs of classes, or to all.

        Pairs of middling size take a thread each. A large pair uses all the threads itself.
        """
        from ..solvers.svm.interior_point import DenseQP

        def run(classes: tuple[int, int]) -> Result:
            return function(self._pair(classes))

        pairs = self.classes if pairs is None else pairs
        largest = np.sort(np.bincount(self.data.labels))[-2:].sum()
        has_room = self._n_threads * DenseQP.bytes_needed(largest) <= self._memory
        if _LEAST_ROWS_FOR_A_THREAD <= largest <= _MOST_ROWS_FOR_ONE_THREAD and has_room:
            return parallel_map(run, pairs)
        return [run(classes) for classes in pairs]

    def _pair(self, classes: tuple[int, int]) -> "Pair":
        """The rows of two classes, with the solver that suits their number."""
        from .._gram.stored import StoredPart
        from ..solvers.svm import interior_point, smo, working_set

        labels = self.data.labels
        positions = ((labels == classes[0]) | (labels == classes[1])).nonzero()[0]
        data = self.data.part(positions)
        # As in SVC: the second of two classes is positive, but the first of a pair among more.
        positive = classes[1] if len(data.classes) == 2 else classes[0]
        y = 2.0 * (data.labels == positive) - 1

        if all(label in self._sharing for label in classes):
            part = StoredPart(self._gram, self._K, self._positions.searchsorted(positions))
            if not part.needs_own_centre():
                return Pair(positions, data, y, smo.WholeSMO(part, y))
        gram = data.gram(centred=True)
        gram.compiled = len(y) > smo.MOST_ROWS_FOR_EXACT  # on fewer rows NumPy is as quick
        solver: Solver
        if self._solver == "qp":
            solver = interior_point.DenseQP(gram, y, self._memory)
        elif smo.WholeSMO.fits(len(y), self._memory):
            solver = smo.WholeSMO(gram, y)
        else:
            solver = working_set.WorkingSetSMO(gram, y, self._memory)
        return Pair(positions, data, y, solver)

    def _train_small_pairs(self, C: float, tol: float) -> dict[tuple[int, int], PairFit]:
        """The pairs that one compiled call each can solve exactly, on the shared matrix."""
        from ..solvers.svm.active_set import shift_for
        from ..solvers.svm.small_pairs import solve_pair

        data, Z, fits = self.data.part(self._positions), self._gram.features, {}
        problem, shift = (self._K, data.labels, C * data.weight), shift_for(self._K)
        for classes in combinations(self._sharing, 2):
            exact, support, beta, bias, objective, gap = solve_pair(*problem, *classes, shift, tol)
            if exact and data.is_convex_near(beta, objective):
                coef = None if Z is None else Z[support].T @ beta
                bias -= 0.0 if coef is None else coef @ self._gram.centre
                # A copy, because β is a view that would keep the whole workspace alive.
                model = data.rows[support], beta.copy(), bias, coef
                fits[classes] = PairFit(*model, objective, gap, n_iter=1, converged=True)
        return fits


class Pair(NamedTuple):
    """The rows of two classes, their labels y of ±1, and a solver for them."""

    positions: np.ndarray
    """Where the rows are among those of all classes."""
    data: TrainingSet
    y: np.ndarray
    solver: "Solver"

    def summary(self, solution: "SVMSolution") -> PairFit:
        gram, bias, coef = self.solver.gram, solution.bias, None
        if gram.features is not None:
            coef = gram.features.T @ solution.beta
            bias -= coef @ gram.centre
        support = solution.beta.nonzero()[0]
        convex = self.data.is_convex_near(solution.beta, solution.objective)
        return PairFit(
            *(self.data.rows[support], solution.beta[support], bias, coef),
            *(solution.objective, solution.gap, solution.n_iter, solution.converged and convex),
        )


def class_pairs(n_classes: int) -> list[tuple[int, int]]:
    return list(combinations(range(n_classes), 2))
