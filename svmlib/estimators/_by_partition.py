"""An estimator's methods on each partition of a Dask collection. It imports Dask."""

import copy
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.delayed import delayed
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted, validate_data

from .._data.labels import checked_weights
from .._data.pairing import aligned_partitions
from .._data.partitions import known_lengths, n_columns_of, row_partitions, with_rows_as_computed
from .._data.row_order import refuse_changing_order


def lazily(estimator: Any, method: str, X: Any) -> Any:
    """What the method returns, as Dask arrays with the partitions of X. No row is scored yet."""
    model, n_classes = _frozen(estimator, X), len(estimator.classes_)
    refuse_changing_order(X)
    (X,) = with_rows_as_computed(X)
    dtype = estimator.classes_.dtype if method == "predict" else np.dtype(float)
    one_column = method == "predict" or (n_classes == 2 and not method.endswith("proba"))
    empty = np.empty((0,) if one_column else (0, n_classes), dtype)

    def joined(blocks: list[Any]) -> da.Array:
        shapes = ((length, *empty.shape[1:]) for length in known_lengths(X))
        return da.concatenate([da.from_delayed(*both, meta=empty) for both in zip(blocks, shapes)])

    is_pair = method == "latent_mean_and_variance"
    nothing = (empty, empty) if is_pair else empty
    blocks = [delayed(_call)(model, method, part, nothing) for part in row_partitions(X)]
    return tuple(joined([b[i] for b in blocks]) for i in range(2)) if is_pair else joined(blocks)


def accuracy(estimator: Any, X: Any, y: Any, sample_weight: Any) -> float:
    """Only two numbers leave each partition."""
    model, parts = _frozen(estimator, X), aligned_partitions(X, y=y, sample_weight=sample_weight)
    right, total = np.sum(dask.compute(*(delayed(_count)(model, *part) for part in parts)), axis=0)
    if not total:
        raise ValueError("X has no rows of positive weight.")
    return float(right / total)


def _frozen(estimator: Any, X: Any) -> Any:
    """The model as it is now, whatever is fitted before the result is computed."""
    check_is_fitted(estimator, "kernel_")
    n_columns = n_columns_of(X)
    if not estimator.kernel_.reads_own_rows:
        no_rows = X._meta if hasattr(X, "columns") else np.empty((0, n_columns))
        validate_data(estimator, no_rows, reset=False, skip_check_array=True)
    return delayed(copy.copy(estimator), traverse=False)


def _call(model: Any, method: str, X: Any, nothing: Any) -> Any:
    return getattr(model, method)(X) if X.shape[0] else nothing


def _count(model: Any, X: Any, y: Any, sample_weight: Any) -> tuple[float, float]:
    if not X.shape[0] and not len(y):
        return 0.0, 0.0
    weight = checked_weights(sample_weight, X.shape[0], may_all_be_zero=True)
    if not weight.any():
        return 0.0, 0.0
    return accuracy_score(y, model.predict(X), normalize=False, sample_weight=weight), weight.sum()
