"""Give each chapter the number in its file name, so that the primer is chapter 0.

The pages of a numbered part that have none in their names get letters, in the order of the
contents. Sphinx counts from 1 and starts again in every part. Figures, equations, theorems and
exercises take their prefix from the section numbers, so they follow.
"""

from contents import chapter_numbers
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.environment.collectors.toctree import TocTreeCollector


def renumber(app: Sphinx, env: BuildEnvironment) -> list[str]:
    for docname, chapter in chapter_numbers(env.toc_secnumbers).items():
        sections = env.toc_secnumbers[docname]
        for anchor, number in sections.items():
            if number:
                sections[anchor] = (chapter, *number[1:])
        for node in [env.titles[docname], *env.tocs[docname].findall(nodes.reference)]:
            if node.get("secnumber"):
                node["secnumber"] = [chapter, *node["secnumber"][1:]]
    return TocTreeCollector().assign_figure_numbers(env)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("env-get-updated", renumber, priority=600)  # after Sphinx's own numbering
    return {"parallel_read_safe": True}
