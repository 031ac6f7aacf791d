"""Every coding exercise, solved and missed on its page."""

import json

import pytest
from playwright.sync_api import expect

from tests.book.pages import ROOT, cells
from tests.browser.built import parse
from tests.browser.editing import SLIPS, SOLUTIONS, Editor, with_slip


def verdict_on_this_machine(described, code, namespace):
    for statement in [*described["chapter"].values(), code]:
        exec(statement, namespace)
    return eval(f"{described['check']}({described['function']})", namespace)


def test_every_starter_has_an_editor(site, chapter):
    starters = [c for c in cells(ROOT / f"{chapter}.ipynb", "code") if "Your code here" in c.source]
    marks = parse(site / f"{chapter}.html").select(".editor")
    checked = [mark for mark in marks if "check" in json.loads(mark["data-editor"])]
    assert len(checked) == len(starters) == len(SOLUTIONS.get(chapter, {}))


@pytest.mark.parametrize("page_name", SOLUTIONS)
def test_a_mistake_gets_the_notebooks_hint_and_the_solution_passes(visit, page_name):
    page, namespace, solutions = visit(page_name), {}, SOLUTIONS[page_name]
    for label, solution in solutions.items():
        editor = Editor(page, label)
        described = json.loads(editor.box.get_attribute("data-editor"))
        expect(editor.press("Check")).to_contain_text("Not attempted yet.")

        mistaken = with_slip(label, solution)
        verdict = verdict_on_this_machine(described, mistaken, namespace)
        assert verdict.mistake == SLIPS[label][2]
        expect(editor.press("Check", mistaken)).to_have_text(f"Not yet. {verdict.hint}")
        expect(editor.mark).to_have_count(0)

        verdict = verdict_on_this_machine(described, solution, namespace)
        expect(editor.press("Check", solution)).to_have_text(f"Correct. {verdict.hint}")
        expect(editor.mark).to_have_text("✓ done")
    expect(page.locator(".progress-line")).to_contain_text(f"{len(solutions)}/{len(solutions)}")
