"""Mark the cells that get an editor: each exercise's starter, and those tagged ``runnable``.

A browser cannot run a whole chapter, so an editor gets only the imports and functions above it.
"""

import ast
import json
from collections.abc import Iterator
from html import escape
from typing import Any

import vendor
from browser_python import add_script, how_to_run, shared_static
from docutils import nodes
from sphinx.application import Sphinx
from sphinx_exercise.nodes import is_exercise_node

BLANK = "# Your code here."


def is_cell(node: nodes.Node) -> bool:
    return isinstance(node, nodes.container) and "cell" in node["classes"]


def source_of(cell: nodes.Element) -> str:
    return cell.next_node(nodes.literal_block).astext()


def imports(source: str) -> Iterator[tuple[str, str]]:
    """Each imported name with a statement of its own, since the browser may lack its neighbours."""
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                node.names = [alias]
                yield alias.asname or alias.name.partition(".")[0], ast.unparse(node)


def functions(source: str) -> Iterator[tuple[str, str]]:
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef):
            yield node.name, str(ast.get_source_segment(source, node))


def names(source: str) -> set[str]:
    """What a cell binds outside its functions."""
    statements = [node for node in ast.parse(source).body if not isinstance(node, ast.FunctionDef)]
    found = [node for statement in statements for node in ast.walk(statement)]
    assigned = {n.id for n in found if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return assigned | dict(imports(source)).keys()


def read_starter(source: str) -> dict[str, str]:
    """A starter holds one function, and ends by passing it to its check."""
    match ast.parse(source).body:
        case [*_, ast.FunctionDef(name) as function, ast.Expr(ast.Call(check, [_])) as last]:
            lines = source.splitlines()[function.lineno - 1 : last.lineno - 1]
            starter = "\n".join(lines).rstrip()
            return {"starter": starter, "function": name, "check": ast.unparse(check)}
    raise ValueError(f"This starter does not end with the check of its function:\n{source}")


def take_offer(cell: nodes.Element, function: str) -> dict[str, str]:
    """In the lab, a solution's cell ends by offering its function under the reader's name.

    On the site a button does that, so the statement and what it printed are taken out.
    """
    source = source_of(cell)
    match ast.parse(source).body[-1]:
        case ast.Assign([ast.Name(name)]) as offer if name == function:
            code, *_ = cell.findall(nodes.literal_block)
            code.rawsource = "\n".join(source.splitlines()[: offer.lineno - 1])
            code[:] = [nodes.Text(code.rawsource)]
            del cell[1:]
            ours = "\n\n\n".join(dict(functions(source)).values())
            return {"ours": ours.replace(f"{function}_solution", function)}
    return {}


def editors(doctree: nodes.document, docname: str) -> list[tuple[nodes.Element, dict[str, Any]]]:
    """Each cell that gets an editor, and what static/doing/exercises/ needs to know of it."""
    found: list[tuple[nodes.Element, dict[str, Any]]] = []
    chapter: dict[str, str] = {}
    label, bound = "", set[str]()
    for node in doctree.findall(lambda node: is_cell(node) or is_exercise_node(node)):
        if is_exercise_node(node):
            label = node["label"]
            continue
        source = source_of(node)
        chapter |= imports(source)
        bound |= names(source)
        # If a name of `elsewhere` is unknown, the browser lacks it, and the reader made no typo.
        context = {"chapter": dict(chapter), "elsewhere": sorted(bound)}
        if BLANK in source:
            found.append((node, read_starter(source) | {"label": label} | context))
        elif "tag_runnable" in node["classes"]:
            name = f"{docname.rpartition('/')[2]}-{len(found) + 1}"
            found.append((node, {"starter": source, "label": name} | context))
        elif "tag_solution" not in node["classes"]:
            chapter |= functions(source)
        elif found and (editor := found[-1][1])["label"] == label:
            editor["chapter"] |= imports(source)
            editor |= take_offer(node, editor["function"])
    return found


def mark_cells(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if app.builder.format != "html":
        return
    for position, (cell, editor) in enumerate(editors(doctree, docname), 1):
        data = escape(json.dumps(editor | {"place": f"{docname} {position:02}"}))
        mark = nodes.raw("", f'<div class="editor" data-editor="{data}"></div>', format="html")
        cell.parent.replace(cell, [mark, cell, how_to_run()])
        doctree["has_editors"] = True


def add_scripts(
    app: Sphinx, pagename: str, template: str, context: Any, doctree: nodes.document | None
) -> None:
    if doctree is None or not doctree.get("has_editors"):
        return
    folder = f"{shared_static(app, pagename)}/doing/vendor/editor"
    modules = {name: f"{folder}/{name}.js" for name in vendor.editor_modules()}
    app.add_js_file(None, body=json.dumps({"imports": modules}), type="importmap", priority=100)
    add_script(app, pagename, "exercises/main.js", "exercises/exercises.css")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-resolved", mark_cells, priority=100)
    app.connect("html-page-context", add_scripts)
    return {"parallel_read_safe": True}
