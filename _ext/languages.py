"""Put the site's labels into the language of the edition that ``book_edition`` names."""

import json
from gettext import NullTranslations
from pathlib import Path
from typing import Any

from docutils import nodes
from editions import in_script, labels
from passages import ROOT, headings, passages, translated_pages
from sphinx import locale
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.transforms import SphinxTransform
from sphinx_proof.nodes import proof_node

CATALOGS = ("sphinx", "booktheme", "exercise", "proof")

# sphinx-copybutton has a table of its own, `messages`, with no Traditional Chinese.
SCRIPT = """Object.assign(Documentation.TRANSLATIONS, %s);
for (const [key, text] of Object.entries(messages.en)) messages.en[key] = _(text);"""


class Labels(NullTranslations):
    """Our labels, then a package's. The theme answers in Simplified Chinese for both scripts."""

    def __init__(self, edition: str, fallback: NullTranslations) -> None:
        super().__init__()
        self.edition = edition
        self.add_fallback(fallback)

    def gettext(self, message: str) -> str:
        ours = labels(self.edition).get(message)
        return ours or in_script(super().gettext(message), self.edition)


def install_labels(app: Sphinx, config: Config) -> None:
    if config.book_edition == "en":
        return
    for catalog in CATALOGS:
        theirs = locale.get_translator(catalog)
        locale.translators["general", catalog] = Labels(config.book_edition, theirs)
    app.translator = locale.get_translator()
    ours = labels(config.book_edition)
    config.togglebutton_hint = ours["Click to show"]
    config.togglebutton_hint_hide = ours["Click to hide"]
    app.add_js_file(None, body=SCRIPT % json.dumps(ours, ensure_ascii=False), priority=900)


def english_source(app: Sphinx, docname: str) -> Path:
    return ROOT / app.env.doc2path(docname, base=False)


class KeepEnglishAnchors(SphinxTransform):
    """Give a section its English anchor. Docutils would only number a Chinese heading."""

    default_priority = 90

    def apply(self) -> None:
        page = english_source(self.app, self.env.docname)
        if self.config.book_edition == "en" or page not in translated_pages():
            return
        slugs = self.env.metadata[self.env.docname]["myst_slugs"]
        english = [heading for passage in passages(page) for heading in headings(passage)]
        # An exercise's content is a section too, but without a title.
        sections = [
            s
            for s in self.document.findall(nodes.section)
            if s.first_child_matching_class(nodes.title) is not None
        ]
        for section, heading in zip(sections, english):
            anchor = nodes.make_id(heading)
            if anchor not in self.document.ids and not heading.startswith("<a id="):
                self.document.ids[anchor] = section
                section["ids"].insert(0, anchor)
                if slug := section.get("slug"):
                    slugs[slug] = (section.line, anchor, section[0].astext())


def finish_page(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if app.builder.format != "html":
        return
    links = '<p class="page-links languages"></p>'  # chinese_sites.py fills it in
    doctree.next_node(nodes.section).insert(1, nodes.raw("", links, format="html"))
    if app.config.book_edition != "en":
        for proof in doctree.findall(proof_node):  # sphinx-proof does not translate this word
            opening = proof.next_node(nodes.Text)
            translated = opening.replace("Proof. ", labels(app.config.book_edition)["Proof."], 1)
            opening.parent.replace(opening, nodes.Text(translated))


def mark_language(
    app: Sphinx,
    docname: str,
    template: str,
    context: dict[str, Any],
    doctree: nodes.document | None,
) -> None:
    context["language"] = app.config.book_edition
    if doctree and english_source(app, docname) not in translated_pages():
        context["body"] = context["body"].replace("<section ", '<section lang="en" ', 1)


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_config_value("book_edition", "en", "env")
    app.connect("config-inited", install_labels, priority=100)  # before any label is looked up
    app.add_transform(KeepEnglishAnchors)
    app.connect("doctree-resolved", finish_page, priority=600)  # above the download link
    app.connect("html-page-context", mark_language)
    return {"parallel_read_safe": True}
