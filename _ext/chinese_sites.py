"""Build the Chinese editions into the site, and link each page to its other languages."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from contents import settings
from editions import CHINESE, NAMES, Edition, labels
from passages import ROOT

SITE = ROOT / "_build" / "html"
FOLDERS = {"en": SITE} | {edition: SITE / edition for edition in CHINESE}
SPHINX_LANGUAGES = {"en": "en", "zh-Hans": "zh_CN", "zh-Hant": "zh_TW"}


def write_settings(edition: str, folder: Path) -> None:
    config, toc = settings("_config.yml"), settings("_toc.yml")
    config["execute"]["execute_notebooks"] = "off"
    config["sphinx"]["local_extensions"] = {"numbering": str(ROOT / "_ext")}
    sphinx = config["sphinx"]["config"]
    sphinx |= {"book_edition": edition, "language": SPHINX_LANGUAGES[edition]}
    if edition in CHINESE:
        sphinx["smartquotes"] = (
            False  # the Chinese has its own marks, and English must not get 「」
        )
        texts = [(config, "title"), (config, "author"), (config["html"], "extra_footer")]
        texts += [(sphinx["numfig_format"], "figure"), *((p, "caption") for p in toc["parts"])]
        for holder, key in texts:
            holder[key] = labels(edition).get(holder[key], holder[key])
    for name, content in (("_config.yml", config), ("_toc.yml", toc)):
        (folder / name).write_text(yaml.safe_dump(content), encoding="utf-8")


def translate_attributes(edition: str) -> None:
    """The theme writes a few tooltips and hints without asking for their translation."""

    def translate(attribute: re.Match[str]) -> str:
        return f'{attribute[1]}="{labels(edition).get(attribute[2], attribute[2])}"'

    for file in FOLDERS[edition].rglob("*.html"):
        markup = file.read_text(encoding="utf-8")
        markup = re.sub(r'(title|aria-label|placeholder)="([^"]*)"', translate, markup)
        file.write_text(markup, encoding="utf-8")


def build(edition: str) -> None:
    folder = ROOT / "_build" / "editions" / edition
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(ROOT / "_static", folder / "_static")
    write_settings(edition, folder)
    Edition(edition).write(folder)
    if edition in CHINESE:
        shutil.rmtree(FOLDERS[edition], ignore_errors=True)
    jupyter_book = Path(sys.executable).with_name("jupyter-book")
    options = ["--warningiserror", "--nitpick", "--keep-going", "--quiet"]
    if subprocess.run([jupyter_book, "build", folder, *options]).returncode:
        sys.exit(f"The edition {edition} did not build: see the warnings above.")
    shutil.copytree(folder / "_build" / "html", FOLDERS[edition], dirs_exist_ok=True)
    if edition in CHINESE:
        translate_attributes(edition)


def link_languages(folders: dict[str, Path]) -> None:
    """This comes last, so that a site without the Chinese editions has no links to them."""
    for page in (
        path.relative_to(folders["zh-Hans"]) for path in folders["zh-Hans"].rglob("*.html")
    ):
        files = {
            name: folder / page for name, folder in folders.items() if (folder / page).exists()
        }
        for file in files.values():
            links = " · ".join(
                f'<a href="{Path(os.path.relpath(other, file.parent)).as_posix()}"'
                f' lang="{name}" hreflang="{name}">{NAMES[name]}</a>'
                for name, other in files.items()
                if other != file
            )
            markup = file.read_text(encoding="utf-8")
            markup = re.sub(r'(<p class="page-links languages">).*?(?=</p>)', rf"\1{links}", markup)
            file.write_text(markup, encoding="utf-8")


def build_sites() -> None:
    """The Chinese pages link to the English ones, so those are built too if they are missing."""
    for edition in CHINESE if (SITE / "index.html").exists() else FOLDERS:
        build(edition)
    link_languages(FOLDERS)
    for edition in CHINESE:
        print(f"{NAMES[edition]}: {FOLDERS[edition].relative_to(ROOT)}/index.html")
