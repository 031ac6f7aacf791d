"""What `BOOK_REPOSITORY` does, on a book of two pages that is built with the real settings."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from tests.book.pages import ROOT, prose

PAGE = "# Notebook\n\nSee [a term](../terms.md#01-loss)."


@pytest.mark.parametrize(
    ("repository", "link"),
    [
        ("https://github.com/Ada/book", "[a term](https://ada.github.io/book/terms.html#01-loss)"),
        ("https://example.org/book", "a term"),
        ("", "a term"),
    ],
)
def test_the_site_and_its_downloads_follow_the_setting(tmp_path, repository, link):
    for folder in ("_ext", "_static", "translations"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "_config.yml", tmp_path)
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: terms\nchapters: [file: part/page]")
    (tmp_path / "terms.md").write_text('# Terms\n\n## <a id="01-loss"></a>0/1 loss\n\nA loss.')
    (tmp_path / "part").mkdir()
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(PAGE)])
    nbformat.write(notebook, tmp_path / "part" / "page.ipynb")

    subprocess.run(
        [Path(sys.executable).with_name("jupyter-book"), "build", tmp_path, "--warningiserror"],
        env=os.environ | {"BOOK_REPOSITORY": repository},
        check=True,
    )

    site = tmp_path / "_build" / "html"
    assert prose(site / "_sources" / "part" / "page.ipynb").endswith(f"See {link}.")
    page = (site / "part" / "page.html").read_text(encoding="utf-8")
    assert (f'<a href="{repository}">Repository</a>' in page) == bool(repository)
