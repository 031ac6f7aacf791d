"""One fit across a cluster of two worker processes, against the same fit in memory."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from svmlib import (
    AutoKernelClassifier,
    KernelLogisticRegression,
    KernelLogisticRegressionCV,
    PlattSVM,
    SoftMarginSVM,
    _checks,
    kernels,
)
from svmlib._fitting.cluster import ClusterRows

N = 3000
rng = np.random.default_rng(0)
X = rng.normal(size=(N, 4))
NOISY = X[:, 0] * X[:, 1] + 0.5 * rng.normal(size=N)
y, FOUR = (NOISY > 0).astype(int), np.digitize(NOISY, [-1, 0, 1])
WEIGHT = rng.integers(0, 4, N).astype(float)
UNEVEN = (0, 1, 1999, 0, 1000, 0)
MODEL = KernelLogisticRegression(0.1, n_landmarks=30)


@pytest.fixture(scope="class")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client


def cut(values, lengths=UNEVEN):
    return da.from_array(values, chunks=(lengths, *values.shape[1:]))


def fit_here(model, *data):
    """On Dask's own threads, which spares the cases that need no cluster its delays."""
    with dask.config.set(scheduler="threads"):
        return clone(model).fit(*data)


def assert_same_fit(found, *data):
    expected = clone(found).fit(*data)
    assert set(found.support_) == set(expected.support_)
    assert_array_equal(found.classes_, expected.classes_)
    assert found.gamma_ == pytest.approx(expected.gamma_, rel=1e-12)
    assert found.objective_ == pytest.approx(expected.objective_, rel=1e-7)
    assert found.duality_gap_ <= found.tol
    assert_allclose(
        found.predict_proba(data[0][:50]), expected.predict_proba(data[0][:50]), 0, 1e-4
    )
    assert vars(found).keys() == vars(expected).keys()
    return expected


class TestOnACluster:
    def test_uneven_and_empty_partitions(self, client):
        model = clone(MODEL).fit(cut(X), cut(y))
        expected = assert_same_fit(model, X, y)
        assert model.log_marginal_likelihood() == pytest.approx(expected.log_marginal_likelihood())
        assert b"dask" not in pickle.dumps(model)

    def test_parquet_sorted_by_a_text_label_with_weights(self, client, tmp_path):
        frame = pd.DataFrame(X, columns=list("abcd"))
        frame = frame.assign(label=np.array(list("wxyz"))[FOUR], weight=WEIGHT).sort_values("label")
        dd.from_pandas(frame.reset_index(drop=True), npartitions=7).to_parquet(tmp_path)
        lazy = dd.read_parquet(tmp_path)
        model = clone(MODEL).set_params(class_weight="balanced")
        model.fit(lazy[list("abcd")], lazy["label"], lazy["weight"])
        assert_same_fit(model, frame[list("abcd")], frame["label"], frame["weight"])
        assert_array_equal(model.predict(lazy[list("abcd")]), model.predict(frame[list("abcd")]))

    def test_a_worker_killed_in_mid_fit_changes_nothing(self, client, monkeypatch):
        def normal(seed):  # made on a worker, so its loss takes the rows with it
            return np.random.default_rng(seed).normal(size=(2000, 4))

        parts = [da.from_delayed(dask.delayed(normal)(i), (2000, 4), float) for i in range(8)]
        points = da.concatenate(parts)
        labels = da.sin(9 * points[:, 2]) + points[:, 0] * points[:, 1] > 0
        calm = clone(MODEL).fit(points, labels)
        passes, killed, total = [], [], ClusterRows.total

        def total_or_kill(rows, *arguments):
            passes.append(1)
            if len(passes) == 8:
                holder = client.who_has(client.futures_of(rows._partitions[0]))
                address = next(iter(holder.values()))[0]
                (nanny,) = (
                    w for w in client.cluster.workers.values() if w.worker_address == address
                )
                killed.append(nanny.pid)
                psutil.Process(nanny.pid).kill()
            return total(rows, *arguments)

        monkeypatch.setattr(ClusterRows, "total", total_or_kill)
        shaken = clone(MODEL).fit(points, labels)
        assert len(passes) > 12
        assert not psutil.pid_exists(killed[0])
        assert_allclose(shaken.dual_coef_, calm.dual_coef_, rtol=1e-9)
        assert_same_fit(shaken, *dask.compute(points, labels))
        client.wait_for_workers(2)

    def test_what_the_client_receives_does_not_grow_with_the_rows(self, client, monkeypatch):
        gather, sizes = Client.gather, []

        def measured(*arguments, **options):
            result = gather(*arguments, **options)
            sizes[-1].append(len(pickle.dumps(result)))
            return result

        monkeypatch.setattr(Client, "gather", measured)
        for n_rows in (2000, 60_000):
            points = da.random.default_rng(0).normal(size=(n_rows, 4), chunks=(n_rows // 4, 4))
            sizes.append([])
            clone(MODEL).fit(points, da.sin(3 * points[:, 0]) > 0).score(points, points[:, 0] > 0)
        assert max(sizes[1]) < max(sizes[0]) + 100 < 10_000


@pytest.mark.parametrize(
    "options",
    [
        {"fit_intercept": False, "gamma": "auto"},
        {"kernel": "poly", "degree": 2, "coef0": 1, "n_landmarks": 10},
        {"kernel": "linear", "n_landmarks": 2},
        {"kernel": kernels.rbf},
        {"kernel": 2 * kernels.Matern(0.3) + kernels.Linear()},
        {"class_weight": {0: 0, 2: 3}},
    ],
    ids=str,
)
def test_options_mean_what_they_mean_in_memory(options):
    weight = np.where(np.arange(N) < 2000, WEIGHT, 0)  # a whole partition has no weight
    model = fit_here(clone(MODEL).set_params(**options), cut(X), cut(FOUR), cut(weight))
    assert_same_fit(model, X, FOUR, weight)


def test_more_rows_than_the_pool_in_many_partitions():
    points = np.random.default_rng(1).normal(size=(25_000, 2))
    labels = np.r_[np.sin(3 * points[:-1, 0]) > points[:-1, 1], 2]  # the last class has one row
    model = fit_here(MODEL, da.from_array(points, (1200, 1)), da.from_array(labels, 1200))
    assert_same_fit(model, points, labels)


def test_landmarks_for_every_row_give_the_exact_objective():
    model = fit_here(clone(MODEL).set_params(n_landmarks=10**9), cut(X[:40], 15), y[:40])
    assert model.objective_ == pytest.approx(clone(model).fit(X[:40], y[:40]).objective_)


def test_sparse_partitions():
    model = fit_here(MODEL, cut(X, 1000).map_blocks(sparse.csr_matrix), y)
    assert_same_fit(model, sparse.csr_array(X), y)


@pytest.mark.parametrize("form", ["in memory", "other chunks", "series", "unknown chunks"])
@pytest.mark.parametrize("known", [True, False])
def test_labels_are_lined_up_with_the_rows(form, known):
    labels = {
        "in memory": list(y),
        "other chunks": cut(y, 700),
        "series": dd.from_pandas(pd.Series(y), 4),
        "unknown chunks": cut(y, 700)[cut(y, 700) >= 0],
    }[form]
    points = cut(X) if known else cut(X)[cut(y) >= 0]
    assert_same_fit(fit_here(MODEL, points, labels, 2), X, y, 2)


@pytest.mark.parametrize("dtype", ["Int64", "boolean", "category", "string"])
def test_a_filtered_frame_with_any_type_of_label(dtype):
    frame = pd.DataFrame(X, columns=list("abcd")).assign(label=y, row=range(N))
    frame = frame.astype({"label": dtype})
    lazy, kept = (f[f.row >= 1200] for f in (dd.from_pandas(frame, 5), frame))
    model = fit_here(MODEL, lazy[list("abcd")], lazy["label"])
    expected = assert_same_fit(model, kept[list("abcd")], kept["label"])
    assert model.classes_.dtype == expected.classes_.dtype


def unreadable(shape=(N, 4)):
    def fail():
        raise AssertionError("The collection was computed.")

    return da.from_delayed(dask.delayed(fail)(), shape, float)


@pytest.mark.parametrize("labels", [y, np.array(list("wxyz"))[FOUR]], ids=["two", "four"])
@pytest.mark.parametrize(
    "method", ["predict", "predict_proba", "predict_log_proba", "decision_function"]
)
def test_prediction_is_lazy_and_keeps_the_partitions(method, labels):
    model = clone(MODEL).fit(X, labels)
    expected, predict = getattr(model, method)(X), getattr(model, method)
    assert predict(unreadable()).shape == expected.shape
    results = predict(cut(X)), predict(dd.from_array(X, 900).values)
    assert [n for n in results[0].chunks[0] if n] == [n for n in UNEVEN if n]
    model.fit(X, np.roll(labels, 1))
    for result in results:
        assert result.dtype == expected.dtype
        values = result.compute(scheduler="threads")
        (assert_array_equal if method == "predict" else assert_allclose)(values, expected)


def test_variances_and_accuracy_by_partition():
    model = clone(MODEL).fit(X, FOUR)
    with dask.config.set(scheduler="threads"):
        found = dask.compute(*model.latent_mean_and_variance(cut(X)))
        accuracy = model.score(cut(X), cut(FOUR), WEIGHT)
    assert_allclose(found, model.latent_mean_and_variance(X))
    assert accuracy == pytest.approx(model.score(X, FOUR, WEIGHT))
    with pytest.raises(ValueError, match="expecting 4 features"):
        model.predict(unreadable((N, 3)))


@pytest.mark.parametrize(
    "model",
    [
        AutoKernelClassifier(),
        SoftMarginSVM(),
        PlattSVM(kernel=kernels.rbf),
        KernelLogisticRegression(),
        KernelLogisticRegressionCV(n_landmarks=10),
    ],
)
def test_other_fits_refuse_a_collection_without_computing_it(model):
    frame = dd.from_dask_array(unreadable())
    for data in [(unreadable(), y), (frame, y), (X, unreadable((N,))), (X, y, unreadable((N,)))]:
        with pytest.raises(TypeError, match=r"Dask collection.*n_landmarks.*compute\(\)"):
            model.fit(*data)


def test_the_svm_refuses_to_predict_a_collection():
    for model in (SoftMarginSVM(), PlattSVM()):
        with pytest.raises(TypeError, match="Dask collection"):
            model.fit(X[:200], y[:200]).predict(unreadable())


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        ((cut(np.where(np.arange(N)[:, None] == 2500, np.nan, X)), y), "partition 4.*NaN"),
        ((cut(X), y, -WEIGHT), "negative"),
        ((cut(X), y, 0 * WEIGHT), "Every sample_weight is zero"),
        ((cut(X), 0 * y), "only one class"),
        ((cut(X), np.arange(N) // 3 + 1000 * y), "classes, but the limit"),
        ((cut(X), y[1:]), "inconsistent numbers"),
        ((dd.from_array(X, 1000), dd.from_array(y[1:], 1100)), "inconsistent numbers"),
        ((cut(X), None), "requires y"),
        ((cut(X[:, 0]), y), "two dimensions"),
        ((cut(X)[:0], y[:0]), "no rows"),
        ((dd.from_pandas(pd.DataFrame({"town": ["a", "b"] * 9}), 2), y[:18]), "'town' holds text"),
    ],
)
def test_bad_input_is_named_and_the_model_stays_as_it_was(data, complaint):
    model = clone(MODEL).fit(X[:100], y[:100])
    before = pickle.dumps(model)
    with dask.config.set(scheduler="threads"), pytest.raises(ValueError, match=complaint):
        model.fit(*data)
    assert pickle.dumps(model) == before


def test_a_precomputed_kernel_is_refused():
    with pytest.raises(ValueError, match="not a precomputed one"):
        clone(MODEL).set_params(kernel="precomputed").fit(unreadable((N, N)), y)


def test_without_dask_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(_checks, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r'pip install "\.\[dask\]"'):
        clone(MODEL).fit(unreadable(), y)


def test_dask_is_not_imported_for_data_in_memory():
    code = (
        "import sys, svmlib; X, y, _ = svmlib.datasets.make_moons(50)\n"
        "svmlib.KernelLogisticRegression(n_landmarks=5).fit(X, y).score(X, y)\n"
        "assert 'dask' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_example_in_the_manual_runs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "shipping.md").read_text("utf-8")
    code = re.search(r"## One fit on a cluster.*?```python\n(.*?)```", page, re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    inputs = ["age", "income", "debt"]
    frame = pd.DataFrame(X, columns=[*inputs, "other"]).assign(label=y, id=rng.permutation(N))
    dd.from_pandas(frame[:0], 1).to_parquet("rows", name_function=lambda _: "empty.parquet")
    dd.from_pandas(frame, 4).to_parquet("rows")
    exec(code, names := {"__name__": "__main__"})
    assert names["accuracy"] > 0.7
    scored = pd.read_parquet("scored").set_index("id").loc[frame["id"], "probability"]
    assert_allclose(scored, names["model"].predict_proba(frame[inputs])[:, 1])


def test_columns_can_be_scaled_as_the_manual_says():
    frame = pd.DataFrame(9 * X + 5, columns=list("abcd"))
    lazy, scaled = ((f - f.mean()) / f.std() for f in (dd.from_pandas(frame, 3), frame))
    assert_same_fit(fit_here(MODEL, lazy, y), scaled, y)
