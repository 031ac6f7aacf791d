"""The PDF holds what the site folds away or draws with other fonts."""

import re
import subprocess

import pytest

from tests.book.pages import LECTURE, NOTEBOOKS, ROOT, cells, has_tag, prose

PDF = ROOT / "_build" / "latex" / "book.pdf"
CELLS = [cell for path in NOTEBOOKS for cell in cells(path)]
UNNUMBERED = [LECTURE, LECTURE.with_stem("playground")]
PROSE = "\n".join(cell.source for cell in CELLS if cell.cell_type == "markdown")


@pytest.fixture(scope="module")
def text():
    assert PDF.exists(), "build the PDF first, with `make pdf`"
    return subprocess.check_output(["pdftotext", "-raw", PDF, "-"], encoding="utf-8")


def squeeze(text):
    return re.sub(r"\s", "", text)


def test_the_book_is_within_its_page_limit(text):
    assert 0 < text.count("\f") <= 416


def test_every_proof_and_solution_is_printed(text):
    assert text.count("Proof.") >= PROSE.count("{prf:proof}") > 0
    solutions = set(re.findall(r"\{solution\} (\S+)", PROSE))
    assert len(re.findall(r"^\f?Solution$", text, re.MULTILINE)) == len(solutions) > 0


def test_theorems_and_figures_are_numbered_by_chapter(text):
    def labels(kind):
        return set(re.findall(rf"{kind} (?:\d+|[A-Z])\.\d+", text))

    assert len(labels("Theorem")) == PROSE.count("{prf:theorem}") > 0
    numbered = [cell for path in NOTEBOOKS if path not in UNNUMBERED for cell in cells(path)]
    assert len(labels("Figure")) == sum(has_tag(cell, "caption") for cell in numbered) > 0
    assert "Figure A.1" in labels("Figure")


def test_every_cross_reference_has_its_number(text):
    assert re.findall(r".*\?\?.*", text) == []


def test_every_reference_is_printed(text):
    page = prose(ROOT / "chapters" / "references.md")
    authors = re.findall(r"</a>([\w .,-]{12})", page, re.ASCII)
    assert authors
    assert [names for names in authors if squeeze(names) not in squeeze(text)] == []


def test_every_line_of_code_is_whole(text):
    printed = squeeze(text)
    code = "\n".join(cell.source for cell in CELLS if cell.cell_type == "code")
    lines = [line for line in code.splitlines() if line.isascii()]
    assert [line for line in lines if squeeze(line) not in printed] == []


def test_every_chinese_term_is_printed(text):
    glossary = (ROOT / "chapters" / "glossary.md").read_text(encoding="utf-8")
    terms = re.findall(r'<span lang="zh-Han[st]">(.*?)</span>', glossary)
    printed = squeeze(text)
    assert terms
    assert [term for term in terms if squeeze(term) not in printed] == []
