"""What must hold on every page of the site."""

import re
from pathlib import Path
from string import ascii_uppercase

import pytest
from contents import pages
from copies import FOLDERS, fresh_files
from nbformat import reads

from tests.book.pages import PAGES, ROOT, cells, code, has_tag, prose
from tests.browser.built import (
    RAW_MARKUP,
    assert_maths_renders_and_fits_a_phone,
    dead_links,
    parse,
    words,
)


def test_maths_renders_and_the_page_fits_a_phone(visit, name):
    assert_maths_renders_and_fits_a_phone(visit(name, phone=True))


def test_no_markup_is_left_in_the_prose(site, name):
    assert RAW_MARKUP.findall(words(site / f"{name}.html")) == []


def test_internal_links_and_anchors_exist(site, name):
    assert dead_links(site / f"{name}.html") == []


def test_chapters_have_the_numbers_of_their_files_and_deeper_pages_have_letters(site):
    letters = iter(ascii_uppercase)
    for name in PAGES:
        article = parse(site / f"{name}.html").select_one("article")
        if "/deeper/" in name:
            prefix = f"{next(letters)}."
        elif Path(name).name[:2].isdigit():
            prefix = f"{int(Path(name).name[:2])}."
        else:
            assert not article.select(".section-number"), name
            continue
        labels = article.select(".section-number, .caption-number, .eqno")
        assert labels
        pattern = rf"(\w+ |\()?{re.escape(prefix)}"
        assert [label.text for label in labels if not re.match(pattern, label.text)] == []


def test_no_two_glossary_entries_share_an_anchor(site):
    ids = [tag["id"] for tag in parse(site / "chapters" / "glossary.html").select("article [id]")]
    assert len(ids) == len(set(ids))


def test_every_caption_is_under_its_figure(site, chapter):
    captions = [cell for cell in cells(ROOT / f"{chapter}.ipynb") if has_tag(cell, "caption")]
    article = parse(site / f"{chapter}.html").select_one("article")
    assert len(article.select("figure:has(img) figcaption")) == len(captions)
    assert "Figure." not in article.text


def test_every_exercise_shows_its_grade_as_a_tag(site, chapter):
    article = parse(site / f"{chapter}.html").select_one("article")
    assert len(article.select(".grade")) == len(article.select("div.exercise"))
    assert not re.search(r"\((easy|medium|hard)\)", article.text)


def plain_words(path):
    """The words of a notebook, without what its download numbers or links otherwise."""
    kinds = "Algorithm|Corollary|Definition|Exercise|Figure|Lemma|Proposition|Theorem"
    skipped = rf"\$\$(?s:.*?)\$\$|\]\([^)]*\)|\{{[\w:]+\}}`.*?`|:enumerator:|{kinds}|\b[A-Z]\b"
    return re.findall(r"[A-Za-z]+", re.sub(skipped, " ", prose(path)))


@pytest.mark.parametrize("language", FOLDERS)
def test_a_readers_copies_have_the_sites_numbers(site, language):
    """Those of sections, boxes, figures and equations, and those in references to them."""
    number = r"(?:\d+|[A-Z](?=\.))(?:\.\d+)*"
    kinds = {
        ".section-number": rf"(?m)^#+ ({number})\. ",
        ".proof .caption-number, .exercise .caption-number": r":enumerator: (\S+)",
        "figcaption .caption-number": rf"(?m)^\*\*(?:Figure|图|圖) ({number})\*\*",
        ".eqno": r"\\tag\{(.*?)\}",
    }
    for path, content in fresh_files(language, pages()).items():
        if not path.endswith(".ipynb"):
            continue
        text = "\n\n".join(c.source for c in reads(content.decode(), 4).cells if "outputs" not in c)
        folder = site if language == "en" else site / language
        article = parse(folder / Path(path).with_suffix(".html")).select_one("article")
        for selector, pattern in kinds.items():
            on_site = [re.search(number, tag.text)[0] for tag in article.select(selector)]
            assert re.findall(pattern, text) == on_site, (path, selector)
        links = article.select(":not(.admonition-title) > a.reference.internal")
        on_site = [
            a.text for a in links if re.search("#(equation|thm|lem|cor|def|alg|ex|fig)-", a["href"])
        ]
        references = r"\{ref\}`(.*?) <|\[([^][]*)\]\([^)]*=(?:eq|thm|lem|cor|def|alg|ex|fig)-"
        assert list(map("".join, re.findall(references, text))) == on_site, path


def test_every_download_button_gives_the_notebook_with_links_that_work(site, chapter):
    file = site / f"{chapter}.html"
    (address,) = {link["href"] for link in parse(file).select('a[href$=".ipynb"]')}
    downloaded, original = file.parent / address, ROOT / f"{chapter}.ipynb"
    assert code(downloaded) == code(original)
    outputs = [[cell.outputs for cell in cells(path, "code")] for path in (downloaded, original)]
    assert outputs[0] == outputs[1]
    assert plain_words(downloaded) == plain_words(original)
    for link in re.findall(r"\]\(([^)\s]*\.(?:md|ipynb|html)[^)\s]*)\)", prose(downloaded)):
        assert link.startswith("http")
        if ours := re.search(r"\.github\.io/.*?((?:chapters|docs)/[^#]+)#?(.*)", link):
            target = parse(site / ours[1])
            assert not ours[2] or target.find(id=ours[2]), link


def test_the_download_link_saves_a_file(visit):
    page = visit("chapters/lecture")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download this chapter").click()
    assert download.value.suggested_filename == "lecture.ipynb"
