"""Imports point one way, and only the kernels know the kernels' names."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import svmlib

ROOT = Path(svmlib.__file__).parent
# A part may import itself, and the parts in earlier lines.
LAYERS = [
    {"_budget", "_saved", "plain"},
    {"_checks", "_compiled", "_threads", "losses"},
    {"_gram", "_tables"},
    {"kernels", "solvers"},
    {"_data", "learned_kernel"},
    {"_model"},
    {"_fitting"},
    {"estimators", "datasets"},
    {"export", "plots"},
    {"book"},
    {"__init__"},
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


def test_the_plain_algorithms_the_checks_and_the_toy_samples_need_only_numpy():
    program = """
import importlib, pkgutil, sys

sys.modules.update(dict.fromkeys(["scipy", "sklearn", "numba", "pandas", "matplotlib", "joblib"]))
import svmlib
from svmlib import datasets, plain
from svmlib.book import browser, exercises

for name in datasets.__all__:
    if name.startswith("make_"):
        getattr(datasets, name)()
X, y, _ = datasets.make_moons(30)
K = plain.gaussian_kernel(X, X, 1.0)
plain.fit_klr(K, y, 0.5)
plain.fit_sigmoid(plain.held_out_scores(K, y, 1.0, [range(k, 30, 3) for k in range(3)]), y)
for found in pkgutil.iter_modules(exercises.__path__, "svmlib.book.exercises."):
    for name, check in vars(importlib.import_module(found.name)).items():
        if name.startswith("check_"):
            assert check(lambda *_: float("nan")).status in ("shape", "not finite"), name
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout.count("Not yet.") > 20


def test_every_public_name_loads_and_is_declared_for_type_checkers():
    declared = {
        alias.name
        for parts, node in nodes()
        if parts == ("__init__",) and isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    names = {*dir(svmlib), "book", "export", "plots"} - {"__version__"}
    assert names <= declared
    assert {getattr(svmlib, name).__name__.removeprefix("svmlib.") for name in names} == names


def test_numpy_is_loaded_before_two_threads_can_race_for_it():
    program = "import sys, svmlib; assert 'numpy' in sys.modules and 'scipy' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
