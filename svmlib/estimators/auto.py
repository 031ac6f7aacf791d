"""Kernel logistic regression on a raw table, with a kernel that is learned from it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._budget import limited_to
from .._checks import all_or_nothing, check_positive, refuse_lazy
from .._data.dependence import Dependence, Worth
from .._data.folds import Fold, found_folds, is_splitter, tuning_folds
from .._data.training_set import TrainingSet, training_set
from .._fitting.klr_problem import Options
from .._fitting.learning.ascent import Method, learn_kernel
from .._fitting.learning.importance import importances
from .._fitting.learning.large import learn_large_kernel
from .._fitting.learning.penalty import choose_lam
from .._fitting.learning.sample import Sample, distinct_rows, merged
from .._fitting.learning.wide import is_wide, learn_wide_kernel
from .._fitting.progress import Progress, progress_bar
from .._fitting.regions import sizes
from .._fitting.regions.exact import base_scores, fit_each
from .._fitting.regions.partition import cover_of, divided
from .._fitting.regions.stacking import choose, enough_folds
from .._gram import tables
from .._gram.tables import Table
from .._model import links
from .._model.expansion import expansion_of
from .._model.regions import Regions, scorer_of
from .._tables.cells import has_names, rows_of, shape_of, table_of
from .._threads import own_threads
from ..kernels import Laplacian
from ..learned_kernel.encoder import Encoder
from ..learned_kernel.kernel import TableKernel
from ..learned_kernel.training import encoded
from ._held_out import HoldsRowsOut
from ._klr_base import BaseKLR


class _Shape(NamedTuple):
    is_wide: bool
    is_large: bool


class AutoKernelClassifier(HoldsRowsOut, BaseKLR):
    """Kernel logistic regression that learns its kernel and lambda from a raw table.

    The table may come from ``read_table``, or be a pandas or polars frame, an array or a list of
    rows. It may hold numbers at any scale, text, categories, booleans, dates and missing values.

    Up to 6,000 distinct rows, or about 28,000 in a wide table, the model is one exact fit. A larger
    table is cut into overlapping regions with an exact fit in each. Their scores are blended, and
    added to those of one smooth fit of all rows.

    Parameters
    ----------
    cv
        None for approximate leave-one-out (for a large table, a held-out fifth, or more for a rare
        class), or five folds if rows depend on each other or the table is wide; a number of
        stratified folds; a scikit-learn splitter; or a list of ``(train, test)`` indices. It
        chooses lambda. A splitter or a list guides the learning of the kernel too.
    memory_limit
        Megabytes for kernel values and factors. Under a tight limit, regions start at fewer rows.
    random_state
        Seeds the blocks of rows, the folds and the regions.
    verbose
        Whether to show a progress bar.

    Attributes
    ----------
    kernel_
        The learned kernel. Any estimator takes it as ``kernel=``, for tables with these columns.
    lam_
        The lambda of least held-out loss. Unless the table is wide or large, it is raised, because
        the kernel has seen those rows.
    held_out_by_
        As in ``PlattSVM``.
    feature_importances_
        For each column, the mean squared change in the probabilities when it is shuffled, as a
        share of the sum over the columns.
    n_landmarks_
        None if the model is one exact fit. With regions, the number of the smooth fit's landmarks.
    classes_, support_, dual_coef_, intercept_, objective_, duality_gap_, history_, n_iter_
        As in ``KernelLogisticRegression``. With regions they describe the smooth fit, as does
        ``log_marginal_likelihood``, but ``duality_gap_`` is the largest of all fits.
    support_vectors_
        The rows of the expansion, as the kernel has encoded them.
    """

    # The arguments of KernelLogisticRegression that this class settles itself.
    solver, tol, fit_intercept = "auto", 1e-8, True
    kernel = max_iter = class_weight = n_landmarks = None
    _method = Method()
    kernel_: TableKernel
    n_landmarks_: int | None
    _regions_: dict[str, Any] | None

    def __init__(
        self,
        cv: Any = None,
        *,
        memory_limit: float = 3000,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.cv = cv
        self.memory_limit = memory_limit
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the kernel, choose lambda, and fit all rows.

        The scale of the weights matters only in a table of counts. With ``groups``, the model is
        made for rows from new groups.
        """
        check_positive("memory_limit", self.memory_limit)
        with all_or_nothing(self), own_threads(), limited_to(self._memory):
            # 1. Read the table: a number by its place among the quantiles, text by its level.
            options = self._options()
            data, encoder = self._read(X, y, sample_weight)

            # 2. Find the rows that must be held out together.
            dependence = self._dependence(
                replace(data, X=encoder.deviations(data.X)), groups, encoder
            )
            data, encoder = self._without_variables(data, encoder, dependence.row_numbers)
            worth = dependence.worth(data)
            data, rows, folds, shape = self._plan(data, dependence, y, groups, options)

            # The bar counts learning, each fold or the search in regions, the fits and importances.
            n_runs = 3 + (2 if shape.is_large else max(len(folds), 1))
            with progress_bar(self.verbose, type(self).__name__, n_runs) as progress:
                # 3. Learn the kernel's scales, widths and warps by gradient steps.
                learn = learn_large_kernel if shape.is_large else learn_kernel
                learn = learn_wide_kernel if shape.is_wide else learn
                trust, method = worth.share_of_evidence, self._method
                if self.cv is not None and not is_splitter(self.cv):
                    method = method._replace(n_folds=self.cv)
                learned = learn(encoder, rows, trust, method, options, progress)
                self.classes_, self.kernel_ = data.classes, learned.kernel
                data = replace(data, X=self.kernel_.features(data.X), kernel=self.kernel_)

                # 4. Choose λ on held-out rows, and fit KLR to all rows.
                if shape.is_large:
                    del learned  # the fits may need its memory
                    self._fit_in_regions(data, folds, worth, options, progress)
                else:
                    self.lam_ = choose_lam(learned, rows, data, worth, folds, options, progress)
                    del learned
                    self.n_landmarks_ = self._regions_ = None
                    self._fit_at(self.lam_, data, options, progress)

                # 5. See which columns the model uses.
                self.feature_importances_ = importances(
                    expansion_of(self), Regions.of(self), rows, options.seed, progress
                )
        return self

    @property
    def n_regions_(self) -> int:
        """The number of regions, or 0 if the model is one fit of all rows."""
        check_is_fitted(self, "kernel_")
        return len(state["fits"]) if (state := vars(self).get("_regions_")) else 0

    @property
    def columns_(self) -> pd.DataFrame:
        """A frame that says how each column is read, and how many of its cells were missing."""
        check_is_fitted(self, "kernel_")
        return self.kernel_.encoder.summary()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _read(self, X: Any, y: ArrayLike, sample_weight: Any) -> tuple[TrainingSet, Encoder]:
        """The training set, with the positions of the variables in the place of X."""
        refuse_lazy(self, X=X, y=y, sample_weight=sample_weight)
        table = table_of(X)
        n_rows, self.n_features_in_ = shape_of(table)
        # Labels and weights come first, since the encoder describes only rows of positive weight.
        data = training_set(np.empty((n_rows, 0)), y, sample_weight, None, Laplacian())
        table = rows_of(table, data.rows)
        encoder, positions = encoded(table, has_names(X), data.labels, data.weight)
        if encoder.names and all(isinstance(name, str) for name in encoder.names):
            self.feature_names_in_ = np.array(encoder.names, dtype=object)
        return replace(data, X=tables.spread(positions, data.rows, n_rows)), encoder

    def _without_variables(
        self, data: TrainingSet, encoder: Encoder, row_numbers: tuple[int, ...]
    ) -> tuple[TrainingSet, Encoder]:
        if not row_numbers:
            return data, encoder
        self._warn_of_row_numbers(encoder.variables[index].column for index in row_numbers)
        kept = np.delete(np.arange(data.X.shape[1]), row_numbers)
        return replace(data, X=data.X[:, kept]), encoder.without(row_numbers)

    def _plan(
        self, data: TrainingSet, dependence: Dependence, y: ArrayLike, groups: Any, options: Options
    ) -> tuple[TrainingSet, Sample, list[Fold], _Shape]:
        """The rows to fit, those to learn the kernel on, and folds (none for leave-one-out)."""
        folds = []
        if self.cv is not None or not dependence.allows_leave_one_out:
            folds = tuning_folds(self.cv, data, dependence, y, groups, options.seed)
        is_grouped = dependence.has_groups or is_splitter(self.cv)
        rows = distinct_rows(data, dependence, folds if is_grouped else [])
        most = sizes.most_exact_rows(data, wide := is_wide(rows), options.memory)
        if len(data.rows) <= most:
            return data, rows, folds, _Shape(wide, False)

        # Equal rows become one, which may leave few. Otherwise leave-one-out would take too long.
        fifths = folds or enough_folds(found_folds(dependence, data.labels, 5, options.seed), data)
        distinct, merged_fifths = merged(data, fifths)
        if len(distinct.rows) <= most:
            return distinct, rows, merged_fifths if folds else [], _Shape(wide, False)
        if len(fifths) == 1 and not is_grouped:  # the kernel can do without the held-out rows
            trained = np.flatnonzero(fifths[0].train)
            rows = distinct_rows(data.part(trained), dependence.part(trained), [])
        return distinct, rows, merged_fifths, _Shape(wide, True)

    def _fit_in_regions(
        self,
        data: TrainingSet,
        folds: list[Fold],
        worth: Worth,
        options: Options,
        progress: Progress,
    ) -> None:
        """The usual attributes describe the smooth fit, but the gap is the largest of all fits."""
        variables = self.kernel_.encoder.variables
        self.n_landmarks_ = sizes.smooth_landmarks(data, variables, options.memory)
        options = options._replace(n_landmarks=self.n_landmarks_)
        size, most = sizes.region_rows(data, options.memory)
        cover = divided(cover_of(data, size, np.random.default_rng(options.seed)), most)
        _, self.lam_, shares = choose(data, folds, worth, cover, options, progress)

        self._fit_at(self.lam_, data, options, progress)
        fits = fit_each(data, cover.members, self.lam_, self._stopping, self._memory, progress)
        self.duality_gap_ = max(self.duality_gap_, *(fit.gap for fit in fits))
        if not all(fit.converged for fit in fits):
            self._warn_unconverged(self.duality_gap_, "raise lam", "A region")
        training = data.points(), data.weight, self.lam_, base_scores(data)
        self._regions_ = Regions(cover.partition, fits, *training, shares).as_state()

    def _scores(self, points: Table) -> np.ndarray:
        if (regions := Regions.of(self)) is None:
            return super()._scores(points)
        return links.with_exact_ties(regions.scores(expansion_of(self), scorer_of(points)))

    def _variance(
        self, points: Table, K_train: ArrayLike | None, diagonal: np.ndarray | None
    ) -> np.ndarray:
        variance, regions = super()._variance(points, K_train, diagonal), Regions.of(self)
        return (
            regions.variance(self.kernel_, points, variance, self._memory) if regions else variance
        )

    def _from_decision(self, link: Callable[[np.ndarray], np.ndarray], X: Any) -> np.ndarray:
        return self._of_rows(lambda points: link(self._scores(points)), X)

    def _of_rows(self, function: Callable[[np.ndarray], np.ndarray], X: Any) -> np.ndarray:
        if "kernel_" not in vars(self):
            check_is_fitted(self, "kernel_")
        with limited_to(self._memory), own_threads():
            return self.kernel_.by_parts(function, X, len(self.classes_) + self.n_regions_)
