"""The two Chinese editions."""

import re

import nbformat
import pytest
from editions import NAMES
from passages import translated_pages
from playwright.sync_api import expect

from tests.book.pages import PAGES, ROOT, code, prose
from tests.browser.built import (
    RAW_MARKUP,
    assert_maths_renders_and_fits_a_phone,
    dead_links,
    parse,
    words,
)

TRANSLATED = [page.relative_to(ROOT).with_suffix("").as_posix() for page in translated_pages()]
CHAPTER = "chapters/04_representer_theorem"
HAN = re.compile("[\u4e00-\u9fff]")

each_translated = pytest.mark.parametrize("translated", TRANSLATED)


def test_a_page_names_its_language_and_links_to_the_others(site, edition, name):
    file = site / edition / f"{name}.html"
    page = parse(file)
    assert page.html["lang"] == edition
    assert page.select_one("article section").get("lang") == (None if name in TRANSLATED else "en")
    notice = page.select_one(f'article p[lang="{edition}"]').text
    assert ("模型" if name in TRANSLATED else "英文原文") in notice

    files = {language: site / language / f"{name}.html" for language in NAMES}
    files["en"] = site / f"{name}.html"
    for own in ("en", edition):
        links = parse(files[own]).select(".languages a")
        reached = {a["hreflang"]: (files[own].parent / a["href"]).resolve() for a in links}
        assert reached == {other: path.resolve() for other, path in files.items() if other != own}
    assert dead_links(file) == []


def test_links_to_sections_land_where_they_do_in_english(site, edition):
    def targets(file):
        links = parse(file).select('article a.internal[href*="#"]')
        return sorted(link["href"] for link in links)

    for name in PAGES:
        assert targets(site / edition / f"{name}.html") == targets(site / f"{name}.html"), name


@each_translated
def test_no_markup_or_english_label_is_left(site, edition, translated):
    file = site / edition / f"{translated}.html"
    assert RAW_MARKUP.findall(words(file)) == []
    assert re.findall(r".{0,20}(?:\*|\]\(|Proof\.).{0,20}", words(file)) == []
    page = parse(file)
    labels = page.select(".caption-number, .caption-text, .grade, .solution > .admonition-title")
    texts = [label.text for label in labels] + [img["alt"] for img in page.select("article img")]
    assert [text for text in texts if not HAN.search(text)] == []
    assert len(page.select(".grade")) == len(page.select("div.exercise"))


@each_translated
@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_maths_renders_and_the_page_fits_a_phone(visit, edition, translated):
    assert_maths_renders_and_fits_a_phone(visit(f"{edition}/{translated}", phone=True))


def test_the_download_is_the_chinese_notebook(site, edition):
    file = site / edition / f"{CHAPTER}.html"
    download = file.parent / parse(file).select_one(".page-links a[download]")["href"]
    nbformat.validate(nbformat.read(download, 4))
    assert prose(download).startswith("# 4. 表示定理")
    assert code(download) == code(ROOT / f"{CHAPTER}.ipynb")


def test_a_search_finds_chapter_4_whose_controls_are_in_chinese(visit, edition):
    page = visit(f"{edition}/search")
    page.goto(f"{page.url}?q=表示定理")
    page.locator("ul.search > li a").first.click()
    expect(page).to_have_url(re.compile(f"/{edition}/{CHAPTER}.html"))
    expect(page.get_by_role("slider").first).to_have_attribute("aria-label", HAN)
    expect(page.locator(".copybtn").first).to_have_attribute("data-tooltip", HAN)
    page.locator("article img").first.click()
    expect(page.locator("dialog.enlarged button")).to_have_attribute("aria-label", HAN)


def test_the_lecture_links_to_chinese_slides(visit, edition):
    page = visit(f"{edition}/chapters/lecture")
    page.locator('.page-links a[href$="slides.html"]').click()
    expect(page.locator("html")).to_have_attribute("lang", edition)
    expect(page.locator(".slide.current h1")).to_contain_text(HAN)
    expect(page.locator("#next")).to_have_attribute("aria-label", HAN)


def test_every_link_to_a_term_lands_on_its_chinese_definition(site, edition):
    english, chinese = (parse(at / "chapters" / "glossary.html") for at in (site, site / edition))
    linked = {
        link["href"].partition("#")[2]
        for name in PAGES
        for link in parse(site / edition / f"{name}.html").select('a[href*="glossary.html#"]')
    }
    entries = {entry["id"]: entry for entry in english.select("article section:has(> h3)")}
    assert linked and linked <= {tag["id"] for tag in english.select("article [id]")}
    for anchor, source in entries.items():
        entry = chinese.find("section", id=anchor)
        names, definition = entry.select("p")
        theirs = source.select_one(f'[lang="{edition}"]').text[2:].split("、")
        assert entry.h3.text.rstrip("#") == theirs[0]
        assert names.select_one('[lang="en"]').text == source.h3.text.rstrip("#")
        assert [name for name in theirs[1:] if name not in names.text] == []
        assert HAN.search(definition.text.rpartition("。见" if edition == "zh-Hans" else "。見")[0])


def test_a_reader_follows_a_term_to_its_definition(visit, edition):
    page = visit(f"{edition}/{CHAPTER}")
    page.locator('article a[href$="glossary.html#span"]').first.click()
    entry = page.locator("section:target")
    expect(entry.locator("h3")).to_contain_text(HAN)
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")
    expect(entry.get_by_text("Span", exact=True)).to_be_in_viewport()
