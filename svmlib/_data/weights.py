"""Weights of rows and of classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from .._checks import check_choice, refuse_masked


def checked_weights(
    sample_weight: ArrayLike | None, n_rows: int, may_all_be_zero: bool = False
) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    refuse_masked(sample_weight=sample_weight)
    weight = np.asarray(sample_weight)
    weight = np.full(n_rows, weight) if weight.ndim == 0 else weight
    weight = check_array(weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weight.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weight.shape}, but there are {n_rows} rows.")
    if (weight < 0).any():
        raise ValueError(f"sample_weight is negative in row {np.argmax(weight < 0)}.")
    if not (weight.any() or may_all_be_zero):
        raise ValueError("Every sample_weight is zero. At least one weight must be non-zero.")
    return weight


def class_factors(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The factor of each class. ``totals`` holds each class's sum of sample weights."""
    present = totals > 0
    if class_weight is None:
        return np.ones(len(classes))
    if not isinstance(class_weight, Mapping):
        check_choice("class_weight", class_weight, ("balanced",), ", a dictionary or None")
        return totals.sum() / present.sum() / np.where(present, totals, np.inf)
    # Not scikit-learn's helper, which takes the label "1" for the number 1.
    names = classes.tolist()
    unknown = [key for key in class_weight if key not in names]
    # A fold may lack a class, so an unknown key is a mistake only beside a class without a key.
    if unknown and any(name not in class_weight for name in classes[present].tolist()):
        raise ValueError(f"class_weight names {unknown}, but the classes are {names}.")
    factors = np.array([class_weight.get(name, 1.0) for name in names], dtype=float)
    if not (np.isfinite(factors) & (factors >= 0)).all():
        raise ValueError(f"class_weight must be finite and not negative: {class_weight}.")
    return factors
