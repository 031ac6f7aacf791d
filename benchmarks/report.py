"""The tables, made from the results alone."""

import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import psutil

from . import sweep
from .measure import METHOD
from .models import INTELEX, ONNXRUNTIME, OURS, SKLEARN
from .runner import Row

Results = dict[str, Any]

COLUMNS = (
    *("Model", "Rows", "Seconds", "Time ratio", "Peak MB"),
    *("Objective", "`objective_`", "Test log loss", "Notes"),
)
_READING = (
    "A peer's time ratio is its time over svmlib's, so above 1 svmlib is faster. Where a job has "
    "two sizes, it is the time at the larger over the time at the smaller. Objectives compare only "
    "between models of one problem: not KLR with an SVM, nor two lambdas, and two draws of "
    "landmarks only roughly."
)


def machine() -> dict[str, str]:
    processor = platform.processor() or platform.machine()
    with suppress(FileNotFoundError, StopIteration):  # platform does not know the name on Linux
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(line for line in lines if "model name" in line).split(":")[1].strip()
    memory = psutil.virtual_memory().total / 2**30
    versions = [f"Python {platform.python_version()}"]
    for package in (OURS, "numpy", "scipy", "numba", SKLEARN, INTELEX, ONNXRUNTIME):
        with suppress(PackageNotFoundError):
            versions.append(f"{package} {version(package)}")
    limits = [f"{key}={value}" for key, value in os.environ.items() if key.endswith("_NUM_THREADS")]
    return {
        "Hardware": f"{processor}, {joblib.cpu_count()} cores, {memory:.0f} GB",
        "System": f"{platform.system()} {platform.machine()}",
        "Versions": ", ".join(versions),
        "Thread limits": ", ".join(sorted(limits)) or "none",
    }


def time_ratio(row: Row, rows: list[Row]) -> float | None:
    """A peer against ours, or ours against itself on fewer rows."""
    if row["library"] == OURS:
        base = next(other for other in rows if other["model"] == row["model"])
    else:
        base = rows[0]
    if base is row or "error" in base or "error" in row:
        return None
    return row["seconds"] / base["seconds"]


def progress_line(row: Row, rows: list[Row]) -> str:
    name, *cells = cells_of(row, rows)
    labels = (column.strip("`").lower() for column in COLUMNS[1:])
    return f"  {name}: " + "; ".join(f"{key} {cell}" for key, cell in zip(labels, cells) if cell)


def write_table(results: Results, path: Path) -> None:
    lines = ["# Benchmarks", ""]
    lines += [f"- {name}: {value}" for name, value in results["setup"].items()]
    lines += ["", METHOD, "", _READING]
    for name, job in results["jobs"].items():
        lines += ["", f"## {job['title']} (`{name}`)", ""]
        lines += markdown_table(COLUMNS, [cells_of(row, job["rows"]) for row in job["rows"]], 1)
    if "sweep" in results:
        lines += ["", "## Random problems (`sweep`)", "", *sweep_summary(results["sweep"])]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def sweep_summary(rows: list[Row]) -> list[str]:
    """A sentence, and a table of the problems on which svmlib is too slow or does not converge."""
    slowdowns = np.array([row["seconds"] / row["peer_seconds"] for row in rows])
    most_lost = max(0, *(row["seconds"] - row["peer_seconds"] for row in rows))
    faults = [row for row in rows if sweep.is_fault(row)]
    lines = [
        f"Of {len(rows)} random problems, svmlib is faster than `SVC` (calibrated, for Platt) on "
        f"{np.sum(slowdowns < 1)}. At worst it takes {slowdowns.max():.1f} times as long, and "
        f"it never loses more than {np.ceil(100 * most_lost) / 100:g} s. It is over "
        f"{sweep.TOO_SLOW:g} times slower, or does not converge, on {len(faults) or 'none'}."
    ]
    if faults:
        names = [*sweep.Case._fields, "seconds", "peer_seconds", "converged"]
        cells = [[row[name] for name in names] for row in faults]
        shown = [[f"{x:.3g}" if isinstance(x, float) else str(x) for x in row] for row in cells]
        lines += ["", *markdown_table(names, shown, len(names))]
    return lines


def markdown_table(names: Sequence[str], rows: list[list[str]], n_text: int) -> list[str]:
    """Without its empty columns. The first ``n_text`` columns and the notes are text."""
    rule = ["---" if k < n_text or name == "Notes" else "--:" for k, name in enumerate(names)]
    filled = [column for column in zip(names, rule, *rows) if any(column[2:])]
    return ["| " + " | ".join(cells) + " |" for cells in zip(*filled)]


def cells_of(row: Row, rows: list[Row]) -> list[str]:
    def shown(key: str, style: str) -> str:
        return format(row[key], style) if key in row else ""

    ratio = time_ratio(row, rows)
    return [
        f"{row['library']} {row['model']}",
        shown("rows", ","),
        three_digits(row.get("seconds")),
        three_digits(ratio),
        shown("peak_mb", ",.0f"),
        shown("objective", ".7g"),
        shown("objective_", ".7g"),
        shown("test_log_loss", ".4f"),
        ", ".join(_notes(row, rows)),
    ]


def three_digits(value: float | None) -> str:
    return "" if value is None else np.format_float_positional(value, 3, fractional=False, trim="-")


def _notes(row: Row, rows: list[Row]) -> list[str]:
    notes = []
    if "error" in row:
        notes.append("failed with " + " ".join(row["error"].split()))
    if not row.get("converged", True):
        notes.append("warned that it did not converge")
    if row.get("is_unit") and "seconds" in row and "seconds" in rows[0]:
        notes.append(f"the first model takes {rows[0]['seconds'] / row['seconds']:.1f} such fits")
    if "lam_" in row:
        notes.append(f"chose lam = {row['lam_']:.2g}")
    if "memory_limit" in row and all(other["library"] == OURS for other in rows):
        allowed = row["memory_limit"] + row["data_mb"] + 500
        verdict = "within" if row["peak_mb"] <= allowed else "OVER"
        notes.append(f"{verdict} {allowed:,.0f} MB (limit + data + 500)")
    return notes
