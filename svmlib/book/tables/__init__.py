"""Read, check and split a table for the chapter "Your own data"."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from ..._tables.cells import columns_of, has_names
from ...learned_kernel.encoder import Category
from ...learned_kernel.training import fitted_encoder
from .saving import save_answers, unused_path
from .splits import Split, split
from .table import Table, example, read, threshold

__all__ = [
    "AsNumbers",
    "Split",
    "Table",
    "example",
    "plain_text",
    "read",
    "save_answers",
    "split",
    "threshold",
    "unused_path",
]

_MOST_LEVELS = 200  # each is a column of a dense matrix


# The steps of a pipeline are defined here, so that a saved model names their documented path.
class AsNumbers(TransformerMixin, BaseEstimator):
    """Read a table as ``AutoKernelClassifier`` does, with the same errors and warnings.

    Text is one-hot coded, with a column for each of its 200 commonest levels.
    A missing number becomes the median, and another column marks it.
    Numbers keep their units, and are clipped to the range of the training rows.
    """

    def fit(self, X: Any, y: ArrayLike) -> Self:
        labels = np.unique(y, return_inverse=True)[1]
        self.encoder_ = fitted_encoder(columns_of(X), has_names(X), labels, np.ones(len(labels)))
        return self

    def transform(self, X: Any) -> np.ndarray:
        values = self.encoder_.values(self.encoder_.positions(X))
        parts = [
            own[:, None] == np.arange(min(len(variable.levels), _MOST_LEVELS))
            if isinstance(variable, Category)
            else own
            for variable, own in zip(self.encoder_.variables, values.T)
        ]
        return np.column_stack(parts).astype(float)


def plain_text(columns: pd.DataFrame) -> pd.DataFrame:
    """Text in lower case with single spaces. Pipelines saved by release 0.1.0 call it."""
    cells = columns.astype(object).where(columns.notna(), "")
    return cells.map(lambda cell: " ".join(str(cell).split()).casefold()).astype(object)
