"""What every editor does, tried on those of chapter 2."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.editing import SOLUTIONS, Editor

PAGE, LABEL = "chapters/02_error_measures", "ex-2-ceiling"
SOLUTION = SOLUTIONS[PAGE][LABEL]
STARTER = re.compile("Your code here")
HAN = re.compile("[\u4e00-\u9fff]")

in_chromium = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


def test_python_is_loaded_only_when_the_reader_asks(visit, served):
    served.clear()
    editor = Editor(visit(PAGE), LABEL)
    editor.type("print(6 * 7)")
    editor.code.page.wait_for_timeout(500)
    assert [path for path in served if re.search("vendor/python|svmlib.zip|worker", path)] == []
    editor.press("Run")
    expect(editor.printed).to_have_text("42")
    assert any("vendor/python" in path for path in served)


def test_output_is_text_and_an_error_shows_its_line(visit):
    editor = Editor(visit(PAGE), LABEL)
    markup = "<img src=x onerror=alert(1)> $x$ \\(y\\) 间隔"
    editor.press("Run", f"print({markup!r}, end='')\nraise ValueError({markup!r})")
    expect(editor.printed).to_have_text(markup)
    expect(editor.message).to_contain_text(f"ValueError: {markup}")
    expect(editor.box.locator(".result img, .result mjx-container")).to_have_count(0)

    editor.press("Check", "def logistic_bound(y, s):\n    margins = y * s\n    return margins[99]")
    expect(editor.message).to_contain_text(re.compile(r"IndexError.*Line 3:\s+return margins"))
    expect(editor.box.locator(".error-line")).to_have_text("return margins[99]")

    for lacking in ("import scipy", "X", "PrimalSVM"):
        expect(editor.press("Run", lacking)).to_contain_text("This page has NumPy")
    expect(editor.press("Run", "a_typo")).to_contain_text(re.compile("is not defined$"))
    editor.type("if True:\n\tx = 6\n\u00a0   print(x * 7)", shown="if True:\nx = 6\nprint(x * 7)")
    editor.press("Run")
    expect(editor.printed).to_have_text("42")
    expect(editor.press("Run", "input()")).to_contain_text("Line 1")
    recursive = "def logistic_bound(y, s):\n    return logistic_bound(y, s)"
    expect(editor.press("Check", recursive)).to_contain_text("RecursionError")
    expect(editor.press("Run", "import sys; sys.stdout.close()")).to_contain_text("crashed")
    editor.press("Run", "print('alive')")
    expect(editor.printed).to_have_text("alive")


def test_an_endless_loop_leaves_the_page_usable_and_can_be_stopped(visit):
    page = visit(PAGE)
    editor, other = Editor(page, LABEL), Editor(page, "ex-2-exponential")
    editor.press("Run", "while True:\n    print('again')")
    expect(editor.printed).to_contain_text("The rest of the output is left out.")
    assert len(editor.printed.inner_text()) < 21_000
    other.type("print('the other')")
    expect(editor.press("Stop")).to_have_text("Stopped.")

    expect(editor.press("Run", "while True:\n    pass")).to_have_text("Running…")
    other.press("Run")
    expect(editor.message).to_have_text("Stopped.")
    expect(other.printed).to_have_text("the other")
    expect(editor.button("Stop")).to_be_disabled()


def test_work_survives_a_reload_a_reset_and_a_change_of_language(visit):
    page = visit(PAGE)
    editor = Editor(page, LABEL)
    expect(editor.press("Check", SOLUTION)).to_contain_text("Correct.")
    editor.press("Reset")
    expect(editor.mark).to_have_count(0)
    page.reload()
    expect(editor.code).to_contain_text(STARTER)
    editor.press("Back to my code")
    for language in ("zh-Hans", "zh-Hant", "en"):
        page.locator(f'.languages a[hreflang="{language}"]').click()
        expect(page.locator("html")).to_have_attribute("lang", language)
        editor.holds(SOLUTION)
        expect(editor.mark).to_contain_text("✓")
        expect(page.locator(".progress-line")).to_contain_text("1/3")


@in_chromium
def test_no_version_is_lost_to_a_button(visit):
    page = visit(PAGE)
    editor = Editor(page, LABEL)
    for version in ("first = 1", "second = 2", ""):
        editor.press("Reset", version)
    with page.expect_download() as download:
        editor.press("Download my work")
    assert re.findall(r"# (\w+) = ", download.value.path().read_text()) == ["first", "second"]
    editor.type("third = 3")
    for version in ("second = 2", "first = 1", "third = 3"):
        editor.press("Back to my code")
        editor.holds(version)


@in_chromium
def test_an_impatient_reader_downloads_python_once(visit, served):
    editor = Editor(visit(PAGE), LABEL)
    served.clear()
    for number, button in enumerate(["Run", "Check", "Run"]):
        editor.press(button, f"print({number})")
    expect(editor.printed).to_have_text("2")
    assert sum(path.endswith("python-worker.js") for path in served) == 1


@in_chromium
def test_a_second_tab_follows_the_first(visit):
    page = visit(PAGE)
    expect(Editor(page, LABEL).code).to_contain_text(STARTER)
    with page.expect_popup() as opened:
        page.evaluate("() => { open(location.href) }")
    Editor(opened.value, LABEL).type(SOLUTION)
    Editor(page, LABEL).holds(SOLUTION)


@in_chromium  # Playwright misses some downloads in Firefox
def test_the_download_holds_the_work_of_all_pages_and_runs(visit, tmp_path):
    for name in ("chapters/05_kernel_logistic_regression", PAGE):
        page = visit(name)
        for label, solution in SOLUTIONS[name].items():
            (editor := Editor(page, label)).type(solution)
    with page.expect_download() as download:
        editor.press("Download my work")
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    titles = re.findall(r"# %% Exercise (\S+)", file.read_text("utf-8"))
    assert titles == ["2.1", "2.6", "2.8", "5.1", "5.3"]
    printed = subprocess.run([sys.executable, file], capture_output=True, text=True, check=True)
    assert printed.stdout.count("Correct.") == 5


def test_the_keyboard_alone_solves_an_exercise_and_is_not_trapped(visit):
    page = visit(PAGE)
    editor = Editor(page, LABEL)
    editor.code.focus()
    page.keyboard.press("Tab")
    expect(editor.button("Run")).to_be_focused()
    for key in ("Shift+Tab", "ControlOrMeta+End", "Enter", "Shift+Tab", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("return np.logaddexp(0, -y * s).sum() / np.log(2)")
    page.keyboard.press("Shift+Enter")
    expect(editor.message).to_contain_text("Correct.")
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    expect(editor.button("Run")).to_be_focused()


@in_chromium
def test_a_chinese_page_works_by_touch_on_a_phone(browser, address, edition):
    page = browser.new_page(has_touch=True, is_mobile=True, viewport={"width": 360, "height": 740})
    page.goto(f"{address}{edition}/{PAGE}.html")
    editor = Editor(page, LABEL)
    editor.type(f"print('wide' * 200)\n{SOLUTION}")
    editor.box.locator("button.primary").tap()
    expect(editor.message).to_contain_text("Correct.")
    labels = editor.box.locator("button, .hint").all_text_contents() + [editor.mark.inner_text()]
    assert [label for label in labels if not HAN.search(label)] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.close()


@in_chromium
@pytest.mark.parametrize("file", ["pyodide.mjs", "pyodide.asm.wasm", "numpy.whl"])
def test_a_failed_download_says_how_to_run_the_code_and_can_be_tried_again(browser, address, file):
    page = browser.new_page()
    page.context.route(f"**/{file}", lambda route: route.abort(), times=1)
    page.goto(f"{address}{PAGE}.html")
    editor = Editor(page, LABEL)
    expect(editor.press("Check", SOLUTION)).to_contain_text("could not be downloaded")
    expect(page.locator(".how-to-run:visible")).to_contain_text("make lab")
    expect(editor.press("Check")).to_contain_text("Correct.")
    expect(page.locator(".how-to-run:visible")).to_have_count(0)
    page.close()


@in_chromium
@pytest.mark.parametrize("lacking", ["a server", "scripts", "the editor"])
def test_without_it_the_page_shows_the_cell_and_how_to_run_it(browser, address, site, lacking):
    page, errors = browser.new_page(java_script_enabled=lacking != "scripts"), []
    page.on("pageerror", lambda error: errors.append(error))
    if lacking == "the editor":
        page.route("**/vendor/editor/**", lambda route: route.abort())
    folder = f"{site.as_uri()}/" if lacking == "a server" else address
    page.goto(f"{folder}{PAGE}.html", wait_until="networkidle")
    expect(page.locator(".cell:visible", has_text=STARTER)).to_have_count(3)
    expect(page.locator(".how-to-run:visible", has_text="make serve")).to_have_count(3)
    assert errors == []
    page.close()


@in_chromium
def test_a_browser_that_stores_nothing_says_so_and_keeps_the_work_on_the_page(visit):
    page = visit(PAGE)
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    editor = Editor(page, LABEL)
    editor.type(SOLUTION)
    expect(editor.message).to_contain_text("does not save your work")
    with page.expect_download() as download:
        editor.press("Download my work")
    assert SOLUTION in download.value.path().read_text("utf-8")


def test_the_licences_are_in_the_site(site):
    text = (site / "_static/doing/vendor/licences.txt").read_text("utf-8")
    for words in ("Mozilla Public License", "PYTHON SOFTWARE", "NumPy Developers", "Haverbeke"):
        assert words in text
