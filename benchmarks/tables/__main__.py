"""Compare test log loss and CPU time on each *.csv or *.csv.gz file of a folder.

A file's rows must be in random order, with the class in a column named label. The first 60%, and at
most 2,000 rows, are for training. Every method runs on one thread.
"""

import argparse
import sys
from pathlib import Path

from svmlib.book import suite

from .files import files_in, labelled_tables
from .methods import ABLATIONS, METHODS
from .scoring import measure, record, warm_up

_TRAINING_SHARE, _MOST_TRAINING_ROWS = 0.6, 2000


def main(arguments: list[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    files = files_in(options.folder, parser)
    if unknown := sorted(set(options.only) - set(files)):
        parser.error(f"no table is named {', '.join(unknown)}")
    tables = labelled_tables({name: files[name] for name in options.only or files}, parser)

    warm_up()
    for name, table in tables.items():
        n_train = min(int(_TRAINING_SHARE * len(table)), _MOST_TRAINING_ROWS)
        for method in options.methods:
            loss, seconds = measure((METHODS | ABLATIONS)[method], table, n_train)
            record(options.output, name, method, loss, seconds)
    frame = suite.results(options.output)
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
