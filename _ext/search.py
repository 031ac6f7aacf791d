"""Index the site by section, for the scripts in static/search/.

Sphinx's own index knows only pages and whole words, and Chinese has no spaces between words.
"""

import json
import posixpath
import re
import shutil
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Any

from articles import STATIC, built_article
from bs4 import Tag
from glossary import all_names
from markup import is_notebook
from opencc import OpenCC
from passages import read_table
from sphinx.application import Sphinx

# What a result can land on. Each begins with its title.
PLACES = "section:has(> :is(h1, h2, h3)), dl.py:has(> dt[id]), div.exercise, div.solution"
# What the book numbers, and where each has its number.
NUMBERED = {
    "section": ("section", ":scope > :is(h1, h2, h3):has(.section-number)"),
    "theorem": ("div.proof:not(.algorithm)", ":scope > .admonition-title:has(.caption-number)"),
    "algorithm": ("div.algorithm", ":scope > .admonition-title:has(.caption-number)"),
    "result": ("div.important", ".admonition-title"),
    "equation": ("div.math", ".eqno"),
    "figure": ("figure", ".caption-number"),
    "exercise": ("div.exercise", ".admonition-title"),
    "solution": ("div.solution", ".admonition-title"),
}
FORMULA = "\ufffc"  # stands for a formula, so that TeX is neither matched nor cut in two
GLOSSARY = "chapters/glossary"
WORD_TABLES = ("taiwan-terms.txt", "preferred-terms.txt", "search-terms.txt")
SCRIPTS = ("index.js", "words.js", "query.js", "ranking.js", "results.js")


def passage(tag: Tag) -> dict[str, Any]:
    formulas = []
    for formula in tag.select(".math"):
        formulas.append(formula.get_text().strip()[2:-2])  # without \( \) or \[ \]
        formula.replace_with(FORMULA if formula.name == "span" else f" {FORMULA} ")
    # In Chinese, the end of a source line may fall inside a word.
    text = re.sub(r"(?<=[一-鿿])\n(?=[一-鿿])", "", tag.get_text())
    return {"text": " ".join(text.split()), "formulas": formulas}


def places(app: Sphinx, docname: str) -> Iterator[dict[str, Any]]:
    article = built_article(app, docname)
    for unwanted in article.select(".eqno, .cell_output, script, style"):
        unwanted.decompose()
    page = article.select("h1")[0].get_text()
    chapter = is_notebook(app.env, docname) and "/deeper/" not in docname
    for place in reversed(article.select(PLACES)):  # inner ones first, so that no text is in two
        place.extract()
        title = place.select("h1, h2, h3, dt, .admonition-title")[0].extract()
        anchor = place.get("id") or title["id"]
        if place.name == "dl":
            kind, title.string = "api", str(anchor)
        elif place.name == "div":
            kind = "exercise"
        else:
            kind = "chapter" if chapter else "other"
        code = " ".join(block.extract().get_text() for block in place.select("pre"))
        unshown = sorted(set(re.findall(r"[A-Za-z]\w{2,}", code)))
        # A page opens with its reading time, and an entry of the glossary with its names.
        opening = place.select_one("p")
        if opening and (opening.select("span[lang]") or title.name == "h1" and opening.strong):
            unshown.append(opening.extract().get_text())
        yield {
            "address": f"{docname}.html#{anchor}",
            "page": page,
            "kind": kind,
            "title": passage(title),
            "body": passage(place),
            "unshown": " ".join(unshown),
        }


def numbered(app: Sphinx, docname: str) -> Iterator[dict[str, Any]]:
    """What a reader can ask for by its number. Unless it is a place, it brings its own text."""
    article = built_article(app, docname)
    for kind, (boxes, titles) in NUMBERED.items():
        for box in article.select(boxes):
            title = box.select_one(titles)
            if not title or not (number := re.search(r"(\d+|[A-Z](?=\.))(\.\d+)*", title.text)):
                continue
            anchor = next(tag["id"] for tag in (box, *box.parents) if tag.get("id"))
            address = f"{docname}.html#{anchor}"
            found: dict[str, Any] = {"kind": kind, "number": number[0], "address": address}
            if not box.css.match(PLACES):
                body = Tag(name="div")
                body.append(shown := copy(box.figcaption or box))
                found["page"] = article.select("h1")[0].get_text()
                found["title"] = passage(shown.select(titles)[0].extract())
                found["body"] = passage(body)
            yield found


def glossary_terms(app: Sphinx) -> Iterator[dict[str, Any]]:
    """Each term's names, its entry, and the section that the entry's last link says teaches it."""
    article = built_article(app, GLOSSARY)
    for anchor, names in all_names().items():
        (entry,) = article.select(f'section[id="{anchor}"], section:has(> span[id="{anchor}"])')
        link = entry.select("a.internal")[-1]["href"]
        section = posixpath.normpath(f"{posixpath.dirname(GLOSSARY)}/{link}")
        yield {"names": names, "entry": f"{GLOSSARY}.html#{entry['id']}", "section": section}


def simplified_forms() -> dict[str, str]:
    characters = [chr(code) for code in range(0x4E00, 0xA000)]
    simplified = OpenCC("t2s").convert(" ".join(characters)).split()
    return {old: new for old, new in zip(characters, simplified, strict=True) if old != new}


def write_index(app: Sphinx, error: Exception | None) -> None:
    if app.builder.format != "html" or error:
        return
    pages = sorted(app.env.found_docs)
    index = {
        "places": [place for name in pages for place in places(app, name)],
        "numbered": [thing for name in pages for thing in numbered(app, name)],
        "terms": list(glossary_terms(app)) if GLOSSARY in app.env.found_docs else [],
        "synonyms": [pair for name in WORD_TABLES for pair in read_table(name).items()],
        "simplified": simplified_forms(),
    }
    folder = Path(app.outdir, "_static", "search")
    shutil.copytree(STATIC / "search", folder, dirs_exist_ok=True)
    # A script, because a page that is opened from the disk may not fetch JSON.
    script = f"const INDEX = {json.dumps(index, ensure_ascii=False, separators=(',', ':'))};"
    (folder / "index.js").write_text(script, encoding="utf-8")


def add_scripts(app: Sphinx, pagename: str, *context: Any) -> None:
    if pagename == "search":
        for script in (app.config.mathjax_path, *(f"search/{name}" for name in SCRIPTS)):
            app.add_js_file(script, loading_method="defer")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", add_scripts)
    app.connect("build-finished", write_index)
    return {"parallel_read_safe": True}
