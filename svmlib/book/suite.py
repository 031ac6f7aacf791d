"""The stored results of the table suite, by the protocol of ``python -m benchmarks.tables``."""

from pathlib import Path

import numpy as np
import pandas as pd

__all__ = ["FIRST_SIX", "FRESH", "ratios", "results", "summary"]

COLUMNS = ["table", "method", "log_loss", "cpu_seconds"]
PEERS = ["lightgbm", "catboost"]
_STORED = Path(__file__).with_name("table_suite.csv")
FRESH = _STORED.with_name("table_suite_fresh.csv")
"""The file of results on twelve real tables that did not guide the design, for ``results``.

:meta hide-value:
"""
FIRST_SIX = ["a1a", "cancer", "diabetes", "heart_scale", "svmguide1", "svmguide3"]
"""The tables of ``FRESH`` that were run first. The other six were chosen as a second test."""


def results(file: Path | None = None) -> pd.DataFrame:
    """A row for each table and method, with the test log loss and the CPU seconds.

    "auto" is ``AutoKernelClassifier``, and "klr" is KLR with one tuned width. A method with a
    hyphen in its name is "auto" with one part changed. The default file has the 17 tables that
    guided the design. Its rows of "catboost" and "klr" come from other runs, so they have no time.
    """
    return pd.read_csv(file or _STORED, dtype={"table": str})[COLUMNS]


def ratios(frame: pd.DataFrame, peer: str | None = None) -> pd.DataFrame:
    """Log loss over a peer's, or over the better peer's: tables in rows, methods in columns."""
    loss = frame.pivot(index="table", columns="method", values="log_loss")
    return loss.div(loss[PEERS if peer is None else [peer]].min(axis=1), axis=0)


def summary(frame: pd.DataFrame) -> pd.DataFrame:
    """For each method: geometric means and medians of its ratios, its wins and its worst table."""
    columns = {}
    for peer in PEERS:
        columns[f"mean over {peer}"] = _geometric_mean(ratios(frame, peer))
        columns[f"median over {peer}"] = ratios(frame, peer).median()
    seconds = frame.pivot(index="table", columns="method", values="cpu_seconds")
    return pd.DataFrame(
        columns
        | {
            "mean over the better": _geometric_mean(ratios(frame)),
            "tables": ratios(frame).count(),
            "wins": (ratios(frame) < 1).sum(),
            "worst": ratios(frame).max(),
            "time over lightgbm": _geometric_mean(seconds.div(seconds["lightgbm"], axis=0)),
        }
    )


def _geometric_mean(values: pd.DataFrame) -> pd.Series:
    return np.exp(np.log(values).mean())
