"""Every coding exercise, solved and missed on its page."""

import json
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from tests.book.pages import ROOT, cells, has_tag, printed
from tests.browser.built import parse
from tests.browser.editing import LAB, SLIPS, SOLUTIONS, Editor, with_slip


def verdict_on_this_machine(described, code, namespace):
    for statement in described["chapter"].values():
        with suppress(NameError):  # a default argument that is one of the chapter's variables
            exec(statement, namespace)
    exec(code, namespace)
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
        solution += "  # or the lab would know it as ours"
        expect(editor.press("Check", solution)).to_have_text(f"Correct. {verdict.hint}")
        expect(editor.mark).to_have_text("✓ done")
    expect(page.locator(".progress-line")).to_contain_text(f"{len(solutions)}/{len(solutions)}")


def test_the_lab_ends_with_the_readers_functions_and_those_taken_from_us(visit):
    page = visit(LAB)
    ending = Editor(page, "build_it_yourself-9")
    (cell,) = [cell for cell in cells(ROOT / f"{LAB}.ipynb") if has_tag(cell, "runnable")]
    expect(ending.press("Run")).to_contain_text("First pass the check, or take ours")
    expect(page.locator("article")).not_to_contain_text("Using our")

    for label, solution in SOLUTIONS[LAB].items():
        editor = Editor(page, label)
        if label == "ex-lab-hinge":
            stuck = editor
            stuck.press("Take ours", "# I am stuck.")
            expect(stuck.mark).to_have_text("ours")
            continue
        if label == "ex-lab-targets":
            solution = solution.replace("    return", "    print('my targets')\n    return")
        expect(editor.press("Check", solution + "  # mine")).to_contain_text("Correct.")
    page.reload()
    expect(ending.press("Run")).to_have_text("This used our code for: Exercise 2")
    expect(ending.printed).to_have_text(printed(cell).replace("KLR\n", "KLR\nmy targets\n"))
    expect(page.locator(".progress-line")).to_contain_text("7/8")

    stuck.press("Back to my code")
    stuck.holds("# I am stuck.")
    expect(Editor(page, "ex-lab-svm").press("Check")).to_contain_text("take ours, in: Exercise 2")
    mention = SOLUTIONS[LAB]["ex-lab-gradient"] + "  # unlike hinge_objective"
    expect(Editor(page, "ex-lab-gradient").press("Check", mention)).to_contain_text("Correct.")


def test_a_lab_step_may_use_an_earlier_helper_and_its_mark_follows_its_verdict(visit):
    page = visit(LAB)
    first, second = Editor(page, "ex-lab-kernel"), Editor(page, "ex-lab-hinge")
    with_helper = "def half(x):\n    return x / 2\n" + SOLUTIONS[LAB]["ex-lab-kernel"]
    expect(first.press("Check", with_helper)).to_contain_text("Correct.")
    using_it = SOLUTIONS[LAB]["ex-lab-hinge"].replace("beta @ s / 2", "half(beta @ s)")
    expect(second.press("Check", using_it)).to_contain_text("Correct.")
    second.press("Take ours")
    expect(second.press("Check")).to_contain_text("Correct.")
    expect(second.mark).to_have_text("ours")
    second.press("Back to my code")
    expect(second.mark).to_have_text("✓ done")
    first.press("Take ours")
    expect(second.press("Check")).to_contain_text("NameError")
    expect(second.mark).to_have_count(0)
