"""Imports point one way, and only the kernels know the kernels' names."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import svmlib

ROOT = Path(svmlib.__file__).parent
# A part may import itself, and the parts in earlier lines.
LAYERS = [
    {"_budget"},
    {"_checks", "_compiled", "_lazy", "_moved", "_threads", "losses"},
    {"_gram", "_tables"},
    {"kernels", "solvers"},
    {"_data"},
    {"_model"},
    {"_fitting"},
    {"estimators", "datasets"},
    {"export", "plots"},
    {"book"},
    {"exercises", "linear", "representer", "tables", "__init__"},
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts}


def nodes():
    for path in ROOT.rglob("*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            yield parts, node


def imported_parts(parts, node):
    names = [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        package = ".".join(["svmlib", *parts[:-1]])
        module = resolve_name("." * node.level + (node.module or ""), package)
        names = [f"{module}.{name}" for name in names]
    ours = [name.split(".")[1] for name in names if name.startswith("svmlib.")]
    return {name if name in LEVEL else "estimators" for name in ours}  # the package's own names


def test_every_part_has_a_layer():
    assert {
        path.relative_to(ROOT).parts[0].removesuffix(".py") for path in ROOT.rglob("*.py")
    } <= set(LEVEL)


def test_imports_point_one_way():
    wrong = {
        (".".join(parts), other)
        for parts, node in nodes()
        if isinstance(node, ast.Import | ast.ImportFrom)
        for other in imported_parts(parts, node) - {parts[0]}
        if LEVEL[other] >= LEVEL[parts[0]]
    }
    assert wrong == set()


def test_the_engine_does_not_branch_on_a_kernels_name():
    names = {"linear", "poly", "rbf", "laplacian", "precomputed"}
    wrong = {
        ".".join(parts)
        for parts, node in nodes()
        if parts[0] in ("_gram", "solvers", "_data", "_model", "_fitting", "estimators")
        and isinstance(node, ast.Compare)
        for constant in ast.walk(node)
        if isinstance(constant, ast.Constant) and constant.value in names
    }
    assert wrong == set()
