"""The book's notebooks, and ways to read them."""

import re
from functools import cache
from pathlib import Path

import nbformat
import pytest
import yaml

ROOT = Path(__file__).parents[2]
CHAPTERS = ROOT / "chapters"
NOTEBOOKS = sorted([*CHAPTERS.glob("*.ipynb"), *CHAPTERS.glob("deeper/*.ipynb")])
LECTURE = CHAPTERS / "lecture.ipynb"

_TOC = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
PAGES = [_TOC["root"], *(page["file"] for part in _TOC["parts"] for page in part["chapters"])]


def numbered(*numbers):
    return [path for path in NOTEBOOKS if path.name[:2] in {f"{n:02}" for n in numbers}]


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


@cache
def cells(path, kind=None):
    return [cell for cell in nbformat.read(path, 4).cells if kind in (None, cell.cell_type)]


def prose(path):
    if path.suffix == ".md":
        return path.read_text(encoding="utf-8")
    return "\n\n".join(cell.source for cell in cells(path, "markdown"))


def code(path):
    """The code cells' text, without the line by which a reader's copy folds a solution's output."""
    return [re.sub(r".*fold_output\(\).*\n", "", cell.source) for cell in cells(path, "code")]


def count_words(text):
    """An inline formula is one word. Display formulas, link targets and options are none."""
    text = re.sub(r"`[^`\n]+`", lambda code: code[0].replace("$", ""), text)  # money, not a formula
    text = re.sub(r"\$\$.*?\$\$(?: \(\S+\))?", " ", text, flags=re.DOTALL)
    text = re.sub(r"\$[^$]+\$", "x", text)
    text = re.sub(r"\]\([^)]*\)", "]", text)
    text = re.sub(r"^:[\w-]+:.*$", "", text, flags=re.MULTILINE)
    return len(text.split())


def has_tag(cell, tag):
    return tag in cell.metadata.get("tags", [])


def bundles(cell):
    return [output.data for output in cell.get("outputs", []) if "data" in output]


def is_live(bundle):
    return 'class="svmlib-live"' in bundle.get("text/html", "")


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)
