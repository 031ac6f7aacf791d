"""Test log loss on tables whose training rows depend on each other. No model is told how.

Each *.csv or *.csv.gz file of the folder keeps its rows in their real order. Beside its inputs it
has the columns label, weight and test, which is true for rows from new subjects or later days.
Without a folder, generated tables are used.
"""

import argparse
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss

from svmlib import AutoKernelClassifier, KernelLogisticRegressionCV, PlattSVM

from . import generated
from .files import files_in
from .methods import to_numbers

_MODELS: dict[str, Callable[[], Any]] = {
    "base rate": DummyClassifier,
    "logistic": partial(LogisticRegressionCV, scoring="neg_log_loss", max_iter=500),
    "platt": partial(PlattSVM, C=10),
    "cv": KernelLogisticRegressionCV,
    "auto": AutoKernelClassifier,
}


def measure(table: pd.DataFrame) -> dict[str, Any]:
    """Each model's test log loss, and what the last one found."""
    X, test = table.drop(columns=["label", "weight", "test"]), table["test"].to_numpy(bool)
    y, weight = table["label"].to_numpy(), table["weight"].to_numpy(float)
    numbers, row = to_numbers(X).fit(X[~test]).transform(X), {}
    for name, make in _MODELS.items():
        rows = X if name == "auto" else numbers
        with warnings.catch_warnings(action="ignore"):
            model = make().fit(rows[~test], y[~test], sample_weight=weight[~test])
            found = model.predict_proba(rows[test])
        row[name] = log_loss(y[test], found, sample_weight=weight[test], labels=model.classes_)
    return row | {"held out by": model.held_out_by_}


def _generated() -> dict[str, pd.DataFrame]:
    def table(*parts: tuple[np.ndarray, ...]) -> pd.DataFrame:
        return pd.concat(
            pd.DataFrame(X).add_prefix("x").assign(label=y, weight=(*rest, 1.0)[0], test=is_test)
            for (X, y, *rest), is_test in zip(parts, (False, True))
        )

    rare, weighted = generated.independent(600, 0, -3.5), generated.independent(6000, 1, -3.5)
    new_rare, new = generated.balanced(*weighted, "weights"), generated.independent(3000, 1)
    return {
        "near copies": table(generated.copied(*generated.independent(300, 0), 0.05), new),
        "subjects": table(generated.subjects(1000, 0), generated.subjects(5000, 1)),
        "days": table(generated.days(1000, 0), generated.days(5000, 1)),
    } | {
        f"balanced by {way}": table(generated.balanced(*rare, way), new_rare)
        for way in ("weights", "copies", "interpolation")
    }


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.tables.dependent", description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    folder = parser.parse_args(arguments).folder
    tables = _generated()
    if folder is not None:
        tables = {name: pd.read_csv(path) for name, path in files_in(folder, parser).items()}
    for name, table in tables.items():
        if absent := sorted({"label", "weight", "test"} - set(table)):
            parser.error(f"there is no column named {absent[0]} in {name}")
    results = pd.DataFrame(map(measure, tables.values()), index=list(tables))
    print(results.round(3).to_string())
    ours, peers = results[["platt", "cv", "auto"]], results[["base rate", "logistic"]]
    worst = (ours.max(axis=1) / peers.max(axis=1)).max()
    mean = np.exp(np.log(results["auto"] / results["logistic"]).mean())
    print(f"Worst of ours over the worse of the first two: {worst:.3f}")
    print(f"Auto over logistic regression, geometric mean: {mean:.3f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
