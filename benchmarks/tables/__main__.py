"""Compare test log loss and CPU time on each *.csv or *.csv.gz file of a folder.

A file's rows must be in random order, with the class in a column named label. The first 60%, and at
most 2,000 rows, are for training. Every method runs on one thread.
"""

import argparse
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from svmlib.book import suite

from .files import files_in
from .methods import ABLATIONS, METHODS, Predictor, auto

_TRAINING_SHARE, _MOST_TRAINING_ROWS = 0.6, 2000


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


def main(arguments: list[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    files = files_in(options.folder, parser)
    if unknown := sorted(set(options.only) - set(files)):
        parser.error(f"no table is named {', '.join(unknown)}")
    tables = {name: pd.read_csv(files[name]) for name in options.only or files}
    if unlabelled := [name for name, table in tables.items() if "label" not in table]:
        parser.error(f"there is no column named label in {', '.join(unlabelled)}")

    options.output.parent.mkdir(parents=True, exist_ok=True)
    rows = {}
    if options.output.is_file():
        rows = {tuple(row[:2]): row for row in suite.results(options.output).to_numpy().tolist()}
    X, y = load_iris(return_X_y=True, as_frame=True)
    auto(X, y, X)  # Numba compiles or loads its code here, and not in a timed fit
    for name, table in tables.items():
        n_train = min(int(_TRAINING_SHARE * len(table)), _MOST_TRAINING_ROWS)
        for method in options.methods:
            loss, seconds = measure((METHODS | ABLATIONS)[method], table, n_train)
            print(f"{name:16}{method:20}{loss:8.4f}{seconds:8.1f} s", flush=True)
            rows[name, method] = [name, method, round(loss, 5), round(seconds, 2)]
            frame = pd.DataFrame(sorted(rows.values()), columns=suite.COLUMNS)
            frame.to_csv(options.output, index=False)
    if set(suite.PEERS) <= set(frame.method):
        print(f"\n{suite.summary(frame).round(3).to_string()}")
    print(f"The results are in {options.output}")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tables", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path)
    add("--only", nargs="+", default=[], metavar="TABLE", help="run only these tables")
    add(
        "--methods",
        nargs="+",
        default=["auto", *suite.PEERS],
        choices=[*METHODS, *ABLATIONS],
        metavar="METHOD",
        help=f"any of {', '.join(METHODS | ABLATIONS)} (default: the first three)",
    )
    add(
        "--output",
        type=Path,
        default=Path("_build/bench/tables.csv"),
        metavar="FILE",
        help="results that are there and are not run again are kept (default: %(default)s)",
    )
    return parser


if __name__ == "__main__":
    sys.exit(main())
