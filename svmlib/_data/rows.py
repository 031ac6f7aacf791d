"""The user's table, as a kernel needs it."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import validate_data

from .._checks import refuse_masked
from .._gram import tables
from .._gram.tables import Table
from ..kernels import Kernel


def read_rows(estimator: Any, X: Any, kernel: Kernel, reset: bool) -> Table:
    """With ``reset``, record the columns on the estimator. Otherwise compare them."""
    if kernel.reads_own_rows:
        return _encoded(estimator, X, kernel, reset)
    refuse_masked(X=X)
    if (points := _plain_numbers(estimator, X, reset)) is not None:
        return points
    _refuse_non_numeric_columns(X)
    return tables.canonical(validate_data(estimator, X, reset=reset, **tables.AS_NUMBERS))


def _encoded(estimator: Any, X: Any, kernel: Kernel, reset: bool) -> Table:
    if isinstance(X, str) or not (hasattr(X, "shape") or hasattr(X, "__len__")):
        raise ValueError(f"X must be a list or a table of rows, not a {type(X).__name__}.")
    if tables.n_rows(X) == 0:
        raise ValueError("X has no rows.")
    rows = kernel.encode(X)
    refuse_masked(X=rows)  # only now, since a learned kernel reads missing values
    # A kernel that encodes its table also checks it. Lists may hold rows of any length.
    if (reset or rows is X) and len(getattr(X, "shape", ())) == 2:
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    return rows


def _plain_numbers(estimator: Any, X: Any, reset: bool) -> Table | None:
    """The table as floats if nothing about it is in doubt, and otherwise None.

    scikit-learn's validation takes longer than the prediction for one row: skipping it makes the
    benchmark jobs one-row and one-probability three times as fast. It still sees every table that
    could need an error or a warning.
    """
    array, names = _array_and_names(X)
    if array.dtype.kind not in "biuf" or array.ndim != 2 or array.size == 0:
        return None
    if not tables.is_moderate(array.data if sparse.issparse(array) else array):
        return None
    if sparse.issparse(array):
        array = tables.canonical(array.astype(np.float64, copy=False))
    else:
        array = np.ascontiguousarray(array, dtype=np.float64)
    if reset:
        estimator.n_features_in_ = array.shape[1]
        if names:
            estimator.feature_names_in_ = np.array(names, dtype=object)
    same_names = names == list(getattr(estimator, "feature_names_in_", ()))
    return array if same_names and array.shape[1] == estimator.n_features_in_ else None


def _array_and_names(X: Any) -> tuple[Table, list[str]]:
    """An array, a CSR matrix, a list or a pandas frame. Anything else gives an empty array."""
    if sparse.issparse(X) and X.format == "csr":
        return X, []
    if type(X) in (np.ndarray, list):
        with suppress(ValueError):  # rows of different lengths
            return np.asarray(X), []
    elif type(X).__name__ == "DataFrame" and type(X).__module__.startswith("pandas"):
        names = X.columns.tolist()
        kinds = {type(name) for name in names}
        numeric = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in X.dtypes)
        if numeric and kinds in ({str}, {int}) and X.columns.is_unique:
            return X.to_numpy(np.float64), names if kinds == {str} else []
    return np.empty(0), []


def _refuse_non_numeric_columns(X: Any) -> None:
    for name, dtype in zip(getattr(X, "columns", ()), getattr(X, "dtypes", ())):
        if getattr(dtype, "kind", "") in ("M", "m"):
            raise ValueError(f"Column {name!r} holds dates or times. Convert it to numbers.")
        if getattr(dtype, "kind", "") in ("O", "U", "S"):
            text = next((value for value in X[name] if isinstance(value, str)), None)
            if text is not None:
                raise ValueError(
                    f"Column {name!r} holds text, such as {text!r}. Convert it to numbers, for "
                    "instance with OneHotEncoder, or drop it."
                )
