"""One method's result on one table, and the file that collects results."""

import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from svmlib.book import suite

from .methods import Predictor, auto


def warm_up() -> None:
    """Numba compiles or loads its code here, and not in a timed fit."""
    X, y = load_iris(return_X_y=True, as_frame=True)
    auto(X, y, X)


def measure(predict: Predictor, table: pd.DataFrame, n_train: int) -> tuple[float, float]:
    """The log loss on the rows after the first ``n_train``, and the CPU seconds."""
    X, y = table.drop(columns="label"), np.unique(table["label"], return_inverse=True)[1]
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        start = time.process_time()
        found = np.asarray(predict(X[:n_train], y[:n_train], X[n_train:]), dtype=float)
        seconds = time.process_time() - start
    probabilities = np.zeros((len(found), y.max() + 1))  # training may lack a rare class
    probabilities[:, np.unique(y[:n_train])] = found / found.sum(axis=1, keepdims=True)
    return log_loss(y[n_train:], probabilities, labels=np.unique(y)), seconds


def record(file: Path, table: str, method: str, loss: float, seconds: float) -> None:
    """Print a result, and store it in the place of any earlier one of this table and method."""
    print(f"{table:16}{method:20}{loss:8.4f}{seconds:8.1f} s", flush=True)
    earlier = suite.results(file).to_numpy().tolist() if file.is_file() else []
    rows = [row for row in earlier if row[:2] != [table, method]]
    rows.append([table, method, round(loss, 5), round(seconds, 2)])
    file.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(sorted(rows), columns=suite.COLUMNS).to_csv(file, index=False)
