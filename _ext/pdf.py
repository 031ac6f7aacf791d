"""Shape the document tree for print. The looks are in svmbook.sty."""

import re
from typing import Any

from contents import chapter_numbers
from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx_exercise.nodes import exercise_latex_number_reference, solution_node
from sphinx_proof.nodes import proof_node

BOX_COLOURS = {"exercise": "green", "algorithm": "green", "warning": "orange", "question": "grey"}
LINE_LENGTH = 80  # roughly, in characters of code


def latex(code: str) -> nodes.raw:
    return nodes.raw("", code, format="latex")


def as_printed(cell: nodes.Node) -> str:
    """Text about as long as the cell looks: a TeX command takes the room of a letter at most."""
    return re.sub(
        r"\\[A-Za-z]+", "x", re.sub(r"\\(?:math|bold|text)[a-z]*|[{}^]", "", cell.astext())
    )


class ShapeForPrint(SphinxPostTransform):
    formats = ("latex",)
    default_priority = 800  # after references are resolved

    def run(self, **kwargs: Any) -> None:
        if self.document.next_node(addnodes.start_of_file) is None:
            return  # a single page, not yet the assembled book
        self.number_chapters()
        self.make_preface_a_chapter()
        self.unbox_proofs_and_solutions()
        self.link_exercises()
        self.colour_boxes()
        self.fit_wide_tables()
        self.mark_traditional_chinese()
        self.compact_glossary()
        self.straighten_quotes()

    def number_chapters(self) -> None:
        parts = self.env.get_doctree(self.config.root_doc).findall(addnodes.toctree)
        part_opened_by = {part["includefiles"][0]: part["caption"] for part in parts}
        numbers = chapter_numbers(self.env.toc_secnumbers)
        for page in self.document.findall(addnodes.start_of_file):
            docname = page["docname"]
            # sphinx-proof knows a chapter by this name, and drops its numbers without it.
            page.next_node(nodes.section)["names"].append(self.env.titles[docname].astext().lower())
            if docname in numbers:
                page.insert(0, latex(rf"\numberedchapter{{{numbers[docname]}}}"))
            else:
                page.insert(0, latex(r"\unnumberedchapter"))
            if docname in part_opened_by:
                page.insert(0, latex(rf"\bookpart{{{part_opened_by[docname]}}}"))

    def make_preface_a_chapter(self) -> None:
        """Sphinx takes the first page for the whole book: it drops its title and nests the rest."""
        preface = self.document.next_node(nodes.section)
        pages = list(self.document.findall(addnodes.start_of_file))
        for page in pages:
            page.parent.remove(page)
        book = nodes.section(
            "", nodes.title("", self.config.html_title), latex(r"\unnumberedchapter")
        )
        self.document.replace(preface, book)
        book.extend([preface, *pages])

    def unbox_proofs_and_solutions(self) -> None:
        """They run over pages and hold code and figures, which a box cannot break."""
        for proof in list(self.document.findall(proof_node)):
            opening = proof.next_node(nodes.Text)
            rest = nodes.Text(opening.removeprefix("Proof. "))
            opening.parent.replace(opening, [nodes.emphasis("", "Proof. "), rest])
            content = proof[0].children
            if isinstance(content[-1], nodes.paragraph):
                content[-1].append(latex(r"\proofend"))
            else:
                content.append(latex(r"\proofend"))
            proof.parent.replace(proof, content)
        for solution in list(self.document.findall(solution_node)):
            content = [latex(r"\begin{solution}"), *solution[-1].children, latex(r"\end{solution}")]
            solution.parent.replace(solution, content)

    def link_exercises(self) -> None:
        """sphinx-exercise gives a reference its LaTeX label only within the exercise's own page."""
        for reference in list(self.document.findall(addnodes.number_reference)):
            label = reference.get("refuri", "").partition("#")[2]
            if label in vars(self.env)["sphinx_exercise_registry"]:
                link = exercise_latex_number_reference("", reference.astext(), refid=label)
                reference.parent.replace(reference, link)

    def colour_boxes(self) -> None:
        for box in list(self.document.findall(nodes.Element)):
            if isinstance(box, nodes.Admonition) and not isinstance(box, addnodes.desc):
                colour = next((BOX_COLOURS[c] for c in box["classes"] if c in BOX_COLOURS), "blue")
                wrapped = [
                    latex(rf"\begin{{bookbox}}{{book{colour}}}"),
                    box,
                    latex(r"\end{bookbox}"),
                ]
                box.parent.replace(box, wrapped)

    def fit_wide_tables(self) -> None:
        """LaTeX shares out the width by amount of text, and leaves no room for a long name."""
        for table in list(self.document.findall(nodes.table)):
            rows = [[as_printed(cell) for cell in row] for row in table.findall(nodes.row)]
            columns = list(zip(*rows))
            wanted = [3 + max(map(len, column)) for column in columns]
            if sum(wanted) <= LINE_LENGTH:
                continue
            # Each column gets its longest word, and a share of what is left.
            least = [3 + max(map(len, " ".join(column).split())) for column in columns]
            share = max(LINE_LENGTH - sum(least), 0) / max(sum(wanted) - sum(least), 1)
            widths = [round(low + share * (high - low)) for low, high in zip(least, wanted)]
            spec = "".join(
                rf">{{\raggedright\arraybackslash}}\X{{{w}}}{{{sum(widths)}}}" for w in widths
            )
            table.parent.insert(table.parent.index(table), addnodes.tabular_col_spec(spec=spec))
            table["classes"].append("longtable")

    def mark_traditional_chinese(self) -> None:
        for tag in list(self.document.findall(nodes.raw)):
            if tag.astext() == '<span lang="zh-Hant">':
                text = tag.next_node(descend=False, siblings=True)
                tag.parent.replace(text, [latex(r"\traditional{"), text, latex("}")])

    def compact_glossary(self) -> None:
        for page in self.document.findall(addnodes.start_of_file):
            if page["docname"] == "chapters/glossary":
                page.next_node(nodes.section).insert(1, latex(r"\begin{entries}"))
                page.append(latex(r"\end{entries}"))

    def straighten_quotes(self) -> None:
        """A default such as 'rbf' is code, but Sphinx sets it as text, with two closing quotes."""
        for value in list(self.document.findall(nodes.inline)):
            if "default_value" in value["classes"] and "'" in value.astext():
                value[:] = [nodes.literal("", value.astext())]


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_post_transform(ShapeForPrint)
    return {"parallel_read_safe": True}
