"""Write the site's numbers into the text of a notebook.

JupyterLab sees one notebook at a time, and would count from 1 in each. This counts as Sphinx does,
without a build; tests/browser/test_pages.py compares the two.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from contents import chapter_numbers, depths, settings
from editions import fragment, labels
from nbformat import NotebookNode

MARKUP = re.compile(
    r"(?P<code>`{3,})(?s:.*?)(?P=code)|`[^`\n]+`"
    r"|^(?P<level>#+) (?P<heading>.+)"
    r"|^ *:{3,}\{(?P<box>[\w:-]+)\}.*(?P<options>(?:\n *:[\w-]+:.*)*)"
    r"|^ *(?P<end>:{3,}) *$"
    r"|\$\$\s*(?P<formula>(?s:.+?))\s*\$\$(?: \((?P<label>[\w-]+)\))?",
    re.MULTILINE,
)
LAST_PARAGRAPH = re.compile(r"(?:\A|(?<=\n\n))(?:\S.*\n)+\n*\Z")


@dataclass
class Piece:
    """A part of a cell that could be a cell of its own."""

    text: str
    # The labels and headings in it, each with the words by which the book refers to it.
    targets: dict[str, str] = field(default_factory=dict)


def split(markdown: str) -> Iterator[str]:
    """Cut before each heading, box and display formula that is not inside a box or a list.

    A formula keeps the paragraph that leads to it.
    """
    start = depth = prose = 0
    for found in MARKUP.finditer(markdown):
        at = found.start()
        opens = found["heading"] or found["box"] or found["formula"]
        if opens and depth == 0 and markdown[at] != " " and markdown.endswith("\n", 0, at):
            if found["formula"] and (lead := LAST_PARAGRAPH.search(markdown, prose, at)):
                at = lead.start()
            yield markdown[start:at]
            start = at
        depth += bool(found["box"]) - bool(found["end"])
        if opens or found["end"] or found["code"]:
            prose = found.end()
    yield markdown[start:]


class Numbering:
    """Give it the notebooks in the book's order: those without a number share their counters."""

    def __init__(self, edition: str) -> None:
        self.words = {} if edition == "en" else labels(edition)
        self.depths = depths()
        self.chapters = chapter_numbers(name for name, depth in self.depths.items() if depth)
        self.shared = settings("_config.yml")["sphinx"]["config"]["prf_realtyp_to_countertyp"]
        self.counts: Counter[tuple[str, str]] = Counter()

    def pieces(self, name: str, notebook: NotebookNode) -> dict[int, list[Piece]]:
        """The numbered text of each Markdown cell, under the cell's position."""
        self.prefix = f"{self.chapters[name]}." if name in self.chapters else ""
        self.depth = self.depths[name]
        self.section: list[int] = []
        found = {}
        for position, cell in enumerate(notebook.cells):
            if cell.cell_type == "markdown":
                found[position] = [self.piece(text) for text in split(cell.source)]
                if "caption" in cell.metadata.get("tags", []):
                    self.caption(found[position][0], notebook.cells[position - 1])
        return found

    def count(self, kind: str) -> str:
        counter = self.prefix, self.shared.get(kind, kind)
        self.counts[counter] += 1
        return f"{self.prefix}{self.counts[counter]}"

    def piece(self, text: str) -> Piece:
        targets: dict[str, str] = {}

        def number(found: re.Match[str]) -> str:
            if found["heading"]:
                return self.heading(found, targets)
            if found["box"]:
                return self.box(found, targets)
            return self.formula(found, targets) if found["formula"] else found[0]

        return Piece(MARKUP.sub(number, text), targets)

    def heading(self, found: re.Match[str], targets: dict[str, str]) -> str:
        targets[fragment(found["heading"])] = found["heading"]
        below_title = len(found["level"]) - 1
        if below_title >= self.depth:
            return found[0]
        if below_title:
            *above, last = [*self.section, *[0] * below_title][:below_title]
            self.section = [*above, last + 1]
        number = self.prefix + "".join(f"{count}." for count in self.section)
        return f"{found['level']} {number} {found['heading']}"

    def box(self, found: re.Match[str], targets: dict[str, str]) -> str:
        kind = found["box"].removeprefix("prf:")
        if found["box"] not in ("exercise", f"prf:{kind}") or ":nonumber:" in found["options"]:
            return found[0]
        number, word = self.count(kind), kind.capitalize()
        if label := re.search(r":label: *(\S+)", found["options"]):
            targets[label[1]] = f"{self.words.get(word, word)} {number}"
        return f"{found[0]}\n{found[0].partition(':')[0]}:enumerator: {number}"

    def formula(self, found: re.Match[str], targets: dict[str, str]) -> str:
        """Without the starred environment, JupyterLab would give every formula a number."""
        tag = ""
        if found["label"]:
            number = self.count("equation")
            targets[found["label"]], tag = f"({number})", rf" \tag{{{number}}}"
        formula = rf"\begin{{equation*}} {found['formula']}{tag} \end{{equation*}}"
        return found[0].replace(found["formula"], formula, 1)

    def caption(self, piece: Piece, figure: NotebookNode) -> None:
        title = self.words.get("Figure %s", "Figure %s") % self.count("figure")
        piece.text = re.sub(r"^\*\*.+?\*\*\s*", f"**{title}** ", piece.text)
        if label := figure.metadata.get("mystnb", {}).get("figure", {}).get("name"):
            piece.targets[label] = title
