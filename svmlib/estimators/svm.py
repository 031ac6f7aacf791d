"""The soft-margin support vector machine."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._budget import MEGABYTE
from .._checks import check_choice, check_positive
from .._data.training_set import TrainingSet
from .._fitting.pairs import PairFit, Pairs, class_pairs
from .._fitting.progress import progress_bar
from .._gram import tables
from .._model import links
from .._model.expansion import expansion_of
from .._threads import own_threads
from ._base import KernelClassifier

_NO_PROBABILITIES = (
    "SoftMarginSVM gives no probabilities. Use PlattSVM, with the same C and kernel."
)


class BaseSVM(KernelClassifier):
    """The arguments that ``SoftMarginSVM`` and ``PlattSVM`` share."""

    _solvers = ("auto", "qp", "smo")

    C: float
    cache_size: float | None

    def _check_arguments(self) -> None:
        super()._check_arguments()
        check_positive("C", self.C)
        if self.cache_size is not None:
            check_positive("cache_size", self.cache_size)

    @property
    def _memory(self) -> float:
        return super()._memory if self.cache_size is None else float(self.cache_size) * MEGABYTE


class SoftMarginSVM(BaseSVM):
    """The soft-margin SVM: minimize ``½ wᵀw + C Σ max(1 − y s, 0)``.

    Several classes are handled one against one.

    Parameters
    ----------
    C
        The weight of the hinge loss against the penalty. It equals ``1 / (2 * lam)``.
    kernel
        "linear", "poly", "rbf", "laplacian", "precomputed", a function of two tables, or an
        object from ``svmlib.kernels``, which carries its own gamma, degree and coef0.
    gamma
        A positive number; "scale" for ``1 / (n_features * X.var())``; "auto" for
        ``1 / n_features``.
    degree, coef0
        The polynomial kernel is ``(gamma * x . y + coef0) ** degree``.
    solver
        "qp" (cvxopt, dense) or "smo". "auto" takes "smo", whose solution is exact up to 300 rows.
        It too calls cvxopt if it is slow on a large problem whose kernel has low rank.
    tol
        Bounds both the violation of the KKT conditions, in units of the score, and the relative
        duality gap.
    max_iter
        The most iterations of the QP solver, or blocks of SMO. None, or -1, lets the solver set a
        limit that grows with the rows. Reaching either limit gives a warning.
    class_weight
        "balanced", or a dictionary from class to a factor on its rows' weights.
    memory_limit
        Megabytes for kernel values. Rows beyond it are recomputed.
    verbose
        Whether to show a progress bar.
    cache_size
        ``SVC``'s name for ``memory_limit``, which it replaces unless it is None.
    random_state, shrinking, break_ties, decision_function_shape, probability
        Accepted so that a call written for ``SVC`` runs. The first three have no effect, the
        shape must be "ovr", and ``probability=True`` is refused: use ``PlattSVM``.

    Attributes
    ----------
    classes_, support_, support_vectors_, n_support_, dual_coef_, intercept_, n_iter_, class_weight_
        As in scikit-learn's ``SVC``. ``dual_coef_`` holds ``y * alpha``.
    coef_
        The weights w, for the linear kernel only.
    kernel_, gamma_
        The kernel object and the value of gamma that were used.
    objective_
        The primal value, summed over the pairs of classes.
    duality_gap_
        ``(primal − dual) / primal``; the largest among the pairs.
    """

    def __init__(
        self,
        C: float = 1.0,
        kernel: Any = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        solver: str = "auto",
        *,
        tol: float = 1e-3,
        max_iter: int | None = None,
        class_weight: Any = None,
        memory_limit: float = 3000,
        verbose: bool = False,
        cache_size: float | None = None,
        random_state: Any = None,
        shrinking: bool = True,
        break_ties: bool = True,
        decision_function_shape: str = "ovr",
        probability: bool = False,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.memory_limit = memory_limit
        self.verbose = verbose
        self.cache_size = cache_size
        self.random_state = random_state
        self.shrinking = shrinking
        self.break_ties = break_ties
        self.decision_function_shape = decision_function_shape
        self.probability = probability

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model. A row of weight 3 counts as three rows."""
        if self.probability:
            raise ValueError(_NO_PROBABILITIES)
        check_choice("decision_function_shape", self.decision_function_shape, ("ovr",))
        with self._fitting(X, y, sample_weight) as data, own_threads() as n_threads:
            # 1. Make a two-class problem of each pair of classes.
            pairs = Pairs(data, self.solver, self._memory, n_threads)
            # 2. Solve each one's dual (7.1), by SMO or as a quadratic program.
            with progress_bar(self.verbose, type(self).__name__, len(pairs.classes)) as progress:
                fits = pairs.train(float(self.C), self._stopping, progress)
            # 3. Keep the support vectors, their coefficients and the biases.
            self._keep(data, fits)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The score ``wᵀz + b``. For several classes: votes, plus a fraction that breaks ties."""
        points = self._checked(X)
        return expansion_of(self).scores(points, partial(links.votes, n_classes=len(self.classes_)))

    @property
    def predict_proba(self) -> Any:
        raise AttributeError(_NO_PROBABILITIES)

    def _keep(self, data: TrainingSet, fits: list[PairFit]) -> None:
        """Lay the pairs' coefficients out as SVC does: a row for each other class."""
        n_classes = len(data.classes)
        label_of = np.zeros(tables.n_rows(data.X), dtype=int)
        label_of[data.rows] = data.labels
        rows = np.concatenate([fit.rows for fit in fits])
        support = np.unique(rows)
        support = support[np.argsort(label_of[support], kind="stable")]
        column_of = np.zeros_like(label_of)
        column_of[support] = np.arange(len(support))
        self.dual_coef_ = np.zeros((n_classes - 1, len(support)))
        first, second = np.repeat(class_pairs(n_classes), [len(fit.rows) for fit in fits], axis=0).T
        other = np.where(label_of[rows] == first, second - 1, first)
        self.dual_coef_[other, column_of[rows]] = np.concatenate([fit.beta for fit in fits])
        self.support_, self.support_vectors_ = support, data.vectors(support)
        self.n_support_ = np.bincount(label_of[support], minlength=n_classes)
        self.intercept_ = np.array([fit.bias for fit in fits])
        if fits[0].coef is not None:
            self.coef_ = np.array([fit.coef for fit in fits])
        self.n_iter_ = np.array([fit.n_iter for fit in fits])
        self.objective_ = sum(fit.objective for fit in fits)
        self.duality_gap_ = max(fit.gap for fit in fits)
        if not all(fit.converged for fit in fits):
            self._warn_unconverged(self.duality_gap_, "lower C")
