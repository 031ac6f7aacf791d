"""How CPU time and memory grow with the rows of one large table, such as covtype_100k.csv.gz.

The file is shuffled and cut to each size. Nine tenths train, and the last tenth gives the log loss.
Each fit has its own process and one thread. Memory is the peak of resident memory, with the
interpreter and the table.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import pandas as pd

from svmlib import AutoKernelClassifier

from ..measure import MEGABYTE, Measurement, in_own_process, own_peak_bytes
from .methods import Predictor, auto, lightgbm_of_large_trees
from .scoring import measure, warm_up

_HEADER = (
    "| Method | Training rows | Log loss | CPU seconds | MB before the fit | Peak MB |\n"
    "| --- | --: | --: | --: | --: | --: |"
)


def measure_size(predict: Predictor, table: pd.DataFrame) -> Measurement:
    warm_up()
    n_train, before = len(table) - len(table) // 10, own_peak_bytes() / MEGABYTE
    loss, seconds = measure(predict, table, n_train)
    peak = own_peak_bytes() / MEGABYTE
    return Measurement(dict(rows=n_train, loss=loss, seconds=seconds, before=before, peak=peak))


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.tables.growth", description=__doc__)
    add = parser.add_argument
    add("file", type=Path, help="numbers without a header, with the class last")
    add("--rows", nargs="+", type=int, default=[10_000, 100_000], help="default: %(default)s")
    add("--methods", nargs="+", choices=["auto", "lightgbm"], default=["auto"])
    add("--memory-limit", type=float, default=AutoKernelClassifier().memory_limit, metavar="MB")
    options = parser.parse_args(arguments)
    table = pd.read_csv(options.file, header=None).sample(frac=1, random_state=0)
    table.columns = [*(f"x{column}" for column in table.columns[:-1]), "label"]
    if not all(10 <= size <= len(table) for size in options.rows):
        parser.error(f"--rows must be from 10 to the file's {len(table):,}")

    methods: dict[str, Predictor] = {
        "auto": partial(auto, memory_limit=options.memory_limit),
        "lightgbm": lightgbm_of_large_trees,
    }
    print(_HEADER)
    for method in options.methods:
        for size in options.rows:
            figures = in_own_process(measure_size, methods[method], table[:size]).figures
            row = "| {} | {rows:,} | {loss:.4f} | {seconds:.1f} | {before:,.0f} | {peak:,.0f} |"
            print(row.format(method, **figures), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
