"""What a fitted step does with numbers, found by running it.

Its options, its output container and the version of scikit-learn all bear on the answers.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from .._gram import tables


def output_of(step: Any, rows: np.ndarray) -> np.ndarray:
    rows = rows.copy()  # a step may write into its input
    if hasattr(step, "feature_names_in_"):  # some check a frame less than an array
        rows = pd.DataFrame(rows, columns=step.feature_names_in_)
    with warnings.catch_warnings(action="ignore"):
        return np.asarray(tables.dense(step.transform(rows)))


def refuses(step: Any, width: int, value: float) -> bool:
    try:
        output_of(step, np.full((1, width), value))
    except ValueError:
        return True
    return False
