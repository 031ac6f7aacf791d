"""What the first fits after installing compile, and that compiling changes no result."""

import json
import os
import subprocess
import sys

import pytest

START = """
import json
from svmlib import PlattSVM, SoftMarginSVM, datasets
from svmlib._compiled import compiled_when_needed
from numba.core import event

def fit(*models, rows=200):
    X, y, _ = datasets.make_moons(rows)
    left = compiled_when_needed.seconds_left
    with event.install_recorder("numba:compile") as recorder:
        fitted = [model.fit(X, y) for model in models]
    names = [e.data["dispatcher"].py_func.__module__ for _, e in recorder.buffer]
    print(json.dumps({
        "compiled": sorted({name.split(".")[-1] for name in names if name.startswith("svmlib")}),
        "in_python": compiled_when_needed.seconds_left < left,
        "result": repr([
            (m.dual_coef_.tolist(), m.decision_function(X).tolist(), m.objective_, m.duality_gap_)
            for m in fitted
        ]),
    }))

small = SoftMarginSVM(100), SoftMarginSVM(100, "linear"), PlattSVM(10), PlattSVM(10, "poly")
compiled_when_needed.seconds_left = 1000.0
"""


def run(program, cache):
    command, env = [sys.executable, "-c", START + program], {"NUMBA_CACHE_DIR": str(cache)}
    printed = subprocess.check_output(command, env=os.environ | env)
    return [json.loads(line) for line in printed.splitlines()]


@pytest.fixture(scope="module")
def fits(tmp_path_factory):
    cache = tmp_path_factory.mktemp("numba")
    program = "fit(*small); fit(*small); compiled_when_needed.seconds_left = 0; fit(*small)"
    results = run(program, cache) + run("fit(*small)", cache)
    return dict(zip(["first", "second", "out of time", "next process"], results, strict=True))


def test_the_first_small_fits_compile_only_smo(fits):
    assert fits["first"]["compiled"] == ["smo"] and fits["first"]["in_python"]
    assert fits["second"]["compiled"] == []


def test_the_rest_is_compiled_once_python_has_used_its_time(fits):
    assert {"active_set", "certificate"} <= set(fits["out of time"]["compiled"])
    assert not fits["out of time"]["in_python"]


def test_the_next_process_uses_the_disk_at_once(fits):
    assert fits["next process"]["compiled"] == [] and not fits["next process"]["in_python"]


def test_python_and_compiled_code_give_the_same_bits(fits):
    assert len({fit["result"] for fit in fits.values()}) == 1


def test_a_larger_fit_does_not_run_in_python(tmp_path):
    assert not run("fit(SoftMarginSVM(), rows=400)", tmp_path)[0]["in_python"]
