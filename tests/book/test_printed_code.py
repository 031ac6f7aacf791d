"""The chapters print `svmlib.plain` letter for letter, and the library cites them correctly."""

import ast
import re

import pytest

from tests.book.pages import ROOT, cells, numbered, prose

LIBRARY = ROOT / "svmlib"
CHAPTERS_OF = {
    "kernel": [0],
    "platt": [3],
    "logistic": [3, 5],
    "klr_descent": [5],
    "klr_newton": [5],
    "svm": [7],
}
# What each number in the library's comments means. If the book renumbers one, correct them too.
CITED = {
    "(3.1)": "eq-3-model",
    "(3.2)": "eq-3-objective",
    "(3.3)": "eq-3-gradient",
    "(3.5)": "eq-3-targets",
    "(3.6)": "eq-3-hessian",
    "(5.2)": "eq-5-objective",
    "(5.4)": "eq-5-residual",
    "(5.5)": "eq-5-derivatives",
    "(5.7)": "eq-5-newton",
    "(5.8)": "eq-5-step",
    "(5.9)": "eq-5-bias-step",
    "(7.1)": "eq-7-dual",
    "(7.2)": "eq-7-second-order",
    "(7.3)": "eq-7-violation",
}


def functions(source):
    lines = source.splitlines()
    nodes = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    return {"\n".join(lines[node.lineno - 1 : node.end_lineno]) for node in nodes}


@pytest.mark.parametrize("path", sorted(LIBRARY.glob("plain/[a-z]*.py")), ids=lambda p: p.stem)
def test_a_chapter_prints_each_plain_function(path):
    code = [
        cell.source for page in numbered(*CHAPTERS_OF[path.stem]) for cell in cells(page, "code")
    ]
    ours = functions(path.read_text("utf-8"))
    assert ours and ours - functions("\n".join(code)) == set()


def test_the_library_cites_equations_by_the_numbers_that_the_reader_sees():
    label_of = {}
    for page in numbered(*range(11)):
        labels = re.findall(r"\$\$ \(([\w-]+)\)", prose(page))
        label_of |= {f"({int(page.name[:2])}.{n})": label for n, label in enumerate(labels, 1)}
    source = "\n".join(path.read_text("utf-8") for path in LIBRARY.rglob("*.py"))
    cited = re.findall(r"(?<![\w)\]])\(\d+\.\d+\)", source)
    assert {number: label_of.get(number) for number in cited} == CITED
