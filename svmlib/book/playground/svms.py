"""The SVM, and the SVMs that give held-out scores, fitted a few steps at a time.

With a large C, SMO can take seconds. The page shows the fit so far, and asks for more steps until
the reader changes something.
"""

import numpy as np

from ... import plain

FOLDS = 5
TOLERANCE = 1e-3  # on the scores, as in LIBSVM
HELD_OUT_TOLERANCE = 1e-2  # these scores only set A and B
MOST_STEPS = 5000  # for one SVM


class Run:
    """SMO on some rows of the kernel matrix."""

    def __init__(
        self, K: np.ndarray, y: np.ndarray, C: float, rows: np.ndarray, tol: float
    ) -> None:
        own = K[np.ix_(rows, rows)]
        self.rows, self.tol, self.steps = rows, tol, 0
        self.states = plain.smo(lambda n: own[n], own.diagonal(), y[rows], C, tol)
        self.beta, self.b, self.violation = next(self.states)

    @property
    def converged(self) -> bool:
        return not self.violation > self.tol

    @property
    def finished(self) -> bool:
        return self.converged or self.steps >= MOST_STEPS

    def step(self) -> None:
        self.beta, self.b, self.violation = next(self.states)
        self.steps += 1


def fold_numbers(X: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """Deal each class's points to the folds in turn, so that moving one changes no fold.

    Copies of a point share a fold. ``None`` means that some fold would hold a whole class.
    """
    places: dict[float, dict[tuple[float, ...], int]] = {-1: {}, 1: {}}
    turns = [places[label].setdefault(tuple(x), len(places[label])) for x, label in zip(X, y)]
    return np.array(turns) % FOLDS if min(map(len, places.values())) > 1 else None


class SVMs:
    def __init__(self, K: np.ndarray, y: np.ndarray, C: float, folds: np.ndarray | None) -> None:
        self.K = K
        self.whole = Run(K, y, C, np.arange(len(y)), TOLERANCE)
        rests = [] if folds is None else [np.flatnonzero(folds != k) for k in np.unique(folds)]
        self.parts = [Run(K, y, C, rest, HELD_OUT_TOLERANCE) for rest in rests]
        self.runs = [self.whole, *self.parts]

    def advance(self, steps: float) -> None:
        """Share about so many steps among the runs that are not finished."""
        while steps > 0 and (running := [run for run in self.runs if not run.finished]):
            for run in running:
                run.step()
            steps -= len(running)

    def held_out_scores(self) -> np.ndarray:
        s = np.empty(len(self.K))
        for run in self.parts:
            fold = np.delete(np.arange(len(s)), run.rows)
            s[fold] = self.K[np.ix_(fold, run.rows)] @ run.beta + run.b
        return s
