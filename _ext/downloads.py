"""Offer each notebook for download, as ``make lab`` gives it, with links that work anywhere.

The environment variable ``BOOK_REPOSITORY`` holds the repository's address. For one on GitHub, a
downloaded notebook links to the site on GitHub Pages. Otherwise the site's address is unknown, and
the notebook's links to other pages become plain text.
"""

import os
import posixpath
from html import escape
from pathlib import Path
from urllib.parse import urlsplit

from contents import depths
from docutils import nodes
from markup import heading_slug, is_notebook
from readers import Book
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ConfigError
from sphinx.locale import _


def site_address(repository: str) -> str | None:
    url = urlsplit(repository)
    if url.hostname != "github.com":
        return None
    owner, _slash, name = url.path.strip("/").removesuffix(".git").partition("/")
    host = f"{owner.lower()}.github.io"
    return f"https://{host}/" if name.lower() == host else f"https://{host}/{name}/"


def name_repository(app: Sphinx, config: Config) -> None:
    if address := config.book_repository:
        if urlsplit(address).scheme not in ("http", "https"):
            raise ConfigError(f"BOOK_REPOSITORY must start with https://; got {address!r}.")
        link = f'<a href="{escape(address)}">{escape(address)}</a>'
        sentence = _("The notebooks and svmlib are in {}.").format(link)
        config.html_theme_options["extra_footer"] += f" {sentence}"


def add_links(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if app.builder.format != "html":
        return
    links = []
    if is_notebook(app.env, docname):
        address = "../" * docname.count("/") + f"_sources/{docname}.ipynb"
        links.append(f'<a href="{address}" download>{_("Download this chapter’s notebook")}</a>')
    if app.env.metadata[docname].get("has_slides"):
        links.append(f'<a href="{posixpath.basename(docname)}-slides.html">{_("Slides")}</a>')
    if app.config.book_repository and (links or docname == app.config.root_doc):
        links.append(f'<a href="{escape(app.config.book_repository)}">{_("Repository")}</a>')
    if links:
        line = f'<p class="page-links">{" · ".join(links)}</p>'
        doctree.next_node(nodes.section).insert(1, nodes.raw("", line, format="html"))


def write_notebooks(app: Sphinx, error: Exception | None) -> None:
    """Replace Sphinx's copies of the sources, to which every download button points."""
    if app.builder.format != "html" or error:
        return
    site = site_address(app.config.book_repository)
    if site and app.config.book_edition != "en":
        site += f"{app.config.book_edition}/"
    files = [Path(app.env.doc2path(docname, base=False)) for docname in depths()]
    texts = {file.as_posix(): Path(app.srcdir, file).read_text(encoding="utf-8") for file in files}
    book = Book(texts, app.config.book_edition)

    def address(page: str, name: str) -> str | None:
        if site is None:
            return None
        docname = posixpath.splitext(page)[0]
        slugs = app.env.metadata.get(docname, {}).get("myst_slugs", {})
        if section := slugs.get(heading_slug(name)):
            name = section[1]
        elif name in app.env.domaindata["math"]["objects"]:
            name = f"equation-{name}"
        return f"{site}{docname}.html{f'#{name}' if name else ''}"

    for page, text in book.pages(address).items():
        if page in book.notebooks:
            Path(app.outdir, "_sources", page).write_text(text, encoding="utf-8")


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_config_value("book_repository", os.environ.get("BOOK_REPOSITORY", ""), "html")
    app.connect("config-inited", name_repository)
    app.connect("doctree-resolved", add_links)
    app.connect("build-finished", write_notebooks)
    return {"parallel_read_safe": True}
