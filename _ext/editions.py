"""Write the sources of an edition: the book's pages, with each passage in that edition's language.

Code and outputs come from the English notebooks.
"""

import re
from functools import cache, partial
from pathlib import Path

from contents import images, pages
from glossary import with_names
from passages import (
    ROOT,
    digest,
    headings,
    passages,
    read_table,
    read_translations,
    rewritten,
    translated_pages,
)
from traditional import to_traditional

# An edition's name is its language tag, and for a Chinese one its folder in the site too.
NAMES = {"en": "English", "zh-Hans": "简体中文", "zh-Hant": "繁體中文"}
CHINESE = ("zh-Hans", "zh-Hant")

TRANSLATED = (
    "A model translated this page from English. "
    "To correct it, open an issue or a pull request in the book's repository."
)
UNTRANSLATED = "This page is in English only."
LINK_TO_SECTION = re.compile(r"\]\(([\w./-]+\.ipynb)#((?:[^()\s]|\([^()\s]*\))+)\)")


def in_script(simplified: str, edition: str) -> str:
    return to_traditional(simplified) if edition == "zh-Hant" else simplified


@cache
def labels(edition: str) -> dict[str, str]:
    table = read_table("labels.txt")
    return {english: in_script(chinese, edition) for english, chinese in table.items()}


def fragment(heading: str) -> str:
    """JupyterLab's name for a heading."""
    return re.sub(r"[`*]", "", heading).replace(" ", "-")


class Edition:
    def __init__(self, name: str, sources: list[Path] | None = None) -> None:
        self.name = name
        self.sources = pages() if sources is None else sources
        self.translations = {
            page: {mark: in_script(text, name) for mark, text in read_translations(file).items()}
            for page, file in translated_pages().items()
            if name in CHINESE and page in self.sources
        }
        self.fragments = {
            (page, fragment(english)): fragment(chinese)
            for page in self.translations
            for passage in passages(page)
            for english, chinese in zip(headings(passage), headings(self.translate(page, passage)))
        }

    def translate(self, page: Path, passage: str) -> str:
        return self.translations.get(page, {}).get(digest(passage)) or passage

    def rewrite(self, page: Path, passage: str) -> str:
        """The translation, with links that name translated headings and a notice under a title."""

        def relink(link: re.Match[str]) -> str:
            target = (page.parent / link[1]).resolve()
            return f"]({link[1]}#{self.fragments.get((target, link[2]), link[2])})"

        text = LINK_TO_SECTION.sub(relink, self.translate(page, passage))
        text = with_names(text, passage, self.name)
        if passage != title_passage(page):
            return text
        notice = labels(self.name)[TRANSLATED if page in self.translations else UNTRANSLATED]
        title, _, rest = text.partition("\n")
        return f'{title}\n\n<p class="page-links" lang="{self.name}">{notice}</p>\n\n{rest}'

    def texts(self) -> dict[Path, str]:
        """The content of each page's file."""
        if self.name not in CHINESE:
            return {page: page.read_text(encoding="utf-8") for page in self.sources}
        return {page: rewritten(page, partial(self.rewrite, page)) for page in self.sources}

    def write(self, folder: Path) -> None:
        for page, text in self.texts().items():
            for file in (page, *images(page)):
                copy = folder / file.relative_to(ROOT)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(text.encode() if file == page else file.read_bytes())


@cache
def title_passage(page: Path) -> str | None:
    return next((passage for passage in passages(page) if passage.startswith("# ")), None)
