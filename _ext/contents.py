"""Which files are the book's own, and which number each chapter has. ``_toc.yml`` decides.

A folder's listing would not do: a reader's tables and models may lie beside the chapters.
"""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from string import ascii_uppercase
from typing import Any

import yaml
from passages import ROOT

IMAGE = re.compile(r"!\[(?:[^\[\]]|\[[^\[\]]*\])*\]\(([\w./-]+)\)")


def settings(name: str) -> dict[str, Any]:
    return yaml.safe_load((ROOT / name).read_text(encoding="utf-8"))


def depths() -> dict[str, int]:
    """Each page's name, in order, and how many levels of its headings are numbered."""
    toc = settings("_toc.yml")
    return {toc["root"]: 0} | {
        entry["file"]: part.get("numbered", 0)
        for part in toc.get("parts", [toc])
        for entry in part["chapters"]
    }


def pages() -> list[Path]:
    files = [(ROOT / f"{name}.ipynb", ROOT / f"{name}.md") for name in depths()]
    return [next(filter(Path.exists, either), either[0]) for either in files]


def images(page: Path) -> list[Path]:
    """The files that the page shows."""
    files = [page.parent / name for name in IMAGE.findall(page.read_text(encoding="utf-8"))]
    return [
        file for file in map(Path.resolve, files) if file.is_relative_to(ROOT) and file.is_file()
    ]


def chapter_numbers(numbered: Iterable[str]) -> dict[str, Any]:
    """The integer in each page's file name, or else the next letter."""
    letters = iter(ascii_uppercase)
    prefixes = {name: PurePosixPath(name).name.partition("_")[0] for name in numbered}
    return {
        name: int(prefix) if prefix.isdigit() else next(letters)
        for name, prefix in prefixes.items()
    }
