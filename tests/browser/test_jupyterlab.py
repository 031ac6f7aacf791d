"""The reader's copies and a download, in the JupyterLab that `make lab` starts."""

import json
import re
import shutil
import subprocess
import sys
import time
from contextlib import closing

import nbformat
import pytest
from playwright.sync_api import expect

from tests.book.pages import (
    CHAPTERS,
    NOTEBOOKS,
    ROOT,
    bundles,
    cells,
    has_tag,
    is_live,
    numbered,
    printed,
    prose,
)
from tests.book.projects import lab_command, unpack
from tests.book.tables.wines import CLEAN
from tests.browser.built import parse

IN_FRONT = "name => jupyterapp.shell.currentWidget?.title.label === name"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("book"))


@pytest.fixture(scope="module")
def folder(project, server):
    return project / "notebooks"


@pytest.fixture(scope="module")
def server(project):
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        "--expose-app-in-browser",
        # Each of these three would ask the internet.
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    home = project / ".jupyter"
    with subprocess.Popen(**lab_command(project, *options)) as process:
        try:
            wait_until(lambda: any(home.glob("jpserver-*-open.html")))
            yield json.loads(next(home.glob("jpserver-*.json")).read_text(encoding="utf-8"))
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def chinese(project, folder):
    """Moved under the English copies, so that one server shows both."""
    script = project / "_ext" / "translate.py"
    subprocess.run([sys.executable, script, "notebooks", "zh-Hant"], check=True)
    return (project / "notebooks-zh" / "zh-Hant").rename(folder / "zh-Hant")


@pytest.fixture(scope="module")
def lab(launch, server):
    with closing(launch["chromium"]()) as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_default_timeout(60_000)
        page.goto(f"{server['url']}lab?token={server['token']}")
        page.locator(".jp-Launcher").wait_for()
        yield page


def command(lab, name, **arguments):
    script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
    lab.evaluate(script, [name, arguments])


def front_tab(lab):
    """Found by its id, since the tabs behind it count as visible too."""
    name = lab.evaluate("jupyterapp.shell.currentWidget.id")
    return lab.locator(f'[id="{name}"]')


@pytest.fixture
def open_page(lab, folder):
    def open_and_wait(path):
        name = path.relative_to(folder).as_posix()
        command(lab, "rendermime:handle-local-link", path=name)  # a .md page opens rendered
        lab.wait_for_function(
            "path => jupyterapp.shell.currentWidget?.context?.path === path", arg=name
        )
        tab = front_tab(lab)
        if path.suffix == ".ipynb":
            # JupyterLab draws the cells in order, when idle, and they move until it is done.
            last = tab.locator(".jp-Cell").nth(len(cells(path)) - 1)
            last.locator(".jp-Cell-inputWrapper").wait_for(state="attached", timeout=180_000)
        return tab

    return open_and_wait


@pytest.fixture
def open_cell(open_page, folder):
    """Open the first cell of chapters 1 to 5 that passes a test."""

    def find_and_open(wanted):
        path, index, cell = next(
            (path, index, cell)
            for path in (folder / source.relative_to(ROOT) for source in numbered(1, 2, 3, 4, 5))
            for index, cell in enumerate(cells(path))
            if wanted(cell)
        )
        element = open_page(path).locator(".jp-Cell").nth(index)
        element.scroll_into_view_if_needed()
        return path, cell, element

    return find_and_open


def run_all(tab):
    """The kernel has finished once no cell waits for it."""
    expect(tab.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]")).to_be_visible()
    command(tab.page, "notebook:run-all-cells")
    expect(tab.locator(".jp-InputPrompt", has_text="*")).to_have_count(0, timeout=180_000)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def has_slider(cell):
    return any(map(is_live, bundles(cell)))


def follow(element, page, fragment):
    """Click a link, once JupyterLab has taken it over, and return the tab that opens."""
    element.locator(f'a[href*="/files/"][href*="{page}"][href$="#{fragment}"]').first.click()
    element.page.wait_for_function(IN_FRONT, arg=page)
    return front_tab(element.page)


@pytest.mark.parametrize("page", ["glossary.md", "references.md"])
def test_a_link_lands_on_its_entry(open_cell, page):
    text = "\n".join(map(prose, numbered(1, 2, 3, 4, 5)))
    entries = re.findall(r'<a id="(.+?)"></a>', prose(CHAPTERS / page))
    name = [name for name in entries if f"{page}#{name})" in text][-1]  # far from the top
    _, _, element = open_cell(lambda cell: f"{page}#{name})" in cell.source)
    opened = follow(element, page, name)
    expect(opened.locator(f':has(> [data-jupyter-id="{name}"])')).to_be_in_viewport()
    expect(opened.locator("h1")).not_to_be_in_viewport()


def test_a_link_lands_on_its_section_in_the_manual(open_page, folder):
    tab = open_page(folder / "docs" / "limits.md")
    page, name = re.search(r"\((\w+\.md)#([\w-]+)\)", prose(ROOT / "docs" / "limits.md")).groups()
    opened = follow(tab, page, name)
    heading = re.compile(f"^{name.replace('-', '.+')}", re.IGNORECASE)
    expect(opened.get_by_role("heading", name=heading)).to_be_in_viewport()


def test_a_link_lands_on_a_chinese_heading_in_a_notebook_that_is_not_open(open_page, chinese):
    glossary = chinese / "chapters" / "glossary.md"
    *_, (words, page, place) = re.findall(r"\[([^][]+)\]\((04\w+\.ipynb)#(.*?)\)", prose(glossary))
    opened = follow(open_page(glossary), page, place)
    assert not words.isascii()
    expect(opened.get_by_role("heading", name=words).first).to_be_in_viewport(timeout=120_000)
    expect(opened.locator("h1")).not_to_be_in_viewport()


def test_the_numbers_are_the_sites(open_cell, site):
    path, _, element = open_cell(lambda cell: "{prf:theorem}" in cell.source)
    tab = front_tab(element.page)
    article = parse(site / "chapters" / f"{path.stem}.html").select_one("article")
    for in_lab, on_site in {
        ".myst :is(h1, h2)": ".section-number",
        ".myst-proof-title:not(:has-text('Proof'))": ".proof .caption-number",
        ".myst-exercise-title:not(:has-text('Solution to'))": ".exercise .caption-number",
        ".myst .katex-html > .tag": ".eqno",
        ".myst p > strong:text-matches('^Figure')": "figcaption .caption-number",
    }.items():
        numbers = [re.escape(tag.text.strip(" #")) for tag in article.select(on_site)]
        assert numbers
        expect(tab.locator(in_lab)).to_have_text([re.compile(rf"^{n}(?!\d)") for n in numbers])
    expect(tab.locator('.myst a[aria-label*="Equation"]')).to_have_count(0)  # JupyterLab's own


def test_a_reference_leads_to_its_equation_on_the_same_page(open_cell):
    reference = re.compile(r"\{ref\}`(\S+) <eq-")
    _, cell, element = open_cell(
        lambda c: reference.search(c.source) and "{solution}" not in c.source
    )
    number = reference.search(cell.source)[1]
    element.get_by_role("link", name=number).first.click()
    expect(
        front_tab(element.page).locator(".katex-html > .tag", has_text=number)
    ).to_be_in_viewport()


def test_a_reference_leads_to_its_equation_in_another_chapter(open_page, folder):
    path = folder / "chapters" / "build_it_yourself.ipynb"
    link = re.search(r"\[(\S+)\]\((\w+\.ipynb)#(cell-id=eq-.*?)\)", prose(path))
    opened = follow(open_page(path), link[2], link[3])
    expect(opened.locator(".katex-html > .tag", has_text=link[1])).to_be_in_viewport(
        timeout=120_000
    )


def test_a_caption_is_shown(open_cell):
    _, cell, element = open_cell(lambda cell: has_tag(cell, "caption"))
    opening = re.match(r"Figure [\w .]*", cell.source.replace("**", ""))[0]
    expect(element.locator(".myst").first).to_contain_text(opening)


def test_a_proof_has_no_number(open_cell):
    _, _, element = open_cell(lambda cell: "{prf:proof}" in cell.source)
    titles = element.locator(".myst-proof-header", has_text=re.compile("^Proof"))
    expect(titles.first).to_have_text("Proof")


def test_a_slider_takes_its_own_keys_and_leaves_the_shortcuts(open_cell):
    file, _, element = open_cell(has_slider)
    slider = element.get_by_role("slider").first
    slider.click()
    for key in ("Home", "ArrowRight", "ArrowUp"):
        slider.press(key)
    expect(slider).to_have_value("2")

    saved = file.stat().st_mtime_ns
    slider.press("ControlOrMeta+s")
    wait_until(lambda: file.stat().st_mtime_ns > saved)

    expect(element).to_contain_class("jp-mod-active")
    slider.press("Shift+Enter")
    expect(element).not_to_contain_class("jp-mod-active")


def test_a_wrong_answer_is_not_praised_or_replaced(open_cell):
    def is_starter(cell):
        return "# Your code here" in cell.source

    path, _, starter = open_cell(is_starter)
    page = starter.page
    run_all(front_tab(page))
    command(page, "notebook:insert-cell-below")
    command(page, "notebook:enter-edit-mode")
    source = next(filter(is_starter, cells(path))).source
    page.keyboard.insert_text(source.splitlines()[-1])  # the check, once more, after the solutions
    last = front_tab(page).locator(".jp-Cell.jp-mod-active")
    page.keyboard.press("ControlOrMeta+Enter")
    expect(last.locator(".jp-OutputArea")).to_contain_text("Not attempted yet.", timeout=180_000)
    assert "Correct." not in "".join(front_tab(page).locator(".jp-OutputArea").all_text_contents())


def answers(path):
    return [i for i, cell in enumerate(cells(path)) if has_tag(cell, "solution") and cell.outputs]


@pytest.mark.parametrize("kind", ["copy", "download"])
def test_run_all_leaves_the_solutions_folded(open_page, lab, folder, site, kind):
    short = min(filter(answers, NOTEBOOKS), key=lambda path: len(cells(path, "code")))
    path = folder / short.relative_to(ROOT)
    if kind == "download":  # which nobody has trusted
        path = shutil.copy(site / "_sources" / short.relative_to(ROOT), folder / "download.ipynb")
    lines = {index: printed(cells(path)[index]).splitlines()[0] for index in answers(path)}

    def outputs(tab):
        for index, line in lines.items():
            cell = tab.locator(".jp-Cell").nth(index)
            cell.scroll_into_view_if_needed()
            yield cell, cell.locator(".jp-OutputArea pre", has_text=line)

    tab = open_page(path)
    assert not any(output.count() for _, output in outputs(tab))
    run_all(tab)
    for _, output in outputs(tab):
        expect(output).to_be_attached(timeout=180_000)
        expect(output).to_be_hidden()

    command(lab, "docmanager:save")
    command(lab, "application:close")
    tab.wait_for(state="detached")
    for cell, output in outputs(open_page(path)):
        expect(output).to_be_attached()
        expect(output).to_be_hidden()
        expect(cell.locator("summary")).to_have_css("display", "list-item")  # with its triangle
        cell.locator("summary").click()
        expect(output).to_be_visible()


def test_chapter_8_reads_a_table_beside_its_copy(open_page, lab, folder):
    path = folder / numbered(8)[0].relative_to(ROOT)
    CLEAN.to_csv(path.with_name("wines.csv"), index=False)
    notebook = nbformat.read(path, 4)
    reading = next(i for i, cell in enumerate(notebook.cells) if "= tables.read(" in cell.source)
    notebook.cells = [cell for cell in notebook.cells[: reading + 1] if cell.cell_type == "code"]
    notebook.cells[0].source += '\nTABLE, LABEL = "wines.csv", "kind"'
    nbformat.write(notebook, path)
    tab = open_page(path)
    run_all(tab)
    expect(tab.locator(".jp-OutputArea").last).to_contain_text(
        f"{len(CLEAN)} rows", timeout=180_000
    )
