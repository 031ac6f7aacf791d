"""Platt's sigmoid for any scores."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from .._checks import refuse_masked
from .._data.weights import checked_weights
from ..solvers.sigmoid import solve_sigmoid


def fit_sigmoid(
    scores: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
) -> tuple[float, float]:
    """Fit ``P(+1) = theta(A * score + B)`` to Platt's smoothed targets, and return ``A, B``.

    Of the two labels in ``y``, the one that sorts last is the positive one. LIBSVM and
    scikit-learn write the sigmoid with the opposite signs of A and B.
    """
    refuse_masked(scores=scores, y=y)
    values = column_or_1d(check_array(scores, ensure_2d=False, dtype=float, input_name="scores"))
    labels = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
    check_consistent_length(values, labels)
    weight = checked_weights(sample_weight, len(values))
    used = weight > 0
    classes = np.unique(labels[used])
    if len(classes) != 2:
        raise ValueError(f"A sigmoid needs exactly two classes, but y holds {len(classes)}.")
    return solve_sigmoid(values[used], labels[used] == classes[1], weight[used], weight[used])
