"""The chapters print `svmlib.plain` letter for letter, and the library cites them correctly."""

import ast
import re
from collections import Counter
from string import ascii_uppercase

import pytest

from tests.book.pages import PAGES, ROOT, cells, numbered, prose

LIBRARY = ROOT / "svmlib"
CHAPTERS_OF = {
    "kernel": [0],
    "platt": [3],
    "logistic": [3, 5],
    "klr_descent": [5],
    "klr_newton": [5],
    "svm": [7],
    "cg": [7],
}
# What each number in the library's comments means. If the book renumbers one, correct them too.
CITED = {
    "(0.2)": "eq-0-primal",
    "(0.4)": "eq-0-dual",
    "(0.9)": "eq-0-logistic",
    "(0.10)": "eq-0-gradient",
    "(3.1)": "eq-3-model",
    "(3.2)": "eq-3-objective",
    "(3.3)": "eq-3-gradient",
    "(3.5)": "eq-3-targets",
    "(3.6)": "eq-3-hessian",
    "(4.2)": "eq-4-score",
    "(5.1)": "eq-5-in-w",
    "(5.2)": "eq-5-objective",
    "(5.3)": "eq-5-predict",
    "(5.4)": "eq-5-residual",
    "(5.5)": "eq-5-derivatives",
    "(5.6)": "eq-5-fixed-point",
    "(5.7)": "eq-5-newton",
    "(5.8)": "eq-5-step",
    "(5.9)": "eq-5-bias-step",
    "(7.1)": "eq-7-dual",
    "(7.3)": "eq-7-second-order",
    "(7.4)": "eq-7-violation",
    "(7.5)": "eq-7-system",
    "(7.6)": "eq-7-length",
    "(7.7)": "eq-7-direction",
    "(7.8)": "eq-7-gap",
    "(7.9)": "eq-7-loo",
    "(7.11)": "eq-7-features",
    "(9.2)": "eq-9-laplace",
    "(9.3)": "eq-9-variance",
    "(9.4)": "eq-9-evidence",
    "(9.5)": "eq-9-gradient",
    "(9.8)": "eq-9-multinomial",
    "(J.4)": "eq-7-leftover",
    "(J.5)": "eq-7-woodbury",
    "(J.6)": "eq-7-price",
    "Algorithm 3.1": "alg-3-two-level",
    "Algorithm 5.1": "alg-5-newton",
    "Algorithm 7.1": "alg-7-smo",
    "Exercise 5.8": "ex-5-bias-newton",
    "Exercise 7.5": "ex-7-short",
    "Lemma 7.1": "thm-7-pair",
    "Proposition 5.4": "thm-5-newton",
    "Theorem 5.2": "thm-5-derivatives",
    "Theorem 5.3": "thm-5-dense",
    "Theorem J.1": "thm-7-stop",
    "Theorem 9.3": "thm-9-gradient",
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


def test_the_library_cites_the_book_by_the_numbers_that_the_reader_sees():
    label_of = {}
    deeper = [ROOT / f"{page}.ipynb" for page in PAGES if "/deeper/" in page]
    for chapter, page in [*enumerate(numbered(*range(11))), *zip(ascii_uppercase, deeper)]:
        text, counts = prose(page), Counter()
        for n, label in enumerate(re.findall(r"\$\$ \(([\w-]+)\)", text), 1):
            label_of[f"({chapter}.{n})"] = label
        for kind, label in re.findall(r":::\{(?:prf:)?(\w+)\}.*\n:label: (\S+)", text):
            counter = kind if kind in ("algorithm", "exercise") else "theorem"
            counts[counter] += 1
            label_of[f"{kind.title()} {chapter}.{counts[counter]}"] = label
    source = "\n".join(path.read_text("utf-8") for path in LIBRARY.rglob("*.py"))
    kinds = "Algorithm|Exercise|Lemma|Proposition|Theorem"
    digits = r"(?:\d+|[A-Z])\.\d+"
    cited = re.findall(rf"(?<![\w)\]])\({digits}\)|(?:{kinds}) {digits}", source)
    assert {number: label_of.get(number) for number in cited} == CITED
