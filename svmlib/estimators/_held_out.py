"""What the estimators that judge themselves on held-out rows share."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.metadata_routing import get_routing_for_object

from .._checks import warn
from .._data.dependence import Dependence, dependence_in
from .._data.folds import group_codes, is_splitter
from .._data.training_set import TrainingSet, gamma_by_scale
from .._gram import tables
from ..kernels._names import has_gamma, with_gamma
from ..learned_kernel.encoder import Encoder
from ._base import KernelClassifier

_HUGE_WIDTH = 1e300  # hides a column from the kernel; a width must be finite


class HoldsRowsOut(KernelClassifier):
    cv: Any
    n_features_in_: int

    def get_metadata_routing(self) -> Any:
        """scikit-learn's description of the metadata that this estimator takes."""
        routing = super().get_metadata_routing()
        if routing.fit.requests.get("groups") is None:  # ask for them if the splitter does
            wanted = get_routing_for_object(self.cv).consumes("split", ["groups"])
            routing.fit.add_request(param="groups", alias=bool(wanted))
        return routing

    def _dependence(
        self, data: TrainingSet, groups: Any, encoder: Encoder | None = None
    ) -> Dependence:
        """Also sets ``held_out_by_``. The user's groups or splitter come before what is found."""
        dependence = dependence_in(data, encoder.is_category if encoder else None)
        if encoder is not None:
            dependence = dependence.with_real_inputs(encoder.has_unit)
        if groups is not None:
            dependence = dependence.grouped("groups", group_codes(groups, data))
        self.held_out_by_ = "cv" if is_splitter(self.cv) else dependence.found
        return dependence._replace(row_numbers=()) if is_splitter(self.cv) else dependence

    def _without_row_numbers(self, data: TrainingSet, dependence: Dependence) -> TrainingSet:
        """The data with those columns at 0, and with the gamma of the others."""
        if not dependence.row_numbers:
            return data
        self._warn_of_row_numbers(dependence.row_numbers)
        is_used = ~np.isin(np.arange(data.X.shape[1]), dependence.row_numbers)
        X, kernel = tables.canonical(data.X * is_used), data.kernel
        if self.gamma == "scale" and isinstance(self.kernel, str) and has_gamma(kernel):
            counts = np.bincount(data.rows, data.sample_weight, X.shape[0])
            self.gamma_ = gamma_by_scale(X[:, np.flatnonzero(is_used)], counts)
            kernel = with_gamma(kernel, self.gamma_)
        return replace(data, X=X, kernel=kernel)

    def _warn_of_row_numbers(self, columns: Iterable[int]) -> None:
        names = getattr(self, "feature_names_in_", range(self.n_features_in_))
        for column in columns:
            warn(
                f"Column {names[column]!r} is ignored: it only numbers rows that were sorted by "
                "their label. If it is a real input, pass a splitter such as "
                "cv=StratifiedKFold(shuffle=True)."
            )


def blind_to_row_numbers(data: TrainingSet, dependence: Dependence) -> TrainingSet:
    """With a kernel that ignores them in new rows too. A linear model has a 0 in w for that."""
    if not dependence.row_numbers or data.n_features is not None:
        return data
    widths = np.ones(data.X.shape[1])
    widths[list(dependence.row_numbers)] = _HUGE_WIDTH
    return replace(data, kernel=data.kernel.with_widths(widths))


def by_value(data: TrainingSet, dependence: Dependence) -> tuple[TrainingSet, Dependence]:
    """The rows in an order that follows their values, for landmarks, which are drawn by place."""
    order = np.lexsort((data.weight, dependence.observation))
    return data.part(order), dependence.part(order)
