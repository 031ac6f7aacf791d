"""Read back a page that has been built, for the search index and the slides."""

from pathlib import Path

from bs4 import BeautifulSoup, Tag
from sphinx.application import Sphinx

STATIC = Path(__file__).with_name("static")


def built_article(app: Sphinx, docname: str) -> Tag:
    """The page's own content, without the site's controls."""
    html = Path(app.outdir, f"{docname}.html").read_text(encoding="utf-8")
    (article,) = BeautifulSoup(html, "html.parser").select("article.bd-article")
    for control in article.select(".headerlink, .how-to-run, .page-links, .toctree-wrapper"):
        control.decompose()
    return article
