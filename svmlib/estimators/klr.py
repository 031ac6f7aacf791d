"""Kernel logistic regression."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from numpy.typing import ArrayLike

from .._checks import all_or_nothing, check_positive, is_lazy, require_dask
from .._fitting.klr_problem import klr_problem
from .._fitting.progress import progress_bar
from .._threads import own_threads
from ..kernels._names import as_kernel
from ..solvers._common import Stopping
from ._klr_base import BaseKLR


class KernelLogisticRegression(BaseKLR):
    """Kernel logistic regression: minimize ``(lam / N) βᵀKβ`` plus the mean log loss.

    Several classes share one multinomial model.

    Parameters
    ----------
    lam
        The strength of the penalty. It equals ``1 / (2 * C)``.
    kernel, gamma, degree, coef0, class_weight, memory_limit, verbose
        As in ``SoftMarginSVM``. Class weights make the probabilities describe a population in
        which the classes are as common as their weights make them.
    solver
        "newton" (dense), "cg" (Newton with conjugate gradients), "gd" or "sgd". "auto" takes
        "newton" up to 500 coefficients and "cg" beyond. With landmarks, or a linear kernel of few
        features, "auto", "newton" and "cg" take Newton's steps in w instead.
    fit_intercept
        Whether to fit a bias, which is not penalized.
    n_landmarks
        None gives the exact model, with a coefficient for every row. A number restricts the model
        to the span of that many rows, drawn far apart and where a rough fit errs.
        The objective and the gap are then those of the restricted problem.
    random_state
        Seeds the landmarks, and the order of rows in "sgd".
    tol
        Bounds the relative duality gap.
    max_iter
        The most steps, or passes of "sgd". None lets the solver set the limit: 500 Newton steps,
        20,000 of "gd" or 2,000 passes. Reaching the limit gives a warning.

    Attributes
    ----------
    classes_, class_weight_, n_iter_
        The classes, the factor on each one's weights, and the number of iterations.
    kernel_, gamma_
        The kernel object and the value of gamma that were used.
    support_, support_vectors_
        The rows in the expansion: all of positive weight, or the independent landmarks.
    dual_coef_, intercept_
        β and b, with one row for two classes and one for each class otherwise.
    coef_
        The weights w, for the linear kernel only.
    objective_, history_
        The primal value, and that value at the start and after each iteration.
    duality_gap_
        ``(primal − dual) / primal``, at the dual point ``y * theta(-y * s) / (2 * lam)``.
    """

    def __init__(
        self,
        lam: float = 0.5,
        kernel: Any = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        solver: str = "auto",
        *,
        fit_intercept: bool = True,
        n_landmarks: int | None = None,
        random_state: Any = 0,
        tol: float = 1e-8,
        max_iter: int | None = None,
        class_weight: Any = None,
        memory_limit: float = 3000,
        verbose: bool = False,
    ) -> None:
        self.lam = lam
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.solver = solver
        self.fit_intercept = fit_intercept
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.memory_limit = memory_limit
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model. A row of weight 3 counts as three rows.

        With ``n_landmarks``, X may be a Dask array or frame, whose rows stay on the workers.
        """
        check_positive("lam", self.lam)
        lam = float(self.lam)
        if is_lazy(X) and self.n_landmarks is not None:
            return self._fit_partitions(lam, X, y, sample_weight)
        with self._fitting(X, y, sample_weight) as data, own_threads(), self._run() as stopping:
            # 1. Set up the kernel matrix, and the solver that suits its size.
            problem = klr_problem(data, self._options())
            # 2. Minimize (5.2), by default with Newton's method (Algorithm 5.1).
            fit = problem.solve(lam, stopping)
            # 3. Keep β, the bias and the rows, which are all that (5.3) needs.
            self._keep(fit, problem, lam)
        return self

    def _fit_partitions(self, lam: float, X: Any, y: Any, sample_weight: Any) -> Self:
        """The same steps for rows that stay on Dask's workers."""
        require_dask()
        from .._data.partitions import n_columns_of
        from .._fitting.cluster import PartitionedSet, cluster_problem

        with all_or_nothing(self):
            self._check_arguments()
            options = self._options()
            kernel = as_kernel(self.kernel, 1.0, int(self.degree), float(self.coef0))
            if kernel.is_pairwise or kernel.reads_own_rows:
                raise ValueError(
                    "A fit on Dask needs a kernel on columns of numbers: not a precomputed one, "
                    "nor one that reads its own rows."
                )
            kernel, gamma, scale_gamma = self._with_gamma(kernel, n_columns_of(X))
            data = PartitionedSet(self, kernel, scale_gamma, X, y, sample_weight)
            self.__dict__.update(data.columns)
            self._describe(data.whole, gamma)
            with self._run() as stopping:
                problem = cluster_problem(data, options)
                self._keep(problem.solve(lam, stopping), problem, lam)
        return self

    @contextmanager
    def _run(self) -> Iterator[Stopping]:
        """When the solver stops, and where it reports its progress."""
        name = type(self).__name__
        with progress_bar(self.verbose, name, 1) as progress, progress.run(self.tol) as report:
            yield self._stopping._replace(report=report)
