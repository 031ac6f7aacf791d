"""The labels and the weights of rows and classes, as the user gave them, checked."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from .._checks import check_choice, refuse_masked

# The SVM fits half a million pairs for this many. More are an identifier, given by mistake.
_MOST_CLASSES = 1000


def read_labels(y: Any, n_rows: int, is_whole: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's position among them.

    Labels that are not the whole column may be mostly different without a warning.
    """
    if y is None:
        raise ValueError("A classifier requires y to be passed, but the target y is None.")
    refuse_masked(y=y)
    labels = _as_vector(y)
    if len(labels) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} and {len(labels)}."
        )
    if labels.dtype.kind not in "biuU":
        assert_all_finite(labels, input_name="y")
    try:
        classes, positions = np.unique(labels, return_inverse=True)
    except TypeError:
        raise ValueError("y mixes labels of different types, such as text and numbers.") from None
    if len(classes) > _MOST_CLASSES:
        raise ValueError(
            f"y has {len(classes)} classes, but the limit is {_MOST_CLASSES}. "
            "Is it an identifier or a measurement, and not a class?"
        )
    if labels.dtype.kind not in "biuU" or 2 * len(classes) > n_rows:
        # It objects to what looks like a regression.
        check_classification_targets(labels if is_whole else classes.repeat(2))
    return classes, positions


def _as_vector(y: Any) -> np.ndarray:
    # scikit-learn would turn pandas' nullable integers and booleans into floats.
    labels = np.asarray(y)
    if labels.dtype == object or (isinstance(y, list) and labels.dtype.kind == "U"):
        refuse_missing(np.asarray(y, dtype=object), "y has a missing label")
    if labels.dtype == object and not any(isinstance(label, str) for label in labels.flat):
        labels = np.array(labels.tolist())
    return labels if labels.ndim == 1 else column_or_1d(labels, warn=True)


def refuse_missing(labels: np.ndarray, complaint: str) -> None:
    """Raise on None, or on a value that does not equal itself: NaN, NaT or pandas' NA."""
    for row, label in enumerate(labels.ravel() if labels.ndim else ()):
        if label is None or (label == label) is not True and (label == label) is not np.True_:
            raise ValueError(f"{complaint} (NaN or None) in row {row}.")


def checked_weights(
    sample_weight: ArrayLike | None, n_rows: int, may_all_be_zero: bool = False
) -> np.ndarray:
    """The weight of each row, as floats. A single number stands for all rows."""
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


def weighted_classes(
    class_weight: Any, classes: np.ndarray, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each class's factor, and whether it has any weight. ``totals`` sums the sample weights."""
    if not totals.any():
        raise ValueError("Every sample_weight is zero. At least one weight must be non-zero.")
    factors = class_factors(class_weight, classes, totals)
    present = totals * factors > 0
    if present.sum() < 2:
        raise ValueError(
            "The rows of positive weight hold only one class or none, "
            f"{classes[present].tolist()}. A classifier needs at least two classes."
        )
    return factors, present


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
