"""The checks and the toy samples run where there is only NumPy, as in a browser."""

import subprocess
import sys
from pathlib import Path

import svmlib

# An empty package stands in for svmlib, so that only the modules under test are loaded.
PROGRAM = """
import importlib, pkgutil, sys, types

sys.modules.update(dict.fromkeys(["scipy", "sklearn", "numba", "pandas", "matplotlib"]))
sys.modules["svmlib"] = package = types.ModuleType("svmlib")
package.__path__ = sys.argv[1:]

from svmlib import datasets
from svmlib.book import exercises

for name in datasets.__all__:
    if name.startswith("make_"):
        getattr(datasets, name)()
for found in pkgutil.iter_modules(exercises.__path__, "svmlib.book.exercises."):
    for name, check in vars(importlib.import_module(found.name)).items():
        if name.startswith("check_"):
            assert check(lambda *_: float("nan")).status in ("shape", "not finite"), name
"""


def test_every_check_and_toy_sample_runs_with_numpy_alone():
    folder = str(Path(svmlib.__file__).parent)
    run = subprocess.run([sys.executable, "-c", PROGRAM, folder], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout.count("Not yet.") > 20
