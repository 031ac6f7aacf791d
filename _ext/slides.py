"""Make slides of a notebook whose cells have ``slideshow`` metadata.

They are cut from the notebook's built page, so its markup is read in one way only. They lie beside
it, as NAME-slides.html, so its links and pictures hold for them too.
"""

import json
import re
import shutil
from pathlib import Path

from articles import STATIC, built_article
from bs4 import Comment, Tag
from markup import is_notebook
from sphinx.application import Sphinx

MARK = "slide_type:"
MOST_LINES = 8


def mark_cells(app: Sphinx, docname: str, source: list[str]) -> None:
    """Put each cell's slide type and breaks before it, in a comment that lasts into the page."""
    if not is_notebook(app.env, docname) or '"slideshow"' not in source[0]:
        return
    notebook = json.loads(source[0])
    title, *rest = notebook["cells"]
    notebook["cells"] = [title]
    for number, cell in enumerate(rest):
        options = cell["metadata"].get("slideshow", {})
        words = [options.get("slide_type", "-"), *map(str, options.get("breaks", []))]
        mark = {"id": f"mark-{number}", "source": f"<!--{MARK}{' '.join(words)} -->"}
        notebook["cells"] += [{"cell_type": "markdown", "metadata": {}, **mark}, cell]
    source[0] = json.dumps(notebook)
    app.env.metadata[docname]["has_slides"] = True


def fold_answers(article: Tag) -> None:
    for box in article.select(".admonition.dropdown"):
        box.name = "details"
        box.select(".admonition-title")[0].name = "summary"


def trim_code(article: Tag) -> None:
    """Show the output alone where a figure needs the room, or the code is too long for a slide."""
    for cell in article.select(".cell:has(.cell_output)"):
        for code in cell.select(".cell_input"):
            if cell.img or len(code.get_text().strip().splitlines()) > MOST_LINES:
                code.decompose()


def cut(article: Tag) -> list[str]:
    """The HTML of each slide. One without a heading repeats that of its section.

    A cell with ``"breaks": [2]`` goes on to a new slide after its second block.
    """
    for section in article.select("section:has(> :is(h1, h2, h3))"):
        # A translated section opens with a second anchor, which is no block of its own.
        section.select(":scope > :is(h1, h2, h3)")[0].extend(section.select(":scope > span:empty"))
        section.unwrap()
    slides: list[list[str]] = [[]]
    kind, heading, blocks = "slide", "", 0
    breaks: list[str] = []
    for node in article.children:
        if isinstance(node, Comment) and node.startswith(MARK):
            kind, *breaks = node.removeprefix(MARK).split()
            blocks = 0
            if kind in ("slide", "subslide"):
                slides.append([])
        elif isinstance(node, Tag) and kind not in ("skip", "notes"):
            if re.fullmatch("h[1-3]", node.name):
                heading = node.decode_contents()
            elif not slides[-1]:
                slides[-1].append(f"<header>{heading}</header>")
            slides[-1].append(str(node))
            blocks += 1
            if str(blocks) in breaks:
                slides.append([])
    return ["\n".join(slide) for slide in slides if slide]


def write_slides(app: Sphinx, error: Exception | None) -> None:
    if app.builder.format != "html" or error:
        return
    for name in ("slides.css", "slides.js"):
        shutil.copy(STATIC / name, Path(app.outdir, "_static"))
    for docname in app.env.found_docs:
        if app.env.metadata[docname].get("has_slides"):
            article = built_article(app, docname)
            fold_answers(article)
            trim_code(article)
            page = app.builder.templates.render_string(
                (STATIC / "slides.html").read_text(encoding="utf-8"),
                {
                    "title": app.env.titles[docname].astext(),
                    "language": app.config.book_edition,
                    "static": "../" * docname.count("/") + "_static",
                    "mathjax": app.config.mathjax_path,
                    "page": f"{Path(docname).name}.html",
                    "slides": cut(article),
                },
            )
            Path(app.outdir, f"{docname}-slides.html").write_text(page, encoding="utf-8")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", mark_cells, priority=600)  # after captions have found their figures
    app.connect("build-finished", write_slides)
    return {"parallel_read_safe": True}
