"""A warning before a fit that will take long.

The estimates are for one core of a laptop, and are good to a factor of about three.
"""

import numpy as np

from .._checks import warn
from .._data.training_set import TrainingSet

_PATIENCE = 100.0  # seconds
_FLOPS = 3e10  # in products of matrices
_SECONDS_FOR_A_VALUE = 2e-9  # to exponentiate and store a kernel value
_SECONDS_WITH_FEATURES = 1.5e-10  # a linear SVM needs no matrix, but its time still grows as N²
_SECONDS_FOR_A_PAIR = 1e-3  # to set up and certify an SVM, however small
_KLR_PRODUCTS = 40  # with the kernel matrix, in a usual fit


def svm_seconds(data: TrainingSet, n_folds: int = 0) -> float:
    """Each pair's matrix is computed about once. A fold starts warm, and takes half as long."""
    sizes = np.bincount(data.labels).astype(float)
    values = (len(sizes) - 2) * sizes @ sizes + sizes.sum() ** 2  # Σ (n_i + n_j)² over the pairs
    each = _value_seconds(data)
    if values * each > 1 and data.n_features is not None:  # asking is slow beside a small fit
        each = _SECONDS_WITH_FEATURES
    n_pairs = len(sizes) * (len(sizes) - 1) / 2
    return (1 + n_folds / 2) * (values * each + n_pairs * _SECONDS_FOR_A_PAIR)


def klr_seconds(data: TrainingSet, n_landmarks: int | None, memory: float) -> float:
    """For an exact fit. Landmarks and explicit features take time linear in the rows."""
    if data.n_features or (n_landmarks is not None and n_landmarks < len(data.rows)):
        return 0.0
    values = len(data.rows) ** 2 / 2
    recomputed = max(values - memory / 4, 0.0)
    products = _KLR_PRODUCTS * 4 * values * len(data.classes) / _FLOPS
    return (values + _KLR_PRODUCTS * recomputed) * _value_seconds(data) + products


def leave_one_out_seconds(n_rows: int) -> float:
    """For one λ, if the kernel's factor needs most of the rows, as it does with many columns."""
    return 2 / 3 * n_rows**3 / _FLOPS


def warn_if_slow(seconds: float, data: TrainingSet, advice: str) -> None:
    if seconds > _PATIENCE:
        minutes = seconds / 60
        time = f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:,.0f} hours"
        warn(
            f"This fit of {len(data.rows):,} rows and {len(data.classes)} classes is expected to "
            f"take about {time} on one core. {advice}"
        )


def _value_seconds(data: TrainingSet) -> float:
    X = data.X
    if data.kernel.is_pairwise or len(getattr(X, "shape", ())) != 2:
        return _SECONDS_FOR_A_VALUE
    entries = getattr(X, "nnz", X.shape[0] * X.shape[1]) / X.shape[0]
    return _SECONDS_FOR_A_VALUE + 2 * entries / _FLOPS
