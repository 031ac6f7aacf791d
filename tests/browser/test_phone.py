"""Reading on a phone. test_pages.py and test_chinese.py check what scrolls on every page."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.built import NARROW, PHONE_FAULTS

in_chromium = pytest.mark.parametrize("browser", ["chromium"], indirect=True)
each_edition = pytest.mark.parametrize("folder", ["", "zh-Hans/", "zh-Hant/"])

ADD = "html => document.querySelector('article').insertAdjacentHTML('beforeend', html)"
PRINT = """text => {
    const output = Object.assign(document.createElement("pre"), {className: "printed"});
    output.textContent = text;
    document.querySelector("article").append(output);
}"""
VALUES = "   0.123 ± 0.004" * 3


@in_chromium
@each_edition
def test_the_five_results_fit_without_scrolling(visit, folder):
    page = visit(f"{folder}chapters/lecture", phone=True)
    page.set_viewport_size(NARROW)
    assert page.evaluate(PHONE_FAULTS) == []
    expect(page.locator(".admonition.important")).to_have_count(5)
    expect(page.locator(".admonition.important .scrolls")).to_have_count(0)


@in_chromium
def test_the_names_of_a_printed_table_are_found_and_its_text_is_kept(visit):
    page = visit("chapters/references", phone=True)
    for title, names in [
        ("", ["SVM                ", "logistic regression"]),
        ("a title that is longer than the names\n", ["  10 steps", "2000 steps"]),
        ("", ["C =  0.1", "C = 10.0"]),
        ("", ["moons  training", "moons  held-out", "rings  training"]),
        ("", ["<b>one</b>", "<i>two</i>"]),
    ]:
        text = title + "".join(f"{name}{VALUES}\n" for name in names)
        page.evaluate(PRINT, text)
        output = page.locator("pre.printed").last
        expect(output.locator(".row-name")).to_have_text([name.strip() for name in names])
        assert output.text_content() == text
    assert page.evaluate(PHONE_FAULTS) == []


@in_chromium
def test_a_line_parts_the_names_from_values_that_have_slid_under_them(visit):
    """Without it, the rest of 0.161 reads as 161."""
    page = visit("chapters/references", phone=True)
    page.evaluate(PRINT, f"title\nPlatt{VALUES * 2}\nKLR  {VALUES * 2}\n")
    output = page.locator("pre.printed.scrolls")
    names = output.locator(".row-name")
    line = re.compile("inset")
    expect(names.last).not_to_have_css("box-shadow", line)
    output.evaluate("box => box.scrollBy(40, 0)")
    expect(names.last).to_have_css("box-shadow", line)
    expect(names.first).not_to_have_css("box-shadow", line)


def test_a_data_frame_scrolls_by_keyboard_and_keeps_its_index(visit):
    page = visit("chapters/references", phone=True)
    rows = f"<tr><th>name</th>{'<td>0.123456</td>' * 12}</tr>" * 3
    frame = f'<div class="output text_html"><table class="dataframe">{rows}</table></div>'
    page.evaluate(ADD, f'<div class="cell_output">{frame}</div>')
    assert page.evaluate(PHONE_FAULTS) == []
    page.locator(".text_html").press("ArrowRight")
    page.wait_for_function("document.querySelector('.text_html').scrollLeft > 0")


@in_chromium
@each_edition
@pytest.mark.parametrize("drawer", ["primary", "secondary"])
def test_a_drawer_closes_after_a_tap_on_a_link(visit, folder, drawer):
    page = visit(f"{folder}chapters/lecture", phone=True)
    for _ in range(2):  # it still works after it has been closed in this way
        page.locator(f".{drawer}-toggle:visible").click()
        page.locator("dialog[open] a[href^='#']:visible").last.click()
        expect(page.locator("dialog[open]")).to_have_count(0)
        expect(page.locator(f"#pst-{drawer}-sidebar a").first).to_be_attached()
    expect(page.locator("article h1" if drawer == "primary" else ":target")).to_be_in_viewport()
