"""What the estimators of kernel logistic regression share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array, check_is_fitted

from .._checks import check_choice, check_count, is_lazy, refuse_masked, require_dask
from .._data.folds import seed_from
from .._data.training_set import TrainingSet
from .._fitting.klr_problem import ExactProblem, KLRFit, LandmarkProblem, Options, klr_problem
from .._fitting.progress import Progress
from .._gram import tables
from .._gram.tables import Table
from .._model import links
from .._model.expansion import expansion_of
from .._model.posterior import Posterior, posterior_of
from .._threads import own_threads
from ._base import ProbabilisticClassifier
from ._released import released_posterior_state

Method = TypeVar("Method", bound=Callable[..., Any])


def _lazy_for_dask(method: Method) -> Method:
    """Given a Dask collection, the method returns lazy Dask arrays."""

    @wraps(method)
    def wrapper(self: Any, X: Any, **arguments: Any) -> Any:
        if not is_lazy(X) or arguments:
            return method(self, X, **arguments)
        require_dask()
        from ._by_partition import lazily

        return lazily(self, method.__name__, X)

    return cast(Method, wrapper)


class BaseKLR(ProbabilisticClassifier):
    """The fit at one lambda, and prediction from it."""

    _solvers = ("auto", "newton", "cg", "gd", "sgd")

    fit_intercept: bool
    n_landmarks: int | None
    random_state: Any
    n_features_in_: int

    predict = _lazy_for_dask(ProbabilisticClassifier.predict)
    predict_proba = _lazy_for_dask(ProbabilisticClassifier.predict_proba)
    predict_log_proba = _lazy_for_dask(ProbabilisticClassifier.predict_log_proba)

    @_lazy_for_dask
    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The log-odds. For several classes, the scores whose softmax is the probability."""
        return self._of_rows(self._scores, X)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy. For a Dask collection it is counted on the workers."""
        if not is_lazy(X):
            return super().score(X, y, sample_weight)
        require_dask()
        from ._by_partition import accuracy

        return accuracy(self, X, y, sample_weight)

    @_lazy_for_dask
    def latent_mean_and_variance(
        self, X: ArrayLike, *, K_train: ArrayLike | None = None, K_diagonal: ArrayLike | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance of each score under the Laplace approximation.

        The prior is a Gaussian process with covariance ``K / (2 * lam)``, and flat for the bias.
        The mean is ``decision_function(X)``, and the variance has its shape. The first call
        computes a factor within ``memory_limit``, which is kept but never pickled.

        Parameters
        ----------
        K_train, K_diagonal
            For ``kernel="precomputed"`` only: the matrix that ``fit`` was given, and the kernel
            of each new row with itself.
        """
        both = self._of_rows(lambda points: self._moments(points, K_train, K_diagonal), X)
        return both[:, 0], both[:, 1]

    def log_marginal_likelihood(self, *, K_train: ArrayLike | None = None) -> float:
        """The Laplace approximation of the log evidence, for the prior of the variances.

        The flat prior of the bias has density 1, so compare only models that agree in
        ``fit_intercept``. With landmarks, it is the evidence of the restricted model.
        ``K_train`` is as in ``latent_mean_and_variance``.
        """
        check_is_fitted(self, "kernel_")
        return self._posterior(K_train).log_marginal_likelihood()

    def _of_rows(self, function: Callable[[Table], np.ndarray], X: ArrayLike) -> np.ndarray:
        """A function of the checked rows, which treats each on its own."""
        return function(self._checked(X))

    def _scores(self, points: Table) -> np.ndarray:
        return expansion_of(self).scores(points, links.with_exact_ties)

    def _moments(
        self, points: Table, K_train: ArrayLike | None, K_diagonal: ArrayLike | None
    ) -> np.ndarray:
        """Each row's mean and variance, along the second axis."""
        diagonal = None
        if self.kernel_.is_pairwise != (K_diagonal is not None):
            raise ValueError(
                "A precomputed kernel, and no other, needs K_diagonal: K(x, x) for each row of X. "
                "It also needs K_train, the matrix that fit was given."
            )
        if K_diagonal is not None:
            refuse_masked(K_diagonal=K_diagonal)
            diagonal = check_array(K_diagonal, ensure_2d=False, input_name="K_diagonal")
            if diagonal.shape != (n_rows := tables.n_rows(points),):
                raise ValueError(f"K_diagonal has shape {diagonal.shape}, but X has {n_rows} rows.")
        variance = self._variance(points, K_train, diagonal)
        mean = self._scores(points)
        return np.stack([mean, variance.reshape(mean.shape)], axis=1)

    def _variance(
        self, points: Table, K_train: ArrayLike | None, diagonal: np.ndarray | None
    ) -> np.ndarray:
        return self._posterior(K_train).variance(points, diagonal)

    def _posterior(self, K_train: ArrayLike | None) -> Posterior:
        if self.kernel_.is_pairwise != (K_train is not None):
            raise ValueError(
                "A precomputed kernel, and no other, needs K_train: the matrix that fit was given, "
                "which the model does not keep."
            )
        K = None if K_train is None else tables.as_numbers(K_train)
        if K is not None and K.shape != (self.n_features_in_,) * 2:
            raise ValueError(
                f"K_train has shape {K.shape}, but fit had {self.n_features_in_} rows."
            )
        expansion = expansion_of(self)
        state = vars(self).get("_posterior_") or released_posterior_state(self, expansion, K)
        return posterior_of(expansion, state, self._memory, K)

    def _options(self) -> Options:
        check_choice("fit_intercept", self.fit_intercept, (True, False))
        n_landmarks = None
        if self.n_landmarks is not None:
            n_landmarks = check_count("n_landmarks", self.n_landmarks)
            check_choice("solver for landmarks", self.solver, ("auto", "newton", "cg"))
        seed = seed_from(self.random_state)
        return Options(self.solver, bool(self.fit_intercept), n_landmarks, seed, self._memory)

    def _fit_at(self, lam: float, data: TrainingSet, options: Options, progress: Progress) -> None:
        """The last step of an estimator that has chosen its own lambda."""
        with own_threads(), progress.run(self.tol) as report:
            problem, lam = klr_problem(data, options), float(lam)
            self._keep(problem.solve(lam, self._stopping._replace(report=report)), problem, lam)

    def _keep(self, fit: KLRFit, problem: ExactProblem | LandmarkProblem, lam: float) -> None:
        """Set the fitted attributes, and warn if the fit stopped short."""
        self._posterior_ = problem.posterior_state(lam, fit)
        self.support_, self.support_vectors_ = fit.support, fit.vectors
        self.dual_coef_, self.intercept_ = fit.beta.T.copy(), fit.bias
        if fit.coef is not None:
            self.coef_ = fit.coef.T.copy()
        self.history_, self.n_iter_ = fit.history, np.array([len(fit.history) - 1])
        self.objective_, self.duality_gap_ = float(fit.history[-1]), fit.gap
        if not fit.converged:
            self._warn_unconverged(fit.gap, "raise lam")
