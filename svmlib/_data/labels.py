"""Labels as the user gave them, checked."""

from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from .._checks import refuse_masked

# The SVM fits half a million pairs for this many. More are an identifier, given by mistake.
MOST_CLASSES = 1000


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
    if len(classes) > MOST_CLASSES:
        raise ValueError(
            f"y has {len(classes)} classes, but the limit is {MOST_CLASSES}. "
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
    for row, label in enumerate(labels.ravel() if labels.ndim else ()):
        if label is None or (label == label) is not True and (label == label) is not np.True_:
            raise ValueError(f"{complaint} (NaN or None) in row {row}.")
