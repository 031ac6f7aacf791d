"""No module imports itself by way of others, and a pickle names only public modules."""

import ast
import pickle
import pickletools
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import svmlib
from svmlib import kernels

ROOT = Path(svmlib.__file__).parent


def imports_within(part):
    """For each module of that part, those it imports anywhere, even inside a function."""
    paths = {}
    for path in (ROOT / part).rglob("*.py"):
        name = ".".join(path.relative_to(ROOT.parent).with_suffix("").parts)
        paths[name.removesuffix(".__init__")] = path
    graph = {name: set() for name in paths}
    for name, path in paths.items():
        package = ".".join(path.parent.relative_to(ROOT.parent).parts)
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                graph[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), package)
                wanted = (f"{source}.{alias.name}" for alias in node.names)
                graph[name] |= {module if module in paths else source for module in wanted}
    return graph


@pytest.mark.parametrize("part", ["kernels", "_gram", "_data"])
def test_imports_form_no_circle(part):
    graph = imports_within(part)
    assert any(others & graph.keys() for others in graph.values())
    TopologicalSorter(graph).prepare()  # raises CycleError, which lists the circle


@pytest.mark.parametrize("name", kernels.__all__)
def test_a_pickle_names_a_public_module(name):
    words = [word for _, word, _ in pickletools.genops(pickle.dumps(getattr(kernels, name)))]
    (module,) = (word for word in words if str(word).startswith("svmlib."))
    assert "._" not in module
