"""Turn the book's pages into those that a reader opens in JupyterLab.

They have the site's numbers, links that land, and solutions that stay folded when they run. Both
the copies of ``make lab`` and the site's downloads are made here.
"""

import posixpath
import re
from collections.abc import Callable

import nbformat
from nbformat import NotebookNode
from numbered import MARKUP, Numbering, Piece
from passages import digest

REFERENCE = re.compile(r"\{(?:eq|numref|ref|prf:ref)\}`(?:([^`<]+?) *<)?([^`<>]+)>?`")
LINK = re.compile(
    r"\[(?P<text>(?:[^\[\]]|\[[^\[\]]*\])*)\]"
    r"\((?=[^)])(?P<page>[\w./-]+\.(?:md|ipynb))?(?:#(?P<fragment>(?:[^()\s]|\([^()\s]*\))+))?\)"
)
FOLD = "from svmlib.book.folding import fold_output; fold_output()  # until you click it"

# From a page's path in the book and a label, heading or anchor in it, to an address or to none.
Address = Callable[[str, str], str | None]


def anchor(name: str) -> str:
    """JupyterLab does not decode an address, so it finds only names in plain ASCII."""
    return name if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) else f"at-{digest(name)}"


def slug(heading: str) -> str:
    return re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-"))


def fold_solution(cell: NotebookNode) -> None:
    """JupyterLab unfolds the output of a cell that it runs, so the output has to fold itself."""
    cell.metadata.setdefault("jupyter", {})["source_hidden"] = True
    # In "Build it yourself" the output gives nothing away: it says whose function is in use.
    if cell.outputs and "yours_or_ours(" not in cell.source:
        cell.metadata["collapsed"] = cell.metadata["jupyter"]["outputs_hidden"] = True
        lines = cell.source.split("\n")
        lines.insert(lines[0].startswith("#"), FOLD)  # a folded cell shows its first line
        cell.source = "\n".join(lines)


class Book:
    """``texts`` holds the content of each page's file under its path, in the book's order."""

    def __init__(self, texts: dict[str, str], edition: str) -> None:
        self.texts = texts
        numbering = Numbering(edition)
        self.notebooks = {p: nbformat.reads(t, 4) for p, t in texts.items() if p.endswith(".ipynb")}
        self.pieces = {
            page: numbering.pieces(page.removesuffix(".ipynb"), notebook)
            for page, notebook in self.notebooks.items()
        }
        self.targets: dict[tuple[str, str], Piece] = {}
        for page, cells in self.pieces.items():
            for piece in (piece for pieces in cells.values() for piece in pieces):
                for name in piece.targets:
                    self.targets.setdefault((page, name), piece)
        self.homes = {name: page for page, name in self.targets}
        self.cell_ids: dict[int, str] = {}  # by the identity of a piece that a link leads to

    def address_in_lab(self, page: str, name: str) -> str:
        """A cell is the one place that JupyterLab finds in a notebook that it has not drawn yet."""
        if piece := self.targets.get((page, name)):
            return f"{page}#cell-id={self.cell_ids.setdefault(id(piece), anchor(name))}"
        if page.endswith(".md") and name:
            is_anchor = f'<a id="{name}">' in self.texts.get(page, "")
            return f"{page}#{name if is_anchor else anchor(slug(name))}"
        return page

    def relinked(self, page: str, markdown: str, address: Address) -> str:
        folder = posixpath.dirname(page)

        def link(text: str, target: str, name: str) -> str:
            url = address(target, name)
            if url is None:
                return text
            if "://" not in url:
                path, mark, place = url.partition("#")
                url = posixpath.relpath(path, folder or ".") + mark + place
            return f"[{text}]({url})"

        def relink(found: re.Match[str]) -> str:
            target = posixpath.join(folder, found["page"]) if found["page"] else page
            return link(found["text"], posixpath.normpath(target), found["fragment"] or "")

        def refer(found: re.Match[str]) -> str:
            own_words, label = found.groups()
            if (home := self.homes.get(label)) is None:
                return found[0]
            piece = self.targets[home, label]
            words = piece.targets[label]
            if own_words:
                words = re.sub(r"%s|\{number\}", words.split()[-1], own_words)
            if home == page and re.search(rf"(:label: *|\$ \(){re.escape(label)}\b", piece.text):
                return f"{{ref}}`{words} <{label}>`"  # this shows its target under the pointer
            return link(words, home, label)

        return REFERENCE.sub(refer, LINK.sub(relink, markdown))

    def pages(self, address: Address) -> dict[str, str]:
        """The new content of each page's file."""
        texts = {
            page: self.relinked(page, with_anchors(text), address)
            for page, text in self.texts.items()
            if page not in self.notebooks
        }
        relinked = {
            id(piece): self.relinked(page, piece.text, address)
            for page, cells in self.pieces.items()
            for pieces in cells.values()
            for piece in pieces
        }
        return texts | {page: self.notebook(page, relinked) for page in self.notebooks}

    def notebook(self, page: str, relinked: dict[int, str]) -> str:
        """A piece to which a link leads starts a cell."""
        notebook = nbformat.reads(self.texts[page], 4)
        cells = []
        for position, cell in enumerate(notebook.cells):
            cells.append(cell)
            if cell.cell_type == "markdown":
                cell.source = ""
                for piece in self.pieces[page][position]:
                    if name := self.cell_ids.get(id(piece)):
                        if cells[-1].source:
                            cells.append(nbformat.v4.new_markdown_cell())
                        cells[-1].id = name
                    cells[-1].source += relinked[id(piece)]
            elif cell.cell_type == "code" and "solution" in cell.metadata.get("tags", []):
                fold_solution(cell)
        notebook.cells = cells
        return nbformat.writes(notebook) + "\n"


def with_anchors(markdown: str) -> str:
    """Give each heading of a ``.md`` page the name by which the site knows it."""

    def mark(found: re.Match[str]) -> str:
        if not found["heading"] or found["heading"].startswith("<a id="):
            return found[0]
        return f'{found["level"]} <a id="{anchor(slug(found["heading"]))}"></a>{found["heading"]}'

    return MARKUP.sub(mark, markdown)
