"""Filling a page of the documentation from stored results. Its prose stays as it is.

Whatever stands between ``<!-- bench: svm-a9a platt-a9a -->`` and ``<!-- end -->`` becomes the table
of those jobs. The name ``sweep`` gives the sweep's summary. The name ``plot`` gives the plot of the
jobs in the page's tables, which is saved beside the page.
"""

import re
from pathlib import Path

from . import plot, report
from .models import OURS

_BLOCK = re.compile(r"(<!-- bench: (.*?) -->).*?(<!-- end -->)", re.DOTALL)
# The report's other columns are for checking, and would not fit a page.
_COLUMNS = {
    "Rows": "Rows",
    "Seconds": "Seconds",
    "Time ratio": "Ratio",
    "Peak MB": "MB",
    "Objective": "Objective",
    "Test log loss": "Test log loss",
}


def fill(path: Path, results: report.Results) -> None:
    text = path.read_text("utf-8")
    names = [name for block in _BLOCK.finditer(text) for name in block[2].split()]
    if not names:
        raise ValueError(f"{path} marks no table with <!-- bench: JOB --> and <!-- end -->")
    known = [*results["jobs"], "plot", *(["sweep"] if "sweep" in results else [])]
    if missing := [name for name in names if name not in known]:
        raise ValueError(f"the results lack {', '.join(missing)}")
    jobs = [results["jobs"][name] for name in dict.fromkeys(names) if name in results["jobs"]]
    image = path.with_suffix(".png")

    def filled(block: re.Match[str]) -> str:
        if block[2] == "plot":
            plot.draw(jobs, image)
            lines = [f"![{plot.alt_text(jobs)}]({image.name})"]
        elif block[2] == "sweep":
            lines = report.sweep_summary(results["sweep"])[:1]  # its table is too wide for a page
        else:
            lines = _table([results["jobs"][name] for name in block[2].split()])
        return "\n".join([block[1], "", *lines, "", block[3]])

    path.write_text(_BLOCK.sub(filled, text), "utf-8")


def _table(jobs: plot.Jobs) -> list[str]:
    table = []
    for job in jobs:
        for row in job["rows"]:
            cells = dict(zip(report.COLUMNS, report.cells_of(row, job["rows"])))
            if len({other["rows"] for other in job["rows"]}) == 1:
                cells["Rows"] = ""
            title, name = job["title"] if row is job["rows"][0] else "", plot.short_name(row)
            name = f"**{name}**" if row["library"] == OURS else name
            table.append([title, name, *(cells[column] for column in _COLUMNS)])
    return report.markdown_table(["Job", "Model", *_COLUMNS.values()], table, 2)
