"""Each label, weight and prediction stays with its own row, or the call is refused."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from numpy.testing import assert_array_equal
from sklearn.base import clone

from svmlib import KernelLogisticRegression, SoftMarginSVM

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")

N, INPUTS = 600, ["a", "b"]
rng = np.random.default_rng(0)
ROWS = pd.DataFrame(rng.normal(size=(N, 6)), columns=list("abcdef"))
ROWS = ROWS.assign(a=ROWS.a + np.sign(ROWS.a), label=(ROWS.a > 0) * 1)
ROWS = ROWS.assign(id=rng.permutation(N), shop=rng.integers(0, 40, N), row=range(N))
MIXED = ROWS.sample(frac=1, random_state=0)
TIED = MIXED.set_axis(MIXED.index // 7)
NAMED = MIXED.set_axis([f"r{i}" for i in MIXED.index])
SHOPS = pd.DataFrame({"shop": range(40), "size": range(40)}).sample(frac=1, random_state=0)
MODEL = KernelLogisticRegression(1e-3, "linear", n_landmarks=2).fit(ROWS[INPUTS], ROWS.label)
UNTRUSTED = "cannot be trusted to be in the same order"


def lazy(frame=ROWS, npartitions=6, **options):
    return dd.from_pandas(frame, npartitions, **options)


def computed(column):
    # On Python 3.11, compute alone can deadlock a local cluster while it finds a sort's divisions.
    return column.optimize().compute()


def merged(table, **options):
    return table.merge(lazy(SHOPS, 4), on="shop", **options)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    lazy(ROWS, 9).to_parquet(folder, write_index=False)
    return lambda: dd.read_parquet(folder, columns=[*INPUTS, "label", "shop"])


STEADY = {
    "sorted by from_pandas": lambda read: lazy(MIXED),
    "tied index": lambda read: lazy(TIED),
    "filtered": lambda read: read().query("b > 0"),
    "repartitioned": lambda read: read().repartition(npartitions=4),
    "sampled": lambda read: read().sample(frac=0.8, random_state=0),
    "split": lambda read: read().random_split([0.7, 0.3], random_state=0)[0],
    "unique index": lambda read: merged(lazy()).set_index("id"),
    "sorted twice": lambda read: lazy().set_index("id").query("b > 0").sort_values("b"),
    "sorted and split": lambda read: (
        read().assign(key=lambda t: t.b).set_index("key").random_split([0.7, 0.3], 0)[0]
    ),
    "unique sort": lambda read: lazy().sort_values(["shop", "b"]),
    "looked up": lambda read: read().merge(SHOPS, on="shop"),
    "broadcast": lambda read: merged(lazy(), broadcast=True),
    "persisted": lambda read: merged(lazy()).persist(),
}
CHANGING = {
    "merged": lambda read: merged(lazy()),
    "merged by tasks": lambda read: merged(read(), shuffle_method="tasks"),
    "shuffled": lambda read: lazy().shuffle("shop"),
    "index with ties": lambda read: lazy().set_index("shop"),
    "sort with ties": lambda read: lazy().sort_values("shop"),
    "distinct": lambda read: read().drop_duplicates("b"),
    "grouped": lambda read: lazy().groupby("id").mean(split_out=3),
}


@pytest.mark.parametrize("name", STEADY | CHANGING)
def test_columns_of_one_frame_are_always_paired(name, read):
    table = (STEADY | CHANGING)[name](read)
    X = (table[INPUTS] - 0 * table[INPUTS].mean()).repartition(npartitions=2)
    assert MODEL.score(table[INPUTS], table.label, table.b.abs()) == pytest.approx(1)
    assert MODEL.score(X, table.label) == 1


@pytest.mark.parametrize("name", STEADY)
def test_predictions_are_in_the_order_of_the_computed_rows(name, read):
    table = STEADY[name](read)
    assert_array_equal(MODEL.predict(table[INPUTS]).compute(), computed(table.label))


@pytest.mark.parametrize("name", CHANGING)
def test_an_order_that_can_change_is_refused(name, read):
    table = CHANGING[name](read)
    for X in (table[INPUTS], table[INPUTS].values):
        with pytest.raises(ValueError, match=r"can change each time.*persist"):
            MODEL.predict_proba(X)
        for labels in (computed(table.label), table.label.values, ROWS.label.to_numpy()):
            with pytest.raises(ValueError, match=UNTRUSTED + ".*shuffle"):
                MODEL.score(X, labels)


def test_both_ways_to_predict_after_a_merge():
    table = merged(lazy())
    inside = table.map_partitions(lambda rows: rows.assign(guess=MODEL.predict(rows[INPUTS])))
    table = table.persist()
    for scored in (inside, table.assign(guess=MODEL.predict(table[INPUTS]))):
        assert scored[["guess", "label"]].compute().eval("guess == label").all()


def sorted_inside(rows):
    return rows.sort_values("b")


PAIRED = {
    "from_pandas, pandas": lambda read: (lazy(MIXED[INPUTS]), MIXED.label),
    "from_pandas twice": lambda read: (lazy(MIXED[INPUTS]), lazy(MIXED.label, 4)),
    "from_pandas, sorted": lambda read: (lazy(MIXED[INPUTS]), MIXED.label.sort_index()),
    "from_pandas, another order": lambda read: (lazy(MIXED[INPUTS]), MIXED.label[::-1]),
    "text index": lambda read: (lazy(NAMED[INPUTS]), NAMED.label),
    "ties, pandas": lambda read: (lazy(TIED[INPUTS]), TIED.label),
    "ties twice": lambda read: (lazy(TIED[INPUTS]), lazy(TIED.label, 4)),
    "ties, array and series": lambda read: (lazy(TIED)[INPUTS].values, lazy(TIED).label),
    "series as array": lambda read: (lazy(MIXED)[INPUTS], lazy(MIXED).label.values),
    "array, pandas": lambda read: (lazy(MIXED[INPUTS]).to_dask_array(True), MIXED.label),
    "persisted, pandas": lambda read: (lazy(MIXED[INPUTS]).persist(), MIXED.label),
    "unsorted, array": lambda read: (lazy(MIXED[INPUTS], sort=False), MIXED.label.to_numpy()),
    "from_array, pandas": lambda read: (da.from_array(MIXED[INPUTS].to_numpy(), 99), MIXED.label),
    "new index": lambda read: (lazy(MIXED[INPUTS][:400].reset_index(drop=True)), MIXED.label[:400]),
    "set_index, keys": lambda read: (lazy().set_index("id")[INPUTS], ROWS.set_index("id").label),
    "set_index twice": lambda read: (
        lazy()[[*INPUTS, "id"]].set_index("id"),
        lazy(MIXED, 4).set_index("id").label,
    ),
    "set_index in order": lambda read: (lazy().set_index("row")[INPUTS], ROWS.label.to_numpy()),
    "Parquet, pandas": lambda read: (read()[INPUTS], ROWS.label),
    "Parquet, list": lambda read: (read()[INPUTS], list(ROWS.label)),
    "Parquet, arrays": lambda read: (read()[INPUTS].values, read().label.values),
    "Parquet, other cuts": lambda read: (read()[INPUTS], dd.from_array(ROWS.label.to_numpy(), 70)),
    "Parquet, lookup": lambda read: (read().merge(SHOPS, "left", "shop")[INPUTS], ROWS.label),
    "filtered": lambda read: (read().query("b > 0")[INPUTS], ROWS.query("b > 0").label),
    "split apart": lambda read: tuple(
        read()[names].random_split([0.5, 0.5], random_state=0)[0] for names in (INPUTS, "label")
    ),
    "one shuffled array": lambda read: (
        (rows := merged(lazy())[[*INPUTS, "label"]].values)[:, :2],
        rows[:, 2],
    ),
    "X in memory": lambda read: (ROWS[INPUTS], read().label),
}
REFUSED = {
    "from_pandas, array": lambda: (lazy(MIXED[INPUTS]), MIXED.label.to_numpy()),
    "from_pandas, Dask array": lambda: (lazy(MIXED[INPUTS]), da.from_array(MIXED.label.values)),
    "from_pandas, new index": lambda: (lazy(MIXED[INPUTS]), MIXED.label.reset_index(drop=True)),
    "as array, array": lambda: (lazy(MIXED[INPUTS]).values, MIXED.label.to_numpy()),
    "persisted, array": lambda: (lazy(MIXED[INPUTS]).persist(), MIXED.label.to_numpy()),
    "only y sorted": lambda: (lazy(MIXED[INPUTS], sort=False), lazy(MIXED.label)),
    "array, y sorted": lambda: (da.from_array(MIXED[INPUTS].values), lazy(MIXED.label)),
    "ties in another order": lambda: (lazy(TIED[INPUTS]), TIED.label.sort_index(kind="stable")),
    "ids and row numbers": lambda: (lazy().set_index("id")[INPUTS], ROWS.label),
    "row numbers or keys": lambda: (lazy()[INPUTS], MIXED.label),
    "sorted values": lambda: (lazy().sort_values("b")[INPUTS], ROWS.label.to_numpy()),
    "sampled": lambda: (lazy()[INPUTS].sample(frac=1), lazy().label),
    "moved by a function": lambda: (lazy().map_partitions(sorted_inside)[INPUTS], lazy().label),
    "merged apart": lambda: (merged(lazy()[[*INPUTS, "shop"]])[INPUTS], merged(lazy()).label),
    "X in memory": lambda: (MIXED[INPUTS], lazy(MIXED.label)),
}


@pytest.mark.parametrize("name", PAIRED)
def test_labels_from_elsewhere_find_their_rows(name, read):
    assert MODEL.score(*PAIRED[name](read)) == 1


@pytest.mark.parametrize("name", REFUSED)
def test_labels_that_may_belong_to_other_rows_are_refused(name):
    with pytest.raises(ValueError, match=UNTRUSTED):
        MODEL.score(*REFUSED[name]())


def test_a_fit_pairs_labels_and_weights():
    X, weight = MIXED[INPUTS], np.exp(MIXED.b)
    found = clone(MODEL).fit(lazy(X), MIXED.label, weight)
    assert found.objective_ == pytest.approx(clone(MODEL).fit(X, MIXED.label, weight).objective_)
    with pytest.raises(ValueError, match="X and sample_weight " + UNTRUSTED):
        found.fit(lazy(X), MIXED.label, weight.to_numpy())


def test_a_fit_takes_the_rows_that_a_random_split_computes(read):
    train = STEADY["split"](read)
    found, expected = (clone(MODEL).fit(t[INPUTS], t.label) for t in (train, train.compute()))
    assert found.objective_ == pytest.approx(expected.objective_)


def test_the_svm_refuses_labels_that_dask_sorted():
    with pytest.raises(ValueError, match=UNTRUSTED):
        SoftMarginSVM().fit(ROWS[INPUTS], ROWS.label).score(MIXED[INPUTS], lazy(MIXED.label))


def test_on_a_cluster_whose_shuffles_are_others(read):
    options = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=2, threads_per_worker=1, processes=False, **options):
        for name in ("merged", "shuffled"):
            test_columns_of_one_frame_are_always_paired(name, read)
            test_an_order_that_can_change_is_refused(name, read)
        test_predictions_are_in_the_order_of_the_computed_rows("sorted twice", read)
        test_labels_from_elsewhere_find_their_rows("persisted, pandas", read)
        test_labels_that_may_belong_to_other_rows_are_refused("persisted, array")
