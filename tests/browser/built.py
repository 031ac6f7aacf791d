"""Ways to read a built page, in any language."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

from bs4 import BeautifulSoup

# MathJax prints an unknown command in red, without calling it an error.
BAD_MATHS = '.math:not(:has(mjx-container)), mjx-merror, mjx-mtext[style*="red"]'
RAW_MARKUP = re.compile(
    r".{0,30}(?:\$\$|\$\\|\\[a-zA-Z]{2,}|:::|\{(?:eq|numref|cite|prf)\b).{0,30}"
)

UNFOLD = """() => {
    document.querySelectorAll(".toggle-hidden").forEach(e => e.classList.remove("toggle-hidden"));
    document.querySelectorAll("article details").forEach(e => e.open = true);
}"""

NARROW = {"width": 320, "height": 640}
PHONE_FAULTS = Path(__file__).with_name("phone.js").read_text(encoding="utf-8")


@cache
def parse(file):
    return BeautifulSoup(file.read_text(encoding="utf-8"), "html.parser")


def words(file):
    """The page's text, without code and formulas."""
    article = parse(file).select_one("article.bd-article")
    literal = {id(text) for tag in article.select("pre, code, .math") for text in tag.strings}
    return " ".join(text for text in article.strings if id(text) not in literal)


def assert_maths_renders_and_fits_a_phone(page):
    page.evaluate(UNFOLD)
    unset = page.locator(BAD_MATHS).evaluate_all("all => all.map(e => e.outerHTML)")
    assert unset == [], unset
    page.set_viewport_size(NARROW)
    faults = page.evaluate(PHONE_FAULTS)
    assert faults == [], faults
    width = page.evaluate("document.documentElement.scrollWidth")
    assert width <= page.viewport_size["width"], f"the page is {width} px wide"


def dead_links(file):
    dead = []
    for link in parse(file).select("a[href]"):
        url = urlsplit(urljoin(file.as_uri(), link["href"]))
        if url.scheme != "file":
            continue
        target = Path(url2pathname(url.path))
        if (
            not target.is_file()
            or url.fragment
            and not parse(target).find(id=unquote(url.fragment))
        ):
            dead.append(link["href"])
    return dead
