"""The pages are short, say what they need, and use the field's words."""

import re
from pathlib import Path

from tests.book.pages import CHAPTERS, LECTURE, NOTEBOOKS, cells, count_words, each, numbered, prose

MAIN_PATH = numbered(0, 1, 2, 3, 4, 5)
WORD_LIMITS = {
    LECTURE: 2500,
    **dict.fromkeys(MAIN_PATH, 2800),
    **dict.fromkeys(numbered(7), 2999),
    **dict.fromkeys(numbered(6, 9, 10), 3500),
}

# What not to write, and the usual term. Words with an innocent everyday sense are left out.
COINED = {
    r"hinge errors?": "hinge loss",
    r"logistic errors?": "log loss",
    r"(?:the|a|its|their|each) pulls?": "residual",
    r"bumps?": "Gaussian basis function",
    r"misfit": "calibration loss",
    r"strictly proper (?:error )?measures?": "strictly proper scoring rule",
    r"cheapest filter": "Bayes decision rule",
    r"new base rate": "label shift",
}
COINED_FOR_CONSTRAINTS = {r"prices?": "Lagrange multiplier", r"budgets?": "constraint radius"}


def words_before_exercises(path):
    return count_words(prose(path).partition("\n## Exercises")[0])


def coined_terms(path, terms):
    """A term in italics or quotation marks is being named, as the lecture's, and is allowed."""
    alts = [cell.metadata.get("mystnb", {}).get("image", {}).get("alt", "") for cell in cells(path)]
    text = re.sub(r"\]\([^)]*\)|:label: \S+|`[^`]*`", "", " ".join([prose(path), *alts]))
    return {
        found: usual
        for term, usual in terms.items()
        for found in re.findall(rf"(?<![*\"“])\b{term}\b", " ".join(text.split()), re.IGNORECASE)
    }


def test_words_are_counted_as_a_reader_meets_them():
    text = "See $a + b$ in [the primer](a.ipynb#b).\n\n$$\nc = d\n$$ (eq-c)\n\n:label: e\nDone."
    assert count_words(text) == 6
    assert count_words("`$5` is less than $x$.") == 5


@each(WORD_LIMITS)
def test_is_within_its_word_limit(path):
    assert words_before_exercises(path) <= WORD_LIMITS[path]


def test_the_main_path_is_within_its_word_limit():
    assert sum(map(words_before_exercises, MAIN_PATH)) <= 15_000


def test_the_book_is_within_its_word_limit():
    assert sum(map(words_before_exercises, NOTEBOOKS)) <= 44_000


@each(NOTEBOOKS)
def test_opens_with_its_reading_time_and_what_it_needs(path):
    title, opening = (" ".join(block.split()) for block in prose(path).split("\n\n")[:2])
    assert title.startswith("# ")
    assert re.match(r"\*\*Reading time:\*\* \d+ minutes\. \*\*You need:\*\* \S", opening)
    assert path.parent == CHAPTERS or "This page is optional." in opening


@each(NOTEBOOKS)
def test_uses_the_words_of_the_field(path):
    assert coined_terms(path, COINED) == {}


@each(numbered(0, 1))
def test_uses_the_words_of_the_field_for_constraints(path):
    assert coined_terms(path, COINED_FOR_CONSTRAINTS) == {}


def test_every_released_label_is_in_the_book_once():
    """Readers link to theorems, equations, exercises and figures by these names."""
    text = "\n".join(map(prose, NOTEBOOKS))
    labels = re.findall(r"(?:^:label: |\$\$ \()([\w-]+)", text, re.MULTILINE) + [
        cell.metadata.get("mystnb", {}).get("figure", {}).get("name")
        for path in NOTEBOOKS
        for cell in cells(path)
    ]
    released = Path(__file__).with_name("released_labels.txt").read_text(encoding="utf-8").split()
    assert [label for label in released if labels.count(label) != 1] == []
