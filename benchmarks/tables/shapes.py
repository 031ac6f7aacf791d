"""Compare test log loss and CPU time on wide and on large tables, and print a Markdown table.

Each *.csv or *.csv.gz file of the folders has its rows in random order, and the class in a column
named label. The first two thirds train. Under 1,000 rows, each third is tested in turn, and the
figures are means. Every method runs on one thread.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from svmlib.book import suite

from .files import files_in, labelled_tables
from .methods import Predictor, auto, lightgbm_of_two_sizes, logistic, svc
from .scoring import measure, record, warm_up

_METHODS: dict[str, Predictor] = {
    "auto": auto,
    "lightgbm": lightgbm_of_two_sizes,
    "logistic": logistic,
    "svc": svc,
}
_FEW_ROWS = 1000  # below this, one third is too small a test
_MANY_ROWS = 10_000  # above this, a user would try boosting, and a search over SVC is very slow
_HEADER = (
    "| Table | Rows × columns | Classes | Best peer | Its log loss | Auto's | Ratio "
    "| Auto's seconds | LightGBM's |\n| --- | --: | --: | --- | --: | --: | --: | --: | --: |"
)


def measure_on_thirds(predict: Predictor, table: pd.DataFrame) -> tuple[float, float]:
    """The mean log loss and CPU seconds over the thirds that are tested."""
    rows = np.arange(len(table))
    thirds, figures = np.array_split(rows, 3), []
    for test in thirds if len(rows) < _FEW_ROWS else thirds[-1:]:
        train = np.delete(rows, test)
        figures.append(measure(predict, table.iloc[np.r_[train, test]], len(train)))
    loss, seconds = np.mean(figures, axis=0)
    return loss, seconds


def markdown_row(name: str, table: pd.DataFrame, results: pd.DataFrame) -> str:
    """A figure that has not been measured is a dash."""
    found = results[results["table"] == name].set_index("method")
    loss, seconds = found["log_loss"], found["cpu_seconds"]
    peers = loss.drop("auto", errors="ignore")
    ours = loss.get("auto", np.nan)

    def cell(value: float, digits: int) -> str:
        return "–" if np.isnan(value) else f"{value:.{digits}f}"

    cells = [
        name,
        f"{len(table):,} × {table.shape[1] - 1:,}",
        str(table["label"].nunique()),
        peers.idxmin() if len(peers) else "–",
        cell(peers.min(), 3),
        cell(ours, 3),
        cell(ours / peers.min(), 2),
        *(cell(seconds.get(method, np.nan), 1) for method in ("auto", "lightgbm")),
    ]
    return f"| {' | '.join(cells)} |"


def main(arguments: list[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    files: dict[str, Path] = {}
    for folder in options.folders:
        for name, path in files_in(folder, parser).items():
            if files.setdefault(name, path) != path:
                parser.error(f"two tables are named {name}")
    tables = labelled_tables(files, parser)

    warm_up()
    for name, table in tables.items():
        usual = ["auto", "lightgbm"] if len(table) > _MANY_ROWS else list(_METHODS)
        for method in options.methods or usual:
            record(options.output, name, method, *measure_on_thirds(_METHODS[method], table))
    results = suite.results(options.output)
    print(f"\n{_HEADER}")
    for name, table in tables.items():
        print(markdown_row(name, table, results))
    print(f"\nThe results are in {options.output}")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.tables.shapes", description=__doc__)
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="FOLDER")
    add(
        "--methods",
        nargs="+",
        choices=list(_METHODS),
        metavar="METHOD",
        help=f"any of {', '.join(_METHODS)} (default: all; above {_MANY_ROWS:,} rows, "
        "the first two)",
    )
    add(
        "--output",
        type=Path,
        default=Path("_build/bench/shapes.csv"),
        metavar="FILE",
        help="results that are there and are not run again are kept (default: %(default)s)",
    )
    return parser


if __name__ == "__main__":
    sys.exit(main())
