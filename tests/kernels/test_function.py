"""What a kernel function gets depends on the table alone, and its errors reach the user."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from svmlib import SoftMarginSVM
from svmlib.kernels import Function

NUMBERS, y = np.arange(8).reshape(4, 2), [0, 0, 1, 1]
NAMED = pd.DataFrame(NUMBERS, columns=["u", "v"])


def blocks_seen(X, wrap=lambda function: function):
    seen = []

    def constant(A, B):
        seen.extend([A, B])
        return np.ones([rows.shape[0] if sparse.issparse(rows) else len(rows) for rows in (A, B)])

    SoftMarginSVM(kernel=wrap(constant)).fit(X, y).predict(X)
    return {(type(block), str(getattr(block, "dtype", ""))) for block in seen}


AS_FLOATS = {
    "integers": NUMBERS,
    "single precision": np.float32(NUMBERS),
    "booleans": NUMBERS > 3,
    "lists": NUMBERS.tolist(),
    "a list of one column": NUMBERS[:, :1].tolist(),
    "one column of floats": NUMBERS[:, :1] / 2,
    "one column of bytes": np.uint8(NUMBERS[:, :1]),
    "a frame without names": pd.DataFrame(NUMBERS),
    "a frame of bytes": NAMED.astype(np.uint8),
    "a frame of booleans": NAMED > 3,
}
AS_GIVEN = {
    "words": ["ab", "ac", "xy", "xz"],
    "rows of different lengths": [[1], [1, 2], [3], [3, 4]],
    "text in a later row": [[1, 2], [1, 2], [3, 4], [3, "four"]],
    "one dimension": NUMBERS[:, 0],
    "images": np.ones((4, 2, 2), np.float32),
    "a missing value": np.float32(np.where(NUMBERS == 7, np.nan, NUMBERS)),
    "positions": NUMBERS[:, :1],
    "a frame with names": NAMED,
    "a frame in single precision": NAMED.astype(np.float32),
    "a frame with text": pd.DataFrame([[1, "a"]] * 4),
}


@pytest.mark.parametrize("X", AS_FLOATS.values(), ids=AS_FLOATS)
def test_numbers_arrive_as_floats(X):
    assert blocks_seen(X) == {(np.ndarray, "float64")}


@pytest.mark.parametrize("X", AS_GIVEN.values(), ids=AS_GIVEN)
def test_other_tables_arrive_as_given(X):
    assert blocks_seen(X) == {(type(X), str(getattr(X, "dtype", "")))}


def test_sparse_numbers_stay_sparse():
    assert blocks_seen(sparse.coo_matrix(NUMBERS)) == {(sparse.csr_array, "float64")}


def test_an_object_overrides_the_rule():
    assert blocks_seen(NAMED, Function) == {(np.ndarray, "float64")}
    assert blocks_seen(NUMBERS.tolist(), lambda f: Function(f, reads_own_rows=True)) == {(list, "")}


@pytest.mark.parametrize("X", [NUMBERS, NAMED, ["ab", "ac", "xy", "xz"]])
def test_the_first_error_of_the_function_reaches_the_user(X):
    calls = []

    def faulty(A, B):
        calls.append(len(A))
        raise KeyError("the user's own")

    with pytest.raises(KeyError, match="the user's own"):
        SoftMarginSVM(kernel=faulty).fit(X, y)
    assert len(calls) == 1
