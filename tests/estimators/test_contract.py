"""The estimators as citizens of scikit-learn, and of a running program."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

import svmlib
from svmlib import (
    KernelLogisticRegression,
    KernelLogisticRegressionCV,
    PlattSVM,
    SoftMarginSVM,
    _threads,
    datasets,
    kernels,
)

FOUR = [SoftMarginSVM, PlattSVM, KernelLogisticRegression, KernelLogisticRegressionCV]
X, y, _ = datasets.make_moons(1700)


def run_python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.mark.filterwarnings("ignore")  # the checks fit noise, which rightly draws warnings
@pytest.mark.parametrize(
    "model",
    [
        SoftMarginSVM(),
        SoftMarginSVM(solver="smo", tol=1e-10),
        PlattSVM(weighted_calibration=True),
        KernelLogisticRegression(),
        KernelLogisticRegression(solver="cg", tol=1e-14),
        KernelLogisticRegressionCV(lams=[1, 0.1], cv=2),
    ],
    ids=str,
)
def test_scikit_learns_checks(model):
    results = check_estimator(model, on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


@pytest.mark.filterwarnings("ignore")
def test_true_probabilities_fail_only_the_check_that_class_weights_move_the_labels():
    results = check_estimator(PlattSVM(), on_fail=None)
    failed = [result["check_name"] for result in results if result["status"] == "failed"]
    assert failed == ["check_class_weight_classifiers"]


def test_a_grid_search_over_a_pipeline_on_a_data_frame(make):
    table, labels = load_wine(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), make())
    name = f"{pipeline.steps[1][0]}__gamma"
    search = GridSearchCV(pipeline, {name: [0.5, 0.05]}, cv=2).fit(table, labels)
    assert search.best_params_ == {name: 0.05}
    assert_array_equal(search.best_estimator_[-1].feature_names_in_, table.columns)


def test_saved_models_predict_the_same_in_another_process(tmp_path):
    table, labels = load_wine(return_X_y=True)
    table = pd.DataFrame(scale(table)).add_prefix("x")
    models = [estimator().fit(table, labels) for estimator in FOUR[:3]]
    models.append(KernelLogisticRegressionCV([0.1], n_landmarks=20).fit(table, labels))
    (tmp_path / "a.pickle").write_bytes(pickle.dumps(models))
    joblib.dump((models, table), tmp_path / "b.joblib")
    run_python(
        "import joblib, os, pickle, sys; os.chdir(sys.argv[1])\n"
        "models, table = joblib.load('b.joblib', mmap_mode='r')\n"
        "models += pickle.load(open('a.pickle', 'rb'))\n"
        "joblib.dump([model.decision_function(table) for model in models], 'scores')",
        tmp_path,
    )
    for model, scores in zip(2 * models, joblib.load(tmp_path / "scores"), strict=True):
        assert_array_equal(scores, model.decision_function(table))


@pytest.mark.parametrize("estimator", FOUR[:3])
def test_a_pickle_holds_no_cache(estimator):
    saved = pickle.dumps(estimator().fit(X, y))
    assert len(saved) < 3 * X.nbytes


def test_the_model_does_not_share_memory_with_the_data(make):
    points = X[:50].copy()
    model = make().fit(points, y[:50])
    assert not np.shares_memory(model.support_vectors_, points)


def test_heavy_packages_load_only_when_needed():
    loaded = run_python(
        "import sys, svmlib; heavy = {'numba', 'matplotlib', 'cvxopt'}\n"
        "print(heavy & set(sys.modules))\n"
        "X, y, _ = svmlib.datasets.make_moons(200)\n"
        "for model in svmlib.KernelLogisticRegressionCV(), svmlib.PlattSVM():\n"
        "    model.fit(X, y).predict(X)\n"
        "    print(heavy & set(sys.modules))"
    )
    assert loaded.splitlines() == ["set()", "set()", "{'numba'}"]


@pytest.mark.parametrize(
    "model", [PlattSVM(), KernelLogisticRegression(), KernelLogisticRegression(n_landmarks=50)]
)
def test_the_number_of_threads_does_not_change_the_model(model):
    def scores(n_threads):
        with threadpool_limits(n_threads):
            return model.fit(X, y).decision_function(X)

    assert_array_equal(scores(1), scores(2))


@pytest.mark.parametrize("limit", [1, 2])
def test_threads_follow_the_limit_and_restore_it(limit):
    seen = set()

    def kernel(A, B):
        seen.add(threading.get_ident())
        return kernels.rbf(A, B)

    with threadpool_limits(limit):
        before = threadpool_info()
        KernelLogisticRegression(kernel=kernel).fit(X[:1100], y[:1100])
        assert len(seen) <= limit
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda C: SoftMarginSVM(C).fit(X, y), [1, 2, 3]))
        assert threadpool_info()[: len(before)] == before


def test_cvxopts_own_blas_does_not_hold_svmlib_to_one_thread():
    threads = run_python(
        "import cvxopt.lapack, svmlib._threads, threadpoolctl\n"
        "with threadpoolctl.threadpool_limits(2), svmlib._threads.own_threads() as n: print(n)"
    )
    assert threads == "2\n"


def test_blas_gets_its_threads_back_when_the_first_of_two_fits_ends_first():
    threads = run_python(
        """
import threading, threadpoolctl, svmlib
from concurrent.futures import ThreadPoolExecutor
X, y, _ = svmlib.datasets.make_moons(900)
with ThreadPoolExecutor(1) as once:  # a limit whose thread has ended belongs to nobody
    once.submit(threadpoolctl.threadpool_limits, 2).result()
first_runs, second_runs, first_ended = (threading.Event() for _ in range(3))

def fit(n_rows, announce, wait_for):
    def kernel(A, B):
        if len(B) > 3:  # past the trial on the first rows
            announce.set()
            assert wait_for.wait(60)
        return svmlib.kernels.rbf(A, B)
    svmlib.KernelLogisticRegression(kernel=kernel).fit(X[:n_rows], y[:n_rows])

with ThreadPoolExecutor(2) as pool:
    first = pool.submit(fit, 400, first_runs, second_runs)
    first_runs.wait(60)
    second = pool.submit(fit, 900, second_runs, first_ended)
    first.result(), first_ended.set(), second.result()
    print(svmlib._threads._allowed_threads())
"""
    )
    assert threads == "2\n"


def test_the_thread_count_follows_blas_and_not_openmp():
    with threadpool_limits({"blas": 2, "openmp": 1}), _threads.own_threads() as n_threads:
        assert n_threads == 2


@pytest.mark.parametrize(("variable", "expected"), [("", joblib.cpu_count()), ("3", 3)])
def test_the_thread_count_where_blas_cannot_be_seen(monkeypatch, variable, expected):
    monkeypatch.setattr(_threads, "_blas", lambda: ThreadpoolController().select(prefix=[]))
    monkeypatch.delenv("VECLIB_MAXIMUM_THREADS", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    with _threads.own_threads() as n_threads:
        assert n_threads == expected


def test_a_fit_compiles_where_no_folder_is_writable():
    accuracy = run_python(
        "from numba.core import caching\n"
        "def refuse(self): raise PermissionError\n"
        "caching._CacheLocator.ensure_cache_path = refuse\n"
        "import svmlib; X, y, _ = svmlib.datasets.make_moons(900)\n"
        "print(svmlib.SoftMarginSVM().fit(X, y).score(X, y))"
    )
    assert float(accuracy) > 0.8


def test_nothing_else_asks_numba_for_a_cache():
    sources = Path(svmlib.__file__).parent.rglob("*.py")
    assert [p.name for p in sources if "cache=True" in p.read_text("utf-8")] == ["_compiled.py"]


@pytest.mark.skipif(os.name != "posix", reason="sends itself a signal")
@pytest.mark.parametrize("estimator", FOUR[:3])
def test_ctrl_c_stops_a_fit_and_leaves_no_model(estimator):
    calls = []

    def kernel(A, B):
        calls.append(len(A))
        if len(calls) == 50:
            os.kill(os.getpid(), signal.SIGINT)
        return kernels.rbf(A, B)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    model = estimator(kernel=kernel)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    signal.signal(signal.SIGINT, previous)
    assert len(calls) < 60
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_verbose_shows_a_bar_that_fills(make, capsys):
    make().fit(X[:60], y[:60])
    assert capsys.readouterr() == ("", "")
    make(verbose=True).fit(X[:60], y[:60])
    assert "100%" in capsys.readouterr().err.split("\r")[-1]
