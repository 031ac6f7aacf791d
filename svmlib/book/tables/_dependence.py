"""The estimators' search for rows that depend on each other, on a whole table."""

import warnings

import numpy as np
import pandas as pd

from ..._data.dependence import Dependence, dependence_of
from ..._data.encoder import fitted_encoder
from ..._tables.cells import columns_of


def dependence_in_frame(X: pd.DataFrame, y: np.ndarray) -> Dependence:
    columns, labels, weight = columns_of(X), np.unique(y, return_inverse=True)[1], np.ones(len(y))
    with warnings.catch_warnings(action="ignore"):  # the model will say them, about its own inputs
        encoder = fitted_encoder(columns, True, labels, weight)
    values = encoder.values(encoder.read(columns, True)[0])
    found = dependence_of(values, labels, weight, encoder.is_category)
    return found.with_real_inputs(encoder.has_unit)
